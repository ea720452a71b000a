"""Parquet files, read a record batch at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from ufpm.io.columns import Columns
from ufpm.io.lists import holds_baskets
from ufpm.io.sources import InputFile, kind_of_start
from ufpm.io.threads import allowed_threads
from ufpm.io.typed_files import TypedFile

_BATCH_VALUES = 2**20


def starts_as_parquet(start: bytes) -> bool:
    return kind_of_start(start) == "parquet"


def open_parquet(source: InputFile) -> TypedFile:
    def batches(names: list[str]) -> Iterator[Columns]:
        with _opened(source) as file:
            use_threads = allowed_threads() > 1
            for batch in file.iter_batches(_rows_per_batch(file.metadata), columns=names, use_threads=use_threads):
                yield {name: batch[name] for name in names}

    with _opened(source) as file:
        schema = file.schema_arrow
    baskets = [field.name for field in schema if holds_baskets(field.type)]
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    return TypedFile(source.name, schema.names, baskets, index, batches)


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
        raise ValueError(f"{source.name} is cut off or damaged ({error}).") from None
