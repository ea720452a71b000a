"""Files whose columns have types: Parquet, JSON and ARFF."""

from collections.abc import Iterable, Iterator
from functools import partial

from ufpm.core.threads import in_order
from ufpm.io.columns import Column
from ufpm.io.convert.parts import Part
from ufpm.io.convert.tables import TypedTable, convert_columns
from ufpm.io.errors import BadRow, about
from ufpm.io.files.arff import open_arff
from ufpm.io.files.json_files import open_json
from ufpm.io.files.listing import partition_values
from ufpm.io.files.parquet import open_parquet
from ufpm.io.files.sources import InputFile, clean
from ufpm.io.options import Options
from ufpm.io.plan import ReadingPlan, Role

_FileBatch = tuple[str, int, list[Column], ReadingPlan]
"""A file, the number of its rows before these, their columns and its plan."""


def open_table(source: InputFile, kind: str, options: Options) -> TypedTable | None:
    """None if the file has neither rows nor columns."""
    content = b"" if kind == "parquet" else b"".join(source.chunks(options.encoding))
    with about(source.name):
        if kind == "parquet":
            return open_parquet(source)
        if kind == "json":
            return open_json(clean(content), source.name, options)
        return open_arff(clean(content).decode(), options)


def table_parts(files: Iterable[tuple[str, TypedTable, ReadingPlan]]) -> Iterator[Part]:
    """The parts of files that each come with their name and their plan."""
    return in_order(_convert, _batches(files))


def _batches(files: Iterable[tuple[str, TypedTable, ReadingPlan]]) -> Iterator[_FileBatch]:
    for file, table, plan in files:
        rows_before = 0
        with about(file):
            for columns in table.batches([at for at, use in enumerate(plan.columns) if use.role != Role.drop], None):
                yield file, rows_before, columns, plan
                rows_before += len(columns[0])


def _convert(batch: _FileBatch) -> Part:
    file, rows_before, columns, plan = batch
    locate = partial(BadRow.locate, file=file, lines_before=rows_before)
    with about(file, locate):
        return Part(convert_columns(columns, plan), file, rows_before == 0, partition_values(file), locate)
