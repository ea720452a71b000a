"""A long table by URL, for the command line. Text is parsed as a local file is, by the same code."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

from ufpm.backends.spark import files
from ufpm.backends.spark.errors import explaining
from ufpm.backends.spark.input import by_split
from ufpm.backends.spark.session import default_session
from ufpm.backends.spark.tasks import Batches
from ufpm.backends.splits import joined_head
from ufpm.backends.worker import BLOCK_BYTES, batched
from ufpm.core.spark_frames import BAD_DATA, FROM_TEXT
from ufpm.io import HEAD_LINES, ReadingPlan
from ufpm.io.convert.parts import Part, quantities_of, with_folder_columns, with_weight_column
from ufpm.io.convert.spark_long import from_long
from ufpm.io.errors import about
from ufpm.io.files.sources import InputFile, is_utf8_text, join_lines
from ufpm.io.options import Options
from ufpm.io.plan import ColumnUse, Role
from ufpm.io.reader import parse_file, plan_of_head

_FILE = "ufpm_file"
_AMOUNTS = ("probability", "quantity", "weight")


def read_long(url: str, **keywords: Any) -> DataFrame:
    """`Transactions.from_long` of Parquet or text. Folders such as ``store=3/`` give columns."""
    options = Options(**keywords)
    session = default_session()
    with explaining():
        uris = files.data_files(session, url)
        if not files.is_parquet(session, uris[0]):
            return _from_text(session, url, uris, options)
        table = files.reader(session).parquet(url, mergeSchema=True)
        files.check_parts(session, table, [name for name in table.columns if name in options.used])
        return _gathered(table.selectExpr("*", f"_metadata.file_path AS {_FILE}"), options)


def _gathered(table: DataFrame, options: Options) -> DataFrame:
    keys = [*options.keys, _FILE] if options.per_file else options.keys
    return from_long(table, replace(options, transaction=keys, drop=(), per_file=None))


def _from_text(session: SparkSession, url: str, uris: list[str], options: Options) -> DataFrame:
    head = joined_head(chain.from_iterable(files.first_lines(session, uri, HEAD_LINES) for uri in uris))
    if not is_utf8_text(head):
        raise ValueError(f"Workers read Parquet, or lines of cells that are not UTF-16, and {url} is something else.")
    plan = plan_of_head([InputFile(unquote(uris[0]), head)], url, options)

    # A quoted cell may run on into the next split, so one task takes all the lines of a file, in order.
    place = [f"_metadata.file_path AS {_FILE}", "_metadata.file_block_start AS start"]
    cells = ["monotonically_increasing_id() AS n", "CAST(value AS binary) AS line"]
    lines = files.read_lines(session, [url]).selectExpr(*place, *cells)
    by_file = lines.repartition(_FILE).sortWithinPartitions(_FILE, "start", "n").select(_FILE, "line")

    keys = [f"key_{position}" for position in range(len(options.keys))]
    amounts = {name: name for name in _AMOUNTS if getattr(options, name) is not None}
    schema = pa.schema(dict.fromkeys([_FILE, *keys, "item"], pa.string()) | dict.fromkeys(amounts, pa.float64()))
    table = by_file.mapInArrow(partial(_purchases, plan, schema), from_arrow_schema(schema))
    named: dict[str, Any] = {"transaction": keys, "item": "item", **amounts}
    frame = _gathered(table, replace(options, **named))
    return frame.withMetadata("items", {FROM_TEXT: True})


def _purchases(plan: ReadingPlan, schema: pa.Schema, batches: Batches) -> Iterator[pa.RecordBatch]:
    try:
        for (uri,), pieces in by_split(batches, n_keys=1):
            file = unquote(uri)
            runs = batched((join_lines(piece.column(0)) for piece in pieces), len, BLOCK_BYTES)
            content = (chunk for run in runs for chunk in InputFile(file, b"".join(run)).chunks(plan.options.encoding))
            for part in parse_file(file, content, plan):
                with about(file, part.locate):
                    yield pa.record_batch(_columns(part, plan), schema=schema)
    except ValueError as error:
        raise ValueError(BAD_DATA + " ".join(str(error).split()) + BAD_DATA) from None


def _columns(part: Part, plan: ReadingPlan) -> list[pa.Array]:
    """A row for each item, and one with a null item for each row of the file that has none."""
    options = plan.options
    batch = with_weight_column(with_folder_columns(part, plan), plan)
    rows = batch.rows
    lengths = np.diff(rows.indptr)
    owners = np.repeat(np.arange(len(rows)), np.maximum(lengths, 1))
    has_item = lengths[owners] > 0
    entries = pa.array(np.cumsum(has_item) - 1, mask=~has_item)

    keys = [batch.columns[ColumnUse(Role.transaction, name)] for name in options.keys]
    columns = [pa.repeat(part.file, len(owners)), *(pa.array(key).cast(pa.string()).take(owners) for key in keys)]
    columns.append(pa.array(rows.labels.tolist(), pa.string()).take(rows.items).take(entries))
    if options.probability is not None:
        probabilities = np.ones(len(rows.items)) if rows.probabilities is None else rows.probabilities
        columns.append(pa.array(probabilities).take(entries))
    return columns + [pa.array(each[owners]) for each in (quantities_of(batch, plan), rows.weights) if each is not None]
