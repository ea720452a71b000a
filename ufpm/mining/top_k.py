"""A top-k search that would hold too many itemsets, and the threshold that lets it through.

Such a search keeps every itemset that was among the best when it was reached, which can be many times k. From any
threshold that k results reach it gives the same answer, and holds no more than a plain search at that threshold.
"""

from dataclasses import replace

import numpy as np

from ufpm.core.goal import Found, Goal
from ufpm.core.limits import TooManyItemsetsError
from ufpm.mining.data import Data
from ufpm.mining.partitioning import Find
from ufpm.mining.ranking import FList
from ufpm.mining.selection import choose
from ufpm.progress.events import PlanChanged

MOST_GUESSES = 40
MOST_OVERFLOWS = 6  # each takes as long as the largest search that is allowed


def find_within_limit(data: Data, flist: FList, goal: Goal, find: Find) -> Found:
    """What `find` gives, from a higher threshold if the goal's own makes a top-k search too large."""
    if not _may_raise_threshold(goal):
        return find(data, flist, goal)
    found = _unless_too_many(data, flist, goal, find)
    if found is not None:
        return found
    data.session.emit(PlanChanged("The search for the top k held too many itemsets, so it starts from a threshold."))
    return _by_bisection(data, flist, goal, find)


def _may_raise_threshold(goal: Goal) -> bool:
    """Which itemsets are maximal depends on the threshold. And no threshold helps if k itself is too many."""
    return goal.top_k is not None and goal.top_k <= goal.max_itemsets and goal.kind != "maximal"


def _by_bisection(data: Data, flist: FList, goal: Goal, find: Find) -> Found:
    assert goal.top_k is not None
    too_low = goal.threshold
    too_high = float(flist.counts.max())
    n_overflows = 0
    for _ in range(MOST_GUESSES):
        guess = (too_low + too_high) / 2
        found = _unless_too_many(data, flist, replace(goal, threshold=guess), find)
        if found is None:
            too_low = guess
            n_overflows += 1
        elif _n_results(found, goal) < goal.top_k:
            too_high = guess
        else:
            return found
        if n_overflows == MOST_OVERFLOWS:
            break
    raise TooManyItemsetsError(
        f"The search for the {goal.top_k:,} best itemsets has to hold over {goal.max_nodes:,.0f}, which is past "
        "max_itemsets. Lower top_k, set max_len, or raise max_itemsets if memory allows."
    )


def _unless_too_many(data: Data, flist: FList, goal: Goal, find: Find) -> Found | None:
    try:
        return find(data, flist, goal)
    except TooManyItemsetsError:
        return None


def _n_results(found: Found, goal: Goal) -> int:
    """How many there are to choose the top k from."""
    return int(np.count_nonzero(choose(found, goal.candidates(kind=goal.kind)).mask()))
