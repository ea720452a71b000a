"""Spark, through the DataFrame API alone. A dataset is a cached DataFrame of pickled blocks."""

import math
import pickle
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyspark import StorageLevel, TaskContext
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

import ufpm
from ufpm.backends.protocol import Block, Engine, Input, Stage
from ufpm.backends.spark.input import open_input, to_blocks
from ufpm.backends.spark.rows import SCHEMA, to_payloads, to_rows
from ufpm.backends.spark.session import default_session
from ufpm.backends.splits import batched
from ufpm.backends.worker import Packed, Step, pack
from ufpm.pool import Pool

BYTES_PER_FETCH = 2**27
_WORKER_PROBLEM = re.compile(r"ImportError: (A Spark worker .*)")


@contextmanager
def start(session: SparkSession | None) -> Iterator[Engine]:
    engine = SparkEngine(session)
    try:
        yield engine
    except Exception as error:
        text = str(error)
        if problem := _WORKER_PROBLEM.search(text):
            raise ImportError(problem[1]) from None
        if unreadable := re.search(r"\[(FAILED_READ_FILE|PATH_NOT_FOUND)[\w.]*\] (.*)", text):
            kind = FileNotFoundError if unreadable[1] == "PATH_NOT_FOUND" else ValueError
            raise kind(f"Spark could not read the input; it may be missing or cut off. {unreadable[2]}") from error
        raise
    finally:
        for frame in reversed(engine.cached):
            with suppress(Exception):  # if the session has died, the first error is the one to see
                frame.unpersist()


class SparkEngine(Engine):
    def __init__(self, session: SparkSession | None) -> None:
        self.pool = Pool(1)
        self.cached: list[DataFrame] = []
        self.session = session or default_session()
        self.n_workers = max(_cores(self.session) // int(self.session.conf.get("spark.task.cpus", None) or 1), 1)

    def read(self, X: Any) -> Input | None:
        found = open_input(self.session, X)
        if found is None:
            return None
        # A DataFrame may give other rows if it is evaluated again, so keep a second copy where an executor can be lost.
        one_process = re.fullmatch(r"local(\[.*])?", self.session.conf.get("spark.master", None) or "")
        level = StorageLevel.DISK_ONLY_2 if isinstance(X, DataFrame) and not one_process else StorageLevel.DISK_ONLY
        return Input(self._cache(self._map(found.splits, partial(to_blocks, found.format)), level), found.format)

    def place(self, blocks: list[Block]) -> DataFrame:
        rows = to_rows(map(pack, blocks), 0, math.inf)  # whole, since Spark may cut between any two rows
        return self.session.createDataFrame(pa.Table.from_batches(rows), SCHEMA)

    def run(self, dataset: DataFrame, mapper: Stage, reducer: Stage | None = None, n_parts: int = 1) -> DataFrame:
        frame = self._map(dataset, _RunStep(Step(mapper, reduces=False)))
        if reducer is not None:
            # Hashing would put several parts on one worker and none on another.
            frame = self._map(frame.repartitionById(n_parts, "part"), _RunStep(Step(reducer, reduces=True)))
        return self._cache(frame)

    def collect(self, dataset: DataFrame) -> Iterator[Block]:
        """Small partitions come with the first job; the others follow a few at a time."""
        rows = dataset.withColumn("partition", F.spark_partition_id())
        small = F.when(F.col("size") <= BYTES_PER_FETCH // self.n_workers, F.col("piece"))
        first = rows.withColumn("piece", small).toArrow()
        large = first.filter(first["piece"].is_null()).filter(pc.field("offset") == 0)
        sizes: Counter[int] = Counter()
        for partition, size in zip(large["partition"].to_pylist(), large["size"].to_pylist(), strict=True):
            sizes[partition] += size
        # A partition comes whole from one job, in case Spark has to compute it again in between.
        whole = first.filter(~pc.field("partition").isin(pa.array(list(sizes), pa.int32())))
        later = (
            rows.where(F.col("partition").isin(some)).toArrow() for some in batched(sizes, sizes.get, BYTES_PER_FETCH)
        )
        for table in chain([whole], later):
            yield from map(pickle.loads, to_payloads(table.to_batches()))
        self.cached.pop(next(i for i, frame in enumerate(self.cached) if frame is dataset)).unpersist()

    def _cache(self, frame: DataFrame, level: StorageLevel = StorageLevel.DISK_ONLY) -> DataFrame:
        """Unlike a local checkpoint, a cache outlives an executor: Spark computes the lost blocks again.

        On disk, it leaves the Java heap to the tasks, and the system's file cache keeps it quick.
        """
        self.cached.append(frame.persist(level))
        return self.cached[-1]

    def _map(self, frame: DataFrame, function: Callable[[Iterator[pa.RecordBatch]], Iterator[Packed]]) -> DataFrame:
        version, pickled = ufpm.__version__, pickle.dumps((function, to_rows), pickle.HIGHEST_PROTOCOL)

        # This travels by value and names nothing of ufpm, so that it runs where ufpm is missing.
        def task(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            from importlib import import_module

            try:
                found = "version " + import_module("ufpm").__version__
                import_module("ufpm._kernels")
            except ImportError as error:
                found = f"none that loads ({error})"
            if found != "version " + version:
                raise ImportError(
                    f"A Spark worker needs ufpm {version}, but has {found}. Install it on every worker, or ship it "
                    "with spark.archives."
                )
            function, as_rows = pickle.loads(pickled)
            yield from as_rows(function(batches), import_module("pyspark").TaskContext.get().partitionId())

        return frame.mapInArrow(task, SCHEMA)


class _RunStep:
    def __init__(self, step: Step) -> None:
        self.step = step

    def __call__(self, batches: Iterator[pa.RecordBatch]) -> Iterator[Packed]:
        context = TaskContext.get()
        return self.step.run(to_payloads(batches), max(int(context.cpus()), 1) if context else 1)


def _cores(session: SparkSession) -> int:
    if context := getattr(session, "sparkContext", None):
        return context.defaultParallelism
    # Spark Connect has no context, but a range has one partition for each core.
    return session.range(2**16).select(F.spark_partition_id()).distinct().count()
