"""Transactions in columns: the one form that every input becomes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ufpm.core.labels import find_labels, label_array, merge_labels, typed_labels
from ufpm.core.rows import Rows, offsets, runs
from ufpm.io.weights import check_total, checked_weights

_SHOWN_TRANSACTIONS = 3
_SHOWN_ITEMS = 6


@dataclass(frozen=True, eq=False, repr=False)
class Transactions:
    """Transactions as compressed sparse rows.

    A slice, a mask or positions select some of them, and one position gives ``{label: probability}``.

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
    same_keys : bool
        Whether they came from dicts that all had the same keys, which `labels` holds in their order.
    ids : ndarray or None
        Each transaction's key, as a tuple if it has several columns.
    weights : ndarray of float64, or None
        How many times each transaction counts. None if each counts once.
    bins : dict or None
        The edges at which `from_table` cut each column of numbers, to pass again for new data.

    Examples
    --------
    >>> from ufpm.io import as_transactions
    >>> visits = as_transactions([{"flu": 0.9, "fever": 0.8}, {"flu": 0.4}])
    >>> visits
    <Transactions: 2 uncertain transactions, 2 items, 3 entries>
      {'flu': 0.9, 'fever': 0.8}
      {'flu': 0.4}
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
    same_keys: bool = False
    ids: np.ndarray | None = None
    weights: np.ndarray | None = None
    bins: dict[Any, Any] | None = None

    def __len__(self) -> int:
        return len(self.indptr) - 1

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of transactions and of labels."""
        return len(self), len(self.labels)

    @property
    def labels_are_columns(self) -> bool:
        """Whether `labels` lists the columns of a matrix or a table, or the keys that all dicts had, in order."""
        return self.n_columns is not None or self.same_keys

    @property
    def rows(self) -> Rows:
        """The transactions without their labels."""
        return Rows(self.indptr, self.items, self.probabilities, self.weights)

    def __iter__(self) -> Iterator[dict[Any, float]]:
        """Yield each transaction as ``{label: probability}``."""
        return map(self._transaction, range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, int | np.integer):
            return self._transaction(range(len(self))[key])
        chosen = np.arange(len(self))[key]  # which also takes scikit-learn's X[positions, ...]
        if chosen.ndim != 1:
            raise IndexError(f"Choose transactions with a slice, a mask or a list of positions, not {key!r}.")
        starts = self.indptr[chosen]
        lengths = self.indptr[chosen + 1] - starts
        entries = runs(starts, lengths)
        probabilities = _take(self.probabilities, entries)
        if probabilities is not None and (probabilities == 1).all():
            probabilities = None
        return replace(
            self,
            indptr=offsets(lengths),
            items=self.items[entries],
            probabilities=probabilities,
            ids=_take(self.ids, chosen),
            weights=_take(self.weights, chosen),
        )

    def __repr__(self) -> str:
        kind = "precise" if self.probabilities is None else "uncertain"
        sizes = f"{len(self):,} {kind} transactions, {len(self.labels):,} items, {len(self.items):,} entries"
        if self.weights is not None:
            sizes += f", total weight {self.weights.sum():,.6g}"
        lines = [f"<Transactions: {sizes}>"]
        for position in range(min(len(self), _SHOWN_TRANSACTIONS)):
            key = "" if self.ids is None else f"{self.ids[position]}: "
            lines.append(f"  {key}{self.describe(position)}")
        if len(self) > _SHOWN_TRANSACTIONS:
            lines.append("  ...")
        return "\n".join(lines)

    def describe(self, position: int) -> str:
        """One transaction as a short line of text."""
        transaction = self._transaction(position)
        if self.probabilities is None:
            entries = [repr(label) for label in transaction]
        else:
            entries = [f"{label!r}: {probability:.4g}" for label, probability in transaction.items()]
        if len(entries) > _SHOWN_ITEMS:
            entries[_SHOWN_ITEMS:] = ["..."]
        return "{" + ", ".join(entries) + "}"

    def weighted(self, sample_weight: Any) -> "Transactions":
        """The same transactions, with their weights multiplied by `sample_weight`. None changes nothing.

        Examples
        --------
        >>> from ufpm.io import as_transactions
        >>> as_transactions([["tea"], ["jam"]]).weighted([3, 0.5]).weights.tolist()
        [3.0, 0.5]
        """
        if sample_weight is None:
            check_total(self.weights)
            return self
        weights = checked_weights(sample_weight, len(self)) * self._every_weight()
        check_total(weights)
        return replace(self, weights=weights)

    def _transaction(self, position: int) -> dict[Any, float]:
        entries = slice(self.indptr[position], self.indptr[position + 1])
        labels = self.labels[self.items[entries]].tolist()
        if self.probabilities is None:
            return dict.fromkeys(labels, 1.0)
        return dict(zip(labels, self.probabilities[entries].tolist(), strict=True))

    def _every_probability(self) -> np.ndarray:
        return np.broadcast_to(1.0, len(self.items)) if self.probabilities is None else self.probabilities

    def _every_weight(self) -> np.ndarray:
        return np.broadcast_to(1.0, len(self)) if self.weights is None else self.weights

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
        renumberings, labels = _joint_labels(blocks)
        precise = all(block.probabilities is None for block in blocks)
        same_width = len({block.n_columns for block in blocks}) == 1
        unweighted = all(block.weights is None for block in blocks)
        return Transactions(
            offsets(np.concatenate([np.diff(block.indptr) for block in blocks])),
            np.concatenate([new.take(block.items) for new, block in zip(renumberings, blocks, strict=True)]),
            None if precise else np.concatenate([block._every_probability() for block in blocks]),
            labels,
            n_columns=blocks[0].n_columns if same_width else None,
            by_position=same_width and all(block.by_position for block in blocks),
            from_text=any(block.from_text for block in blocks),
            weights=None if unweighted else np.concatenate([block._every_weight() for block in blocks]),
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


def _take(values: np.ndarray | None, positions: np.ndarray) -> np.ndarray | None:
    return None if values is None else values[positions]


def _joint_labels(blocks: Sequence[Transactions]) -> tuple[list[np.ndarray], np.ndarray]:
    """`merge_labels`, where a label from text is the same as any that is written alike."""
    typed = merge_labels([block.labels for block in blocks if not block.from_text])[1]
    dictionaries = []
    for block in blocks:
        labels = block.labels
        if block.from_text:
            labels = label_array(map(str, labels.tolist())).astype(object)
            found = find_labels(labels, typed, from_text=True)
            labels[found >= 0] = typed[found[found >= 0]]
        dictionaries.append(labels)
    renumberings, labels = merge_labels(dictionaries)
    return renumberings, labels if len(typed) else typed_labels(labels)
