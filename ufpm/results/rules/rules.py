"""Association rules."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ufpm.core.labels import LabelIndex
from ufpm.core.spark_frames import is_spark_frame
from ufpm.core.validation import FLAG, check, one_of, whole
from ufpm.io import as_transactions
from ufpm.mining.data import open_data
from ufpm.results import tries
from ufpm.results.display import Preview
from ufpm.results.files import storage
from ufpm.results.page.explanations import RULE_SENTENCE
from ufpm.results.page.outline import Outline
from ufpm.results.recounting import recounted
from ufpm.results.rules.diversity import diverse_rules
from ufpm.results.rules.measures import MEASURE, MEASURES, RuleCounts, merit
from ufpm.results.rules.recommending import Recommender
from ufpm.results.sets import ResultColumns, Sets
from ufpm.results.trie_table import TrieTable
from ufpm.results.trust.findings import LEFT, RIGHT, WHOLE
from ufpm.results.trust.testability import is_testable
from ufpm.results.wording import plural

DEFAULT_MEASURE = "lift"
_ROLES_BY_SIDE = {"both": WHOLE, "antecedent": LEFT, "consequent": RIGHT}
_RULES_PER_PASS = 2**15  # few enough that a measure's intermediate arrays stay in the cache

# In a saved file: the columns of sets, in the order of `Rules.nodes`, each with its column of counts.
_STORED = {"items": "count", "antecedent items": "antecedent count", "consequent items": "consequent count"}


@dataclass(frozen=True, eq=False, repr=False)
class Rules(TrieTable):
    """Association rules, columnar and immutable. Iteration yields (antecedent, consequent) as frozensets.

    Index it with a slice, a boolean mask or an array of positions to get some of them. One position gives a pair.

    Attributes
    ----------
    labels : ndarray
        The items that the rules may hold.
    origin : Origin
        The data and the parameters that they came from.
    sorted_by : str or None
        The measure by which they are in order, best first.

    Examples
    --------
    >>> import ufpm
    >>> baskets = [["tea", "milk"], ["tea", "milk", "jam"], ["tea"], ["bread"]]
    >>> rules = ufpm.FPGrowth(min_count=2).fit(baskets).itemsets_.rules(min_confidence=0.6)
    >>> rules
    2 rules from 4 transactions, showing the best by lift
    support  count  confidence  lift  antecedents  consequents
        0.5      2       1.000  1.33  {milk}       {tea}
        0.5      2       0.667  1.33  {tea}        {milk}
    >>> rules.recommend([["milk", "jam"], ["bread"]])
    [['tea'], []]
    """

    nodes: np.ndarray  # a row for each rule: the whole itemset, the antecedent and the consequent

    def __len__(self) -> int:
        return len(self.nodes)

    def __iter__(self) -> Iterator[tuple[frozenset[Any], frozenset[Any]]]:
        for batch in self._batches():
            yield from zip(batch.antecedents, batch.consequents, strict=True)

    @property
    def antecedents(self) -> np.ndarray:
        """The left side of each rule, as a frozenset."""
        return self._sets(LEFT).frozensets()

    @property
    def consequents(self) -> np.ndarray:
        """The right side of each rule, as a frozenset."""
        return self._sets(RIGHT).frozensets()

    def measure(self, name: str) -> np.ndarray:
        """A measure of each rule, such as ``"conviction"``: ``"p_value"``, or a numeric column of `to_pandas`."""
        check("name", name, MEASURE)
        return self._each(MEASURES[name])

    @property
    def count(self) -> np.ndarray:
        """The expected number of transactions that hold the antecedent and the consequent together."""
        return self.measure("count")

    @property
    def support(self) -> np.ndarray:
        """That count as a fraction of `total_weight`."""
        return self.measure("support")

    @property
    def confidence(self) -> np.ndarray:
        """That count as a fraction of the antecedent's."""
        return self.measure("confidence")

    @property
    def lift(self) -> np.ndarray:
        """The confidence as a multiple of the consequent's support."""
        return self.measure("lift")

    @property
    def p_value(self) -> np.ndarray:
        """Fisher's exact test that the two sides are independent: one-sided, and not corrected for the search."""
        return self.measure("p_value")

    def top(self, n: int = 10, by: str = DEFAULT_MEASURE, diverse: bool = False) -> Self:
        """The best rules by a measure, best first. Ties go to the more confident.

        Parameters
        ----------
        n : int, default=10
            How many.
        by : str, default="lift"
            The measure. The best `p_value` is the lowest.
        diverse : bool, default=False
            Whether to pass over a rule when more than half of its items are in those already taken.
        """
        check("n", n, whole(least=0))
        check("by", by, MEASURE)
        check("diverse", diverse, FLAG)
        merits = self._each(lambda counts: merit(counts, by))

        def best_among(rows: np.ndarray, k: int) -> np.ndarray:
            if 0 < k < len(rows):
                candidates = merits[rows]
                rows = rows[candidates >= np.partition(candidates, -k)[-k]]
            order = np.lexsort((-self._take(rows).confidence, -merits[rows]))
            return self.nodes[rows[order[:k]]]

        def best_fresh(is_fresh: np.ndarray, k: int) -> np.ndarray:
            return best_among(np.flatnonzero(is_fresh[self._wholes()]), k)

        if diverse:
            return replace(self, nodes=diverse_rules(self.trie, n, best_fresh), sorted_by=by)
        return replace(self, nodes=best_among(np.arange(len(self)), n), sorted_by=by)

    def matches(self, X: Any, side: str = "both") -> Any:
        """The probability that each transaction holds the items of each rule.

        Parameters
        ----------
        X : baskets, matrix, table, Transactions or path
            Items are matched by label.
        side : {"both", "antecedent", "consequent"}, default="both"
            Whose items. A rule fires where its antecedent is held.

        Returns
        -------
        sparse matrix of shape (n_transactions, n_rules)
        """
        check("side", side, one_of(*_ROLES_BY_SIDE))
        return self._matches(X, _ROLES_BY_SIDE[side])

    def recommend(self, baskets: Any, k: int = 5, explain: bool = False) -> Any:
        """For each basket, the labels that it lacks and that its rules point to, best first.

        A label's score is the highest confidence × P(antecedent) × (1 - P(label)) of any rule. A label is left out
        where the others of its exclusive group leave it no probability. The first call indexes the rules, and later
        ones are fast.

        Parameters
        ----------
        baskets : baskets, table, Transactions, path or Spark DataFrame
            They may be uncertain.
        k : int, default=5
            The most labels for one basket.
        explain : bool, default=False
            Whether to give named tuples ``(label, score, rule)``, where `rule` is a position in these rules.

        Returns
        -------
        list of list, or Spark DataFrame
            A DataFrame stays lazy, and gains a column ``recommendations`` of ``(label, score)``, with ``rule`` too
            under `explain`.
        """
        check("k", k, whole())
        check("explain", explain, FLAG)
        if is_spark_frame(baskets):
            from ufpm.results.rules.spark_column import with_recommendations

            return with_recommendations(baskets, self._recommender, k, explain)
        found = self._recommender.recommend(as_transactions(baskets, lists_are_baskets=True), k)
        return found.explained() if explain else list(found.sets.lists())

    def recount(self, X: Any, sample_weight: Any = None) -> Self:
        """The same rules in the same order, measured on other data.

        Parameters
        ----------
        X : baskets, matrix, table, Transactions, path or Spark DataFrame
            Items are matched by label. A measure that divides by a count of 0 is NaN.
        sample_weight : array-like, optional
            A weight for each transaction.
        """
        trie, nodes = tries.trimmed(self.trie, self.nodes)
        with open_data(X, sample_weight) as data:
            trie, origin = recounted(trie, self.labels, self.origin, data)
        return replace(self, origin=origin, trie=trie, nodes=nodes, sorted_by=None, _is_ordered=self._has_order)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a Parquet file that `load` reads back, and any other tool too. Labels must be integers or strings."""
        storage.save(self, path, "Rules")

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Rules":
        """Read a file that `save` wrote. A damaged one is a ValueError."""
        stored = storage.load(path, "Rules")
        trie, nodes = stored.trie(_STORED)
        by_rule = np.column_stack(nodes).astype(np.int32)
        return Rules(
            stored.labels, stored.origin, trie, by_rule, sorted_by=stored.sorted_by, _is_ordered=stored.is_ordered
        )

    @cached_property
    def _recommender(self) -> Recommender:
        """The index behind `recommend`, which gives columns instead of lists."""
        trie, sides = tries.trimmed(self.trie, self.nodes[:, LEFT:])
        antecedents, consequents = np.ascontiguousarray(sides.T)
        known = LabelIndex(self.labels)
        origin = self.origin
        return Recommender(known, origin.from_text, origin.exclusive, trie, antecedents, consequents, self.confidence)

    def _sets(self, role: int) -> Sets:
        """The `WHOLE` itemsets, the `LEFT` sides or the `RIGHT` ones."""
        return self._findings().sets(role)

    def _counts(self) -> RuleCounts:
        """What the measures are made of."""
        whole_count, left_count, right_count = self.trie.counts.take(self.nodes.T)
        return RuleCounts(whole_count, left_count, right_count, self.origin)

    def _wholes(self) -> np.ndarray:
        return self.nodes[:, WHOLE]

    def _nodes_by_role(self) -> np.ndarray:
        return self.nodes

    def _take(self, rows: np.ndarray) -> Self:
        return replace(self, nodes=self.nodes[rows])

    def _columns(self) -> ResultColumns:
        counts = self._counts()
        names = [name for name in MEASURES if name != "p_value" or self._was_tested()]
        return self._sides() | {name: MEASURES[name](counts) for name in names}

    def _preview(self, n_rows: int) -> Preview:
        best = self[:n_rows] if self._has_order else self.top(n_rows)
        by = self.sorted_by or DEFAULT_MEASURE
        title = self._title(self._subject(), best=f"best by {by}")
        names = ["support", "count", "confidence", "lift", by]
        if self._was_tested():
            names.append("p_value")
        columns: ResultColumns = {name: best.measure(name) for name in names}
        return Preview(title, columns | best._sides(), len(self) - len(best), self._note())

    def _outline(self) -> Outline:
        ordered = self if self._has_order else self.top(len(self))
        names = ["support", "count", "confidence", "consequent support", "lift", ordered.sorted_by or DEFAULT_MEASURE]
        if self._was_tested():
            names.append("p_value")
        shown = ordered._sides() | {name: ordered.measure(name) for name in names}
        axes = ["support", "confidence", "lift"]
        return ordered._outline_of(self._subject(), shown, ["confidence", "lift"], RULE_SENTENCE, axes)

    def _subject(self) -> str:
        return f"{plural(len(self), 'rule')} from {self.origin.describe()}"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_recommender"}

    def _each(self, measure: Callable[[RuleCounts], np.ndarray]) -> np.ndarray:
        values = np.empty(len(self))
        for first in range(0, max(len(self), 1), _RULES_PER_PASS):
            rows = slice(first, first + _RULES_PER_PASS)
            values[rows] = measure(replace(self, nodes=self.nodes[rows])._counts())
        return values

    def _was_tested(self) -> bool:
        return self.origin.rule_parameters.get("alpha") is not None and is_testable(self.origin)

    def _sides(self) -> ResultColumns:
        return self._findings().naming_columns()

    def _stored_columns(self) -> ResultColumns:
        columns: ResultColumns = {}
        for role, (name, count_name) in enumerate(_STORED.items()):
            columns[name] = self._sets(role)
            columns[count_name] = self.trie.counts[self.nodes[:, role]]
        return columns
