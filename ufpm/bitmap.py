"""Precise transactions as columns of bits, which the search takes in place of a tree where they are well filled."""

from dataclasses import dataclass

import numpy as np

from ufpm import _kernels
from ufpm.core.rows import Rows

WORDS_PER_NODE = 2  # of memory


@dataclass(frozen=True, eq=False)
class Bitmap:
    """A bit for each row and each item of the F-list."""

    cells: np.ndarray
    """The words of each item's column, one column after another."""
    weights: np.ndarray
    """For each bit of a column, or empty if every row weighs 1."""

    @staticmethod
    def pack(rows: Rows, ranks: np.ndarray, n_items: int, sampling: _kernels.Sampling | None = None) -> "Bitmap":
        """The bitmap of precise rows, or of the samples of any rows. `ranks` has each label's item, or -1."""
        if sampling is None:
            rows = rows._replace(probabilities=None)  # they may be there, and all 1
        return Bitmap(*_kernels.pack_bits(rows, ranks, n_items, sampling))

    def __len__(self) -> int:
        """The nodes that a tree of the same memory would have, rounded up."""
        n_words = len(self.cells) + len(self.weights)
        return (n_words + WORDS_PER_NODE - 1) // WORDS_PER_NODE

    def indexed(self, in_group: np.ndarray, whole_rows: bool) -> _kernels.IndexedBitmap:
        """The bitmap with its item counts, for the search. Its rows are always whole."""
        return _kernels.IndexedBitmap(self.cells, self.weights, in_group)
