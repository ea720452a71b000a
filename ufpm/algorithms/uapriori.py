"""U-Apriori, for exact expected counts level by level."""

from ufpm.algorithms.exact import ExactMiner
from ufpm.core.goal import Found, Goal
from ufpm.mining.data import Data
from ufpm.mining.levels import search_by_level
from ufpm.mining.ranking import FList


class UApriori(ExactMiner):
    """Mine uncertain or precise transactions level by level: join, prune and count candidates.

    Candidates are counted where the rows lie. Pattern growth, which gives the same answer, steps in where levels
    would be hopeless: for the pairs of sparse data, for a level that would not fit in memory, and for closed and
    maximal itemsets of precise data. `partition`, `n_groups` and `task_budget` matter only there.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {attributes}

    Examples
    --------
    >>> visits = [{"flu": 0.9, "fever": 0.8}, {"flu": 0.4, "cough": 0.7}, {"flu": 0.7, "fever": 1.0}]
    >>> UApriori(min_count=2, min_probability=0.5).fit(visits).itemsets_
    3 itemsets in 3 transactions, sorted by support
    support  count  probability  itemsets
      0.667   2.00        0.766  {flu}
      0.600   1.80        0.800  {fever}
      0.473   1.42        0.504  {flu, fever}
    """

    def _extend(self, data: Data, flist: FList, goal: Goal) -> Found:
        searchable = goal.searchable(data.precise)
        if searchable.kind != "all":
            return super()._extend(data, flist, goal)
        return search_by_level(data, flist, searchable, self._partitioning)
