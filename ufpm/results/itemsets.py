"""The result of a fit."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np

from ufpm.core import limits
from ufpm.core.best import best_of_each
from ufpm.core.labels import label_array
from ufpm.core.rows import offsets
from ufpm.core.trie import Trie
from ufpm.core.validation import FLAG, FRACTION, NON_NEGATIVE, OPEN_FRACTION, check, whole
from ufpm.mining.classes import find_classes
from ufpm.mining.data import open_data
from ufpm.mining.strata import open_stratified
from ufpm.results import emptiness, tries
from ufpm.results.display import Preview
from ufpm.results.files import storage
from ufpm.results.matching import find_named, named_labels
from ufpm.results.origin import Origin, recorded
from ufpm.results.page.explanations import ITEMSET_SENTENCE
from ufpm.results.page.outline import Outline
from ufpm.results.recounting import MinedData, recounted
from ufpm.results.rules import DEFAULT_MEASURE, Rules
from ufpm.results.rules.induction import RuleGoal, induce
from ufpm.results.rules.measures import MEASURE
from ufpm.results.rules.within_strata import induce_within
from ufpm.results.sets import ResultColumns, Sets, read_only
from ufpm.results.trie_table import TrieTable
from ufpm.results.wording import plural

RULE_PARAMETERS = {
    "min_confidence": FRACTION,
    "min_lift": NON_NEGATIVE.or_else(None),
    "top_k": whole().or_else(None),
    "by": MEASURE.or_else(None),
    "redundant": FLAG,
    "max_rules": NON_NEGATIVE,
    "max_consequent_len": whole().or_else(None),
    "min_improvement": FRACTION.or_else(None),
    "alpha": OPEN_FRACTION.or_else(None),
    "diverse": FLAG,
    "weights_are_rows": FLAG,
}


@dataclass(frozen=True, eq=False, repr=False)
class Itemsets(TrieTable):
    """Itemsets and their counts, columnar and immutable. Iteration yields frozensets of labels.

    Index it with a slice, a boolean mask or an array of positions to get some of them. One position gives a set.

    Attributes
    ----------
    labels : ndarray
        The frequent items. After a fit without `any_of`, the most frequent come first.
    origin : Origin
        The data and the parameters that they came from.
    sorted_by : str or None
        "support" if the most frequent come first, as after `top`.

    Examples
    --------
    >>> import ufpm
    >>> itemsets = ufpm.FPGrowth(min_count=2).fit([["tea", "milk"], ["tea", "milk", "jam"], ["tea"]]).itemsets_
    >>> itemsets.count
    array([3., 2., 2.])
    >>> itemsets[itemsets.length > 1].to_dict() == {frozenset(["tea", "milk"]): 2}
    True
    """

    # A filter keeps the whole trie, so that rules still find the counts of subsets.
    _nodes: np.ndarray | None = None  # None for all
    _extras: dict[str, np.ndarray] = field(default_factory=dict)  # with a value for each node of the trie

    @staticmethod
    def _from_fit(
        trie: Trie, chosen: np.ndarray | None, labels: np.ndarray, origin: Origin, **extras: np.ndarray
    ) -> "Itemsets":
        """The chosen nodes of a trie, or all for None. `labels` are all the frequent items; `extras` go by node."""
        origin = replace(
            origin,
            n_frequent_items=len(labels),
            estimated="std_error" in extras and bool(np.any(extras["std_error"] > 0)),
            parameters=recorded(origin.parameters),
        )
        if chosen is None:
            return Itemsets(read_only(labels), origin, trie, None, extras)
        part = trie.subtrie(chosen | (trie.lengths == 1))
        extras = {name: values[part.kept] for name, values in extras.items()}
        return Itemsets(read_only(labels), origin, part.trie, np.flatnonzero(chosen[part.kept]), extras)

    @staticmethod
    def of(sets: Iterable[Iterable[Any]], X: Any, sample_weight: Any = None) -> "Itemsets":
        """Some sets of labels, counted in data.

        Parameters
        ----------
        sets : iterable of collections of labels
            They keep their order. A set has a count of 0 if `X` lacks one of its labels, or if two are classes of one
            classifier there.
        X : baskets, matrix, table, Transactions, path or Spark DataFrame
            The transactions.
        sample_weight : array-like, optional
            A weight for each transaction.

        Examples
        --------
        >>> Itemsets.of([{"tea", "jam"}, {"tea"}], [["tea", "jam"], ["tea"]]).count
        array([1., 2.])
        """
        rows = []
        for given in sets:
            is_collection = isinstance(given, Iterable) and not isinstance(given, str | bytes)
            row = set(given) if is_collection else set()
            if not row:
                raise ValueError(f"Each of the sets must be a collection of one or more labels, but one is {given!r}.")
            rows.append(row)
        labels = label_array(sorted(set().union(*rows), key=str))
        positions = {label: position for position, label in enumerate(labels.tolist())}
        n_sets = len(rows)
        rows += [{label} for label in positions]  # rules and saved files use the counts of single items

        items = np.fromiter((positions[label] for row in rows for label in row), np.int32)
        trie, nodes = Trie.from_rows(offsets([len(row) for row in rows]), items, np.zeros(len(rows)))
        unknown = Origin(
            n_transactions=0,
            total_weight=0.0,
            n_frequent_items=len(labels),
            longest_transaction=max(map(len, rows), default=0),
        )
        with open_data(X, sample_weight) as data:
            groups = [data.census.labels[group].tolist() for group in find_classes(data)]
            origin = replace(unknown, exclusive=groups, from_text=data.census.heading.from_text)
            trie, origin = recounted(trie, labels, origin, data)
        return Itemsets(read_only(labels), origin, trie, nodes[:n_sets], _is_ordered=True)

    def __len__(self) -> int:
        return len(self.trie if self._nodes is None else self._nodes)

    def __iter__(self) -> Iterator[frozenset[Any]]:
        for batch in self._batches():
            yield from batch._sets().frozensets()

    @property
    def count(self) -> np.ndarray:
        """The expected number of transactions that hold each itemset, or the sum of their weights."""
        return self._own(self.trie.counts)

    @property
    def support(self) -> np.ndarray:
        """Each count as a fraction of `total_weight`."""
        return read_only(self.count / self.total_weight)

    @property
    def length(self) -> np.ndarray:
        """The number of items of each itemset."""
        return self._own(self.trie.lengths)

    @property
    def probability(self) -> np.ndarray:
        """Under `min_probability`: the probability that each itemset reaches the threshold."""
        return self._extra("probability", "min_probability")

    @property
    def std_error(self) -> np.ndarray:
        """From `UFPGrowth`: an upper bound on each count's standard error. It is 0 under ``recount=True``."""
        return self._extra("std_error", "UFPGrowth")

    def to_dict(self) -> dict[frozenset[Any], float]:
        """``{frozenset: count}``."""
        return dict(zip(self, self.count.tolist(), strict=True))

    def top(self, n: int = 10) -> Self:
        """The `n` most frequent, most frequent first."""
        check("n", n, whole(least=0))
        if n == 0:
            return self[:0]
        count = self.count
        if n < len(self):
            nth_count = np.partition(count, -n)[-n]
            rows = np.flatnonzero(limits.reaches(count, nth_count))
            is_best, _ = best_of_each(np.zeros(len(rows), np.int32), count[rows], n)
            rows = rows[is_best]
        else:
            rows = np.arange(len(self))
        return replace(self._take(rows[np.argsort(-count[rows], kind="stable")]), sorted_by="support")

    def rules(
        self,
        min_confidence: float = 0.5,
        min_lift: float | None = None,
        consequent: Iterable[Any] | None = None,
        top_k: int | None = None,
        by: str | None = None,
        redundant: bool = True,
        max_rules: int = limits.MAX_RULES,
        *,
        antecedent: Iterable[Any] | None = None,
        max_consequent_len: int | None = None,
        min_improvement: float | None = None,
        alpha: float | None = None,
        diverse: bool = False,
        given: Any = None,
        weights_are_rows: bool = False,
        data: Any = None,
        sample_weight: Any = None,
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
        by : str, optional
            The measure to sort by. `top_k` and `diverse` go by lift without it.
        redundant : bool, default=True
            False drops a rule when one with the same consequent and part of its antecedent is at least as confident.
        max_rules : int, default=50_000_000
            Past it, raise `TooManyItemsetsError`.
        antecedent : list of labels, optional
            The labels allowed on the left.
        max_consequent_len : int, optional
            The most items on the right.
        min_improvement : float, optional
            The least by which a rule's confidence beats that of every rule with the same consequent and a smaller
            antecedent, the empty one included.
        alpha : float, optional
            Keep the rules that are unlikely to be chance, a simpler rule with padding, or a union of independent
            rules. The probability of getting any such rule is at most this.
        diverse : bool, default=False
            As in `Rules.top`.
        given : "size", array-like or list of these, optional
            With `alpha` and `data`: a rule must also hold within groups of transactions. ``"size"`` groups them by the
            size of the basket, and anything else is as `by` in `compare`.
        weights_are_rows : bool, default=False
            Whether a weight is the number of times that a row was observed. Under other weights, such as revenue,
            `alpha`, `Rules.p_value` and `Rules.interval` have no meaning, and are an error.
        data : baskets, matrix, table, Transactions, path or Spark DataFrame, optional
            The transactions that were mined, in which to count the subsets that the fit left out.
        sample_weight : array-like, optional
            Their weights, if `fit` was given any.

        Returns
        -------
        Rules

        Raises
        ------
        ValueError
            If a rule needs the count of a subset that the fit left out, and there is no `data`.
        """
        options = {
            "min_confidence": min_confidence,
            "min_lift": min_lift,
            "top_k": top_k,
            "by": by,
            "redundant": redundant,
            "max_rules": max_rules,
            "max_consequent_len": max_consequent_len,
            "min_improvement": min_improvement,
            "alpha": alpha,
            "diverse": diverse,
            "weights_are_rows": weights_are_rows,
        }
        for name, value in options.items():
            check(name, value, RULE_PARAMETERS[name])
        if data is None and sample_weight is not None:
            raise ValueError("sample_weight is for the transactions of data=, and there are none.")
        if given is not None and (alpha is None or data is None):
            raise ValueError("given= tests the rules within groups, so it needs alpha=, and the transactions as data=.")
        if by is None and (top_k is not None or diverse):
            options["by"] = DEFAULT_MEASURE
        sides = {
            name: None if named is None else named_labels(named, self.labels)
            for name, named in [("antecedent", antecedent), ("consequent", consequent)]
        }

        settings = recorded(options)
        goal = RuleGoal(
            **settings,
            may_be_left=self._allowed("antecedent", sides["antecedent"]),
            may_be_right=self._allowed("consequent", sides["consequent"]),
        )
        del settings["max_rules"]  # which can refuse a result, but not change it
        origin = replace(self.origin, rule_parameters=settings | recorded(sides))
        rules = self._induce(origin, goal, given, data, sample_weight)
        if len(rules) == 0:
            return replace(rules, _why_empty=partial(self._why_no_rules, rules.origin.rule_parameters, sides))
        return rules

    def _induce(self, origin: Origin, goal: RuleGoal, given: Any, data: Any, sample_weight: Any) -> Rules:
        if data is None:
            return induce(self.labels, origin, self.trie, self._wholes(), goal)
        decimals = origin.parameters.get("decimals")
        if given is not None:
            with open_stratified(data, "given", given, self.labels.tolist(), sample_weight, decimals) as strata:
                return induce_within(strata, self.labels, origin, self.trie, self._wholes(), goal)
        with open_data(data, sample_weight, decimals=decimals) as opened:
            mined = MinedData(opened, self.trie, self.labels, origin)
            return induce(self.labels, origin, self.trie, self._wholes(), goal, mined)

    def recount(self, X: Any, sample_weight: Any = None) -> "Itemsets":
        """The same itemsets in the same order, counted exactly in other data.

        Parameters
        ----------
        X : baskets, matrix, table, Transactions, path or Spark DataFrame
            Items are matched by label.
        sample_weight : array-like, optional
            A weight for each transaction.
        """
        trie, nodes = tries.trimmed(self.trie, self._wholes())
        with open_data(X, sample_weight) as data:
            trie, origin = recounted(trie, self.labels, self.origin, data)
        return Itemsets(self.labels, origin, trie, nodes, _is_ordered=self._has_order)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a Parquet file that `load` reads back, and any other tool too. Labels must be integers or strings."""
        storage.save(self, path, "Itemsets")

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Itemsets":
        """Read a file that `save` wrote. A damaged one is a ValueError."""
        stored = storage.load(path, "Itemsets")
        trie, (nodes,) = stored.trie({"items": "count"})
        extras = {}
        for name, values in stored.columns.items():
            if name not in ("items", "count"):
                extras[name] = np.full(len(trie), np.nan)
                extras[name][nodes] = values
        return Itemsets(
            stored.labels, stored.origin, trie, nodes, extras, sorted_by=stored.sorted_by, _is_ordered=stored.is_ordered
        )

    def _sets(self) -> Sets:
        """The itemsets as runs of positions in `labels`."""
        return Sets(*self.trie.members(self._wholes()), self.labels)

    def _wholes(self) -> np.ndarray:
        return np.arange(len(self)) if self._nodes is None else self._nodes

    def _nodes_by_role(self) -> np.ndarray:
        return self._wholes()[:, None]

    def _take(self, rows: np.ndarray) -> Self:
        return replace(self, _nodes=rows if self._nodes is None else self._nodes[rows])

    def _columns(self) -> ResultColumns:
        return {"support": self.support, "itemsets": self._sets(), "count": self.count, **self._own_extras()}

    def _preview(self, n_rows: int) -> Preview:
        best = self[:n_rows] if self._has_order else self.top(n_rows)
        title = self._title(self._subject(), best="most frequent")
        columns = best._columns()
        columns["itemsets"] = columns.pop("itemsets")  # the widest goes last
        return Preview(title, columns, len(self) - len(best), self._note())

    def _outline(self) -> Outline:
        ordered = self if self._has_order else self.top(len(self))
        shown = ordered._columns() | {"length": ordered.length}
        axes = ["length", "support", "support"]
        return ordered._outline_of(self._subject(), shown, ["support"], ITEMSET_SENTENCE, axes)

    def _subject(self) -> str:
        return f"{plural(len(self), 'itemset')} in {self.origin.describe()}"

    def _why_no_rules(self, rule_parameters: dict[str, Any], sides: dict[str, Any], data: Any = None) -> str:
        """`sides` has the `antecedent` and the `consequent` that `rules` was given."""
        if self._why_empty:
            return self._why_empty()
        longest = int(self.length.max(initial=0))
        if longest < 2:
            return emptiness.too_short_for_rules(2, longest)
        thresholds = emptiness.none_at_confidence(rule_parameters)
        # Rules with one item on the right are the most confident, and need the fewest subsets.
        most_on_right = 1 if sides.get("antecedent") is None else rule_parameters["max_consequent_len"]
        try:
            best = self.rules(0, top_k=1, by="confidence", max_consequent_len=most_on_right, data=data, **sides)
        except ValueError:  # it takes counts that the fit left out
            return thresholds
        confidence = best.confidence[0] if len(best) else None
        return f"{thresholds} {emptiness.highest_confidence(confidence, self.support[self.length > 1].max())}"

    def _stored_columns(self) -> ResultColumns:
        return {"items": self._sets(), "count": self.count, **self._own_extras()}

    def _allowed(self, side: str, named: list[Any] | None) -> np.ndarray:
        """A mask of the items that may be on one side of a rule."""
        if named is None or len(self) == 0:
            return np.ones(len(self.labels), bool)
        try:
            positions = find_named(side, named, self.labels, self.origin.from_text)
        except ValueError as error:
            raise ValueError(f"{error} Only frequent items are known, so a rare one needs a lower threshold.") from None
        return np.isin(np.arange(len(self.labels)), positions)

    def _own(self, values: np.ndarray) -> np.ndarray:
        return read_only(values if self._nodes is None else values[self._nodes])

    def _own_extras(self) -> dict[str, np.ndarray]:
        return {name: self._own(values) for name, values in self._extras.items()}

    def _extra(self, name: str, source: str) -> np.ndarray:
        if name not in self._extras:
            raise AttributeError(f"These itemsets have no {name}; it comes with {source}.")
        return self._own(self._extras[name])
