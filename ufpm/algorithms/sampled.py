"""UFP-growth: FP-growth on sampled possible worlds."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ufpm.algorithms.miner import Miner
from ufpm.algorithms.plan import Plan, Verified
from ufpm.core import limits
from ufpm.core.goal import Found, Goal
from ufpm.core.limits import reaches
from ufpm.core.validation import plain
from ufpm.mining.counting import count
from ufpm.mining.data import Data
from ufpm.mining.ranking import FList, ItemChoice
from ufpm.sampling import Sampler, samples_needed, standard_error

MOST_AUTOMATIC_SAMPLES = 32  # more take longer than an exact search
FEW_DRAWS = 2**20  # which take too little time to notice


@dataclass(frozen=True, eq=False, kw_only=True)
class UFPGrowthMiner(Miner):
    """Pattern growth on precise samples of each row."""

    name = "UFPGrowth"

    n_samples: float | str = "auto"
    epsilon: float = 0.1
    delta: float = 0.01
    recount: bool = False
    random_state: Any = None

    def _plan(self, data: Data, goal: Goal, choice: ItemChoice) -> Plan:
        sums = data.census.sums
        n_entries = int(sums.sizes[reaches(sums.counts, goal.threshold) & ~choice.ignored].sum())
        n_samples = self._count_samples(data, goal, n_entries)

        is_own_sample = data.precise and n_samples >= 1  # every whole sample of precise data is the data itself
        if is_own_sample or not n_samples:
            plan = super()._plan(data, goal, choice)
        else:
            _check_size(data, n_samples, n_entries)
            plan = super()._plan(replace(data, sampler=Sampler(self._seed(), n_samples)), goal, choice)
            if self.recount:
                candidates = plan.search_goal.candidates(goal.threshold * (1 - self.epsilon))
                plan = replace(plan, search_goal=candidates, verify=partial(_recounted, data, plan.flist, goal))

        if self.recount or not n_samples:  # exact counts have no error
            return replace(plan, n_samples=n_samples, derived={"std_error": np.zeros_like})
        # A row of twice the weight is as noisy as one sampled half as often.
        std_error = partial(standard_error, n_samples=n_samples / data.census.heaviest_weight)
        return replace(plan, n_samples=n_samples, derived={"std_error": std_error})

    def _count_samples(self, data: Data, goal: Goal, n_entries: int) -> float:
        """0 where exact counts, which keep any bound, are far cheaper than the samples that "auto" would need."""
        if not isinstance(self.n_samples, str):
            return plain(self.n_samples)
        # The bound is for terms of at most 1, and a row adds up to its weight.
        n_samples = samples_needed(goal.threshold / data.census.heaviest_weight, self.epsilon, self.delta)
        if data.precise:  # which is mined exactly for little more than it takes to read it
            return max(n_samples, 1)
        is_dear = n_samples > MOST_AUTOMATIC_SAMPLES and n_samples * n_entries > FEW_DRAWS
        return 0 if is_dear else n_samples

    def _seed(self) -> int:
        state = self.random_state
        if isinstance(state, np.random.RandomState):
            draw = state.randint
        elif state is None:
            draw = np.random.randint  # which obeys np.random.seed, as in scikit-learn
        else:
            draw = np.random.RandomState(state).randint
        return int(draw(2**63, dtype=np.int64))


def _check_size(data: Data, n_samples: float, n_entries: int) -> None:
    n_draws = int(n_samples * n_entries)
    if n_draws > limits.MAX_SAMPLED_ENTRIES * data.session.engine.n_workers:
        raise ValueError(
            f"{n_samples:,} samples of each transaction would make {n_draws:,} entries, and the limit is "
            f"{limits.MAX_SAMPLED_ENTRIES:,} for each worker. Use UFGrowth, which is exact and needs no samples, "
            "or raise the threshold or epsilon, or lower n_samples."
        )


def _recounted(data: Data, flist: FList, goal: Goal, candidates: Found) -> Verified:
    """The candidates whose exact counts reach the threshold, with those counts."""
    candidates.trie.counts[:] = count(data, flist.ranks, candidates.trie)
    frequent = candidates.mask() & reaches(candidates.trie.counts, goal.threshold)
    return Verified(candidates._replace(chosen=frequent), {})
