"""Association rules and their measures."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np

from ufpm.core import limits
from ufpm.core.trie import Trie
from ufpm.core.validation import check, whole
from ufpm.io import as_transactions
from ufpm.results.induction import Lattice
from ufpm.results.recommendation import recommend
from ufpm.results.table import Columns, Sets, Table, plural


class Supports(NamedTuple):
    both: np.ndarray
    left: np.ndarray
    right: np.ndarray

    @property
    def confidence(self) -> np.ndarray:
        return np.where(limits.reaches(self.both, self.left), 1.0, self.both / self.left)

    @property
    def leverage(self) -> np.ndarray:
        return self.both - self.left * self.right


def _ratio(top: np.ndarray, bottom: np.ndarray, otherwise: float) -> np.ndarray:
    return np.divide(top, bottom, out=np.full(len(top), float(otherwise)), where=bottom != 0)


MEASURES: dict[str, Callable[[Supports], np.ndarray]] = {
    "antecedent support": lambda s: s.left,
    "consequent support": lambda s: s.right,
    "support": lambda s: s.both,
    "confidence": lambda s: s.confidence,
    "lift": lambda s: s.both / (s.left * s.right),
    "representativity": lambda s: np.ones(len(s.both)),  # the share of transactions with no missing value
    "leverage": lambda s: s.leverage,
    "conviction": lambda s: _ratio(1 - s.right, 1 - s.confidence, np.inf),
    "zhangs_metric": lambda s: _ratio(s.leverage, np.maximum(s.both * (1 - s.left), s.left * (s.right - s.both)), 0),
    "jaccard": lambda s: s.both / (s.left + s.right - s.both),
    "certainty": lambda s: _ratio(s.confidence - s.right, 1 - s.right, 0),
    "kulczynski": lambda s: (s.confidence + s.both / s.right) / 2,
}


@dataclass(frozen=True, eq=False, repr=False)
class Rules(Table):
    """Association rules, columnar and immutable. Iteration yields (antecedent, consequent) as frozensets.

    Index it with a slice, a boolean mask or an array of positions to get some of them.

    Examples
    --------
    >>> import ufpm
    >>> baskets = [["tea", "milk"], ["tea", "milk", "jam"], ["tea"], ["bread"]]
    >>> rules = ufpm.FPGrowth(min_count=2).fit(baskets).itemsets_.rules(min_confidence=0.6)
    >>> rules
    2 rules from 4 transactions
    support  confidence   lift  antecedents  consequents
        0.5           1  1.333  {milk}       {tea}
        0.5      0.6667  1.333  {tea}        {milk}
    >>> rules.recommend([["milk", "jam"], ["bread"]])
    [['tea'], []]
    """

    labels: np.ndarray
    n_transactions: int
    _trie: Trie
    _nodes: np.ndarray  # three rows: the whole itemset, the antecedent and the consequent
    _best_first: bool = False

    def __len__(self) -> int:
        return self._nodes.shape[1]

    def __iter__(self) -> Iterator[tuple[frozenset[Any], frozenset[Any]]]:
        for batch in self._batches():
            yield from zip(*(side.frozensets() for side in batch._sides().values()), strict=True)

    def measure(self, name: str) -> np.ndarray:
        """A numeric column of `to_pandas`, such as ``"conviction"``."""
        if name not in MEASURES:
            raise ValueError(f"{name!r} is not a measure; choose from {', '.join(map(repr, MEASURES))}.")
        return MEASURES[name](self._supports())

    @property
    def support(self) -> np.ndarray:
        """The support of the antecedent and the consequent together."""
        return self.measure("support")

    @property
    def confidence(self) -> np.ndarray:
        """That support as a fraction of the antecedent's."""
        return self.measure("confidence")

    @property
    def lift(self) -> np.ndarray:
        """The confidence as a multiple of the consequent's support."""
        return self.measure("lift")

    def top(self, n: int = 10, by: str = "lift") -> Self:
        """The `n` best by a measure, best first. Ties go to the more confident."""
        check("n", n, whole(least=0))
        values, rows = self.measure(by), np.arange(len(self))
        if 0 < n < len(self):
            rows = np.flatnonzero(values >= np.partition(values, -n)[-n])
        rows = rows[np.lexsort((-self._take(rows).confidence, -values[rows]))[:n]]
        return replace(self._take(rows), _best_first=True)

    def recommend(self, baskets: Any, k: int = 5) -> list[list[Any]]:
        """For each basket, the labels that it lacks and that its rules point to, most confident first.

        Parameters
        ----------
        baskets : baskets, table, Transactions or path
            In an uncertain basket, a rule's confidence is scaled by the probability of its antecedent.
        k : int, default=5
            The most labels for one basket.

        Returns
        -------
        list of list
        """
        check("k", k, whole())
        return recommend(self._trie, self.labels, self._nodes[1:], self.confidence, as_transactions(baskets), k)

    def _supports(self) -> Supports:
        return Supports(*self._trie.counts[self._nodes] / self.n_transactions)

    def _take(self, rows: np.ndarray) -> Self:
        return replace(self, _nodes=self._nodes[:, rows])

    def _sides(self) -> dict[str, Sets]:
        sides = zip(["antecedents", "consequents"], self._nodes[1:], strict=True)
        return {name: Sets(*self._trie.members(nodes), self.labels) for name, nodes in sides}

    def _columns(self) -> Columns:
        supports = self._supports()
        return {**self._sides(), **{name: measure(supports) for name, measure in MEASURES.items()}}

    def _preview(self, n_rows: int) -> tuple[str, Columns]:
        best = self[:n_rows] if self._best_first else self.top(n_rows)
        columns: Columns = {"support": best.support, "confidence": best.confidence, "lift": best.lift, **best._sides()}
        return f"{plural(len(self), 'rule')} from {plural(self.n_transactions, 'transaction')}", columns


