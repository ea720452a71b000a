"""Possible worlds of uncertain transactions, and how many of them an error bound needs."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ufpm.core.rows import Rows, offsets

DRAWS_AT_ONCE = 2**17
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def samples_needed(threshold: float, epsilon: float, delta: float) -> int:
    """The fewest samples per transaction, at least 2, that keep a count at the threshold within `epsilon`.

    By Chernoff, a sum of independent trials with mean m is off by more than ``epsilon * m`` with probability
    at most ``2 exp(-epsilon**2 m / 3)``. That must be at most `delta`, with m = samples * threshold.

    Examples
    --------
    >>> samples_needed(threshold=100, epsilon=0.1, delta=0.01)
    16
    """
    return max(2, math.ceil(min(3 * math.log(2 / delta) / epsilon / epsilon / threshold, 2**62)))


def standard_error(counts: np.ndarray, n_samples: int) -> np.ndarray:
    """An upper bound: the variance of a sum of trials is at most its mean."""
    return np.sqrt(counts / n_samples)


@dataclass(frozen=True)
class Sampler:
    """Draws depend only on the seed, the row's number in the whole data, the item's rank and the sample."""

    seed: int
    n_samples: int

    def worlds(self, rows: Rows, ranks: np.ndarray, first_row: int) -> Iterator[Rows]:
        """Yield `n_samples` precise copies of each row, each of the row's weight, in small batches."""
        if rows.probabilities is None:
            weights = np.ones(rows.n_rows) if rows.weights is None else rows.weights
            yield rows._replace(weights=weights * self.n_samples)
            return
        for piece in rows.split(math.ceil(len(rows.items) / DRAWS_AT_ONCE)):
            frequent = ranks[piece.items] >= 0
            yield from self._sample(piece.filter(frequent), ranks, first_row)
            first_row += piece.n_rows

    def _sample(self, rows: Rows, ranks: np.ndarray, first_row: int) -> Iterator[Rows]:
        if rows.probabilities is None or not len(rows.items):
            return
        lengths = np.diff(rows.indptr)
        row_streams = _draw(np.uint64(self.seed), first_row + np.arange(rows.n_rows))
        streams = _draw(np.repeat(row_streams, lengths), ranks[rows.items])
        bounds = np.ceil(rows.probabilities * 2**53).astype(np.uint64)
        starts = rows.indptr[:-1][lengths > 0]
        step = max(DRAWS_AT_ONCE // len(streams), 1)
        for first in range(0, self.n_samples, step):
            samples = np.arange(first, min(first + step, self.n_samples))
            present = _draw(streams, samples[:, None]) >> np.uint64(11) < bounds
            sizes = np.add.reduceat(present, starts, axis=1, dtype=np.int64)
            items = np.tile(rows.items, len(samples)).compress(present.ravel())
            weights = None if rows.weights is None else np.tile(rows.weights[lengths > 0], len(samples))
            yield Rows(offsets(sizes.ravel()), items, None, weights)


def _draw(stream: np.ndarray | np.uint64, counter: np.ndarray) -> np.ndarray:
    """The value at a position of a SplitMix64 stream, which needs none of the values before it."""
    state = stream + (counter.astype(np.uint64) + np.uint64(1)) * _GOLDEN
    for shift, factor in [(30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)]:
        state ^= state >> np.uint64(shift)
        state *= np.uint64(factor)
    state ^= state >> np.uint64(31)
    return state
