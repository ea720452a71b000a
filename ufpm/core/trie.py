"""Itemsets as a prefix tree in depth-first order, where each is only its length, its last item and its count."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ufpm import _kernels
from ufpm.core import limits
from ufpm.core.rows import Rows


class Level(NamedTuple):
    """The itemsets of one length, sorted by parent (a position in the level above) and then by item."""

    parents: np.ndarray
    items: np.ndarray
    counts: np.ndarray

    def take(self, chosen: np.ndarray) -> "Level":
        return Level(self.parents[chosen], self.items[chosen], self.counts[chosen])


class LevelIndex:
    """Finds the itemsets of a level by parent and last item."""

    def __init__(self, level: Level) -> None:
        self._keys = np.append(self._key(level.parents, level.items), np.iinfo(np.int64).max)
        self._order = np.argsort(self._keys, kind="stable")
        self._keys = self._keys[self._order]

    def find(self, parents: np.ndarray, items: np.ndarray) -> np.ndarray:
        """Their positions, or -1."""
        keys = self._key(parents, items)
        at = np.searchsorted(self._keys, keys)
        return np.where(self._keys[at] == keys, self._order[at], -1)

    def subsets(self, subsets_above: np.ndarray, parents: np.ndarray, items: np.ndarray) -> np.ndarray:
        """For itemsets one longer than this level's: row j has the position of each without its j-th item."""
        rows = [self.find(subsets[parents], items) for subsets in subsets_above]
        return np.array([*rows, parents], np.int32)

    @staticmethod
    def _key(parents: np.ndarray, items: np.ndarray) -> np.ndarray:
        return parents.astype(np.int64) << 32 | items


@dataclass(frozen=True, eq=False)
class Trie:
    """Items are ranks in the F-list. They fall along a path and rise among siblings, so subsets come first.

    Only the pruned search for closed and maximal itemsets orders a path otherwise. A count may be NaN at a node
    that is only on the way to others.
    """

    lengths: np.ndarray
    items: np.ndarray
    counts: np.ndarray

    @staticmethod
    def empty(size: int = 0) -> "Trie":
        return Trie(np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size))

    @staticmethod
    def from_levels(levels: Sequence[Level]) -> tuple["Trie", list[np.ndarray]]:
        """The trie, and the nodes of each level. The first level's parents are all 0."""
        sizes = [np.ones(len(level.items), np.int64) for level in levels]
        for depth in range(len(levels) - 1, 0, -1):
            sizes[depth - 1] += np.bincount(levels[depth].parents, sizes[depth], len(sizes[depth - 1])).astype(np.int64)
        trie = Trie.empty(sum(map(len, sizes)))
        nodes = []
        shifts = np.zeros(1, np.int64)  # for each parent, from a child's offset within its level to its node
        for length, (level, size) in enumerate(zip(levels, sizes, strict=True), 1):
            before = np.cumsum(size) - size
            own = shifts[level.parents] + before
            trie.lengths[own], trie.items[own], trie.counts[own] = length, level.items, level.counts
            shifts = own + 1 - (before - np.arange(len(own)))
            nodes.append(own)
        return trie, nodes

    @staticmethod
    def from_rows(indptr: np.ndarray, items: np.ndarray, counts: np.ndarray) -> tuple["Trie", np.ndarray]:
        """The trie of itemsets that are given as rows of items in any order, and the node of each row."""
        lengths = np.diff(indptr)
        items = items[np.lexsort((-items, np.repeat(np.arange(len(lengths)), lengths)))]
        rows, places = np.arange(len(lengths)), np.zeros(len(lengths), np.int64)
        levels: list[Level] = []
        ending = []
        while len(rows):
            keys, places[rows] = np.unique(places[rows] << 32 | items[indptr[rows] + len(levels)], return_inverse=True)
            levels.append(Level(keys >> 32, keys & 0xFFFFFFFF, np.full(len(keys), np.nan)))
            ending.append(rows[lengths[rows] == len(levels)])
            rows = rows[lengths[rows] > len(levels)]
        trie, nodes = Trie.from_levels(levels)
        for level_nodes, ended in zip(nodes, ending, strict=True):
            places[ended] = level_nodes[places[ended]]
        trie.counts[places] = counts
        return trie, places

    def __len__(self) -> int:
        return len(self.items)

    @cached_property
    def parents(self) -> np.ndarray:
        return _kernels.parents(self.lengths)

    def members(self, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The items of the nodes' itemsets, most frequent first, as the indptr and the entries of rows."""
        indptr, lineage = _kernels.lineages(self.parents, nodes)
        rows = np.repeat(np.arange(len(nodes)) << 32, np.diff(indptr))
        return indptr, np.sort(rows | self.items[lineage]).astype(np.int32)

    def with_ancestors(self, chosen: np.ndarray) -> np.ndarray:
        """A mask of the chosen nodes and all on the way to them."""
        kept = np.append(chosen, True)  # the last cell stands for the root, -1
        frontier = np.flatnonzero(chosen)
        while len(frontier := frontier[~kept[self.parents[frontier]]]):
            frontier = self.parents[frontier]
            kept[frontier] = True
        return kept[:-1]

    def below(self, marked: np.ndarray) -> np.ndarray:
        """A mask of the marked nodes and all their descendants."""
        marked = np.append(marked, False)  # the last cell stands for the root, -1
        above = np.append(self.parents, np.int32(-1))
        for _ in range(int(self.lengths.max(initial=0)).bit_length()):  # each step looks twice as far up
            marked |= marked[above]
            above = above[above]
        return marked[:-1]

    def take(self, kept: np.ndarray) -> "Trie":
        """The nodes of a mask that includes their ancestors."""
        return Trie(self.lengths[kept], self.items[kept], self.counts[kept])

    def subsets(self) -> Iterator[tuple[np.ndarray, np.ndarray, LevelIndex]]:
        """Yield for each length its nodes, their subsets as positions among the nodes before, and their index."""
        places = np.zeros(len(self) + 1, np.int32)
        subsets, index = np.empty((0, 1), np.int32), LevelIndex(Level(places[:0], places[:0], places[:0]))
        for length in range(1, self.lengths.max(initial=0) + 1):
            nodes = np.flatnonzero(self.lengths == length)
            places[nodes] = np.arange(len(nodes))
            level = Level(places[self.parents[nodes]], self.items[nodes], self.counts[nodes])
            subsets, index = index.subsets(subsets, level.parents, level.items), LevelIndex(level)
            yield nodes, subsets, index

    def query(self, rows: Rows, ranks: np.ndarray, wanted: np.ndarray) -> _kernels.Query:
        """Look for the wanted itemsets in the rows. `ranks` has the item of each of the rows' labels, or -1."""
        n_items = int(max(ranks.max(initial=-1), self.items.max(initial=-1))) + 1
        return _kernels.Query(rows, ranks, n_items, self.lengths, self.items, wanted)

    def containment(self, nodes: np.ndarray, rows: Rows, ranks: np.ndarray) -> Any:
        """A sparse matrix of the probability that each row holds each of the nodes. OverflowError if too large."""
        from scipy import sparse

        wanted = np.zeros(len(self), bool)
        wanted[nodes] = True
        kept = self.with_ancestors(wanted)
        cells, row_numbers, indptr = (
            self.take(kept).query(rows, ranks, wanted[kept]).columns(limits.MAX_TRANSFORM_CELLS)
        )
        matrix = sparse.csc_array((cells, row_numbers, indptr.astype(np.int32)), (rows.n_rows, len(indptr) - 1))
        return matrix if (np.diff(nodes) > 0).all() else matrix[:, np.cumsum(wanted)[nodes] - 1]
