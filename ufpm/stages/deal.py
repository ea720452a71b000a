"""Deal the rows out to new blocks, so that every block is like the whole even if the data was sorted."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from ufpm.backends.protocol import Block
from ufpm.core.rows import Rows
from ufpm.pool import Pool
from ufpm.stages.receipts import KEPT
from ufpm.stages.source import Reader, RowRun, blocks_of


@dataclass(frozen=True)
class Deal:
    """Deals each block's rows to the parts in turn, like cards. They keep only their frequent items, as ranks."""

    name = "deal"
    reader: Reader
    n_parts: int

    def __call__(self, blocks: list[Block], pool: Pool) -> list[Block]:
        return [hand for hands in pool.map(self._deal, blocks) for hand in hands]

    def _deal(self, block: Block) -> list[Block]:
        rows = self.reader.ranked_rows(block)
        hands = (rows.take(np.arange(part, rows.n_rows, self.n_parts)) for part in range(self.n_parts))
        return [Block(part, block.order, hand) for part, hand in enumerate(hands) if hand.n_rows]


class Mix:
    """Puts a part's rows in a random order, and keeps them as blocks."""

    name = "deal"

    def __call__(self, blocks: list[Block], pool: Pool) -> list[Block]:
        kept = []
        for part, hands in groupby(blocks, lambda block: block.part):
            rows = Rows.concatenate([hand.value for hand in hands])
            rows = rows.take(np.random.default_rng(part).permutation(rows.n_rows))
            for block in blocks_of(rows, pool.n_threads):
                kept.append(Block(KEPT, (part, *block.order), RowRun.of(block.value.rows)))
        return kept
