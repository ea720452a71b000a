"""Shard and combine: each block becomes one tree for each group of items, or one bitmap."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ufpm.backends.protocol import Block
from ufpm.pool import Pool
from ufpm.stages.roots import Packed
from ufpm.stages.source import Reader
from ufpm.tree import Tree, build_trees

MOST_TREES_APART = 16  # searching so many trees side by side still costs less than merging them
NODES_PER_HEADER_ITEM = 64  # with fewer nodes for each item, a tree's table of its items is much of its cost


@dataclass(frozen=True)
class Shard:
    name = "shard"
    reader: Reader
    group_of: np.ndarray
    whole_rows: bool
    max_nodes: float = math.inf
    """The most that fit in memory, if all the trees stay in one process."""
    as_bits: bool = False
    """Whether the one group gets bitmaps in place of trees."""

    def __call__(self, blocks: list[Block], pool: Pool) -> list[Block]:
        sizes: list[int] = []

        def shard(block: Block) -> list[Block]:
            trees = self._pack(block)
            sizes.append(sum(map(len, trees)))
            if sum(sizes) > self.max_nodes:
                raise MemoryError("This search has to be partitioned by items, and its trees outgrow this machine.")
            return [Block(group, block.order, tree) for group, tree in enumerate(trees) if len(tree)]

        return [output for outputs in pool.map(shard, blocks) for output in outputs]

    def together(self, blocks: list[Block]) -> list[Packed]:
        """For one group, and blocks that number their items alike: one tree of them all, or their bitmaps."""
        if self.as_bits:
            packed = [bitmap for block in blocks for bitmap in self._pack(block)]
        else:
            batches = (rows for block in blocks for rows in self.reader.read(block)[0])
            packed = [*build_trees(batches, self.reader.ranks_of(blocks[0].value), self.group_of, self.whole_rows)]
        return [tree for tree in packed if len(tree)]

    def _pack(self, block: Block) -> Sequence[Packed]:
        if self.as_bits:
            return [self.reader.bitmap(block, len(self.group_of))]
        return build_trees(*self.reader.read(block), self.group_of, self.whole_rows)


def merged_if_small(trees: Sequence[Packed], n_items: int) -> Sequence[Packed]:
    """A group's trees, as one if they are many and small: each would get a header table of all the items."""
    mergeable = [tree for tree in trees if isinstance(tree, Tree)]  # a bitmap gets no header table
    are_many = len(mergeable) > MOST_TREES_APART
    are_small = sum(map(len, trees)) < NODES_PER_HEADER_ITEM * n_items * len(trees)
    if are_many and are_small:
        return [Tree.merge(mergeable, n_items)]
    return trees
