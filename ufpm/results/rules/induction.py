"""From itemsets to rules. The kernel splits each itemset; this module chooses which are worth splitting."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ufpm import _kernels
from ufpm.core import limits
from ufpm.core.trie import Trie
from ufpm.results import tries
from ufpm.results.origin import Origin
from ufpm.results.recounting import MinedData
from ufpm.results.rules.diversity import diverse_rules
from ufpm.results.rules.measures import highest_merit, merit
from ufpm.results.rules.rules import Rules
from ufpm.results.rules.significance import log_critical_value
from ufpm.results.trust.testability import check_testable

RULES_PER_BATCH = 2**15
ITEMSETS_PER_BATCH = 2**14
MAX_SUBSETS_COUNTED = 10_000_000  # in one pass over the data
_CUTOFF_MARGIN = 10 * limits.TOLERANCE  # the kernel does not round its measures as `RuleCounts` does


@dataclass(frozen=True, kw_only=True)
class RuleGoal:
    """The parameters of `Itemsets.rules`, checked, with masks of the items in place of labels."""

    min_confidence: float
    min_lift: float | None
    may_be_left: np.ndarray
    may_be_right: np.ndarray
    max_consequent_len: int | None
    min_improvement: float | None
    redundant: bool
    alpha: float | None
    top_k: int | None
    by: str | None  # set whenever `top_k` is
    diverse: bool
    weights_are_rows: bool
    max_rules: float


def induce(
    labels: np.ndarray,
    origin: Origin,
    trie: Trie,
    wholes: np.ndarray,
    goal: RuleGoal,
    data: MinedData | None = None,
) -> Rules:
    """The rules of some nodes. With `data`, subsets that the trie lacks are counted, and the rules made again.

    Only what a rule needs is counted, and each repeat lets consequents grow by an item. Where a rule is not confident
    enough, those with more of its items on the right are not either, so their subsets are never counted.
    """
    if data and origin.estimated:  # a rule must not mix exact counts of subsets with a sampled count of the whole
        trie = data.fill_counts(replace(trie, counts=np.full(len(trie), np.nan)))
        origin = replace(origin, estimated=False)
    if goal.alpha is not None or goal.by == "p_value":
        check_testable(origin)

    trie, wholes = tries.with_falling_paths(trie, wholes)
    while True:
        subsets = _kernels.Subsets(trie.parents, trie.items, trie.counts, MAX_SUBSETS_COUNTED if data else 0)
        try:
            rules = _Induction(labels, origin, trie, subsets, goal).run(trie.mask_of(wholes))
        except OverflowError:
            raise (_too_many_subsets() if data else _no_subsets()) from None
        if data is None or not subsets.lacks_counts:
            return rules
        trie, numbers = tries.extended(trie, *subsets.added())
        trie = data.fill_counts(trie)
        wholes = numbers[wholes]


@dataclass(frozen=True)
class _Cutoff:
    """The last of the k best rules so far. A later rule must beat it, since ties go to the earlier."""

    merit: float
    confidence: float


@dataclass
class _Induction:
    labels: np.ndarray
    origin: Origin
    trie: Trie
    subsets: _kernels.Subsets
    goal: RuleGoal
    cutoff: _Cutoff | None = None
    ceilings: np.ndarray | None = None
    """For each node, a merit that no rule of its itemset can pass."""

    def run(self, is_whole: np.ndarray) -> Rules:
        goal = self.goal
        if goal.by is None:
            return self._every_rule(is_whole)
        if goal.diverse:
            self.ceilings = self._ceilings(is_whole, goal.by)
            n = len(self.trie) if goal.top_k is None else goal.top_k
            nodes = diverse_rules(self.trie, n, lambda is_fresh, k: self._best(is_whole & is_fresh, k).nodes)
            return replace(self._rules([nodes]), sorted_by=goal.by)
        if goal.top_k is not None and goal.top_k <= goal.max_rules:
            return self._best(is_whole, goal.top_k)
        rules = self._every_rule(is_whole)
        return rules.top(len(rules), goal.by)

    def _ceilings(self, is_whole: np.ndarray, by: str) -> np.ndarray:
        """Tighter bounds, which are worth a pass over the trie where the best rules are looked for many times.

        Whichever item is picked, one side of a rule lacks it. So that side is at least as frequent as the itemset
        without the item.
        """
        trie = self.trie
        side_counts = _kernels.highest_subset_counts(trie.lengths, trie.items, trie.counts)
        ceilings = np.full(len(trie), np.inf)
        wholes = np.flatnonzero(is_whole)
        for first in range(0, len(wholes), ITEMSETS_PER_BATCH):
            some = wholes[first : first + ITEMSETS_PER_BATCH]
            ceilings[some] = highest_merit(trie.counts[some], self.origin, by, side_counts[some])
        return ceilings

    def _every_rule(self, is_whole: np.ndarray) -> Rules:
        batches = []
        n_rules = 0
        for batch in self._batches(is_whole):
            batches.append(batch)
            n_rules += len(batch)
            self._check_size(n_rules)
        return self._rules(batches)

    def _best(self, is_whole: np.ndarray, k: int) -> Rules:
        by = self.goal.by
        assert by is not None
        self.cutoff = None
        batches = []
        n_new = 0
        for batch in self._batches(is_whole):
            batches.append(batch)
            n_new += len(batch)
            if n_new >= k:
                best = self._rules(batches).top(k, by)
                last = best[-1:]._counts()
                self.cutoff = _Cutoff(merit(last, by)[0], last.confidence[0])
                batches = [best.nodes]
                n_new = 0
        return self._rules(batches).top(k, by)

    def _batches(self, is_whole: np.ndarray) -> Iterator[np.ndarray]:
        """The nodes of rules. Short itemsets come first: they are cheap, and soon set a cutoff for the long ones."""
        lengths = self.trie.lengths
        for length in range(2, (lengths * is_whole).max(initial=0) + 1):
            of_length = np.flatnonzero(is_whole & (lengths == length))
            for first in range(0, len(of_length), ITEMSETS_PER_BATCH):
                wholes = self._testable(of_length[first : first + ITEMSETS_PER_BATCH], length)
                while len(wholes := self._promising(wholes)):
                    nodes, n_split = self._split(wholes, length)
                    yield nodes
                    wholes = wholes[n_split:]

    def _testable(self, wholes: np.ndarray, length: int) -> np.ndarray:
        """Those that are frequent enough for even a perfect rule to be significant."""
        if self.goal.alpha is None:
            return wholes
        lowest_log_p = -highest_merit(self.trie.counts[wholes], self.origin, "p_value")
        return wholes[lowest_log_p <= log_critical_value(self.goal.alpha, length, self.origin)]

    def _promising(self, wholes: np.ndarray) -> np.ndarray:
        """Those whose best possible rule would beat the cutoff."""
        if self.cutoff is None or self.goal.by is None:
            return wholes
        if self.ceilings is None:
            highest = highest_merit(self.trie.counts[wholes], self.origin, self.goal.by)
        else:
            highest = self.ceilings[wholes]
        if self.cutoff.confidence < 1:
            return wholes[highest >= self.cutoff.merit]
        return wholes[highest > self.cutoff.merit]

    def _split(self, wholes: np.ndarray, length: int) -> tuple[np.ndarray, int]:
        """A batch of rules from the first of the itemsets, and how many of them that took."""
        goal = self.goal
        min_confidence = goal.min_confidence
        min_lift = goal.min_lift or 0.0
        if self.cutoff and goal.by == "confidence":
            min_confidence = max(min_confidence, self.cutoff.merit * (1 - _CUTOFF_MARGIN))
        if self.cutoff and goal.by == "lift":
            min_lift = max(min_lift, self.cutoff.merit * (1 - _CUTOFF_MARGIN))
        nodes, n_split = self.subsets.split(
            wholes,
            enough=RULES_PER_BATCH,
            may_be_left=goal.may_be_left,
            may_be_right=goal.may_be_right,
            max_right=min(goal.max_consequent_len or length, length),
            min_confidence=min_confidence,
            min_lift=min_lift,
            min_improvement=goal.min_improvement,
            keep_redundant=goal.redundant,
            log_level=None if goal.alpha is None else log_critical_value(goal.alpha, length, self.origin),
            total_weight=self.origin.total_weight,
            tolerance=limits.TOLERANCE,
        )
        return nodes.reshape(-1, 3), n_split

    def _rules(self, batches: list[np.ndarray]) -> Rules:
        nodes = np.concatenate([np.empty((0, 3), np.int32), *batches])
        return Rules(self.labels, self.origin, self.trie, nodes)

    def _check_size(self, n_rules: int) -> None:
        if n_rules > self.goal.max_rules:
            raise limits.TooManyItemsetsError(
                f"There are over {self.goal.max_rules:,} rules, which is past max_rules. Raise min_confidence or "
                "min_lift, give consequent, max_consequent_len or top_k, mine with max_len or a higher threshold, or "
                "raise max_rules if memory allows."
            )


def _no_subsets() -> ValueError:
    return ValueError(
        "Rules need the counts of subsets that these itemsets lack, as closed, maximal and constrained ones and "
        "saved filters may. Pass the transactions as data=, or mine with kind='all' and filter afterwards."
    )


def _too_many_subsets() -> ValueError:
    return limits.TooManyItemsetsError(
        f"These rules need the counts of over {MAX_SUBSETS_COUNTED:,} more subsets. Raise min_confidence, give "
        "consequent or max_consequent_len, or mine with max_len or a higher threshold."
    )
