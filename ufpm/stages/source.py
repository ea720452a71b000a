"""The blocks of transactions that the map stages read."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ufpm.backends.protocol import Block
from ufpm.bitmap import Bitmap
from ufpm.core.rows import Rows
from ufpm.core.strata import Strata
from ufpm.pool import Pool
from ufpm.sampling import Sampler
from ufpm.stages.fingerprint import Fingerprint
from ufpm.stages.receipts import FOR_DRIVER

MIN_BLOCK_ENTRIES = 2**15  # a smaller block takes less time to work through than waking another thread
MAX_BLOCK_ENTRIES = 2**20  # the tree of so many still fits the processor's cache

Order = tuple[Any, ...]
"""A block's `order`, which names it among the blocks of the data."""


@dataclass(frozen=True)
class RowRun:
    """The value of a block of transactions. It refers to its rows, so cutting data into blocks copies nothing."""

    whole: Rows
    start: int
    stop: int
    labels: np.ndarray | None = None
    """Its own labels, if a worker read it. The driver's blocks all number their items alike."""
    scale: float = 1
    """What its weights are multiplied by."""
    fingerprint: Fingerprint | None = None
    """If a worker read it, and so may have to read it again."""
    strata: Strata | None = None
    """If a worker read them with the rows."""

    @staticmethod
    def of(
        rows: Rows,
        labels: np.ndarray | None = None,
        fingerprint: Fingerprint | None = None,
        strata: Strata | None = None,
    ) -> "RowRun":
        return RowRun(rows, 0, rows.n_rows, labels, fingerprint=fingerprint, strata=strata)

    @property
    def rows(self) -> Rows:
        return self.whole.between(self.start, self.stop).scaled(self.scale)

    @property
    def n_entries(self) -> int:
        return int(self.whole.indptr[self.stop] - self.whole.indptr[self.start])

    @property
    def total_weight(self) -> float:
        weights = self.whole.weights
        unscaled = self.stop - self.start if weights is None else weights[self.start : self.stop].sum()
        return float(unscaled * self.scale)

    def __reduce__(self) -> tuple[Any, ...]:
        return RowRun.of, (self.rows, self.labels, self.fingerprint, self.strata)


def blocks_of(rows: Rows, n_slots: int) -> list[Block]:
    """The driver's own data, cut so that each of `n_slots` threads or workers gets equally many blocks."""
    n_entries = len(rows.items)
    blocks_per_slot = math.ceil(n_entries / (n_slots * MAX_BLOCK_ENTRIES))
    n_blocks = max(min(n_slots * blocks_per_slot, n_entries // MIN_BLOCK_ENTRIES), 1)
    return [Block(0, (number,), RowRun(rows, *span)) for number, span in enumerate(rows.spans(n_blocks))]


@dataclass(frozen=True)
class Reader:
    """Gives a block's rows as a search sees them: rounded, sampled, and with the rank of each item or -1."""

    ranks: np.ndarray | dict[Any, int]
    """By position for the driver's blocks, and by label for those that have labels of their own."""
    decimals: int | None = None
    sampler: Sampler | None = None
    first_rows: dict[Order, int] = field(default_factory=dict)
    """Each block's place in the whole data, on which its samples depend."""

    def read(self, block: Block) -> tuple[Iterable[Rows], np.ndarray]:
        """The rows in batches, and the ranks."""
        rows = block.value.rows.rounded(self.decimals)
        ranks = self.ranks_of(block.value)
        if self.sampler is None:
            return [rows], ranks
        return self.sampler.worlds(rows, ranks, self.first_rows[block.order]), ranks

    def bitmap(self, block: Block, n_items: int) -> Bitmap:
        """The same rows as columns of bits. They must be precise or sampled."""
        rows = block.value.rows.rounded(self.decimals)
        sampling = None if self.sampler is None else self.sampler.sampling(self.first_rows[block.order])
        return Bitmap.pack(rows, self.ranks_of(block.value), n_items, sampling)

    def ranks_of(self, run: RowRun) -> np.ndarray:
        if isinstance(self.ranks, np.ndarray):
            return self.ranks
        assert run.labels is not None
        return np.array([self.ranks.get(label, -1) for label in run.labels.tolist()], np.int32)

    def ranked_rows(self, block: Block) -> Rows:
        """The rows with ranks for items, and without the items that have none."""
        [rows], ranks = self.read(block)
        return rows.renumbered(ranks)


@dataclass(frozen=True)
class Fetch:
    """Sends the rows themselves to the driver."""

    name = "read"
    reader: Reader

    def __call__(self, blocks: list[Block], pool: Pool) -> list[Block]:
        return [Block(FOR_DRIVER, block.order, self.reader.ranked_rows(block)) for block in blocks]
