"""Files whose columns have types: Parquet, JSON and ARFF."""

from collections.abc import Iterator
from functools import partial

from ufpm.io.convert.parts import Block
from ufpm.io.convert.tables import TypedTable, convert_columns
from ufpm.io.errors import about
from ufpm.io.files.arff import open_arff
from ufpm.io.files.json_files import open_json
from ufpm.io.files.listing import partition_values
from ufpm.io.files.parquet import open_parquet
from ufpm.io.files.sources import InputFile, clean
from ufpm.io.options import Options
from ufpm.io.plan import ReadingPlan, Role


def open_table(source: InputFile, kind: str, options: Options) -> TypedTable | None:
    """None if the file has neither rows nor columns."""
    content = b"" if kind == "parquet" else b"".join(source.chunks(options.encoding))
    with about(source.name):
        if kind == "parquet":
            return open_parquet(source)
        if kind == "json":
            return open_json(clean(content), source.name, options)
        return open_arff(clean(content).decode(), options)


def table_blocks(file: str, table: TypedTable, plan: ReadingPlan) -> Iterator[Block]:
    positions = [position for position, use in enumerate(plan.columns) if use.role != Role.drop]
    with about(file):
        for number, columns in enumerate(table.batches(positions, None)):
            yield Block(file, partition_values(file), number == 0, partial(convert_columns, columns, plan))
