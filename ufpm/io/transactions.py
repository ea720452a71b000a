"""Transactions in columns: the one form that every input becomes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from ufpm.core.labels import label_array, merge_labels
from ufpm.core.rows import Rows, offsets


@dataclass(frozen=True, eq=False, repr=False)
class Transactions:
    """Transactions as compressed sparse rows.

    Attributes
    ----------
    indptr : ndarray of int64
        Transaction ``i`` holds the entries from ``indptr[i]`` up to ``indptr[i + 1]``. It starts at 0.
    items : ndarray of int32
        Each entry's position in `labels`. No transaction holds an item twice.
    probabilities : ndarray of float64, or None
        Each entry's probability, in (0, 1]. None if every one is 1.
    labels : ndarray of int64 or object
        The distinct labels.
    n_columns : int or None
        The width of the matrix or table that they came from, if any.
    by_position : bool
        Whether the labels are only the column numbers of a matrix.
    from_text : bool
        Whether the labels were read from text, where one file's 7 is another's "7".

    Examples
    --------
    >>> from ufpm.io import as_transactions
    >>> visits = as_transactions([{"flu": 0.9, "fever": 0.8}, {"flu": 0.4}])
    >>> visits
    <Transactions: 2 uncertain transactions, 2 items, 3 entries>
    >>> list(visits)
    [{'flu': 0.9, 'fever': 0.8}, {'flu': 0.4}]
    """

    indptr: np.ndarray
    items: np.ndarray
    probabilities: np.ndarray | None
    labels: np.ndarray
    n_columns: int | None = None
    by_position: bool = False
    from_text: bool = False

    def __len__(self) -> int:
        return len(self.indptr) - 1

    def __repr__(self) -> str:
        kind = "precise" if self.probabilities is None else "uncertain"
        sizes = f"{len(self.labels):,} items, {len(self.items):,} entries"
        return f"<Transactions: {len(self):,} {kind} transactions, {sizes}>"

    def __iter__(self) -> Iterator[dict[Any, float]]:
        """Yield each transaction as ``{label: probability}``."""
        probabilities = self._every_probability()
        for first, last in pairwise(self.indptr):
            labels = self.labels[self.items[first:last]]
            yield dict(zip(labels.tolist(), probabilities[first:last].tolist(), strict=True))

    @property
    def rows(self) -> Rows:
        """The transactions without their labels."""
        return Rows(self.indptr, self.items, self.probabilities)

    def _every_probability(self) -> np.ndarray:
        return np.broadcast_to(1.0, len(self.items)) if self.probabilities is None else self.probabilities

    @staticmethod
    def concatenate(blocks: Sequence["Transactions"]) -> "Transactions":
        """The transactions of the blocks, in order, with items matched by label.

        Examples
        --------
        >>> from ufpm.io import as_transactions
        >>> list(Transactions.concatenate([as_transactions([["tea"]]), as_transactions([{"jam": 0.5}])]))
        [{'tea': 1.0}, {'jam': 0.5}]
        """
        if len(blocks) < 2:
            return blocks[0] if blocks else Transactions(offsets([]), np.empty(0, np.int32), None, label_array([]))
        renumberings, labels = merge_labels([block.labels for block in blocks])
        precise = all(block.probabilities is None for block in blocks)
        same_width = len({block.n_columns for block in blocks}) == 1
        return Transactions(
            offsets(np.concatenate([np.diff(block.indptr) for block in blocks])),
            np.concatenate([new.take(block.items) for new, block in zip(renumberings, blocks, strict=True)]),
            None if precise else np.concatenate([block._every_probability() for block in blocks]),
            labels,
            n_columns=blocks[0].n_columns if same_width else None,
            by_position=same_width and all(block.by_position for block in blocks),
        )

    @staticmethod
    def from_long(table: Any, *, transaction: Any, item: Any, probability: Any = None) -> "Transactions":
        """Gather a table with one row per purchase into transactions, in order of first appearance.

        Parameters
        ----------
        table : pandas, Polars or Arrow table
            The rows, in any order. Other columns are ignored.
        transaction, item : column name
            The columns that hold the transaction's id and the item's label.
        probability : column name, optional
            The column that holds the item's probability.

        Returns
        -------
        Transactions

        Examples
        --------
        >>> import pyarrow as pa
        >>> sales = pa.table({"order": [7, 9, 7], "product": ["tea", "tea", "jam"]})
        >>> list(Transactions.from_long(sales, transaction="order", item="product"))
        [{'tea': 1.0, 'jam': 1.0}, {'tea': 1.0}]
        """
        from ufpm.io.frames import from_long_frame

        return from_long_frame(table, transaction, item, probability)
