"""UFP-growth: FP-growth on sampled possible worlds."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from ufpm.algorithms.base import Mined, Miner
from ufpm.core import limits
from ufpm.core.goal import Goal
from ufpm.core.limits import reaches
from ufpm.mining.counting import count
from ufpm.mining.data import Data
from ufpm.mining.ranking import FList, ItemChoice, constrain, rank_items
from ufpm.results.parts import OneSearch
from ufpm.sampling import Sampler, samples_needed, standard_error


@dataclass(eq=False, repr=False, kw_only=True)
class UFPGrowth(Miner):
    """Estimate the frequent itemsets of uncertain transactions by FP-growth on samples of them.

    This is the sampling method of Calders et al. (2010). Aggarwal et al. (2009) use the name for another.

    Parameters
    ----------
    {parameters}
    n_samples : int or "auto", default="auto"
        Samples of each transaction. "auto" is the fewest, at least 2, that keep a count at the threshold within
        `epsilon` of the truth with probability ``1 - delta``. The bound is for each itemset alone.
    epsilon : float, default=0.1
        The relative error allowed.
    delta : float, default=0.01
        The probability of a larger error.
    recount : bool, default=False
        Mine at ``1 - epsilon`` times the threshold, then count the candidates exactly.
    random_state : int, RandomState or None
        One seed and one order of rows give the same samples on every backend.

    Attributes
    ----------
    {attributes}
    n_samples_ : int
        The samples taken of each transaction.

    Examples
    --------
    >>> visits = [{"flu": 0.9, "fever": 0.8}, {"flu": 0.4, "cough": 0.7}] * 500
    >>> miner = UFPGrowth(min_support=0.3, random_state=0).fit(visits)
    >>> miner.n_samples_, len(miner.itemsets_)
    (6, 4)
    """

    n_samples: int | str = "auto"
    epsilon: float = 0.1
    delta: float = 0.01
    recount: bool = False
    random_state: Any = None

    def _mine(self, data: Data, goal: Goal, choice: ItemChoice) -> Mined:
        flist = rank_items(data.census, goal.threshold, choice)
        goal = constrain(goal, flist, choice)
        sampled = self._sampled(data, flist, goal)
        if not self.recount:
            found = self._extend(sampled, flist, goal)
            return Mined(flist, found, {"std_error": self._standard_error(data)(found.trie.counts)})
        if data.precise:
            found = self._extend(data, flist, goal)
        else:
            found = self._extend(sampled, flist, goal.candidates(goal.threshold * (1 - self.epsilon)))
            found.trie.counts[:] = count(data, flist.ranks, found.trie)
            found = found._replace(chosen=found.mask() & reaches(found.trie.counts, goal.threshold))
        return Mined(flist, found, {"std_error": np.zeros(len(found.trie))})

    def _one_search(self, data: Data, goal: Goal, choice: ItemChoice) -> OneSearch | None:
        if self.recount:
            return None
        flist = rank_items(data.census, goal.threshold, choice)
        sampled = self._sampled(data, flist, goal)
        return OneSearch(sampled, flist, constrain(goal, flist, choice), self._standard_error(data))

    def _sampled(self, data: Data, flist: FList, goal: Goal) -> Data:
        """The data as the search is to see it. This also settles `n_samples_`."""
        seed = int(check_random_state(self.random_state).randint(2**63, dtype=np.int64))
        if self.n_samples == "auto":
            # The bound is for terms of at most 1, and a row adds up to its weight.
            self.n_samples_ = samples_needed(goal.threshold / data.census.heaviest_weight, self.epsilon, self.delta)
        else:
            self.n_samples_ = int(self.n_samples)
        if data.precise:  # every sample of it is the data itself
            return data
        self._check_size(data, flist)
        return replace(data, sampler=Sampler(seed, self.n_samples_))

    def _standard_error(self, data: Data) -> Callable[[np.ndarray], np.ndarray]:
        """As a function of the counts. A row of twice the weight is as noisy as one sampled half as often."""
        return partial(standard_error, n_samples=self.n_samples_ / data.census.heaviest_weight)

    def _check_size(self, data: Data, flist: FList) -> None:
        n_draws = self.n_samples_ * int(flist.sizes.sum())
        if n_draws > limits.MAX_SAMPLED_ENTRIES * data.session.engine.n_workers:
            raise ValueError(
                f"{self.n_samples_:,} samples of each transaction would make {n_draws:,} entries, and the limit is "
                f"{limits.MAX_SAMPLED_ENTRIES:,} for each worker. Use UFGrowth, which is exact and needs no samples, "
                "or raise the threshold or epsilon, or lower n_samples."
            )
