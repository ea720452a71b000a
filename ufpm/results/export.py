"""Itemsets and rules as CSV, JSON Lines and Parquet files."""

import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from ufpm.results.sets import Sets
from ufpm.results.table import Table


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


def write_csv(table: Table, file: BinaryIO) -> None:
    from pyarrow import csv

    header = ",".join(table[:0].columns())
    file.write(f"{header}\n".encode())
    for batch in table.batches():
        columns = {name: cells.texts() if isinstance(cells, Sets) else cells for name, cells in batch.columns().items()}
        sink = pa.BufferOutputStream()
        csv.write_csv(pa.table(columns), sink, csv.WriteOptions(include_header=False))
        file.write(sink.getvalue())


def write_json_lines(table: Table, file: BinaryIO) -> None:
    encode = json.JSONEncoder(ensure_ascii=False, default=str).encode
    for batch in table.batches():
        columns = batch.columns()
        rows = zip(*map(_json_cells, columns.values()), strict=True)
        lines = (encode(dict(zip(columns, row, strict=True))) + "\n" for row in rows)
        file.write("".join(lines).encode())


def _json_cells(column: np.ndarray | Sets) -> Any:
    if isinstance(column, Sets):
        return column.lists()
    return np.ma.masked_invalid(column).tolist()  # JSON has no infinity, which is the conviction of a certain rule


def write_parquet(table: Table, file: BinaryIO) -> None:
    import pyarrow.parquet as pq

    with pq.ParquetWriter(file, table[:0].to_arrow().schema, compression="zstd") as writer:
        for batch in table.batches():
            writer.write_table(batch.to_arrow())
