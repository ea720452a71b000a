"""Running ufpm's code in Spark's Python workers."""

import pickle
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import pyarrow as pa
from pyspark import TaskContext, cloudpickle
from pyspark.sql import DataFrame
from pyspark.sql.types import StructType

import ufpm
from ufpm.backends import version_check
from ufpm.backends.protocol import Block
from ufpm.backends.spark import rows
from ufpm.backends.worker import Sized, Step, pack

Batches = Iterator[pa.RecordBatch]
ReadBlocks = Callable[[Batches], Iterator[Sized]]

cloudpickle.register_pickle_by_value(version_check)


def map_batches(frame: DataFrame, function: Callable[[Batches], Batches], schema: StructType) -> DataFrame:
    """``frame.mapInArrow``, after each worker has checked that it can unpickle the function."""
    version = ufpm.__version__
    find_problem = version_check.find_problem
    pickled = pickle.dumps(function, pickle.HIGHEST_PROTOCOL)

    # This travels by value and names nothing of ufpm, so that it runs where ufpm is missing.
    def task(batches: Batches) -> Batches:
        if problem := find_problem(version, "ufpm.backends.spark.tasks"):
            raise ImportError(f"A Spark worker {problem}.")
        yield from pickle.loads(pickled)(batches)

    return frame.mapInArrow(task, schema)


def partition_id() -> int:
    context = TaskContext.get()
    assert context is not None, "only a task has a partition"
    return context.partitionId()


def _n_threads() -> int:
    context = TaskContext.get()
    assert context is not None, "only a task has cores"
    return max(int(context.cpus()), 1)  # it may be granted a fraction of a core


@dataclass(frozen=True)
class RunStep:
    """Reads a partition's blocks, runs a step on them, and gives its blocks as rows."""

    step: Step
    read_blocks: ReadBlocks

    def __call__(self, batches: Batches) -> Batches:
        packed = map(pack, self._output(batches))
        return rows.to_batches(rows.cut(packed, partition_id()))

    def _output(self, batches: Batches) -> Iterator[Block]:
        return self.step.run_on_blocks(self.read_blocks(batches), _n_threads())


@dataclass(frozen=True)
class RunTableStep(RunStep):
    """Likewise for a step whose blocks hold record batches, which become the rows themselves."""

    schema: pa.Schema

    def __call__(self, batches: Batches) -> Batches:
        return (block.value.cast(self.schema) for block in self._output(batches))
