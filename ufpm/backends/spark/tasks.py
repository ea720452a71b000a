"""Running ufpm's code in Spark's Python workers."""

import pickle
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from pyspark import TaskContext, cloudpickle
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import ArrayType, DataType, IntegralType, StructType

import ufpm
from ufpm.backends import version_check
from ufpm.backends.protocol import Block
from ufpm.backends.spark import rows
from ufpm.backends.spark.session import version_of
from ufpm.backends.worker import Sized, Step, pack

Batches = Iterator[pa.RecordBatch]
ReadBlocks = Callable[[Batches], Iterator[Sized]]

_FIRST_WITH_ARROW_UDFS = (4, 1)

cloudpickle.register_pickle_by_value(version_check)


def map_batches(frame: DataFrame, function: Callable[[Batches], Batches], schema: StructType) -> DataFrame:
    """``frame.mapInArrow``, after each worker has checked that it can unpickle the function."""
    load = _loader(function)

    def task(batches: Batches) -> Batches:
        yield from load()(batches)

    return frame.mapInArrow(task, schema)


def computed_column(
    frame: DataFrame, inputs: list[Column], function: Callable[[Batches], Iterator[pa.Array]], result: DataType
) -> Column:
    """A column with a value for each row of the inputs. Only those pass through Python, and Spark plans the rest.

    The function gets the inputs by position, and may cut its output into any pieces.
    """
    if _has_arrow_udfs(frame.sparkSession):
        return _arrow_column(inputs, function, result)
    return _pandas_column(frame, inputs, function, result)


def _has_arrow_udfs(session: SparkSession) -> bool:
    return hasattr(F, "arrow_udf") and version_of(session.version) >= _FIRST_WITH_ARROW_UDFS


def _arrow_column(inputs: list[Column], function: Callable[[Batches], Iterator[pa.Array]], result: DataType) -> Column:
    load = _loader(function)

    def ufpm_column(structs: Iterator[pa.Array]) -> Iterator[pa.Array]:
        yield from load()(map(pa.RecordBatch.from_struct_array, structs))

    functions: Any = F
    return functions.arrow_udf(ufpm_column, result)(_as_struct(inputs))


def _pandas_column(
    frame: DataFrame, inputs: list[Column], function: Callable[[Batches], Iterator[pa.Array]], result: DataType
) -> Column:
    import pandas as pd

    # In pandas, one null would turn the integers of all the arrays into floats.
    types = [field.dataType for field in frame.select(*inputs).schema]
    holds_integers = [isinstance(kind, ArrayType) and isinstance(kind.elementType, IntegralType) for kind in types]
    struct = _as_struct([F.array_compact(one) if has else one for one, has in zip(inputs, holds_integers, strict=True)])
    schema = to_arrow_schema(frame.select(struct.alias("inputs")).select("inputs.*").schema)
    load = _loader(function)

    def ufpm_column(tables: Iterator[pd.DataFrame]) -> Iterator[pd.Series]:
        batches = (pa.RecordBatch.from_pandas(table, schema, preserve_index=False) for table in tables)
        for values in load()(batches):
            yield pd.Series(values.to_pylist(), dtype=object)

    functions: Any = F
    return functions.pandas_udf(ufpm_column, result)(struct)


def _as_struct(columns: list[Column]) -> Column:
    return F.struct(*(column.alias(f"column_{position}") for position, column in enumerate(columns)))


def _loader(function: Callable[..., Any]) -> Callable[[], Any]:
    """Gives the function on a worker. It travels by value, so that it runs even where ufpm is missing."""
    version = ufpm.__version__
    find_problem = version_check.find_problem
    pickled = pickle.dumps(function, pickle.HIGHEST_PROTOCOL)

    def load() -> Any:
        if problem := find_problem(version, "ufpm.backends.spark.tasks"):
            raise ImportError(f"A Spark worker {problem}.")
        return pickle.loads(pickled)

    return load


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
