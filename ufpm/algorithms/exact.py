"""What the exact miners of uncertain data share: probabilistic frequentness."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ufpm.algorithms.base import Miner
from ufpm.core.goal import Goal
from ufpm.core.limits import TOLERANCE, reaches
from ufpm.core.validation import plain
from ufpm.mining.session import Job
from ufpm.results.itemsets import Itemsets
from ufpm.stages.match import Tails


@dataclass(eq=False, repr=False, kw_only=True)
class ExactMiner(Miner):
    min_probability: float | None = None

    _parameter_docs = f"""{Miner._parameter_docs}
    min_probability : float, optional
        Keep an itemset when the probability that it occurs in at least the threshold's number of transactions,
        rounded up, reaches this."""

    def _mine(self, job: Job, goal: Goal) -> Itemsets:
        if self.min_probability is None:
            return self._itemsets(job, self._search(job, goal), goal)
        at_least = math.ceil(goal.threshold * (1 - TOLERANCE))
        if job.census.uncertainty is None or at_least > job.census.n_rows:
            found = self._search(job, replace(goal, threshold=at_least))
            return self._itemsets(job, found, goal, probability=np.ones(len(found.trie)))

        # Merged tree nodes lose the probability of each row, so mine candidates and then go back to the rows.
        tails = Tails(at_least, float(plain(self.min_probability)))
        found = self._search(job, goal.candidates(tails.least_count()))
        with job.stage("tails"):
            in_doubt = found.mask() & ~tails.certain(found.trie.counts)
            probability = np.ones(len(found.trie))
            probability[in_doubt] = job.match(found.trie, in_doubt, tails)
            found = found._replace(chosen=found.mask() & reaches(probability, tails.level))
        return self._itemsets(job, found, goal, probability=probability)
