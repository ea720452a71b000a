"""Itemsets as a prefix tree in depth-first order, where each is only its length, its last item and its count."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ufpm import _kernels
from ufpm.core import limits
from ufpm.core.rows import Rows, offsets

ITEM_BITS = 32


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
        beyond_all = np.iinfo(np.int64).max  # so that every search ends at some key
        keys = np.append(_pair_keys(level.parents, level.items), beyond_all)
        self._order = np.argsort(keys, kind="stable")
        self._keys = keys[self._order]

    def find(self, parents: np.ndarray, items: np.ndarray) -> np.ndarray:
        """Their positions, or -1."""
        keys = _pair_keys(parents, items)
        at = np.searchsorted(self._keys, keys)
        return np.where(self._keys[at] == keys, self._order[at], -1)

    def subsets(self, subsets_above: np.ndarray, parents: np.ndarray, items: np.ndarray) -> np.ndarray:
        """For itemsets one longer than this level's: row j has the position of each without its j-th item."""
        rows = [self.find(subsets[parents], items) for subsets in subsets_above]
        return np.array([*rows, parents], np.int32)


def _pair_keys(parents: np.ndarray, items: np.ndarray) -> np.ndarray:
    """Numbers that sort by parent and then by item."""
    return (parents.astype(np.int64) << ITEM_BITS) | items


