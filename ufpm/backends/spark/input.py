"""DataFrames and files that Spark's executors read themselves."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, groupby, pairwise
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql.functions import expr, unwrap_udt
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import ArrayType, MapType, StructType, UserDefinedType

from ufpm.backends import splits
from ufpm.backends.protocol import Block, Split
from ufpm.backends.spark import files
from ufpm.backends.spark.session import shares_files
from ufpm.backends.spark.tasks import Batches, ReadBlocks, partition_id
from ufpm.backends.worker import BLOCK_BYTES, Sized, batched
from ufpm.core.spark_frames import FROM_TEXT, STRATA_COLUMN, WEIGHT_COLUMN, is_spark_frame, sql_name
from ufpm.core.strata import Strata, crossed
from ufpm.core.urls import is_url
from ufpm.io import HEAD_LINES, ReadingPlan, basket_column, from_arrow, is_data_file
from ufpm.io.files.sources import is_parquet
from ufpm.io.transactions import Transactions

_FRAME_NAME = "The DataFrame"
_PATH_SYNTAX = re.compile(r"[][{}*?\\:%]")  # which Hadoop's paths would not take as part of a name
_FILE_SPLIT = ("_metadata.file_path", "_metadata.file_block_start")


class Source(NamedTuple):
    """Rows whose first columns say which split they are of, and how a worker makes blocks of them."""

    frame: DataFrame
    read_blocks: ReadBlocks
    format: Any = None
    """Not None if the labels are text that has no type yet."""


def open_source(session: SparkSession, X: Any) -> Source | None:
    """None means that the driver must read `X`."""
    if is_spark_frame(X):
        return _open_frame(X)
    if is_url(X):
        return _open_url(session, X)
    return _open_local(session, X)


def _open_frame(frame: DataFrame) -> Source:
    if frame.isStreaming:
        raise ValueError(
            "The DataFrame is a stream, which has no end to count to. Give each micro-batch to a StreamMiner's "
            "partial_fit, in writeStream.foreachBatch."
        )
    rows, columns = _with_items(frame, _FRAME_NAME, "spark_partition_id()")
    from_text = frame.schema[columns[0]].metadata.get(FROM_TEXT)
    return Source(rows, partial(_frame_blocks, columns, bool(from_text)), from_text)


def _open_url(session: SparkSession, url: str) -> Source:
    uris = files.data_files(session, url)
    if files.is_parquet(session, uris[0]):
        parts = files.reader(session).parquet(url, recursiveFileLookup=True, mergeSchema=True)
        source = _open_parquet(parts, url)
        if len(uris) > 1:
            files.check_parts(session, parts, _names_of_item_columns(parts, url))
        return source
    head = chain.from_iterable(files.first_lines(session, uri, HEAD_LINES) for uri in uris)
    return _open_text(session, [url], splits.remote_format(head, url))


def _open_local(session: SparkSession, X: Any) -> Source | None:
    names = splits.local_files(X)
    paths = [os.path.abspath(name) for name in names]
    if not paths or not shares_files(session) or not all(map(_spark_can_name, paths)):
        return None
    uris = [f"file://{path}" for path in paths]
    if all(map(is_parquet, paths)):
        if not _hold_baskets(paths):
            return None
        return _open_parquet(files.reader(session).parquet(*uris), os.fspath(X))
    plan = splits.local_format(names, os.fspath(X))
    return _open_text(session, uris, plan) if plan else None


def _spark_can_name(path: str) -> bool:
    return is_data_file(path) and not _PATH_SYNTAX.search(path)


def _hold_baskets(paths: list[str]) -> bool:
    """Whether the Parquet files are all alike, with a column of baskets. The driver's reader judges all others."""
    import pyarrow.parquet as pq

    try:
        first, *others = map(pq.read_schema, paths)
    except (pa.ArrowInvalid, OSError):
        return False
    return all(first.equals(other) for other in others) and basket_column(first) is not None


def _open_parquet(parts: DataFrame, name: str) -> Source:
    rows, columns = _with_items(parts, name, *_FILE_SPLIT)
    return Source(rows, partial(_parquet_blocks, columns))


def _open_text(session: SparkSession, paths: list[str], plan: ReadingPlan) -> Source:
    # As bytes, so that the parser is the one to judge the encoding.
    lines = files.read_lines(session, paths).selectExpr(*_FILE_SPLIT, "CAST(value AS binary)")
    return Source(lines, partial(_text_blocks, plan), plan)


def item_columns(frame: DataFrame) -> tuple[list[Column], Callable[[pa.RecordBatch], Transactions]]:
    """The columns that a fit would read the baskets from, and how a worker makes transactions of their batches."""
    names = _names_of_item_columns(frame, _FRAME_NAME)
    _with_items(frame, _FRAME_NAME)  # which refuses bad columns
    columns = [expr(sql_name(name)) for name in names]
    are_vectors = [isinstance(frame.schema[name].dataType, UserDefinedType) for name in names]
    unwrapped = [unwrap_udt(one) if is_vector else one for one, is_vector in zip(columns, are_vectors, strict=True)]
    return unwrapped, partial(_batch_to_transactions, names)


