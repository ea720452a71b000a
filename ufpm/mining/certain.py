"""Closed and maximal itemsets of uncertain data in which some items are certain in every row.

Such items are in every closed or maximal itemset, and change no count. Each would double a search that has to pass
through all the frequent itemsets, so they are left out of it and added to its results.
"""

from dataclasses import replace

import numpy as np

from ufpm.core.flist import ranks_by_position
from ufpm.core.goal import Found, Goal
from ufpm.core.limits import TOLERANCE, reaches
from ufpm.core.rows import offsets
from ufpm.core.trie import Trie
from ufpm.mining.data import Data
from ufpm.mining.partitioning import Find
from ufpm.mining.ranking import FList
from ufpm.mining.selection import choose


def search_around_certain_items(data: Data, flist: FList, goal: Goal, find: Find) -> Found:
    """What `choose` needs of ``find(data, flist, goal)``, which is simply called where there are no such items."""
    if goal.kind == "all" or data.precise:
        return find(data, flist, goal)
    is_certain = _in_every_result(flist, goal, data.census.total_weight)
    if not _worth_leaving_out(int(is_certain.sum()), goal):
        return find(data, flist, goal)

    flist_of_others, goal_of_others = _without(is_certain, flist, goal)
    found = choose(find(data, flist_of_others, goal_of_others), goal_of_others)
    longest = found.trie.lengths[found.mask()].max(initial=0)
    if longest == goal_of_others.max_len:  # so `max_len` leaves some results no room for all the certain items
        return find(data, flist, goal)
    return _with_certain_items(found, is_certain, flist, goal)


def _in_every_result(flist: FList, goal: Goal, total_weight: float) -> np.ndarray:
    """A mask of the items in no exclusive group that are so nearly certain that adding them all changes no count."""
    shortfalls = total_weight - flist.counts
    certain = shortfalls * flist.n_items <= goal.threshold * TOLERANCE
    certain[[rank for group in goal.exclusive for rank in group]] = False
    return certain


def _worth_leaving_out(n_certain: int, goal: Goal) -> bool:
    """Under `max_len` the search may have to be repeated with them, so leaving them out must save two levels."""
    return n_certain > 0 if goal.max_len is None else 1 < n_certain <= goal.max_len


def _meet_any_of(is_certain: np.ndarray, goal: Goal) -> bool:
    return bool(is_certain[goal.any_of_from :].any())


def _without(is_certain: np.ndarray, flist: FList, goal: Goal) -> tuple[FList, Goal]:
    """The F-list of the other items, and the goal for it. Its `max_len` is the first length that would not fit."""
    others = np.flatnonzero(~is_certain)
    new_ranks = ranks_by_position(others, flist.n_items + 1)  # the last cell is for the rank -1
    flist_of_others = FList(flist.labels[others], flist.counts[others], flist.sizes[others], new_ranks[flist.ranks])
    goal_of_others = replace(
        goal.candidates(kind=goal.kind),
        min_len=1,
        max_len=None if goal.max_len is None else goal.max_len - int(is_certain.sum()) + 1,
        exclusive=tuple(tuple(new_ranks[list(group)].tolist()) for group in goal.exclusive),
        any_of_from=0 if _meet_any_of(is_certain, goal) else int(np.searchsorted(others, goal.any_of_from)),
    )
    return flist_of_others, goal_of_others


def _with_certain_items(found: Found, is_certain: np.ndarray, flist: FList, goal: Goal) -> Found:
    """The results among the other items, with the certain ones added to each."""
    certain = np.flatnonzero(is_certain)
    others = np.flatnonzero(~is_certain)
    nodes = np.flatnonzero(found.mask())
    indptr, items = found.trie.members(nodes)
    lengths = np.diff(indptr)
    counts = found.trie.counts[nodes]

    count_of_all = flist.counts[certain].min()
    # Any frequent item makes the set of the certain items not maximal, and one of the same count makes it not closed.
    subsumes = reaches(flist.counts[others], count_of_all) if goal.kind == "closed" else np.ones(len(others), bool)
    if _meet_any_of(is_certain, goal) and not subsumes.any():  # the certain items are a result by themselves
        lengths = np.append(lengths, 0)
        counts = np.append(counts, count_of_all)

    row_starts = np.repeat(offsets(lengths)[:-1], len(certain))
    with_certain = np.insert(others[items], row_starts, np.tile(certain, len(lengths)))
    trie, results = Trie.from_rows(offsets(lengths + len(certain)), with_certain, counts)
    chosen = np.zeros(len(trie), bool)
    chosen[results] = True
    return Found(trie, chosen & (trie.lengths >= goal.min_len), goal.kind)
