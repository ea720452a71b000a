"""The batches that a stream holds. A window is never changed, so a failed update leaves the old one whole."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

import numpy as np

from ufpm.backends.protocol import Block
from ufpm.core.flist import ranks_by_position
from ufpm.core.labels import find_labels, typed_labels
from ufpm.core.limits import TOLERANCE
from ufpm.core.rows import Rows
from ufpm.io.transactions import Transactions, labels_are_columns
from ufpm.mining.census import Census, renumbered
from ufpm.mining.data import Data
from ufpm.mining.session import Session
from ufpm.stages.count import BlockCount, count_block, heading_of
from ufpm.stages.source import RowRun, blocks_of

LEAST_LIVE_SHARE = 0.5  # once a smaller share of the known labels is still in the window, the others are forgotten

FEWEST_ENTRIES_APART = 2**13  # a smaller batch is counted again in less time than every stage spends on a block


@dataclass(frozen=True)
class Batch:
    heading: Transactions
    """The labels and the shape that it came with."""
    rows: Rows
    """Its items are positions in the window's labels, and its weights are those that it came with."""
    spans: list[tuple[int, int]]
    """The rows at which each of its blocks starts and stops."""
    counts: list[BlockCount]
    """For each of its blocks."""

    @staticmethod
    def of(heading: Transactions, rows: Rows, n_labels: int, session: Session, decimals: int | None) -> "Batch":
        runs = [block.value for block in blocks_of(rows, session.n_slots)]
        counts = session.engine.pool.map(lambda run: count_block(run.rows, n_labels, decimals), runs)
        return Batch(heading, rows, [(run.start, run.stop) for run in runs], counts)

    @property
    def runs(self) -> list[RowRun]:
        return [RowRun(self.rows, start, stop) for start, stop in self.spans]

    @cached_property
    def weight(self) -> float:
        return sum(count.total_weight for count in self.counts)

    def renumbered(self, new_numbers: np.ndarray) -> "Batch":
        rows = self.rows.renumbered(new_numbers)
        return replace(self, rows=rows, counts=[renumbered(count, new_numbers) for count in self.counts])


