"""How the driver learns what its workers did: each call of a stage adds a receipt to its output.

Receipts travel on through later stages. They carry times and errors, and let the driver see that no block was lost.
Those of the stage that reads the source also carry each block's fingerprint, which every later use of it must match.
"""

import socket
import traceback
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from ufpm.backends.protocol import Block
from ufpm.pool import Pool
from ufpm.progress.events import Listener, StageStarted
from ufpm.report import TaskTime
from ufpm.stages.fingerprint import Fingerprint
from ufpm.stages.wire import Parcel, unwrap

# The parts of a stage's output, where no shuffle follows.
FOR_DRIVER = 0
KEPT = 1
LABEL_SUMS = 2  # also kept, and used before the others

Fingerprints = dict[tuple[Any, ...], Fingerprint]  # by the order of the block


class NamedStage(Protocol):
    """A stage, with the name under which it is reported."""

    @property
    def name(self) -> str: ...

    def __call__(self, blocks: list[Block], pool: Pool) -> Iterable[Block]: ...


class Receipt(NamedTuple):
    wave: int
    n_taken: int = 0
    n_given: int = 0
    n_by_part: dict[int, int] | None = None
    """The given blocks again, by their part."""
    bytes_shuffled: int = 0
    tasks: tuple[TaskTime, ...] = ()
    error: Exception | None = None
    fingerprints: Fingerprints | None = None
    """Of the given blocks that have one."""


@dataclass(frozen=True, kw_only=True)
class Wave:
    """A stage as an engine gets it: all the calls of one mapper, or of one reducer."""

    stage: NamedStage
    number: int
    round: int
    emit: Listener | None
    """None where the stage runs in other processes."""
    feeds_shuffle: bool = False
    only_part: int | None = None
    """If the input is one part of what an earlier wave kept, then that part."""
    fingerprints: Fingerprints = field(default_factory=dict)
    """What the blocks of the source had when they were counted."""

    @property
    def name(self) -> str:
        return self.stage.name

    @property
    def remote(self) -> bool:
        return self.emit is None

    def __call__(self, blocks: list[Block], pool: Pool) -> list[Block]:
        if self.only_part is not None:
            blocks = [block for block in blocks if block.part == self.only_part or _is_error(block)]
        receipts = [block.value for block in blocks if isinstance(block.value, Receipt)]
        taken = [block for block in blocks if not isinstance(block.value, Receipt)]
        given: list[Block] = []
        if taken and not any(receipt.error for receipt in receipts):
            given, receipt = self._run_remotely(taken, pool) if self.remote else self._run_here(taken, pool)
            receipts.append(receipt)
        if self.remote and self.feeds_shuffle:
            # Spark gives up if a mapper that it runs again shuffles other bytes than before.
            receipts = [receipt._replace(tasks=()) for receipt in receipts]
        return [*given, *(Block(FOR_DRIVER, (), receipt) for receipt in receipts)]

    def _run_here(self, taken: list[Block], pool: Pool) -> tuple[list[Block], Receipt]:
        if self.emit is not None:
            self.emit(StageStarted(self.name))
        check_unchanged(taken, self.fingerprints)
        pool.timings.clear()
        given = list(self.stage(taken, pool))
        n_by_part = dict(Counter(block.part for block in given))
        tasks = tuple(TaskTime(self.name, self.round, *timing) for timing in pool.timings)
        return given, Receipt(
            self.number, len(taken), len(given), n_by_part, tasks=tasks, fingerprints=_fingerprints(given)
        )

    def _run_remotely(self, taken: list[Block], pool: Pool) -> tuple[list[Block], Receipt]:
        try:
            given, receipt = self._run_here([block._replace(value=unwrap(block.value)) for block in taken], pool)
            given = [block._replace(value=Parcel.wrap(block.value)) for block in given]
        except OSError as error:
            error.add_note(f"On the worker {socket.gethostname()}")
            raise  # for the engine to try again, which may cure it
        except Exception as error:
            frames = "".join(traceback.format_tb(error.__traceback__))
            error.add_note(f"On the worker {socket.gethostname()}:\n{frames}")
            return [], Receipt(self.number, error=error.with_traceback(None))  # its frames hold the stage's memory
        if self.feeds_shuffle:
            receipt = receipt._replace(bytes_shuffled=sum(block.value.n_bytes for block in given))
        return given, receipt


def _is_error(block: Block) -> bool:
    """The driver has seen no error in a kept dataset. But an engine may have had to compute part of it again since."""
    return isinstance(block.value, Receipt) and block.value.error is not None


def _fingerprints(blocks: list[Block]) -> Fingerprints:
    return {block.order: found for block in blocks if (found := getattr(block.value, "fingerprint", None))}


def check_unchanged(blocks: list[Block], counted: Fingerprints) -> None:
    """After losing a host, an engine reads the lost blocks from the source again, and that may have changed."""
    for order, now in _fingerprints(blocks).items():
        before = counted.get(order, Fingerprint(0, 0))
        if now == before:
            continue
        rows = "other items" if now.n_rows == before.n_rows else f"{now.n_rows:,} transactions"
        raise RuntimeError(
            f"The input changed during the fit. The cluster lost a block of {before.n_rows:,} transactions, read it "
            f"again, and found {rows}. The result would be wrong, so there is none. Write the data to files that "
            "nothing changes, and mine those."
        )
