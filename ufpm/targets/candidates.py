"""The subgroups that may reach a quality, found as frequent itemsets under weights.

Let r be how far a row's target lies above the mean, or 0. By Hölder's inequality, with the size exponent a, neither a
subgroup nor any within it has a quality above (Σ r^(1/a) / N)^a, summed over its rows. So those that may reach a
quality q are the itemsets whose count under the weights r^(1/a) is at least N q^(1/a).
"""

import math
from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from ufpm.core.flist import ranks_by_position
from ufpm.core.goal import ANY_COUNT, Goal
from ufpm.mining.partitioning import Partitioning, grow
from ufpm.mining.ranking import ItemChoice, constrain, rank_items
from ufpm.targets.population import Conjunctions, Population

_MARGIN = 1e-9  # a subgroup whose quality is just the one asked for must not be lost to rounding


class Sums(NamedTuple):
    """Over the rows of each of some subgroups."""

    size: np.ndarray
    """The weight of the rows."""
    total: np.ndarray
    """Of the scaled target."""

    @property
    def mean(self) -> np.ndarray:
        return self.total / np.maximum(self.size, ANY_COUNT)

    def take(self, positions: np.ndarray) -> "Sums":
        return Sums(self.size[positions], self.total[positions])


class Candidates(NamedTuple):
    """Subgroups of one length, as nodes of a trie that has their subsets too."""

    conjunctions: Conjunctions
    sums: Sums
    """For each node, and last for the whole population, which is the node -1."""
    nodes: np.ndarray
    members: np.ndarray
    """A row for each subgroup, with its items."""
    parents: np.ndarray
    """In the same shape: the node of the subgroup without that item."""


class CandidateFinder:
    """Finds ever longer subgroups, and learns on the way which items are worth combining."""

    def __init__(self, population: Population, size_exponent: float, exclusive: list[np.ndarray]) -> None:
        self._population = population
        self._exponent = size_exponent
        self._exclusive = exclusive
        self._promise = np.full(len(population.labels), -np.inf)  # the most that each item has added to a quality
        self._headroom = 1 - population.mean  # weights are divided by this highest r, so that none overflows
        if population.has_two_values:
            self._bounds = population.by_target
        else:
            self._bounds = population.weighted(lambda target, weight: weight * self._bound(target))

    def _bound(self, target: np.ndarray) -> np.ndarray:
        population = self._population
        excess = population.cases.at_least_zero(population.scaled(target) - population.mean)
        return (excess / self._headroom) ** (1 / self._exponent)

    def quality(self, sums: Sums) -> np.ndarray:
        """In units of the scaled target."""
        support = sums.size / self._population.by_weight.total
        return support**self._exponent * (sums.mean - self._population.mean)

    def gains(self, candidates: Candidates) -> np.ndarray:
        """What each item adds to the quality of its subgroup, in the shape of `members`."""
        quality = self.quality(candidates.sums)
        return quality[candidates.nodes, np.newaxis] - np.maximum(quality[candidates.parents], 0)

    def find(self, length: int, least_quality: float, most: int) -> Candidates:
        """All the subgroups of a length that may reach a quality. TooManyItemsetsError if there are over `most`."""
        return self._find(length, least_quality, most, np.ones(len(self._promise), bool))

    def find_promising(self, length: int, least_quality: float, most: int) -> Candidates:
        """The same, of only as many items as can give no more than `most`: those that added most to shorter ones."""
        n_items = len(self._promise)
        if length > 1:
            # n items have no more subsets of any one length than of n // 2.
            n_items = bisect_right(range(n_items + 1), most, key=lambda n: math.comb(n, min(length, n // 2))) - 1
        allowed = np.zeros(len(self._promise), bool)
        allowed[np.argsort(-without_rounding(self._promise), kind="stable")[:n_items]] = True
        return self._find(length, least_quality, math.inf, allowed)

    def _find(self, length: int, least_quality: float, most: float, allowed: np.ndarray) -> Candidates:
        population = self._population
        least_support = (least_quality * (1 - _MARGIN) / self._headroom) ** (1 / self._exponent)
        goal = Goal(max(least_support * population.by_weight.total, ANY_COUNT), max_len=length, max_itemsets=most)
        conjunctions = self._frequent(goal, allowed)
        trie = conjunctions.trie
        totals = trie.counts if population.has_two_values else None
        sums = sums_in(population, conjunctions, totals)

        nodes, parents = _with_parents(conjunctions, length)
        _, members = trie.members(nodes)
        members = conjunctions.items[members].reshape(len(nodes), length)[:, ::-1]  # in the order of their paths
        candidates = Candidates(conjunctions, sums, nodes, members, parents)
        np.maximum.at(self._promise, members.ravel(), self.gains(candidates).ravel())
        return candidates

    def _frequent(self, goal: Goal, allowed: np.ndarray) -> Conjunctions:
        data, items = self._bounds
        own_positions = ranks_by_position(items, len(allowed))
        groups = [own_positions[group] for group in self._exclusive]
        choice = ItemChoice(~allowed[items], None, [group[group >= 0] for group in groups])
        flist = rank_items(data.census, goal.threshold, choice)
        found = grow(data, flist, constrain(goal, flist, choice), Partitioning())
        is_ranked = flist.ranks >= 0
        item_of_rank = items[is_ranked][np.argsort(flist.ranks[is_ranked])]
        return Conjunctions(found.trie, item_of_rank)


def sums_in(population: Population, conjunctions: Conjunctions, totals: np.ndarray | None = None) -> Sums:
    """For each node, and last for the whole population. The nodes' `totals` may be known already."""
    counts = population.sums(population.by_weight, conjunctions)
    if totals is None:
        totals = population.sums(population.by_target, conjunctions)
    return Sums(np.append(counts, population.by_weight.total), np.append(totals, population.by_target.total))


def padded(members: np.ndarray, max_len: int) -> np.ndarray:
    """Rows of items, filled up with -1, so that conjunctions of different lengths fit in one array."""
    return np.pad(members, ((0, 0), (0, max_len - members.shape[1])), constant_values=-1)


def without_rounding(numbers: np.ndarray) -> np.ndarray:
    """Keys for sorting, in which numbers that differ only by the order of their addition are tied."""
    mantissas, exponents = np.frexp(numbers)
    return np.ldexp(mantissas.round(9), exponents)


def _with_parents(conjunctions: Conjunctions, length: int) -> tuple[np.ndarray, np.ndarray]:
    """The nodes of a length; and for each, the nodes of its subsets of one item less."""
    shorter = np.empty(0, np.intp)
    for own_length, (nodes, subsets) in enumerate(conjunctions.trie.subsets(), 1):
        if own_length == length:
            return nodes, np.append(shorter, -1)[subsets.T]
        shorter = nodes
    return shorter[:0], np.empty((0, length), np.intp)
