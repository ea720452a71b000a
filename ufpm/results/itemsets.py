"""The result of a fit."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from ufpm.core import limits
from ufpm.core.best import best_of_each
from ufpm.core.flist import ranks_by_label
from ufpm.core.rows import Rows
from ufpm.core.trie import Trie
from ufpm.core.validation import check, whole
from ufpm.io.matching import named_labels
from ufpm.results import storage
from ufpm.results.origin import Origin
from ufpm.results.rules import Rules, make_rules
from ufpm.results.table import Columns, Sets, Table, plural, read_only


@dataclass(frozen=True, eq=False, repr=False)
class Itemsets(Table):
    """Itemsets and their counts, columnar and immutable. Iteration yields frozensets of labels.

    Index it with a slice, a boolean mask or an array of positions to get some of them.

    Attributes
    ----------
    labels : ndarray
        The frequent items, most frequent first.
    n_transactions : int
        The number of transactions that were mined.

    Examples
    --------
    >>> import ufpm
    >>> itemsets = ufpm.FPGrowth(min_count=2).fit([["tea", "milk"], ["tea", "milk", "jam"], ["tea"]]).itemsets_
    >>> itemsets.count
    array([3., 2., 2.])
    >>> itemsets[itemsets.length > 1].to_dict() == {frozenset(["tea", "milk"]): 2}
    True
    """

    labels: np.ndarray
    n_transactions: int
    _trie: Trie  # a filter keeps all of it, so rules still find the counts of subsets
    _nodes: np.ndarray | None = None  # None for all
    _extras: dict[str, np.ndarray] = field(default_factory=dict)  # with a value for each node of the trie

    @staticmethod
    def from_fit(
        trie: Trie, chosen: np.ndarray | None, labels: np.ndarray, origin: Origin, **extras: np.ndarray
    ) -> "Itemsets":
        """The chosen nodes of a trie, or all for None. `labels` are all the frequent items; `extras` go by node."""
        return Itemsets._of(trie, chosen, labels, origin.n_transactions, **extras)

    def sets(self) -> Sets:
        """The itemsets as runs of positions in `labels`."""
        return self._sets()

    def containment(self, rows: Rows, ranks: np.ndarray) -> Any:
        """`matches`, for rows whose labels have been matched: `ranks` has each one's position in `labels`, or -1."""
        return self._containment(rows, ranks)

    @property
    def origin(self) -> Origin:
        return Origin(n_transactions=self.n_transactions, total_weight=self.n_transactions)

    @staticmethod
    def _of(trie: Trie, chosen: np.ndarray | None, labels: np.ndarray, n_rows: int, **extras: np.ndarray) -> "Itemsets":
        if chosen is None:
            return Itemsets(read_only(labels), n_rows, trie, None, extras)
        kept = trie.with_ancestors(chosen) | (trie.lengths == 1)
        extras = {name: values[kept] for name, values in extras.items()}
        return Itemsets(read_only(labels), n_rows, trie.take(kept), np.flatnonzero(chosen[kept]), extras)

    def __len__(self) -> int:
        return len(self._trie if self._nodes is None else self._nodes)

    def __iter__(self) -> Iterator[frozenset[Any]]:
        for batch in self._batches():
            yield from map(frozenset, batch._sets().lists())

    @property
    def count(self) -> np.ndarray:
        """The expected number of transactions that hold each itemset."""
        return self._own(self._trie.counts)

    @property
    def support(self) -> np.ndarray:
        """Each count as a fraction of the transactions."""
        return read_only(self.count / self.n_transactions)

    @property
    def length(self) -> np.ndarray:
        """The number of items of each itemset."""
        return self._own(self._trie.lengths)

    @property
    def probability(self) -> np.ndarray:
        """Under `min_probability`: the probability that each itemset reaches the threshold."""
        return self._extra("probability", "min_probability")

    @property
    def std_error(self) -> np.ndarray:
        """From `UFPGrowth`: an upper bound on each count's standard error. It is 0 after a recount."""
        return self._extra("std_error", "UFPGrowth")

    def to_dict(self) -> dict[frozenset[Any], float]:
        """``{frozenset: count}``."""
        return dict(zip(self, self.count.tolist(), strict=True))

    def top(self, n: int = 10) -> Self:
        """The `n` most frequent, most frequent first."""
        check("n", n, whole(least=0))
        count, rows = self.count, np.arange(len(self) if n else 0)
        if 0 < n < len(self):
            rows = np.flatnonzero(limits.reaches(count, np.partition(count, -n)[-n]))
            rows = rows[best_of_each(np.zeros(len(rows), np.int32), count[rows], n)[0]]
        return self._take(rows[np.argsort(-count[rows], kind="stable")])

    def containing(self, *labels: Any) -> Self:
        """The itemsets that hold all these labels."""
        holds = np.ones(len(self._trie), bool)
        named = (label for given in labels for label in named_labels(given, self.labels))
        for item in ranks_by_label(self.labels.tolist(), named):
            holds &= self._trie.below(self._trie.items == item)
        return self._take(np.flatnonzero(self._own(holds)))

    def rules(
        self,
        min_confidence: float = 0.5,
        min_lift: float | None = None,
        consequent: Iterable[Any] | None = None,
        top_k: int | None = None,
        by: str = "lift",
        redundant: bool = True,
        max_rules: int = limits.MAX_RULES,
    ) -> Rules:
        """The association rules that split each itemset into an antecedent and a consequent.

        Parameters
        ----------
        min_confidence : float, default=0.5
            The least confidence. A rule at exactly this is kept.
        min_lift : float, optional
            The least lift.
        consequent : list of labels, optional
            The labels allowed on the right.
        top_k : int, optional
            Return only the best k, best first.
        by : str, default="lift"
            The measure that `top_k` goes by: a column of `Rules.to_pandas`.
        redundant : bool, default=True
            False drops a rule when one with the same consequent and part of its antecedent is at least as confident.
        max_rules : int, default=50_000_000
            Past it, raise `TooManyItemsetsError`.

        Returns
        -------
        Rules

        Raises
        ------
        ValueError
            If a rule needs the count of a subset that the fit left out.
        """
        if consequent is not None:
            consequent = ranks_by_label(named_labels(consequent, self.labels), self.labels.tolist()) >= 0
        return make_rules(
            Rules(self.labels, self.n_transactions, self._trie, np.empty((3, 0), np.int32)),
            self._node_numbers(),
            min_confidence,
            min_lift,
            consequent,
            top_k,
            by,
            redundant,
            max_rules,
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a Parquet file that `load` reads back, and any other tool too. Labels must be integers or strings."""
        storage.save(self, path)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Itemsets":
        """Read a file that `save` wrote."""
        return Itemsets(*storage.load(path))

    def _own(self, values: np.ndarray) -> np.ndarray:
        return read_only(values if self._nodes is None else values[self._nodes])

    def _extra(self, name: str, origin: str) -> np.ndarray:
        if name not in self._extras:
            raise AttributeError(f"These itemsets have no {name}; it comes with {origin}.")
        return self._own(self._extras[name])

    def _node_numbers(self) -> np.ndarray:
        return np.arange(len(self)) if self._nodes is None else self._nodes

    def _take(self, rows: np.ndarray) -> Self:
        return replace(self, _nodes=rows if self._nodes is None else self._nodes[rows])

    def _sets(self) -> Sets:
        return Sets(*self._trie.members(self._node_numbers()), self.labels)

    def _columns(self) -> Columns:
        extras = {name: self._own(values) for name, values in self._extras.items()}
        return {"support": self.support, "itemsets": self._sets(), "count": self.count, **extras}

    def _preview(self, n_rows: int) -> tuple[str, Columns]:
        columns = self.top(n_rows)._columns()
        columns["itemsets"] = columns.pop("itemsets")
        return f"{plural(len(self), 'itemset')} in {plural(self.n_transactions, 'transaction')}", columns

    def _containment(self, rows: Rows, ranks: np.ndarray) -> Any:
        return self._trie.containment(self._node_numbers(), rows, ranks)