@dataclass(frozen=True, eq=False)
class Trie:
    """Items are ranks in the F-list. They fall along a path and rise among siblings, so subsets come first.

    Only the pruned search for closed and maximal itemsets orders a path otherwise. A count may be NaN at a waypoint:
    a node that is only on the way to others.
    """

    lengths: np.ndarray
    items: np.ndarray
    counts: np.ndarray

    @staticmethod
    def empty(size: int = 0) -> "Trie":
        return Trie(np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size))

    @staticmethod
    def concatenate(tries: Sequence["Trie"]) -> "Trie":
        """The tries end to end."""
        if not tries:
            return Trie.empty()
        lengths = np.concatenate([trie.lengths for trie in tries])
        items = np.concatenate([trie.items for trie in tries])
        counts = np.concatenate([trie.counts for trie in tries])
        return Trie(lengths, items, counts)

    @staticmethod
    def from_levels(levels: Sequence[Level]) -> tuple["Trie", list[np.ndarray]]:
        """The trie, and the nodes of each level. The first level's parents are all 0."""
        sizes = _subtree_sizes(levels)
        trie = Trie.empty(sum(len(level.items) for level in levels))
        nodes = []
        shifts = np.zeros(1, np.int64)  # for each parent, from a child's offset within its level to its node
        for length, (level, size) in enumerate(zip(levels, sizes, strict=True), 1):
            nodes_before = np.cumsum(size) - size  # in the subtrees of the level's earlier itemsets
            own = shifts[level.parents] + nodes_before
            trie.lengths[own] = length
            trie.items[own] = level.items
            trie.counts[own] = level.counts
            descendants_before = nodes_before - np.arange(len(own))
            shifts = own + 1 - descendants_before
            nodes.append(own)
        return trie, nodes

    @staticmethod
    def from_rows(indptr: np.ndarray, items: np.ndarray, counts: np.ndarray) -> tuple["Trie", np.ndarray]:
        """The trie of itemsets that are given as rows of items in any order, and the node of each row."""
        lengths, last_items, nodes = _kernels.build_trie(Rows(indptr, items, None))
        trie = Trie(lengths, last_items, np.full(len(lengths), np.nan))
        trie.counts[nodes] = counts
        return trie, nodes

    def __len__(self) -> int:
        return len(self.items)

    @cached_property
    def parents(self) -> np.ndarray:
        return _kernels.parents(self.lengths)

    def members(self, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The items of the nodes' itemsets, most frequent first, as the indptr and the entries of rows."""
        return _kernels.members(self.parents, self.items, nodes)

    def mask_of(self, nodes: np.ndarray) -> np.ndarray:
        mask = np.zeros(len(self), bool)
        mask[nodes] = True
        return mask

    def subtrie(self, wanted: np.ndarray) -> "Subtrie":
        """Only the nodes of a mask, and all on the way to them."""
        kept = self.with_ancestors(wanted)
        return Subtrie(self.take(kept), wanted[kept], kept)

    def with_ancestors(self, chosen: np.ndarray) -> np.ndarray:
        """A mask of the chosen nodes and all on the way to them."""
        kept = np.append(chosen, True)  # the last cell stands for the root, -1
        frontier = np.flatnonzero(chosen)
        while len(frontier):
            parents = self.parents[frontier]
            frontier = parents[~kept[parents]]
            kept[frontier] = True
        return kept[:-1]

    def below(self, marked: np.ndarray) -> np.ndarray:
        """A mask of the marked nodes and all their descendants."""
        marked = np.append(marked, False)  # the last cell stands for the root, -1
        above = np.append(self.parents, np.int32(-1))
        for _ in range(int(self.lengths.max(initial=0)).bit_length()):  # each round looks twice as far up
            marked |= marked[above]
            above = above[above]
        return marked[:-1]

    def take(self, kept: np.ndarray | slice) -> "Trie":
        """The nodes of a mask or a slice that includes their ancestors."""
        return Trie(self.lengths[kept], self.items[kept], self.counts[kept])

    def subsets(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield for each length its nodes, and their subsets as positions among the nodes of the length before."""
        places = np.zeros(len(self) + 1, np.int32)  # within the levels; the last cell stands for the root, -1
        subsets = np.empty((0, 1), np.int32)
        index = LevelIndex(Level(places[:0], places[:0], places[:0]))
        for length in range(1, self.lengths.max(initial=0) + 1):
            nodes = np.flatnonzero(self.lengths == length)
            places[nodes] = np.arange(len(nodes))
            parents = self.parents[nodes]
            level = Level(places[parents], self.items[nodes], self.counts[nodes])
            subsets = index.subsets(subsets, level.parents, level.items)
            index = LevelIndex(level)
            yield nodes, subsets

    def query(self, rows: Rows, ranks: np.ndarray, wanted: np.ndarray) -> _kernels.Query:
        """Look for the wanted itemsets in the rows. `ranks` has the item of each of the rows' labels, or -1."""
        n_items = int(max(ranks.max(initial=-1), self.items.max(initial=-1))) + 1
        return _kernels.Query(rows, ranks, n_items, self.lengths, self.items, wanted)

    def matrix(self, nodes: np.ndarray, rows: Rows, ranks: np.ndarray) -> Any:
        """A CSR array of the probability that each row holds each of the nodes. OverflowError if too large.

        The nodes may repeat, and come in any order.
        """
        from scipy import sparse

        n_columns = np.bincount(nodes, minlength=len(self))
        wanted = n_columns > 0
        part = self.subtrie(wanted)
        query = part.trie.query(rows, ranks, part.wanted)
        columns = np.argsort(nodes, kind="stable").astype(np.int32)
        cells, indices, indptr = query.matrix(offsets(n_columns[wanted]), columns, limits.MAX_TRANSFORM_CELLS)
        matrix = sparse.csr_array((cells, indices, indptr.astype(np.int32)), (rows.n_rows, len(nodes)))
        matrix.sort_indices()
        return matrix


class Subtrie(NamedTuple):
    """Some nodes of a trie, with their ancestors, as a trie of their own."""

    trie: Trie
    wanted: np.ndarray
    """A mask of its nodes that were asked for. The others are only on the way to them."""
    kept: np.ndarray
    """A mask of the whole trie's nodes that it holds."""

    @property
    def numbers(self) -> np.ndarray:
        """For each node of the whole trie that was kept, its number here."""
        return np.cumsum(self.kept, dtype=np.int32) - 1


def _subtree_sizes(levels: Sequence[Level]) -> list[np.ndarray]:
    """For each itemset of each level, the number of nodes from it down."""
    sizes = [np.ones(len(level.items), np.int64) for level in levels]
    for depth in range(len(levels) - 1, 0, -1):
        above = sizes[depth - 1]
        above += np.bincount(levels[depth].parents, sizes[depth], len(above)).astype(np.int64)
    return sizes
