"""Pattern growth on any engine: choose a partition, and run it."""

from collections.abc import Callable
from typing import NamedTuple

from ufpm.core.goal import Found, Goal
from ufpm.core.trie import Trie
from ufpm.mining.by_items import ItemSettings, grow_by_items
from ufpm.mining.by_rows import grow_by_rows
from ufpm.mining.data import Data
from ufpm.mining.ranking import FList

Find = Callable[[Data, FList, Goal], Found]
"""A way to search: it gives the itemsets that `selection.choose` then chooses from."""


class Partitioning(NamedTuple):
    """What the user has said of how to share out the search."""

    partition: str = "auto"
    items: ItemSettings = ItemSettings()

    @property
    def may_go_by_rows(self) -> bool:
        return self.partition != "items" and self.items == ItemSettings()

    def try_rows(self, data: Data, flist: FList, goal: Goal) -> Found | None:
        """None where the search is left to partition by items."""
        if not self.may_go_by_rows:
            return None
        return grow_by_rows(data, flist, goal, requested=self.partition == "rows")


def grow(data: Data, flist: FList, goal: Goal, partitioning: Partitioning) -> Found:
    """Search by pattern growth."""
    if not flist.n_items:
        return Found(Trie.empty(), None)
    goal = data.as_sampled(goal)
    found = partitioning.try_rows(data, flist, goal) or grow_by_items(data, flist, goal, partitioning.items)
    if data.sampler is not None:
        found.trie.counts[:] = data.sampler.estimates(found.trie.counts, data.census.total_weight)
    return found
