"""Who listens to a fit: its report, the ``ufpm`` logger and the progress bar."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from ufpm.progress.bar import ProgressBar
from ufpm.progress.events import Event, Learned, Listener, PlanChanged, Shuffled, StageStarted, TasksTimed
from ufpm.report import Report

logger = logging.getLogger("ufpm")


@contextmanager
def watch(report: Report, verbose: bool | None) -> Iterator[Listener]:
    """Give the function that takes a fit's events. The report is whole once the block has ended."""
    recorder = _Recorder(report)
    with ProgressBar(verbose) as bar:

        def emit(event: Event) -> None:
            for listener in (recorder, _log, bar):
                listener(event)

        yield emit
    recorder.finish()


class _Recorder:
    def __init__(self, report: Report) -> None:
        self._report = report
        self._fit_start = time.time()
        self._stage: str | None = None
        self._stage_start = 0.0

    def __call__(self, event: Event) -> None:
        match event:
            case StageStarted(name):
                self._switch_to(name)
            case TasksTimed(tasks):
                self._report.tasks += [task._replace(start=task.start - self._fit_start) for task in tasks]
            case Shuffled(n_bytes):
                self._report.shuffled_bytes += n_bytes
            case Learned(facts):
                vars(self._report).update(facts)

    def finish(self) -> None:
        self._switch_to(None)
        self._report.tasks.sort(key=lambda task: task.start)

    def _switch_to(self, stage: str | None) -> None:
        now = time.perf_counter()
        seconds = self._report.stages
        if self._stage is not None:
            seconds[self._stage] = seconds.get(self._stage, 0) + now - self._stage_start
        self._stage = stage
        self._stage_start = now


def _log(event: Event) -> None:
    if not logger.isEnabledFor(logging.INFO):
        return
    match event:
        case StageStarted(name):
            logger.info("stage: %s", name)
        case Shuffled(n_bytes):
            logger.info("shuffled_bytes: %d", n_bytes)
        case Learned(facts):
            logger.info(", ".join(f"{name}: {value}" for name, value in facts.items()))
        case PlanChanged(reason):
            logger.info(reason)
