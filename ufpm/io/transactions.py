"""Transactions in columns: the one form that every input becomes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ufpm.core.alignment import checked_weights
from ufpm.core.rows import Rows, offsets, runs
from ufpm.core.spark_frames import is_spark_frame
from ufpm.io.options import DEFAULT_BINS, Options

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
        Whether the labels were read from text, so that 7 and "7" both match them.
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
    def rows(self) -> Rows:
        """`indptr`, `items`, `probabilities` and `weights`, as a named tuple."""
        return Rows(self.indptr, self.items, self.probabilities, self.weights)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of transactions and of labels."""
        return len(self), len(self.labels)

    def __iter__(self) -> Iterator[dict[Any, float]]:
        """Yield each transaction as ``{label: probability}``."""
        return map(self._transaction, range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, int | np.integer):
            return self._transaction(range(len(self))[key])
        chosen = np.arange(len(self))[key]  # which also takes scikit-learn's X[positions, ...]
        if chosen.ndim != 1:
            raise IndexError(f"Choose transactions with a slice, a mask or a list of positions, not {key!r}.")
        return take_rows(self, chosen)

    def __repr__(self) -> str:
        kind = "precise" if self.probabilities is None else "uncertain"
        sizes = f"{len(self):,} {kind} transactions, {len(self.labels):,} items, {len(self.items):,} entries"
        if self.weights is not None:
            sizes += f", total weight {self.weights.sum():,.6g}"
        lines = [f"<Transactions: {sizes}>"]
        for position in range(min(len(self), _SHOWN_TRANSACTIONS)):
            key = "" if self.ids is None else f"{self.ids[position]}: "
            lines.append(f"  {key}{one_line(self, position)}")
        if len(self) > _SHOWN_TRANSACTIONS:
            lines.append("  ...")
        return "\n".join(lines)

    def weighted(self, sample_weight: Any) -> "Transactions":
        """The same transactions, with their weights multiplied by `sample_weight`. None changes nothing.

        A pandas Series is aligned on `ids`, if there are any.

        Examples
        --------
        >>> from ufpm.io import as_transactions
        >>> as_transactions([["tea"], ["jam"]]).weighted([3, 0.5]).weights.tolist()
        [3.0, 0.5]
        """
        weights = self.weights
        if sample_weight is not None:
            weights = checked_weights(sample_weight, len(self), self.ids) * (1 if weights is None else weights)
        if weights is not None and not weights.any():
            raise ValueError("Every weight is zero, so nothing counts. At least one weight must be above zero.")
        return self if sample_weight is None else replace(self, weights=weights)

    def _transaction(self, position: int) -> dict[Any, float]:
        entries = slice(self.indptr[position], self.indptr[position + 1])
        labels = self.labels[self.items[entries]].tolist()
        if self.probabilities is None:
            return dict.fromkeys(labels, 1.0)
        return dict(zip(labels, self.probabilities[entries].tolist(), strict=True))

    @staticmethod
    def concatenate(blocks: Sequence["Transactions"]) -> "Transactions":
        """The transactions of the blocks, in order, with items matched by label.

        Examples
        --------
        >>> from ufpm.io import as_transactions
        >>> list(Transactions.concatenate([as_transactions([["tea"]]), as_transactions([{"jam": 0.5}])]))
        [{'tea': 1.0}, {'jam': 0.5}]
        """
        from ufpm.io.convert.joining import concatenate

        return blocks[0] if len(blocks) == 1 else concatenate(blocks)

    @staticmethod
    def from_long(
        table: Any,
        *,
        transaction: Any,
        item: Any,
        probability: Any = None,
        quantity: Any = None,
        weight: Any = None,
        missing: str = "error",
        repeats: str = "error",
    ) -> Any:
        """Gather a table with one row per purchase into transactions, in order of first appearance.

        Parameters
        ----------
        table : pandas, Polars or Arrow table, or Spark DataFrame
            The rows, in any order. Other columns are ignored.
        transaction, item : column name or list of them
            The columns that hold the transaction's key and the items' labels. Spaces around a label are dropped.
        probability : column name, optional
            The column that holds the item's probability.
        quantity : column name, optional
            An item is in a transaction if its quantities there add up to more than 0, so returns are taken off. A
            transaction with nothing left is left out.
        weight : column name, optional
            The column that holds the transaction's weight, on which all its rows must agree.
        missing : {"error", "skip", "above"}
            "skip" leaves out the rows that have no id, probability or quantity. With "above", an empty key repeats
            the one above it; the rows of a Spark DataFrame have no such order.
        repeats : {"error", "max", "any"}
            For an item with several probabilities in one transaction: the highest, or the chance that any holds.

        Returns
        -------
        Transactions
            For a Spark DataFrame, another that is not yet computed, to pass to `fit`.

        Examples
        --------
        >>> import pyarrow as pa
        >>> sales = pa.table({"order": [7, 9, 7], "product": ["tea", "tea", "jam"]})
        >>> Transactions.from_long(sales, transaction="order", item="product")
        <Transactions: 2 precise transactions, 2 items, 3 entries>
          7: {'tea', 'jam'}
          9: {'tea'}
        """
        from ufpm.io.convert import frames, spark_long

        columns = {"transaction": transaction, "item": item, "probability": probability, "quantity": quantity}
        options = Options(weight=weight, missing=missing, repeats=repeats, **columns)
        if not options.items:
            raise ValueError("item= must name the column of items.")
        if is_spark_frame(table):
            return spark_long.from_long(table, options)
        transactions = frames.from_frame(table, options)
        if len(transactions) == 0:
            raise ValueError("No row of the table has an id, or a quantity that is left, so there are no transactions.")
        return transactions

    @staticmethod
    def from_table(
        table: Any, *, bins: Any = DEFAULT_BINS, transaction: Any = None, drop: Any = (), weight: Any = None
    ) -> "Transactions":
        """Make a transaction of each row of a table of categories and numbers.

        Text gives items such as ``"colour=red"``, a true boolean gives its column's name, and a missing cell nothing.
        Numbers give ranges such as ``"age=[25, 45)"``, unless their column is categorical.

        Parameters
        ----------
        table : pandas, Polars or Arrow table
            The rows.
        bins : int or dict, default=3
            The number of ranges, cut at quantiles. A column with no more distinct values than that is not cut. A dict
            gives columns their own number, their edges, or None for no cuts. Pass an earlier result's `bins` to cut
            new data alike.
        transaction : column name or list of them, optional
            The key. Rows that share it are one transaction.
        drop : column name or list of them, optional
            Columns to leave out.
        weight : column name, optional
            The column that holds each transaction's weight.

        Returns
        -------
        Transactions

        Examples
        --------
        >>> import pyarrow as pa
        >>> people = pa.table({"town": ["Ely", None], "paid": [True, False], "age": [20, 30]})
        >>> Transactions.from_table(people, bins={"age": [0, 25, 100]})
        <Transactions: 2 precise transactions, 4 items, 4 entries>
          {'town=Ely', 'paid', 'age=[0, 25)'}
          {'age=[25, 100)'}
        """
        from ufpm.io.convert.frames import from_frame

        return from_frame(table, Options("table", transaction=transaction, drop=drop, weight=weight, bins=bins))