@dataclass(frozen=True)
class Window:
    heading: Transactions | None = None
    """The labels of all the batches, and perhaps of some that have left."""
    batches: tuple[Batch, ...] = ()
    """From the oldest."""
    fadings: tuple[float, ...] = ()
    """For each batch, what its weights are multiplied by now."""
    dropped_weight: float = 0
    """What the batches that have faded out of sight would still add."""

    def with_batch(self, transactions: Transactions, decay: float, session: Session, decimals: int | None) -> "Window":
        """The labels that the window had keep their positions."""
        own_heading, rows = _detached(transactions)
        heading = own_heading
        if self.heading is not None:
            _check_unambiguous([*(batch.heading for batch in self.batches), own_heading])
            heading, positions = self._heading_with(own_heading)
            rows = rows._replace(items=positions[rows.items])
            previous = self.batches[-1].heading
            if labels_are_columns(own_heading) and _form(own_heading) == _form(previous):
                own_heading = previous  # so that the same columns are held once
        batch = Batch.of(own_heading, rows, len(heading.labels), session, decimals)
        batches = (*self.batches, batch)
        fadings = tuple(decay**age for age in reversed(range(len(batches))))
        return Window(heading, batches, fadings, self.dropped_weight * decay)

    def _heading_with(self, own: Transactions) -> tuple[Transactions, np.ndarray]:
        """The heading with a new batch's labels, and the position of each of those in it."""
        known = self.heading
        assert known is not None
        are_columns = labels_are_columns(known) or labels_are_columns(own)
        mixes_text = any(batch.heading.from_text != own.from_text for batch in self.batches)
        if are_columns or mixes_text or _form(known) != _form(own):
            heading = Transactions.concatenate([known, own])
            return heading, find_labels(own.labels.tolist(), heading.labels, heading.from_text)
        # The window may know far more labels than the batch has, so only the batch's are indexed.
        in_batch = find_labels(known.labels.tolist(), own.labels, from_text=False)
        positions = np.full(len(own.labels), -1, np.int32)
        positions[in_batch[in_batch >= 0]] = np.flatnonzero(in_batch >= 0)
        is_new = positions < 0
        positions[is_new] = len(known.labels) + np.arange(np.count_nonzero(is_new))
        return replace(known, labels=np.concatenate([known.labels, own.labels[is_new]])), positions

    def recounted(self, session: Session, decimals: int | None) -> "Window":
        """The same batches, counted with their probabilities rounded to other `decimals`."""
        assert self.heading is not None
        n_labels = len(self.heading.labels)
        batches = tuple(Batch.of(batch.heading, batch.rows, n_labels, session, decimals) for batch in self.batches)
        return replace(self, batches=batches)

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

    def has_stale_heading(self, departed: tuple[Batch, ...]) -> bool:
        """Whether the heading is not what the batches would give if they were joined now that these have left."""
        assert self.heading is not None
        if len({batch.heading.from_text for batch in self.batches}) > 1:
            return True  # joining text with typed labels is lossy, so the heading is always made again from the batches
        if not departed:
            return False
        oldest = self.batches[0].heading
        if any(batch.heading is not oldest and _form(batch.heading) != _form(oldest) for batch in departed):
            return True
        if labels_are_columns(oldest):
            return False
        live = np.zeros(len(self.heading.labels), bool)
        for batch in self.batches:
            for count in batch.counts:
                live[count.present] = True
        return bool(np.count_nonzero(live) < LEAST_LIVE_SHARE * len(live))

    def with_fresh_heading(self) -> tuple["Window", np.ndarray]:
        """The window as if it had seen only these batches; and the position that each of its labels had before."""
        assert self.heading is not None
        distinct_headings = list(dict.fromkeys(batch.heading for batch in self.batches))
        heading = Transactions.concatenate(distinct_headings)
        old_positions = find_labels(heading.labels.tolist(), self.heading.labels, self.heading.from_text)
        new_positions = ranks_by_position(old_positions, len(self.heading.labels))
        batches = tuple(batch.renumbered(new_positions) for batch in self.batches)
        return replace(self, heading=heading, batches=batches), old_positions

    def as_data(self, session: Session, decimals: int | None) -> Data:
        """The batches as the weighted data of a fit, with a census that reads none of the large ones again."""
        assert self.heading is not None
        blocks = []
        counts = {}
        for number, (batch, fading) in enumerate(self._with_small_ones_joined(session, decimals)):
            for place, (run, count) in enumerate(zip(batch.runs, batch.counts, strict=True)):
                blocks.append(Block(0, (number, place), replace(run, scale=fading)))
                counts[number, place] = count.scaled(fading)
        return Data(session, session.place(blocks), Census(self.heading, counts), decimals, is_window=True)

    def _with_small_ones_joined(self, session: Session, decimals: int | None) -> Iterator[tuple[Batch, float]]:
        """The batches and their fadings, in order. Small neighbours become one batch, whose weights have faded."""
        assert self.heading is not None
        pairs = zip(self.batches, self.fadings, strict=True)
        for are_small, neighbours in groupby(pairs, lambda pair: len(pair[0].rows.items) < FEWEST_ENTRIES_APART):
            if not are_small:
                yield from neighbours
                continue
            rows = Rows.concatenate([batch.rows.scaled(fading) for batch, fading in neighbours])
            yield Batch.of(self.heading, rows, len(self.heading.labels), session, decimals), 1


def _detached(transactions: Transactions) -> tuple[Transactions, Rows]:
    """The heading, and a copy of the rows, since the caller may fill the same arrays with the next batch."""
    heading = heading_of(transactions)
    rows = Rows.concatenate([transactions.rows])
    if labels_are_columns(heading):
        return heading, rows
    # A slice of larger data has all of that data's labels.
    occurs = np.zeros(len(heading.labels), bool)
    occurs[rows.items] = True
    labels = heading.labels[occurs]
    if heading.from_text and typed_labels(labels).dtype != labels.dtype:
        return heading, rows  # the labels that occur all look like numbers, and alone they would become numbers
    new_positions = np.cumsum(occurs, dtype=np.int32) - 1
    return replace(heading, labels=labels), rows._replace(items=new_positions[rows.items])


def _form(heading: Transactions) -> tuple[object, ...]:
    """What of a batch's heading shapes that of the window: its width, its type of label and any named columns."""
    columns = heading.labels.tolist() if labels_are_columns(heading) else None
    return heading.n_columns, heading.by_position, heading.from_text, heading.labels.dtype, columns


def _check_unambiguous(headings: list[Transactions]) -> None:
    """Text has no types, so a label from text could be either of 7 and "7"."""
    if not any(heading.from_text for heading in headings):
        return
    typed = {label for heading in headings if not heading.from_text for label in heading.labels.tolist()}
    if len(set(map(str, typed))) < len(typed):
        raise ValueError(
            'Some labels differ only in their type, as 7 and "7" do, so those of a text file cannot be matched to '
            "them. Give the labels of all the batches one type."
        )
