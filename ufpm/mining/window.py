"""The batches that a stream holds. A window is never changed, so a failed update leaves the old one whole."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ufpm.backends.protocol import Block
from ufpm.core.limits import TOLERANCE
from ufpm.io.transactions import Transactions
from ufpm.mining.census import Census, renumbered
from ufpm.mining.data import Data
from ufpm.mining.session import Session
from ufpm.stages.count import BlockCount, count_block, heading_of
from ufpm.stages.source import RowRun, blocks_of


@dataclass(frozen=True)
class Batch:
    """Its items are positions in the window's labels, and its weights are those that it came with."""

    runs: list[RowRun]
    counts: list[BlockCount]
    """For each of the runs."""

    @staticmethod
    def of(transactions: Transactions, session: Session, decimals: int | None) -> "Batch":
        runs = [block.value for block in blocks_of(transactions.rows, session.n_slots)]
        n_labels = len(transactions.labels)
        return Batch(runs, session.engine.pool.map(lambda run: count_block(run.rows, n_labels, decimals), runs))

    @cached_property
    def weight(self) -> float:
        return sum(count.total_weight for count in self.counts)

    def renumbered(self, new_numbers: np.ndarray) -> "Batch":
        whole = self.runs[0].whole
        whole = whole._replace(items=new_numbers[whole.items])
        runs = [replace(run, whole=whole) for run in self.runs]
        return Batch(runs, [renumbered(count, new_numbers) for count in self.counts])


@dataclass(frozen=True)
class Window:
    heading: Transactions | None = None
    """The labels of all the batches."""
    batches: tuple[Batch, ...] = ()
    """From the oldest."""
    fadings: tuple[float, ...] = ()
    """For each batch, what its weights are multiplied by now."""
    dropped_weight: float = 0
    """What the batches that have faded out of sight would still add."""

    def with_batch(self, transactions: Transactions, decay: float, session: Session, decimals: int | None) -> "Window":
        if self.heading is not None:
            transactions = Transactions.concatenate([self.heading, transactions])
        batch = Batch.of(transactions, session, decimals)
        fadings = (*(fading * decay for fading in self.fadings), 1.0)
        return Window(heading_of(transactions), (*self.batches, batch), fadings, self.dropped_weight * decay)

    def newest(self, n_batches: int) -> "Window":
        return replace(self, batches=self.batches[-n_batches:], fadings=self.fadings[-n_batches:])

    def without_faded(self, least_count: float) -> "Window":
        """Drop the oldest batches while all that was ever dropped cannot change such a count beyond the tolerance."""
        dropped_weight = self.dropped_weight
        n_kept = len(self.batches)
        for batch, fading in zip(self.batches[:-1], self.fadings, strict=False):
            if dropped_weight + batch.weight * fading > TOLERANCE * least_count:
                break
            dropped_weight += batch.weight * fading
            n_kept -= 1
        return replace(self.newest(n_kept), dropped_weight=dropped_weight)

    def live_labels(self) -> np.ndarray:
        """A mask of the labels that some batch still holds."""
        assert self.heading is not None
        live = np.full(len(self.heading.labels), self.heading.labels_are_columns)
        for batch in self.batches:
            for count in batch.counts:
                live[count.present] = True
        return live

    def with_labels(self, kept: np.ndarray) -> "Window":
        """Forget the labels outside a mask, which no batch holds."""
        assert self.heading is not None
        new_numbers = np.cumsum(kept, dtype=np.int32) - 1
        heading = replace(self.heading, labels=self.heading.labels[kept])
        return replace(self, heading=heading, batches=tuple(batch.renumbered(new_numbers) for batch in self.batches))

    def as_data(self, session: Session, decimals: int | None) -> Data:
        """The batches as the weighted data of a fit, with a census that reads none of them again."""
        assert self.heading is not None
        blocks = []
        counts = {}
        for number, (batch, fading) in enumerate(zip(self.batches, self.fadings, strict=True)):
            for place, (run, count) in enumerate(zip(batch.runs, batch.counts, strict=True)):
                blocks.append(Block(0, (number, place), replace(run, scale=fading)))
                counts[number, place] = count.scaled(fading)
        return Data(session, session.place(blocks), Census(self.heading, counts), decimals)
