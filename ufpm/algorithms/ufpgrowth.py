"""UFP-growth: FP-growth on sampled possible worlds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from ufpm.algorithms.base import Miner
from ufpm.core import limits
from ufpm.core.goal import Goal
from ufpm.mining.session import Job
from ufpm.results.itemsets import Itemsets
from ufpm.sampling import Sampler, samples_needed, standard_error
from ufpm.stages.match import Counts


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

    def _mine(self, job: Job, goal: Goal) -> Itemsets:
        seed = int(check_random_state(self.random_state).randint(2**63, dtype=np.int64))
        job.rank_items(goal.threshold)
        auto = self.n_samples == "auto"
        self.n_samples_ = samples_needed(goal.threshold, self.epsilon, self.delta) if auto else int(self.n_samples)
        precise = job.census.uncertainty is None
        if not precise:
            self._check_size(job)
        # Every sample of precise data is the data itself.
        sampler = None if precise else Sampler(seed, self.n_samples_)
        recount = self.recount and not precise
        search = goal.candidates(goal.threshold * (1 - self.epsilon)) if recount else goal
        found = self._extend(job, search, sampler)
        counts = found.trie.counts
        if recount:
            with job.stage("recount"):
                counts[:] = job.match(found.trie, np.ones(len(counts), bool), Counts())
                found = found._replace(chosen=found.mask() & limits.reaches(counts, goal.threshold))
        error = np.zeros(len(counts)) if self.recount else standard_error(counts, self.n_samples_)
        return self._itemsets(job, found, goal, std_error=error)

    def _check_size(self, job: Job) -> None:
        n_draws = self.n_samples_ * int(job.sizes.sum())
        if n_draws > limits.MAX_SAMPLED_ENTRIES * job.engine.n_workers:
            raise ValueError(
                f"{self.n_samples_:,} samples of each transaction would make {n_draws:,} entries, and the limit is "
                f"{limits.MAX_SAMPLED_ENTRIES:,} for each worker. Use UFGrowth, which is exact and needs no samples, "
                "or raise the threshold or epsilon, or lower n_samples."
            )
