"""U-Apriori, for exact expected counts level by level."""

from ufpm.algorithms.exact import ExactMiner
from ufpm.core.goal import Found, Goal
from ufpm.mining.data import Data
from ufpm.mining.levels import search_by_level
from ufpm.mining.ranking import FList


class UAprioriMiner(ExactMiner):
    """A search level by level, in place of pattern growth."""

    _algorithm = "UApriori"

    def _extend(self, data: Data, flist: FList, goal: Goal) -> Found:
        searchable = goal.searchable(data.precise)
        if searchable.kind != "all":
            return super()._extend(data, flist, goal)
        return search_by_level(data, flist, searchable, self._partitioning)
