"""Shard and combine: each block becomes one tree for each group, and each group gathers its trees."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, groupby

import numpy as np

from ufpm.backends.protocol import Block
from ufpm.pool import Pool
from ufpm.sampling import Sampler
from ufpm.stages.source import Reader
from ufpm.tree import Tree, build_trees


@dataclass(frozen=True)
class Shard:
    reader: Reader
    group_of: np.ndarray
    whole_rows: bool
    sampler: Sampler | None
    first_rows: dict[tuple[int, ...], int]

    def __call__(self, blocks: list[Block], pool: Pool) -> Iterator[Block]:
        return chain.from_iterable(pool.map(self._shard, blocks))

    def _shard(self, block: Block) -> list[Block]:
        rows, ranks = self.reader.read_ranked(block)
        if self.sampler is None:
            batches = iter([rows])
        else:
            batches = self.sampler.worlds(rows, ranks, self.first_rows[block.order])
        trees = build_trees(batches, ranks, self.group_of, self.whole_rows)
        return [Block(group, block.order, tree) for group, tree in enumerate(trees) if len(tree)]


@dataclass(frozen=True)
class Gather:
    """Makes one block of each group's trees."""

    n_items: int
    max_trees: int = 16  # the search reads a few trees side by side for less than it costs to merge them

    def __call__(self, blocks: list[Block], pool: Pool) -> list[Block]:
        return pool.map(self._gather, [list(group) for _, group in groupby(blocks, lambda block: block.part)])

    def _gather(self, blocks: list[Block]) -> Block:
        trees = [block.value for block in blocks]
        # Each tree gets a header table of all the items, which must not outweigh it.
        if len(trees) > self.max_trees and len(trees) * self.n_items > sum(map(len, trees)) / 64:
            trees = [Tree.merge(trees, self.n_items)]
        return Block(blocks[0].part, (), trees)
