"""From the census to the F-list, and from the labels that a user names to ranks in it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ufpm.core.flist import frequency_order, ranks_by_position
from ufpm.core.goal import Goal
from ufpm.core.limits import reaches
from ufpm.mining.census import Census


class ItemChoice(NamedTuple):
    """What the estimators' `ignore`, `any_of` and `exclusive` ask, by position in the census's labels."""

    ignored: np.ndarray
    """A mask of the labels that no itemset may hold."""
    any_of: np.ndarray | None
    """A mask of the labels of which an itemset must hold one, or None if it need not."""
    exclusive: list[np.ndarray]


class FList(NamedTuple):
    """The frequent items, by rank."""

    labels: np.ndarray
    counts: np.ndarray
    sizes: np.ndarray
    """How many rows hold each."""
    ranks: np.ndarray
    """The rank of each of the census's labels, or -1."""

    @property
    def n_items(self) -> int:
        return len(self.labels)


def least_item_count(census: Census, goal: Goal, choice: ItemChoice) -> float:
    """The count that an item needs to be in any result."""
    may_stand_alone = ~choice.ignored if choice.any_of is None else choice.any_of & ~choice.ignored
    return goal.least_item_count(census.sums.counts[may_stand_alone])


def rank_items(census: Census, least_count: float, choice: ItemChoice) -> FList:
    sums = census.sums
    frequent = reaches(sums.counts, least_count) & ~choice.ignored
    order = frequency_order(sums.keys, census.labels, frequent, last=choice.any_of)
    ranks = ranks_by_position(order, len(census.labels))
    return FList(census.labels[order], sums.counts[order], sums.sizes[order], ranks)


def constrain(goal: Goal, flist: FList, choice: ItemChoice) -> Goal:
    """The goal with the choice of items in it."""
    groups = [{int(rank) for rank in flist.ranks[group] if rank >= 0} for group in choice.exclusive]
    goal = replace(goal, exclusive=tuple(tuple(sorted(group)) for group in groups if len(group) > 1))
    if choice.any_of is None:
        return goal
    n_others = np.count_nonzero(flist.ranks[~choice.any_of] >= 0)
    return replace(goal, any_of_from=int(n_others))
