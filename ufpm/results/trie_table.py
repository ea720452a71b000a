"""What `Itemsets` and `Rules` share: their rows are nodes of a trie."""

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from ufpm.core import limits
from ufpm.core.labels import as_text, find_labels
from ufpm.core.rows import Rows
from ufpm.core.trie import Trie
from ufpm.io import as_transactions
from ufpm.io.matching import named_labels, nothing_matches, ranks_in
from ufpm.results.exclusion import is_impossible
from ufpm.results.origin import Origin
from ufpm.results.renaming import renamed
from ufpm.results.sets import read_only
from ufpm.results.table import ResultTable


@dataclass(frozen=True, eq=False, repr=False)
class TrieTable(ResultTable):
    """Rows that are nodes of a trie of itemsets, whose items are positions in `labels`."""

    labels: np.ndarray
    origin: Origin
    trie: Trie
    sorted_by: str | None = field(default=None, kw_only=True)
    # Whether the user chose the order of the rows, which printing then keeps.
    _is_ordered: bool = field(default=False, kw_only=True)

    @abstractmethod
    def _wholes(self) -> np.ndarray:
        """For each row, the node of the itemset of all its items."""

    @property
    def n_transactions(self) -> int:
        """The number of transactions that were counted."""
        return self.origin.n_transactions

    @property
    def total_weight(self) -> float:
        """The sum of their weights, or their number if they had none. A support is a count divided by this."""
        return self.origin.total_weight

    def containing(self, *labels: Any) -> Self:
        """The rows that hold all these labels; a rule may hold them on either side.

        No row holds a label that is not frequent. One that differs from a frequent label only in case, in the spaces
        around it or in type is taken for a typing error, and the error shows that label.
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
            return self._containment(transactions.rows, ranks)
        except OverflowError:
            raise ValueError(
                f"{len(transactions):,} transactions by {len(self):,} rows would store over "
                f"{limits.MAX_TRANSFORM_CELLS:,} cells. Choose rows with top or containing, or match in batches."
            ) from None

    def _containment(self, rows: Rows, ranks: np.ndarray) -> Any:
        """As `matches`. `ranks` has the item of each label of the rows, or -1. OverflowError if it is too large."""
        return self._probabilities(self._wholes(), rows, ranks)

    def _probabilities(self, nodes: np.ndarray, rows: Rows, ranks: np.ndarray) -> Any:
        """A sparse matrix of the probability that each of the rows holds the itemset of each of the nodes."""
        matrix = self.trie.matrix(nodes, rows, ranks)
        impossible = is_impossible(self.trie, self.labels, self.origin)[nodes]
        if impossible.any():
            matrix.data[impossible[matrix.indices]] = 0
            matrix.eliminate_zeros()
        return matrix

    def _arranged(self, rows: np.ndarray) -> Self:
        stays_sorted = bool(np.all(rows[:-1] <= rows[1:]))
        return replace(self._take(rows), sorted_by=self.sorted_by if stays_sorted else None, _is_ordered=True)

    def _title(self, subject: str, best: str) -> str:
        """The heading of a preview. `best` describes the rows that it shows of a result that is in no order."""
        if len(self) <= 1:
            return subject
        if self.sorted_by:
            return f"{subject}, sorted by {self.sorted_by}"
        return f"{subject}, in the order given" if self._is_ordered else f"{subject}, showing the {best}"

    @property
    def _has_order(self) -> bool:
        return self._is_ordered or self.sorted_by is not None


def _misspelled(unknown: list[Any], known: np.ndarray) -> list[Any]:
    """Those that differ from a known label only in case, in the spaces around them or in type."""
    if not unknown:
        return []
    spellings = {as_text(label).casefold() for label in known.tolist()}
    return [label for label in unknown if as_text(label).casefold() in spellings]
