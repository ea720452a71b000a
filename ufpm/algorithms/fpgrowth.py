"""FP-growth, for precise data."""

from ufpm.algorithms.base import Miner
from ufpm.core.goal import Goal
from ufpm.mining.session import Job
from ufpm.results.itemsets import Itemsets


class FPGrowth(Miner):
    """Mine the frequent itemsets of precise transactions by pattern growth.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {attributes}

    Examples
    --------
    >>> baskets = [["tea", "milk"], ["tea", "milk", "jam"], ["tea"], ["bread"]]
    >>> FPGrowth(min_support=0.5).fit(baskets).itemsets_
    3 itemsets in 4 transactions
    support  count  itemsets
       0.75      3  {tea}
        0.5      2  {milk}
        0.5      2  {tea, milk}
    """

    def _mine(self, job: Job, goal: Goal) -> Itemsets:
        if found := job.census.uncertainty:
            raise ValueError(
                f"FPGrowth takes precise data, but {found.label!r} has the probability {found.probability} in "
                f"transaction {found.row}. Use UFGrowth for uncertain data."
            )
        return self._itemsets(job, self._search(job, goal), goal)
