"""Possible worlds of uncertain transactions, and how many of them an error bound needs."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ufpm import _kernels
from ufpm.core.rows import Rows

DRAWS_AT_ONCE = 2**18  # so that a batch stays in the cache
MAX_SAMPLES = 2**62  # far past any limit, and keeps the number finite


def samples_needed(threshold: float, epsilon: float, delta: float) -> float:
    """The fewest samples per transaction that keep a count at the threshold within `epsilon`.

    It is a whole number, or a fraction below 1: the probability with which a transaction is drawn once. Either way
    each drawn copy is an independent trial.

    By Chernoff, a sum of independent trials with mean m is off by more than ``epsilon * m`` with probability
    at most ``2 exp(-epsilon**2 m / 3)``. That must be at most `delta`, with m = samples * threshold.

    Examples
    --------
    >>> samples_needed(threshold=100, epsilon=0.1, delta=0.01)
    16
    >>> round(samples_needed(threshold=16_000, epsilon=0.1, delta=0.01), 2)
    0.1
    """
    least_mean = 3 * math.log(2 / delta) / epsilon / epsilon  # epsilon**2 could underflow
    n_samples = min(least_mean / threshold, MAX_SAMPLES)
    return n_samples if n_samples < 1 else math.ceil(n_samples)


def standard_error(counts: np.ndarray, n_samples: float) -> np.ndarray:
    """An upper bound: the variance of a sum of trials is at most its mean."""
    return np.sqrt(counts) / math.sqrt(n_samples)


@dataclass(frozen=True)
class Sampler:
    """Draws depend only on the seed, the row's number in the whole data, the item's rank and the sample."""

    seed: int
    n_samples: float
    """A whole number, or a fraction below 1 with which each row is drawn once."""

    @property
    def n_copies(self) -> int:
        """Of each row that is drawn."""
        return math.ceil(self.n_samples)

    def sampling(self, first_row: int, samples: range | None = None) -> _kernels.Sampling:
        """What the kernels need to draw some or all of the samples, for rows from that one of the whole data on."""
        if samples is None:
            samples = range(self.n_copies)
        return _kernels.Sampling(
            seed=self.seed,
            share_of_rows=min(self.n_samples, 1),
            first_row=first_row,
            first_sample=samples.start,
            n_samples=len(samples),
        )

    def worlds(self, rows: Rows, ranks: np.ndarray, first_row: int) -> Iterator[Rows]:
        """Yield batches of the precise copies of the rows, each of its row's weight. Equal copies may merge."""
        if rows.probabilities is None and self.n_samples >= 1:
            weights = np.ones(rows.n_rows) if rows.weights is None else rows.weights
            yield rows._replace(weights=weights * self.n_samples)
            return
        # A batch has all the samples of a few rows where it can, since one row's samples repeat and share prefixes.
        n_draws = len(rows.items) * self.n_samples
        for piece in rows.split(min(math.ceil(n_draws / DRAWS_AT_ONCE), rows.n_rows)):
            samples_at_once = max(DRAWS_AT_ONCE // max(len(piece.items), 1), 1)
            for first in range(0, self.n_copies, samples_at_once):
                samples = range(first, min(first + samples_at_once, self.n_copies))
                indptr, items, weights = _kernels.sample(piece, ranks, self.sampling(first_row, samples))
                yield Rows(indptr, items, None, weights)
            first_row += piece.n_rows

    def estimates(self, sampled_counts: np.ndarray, total_weight: float) -> np.ndarray:
        """The counts in the whole data. More than its share of the rows may be drawn, but no support can pass 1."""
        return np.minimum(sampled_counts / self.n_samples, total_weight)
