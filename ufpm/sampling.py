"""Possible worlds of uncertain transactions, and how many of them an error bound needs."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ufpm import _kernels
from ufpm.core.rows import Rows

DRAWS_AT_ONCE = 2**18  # so that a batch stays in the cache
MAX_SAMPLES = 2**62  # far past any limit, and keeps the number finite


def samples_needed(threshold: float, epsilon: float, delta: float) -> int:
    """The fewest samples per transaction, at least 2, that keep a count at the threshold within `epsilon`.

    By Chernoff, a sum of independent trials with mean m is off by more than ``epsilon * m`` with probability
    at most ``2 exp(-epsilon**2 m / 3)``. That must be at most `delta`, with m = samples * threshold.

    Examples
    --------
    >>> samples_needed(threshold=100, epsilon=0.1, delta=0.01)
    16
    """
    least_mean = 3 * math.log(2 / delta) / epsilon / epsilon  # epsilon**2 could underflow
    return max(2, math.ceil(min(least_mean / threshold, MAX_SAMPLES)))


def standard_error(counts: np.ndarray, n_samples: float) -> np.ndarray:
    """An upper bound: the variance of a sum of trials is at most its mean."""
    return np.sqrt(counts) / math.sqrt(n_samples)


@dataclass(frozen=True)
class Sampler:
    """Draws depend only on the seed, the row's number in the whole data, the item's rank and the sample."""

    seed: int
    n_samples: int

    def worlds(self, rows: Rows, ranks: np.ndarray, first_row: int) -> Iterator[Rows]:
        """Yield batches of `n_samples` precise copies of each row, each of its weight. Equal copies may merge."""
        if rows.probabilities is None:
            weights = np.ones(rows.n_rows) if rows.weights is None else rows.weights
            yield rows._replace(weights=weights * self.n_samples)
            return
        # A batch has all the samples of a few rows where it can, since one row's samples repeat and share prefixes.
        n_draws = len(rows.items) * self.n_samples
        for piece in rows.split(min(math.ceil(n_draws / DRAWS_AT_ONCE), rows.n_rows)):
            samples_at_once = max(DRAWS_AT_ONCE // max(len(piece.items), 1), 1)
            for first_sample in range(0, self.n_samples, samples_at_once):
                n_samples = min(samples_at_once, self.n_samples - first_sample)
                indptr, items, weights = _kernels.sample(piece, ranks, self.seed, first_row, first_sample, n_samples)
                yield Rows(indptr, items, None, weights)
            first_row += piece.n_rows
