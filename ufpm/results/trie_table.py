"""What `Itemsets` and `Rules` share. Storage, export and plots need nothing but this interface."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pyarrow as pa

from ufpm.core import limits
from ufpm.core.labels import as_text, find_labels
from ufpm.core.rows import Rows
from ufpm.core.trie import Trie
from ufpm.core.validation import Allowed, check
from ufpm.io import as_transactions
from ufpm.io.matching import named_labels, nothing_matches, ranks_in
from ufpm.io.transactions import Transactions
from ufpm.mining.data import open_data
from ufpm.results.display import Preview
from ufpm.results.exclusion import is_impossible, with_classes_of
from ufpm.results.origin import Origin
from ufpm.results.renaming import renamed
from ufpm.results.sets import ResultColumns, Sets

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

ROWS_SHOWN = 10
ROWS_PER_BATCH = 2**17
_SET_TYPE = Allowed(lambda value: value is frozenset or value is list, "frozenset or list")


@dataclass(frozen=True, eq=False, repr=False)
class TrieTable(ABC):
    """Rows that are nodes of a trie of itemsets, whose items are positions in `labels`."""

    labels: np.ndarray
    origin: Origin
    trie: Trie

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def _wholes(self) -> np.ndarray:
        """For each row, the node of the itemset of all its items."""

    @abstractmethod
    def _take(self, rows: np.ndarray) -> Self:
        """The rows at these positions."""

    @abstractmethod
    def _columns(self) -> ResultColumns:
        """The columns of every export."""

    @abstractmethod
    def _preview(self, n_rows: int) -> Preview:
        """What to show of the best rows."""

    def _batches(self, n_rows: int | None = None) -> Iterator[Self]:
        """The rows in pieces whose columns fit in little memory. An empty table is one empty piece."""
        n_rows = n_rows or ROWS_PER_BATCH
        for first in range(0, max(len(self), 1), n_rows):
            yield self[first : first + n_rows]

    def _containment(self, rows: Rows, ranks: np.ndarray) -> Any:
        """As `matches`. `ranks` has the item of each label of the rows, or -1. OverflowError if it is too large."""
        return self.trie.matrix(self._wholes(), rows, ranks)

    @property
    def n_transactions(self) -> int:
        """The number of transactions that were counted."""
        return self.origin.n_transactions

    @property
    def total_weight(self) -> float:
        """The sum of their weights, or their number if they had none. A support is a count divided by this."""
        return self.origin.total_weight

    def __getitem__(self, rows: Any) -> Self:
        """The rows of a slice, a boolean mask or an array of positions."""
        if isinstance(rows, slice):
            return self._take(np.arange(*rows.indices(len(self))))
        chosen = np.asarray(rows)
        if chosen.shape == (0,) and chosen.dtype != bool:
            return self[:0]
        if chosen.ndim != 1 or chosen.dtype.kind not in "biu":
            raise TypeError(f"{type(self).__name__} takes a slice, a mask or a list of positions, but got {rows!r}.")
        return self._take(np.arange(len(self))[chosen])

    def containing(self, *labels: Any) -> Self:
        """The rows that hold all these labels; a rule may hold them on either side.

        No row holds a label that is not frequent. One that differs from a frequent label only in case, in the spaces
        around it or in type is taken for a slip, and the error shows that label.
        """
        if len(self) == 0:
            return self
        named = [label for given in labels for label in named_labels(given, self.labels)]
        items = find_labels(named, self.labels, self.origin.from_text)
        unknown = [label for label, item in zip(named, items, strict=True) if item < 0]
        if slips := _misspelled(unknown, self.labels):
            raise nothing_matches("containing", slips, self.labels)
        holds = np.ones(len(self.trie), bool)
        for item in items:
            holds &= self.trie.below(self.trie.items == item)
        return self._take(np.flatnonzero(holds[self._wholes()]))

    def rename(self, names: Any) -> Self:
        """The same rows under other labels.

        Parameters
        ----------
        names : dict or array
            New labels by old, where those left out stay; or the names of a matrix's columns. No two labels may merge.
        """
        labels, origin = renamed(self.labels, self.origin, names, must_match=len(self) > 0)
        return replace(self, labels=read_only(labels), origin=origin)

    def matches(self, X: Any) -> Any:
        """The probability that each transaction holds all the items of each row.

        Parameters
        ----------
        X : baskets, matrix, table, Transactions or path
            Items are matched by label.

        Returns
        -------
        sparse matrix of shape (n_transactions, n_rows)
        """
        transactions = as_transactions(X)
        ranks = ranks_in(self.labels, transactions, self.origin.from_text)
        try:
            matrix = self._containment(transactions.rows, ranks)
        except OverflowError:
            raise ValueError(
                f"{len(transactions):,} transactions by {len(self):,} rows would store over "
                f"{limits.MAX_TRANSFORM_CELLS:,} cells. Choose rows with top or containing, or match in batches."
            ) from None
        impossible = self._impossible_in(transactions)
        if impossible.any():
            matrix.data[impossible[matrix.indices]] = 0
            matrix.eliminate_zeros()
        return matrix

    def to_pandas(self, sets: type = frozenset) -> "pd.DataFrame":
        """A pandas frame with mlxtend's column names.

        Parameters
        ----------
        sets : {frozenset, list}, default=frozenset
            ``list`` gives Arrow-backed lists. It makes no Python object for a row, but needs labels of one type.
        """
        import pandas as pd

        check("sets", sets, _SET_TYPE)

        def as_pandas(column: np.ndarray | Sets) -> Any:
            if not isinstance(column, Sets):
                return np.require(column, requirements="W")
            if sets is list:
                return pd.arrays.ArrowExtensionArray(column.to_arrow())
            return column.frozensets()

        return pd.DataFrame({name: as_pandas(column) for name, column in self._columns().items()}, copy=False)

    def to_arrow(self) -> pa.Table:
        """An Arrow table with the columns of `to_pandas`, and lists of labels. Spark takes its types as they are."""
        columns = self._columns()
        cells = [column.to_arrow() if isinstance(column, Sets) else column for column in columns.values()]
        return pa.table(cells, names=list(columns))

    def to_polars(self) -> "pl.DataFrame":
        """A Polars frame with the columns of `to_pandas`, and lists of labels."""
        import polars as pl

        return pl.DataFrame(self.to_arrow())

    def to_string(self, n_rows: int = ROWS_SHOWN) -> str:
        """A table of the best `n_rows`, as `repr` shows them."""
        return self._preview(n_rows).to_text()

    def __repr__(self) -> str:
        return self.to_string()

    def _repr_html_(self) -> str:
        return self._preview(ROWS_SHOWN).to_html()

    def _impossible_in(self, transactions: Transactions) -> np.ndarray:
        """A mask of the rows that hold two labels of an exclusive group."""
        origin = self.origin
        if transactions.rows.probabilities is not None and transactions.labels_are_columns:
            with open_data(transactions, backend="serial") as data:
                origin = with_classes_of(data, origin)
        from_text = origin.from_text or transactions.from_text
        return is_impossible(self.trie, self.labels, origin.exclusive, from_text)[self._wholes()]


def _misspelled(unknown: list[Any], known: np.ndarray) -> list[Any]:
    if not unknown:
        return []
    spellings = {as_text(label).casefold() for label in known.tolist()}
    return [label for label in unknown if as_text(label).casefold() in spellings]


def read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view
