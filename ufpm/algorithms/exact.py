"""The miners whose counts are exact: FP-growth, UF-growth and U-Apriori."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ufpm.algorithms.miner import Miner
from ufpm.algorithms.plan import Plan, Verified
from ufpm.core.goal import Found, Goal
from ufpm.core.limits import TOLERANCE, reaches
from ufpm.core.validation import plain
from ufpm.mining.counting import count
from ufpm.mining.data import Data
from ufpm.mining.levels import search_by_level
from ufpm.mining.ranking import FList, ItemChoice
from ufpm.stages.match import Tails

MAX_TAIL_THRESHOLD = 100_000_000  # a distribution has a cell for each count up to the threshold: 800 MB


@dataclass(frozen=True, eq=False, kw_only=True)
class FPGrowthMiner(Miner):
    """Pattern growth that refuses probabilities."""

    name = "FPGrowth"

    def plan(self, data: Data) -> Plan:
        if uncertainty := data.census.uncertainty:
            label = data.census.labels.item(uncertainty.item)
            raise ValueError(
                f"FPGrowth takes precise data, but {label!r} has the probability {uncertainty.probability} in "
                f"transaction {uncertainty.row}. Use UFGrowth for uncertain data."
            )
        return super().plan(data)


@dataclass(frozen=True, eq=False, kw_only=True)
class ExpectedCountMiner(Miner):
    """What the exact miners of uncertain data share: they can tell how probable it is that an itemset is frequent."""

    min_probability: float | None = None

    def _least_count_of_use(self, data: Data) -> float:
        """Under `min_probability`, an item whose expected count is below the threshold may still reach it."""
        return super()._least_count_of_use(data) if self.min_probability is None else 0

    def _plan(self, data: Data, goal: Goal, choice: ItemChoice) -> Plan:
        if self.min_probability is None:
            return super()._plan(data, goal, choice)
        if not data.census.whole_weights:
            raise ValueError(
                "min_probability is about a number of transactions, so it has no meaning unless each weight says how "
                "often its row is repeated, and these are not whole numbers. Leave out min_probability or the weights."
            )
        at_least = math.ceil(goal.threshold * (1 - TOLERANCE))
        if data.precise or at_least > data.census.total_weight:  # so no itemset is in doubt
            plan = super()._plan(data, replace(goal, threshold=at_least), choice)
            return replace(plan, derived={"probability": np.ones_like})

        # Merged tree nodes lose the probability of each row, so mine candidates and then go back to the rows.
        tails = Tails(at_least, float(plain(self.min_probability)))
        plan = super()._plan(data, goal.candidates(tails.least_count()), choice)
        return replace(plan, result_goal=goal, verify=partial(_probably_frequent, data, plan.flist, tails))


@dataclass(frozen=True, eq=False, kw_only=True)
class UFGrowthMiner(ExpectedCountMiner):
    """Pattern growth on the probabilities themselves."""

    name = "UFGrowth"

    decimals: int | None = None

    @property
    def rounding(self) -> int | None:
        return self.decimals


@dataclass(frozen=True, eq=False, kw_only=True)
class UAprioriMiner(ExpectedCountMiner):
    """A search level by level, in place of pattern growth."""

    name = "UApriori"

    def _find(self, data: Data, flist: FList, goal: Goal) -> Found:
        searchable = goal.searchable(data.precise)
        if searchable.kind != "all":
            return super()._find(data, flist, goal)
        return search_by_level(data, flist, searchable, self._partitioning)


def _probably_frequent(data: Data, flist: FList, tails: Tails, candidates: Found) -> Verified:
    """The candidates whose probability of reaching the threshold is high enough, with that probability."""
    in_doubt = candidates.mask() & ~tails.certain(candidates.trie.counts)
    if tails.at_least > MAX_TAIL_THRESHOLD and in_doubt.any():
        raise ValueError(
            f"The threshold is {tails.at_least:,} transactions, and min_probability works out probabilities for at "
            f"most {MAX_TAIL_THRESHOLD:,}. Leave it out: counts this large hardly differ from the expected ones."
        )
    probability = np.ones(len(candidates.trie))
    probability[in_doubt] = count(data, flist.ranks, candidates.trie, in_doubt, tails, stage_name="tails")
    likely = candidates.mask() & reaches(probability, tails.level)
    return Verified(candidates._replace(chosen=likely), {"probability": probability})