def make_rules(
    none: Rules,
    itemsets: np.ndarray,
    min_confidence: float,
    min_lift: float | None,
    allowed: Any,
    top_k: int | None,
    by: str,
    redundant: bool,
    max_rules: int,
) -> Rules:
    """`Itemsets.rules` for nodes of the trie of `none`, which has no rules yet. `allowed` is a mask of the items."""
    if not isinstance(min_confidence, Real) or not 0 <= min_confidence <= 1:
        raise ValueError(f"min_confidence is {min_confidence!r}, but must be a fraction from 0 to 1.")
    if min_lift is not None and not (isinstance(min_lift, Real) and min_lift >= 0):
        raise ValueError(f"min_lift is {min_lift!r}, but must be a number, 0 or more.")
    if top_k is not None:
        check("top_k", top_k, whole())
    if not isinstance(max_rules, Real):
        raise ValueError(f"max_rules is {max_rules!r}, but must be a number.")
    none.measure(by)

    def joined(batches: list[Rules]) -> Rules:
        return replace(none, _nodes=np.hstack([batch._nodes for batch in batches]))

    lattice, batches, n_rules = Lattice(none._trie, itemsets), [none], 0
    for nodes in lattice.rules(min_confidence, allowed, redundant):
        batch = replace(none, _nodes=nodes)
        batches.append(batch if min_lift is None else batch[limits.reaches(batch.lift, min_lift)])
        n_rules += len(batches[-1])
        if top_k and n_rules > top_k:
            batches, n_rules = [joined(batches).top(top_k, by)], top_k
        if n_rules > max_rules:
            raise limits.TooManyItemsetsError(
                f"There are over {max_rules:,} rules, which is past max_rules. Raise min_confidence or min_lift, give "
                "consequent or top_k, mine with max_len or a higher threshold, or raise max_rules if memory allows."
            )
    return joined(batches).top(top_k, by) if top_k else joined(batches)
