"""Itemsets and rules as CSV, JSON Lines and Parquet files."""

import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np
import pyarrow as pa

from ufpm import _kernels
from ufpm.core.rows import Rows
from ufpm.io.threads import in_order
from ufpm.results.sets import Sets, encodable, quoted
from ufpm.results.table import Table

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


def write_csv(table: Table, file: BinaryIO) -> None:
    """A set is one cell, such as ``{milk, "salt, coarse"}``. The brace keeps a spreadsheet from seeing a formula."""
    spelling = _kernels.Spelling(
        after_whole_number="",
        not_a_number="nan",
        infinity="inf",
        negative_infinity="-inf",
        between_labels=", ",
        labels=[quoted(label).replace('"', '""') for label in table.labels.tolist()],
    )
    names = list(table[:0].columns())
    file.write(f"{','.join(names)}\n".encode())
    before_cells = ["," if position else "" for position in range(len(names))]
    _write_lines(table, file, spelling, before_cells, around_sets=('"{', '}"'), line_end="\n")


def write_json_lines(table: Table, file: BinaryIO) -> None:
    encode = json.JSONEncoder(ensure_ascii=False, default=str).encode
    spelling = _kernels.Spelling(
        after_whole_number=".0",  # so that readers give a column one type
        not_a_number="null",
        infinity="null",  # JSON has none, and it is the conviction of a certain rule
        negative_infinity="null",
        between_labels=", ",
        labels=[encodable(encode(label)) for label in table.labels.tolist()],
    )
    first, *others = table[:0].columns()
    before_cells = [f'{{"{first}": ', *(f', "{name}": ' for name in others)]
    _write_lines(table, file, spelling, before_cells, around_sets=("[", "]"), line_end="}\n")


def _write_lines(
    table: Table,
    file: BinaryIO,
    spelling: _kernels.Spelling,
    before_cells: list[str],
    around_sets: tuple[str, str],
    line_end: str,
) -> None:
    opening, closing = around_sets
    after_cells = [""] * (len(before_cells) - 1) + [line_end]

    def lines(batch: Table) -> np.ndarray:
        columns: list[tuple[str, np.ndarray | Rows, str]] = []
        for before, cells, after in zip(before_cells, batch.columns().values(), after_cells, strict=True):
            if isinstance(cells, Sets):
                columns.append((before + opening, Rows(cells.indptr, cells.items, None), closing + after))
            else:
                columns.append((before, cells, after))
        return _kernels.lines(spelling, len(batch), columns)

    for text in in_order(lines, table.batches(_LINES_PER_BATCH)):
        file.write(text.data)


def write_parquet(table: Table, file: BinaryIO) -> None:
    with parquet_writer(file, table[:0].to_arrow().schema) as writer:
        for batch in in_order(Table.to_arrow, table.batches()):
            writer.write_table(batch)


def parquet_writer(file: BinaryIO, schema: pa.Schema) -> "pq.ParquetWriter":
    import pyarrow.parquet as pq

    # The lowest and highest label of a page cost a comparison for each entry, and help no reader of sets.
    numbers = [field.name for field in schema if pa.types.is_floating(field.type)]
    return pq.ParquetWriter(file, schema, compression="zstd", write_statistics=numbers, write_page_checksum=True)
