"""UFP-growth: FP-growth on sampled possible worlds."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ufpm.algorithms.export import OneSearch
from ufpm.algorithms.miner import Mined, Miner
from ufpm.core import limits
from ufpm.core.goal import Goal
from ufpm.core.limits import reaches
from ufpm.mining.counting import count
from ufpm.mining.data import Data
from ufpm.mining.ranking import FList, ItemChoice, constrain, rank_items
from ufpm.sampling import Sampler, samples_needed, standard_error

MOST_AUTOMATIC_SAMPLES = 32  # each takes about half as long as an exact search
FEW_DRAWS = 2**20  # which take too little time to notice


@dataclass(eq=False, repr=False, kw_only=True)
class UFPGrowthMiner(Miner):
    """Pattern growth on precise samples of each row."""

    _algorithm = "UFPGrowth"

    n_samples: int | str = "auto"
    epsilon: float = 0.1
    delta: float = 0.01
    recount: bool = False
    random_state: Any = None

    def _mine(self, data: Data, goal: Goal, choice: ItemChoice) -> Mined:
        flist = rank_items(data.census, goal.threshold, choice)
        sampled = self._sampled(data, flist, goal)
        if sampled.sampler is None:
            mined = self._search(data, goal, choice)
            return mined._replace(extras={"std_error": self._standard_error(data)(mined.found.trie.counts)})
        goal = constrain(goal, flist, choice)
        if self.recount:
            found = self._extend(sampled, flist, goal.candidates(goal.threshold * (1 - self.epsilon)))
            found.trie.counts[:] = count(data, flist.ranks, found.trie)
            found = found._replace(chosen=found.mask() & reaches(found.trie.counts, goal.threshold))
        else:
            found = self._extend(sampled, flist, goal)
        return Mined(flist, found, {"std_error": self._standard_error(data)(found.trie.counts)})

    def _one_search(self, data: Data, goal: Goal, choice: ItemChoice) -> OneSearch | None:
        if self.recount:
            return None
        flist = rank_items(data.census, goal.threshold, choice)
        sampled = self._sampled(data, flist, goal)
        return OneSearch(sampled, flist, constrain(goal, flist, choice), self._standard_error(data))

    def _sampled(self, data: Data, flist: FList, goal: Goal) -> Data:
        """The data as the search is to see it. This also settles `n_samples_`."""
        self.n_samples_ = self._count_samples(data, flist, goal)
        if data.precise or not self.n_samples_:  # every sample of precise data is the data itself
            return data
        self._check_size(data, flist)
        return replace(data, sampler=Sampler(self._seed(), self.n_samples_))

    def _seed(self) -> int:
        state = self.random_state
        if isinstance(state, np.random.RandomState):
            draw = state.randint
        elif state is None:
            draw = np.random.randint  # which obeys np.random.seed, as in scikit-learn
        else:
            draw = np.random.RandomState(state).randint
        return int(draw(2**63, dtype=np.int64))

    def _count_samples(self, data: Data, flist: FList, goal: Goal) -> int:
        """0 where exact counts, which keep any bound, are far cheaper than the samples that "auto" would need."""
        if self.n_samples != "auto":
            return int(self.n_samples)
        # The bound is for terms of at most 1, and a row adds up to its weight.
        n_samples = samples_needed(goal.threshold / data.census.heaviest_weight, self.epsilon, self.delta)
        is_dear = n_samples > MOST_AUTOMATIC_SAMPLES and n_samples * int(flist.sizes.sum()) > FEW_DRAWS
        return 0 if is_dear and not data.precise else n_samples

    def _standard_error(self, data: Data) -> Callable[[np.ndarray], np.ndarray]:
        """As a function of the counts. A row of twice the weight is as noisy as one sampled half as often."""
        if self.recount or not self.n_samples_:  # exact counts have no error
            return np.zeros_like
        return partial(standard_error, n_samples=self.n_samples_ / data.census.heaviest_weight)

    def _check_size(self, data: Data, flist: FList) -> None:
        n_draws = self.n_samples_ * int(flist.sizes.sum())
        if n_draws > limits.MAX_SAMPLED_ENTRIES * data.session.engine.n_workers:
            raise ValueError(
                f"{self.n_samples_:,} samples of each transaction would make {n_draws:,} entries, and the limit is "
                f"{limits.MAX_SAMPLED_ENTRIES:,} for each worker. Use UFGrowth, which is exact and needs no samples, "
                "or raise the threshold or epsilon, or lower n_samples."
            )
