"""FP-growth, for precise data."""

from ufpm.algorithms.base import Miner
from ufpm.core.goal import Goal
from ufpm.mining.data import Data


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
    3 itemsets in 4 transactions, sorted by support
    support  count  itemsets
       0.75      3  {tea}
       0.50      2  {milk}
       0.50      2  {tea, milk}
    """

    def _goal(self, data: Data) -> Goal:
        if uncertainty := data.census.uncertainty:
            label = data.census.labels.item(uncertainty.item)
            raise ValueError(
                f"FPGrowth takes precise data, but {label!r} has the probability {uncertainty.probability} in "
                f"transaction {uncertainty.row}. Use UFGrowth for uncertain data."
            )
        return super()._goal(data)
