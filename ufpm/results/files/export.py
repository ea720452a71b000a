"""Itemsets and rules as CSV, JSON Lines and Parquet files."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import pyarrow as pa

from ufpm.core.lines import LineFormat, csv_format, json_format
from ufpm.io.threads import in_order
from ufpm.results.sets import Sets
from ufpm.results.trie_table import TrieTable

if TYPE_CHECKING:
    import pyarrow.parquet as pq

_LINES_PER_BATCH = 2**13  # so that their text is still in the cache when it is written


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole. An error names `path`, not the draft."""
    target = Path(path).expanduser().resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: the folder {target.parent} does not exist.")
    draft = target.with_name(f".ufpm-{secrets.token_hex(8)}")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
        draft.replace(target)
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        with suppress(OSError):  # it is gone, or could never be made
            draft.unlink()


def write_csv(table: TrieTable, file: BinaryIO) -> None:
    names = list(table[:0]._columns())
    file.write(f"{','.join(names)}\n".encode())
    _write_lines(table, file, csv_format(names, table.labels.tolist()))


def write_json_lines(table: TrieTable, file: BinaryIO) -> None:
    names = list(table[:0]._columns())
    _write_lines(table, file, json_format(names, table.labels.tolist()))


def _write_lines(table: TrieTable, file: BinaryIO, line_format: LineFormat) -> None:
    def text_of(batch: TrieTable) -> memoryview:
        columns = [cells.rows if isinstance(cells, Sets) else cells for cells in batch._columns().values()]
        return line_format.lines(columns, len(batch))

    file.writelines(in_order(text_of, table._batches(_LINES_PER_BATCH)))


def write_parquet(table: TrieTable, file: BinaryIO) -> None:
    with parquet_writer(file, table[:0].to_arrow().schema) as writer:
        for batch in in_order(TrieTable.to_arrow, table._batches()):
            writer.write_table(batch)


def parquet_writer(file: BinaryIO, schema: pa.Schema) -> "pq.ParquetWriter":
    import pyarrow.parquet as pq

    # The lowest and highest label of a page cost a comparison for each entry, and help no reader of sets.
    numbers = [field.name for field in schema if pa.types.is_floating(field.type)]
    return pq.ParquetWriter(file, schema, compression="zstd", write_statistics=numbers, write_page_checksum=True)
