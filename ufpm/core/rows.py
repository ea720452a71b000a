"""Transactions without their labels, as the kernels take them."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np


class Rows(NamedTuple):
    """Compressed sparse rows. `probabilities` and `weights` are None where all are 1."""

    indptr: np.ndarray
    items: np.ndarray
    probabilities: np.ndarray | None
    weights: np.ndarray | None = None

    @staticmethod
    def concatenate(pieces: Sequence["Rows"]) -> "Rows":
        """The rows of one or more pieces, which must number their items alike."""
        lengths = np.concatenate([piece.indptr[1:] - piece.indptr[:-1] for piece in pieces])
        items = np.concatenate([piece.items for piece in pieces])
        probabilities = _joined([(piece.probabilities, len(piece.items)) for piece in pieces])
        weights = _joined([(piece.weights, piece.n_rows) for piece in pieces])
        return Rows(offsets(lengths), items, probabilities, weights)

    @property
    def n_rows(self) -> int:
        return len(self.indptr) - 1

    @property
    def total_weight(self) -> float:
        return float(self.n_rows if self.weights is None else self.weights.sum())

    @property
    def entry_rows(self) -> np.ndarray:
        """The row that each entry is in."""
        return np.repeat(np.arange(self.n_rows), np.diff(self.indptr))

    @property
    def sizes(self) -> np.ndarray:
        """The expected number of items in each row."""
        if self.probabilities is None:
            return np.diff(self.indptr)
        return np.bincount(self.entry_rows, self.probabilities, self.n_rows)

    def between(self, start: int, stop: int) -> "Rows":
        """A run of the rows, sharing their memory."""
        if self.indptr[0] != 0 or self.indptr[-1] != len(self.items):  # the kernels could not tell from a run
            raise ValueError("indptr does not span the items")
        indptr = self.indptr[start : stop + 1]
        entries = slice(indptr[0], indptr[-1])
        weights = _part(self.weights, slice(start, stop))
        return Rows(indptr - indptr[0], self.items[entries], _part(self.probabilities, entries), weights)

    def take(self, positions: np.ndarray) -> "Rows":
        """Those rows, in that order."""
        lengths = np.diff(self.indptr)[positions]
        entries = runs(self.indptr[:-1][positions], lengths)
        probabilities = _part(self.probabilities, entries)
        return Rows(offsets(lengths), self.items[entries], probabilities, _part(self.weights, positions))

    def split(self, n_pieces: int) -> list["Rows"]:
        """Up to so many runs of rows with about equally many entries."""
        if n_pieces <= 1:
            return [self]
        return [self.between(start, stop) for start, stop in self.spans(n_pieces)]

    def spans(self, n_pieces: int) -> list[tuple[int, int]]:
        """The rows at which the runs of `split` start and stop."""
        entries_before = np.arange(1, n_pieces) * len(self.items) // n_pieces
        inner_cuts = np.searchsorted(self.indptr, entries_before)
        return list(pairwise(sorted({0, *inner_cuts.tolist(), self.n_rows})))

    def filter(self, kept: np.ndarray) -> "Rows":
        """The same rows with only the entries of a mask."""
        if kept.all():
            return self
        kept_before = offsets(kept)
        return Rows(kept_before[self.indptr], self.items[kept], _part(self.probabilities, kept), self.weights)

    def renumbered(self, numbers: np.ndarray) -> "Rows":
        """The same rows with a new number for each item, and without the items whose number is -1."""
        items = numbers[self.items]
        return self._replace(items=items).filter(items >= 0)

    def scaled(self, factor: float) -> "Rows":
        """The same rows, with their weights multiplied."""
        if factor == 1:
            return self
        weights = np.ones(self.n_rows) if self.weights is None else self.weights
        return self._replace(weights=weights * factor)

    def rounded(self, decimals: int | None) -> "Rows":
        if decimals is None or self.probabilities is None:
            return self
        probabilities = self.probabilities.round(decimals)
        return self._replace(probabilities=probabilities).filter(probabilities > 0)


def _part(values: np.ndarray | None, chosen: slice | np.ndarray) -> np.ndarray | None:
    return None if values is None else values[chosen]


def _joined(parts: list[tuple[np.ndarray | None, int]]) -> np.ndarray | None:
    """Arrays end to end, each given with its size. None stands for all ones."""
    if all(values is None for values, _ in parts):
        return None
    return np.concatenate([np.ones(size) if values is None else values for values, size in parts])


def offsets(lengths: Any) -> np.ndarray:
    """The ``indptr`` of rows of these lengths."""
    indptr = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=indptr[1:])
    return indptr


def runs(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """``range(start, start + length)`` for each pair, end to end."""
    indptr = offsets(lengths)
    return np.repeat(starts - indptr[:-1], lengths) + np.arange(indptr[-1])
