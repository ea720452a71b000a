"""How the driver learns what its workers did: each call of a stage adds a receipt to its output.

Receipts travel on through later stages. They carry times and errors, and let the driver see that no block was lost.
"""

import traceback
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from ufpm.backends.protocol import Block
from ufpm.pool import Pool
from ufpm.progress.events import Listener, StageStarted
from ufpm.report import TaskTime
from ufpm.stages.wire import Parcel, unwrap

# The parts of a stage's output, where no shuffle follows.
FOR_DRIVER = 0
KEPT = 1


class NamedStage(Protocol):
    """A stage, with the name under which it is reported."""

    @property
    def name(self) -> str: ...

    def __call__(self, blocks: list[Block], pool: Pool) -> Iterable[Block]: ...


class Receipt(NamedTuple):
    wave: int
    n_taken: int = 0
    n_given: int = 0
    n_kept: int = 0
    """Those of the given blocks that are for the workers to keep."""
    bytes_shuffled: int = 0
    tasks: tuple[TaskTime, ...] = ()
    error: Exception | None = None


@dataclass(frozen=True, kw_only=True)
class Wave:
    """A stage as an engine gets it: all the calls of one mapper, or of one reducer."""

    stage: NamedStage
    number: int
    round: int
    emit: Listener | None
    """None where the stage runs in other processes."""
    feeds_shuffle: bool = False
    only_kept: bool = False
    """Whether the input is the blocks that an earlier wave kept, among others that the driver has taken."""

    @property
    def name(self) -> str:
        return self.stage.name

    @property
    def remote(self) -> bool:
        return self.emit is None

    def __call__(self, blocks: list[Block], pool: Pool) -> list[Block]:
        if self.only_kept:
            blocks = [block for block in blocks if block.part == KEPT]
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
        pool.timings.clear()
        given = list(self.stage(taken, pool))
        n_kept = sum(block.part == KEPT for block in given)
        tasks = tuple(TaskTime(self.name, self.round, *timing) for timing in pool.timings)
        return given, Receipt(self.number, len(taken), len(given), n_kept, tasks=tasks)

    def _run_remotely(self, taken: list[Block], pool: Pool) -> tuple[list[Block], Receipt]:
        try:
            given, receipt = self._run_here([block._replace(value=unwrap(block.value)) for block in taken], pool)
            given = [block._replace(value=Parcel.wrap(block.value)) for block in given]
        except OSError:
            raise  # for the engine to try again, which may cure it
        except Exception as error:
            error.add_note(f"On a worker:\n{''.join(traceback.format_tb(error.__traceback__))}")
            return [], Receipt(self.number, error=error.with_traceback(None))  # its frames hold the stage's memory
        if self.feeds_shuffle:
            receipt = receipt._replace(bytes_shuffled=sum(block.value.n_bytes for block in given))
        return given, receipt
