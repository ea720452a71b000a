"""A session runs stages on an engine, and checks that all their work came back."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from itertools import count
from typing import Any, NamedTuple

from ufpm.backends.protocol import Block, Engine
from ufpm.progress.events import Listener, Shuffled, StageStarted, TasksTimed
from ufpm.stages.receipts import FOR_DRIVER, KEPT, Fingerprints, NamedStage, Receipt, Wave, check_unchanged
from ufpm.stages.wire import unwrap


class Dataset(NamedTuple):
    """Blocks that lie with the engine, and what the driver knows of them."""

    handle: Any
    n_first_blocks: int | None
    """How many blocks the first of the waves was to take. None if the workers read them."""
    waves: tuple[Wave, ...] = ()
    """The waves that made it. Their receipts are among its blocks."""
    only_part: int | None = None
    """If it is one part of what a wave gave, then that part."""
    fingerprints: Fingerprints | None = None
    """Of its blocks, if they were read from the source."""


class Session:
    def __init__(self, engine: Engine, emit: Listener) -> None:
        self.engine = engine
        self.emit = emit
        self._wave_numbers = count()
        self._rounds: Counter[str] = Counter()

    @property
    def n_slots(self) -> int:
        """How many blocks can be worked on at once."""
        return self.engine.n_workers if self.engine.remote else self.engine.pool.n_threads

    @property
    def emit_from_stages(self) -> Listener | None:
        """The listener for stages, which can call back only where they run in this process."""
        return None if self.engine.remote else self.emit

    def place(self, blocks: list[Block]) -> Dataset:
        return Dataset(self.engine.place(blocks), len(blocks))

    def scatter(self, blocks: list[Block]) -> Dataset:
        return Dataset(self.engine.scatter(blocks), len(blocks))

    def run(self, dataset: Dataset, mapper: NamedStage, reducer: NamedStage | None = None, n_parts: int = 1) -> Dataset:
        """As `Engine.run`. On a lazy engine nothing happens until the output is collected."""
        stages = [mapper] if reducer is None else [mapper, reducer]
        self._rounds.update({stage.name for stage in stages})
        if self.engine.remote:
            for stage in stages:
                self.emit(StageStarted(stage.name))
        mapping = self._wave(
            mapper,
            feeds_shuffle=reducer is not None,
            only_part=dataset.only_part,
            fingerprints=dataset.fingerprints or {},
        )
        if reducer is None:
            handle = self.engine.run(dataset.handle, mapping)
            return Dataset(handle, dataset.n_first_blocks, (*dataset.waves, mapping))
        reducing = self._wave(reducer)
        handle = self.engine.run(dataset.handle, mapping, reducing, n_parts)
        return Dataset(handle, dataset.n_first_blocks, (*dataset.waves, mapping, reducing))

    def collect(self, dataset: Dataset) -> list[Block]:
        """All the blocks, sorted by key. It is their last use."""
        blocks: list[Block] = []
        self.drain(dataset, blocks.append)
        return sorted(blocks, key=Block.key)

    def drain(self, dataset: Dataset, receive: Callable[[Block], None]) -> None:
        """Hand over each block as it comes, so that `receive` can refuse a result before it fills the memory."""
        receipts, n_received = self._deliver(self.engine.collect(dataset.handle), receive)
        self._account(dataset, receipts, n_received)

    def keep(self, dataset: Dataset, receive: Callable[[Block], None]) -> Dataset:
        """Like `drain` for the blocks that are `FOR_DRIVER`. Returns those that are `KEPT` with the workers."""
        [kept] = self.keep_parts(dataset, receive, [KEPT])
        return kept

    def keep_parts(self, dataset: Dataset, receive: Callable[[Block], None], parts: list[int]) -> list[Dataset]:
        """`keep`, where the workers keep several parts. They are released together."""
        receipts, n_received = self._deliver(self.engine.select(dataset.handle, FOR_DRIVER), receive)
        n_by_part: Counter[int] = Counter()
        fingerprints: Fingerprints = {}
        for receipt in receipts:
            if receipt.wave == dataset.waves[-1].number:
                n_by_part.update(receipt.n_by_part)
                fingerprints |= receipt.fingerprints or {}
        self._account(dataset, receipts, n_received + sum(n_by_part[part] for part in parts))
        return [Dataset(dataset.handle, n_by_part[part], only_part=part, fingerprints=fingerprints) for part in parts]

    def fetch(self, kept: Dataset) -> list[Block]:
        """The blocks of a kept part, sorted by key."""
        assert kept.only_part is not None
        blocks: list[Block] = []
        self._deliver(self.engine.select(kept.handle, kept.only_part), blocks.append)
        check_unchanged(blocks, kept.fingerprints or {})
        _check_all_came(kept.n_first_blocks, len(blocks), "the driver")
        return sorted(blocks, key=Block.key)

    def release(self, dataset: Dataset) -> None:
        self.engine.release(dataset.handle)

    def _wave(self, stage: NamedStage, **options: Any) -> Wave:
        number = next(self._wave_numbers)
        return Wave(stage=stage, number=number, round=self._rounds[stage.name], emit=self.emit_from_stages, **options)

    @staticmethod
    def _deliver(blocks: Iterable[Block], receive: Callable[[Block], None]) -> tuple[list[Receipt], int]:
        receipts = []
        n_received = 0
        for block in blocks:
            if not isinstance(block.value, Receipt):
                receive(block._replace(value=unwrap(block.value)))
                n_received += 1
            elif block.value.error:
                raise copy(block.value.error)  # raising the original would tie it and this frame in a cycle
            else:
                receipts.append(block.value)
        return receipts, n_received

    def _account(self, dataset: Dataset, receipts: list[Receipt], n_arrived: int) -> None:
        """Each wave must have taken what the one before it gave. A lost task has no receipt, so its input is missed."""
        n_due = dataset.n_first_blocks
        for wave, own in _by_wave(dataset.waves, receipts):
            _check_all_came(n_due, sum(receipt.n_taken for receipt in own), f"the {wave.name} stage")
            n_due = sum(receipt.n_given for receipt in own)
        _check_all_came(n_due, n_arrived, "the driver")
        self.emit(TasksTimed([task for receipt in receipts for task in receipt.tasks]))
        if n_bytes := sum(receipt.bytes_shuffled for receipt in receipts):
            self.emit(Shuffled(n_bytes))


def _by_wave(waves: Iterable[Wave], receipts: list[Receipt]) -> Iterator[tuple[Wave, list[Receipt]]]:
    for wave in waves:
        yield wave, [receipt for receipt in receipts if receipt.wave == wave.number]


def _check_all_came(n_due: int | None, n_arrived: int, receiver: str) -> None:
    if n_due is not None and n_arrived != n_due:
        raise RuntimeError(
            f"The backend lost or repeated part of the work: {n_due} blocks were due at {receiver}, but {n_arrived} "
            "came. The result would be wrong, so there is none. Check that the input stayed the same, and look in "
            "the cluster's logs for skipped records."
        )
