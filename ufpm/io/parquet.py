"""Parquet files: a column of baskets, a matrix or a long table."""

import os

import pyarrow as pa

from ufpm.io.arrow import basket_column, from_arrow
from ufpm.io.entries import BadRow
from ufpm.io.transactions import Transactions


def is_parquet(file: str) -> bool:
    """Whether a local file is Parquet, whatever its name."""
    if not os.path.isfile(file):
        return False
    with open(file, "rb") as data:
        return starts_as_parquet(data.read(5))


def starts_as_parquet(start: bytes) -> bool:
    return start[:4] == b"PAR1" and start[4:5] < b" " and start[4:5] not in b"\t\r\n"  # PAR1 is also a gene


def read_parquet(
    files: list[str], layout: str, transaction: str | None, item: str | None, probability: str | None
) -> Transactions:
    """The transactions in Parquet files."""
    tables = [_read_table(file) for file in files]
    try:
        return _convert(pa.concat_tables(tables, promote_options="permissive"), layout, transaction, item, probability)
    except BadRow as error:
        rows_before = 0
        for file, table in zip(files, tables, strict=True):
            if error.row < rows_before + len(table):
                raise error.locate(file, -rows_before) from None
            rows_before += len(table)
        raise
    except (ValueError, TypeError) as error:
        others = " and the files after it" if len(files) > 1 else ""
        raise ValueError(f"{files[0]}{others}: {error}") from None


def _read_table(file: str) -> pa.Table:
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(file) as source:
            return source.read()
    except (pa.ArrowInvalid, OSError) as error:
        raise ValueError(f"{file} is cut off or damaged, or is not Parquet like the other files ({error}).") from None


def _convert(
    table: pa.Table, layout: str, transaction: str | None, item: str | None, probability: str | None
) -> Transactions:
    from ufpm.io.frames import from_long_frame, from_table

    if layout == "long":
        return from_long_frame(table, transaction, item, probability)
    if layout != "matrix" and (column := basket_column(table.schema)) is not None:
        return from_arrow(table[column])
    if layout not in ("auto", "matrix"):
        raise ValueError(f"baskets need a column of lists or maps, but {table.column_names} has none.")
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    try:
        return from_table(table.select([name for name in table.column_names if name not in [*index, transaction]]))
    except ValueError as error:
        raise ValueError(
            f"{error} To read a file of purchases, name its columns with transaction= and item=."
        ) from None
