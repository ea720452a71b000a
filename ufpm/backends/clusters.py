"""The settings of the cluster backends. Their engines, and so pyspark and mrjob, load on first use."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Self

from ufpm.backends.protocol import Engine
from ufpm.core.validation import Allowed, check, one_of, whole

_WORDS = Allowed(lambda value: not isinstance(value, str), "a list with one string for each word")


def _engine_module(extra: str) -> Any:
    try:
        return import_module(f"ufpm.backends.{extra}.engine")
    except ImportError as error:
        raise ImportError(
            f'The {extra} backend needs the {extra} extra ({error}). In a clone of ufpm: pip install ".[{extra}]"'
        ) from None


@dataclass(frozen=True)
class SparkBackend:
    """Run on Spark 3.5 or later, classic or Connect. A task uses as many threads as ``spark.task.cpus`` grants.

    Parameters
    ----------
    session : SparkSession, optional
        By default that of the DataFrame to mine, else the active one, else a new local one. It is never stopped.
        A pickled backend loses it, and so uses the default.
    n_workers : int, optional
        How many tasks the cluster can run at once. By default Spark is asked, but it counts only the executors that
        are up, so set this for a cluster that grows on demand.
    """

    session: Any = None
    n_workers: int | None = None

    def __post_init__(self) -> None:
        check("n_workers", self.n_workers, whole().or_else(None))

    def start(self, n_jobs: int) -> AbstractContextManager[Engine]:
        return _engine_module("spark").start(self.session, self.n_workers)

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __reduce__(self) -> tuple[type, tuple[None, int | None]]:
        return type(self), (None, self.n_workers)


@dataclass(frozen=True)
class HadoopBackend:
    """Run as Hadoop Streaming jobs, through mrjob. A task uses `n_jobs` threads.

    Parameters
    ----------
    runner : {"hadoop", "local", "inline"}, default="hadoop"
        mrjob's runner: a cluster, processes on this machine, or this process.
    options : list of str, optional
        mrjob's command-line options, such as ``["-D", "mapreduce.job.queuename=mining"]``. mrjob.conf applies too.
    n_workers : int, default=2
        How many tasks the cluster can run at once. Work is spread over so many reducers.
    """

    runner: str = "hadoop"
    options: Sequence[str] = ()
    n_workers: int = 2

    def __post_init__(self) -> None:
        check("runner", self.runner, one_of("hadoop", "local", "inline"))
        check("options", self.options, _WORDS)
        check("n_workers", self.n_workers, whole())

    def start(self, n_jobs: int) -> AbstractContextManager[Engine]:
        return _engine_module("hadoop").start(self.runner, self.options, self.n_workers, n_jobs)
