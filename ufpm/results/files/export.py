"""Result tables as CSV, JSON Lines and Parquet files."""

import os
import secrets
import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Protocol, Self

import numpy as np
import pyarrow as pa

from ufpm.core.lines import Choices, LineFormat, csv_cell, csv_format, json_format
from ufpm.core.rows import Rows
from ufpm.core.signals import unwinding_on_sigterm
from ufpm.core.threads import in_order
from ufpm.results.sets import Categories, ResultColumn, ResultColumns, Sets

if TYPE_CHECKING:
    import pyarrow.parquet as pq

_LINES_PER_BATCH = 2**13  # so that their text is still in the cache when it is written

# The endings by which people and programs choose how to open a file.
_TEXT_SUFFIXES = {".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".html", ".htm", ".xml", ".md", ".yaml", ".yml"}
_TABLE_SUFFIXES = {".parquet", ".xlsx", ".xlsm", ".xls", ".ods", ".arrow", ".feather", ".orc", ".avro", ".sqlite"}
_OBJECT_SUFFIXES = {".pkl", ".pickle", ".joblib", ".npy", ".npz", ".h5"}
_PICTURE_SUFFIXES = {".png", ".jpg", ".jpeg", ".svg", ".pdf"}
_COMPRESSED_SUFFIXES = {".gz", ".bz2", ".xz", ".zst", ".zip"}
_KNOWN_SUFFIXES = _TEXT_SUFFIXES | _TABLE_SUFFIXES | _OBJECT_SUFFIXES | _PICTURE_SUFFIXES | _COMPRESSED_SUFFIXES


class Exportable(Protocol):
    """What the writers need of a `ResultTable`."""

    def __len__(self) -> int: ...

    def __getitem__(self, rows: slice) -> Self: ...

    def to_arrow(self) -> pa.Table: ...

    def _columns(self) -> ResultColumns: ...

    def _batches(self, n_rows: int | None = None) -> Iterator[Self]: ...


def check_name(path: str | os.PathLike[str], what_is_written: str, own_suffixes: Collection[str]) -> None:
    """Refuse a name that promises another format. The first of `own_suffixes` is the one to advise."""
    suffix = Path(path).suffix.lower()
    if suffix in _KNOWN_SUFFIXES and suffix not in own_suffixes:
        raise ValueError(
            f"{what_is_written}, so the name {path} would mislead. End it in {next(iter(own_suffixes))}, or choose "
            "the to_ method for the format that you want."
        )


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole. An error names `path`, not the draft.

    A pipe or a device has no contents to protect, and must stay what it is, so it is written to directly.
    """
    named = Path(path).expanduser()
    try:
        with named.open("wb") if named.exists() and not named.is_file() else _draft_of(named) as file:
            yield file
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


@contextmanager
def _draft_of(path: Path) -> Iterator[BinaryIO]:
    target = path.resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: the folder {target.parent} does not exist.")
    draft = target.with_name(f".ufpm-{secrets.token_hex(8)}")
    with unwinding_on_sigterm():
        try:
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                yield file
            draft.replace(target)
        finally:
            with suppress(OSError):  # it is gone, or could never be made
                draft.unlink()


def write_csv(table: Exportable, file: BinaryIO) -> None:
    header = ",".join(map(csv_cell, table[:0]._columns()))
    file.write(f"{header}\n".encode())
    _write_lines(table, file, csv_format)


def write_json_lines(table: Exportable, file: BinaryIO) -> None:
    _write_lines(table, file, json_format)


def _write_lines(table: Exportable, file: BinaryIO, make_format: Callable[..., LineFormat]) -> None:
    no_rows = table[:0]._columns()
    labels: list[object] = []
    values: list[object] = []  # of all the columns of categories, end to end
    first_values = {}
    for name, cells in no_rows.items():
        if isinstance(cells, Sets):
            labels = cells.labels.tolist()
        if isinstance(cells, Categories):
            first_values[name] = len(values)
            values += cells.values.tolist()
    line_format = make_format(list(no_rows), labels, values)

    def writable(name: str, cells: ResultColumn) -> np.ndarray | Rows | Choices:
        if isinstance(cells, Categories):
            return Choices(cells.positions + first_values[name])
        return cells.rows if isinstance(cells, Sets) else np.ascontiguousarray(cells, float)

    def text_of(batch: Exportable) -> memoryview:
        return line_format.lines([writable(name, cells) for name, cells in batch._columns().items()], len(batch))

    file.writelines(in_order(text_of, table._batches(_LINES_PER_BATCH)))


def write_parquet(table: Exportable, file: BinaryIO) -> None:
    with parquet_writer(file, table[:0].to_arrow().schema) as writer:
        for batch in in_order(lambda rows: rows.to_arrow(), table._batches()):
            writer.write_table(batch)


def parquet_writer(file: BinaryIO, schema: pa.Schema) -> "pq.ParquetWriter":
    import pyarrow.parquet as pq

    # Statistics are kept for numbers only. For sets they would cost a comparison for each label, and help no query.
    numbers = [field.name for field in schema if pa.types.is_floating(field.type)]
    # Most measures have too many values for a dictionary to pay for its look-ups.
    others = [field for field in schema if field.name not in numbers]
    encoded = [f"{field.name}.list.element" if pa.types.is_list(field.type) else field.name for field in others]
    return pq.ParquetWriter(
        file, schema, compression="zstd", use_dictionary=encoded, write_statistics=numbers, write_page_checksum=True
    )
