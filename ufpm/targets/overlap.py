"""Passing over the subgroups that cover much the same rows as a better one."""

import numpy as np

from ufpm.core.limits import reaches
from ufpm.targets.population import Population

SUBGROUPS_PER_PASS = 64  # which are all compared with each other, so that few passes over the rows are needed


def distinct(population: Population, members: np.ndarray, counts: np.ndarray, k: int, max_overlap: float) -> np.ndarray:
    """The positions of the first k subgroups that no earlier one of them overlaps by more than `max_overlap`."""

    def overlap_too_much(firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        """By their Jaccard index, with a row for each of the first. Shared rows meet the conditions of both."""
        lefts = np.repeat(firsts, len(seconds))
        rights = np.tile(seconds, len(firsts))
        shared = population.sums_of_members(population.by_weight, np.hstack([members[lefts], members[rights]]))
        in_either = counts[lefts] + counts[rights] - shared
        return ~reaches(max_overlap * in_either, shared).reshape(len(firsts), len(seconds))

    remaining = np.arange(len(members))
    if max_overlap == 1:
        return remaining[:k]
    chosen: list[int] = []
    while len(remaining):
        best, others = np.split(remaining, [SUBGROUPS_PER_PASS])
        newly_chosen = best[_first_fit(overlap_too_much(best, best))]
        chosen += newly_chosen.tolist()
        if len(chosen) >= k or not len(others):
            break
        remaining = others[~overlap_too_much(newly_chosen, others).any(axis=0)]
    return np.array(chosen[:k], np.intp)


def _first_fit(conflicts: np.ndarray) -> list[int]:
    """In order, each position that is in conflict with none that was taken before it."""
    taken: list[int] = []
    for position, own_conflicts in enumerate(conflicts):
        if not own_conflicts[taken].any():
            taken.append(position)
    return taken
