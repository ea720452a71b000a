"""Transactions without their labels, as the kernels take them."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np


class Rows(NamedTuple):
    indptr: np.ndarray
    items: np.ndarray
    probabilities: np.ndarray | None

    @property
    def n_rows(self) -> int:
        return len(self.indptr) - 1

    def split(self, n_pieces: int) -> list["Rows"]:
        """Up to so many runs of rows with about equally many entries, sharing their memory."""
        if n_pieces <= 1:
            return [self]
        inner = np.searchsorted(self.indptr, np.arange(1, n_pieces) * len(self.items) // n_pieces)
        cuts = np.unique([0, *inner, self.n_rows])
        return [
            self._with(self.indptr[start : stop + 1] - self.indptr[start], slice(self.indptr[start], self.indptr[stop]))
            for start, stop in pairwise(cuts)
        ]

    def filter(self, kept: np.ndarray) -> "Rows":
        """The same rows with only the entries of a mask."""
        return self if kept.all() else self._with(offsets(kept)[self.indptr], kept)

    def rounded(self, decimals: int | None) -> "Rows":
        if decimals is None or self.probabilities is None:
            return self
        probabilities = self.probabilities.round(decimals)
        return self._replace(probabilities=probabilities).filter(probabilities > 0)

    def _with(self, indptr: np.ndarray, entries: slice | np.ndarray) -> "Rows":
        return Rows(indptr, self.items[entries], None if self.probabilities is None else self.probabilities[entries])


def offsets(lengths: Any) -> np.ndarray:
    """The ``indptr`` of rows of these lengths."""
    indptr = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=indptr[1:])
    return indptr


def runs(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """``range(start, start + length)`` for each pair, end to end."""
    indptr = offsets(lengths)
    return np.repeat(starts - indptr[:-1], lengths) + np.arange(indptr[-1])
