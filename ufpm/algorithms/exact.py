"""What the exact miners of uncertain data share: probabilistic frequentness."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ufpm.algorithms.export import OneSearch
from ufpm.algorithms.miner import Mined, Miner
from ufpm.core.goal import Goal
from ufpm.core.limits import TOLERANCE, reaches
from ufpm.core.validation import plain
from ufpm.mining.counting import count
from ufpm.mining.data import Data
from ufpm.mining.ranking import ItemChoice
from ufpm.stages.match import Tails

MAX_TAIL_THRESHOLD = 100_000_000  # a distribution has a cell for each count up to the threshold: 800 MB


@dataclass(eq=False, repr=False, kw_only=True)
class ExactMiner(Miner):
    min_probability: float | None = None

    def _mine(self, data: Data, goal: Goal, choice: ItemChoice) -> Mined:
        if self.min_probability is None:
            return self._search(data, goal, choice)
        if not data.census.whole_weights:
            raise ValueError(
                "min_probability is about a number of transactions, so it has no meaning where a weight is not a whole "
                "number. Leave it out, or give whole weights."
            )
        at_least = math.ceil(goal.threshold * (1 - TOLERANCE))
        if data.precise or at_least > data.census.total_weight:
            mined = self._search(data, replace(goal, threshold=at_least), choice)
            return mined._replace(extras={"probability": np.ones(len(mined.found.trie))})

        # Merged tree nodes lose the probability of each row, so mine candidates and then go back to the rows.
        tails = Tails(at_least, float(plain(self.min_probability)))
        flist, found, _ = self._search(data, goal.candidates(tails.least_count()), choice)
        in_doubt = found.mask() & ~tails.certain(found.trie.counts)
        if at_least > MAX_TAIL_THRESHOLD and in_doubt.any():
            raise ValueError(
                f"The threshold is {at_least:,} transactions, and min_probability works out probabilities for at most "
                f"{MAX_TAIL_THRESHOLD:,}. Leave it out: counts this large hardly differ from the expected ones."
            )
        probability = np.ones(len(found.trie))
        probability[in_doubt] = count(data, flist.ranks, found.trie, in_doubt, tails, stage_name="tails")
        likely = found.mask() & reaches(probability, tails.level)
        return Mined(flist, found._replace(chosen=likely), {"probability": probability})

    def _one_search(self, data: Data, goal: Goal, choice: ItemChoice) -> OneSearch | None:
        return super()._one_search(data, goal, choice) if self.min_probability is None else None
