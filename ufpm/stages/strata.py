"""Find the stratum of each row of a block, and list the strata that there are."""

from dataclasses import dataclass

import numpy as np

from ufpm.backends.protocol import Block
from ufpm.core.strata import Strata, crossed
from ufpm.pool import Pool
from ufpm.stages.receipts import FOR_DRIVER
from ufpm.stages.source import Order


@dataclass(frozen=True)
class Stratifier:
    """Gives the strata of a block's rows. A size comes last in a key."""

    given: dict[Order, Strata] | None
    """For each block, if the driver has a value for each row."""
    by_size: bool

    def of(self, block: Block) -> Strata:
        several = []
        if self.given is not None:
            several.append(self.given[block.order])
        if block.value.strata is not None:
            several.append(block.value.strata)
        if self.by_size:
            several.append(Strata.of_sizes(block.value.rows))
        return crossed(several)


@dataclass(frozen=True)
class ListStrata:
    """Gives the key, the number of rows and the total weight of each stratum that has rows in a block."""

    name = "strata"
    stratifier: Stratifier

    def __call__(self, blocks: list[Block], pool: Pool) -> list[Block]:
        return pool.map(self._list, blocks)

    def _list(self, block: Block) -> Block:
        positions, keys = self.stratifier.of(block)
        n_rows = np.bincount(positions)
        weights = np.bincount(positions, block.value.rows.weights)
        listed = [(keys[at], int(n_rows[at]), float(weights[at])) for at in np.flatnonzero(n_rows).tolist()]
        return Block(FOR_DRIVER, block.order, listed)
