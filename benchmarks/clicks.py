"""Click streams with the shape of Kosarak, on which Makanju et al. measured R-PFP."""

import numpy as np
from scipy import sparse

N_ROWS = 990_000
N_PAGES = 41_270

# Most visits are of a few pages and a few are of thousands. With these, rows have about 8 distinct pages on average
# and up to about 2,500, as Kosarak's do.
_TAIL_EXPONENT = 1.5
_SCALE_OF_CLICKS = 4.85
_MOST_CLICKS = 9500
_N_SECTIONS = 200
_SHARE_IN_SECTION = 0.5


def make_clicks(n_rows: int = N_ROWS) -> sparse.csr_array:
    """Pages are popular by Zipf's law. A visitor takes half of them from the whole site, and half from one section."""
    rng = np.random.default_rng(0)
    n_clicks = np.ceil(_SCALE_OF_CLICKS * rng.pareto(_TAIL_EXPONENT, n_rows)).astype(int)
    rows = np.repeat(np.arange(n_rows), np.minimum(n_clicks, _MOST_CLICKS))
    anywhere = _zipf(rng, N_PAGES, len(rows))
    section = _zipf(rng, _N_SECTIONS, n_rows)[rows]
    in_section = section + _N_SECTIONS * _zipf(rng, N_PAGES // _N_SECTIONS, len(rows))
    pages = np.where(rng.random(len(rows)) < _SHARE_IN_SECTION, in_section, anywhere)
    return sparse.csr_array((np.ones(len(rows), bool), (rows, pages)), shape=(n_rows, N_PAGES))


def _zipf(rng: np.random.Generator, n_values: int, size: int) -> np.ndarray:
    popularity = 1 / np.arange(1, n_values + 1)
    return rng.choice(n_values, size, p=popularity / popularity.sum())
