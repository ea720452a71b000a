"""Spark, through the DataFrame API alone. A dataset is a cached DataFrame of pickled blocks."""

import os
import pickle
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, reduce
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.functions import expr
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

from ufpm.backends.output import Folders, PartsFolder, check_row_count
from ufpm.backends.protocol import Block, Engine, Input, Shared, Stage
from ufpm.backends.spark import output, rows
from ufpm.backends.spark import session as sessions
from ufpm.backends.spark.errors import explaining
from ufpm.backends.spark.input import open_source
from ufpm.backends.spark.jobs import running_jobs
from ufpm.backends.spark.shipping import Shipment
from ufpm.backends.spark.tasks import ReadBlocks, RunStep, RunTableStep, map_batches
from ufpm.backends.worker import Step, batched, pack
from ufpm.core.spark_frames import is_spark_frame
from ufpm.core.urls import is_url
from ufpm.pool import Pool

BYTES_PER_FETCH = 2**27
"""Well below spark.driver.maxResultSize, which is 1 GB by default."""
BYTES_PER_PLACED_TASK = 2**25
"""Placed rows travel inside their task, which spark.rpc.message.maxSize caps at 128 MB by default."""
MAX_SHARED_ENTRIES_OVER_CONNECT = 2**22
"""Connect has no broadcast, so a shared value travels inside the query, which it caps at 128 MB by default."""
TASKS_PER_WORKER = 2
"""Tasks cost time to start, so they are few. But with one each, no worker could take over from a slow one."""
MAX_TASKS_OF_UNKNOWN_SIZE = 2048
"""While executors are still to come, the input keeps its partitions. Waiting tasks also make a cluster grow."""

# Spark compresses what it caches in serialized form. These levels spill to disk when the heap is full.
_ONE_COPY = StorageLevel(useDisk=True, useMemory=True, useOffHeap=False, deserialized=True)
_TWO_COPIES = StorageLevel(useDisk=True, useMemory=True, useOffHeap=False, deserialized=True, replication=2)


@dataclass(frozen=True, eq=False)
class BlockFrame:
    frame: DataFrame
    max_partitions: int
    stage_name: str
    """The name under which Spark's UI shows the job that computes it."""
    read_blocks: ReadBlocks = rows.stored_blocks
    is_repeatable: bool = True
    """False for the user's DataFrame, which may give other rows if it is evaluated again."""


@contextmanager
def start(session: SparkSession | None, n_workers: int | None) -> Iterator[Engine]:
    engine = SparkEngine(session or sessions.default_session(), n_workers)
    try:
        with explaining():
            yield engine
    finally:
        engine.release_all()


