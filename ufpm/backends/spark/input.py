"""DataFrames and files that Spark's executors read themselves."""

import os
import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame, DataFrameReader, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, MapType

from ufpm.backends import splits
from ufpm.backends.protocol import Input
from ufpm.backends.worker import Packed, pack
from ufpm.io import HEAD_LINES, basket_column, is_data_file, is_parquet
from ufpm.io.parquet import starts_as_parquet

_PATH_SYNTAX = re.compile(r"[][{}*?\\:%]")  # which Hadoop's paths would not take as part of a name


def open_input(session: SparkSession, X: Any) -> Input | None:
    """Rows of (source, start, value), where `start` tells the splits of a source apart; or None."""
    if isinstance(X, DataFrame):
        columns = F.lit("The DataFrame"), F.spark_partition_id(), _baskets(X, "The DataFrame")
        return Input(X.select(*columns).toDF("source", "start", "value"))
    if splits.is_remote(X):
        return _open_remote(session, X)

    files = splits.local_files(X)
    paths = [os.path.abspath(file) for file in files]
    shares_files = (session.conf.get("spark.master", None) or "").startswith("local")
    if not files or not shares_files or any(_PATH_SYNTAX.search(path) or not is_data_file(path) for path in paths):
        return None
    uris = ["file://" + path for path in paths]
    if all(map(is_parquet, files)):
        import pyarrow.parquet as pq

        return Input(_parquet(session, uris, X)) if basket_column(pq.read_schema(files[0])) else None
    format = splits.local_format(files, os.fspath(X))
    return Input(_lines(session, uris), format) if format else None


def _open_remote(session: SparkSession, path: str) -> Input:
    files = sorted(_reader(session).text(path).inputFiles(), key=splits.name_order)
    if not files:
        raise ValueError(f"{path} has no files to read, so there are no transactions.")

    def head(file: str, n_lines: int) -> list[bytes]:
        lines = _lines(session, [_PATH_SYNTAX.sub(_escaped, unquote(file))]).where("start = 0").limit(n_lines)
        return lines.toArrow()["value"].to_pylist()

    if any(map(starts_as_parquet, head(files[0], 1))):
        return Input(_parquet(session, [path], path))
    return Input(_lines(session, [path]), splits.remote_format((head(file, HEAD_LINES) for file in files), path))


def _escaped(match: re.Match[str]) -> str:
    return match[0] if match[0] in ":%" else "\\" + match[0]


def _reader(session: SparkSession) -> DataFrameReader:
    return session.read.options(recursiveFileLookup=True, ignoreCorruptFiles=False, ignoreMissingFiles=False)


def _located(frame: DataFrame, value: Column) -> DataFrame:
    return frame.select("_metadata.file_path", "_metadata.file_block_start", value).toDF("source", "start", "value")


def _lines(session: SparkSession, paths: list[str]) -> DataFrame:
    # As bytes, so that the parser is the one to judge the encoding.
    return _located(_reader(session).text(paths), F.col("value").cast("binary"))


def _parquet(session: SparkSession, paths: list[str], name: Any) -> DataFrame:
    frame = _reader(session).parquet(*paths)
    return _located(frame, _baskets(frame, str(name)))


def _baskets(frame: DataFrame, name: str) -> Column:
    names = [field.name for field in frame.schema if isinstance(field.dataType, ArrayType | MapType)]
    if len(names) != 1:
        raise ValueError(
            f"{name} must have one column of arrays or maps, but has {frame.schema.simpleString()}. Select one, or "
            "gather a long table with groupBy and collect_set."
        )
    return F.col("`" + names[0].replace("`", "``") + "`")


def to_blocks(format: Any, batches: Iterator[pa.RecordBatch]) -> Iterator[Packed]:
    pieces = (piece for batch in batches for piece in _by_split(batch))
    for (source, start), group in groupby(pieces, lambda piece: piece[:2]):
        values = (piece[2] for piece in group)
        yield from map(pack, splits.split_blocks(unquote(source), splits.name_order(source), start, values, format))


def _by_split(batch: pa.RecordBatch) -> Iterator[tuple[str, int, pa.Array]]:
    source, start, values = batch.columns
    changes = pc.or_(pc.not_equal(source[1:], source[:-1]), pc.not_equal(start[1:], start[:-1]))
    cuts = [0, *np.flatnonzero(changes.to_numpy(zero_copy_only=False)) + 1, len(batch)]
    for first, last in pairwise(cuts if len(batch) else ()):
        yield source[first].as_py(), start[first].as_py(), values[first:last]
