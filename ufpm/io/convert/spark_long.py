"""A long table in Spark. Spark gathers each transaction's rows, and its workers convert them as any other table."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ufpm.core.spark_frames import BAD_DATA, WEIGHT_COLUMN, sql_name
from ufpm.core.validation import check, one_of
from ufpm.io.convert.frames import from_frame
from ufpm.io.errors import BadRow
from ufpm.io.options import Options
from ufpm.io.transactions import Transactions

_ROWS = "ufpm_rows"
_NUMBER = "ufpm_transaction"


def from_long(frame: Any, options: Options) -> Any:
    """A lazy DataFrame with a row for each transaction: its key, ``items``, and its weight if it has one.

    ``items`` is an array of labels or, with probabilities, a map.
    """
    from pyspark.sql import functions
    from pyspark.sql.pandas.types import to_arrow_schema

    for option, column in options.columns:
        check(option, column, one_of(*frame.columns))
    check("missing", options.missing, one_of("error", "skip"), "The rows of a Spark DataFrame have no order.")

    cells = [column for column in options.used if column not in options.keys]
    rows = functions.expr(f"collect_list(struct({', '.join(map(sql_name, cells))})) AS {_ROWS}")
    keys = list(map(sql_name, options.keys))
    identified = frame.where(_has_id(frame, options.keys, options.missing))
    # Sorted, the transactions come in the same order each time, and so a seed gives the same samples.
    gathered = identified.groupBy(*keys).agg(rows).sortWithinPartitions(*keys)

    # Spark cannot hand Python a column with a dot in its name, so the keys go by position.
    schema = _schema(frame, options)
    convert = partial(_convert, options=replace(options, transaction=_NUMBER), schema=to_arrow_schema(schema))
    positions = [f"key_{position}" for position in range(len(keys))]
    return gathered.toDF(*positions, _ROWS).mapInArrow(convert, schema)


def _has_id(frame: Any, transaction: list[str], missing: str) -> Any:
    """A condition that keeps the rows with a whole key. Unless they are to be skipped, the others fail the query."""
    from pyspark.sql import functions

    types = dict(frame.dtypes)
    has_id = functions.lit(True)
    for name in transaction:
        column = functions.col(sql_name(name))
        has_id &= column.isNotNull()
        if types[name] == "string":
            has_id &= functions.trim(column) != ""
        elif types[name] in ("float", "double"):
            has_id &= ~functions.isnan(column)
    if missing == "skip":
        return has_id
    problem = f'A row has no value in {transaction}. Fill it in, or pass missing="skip" to leave such rows out.'
    return functions.assert_true(has_id, BAD_DATA + problem + BAD_DATA).isNull()


def _schema(frame: Any, options: Options) -> Any:
    from pyspark.sql.types import ArrayType, DoubleType, MapType, StructType

    label, *others = (frame.schema[name].dataType for name in options.items)
    if any(other != label for other in others):
        raise ValueError(f"The item columns {options.items} have different types. Cast them to one.")
    if isinstance(label, ArrayType):
        label = label.elementType
    schema = StructType()
    for name in options.keys:
        schema.add(name, frame.schema[name].dataType)
    schema.add("items", ArrayType(label) if options.probability is None else MapType(label, DoubleType()))
    if options.weight is not None:
        schema.add(WEIGHT_COLUMN, DoubleType())
    return schema


def _convert(batches: Iterator[pa.RecordBatch], options: Options, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    for batch in filter(len, batches):
        *keys, rows = batch.columns
        numbers = pc.list_parent_indices(rows)
        table = pa.Table.from_struct_array(rows.flatten()).append_column(_NUMBER, numbers)
        try:
            transactions = from_frame(table, options)
        except (ValueError, TypeError) as error:
            problem = str(error)
            if isinstance(error, BadRow):  # its place in this batch would tell the user nothing
                key = [column[numbers[error.row].as_py()].as_py() for column in keys]
                problem = f"In the transaction {', '.join(map(repr, key))}: {error.reason}"
            raise ValueError(BAD_DATA + problem + BAD_DATA) from None
        columns = [column.take(transactions.ids) for column in keys]
        columns.append(_items(transactions, schema.field("items").type))
        if options.weight is not None:
            columns.append(pa.array(transactions.weights, pa.float64()))
        yield pa.record_batch(columns, schema=schema)


def _items(transactions: Transactions, kind: pa.DataType) -> pa.Array:
    rows = transactions.rows
    is_map = pa.types.is_map(kind)
    labels = pa.array(transactions.labels.tolist(), kind.key_type if is_map else kind.value_type).take(rows.items)
    offsets = pa.array(rows.indptr, pa.int32())
    if not is_map:
        return pa.ListArray.from_arrays(offsets, labels, kind)
    probabilities = pa.repeat(1.0, len(labels)) if rows.probabilities is None else pa.array(rows.probabilities)
    return pa.MapArray.from_arrays(offsets, labels, probabilities, kind)
