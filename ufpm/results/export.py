"""Itemsets and rules as CSV, JSON Lines and Parquet files."""

import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from ufpm.results.table import Sets, Table


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole."""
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
    finally:
        draft.unlink(missing_ok=True)


def write_csv(table: Table, file: BinaryIO) -> None:
    from pyarrow import csv

    file.write(",".join(table[:0]._columns()).encode() + b"\n")
    for batch in table._batches():
        columns = {
            name: cells.texts() if isinstance(cells, Sets) else cells for name, cells in batch._columns().items()
        }
        sink = pa.BufferOutputStream()
        csv.write_csv(pa.table(columns), sink, csv.WriteOptions(include_header=False))
        file.write(sink.getvalue())


def write_json_lines(table: Table, file: BinaryIO) -> None:
    encode = json.JSONEncoder(ensure_ascii=False, default=str).encode
    for batch in table._batches():
        # JSON has no infinity, which is the conviction of a certain rule.
        columns = {
            name: cells.lists() if isinstance(cells, Sets) else np.ma.masked_invalid(cells).tolist()
            for name, cells in batch._columns().items()
        }
        rows = zip(*columns.values(), strict=True)
        file.write("".join(encode(dict(zip(columns, row, strict=True))) + "\n" for row in rows).encode())


def write_parquet(table: Table, file: BinaryIO) -> None:
    import pyarrow.parquet as pq

    with pq.ParquetWriter(file, table[:0].to_arrow().schema, compression="zstd") as writer:
        for batch in table._batches():
            writer.write_table(batch.to_arrow())