def with_rows(transactions: Transactions, rows: Rows) -> Transactions:
    """Other rows under the same labels."""
    if rows.probabilities is not None and rows.probabilities.min(initial=1) == 1:
        rows = rows._replace(probabilities=None)
    return replace(transactions, **rows._asdict())


def take_rows(transactions: Transactions, chosen: np.ndarray) -> Transactions:
    """The transactions at these positions."""
    indptr, items, probabilities, weights = transactions.rows
    starts = indptr[chosen]
    lengths = indptr[chosen + 1] - starts
    entries = starts if (lengths == 1).all() else runs(starts, lengths)
    rows = Rows(offsets(lengths), items[entries], _part(probabilities, entries), _part(weights, chosen))
    return replace(with_rows(transactions, rows), ids=_part(transactions.ids, chosen))


def _part(values: np.ndarray | None, positions: np.ndarray) -> np.ndarray | None:
    return None if values is None else values[positions]


def one_line(transactions: Transactions, position: int) -> str:
    """One transaction as a short line of text."""
    transaction = transactions[position]
    if transactions.probabilities is None:
        entries = [repr(label) for label in transaction]
    else:
        entries = [f"{label!r}: {probability:.4g}" for label, probability in transaction.items()]
    if len(entries) > _SHOWN_ITEMS:
        entries[_SHOWN_ITEMS:] = ["..."]
    return "{" + ", ".join(entries) + "}"


def labels_are_columns(transactions: Transactions) -> bool:
    """Whether the labels list the columns of a matrix or a table, or the keys that all dicts had, in order."""
    return transactions.n_columns is not None or transactions.same_keys
