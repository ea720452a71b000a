"""Parquet files, read a record batch at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from ufpm.core.threads import allowed_threads
from ufpm.io.columns import Column, without_extension
from ufpm.io.convert.lists import holds_baskets
from ufpm.io.convert.tables import TypedTable
from ufpm.io.files.sources import InputFile

_BATCH_VALUES = 2**20


def open_parquet(source: InputFile) -> TypedTable:
    with _opened(source) as file:
        schema = file.schema_arrow
    metadata = schema.pandas_metadata or {}
    described = metadata.get("columns", [])
    # Parquet itself remembers only the categorical columns of strings.
    categorical = {column["field_name"] for column in described if column["pandas_type"] == "categorical"}
    if any(column["numpy_type"].startswith(("period", "interval")) for column in described):
        import pandas.core.arrays.arrow.extension_types as _  # noqa: F401  # without which Arrow gives only their storage

    def typed(column: pa.Array, name: str) -> Column:
        column = without_extension(column)
        return column.dictionary_encode() if name in categorical and not pa.types.is_nested(column.type) else column

    def batches(positions: list[int], n_rows: int | None) -> Iterator[list[Column]]:
        names = [schema.names[position] for position in positions]
        with _opened(source) as file:
            batch_rows = n_rows or _rows_per_batch(file.metadata)
            for batch in file.iter_batches(batch_rows, columns=names, use_threads=allowed_threads() > 1):
                yield [typed(batch[name], name) for name in names]

    baskets = [field.name for field in schema if holds_baskets(field.type)]
    return TypedTable(schema.names, baskets, batches, metadata.get("index_columns", []))


def _rows_per_batch(metadata: Any) -> int:
    """As many as hold `_BATCH_VALUES`, however long their lists are."""
    if metadata.num_rows == 0:
        return 1
    group = metadata.row_group(0)
    n_values = sum(group.column(column).num_values for column in range(group.num_columns))
    return max(_BATCH_VALUES * group.num_rows // max(n_values, 1), 2**10)


@contextmanager
def _opened(source: InputFile) -> Iterator[Any]:
    import pyarrow.parquet as pq

    where = source.name if source.content is None else pa.BufferReader(source.content)
    try:
        with pq.ParquetFile(where, pre_buffer=False, buffer_size=2**20) as file:
            yield file
    except (pa.ArrowInvalid, OSError) as error:
        raise ValueError(f"it is cut off or damaged ({error}).") from None
