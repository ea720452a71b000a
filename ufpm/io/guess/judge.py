"""The one judge of readings, which looks only at what they give."""

import numpy as np

from ufpm.io.guess import thresholds
from ufpm.io.guess.thresholds import most
from ufpm.io.transactions import Transactions


def merit(sizes: np.ndarray, counts: np.ndarray, n_cells: int) -> float:
    """From 0 to 1, how much like baskets are transactions of these `sizes`, whose items have these `counts`.

    They were made of `n_cells` cells. A reading that leaves them mostly empty, or has no item twice, has none.
    """
    n_entries = int(sizes.sum())
    n_filled = int(np.count_nonzero(sizes))
    is_useless = not most(n_filled, len(sizes)) or counts.max() == 1
    if n_filled == 0 or (len(sizes) >= thresholds.MANY_ROWS and is_useless):
        return 0
    mean_size = n_entries / len(sizes)
    cells_kept = n_entries / n_cells
    not_empty = n_filled / len(sizes)
    several_items = _enough(sizes[sizes > 1].sum(), n_entries)
    items_recur = _enough(counts[counts > 1].sum(), n_entries)
    # A key that is too coarse, such as a day or a country, gives a few baskets that each hold most of the items.
    many_baskets = min(len(sizes) / mean_size, 1)
    baskets_differ = 1 - thresholds.UNLIKELY * mean_size / np.count_nonzero(counts)
    return float(cells_kept * not_empty * several_items * items_recur * many_baskets * baskets_differ)


def _enough(part: int, whole: int) -> float:
    """1 for most of the whole, and less for less. It is never 0, since a sample may be too small to show any."""
    return min((part + 1) / (thresholds.MOST * whole + 1), 1)


def merit_of(transactions: Transactions) -> float:
    """A few transactions are too few to judge, so any that hold items have full merit."""
    found = merit(np.diff(transactions.indptr), np.bincount(transactions.items), len(transactions.items))
    return found if len(transactions) >= thresholds.MANY_ROWS else float(found > 0)


def merit_of_columns(keys: np.ndarray, items: np.ndarray) -> float:
    """The merit of a long table with these codes in its columns of keys and items."""
    n_items = int(items.max()) + 1
    owners, distinct_items = np.divmod(np.unique(keys * n_items + items), n_items)
    return merit(np.unique(owners, return_counts=True)[1], np.bincount(distinct_items), len(items))