class SparkEngine(Engine):
    def __init__(self, session: SparkSession, n_workers: int | None) -> None:
        sessions.check_version(session.version)
        self.pool = Pool(1)
        self._session = session
        self._cached: list[BlockFrame] = []
        self._shipments: list[Shipment] = []
        if sessions.context_of(session) is None:
            self.max_shared_entries = MAX_SHARED_ENTRIES_OVER_CONNECT
        self._n_slots = sessions.count_slots(session)
        self._users_n_workers = n_workers
        self.n_workers = n_workers or max(self._n_slots, sessions.count_requested_slots(session))
        size_is_known = n_workers is not None or sessions.has_known_size(session)
        self._max_tasks = TASKS_PER_WORKER * self.n_workers if size_is_known else MAX_TASKS_OF_UNKNOWN_SIZE

    def read(self, X: Any) -> Input | None:
        with running_jobs(self._session, "read"):
            source = open_source(self._session, X)
        if source is None:
            return None
        frame = source.frame.coalesce(self._max_tasks)
        splits = BlockFrame(frame, self._max_tasks, "read", source.read_blocks, is_repeatable=not is_spark_frame(X))
        return Input(splits, source.format)

    def place(self, blocks: list[Block]) -> BlockFrame:
        frame = self._as_rows(blocks)
        if self.n_workers > self._n_slots:
            frame = _deal(frame, self.n_workers, "block")
        return self._cache(BlockFrame(frame, max(len(blocks), 1), "place"))

    def scatter(self, blocks: list[Block]) -> BlockFrame:
        frame = self._as_rows(blocks)
        if len(blocks) > self._n_slots:
            frame = _deal(frame, len(blocks), "block")
        return BlockFrame(frame, max(len(blocks), 1), "place")

    def share(self, value: Any) -> Shared[Any]:
        self._shipments.append(Shipment(self._session, value))
        return self._shipments[-1]

    def _as_rows(self, blocks: list[Block]) -> DataFrame:
        # Each block is one row, since Spark may start a new partition at any row.
        whole_blocks = rows.cut(map(pack, blocks), partition=0, piece_bytes=2**31)
        pieces = [piece._replace(content=piece.content.obj) for piece in whole_blocks]
        # Spark deals the rows of each frame out to as many tasks as it has slots.
        waves = list(batched(pieces, lambda piece: piece.size, BYTES_PER_PLACED_TASK * self._n_slots)) or [[]]
        frames = [self._session.createDataFrame(wave, rows.SCHEMA) for wave in waves]
        return reduce(lambda earlier, later: earlier.union(later), frames)

    def run(self, dataset: BlockFrame, mapper: Stage, reducer: Stage | None = None, n_parts: int = 1) -> BlockFrame:
        frame = map_batches(dataset.frame, RunStep(Step(mapper, reduces=False), dataset.read_blocks), rows.SCHEMA)
        if reducer is None:
            made = BlockFrame(frame, dataset.max_partitions, _name_of(mapper))
        else:
            reducing = RunStep(Step(reducer, reduces=True), rows.stored_blocks)
            frame = map_batches(_deal(frame, n_parts, "part"), reducing, rows.SCHEMA)
            made = BlockFrame(frame, n_parts, _name_of(reducer))
        needs_spare = not dataset.is_repeatable and not sessions.is_one_process(self._session)
        return self._cache(made, _TWO_COPIES if needs_spare else _ONE_COPY)

    def collect(self, dataset: BlockFrame) -> Iterator[Block]:
        yield from self._fetch(dataset, dataset.frame, "of_partition")
        self.release(dataset)

    def select(self, dataset: BlockFrame, part: int) -> Iterator[Block]:
        return self._fetch(dataset, dataset.frame.where(f"part = {part}"), "of_part")

    def release(self, dataset: BlockFrame) -> None:
        if dataset in self._cached:
            self._cached.remove(dataset)
            dataset.frame.unpersist()

    def release_all(self) -> None:
        for dataset in self._cached[::-1]:
            with suppress(Exception):  # if the session has died, the first error is the one to see
                self.release(dataset)
        for shipment in self._shipments:
            with suppress(Exception):
                shipment.destroy()

    def folders(self, folder: str) -> Folders:
        return output.SparkFolders(self._session) if is_url(folder) else super().folders(folder)

    def check_new(self, folder: str | os.PathLike[str]) -> None:
        super().check_new(folder)
        name = os.fspath(folder)
        if is_url(name):
            output.check_shared(self._session, name)

    def write(
        self, dataset: BlockFrame, mapper: Stage, folder: str | os.PathLike[str], schema: pa.Schema, n_rows: int
    ) -> None:
        name = os.fspath(folder)
        if is_url(name):
            self._write_to_url(dataset, mapper, name, schema, n_rows)
        elif sessions.shares_files(self._session):
            super().write(dataset, mapper, folder, schema, n_rows)
        else:
            self._write_through_driver(dataset, mapper, PartsFolder(name, schema), n_rows)

    def _write_to_url(self, dataset: BlockFrame, mapper: Stage, url: str, schema: pa.Schema, n_rows: int) -> None:
        columns = from_arrow_schema(schema)
        step = RunTableStep(Step(mapper, reduces=False), dataset.read_blocks, to_arrow_schema(columns))
        table = map_batches(dataset.frame, step, columns)
        output.write_parquet(self._session, table, url, n_rows, _name_of(mapper))

    def _write_through_driver(self, dataset: BlockFrame, mapper: Stage, parts: PartsFolder, n_rows: int) -> None:
        """For a folder that only the driver sees. The rows pass through it a fetch at a time."""
        with parts.creating():
            batches = (block.value for block in self.collect(self.run(dataset, mapper)))
            draft, n_written = parts.write_draft(batches)
            check_row_count(n_rows, n_written)
            parts.keep([draft])

    def _cache(self, dataset: BlockFrame, level: StorageLevel = _ONE_COPY) -> BlockFrame:
        """Unlike a local checkpoint, a cache outlives an executor: Spark computes the lost blocks again."""
        with sessions.merging_small_partitions(self._session):
            dataset.frame.persist(level)
        self._cached.append(dataset)
        return dataset

    def _fetch(self, dataset: BlockFrame, frame: DataFrame, bytes_so_far: str) -> Iterator[Block]:
        """No job brings much over BYTES_PER_FETCH. The first brings the small partitions, and the others' sizes.

        A partition comes whole from one job, in case Spark has to compute it again in between.
        """
        share = BYTES_PER_FETCH // dataset.max_partitions
        first = self._pieces(dataset, frame, f"if({bytes_so_far} <= {share}, content, NULL)")
        large: Counter[int] = Counter()
        for partition, piece in first:
            if piece.content is None:
                large[partition] = max(large[partition], getattr(piece, bytes_so_far))
        yield from _blocks([piece for partition, piece in first if partition not in large])
        del first
        for some in batched(large, large.__getitem__, BYTES_PER_FETCH):
            wanted = frame.where(f"spark_partition_id() IN ({', '.join(map(str, some))})")
            yield from _blocks([piece for _, piece in self._pieces(dataset, wanted, "content")])

    def _pieces(self, dataset: BlockFrame, frame: DataFrame, content: str) -> list[tuple[int, rows.Piece]]:
        """Run a job that brings each row, with the number of its partition."""
        selected = frame.selectExpr("spark_partition_id()", *rows.Piece._fields[:-1], content)
        with running_jobs(self._session, dataset.stage_name):
            pieces = [(partition, rows.Piece(*cells)) for partition, *cells in selected.collect()]
        self._note_new_executors()
        return pieces

    def _note_new_executors(self) -> None:
        """Some may have come up while a job ran. Over Connect, asking would cost another job."""
        if sessions.context_of(self._session) is not None:
            self._n_slots = sessions.count_slots(self._session)
            self.n_workers = self._users_n_workers or max(self.n_workers, self._n_slots)


def _blocks(pieces: list[rows.Piece]) -> Iterator[Block]:
    return map(pickle.loads, rows.join(pieces))


def _name_of(stage: Stage) -> str:
    return getattr(stage, "name", type(stage).__name__)


def _deal(frame: DataFrame, n_partitions: int, column: str) -> DataFrame:
    """Shuffle the rows to the partition that a column numbers. Hashing that would leave some partitions empty."""
    keys = ", ".join(map(str, _keys_by_partition(n_partitions)))
    return frame.repartition(n_partitions, expr(f"array({keys})[CAST(pmod({column}, {n_partitions}) AS int)]"))


@cache
def _keys_by_partition(n_partitions: int) -> list[int]:
    """For each partition, an integer that Spark's hash sends there. That hash is Murmur3 with a seed of 42."""
    from sklearn.utils import murmurhash3_32

    n_tried = n_partitions
    while True:
        n_tried *= 4
        targets = murmurhash3_32(np.arange(n_tried, dtype=np.int32), seed=42) % n_partitions
        reached, first_keys = np.unique(targets, return_index=True)
        if len(reached) == n_partitions:
            return first_keys.tolist()