def _batch_to_transactions(names: list[str], batch: pa.RecordBatch) -> Transactions:
    return _to_transactions(pa.table(batch.columns, names))


def _names_of_item_columns(frame: DataFrame, name: str) -> list[str]:
    """The one column of arrays, maps or vectors, or else all the columns, as a wide table."""
    fields = [field for field in frame.schema if field.name not in (WEIGHT_COLUMN, STRATA_COLUMN)]
    nested = [field.name for field in fields if isinstance(field.dataType, ArrayType | MapType | UserDefinedType)]
    if len(nested) > 1:
        raise ValueError(f"{name} has the columns {nested}, which could each hold the baskets. Select one of them.")
    return nested or [field.name for field in fields]


def _with_items(frame: DataFrame, name: str, *split_keys: str) -> tuple[DataFrame, list[str]]:
    """The keys and then only the columns that `_to_transactions` needs, so that no others are read; and their names.

    The columns go by position, since Spark cannot hand Python one with a dot in its name.
    """
    columns = _names_of_item_columns(frame, name)
    columns += [column for column in (WEIGHT_COLUMN, STRATA_COLUMN) if column in frame.columns]
    wanted = [*split_keys, *map(sql_name, columns)]
    rows = frame.selectExpr(*(f"{each} AS column_{position}" for position, each in enumerate(wanted)))
    for field in rows.schema:
        if isinstance(field.dataType, UserDefinedType):  # an ML vector, whose struct keeps a sparse one sparse
            rows = rows.withColumn(field.name, unwrap_udt(expr(field.name)))
    values = StructType(rows.schema.fields[len(split_keys) :])
    no_rows = to_arrow_schema(values).empty_table()
    _to_transactions(no_rows.rename_columns(columns))  # so that bad columns are refused before any job runs
    return rows, columns


def _to_transactions(table: pa.Table, is_file: bool = False, from_text: bool = False) -> Transactions:
    weight = WEIGHT_COLUMN if WEIGHT_COLUMN in table.column_names else None
    if STRATA_COLUMN in table.column_names:
        table = table.drop_columns(STRATA_COLUMN)
    return replace(from_arrow(table, weight, is_file), from_text=from_text)


def _to_strata(table: pa.Table) -> Strata | None:
    if STRATA_COLUMN not in table.column_names:
        return None
    return crossed([Strata.of(field.combine_chunks()) for field in table[STRATA_COLUMN].flatten()])


def _frame_blocks(columns: list[str], from_text: bool, batches: Batches) -> Iterator[Sized]:
    for (partition,), pieces in by_split(batches, n_keys=1):
        # Every partition of a DataFrame of local rows calls itself 0, and then the task's number tells them apart.
        yield from _table_blocks(_FRAME_NAME, (partition, partition_id()), pieces, columns, from_text=from_text)


def _parquet_blocks(columns: list[str], batches: Batches) -> Iterator[Sized]:
    for (uri, start), pieces in by_split(batches, n_keys=2):
        yield from _table_blocks(unquote(uri), (splits.name_order(uri), start), pieces, columns, is_file=True)


def _text_blocks(plan: ReadingPlan, batches: Batches) -> Iterator[Sized]:
    for (uri, start), pieces in by_split(batches, n_keys=2):
        lines = (piece.column(0) for piece in pieces)
        yield from splits.text_blocks(unquote(uri), splits.name_order(uri), start, lines, plan)


def _table_blocks(
    source: str, order: tuple[Any, ...], pieces: Batches, columns: list[str], **kind: bool
) -> Iterator[Sized]:
    for number, some in enumerate(batched(pieces, lambda piece: piece.nbytes, BLOCK_BYTES)):
        table = pa.Table.from_batches(some).combine_chunks().rename_columns(columns)
        split = Split(source, table, partial(_to_transactions, **kind), _to_strata(table))
        yield Block(0, (*order, number), split), table.nbytes


def by_split(batches: Batches, n_keys: int) -> Iterator[tuple[tuple[Any, ...], Batches]]:
    """The runs of rows whose first columns are equal: those values, and the other columns."""
    pieces = (piece for batch in batches for piece in _runs(batch, n_keys))
    for key, run in groupby(pieces, lambda piece: piece[0]):
        yield key, (rows for _, rows in run)


def _runs(batch: pa.RecordBatch, n_keys: int) -> Iterator[tuple[tuple[Any, ...], pa.RecordBatch]]:
    if not batch.num_rows:
        return
    keys = batch.columns[:n_keys]
    values = batch.select(range(n_keys, batch.num_columns))
    differs = np.zeros(batch.num_rows - 1, bool)
    for key in keys:
        differs |= pc.not_equal(key[1:], key[:-1]).to_numpy(zero_copy_only=False)
    starts = np.flatnonzero(differs) + 1
    for start, end in pairwise([0, *starts, batch.num_rows]):
        yield tuple(key[start].as_py() for key in keys), values[start:end]
