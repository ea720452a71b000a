"""The Spark jobs of a stage: their name in Spark's UI, and their end on Ctrl-C."""

import secrets
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pyspark import InheritableThread
from pyspark.sql import SparkSession

from ufpm.backends.spark.session import context_of

_DESCRIPTION = "spark.job.description"
_POLL_SECONDS = 0.05
_MOST_SECONDS_FOR_TASKS_TO_STOP = 20


@contextmanager
def running_jobs(session: SparkSession, stage_name: str) -> Iterator[str]:
    """Name the jobs that the block starts, and cancel them on Ctrl-C. Gives the tag that they bear."""
    tag = f"ufpm-{secrets.token_hex(8)}"
    context = context_of(session)
    if context is None:  # Connect has no descriptions, and lets Ctrl-C through
        yield tag
        return
    users_description = context.getLocalProperty(_DESCRIPTION)
    context.setLocalProperty(_DESCRIPTION, f"ufpm: {stage_name}")
    context.addJobTag(tag)
    try:
        with _plain_interrupts(), _uncovered_interrupts():
            yield tag
    except KeyboardInterrupt:
        context.cancelJobsWithTag(tag)
        raise
    finally:
        context.removeJobTag(tag)
        context.setLocalProperty(_DESCRIPTION, users_description)


def run_stoppably(session: SparkSession, stage_name: str, action: Callable[[], None]) -> None:
    """Run an action that writes files, so that on Ctrl-C nothing is still writing by the time that this raises.

    Java goes on with a call that Python has left, and may not even have started its job. So another thread stays in it.
    """
    context = context_of(session)
    errors: list[Exception] = []
    has_ended = threading.Event()

    def run() -> None:
        try:
            action()
        except Exception as error:
            errors.append(error)
        finally:
            has_ended.set()

    with running_jobs(session, stage_name) as tag:
        try:
            InheritableThread(run, daemon=True).start()
            has_ended.wait()
        except KeyboardInterrupt:
            give_up = time.monotonic() + _MOST_SECONDS_FOR_TASKS_TO_STOP
            while time.monotonic() < give_up and (not has_ended.is_set() or _has_running_tasks(session, tag)):
                context.cancelJobsWithTag(tag)
                time.sleep(_POLL_SECONDS)
            raise
    if errors:
        raise errors[0]


def _has_running_tasks(session: SparkSession, tag: str) -> bool:
    """A cancelled job ends at once, but its tasks take a while."""
    context = context_of(session)
    context._jsc.sc().listenerBus().waitUntilEmpty()
    tracker = context.statusTracker()
    jobs = map(tracker.getJobInfo, context._jsc.sc().statusTracker().getJobIdsForTag(tag))
    stages = [tracker.getStageInfo(stage) for job in jobs if job for stage in job.stageIds]
    return any(stage and stage.numActiveTasks for stage in stages)


@contextmanager
def _plain_interrupts() -> Iterator[None]:
    """PySpark's handler calls Java over the connection that is waiting for the job, and so raises a Java error."""
    handler = signal.getsignal(signal.SIGINT)
    is_pysparks = getattr(handler, "__module__", "").startswith("pyspark")
    if not is_pysparks or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


@contextmanager
def _uncovered_interrupts() -> Iterator[None]:
    """PySpark tidies up in Java while Ctrl-C is on its way out. If that call fails, its error takes Ctrl-C's place."""
    handled_before = sys.exception()
    try:
        yield
    except Exception as error:
        earlier = error.__context__
        while earlier is not None and earlier is not handled_before:
            if isinstance(earlier, KeyboardInterrupt):
                raise earlier from None
            earlier = earlier.__context__
        raise
