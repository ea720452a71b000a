"""Closed and maximal itemsets of uncertain data in which some items are certain in every row.

Such items are in every closed or maximal itemset, and change no count. Each would double a search that has to pass
through all the frequent itemsets, so they are left out of it and added to its results.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ufpm.core.goal import Found, Goal
from ufpm.core.limits import TOLERANCE, reaches
from ufpm.core.rows import offsets
from ufpm.core.trie import Trie
from ufpm.mining.data import Data
from ufpm.mining.ranking import FList
from ufpm.mining.selection import choose

Extend = Callable[[Data, FList, Goal], Found]


def search_around_certain_items(data: Data, flist: FList, goal: Goal, extend: Extend) -> Found:
    """What `choose` needs of ``extend(data, flist, goal)``, which is simply called where there are no such items."""
    if goal.kind == "all" or goal.max_len is not None or data.precise:
        return extend(data, flist, goal)
    is_certain = _in_every_result(flist, goal, data.census.total_weight)
    if not is_certain.any():
        return extend(data, flist, goal)

    certain = np.flatnonzero(is_certain)
    others = np.flatnonzero(~is_certain)
    meets_any_of = certain[-1] >= goal.any_of_from
    flist_of_others, goal_of_others = _restricted(flist, replace(goal, any_of_from=0) if meets_any_of else goal, others)
    found = choose(extend(data, flist_of_others, goal_of_others), goal_of_others)
    nodes = np.flatnonzero(found.mask())
    indptr, items = found.trie.members(nodes)
    lengths = np.diff(indptr)
    counts = found.trie.counts[nodes]

    count_of_all = flist.counts[certain].min()
    spoilers = reaches(flist.counts[others], count_of_all) if goal.kind == "closed" else np.ones(len(others), bool)
    if meets_any_of and not spoilers.any():  # the certain items are a result by themselves
        lengths = np.append(lengths, 0)
        counts = np.append(counts, count_of_all)

    row_starts = np.repeat(offsets(lengths)[:-1], len(certain))
    with_certain = np.insert(others[items], row_starts, np.tile(certain, len(lengths)))
    trie, results = Trie.from_rows(offsets(lengths + len(certain)), with_certain, counts)
    chosen = np.zeros(len(trie), bool)
    chosen[results] = True
    return Found(trie, chosen & (trie.lengths >= goal.min_len), goal.kind)


def _in_every_result(flist: FList, goal: Goal, total_weight: float) -> np.ndarray:
    """A mask of the items that no group constrains, and that together take too little from any count to show."""
    shortfalls = total_weight - flist.counts
    certain = shortfalls * flist.n_items <= goal.threshold * TOLERANCE
    certain[[rank for group in goal.exclusive for rank in group]] = False
    return certain


def _restricted(flist: FList, goal: Goal, kept: np.ndarray) -> tuple[FList, Goal]:
    """The F-list of only some ranks, and the goal for it, with no limit that depends on the other items."""
    new_ranks = np.full(flist.n_items + 1, -1, np.int32)  # the last cell is for the rank -1
    new_ranks[kept] = np.arange(len(kept))
    restricted = FList(flist.labels[kept], flist.counts[kept], flist.sizes[kept], new_ranks[flist.ranks])
    groups = tuple(tuple(new_ranks[list(group)].tolist()) for group in goal.exclusive)
    any_of_from = int(np.searchsorted(kept, goal.any_of_from))
    return restricted, replace(goal.candidates(kind=goal.kind), min_len=1, exclusive=groups, any_of_from=any_of_from)
