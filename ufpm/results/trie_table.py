"""What `Itemsets` and `Rules` share: their rows are nodes of a trie."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from ufpm.core import limits
from ufpm.core.labels import find_labels
from ufpm.core.rows import Rows
from ufpm.core.trie import Trie
from ufpm.core.validation import FLAG, OPEN_FRACTION, check, one_of
from ufpm.io import as_transactions
from ufpm.results.exclusion import is_impossible
from ufpm.results.matching import named_labels, nothing_matches, ranks_in
from ufpm.results.misspelling import misspelled, not_frequent
from ufpm.results.origin import Origin
from ufpm.results.page.outline import Outline
from ufpm.results.renaming import renamed
from ufpm.results.sets import ResultColumns, read_only
from ufpm.results.table import ResultTable
from ufpm.results.trust import auditing, comparison, intervals
from ufpm.results.trust.auditing import Audit
from ufpm.results.trust.comparison import Comparison
from ufpm.results.trust.findings import WHOLE, Findings
from ufpm.results.trust.intervals import DEFAULT_LEVEL
from ufpm.results.trust.testability import check_testable, is_testable


@dataclass(frozen=True, eq=False, repr=False)
class TrieTable(ResultTable):
    """Rows that are nodes of a trie of itemsets, whose items are positions in `labels`."""

    labels: np.ndarray
    origin: Origin
    trie: Trie
    sorted_by: str | None = field(default=None, kw_only=True)
    # Whether the user chose the order of the rows, which printing then keeps.
    _is_ordered: bool = field(default=False, kw_only=True)
    # For a result that was made empty: why. It may take a search to tell, so it is asked only for printing.
    _why_empty: Callable[[], str] | None = field(default=None, kw_only=True)
    # What `containing` asked for in vain, because it is not frequent.
    _unknown_labels: Sequence[Any] = field(default=(), kw_only=True)

    @abstractmethod
    def _wholes(self) -> np.ndarray:
        """For each row, the node of the itemset of all its items."""

    @abstractmethod
    def _nodes_by_role(self) -> np.ndarray:
        """For each row, that node and then, for a rule, those of its two sides."""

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
        around it or in type is taken for a typing error, and the error shows that label. One that is a letter off
        may just be rare, so the result is empty, and suggests the frequent label when it is printed.
        """
        if len(self) == 0:
            return self
        named = [label for given in labels for label in named_labels(given, self.labels)]
        items = find_labels(named, self.labels, self.origin.from_text)
        unknown = [label for label, item in zip(named, items, strict=True) if item < 0]
        if slips := misspelled(unknown, self.labels):
            raise nothing_matches("containing", slips, self.labels)
        if unknown:
            return replace(self[:0], _unknown_labels=unknown)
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
        return self._matches(X, WHOLE)

    def _matches(self, X: Any, role: int) -> Any:
        transactions = as_transactions(X)
        ranks = ranks_in(self.labels, transactions, self.origin.from_text)
        try:
            return self._containment(transactions.rows, ranks, role)
        except OverflowError:
            raise ValueError(
                f"{len(transactions):,} transactions by {len(self):,} rows would store over "
                f"{limits.MAX_TRANSFORM_CELLS:,} cells. Choose rows with top or containing, or match in batches."
            ) from None

    def interval(
        self, measure: str, level: float = DEFAULT_LEVEL, *, weights_are_rows: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Where a measure lies in the population that the transactions were drawn from. It needs only the counts.

        Each interval is for one row taken alone, so those of the best among many are too hopeful. On uncertain data
        it is for the value that the scores would give; `audit` has one for the truth.

        Parameters
        ----------
        measure : {"support", "confidence", "lift"}
            Itemsets have only a support.
        level : float, default=0.95
            The probability that an interval holds the value.
        weights_are_rows : bool, default=False
            As in `Itemsets.rules`. Rules that were made with it need not be told again.

        Returns
        -------
        low, high : ndarray
        """
        findings = self._findings(weights_are_rows)
        check("measure", measure, one_of(*findings.measures))
        check("level", level, OPEN_FRACTION)
        check_testable(findings.origin)
        return intervals.interval(measure, findings.counts, self.total_weight, float(level))

    def compare(self, X: Any, by: Any, *, sample_weight: Any = None, weights_are_rows: bool = False) -> Comparison:
        """Measure each row in each group of transactions, and test whether it differs from the other groups.

        Parameters
        ----------
        X : baskets, matrix, table, Transactions, path or Spark DataFrame
            Items are matched by label.
        by : array-like, str or list of these
            A label for each transaction, such as its month. A Series is aligned on the ids, and missing labels make
            one group. ``"size"`` is the size of the basket. For a Spark DataFrame, any other string names a column.
        sample_weight : array-like, optional
            A weight for each transaction.
        weights_are_rows : bool, default=False
            As in `Itemsets.rules`. Under other weights, the result has no `p_value`.

        Returns
        -------
        Comparison
        """
        return comparison.compare(self._findings(weights_are_rows), X, by, sample_weight)

    def audit(self, X: Any, truth: Any, level: float = DEFAULT_LEVEL) -> Audit:
        """The true support, confidence and lift in all the mined data, from the truth of a random sample of it.

        Parameters
        ----------
        X : baskets, matrix, table, Transactions or path
            The scores of the transactions that were checked. They must have been drawn at random from those mined.
        truth : baskets, matrix, table, Transactions or path
            What those really held. The two are matched by ids where both have them, and otherwise by position.
            Beside other ids, a default pandas index is an error, since it could mean either.
        level : float, default=0.95
            The probability that an interval holds the true value, and that no rule is wrongly `confirmed`.

        Returns
        -------
        Audit
        """
        check("level", level, OPEN_FRACTION)
        return auditing.audit(self._findings(), X, truth, float(level))

    def _findings(self, weights_are_rows: bool = False) -> Findings:
        check("weights_are_rows", weights_are_rows, FLAG)
        origin = self.origin
        if weights_are_rows:
            origin = replace(origin, rule_parameters=origin.rule_parameters | {"weights_are_rows": True})
        return Findings(self.labels, origin, self.trie, self._nodes_by_role())

    def _containment(self, rows: Rows, ranks: np.ndarray, role: int = WHOLE) -> Any:
        """As `matches`. `ranks` has the item of each label of the rows, or -1. OverflowError if it is too large."""
        nodes = self._nodes_by_role()[:, role]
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

    def _note(self) -> str:
        """What a preview adds to its heading if there are no rows."""
        if self._unknown_labels:
            return not_frequent(self._unknown_labels[0], self.labels)
        return self._why_empty() if self._why_empty else ""

    def _outline_of(
        self, subject: str, shown: ResultColumns, with_intervals: Sequence[str], sentence: str, axes: Sequence[str]
    ) -> Outline:
        """The page of these rows, in this order."""
        columns = dict(shown)
        if is_testable(self.origin):
            for measure in with_intervals:
                columns[f"{measure}_low"], columns[f"{measure}_high"] = self.interval(measure)
        return Outline(
            subject=subject,
            columns=columns,
            shown=list(shown),
            noun=self._findings().noun,
            sorted_by=self.sorted_by,
            origin=self.origin,
            why_empty=self._why_empty() if self._why_empty else "",  # not the note, which may suggest a label
            sentence=sentence,
            interval_name=f"{DEFAULT_LEVEL:.0%} interval",
            axes=axes,
        )

    @property
    def _has_order(self) -> bool:
        return self._is_ordered or self.sorted_by is not None
