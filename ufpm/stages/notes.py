"""Carries task times and errors from any worker to the driver, as blocks among a stage's output."""

import traceback
from dataclasses import dataclass
from typing import NamedTuple

from ufpm.backends.protocol import Block, Stage
from ufpm.pool import Pool
from ufpm.report import TaskTime


class Note(NamedTuple):
    tasks: list[TaskTime]
    error: Exception | None = None


@dataclass(frozen=True)
class Noting:
    """A stage that adds a note to its output, and passes on the notes of the stages before it."""

    stage: Stage
    name: str
    round: int
    fit_start: float
    remote: bool
    timed: bool

    def __call__(self, blocks: list[Block], pool: Pool) -> list[Block]:
        notes = [block for block in blocks if isinstance(block.value, Note) and (self.timed or block.value.error)]
        data = [block for block in blocks if not isinstance(block.value, Note)]
        if not data or any(note.value.error for note in notes):
            return notes
        pool.timings.clear()
        try:
            output = list(self.stage(data, pool))
        except Exception as error:
            if not self.remote or isinstance(error, OSError):  # a retry may cure that one
                raise
            error.add_note(f"On a worker:\n{''.join(traceback.format_tb(error.__traceback__))}")
            return [Block(0, (), Note([], error.with_traceback(None)))]  # its frames hold the stage's memory
        tasks = [TaskTime(self.name, self.round, t.worker, t.start - self.fit_start, t.seconds) for t in pool.timings]
        return [*output, *notes, Block(0, (), Note(tasks))] if self.timed else output
