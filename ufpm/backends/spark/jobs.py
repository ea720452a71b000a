"""The Spark jobs of a stage: their name in Spark's UI, and their end on Ctrl-C."""

import secrets
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from pyspark.sql import SparkSession

from ufpm.backends.spark.session import context_of

_DESCRIPTION = "spark.job.description"


@contextmanager
def running_jobs(session: SparkSession, stage_name: str) -> Iterator[None]:
    context = context_of(session)
    if context is None:  # Connect has no descriptions, and lets Ctrl-C through
        yield
        return
    tag = f"ufpm-{secrets.token_hex(8)}"
    users_description = context.getLocalProperty(_DESCRIPTION)
    context.setLocalProperty(_DESCRIPTION, f"ufpm: {stage_name}")
    context.addJobTag(tag)
    try:
        with _plain_interrupts(), _uncovered_interrupts():
            yield
    except KeyboardInterrupt:
        context.cancelJobsWithTag(tag)
        raise
    finally:
        context.removeJobTag(tag)
        context.setLocalProperty(_DESCRIPTION, users_description)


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
