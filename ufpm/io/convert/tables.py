"""Columns that have types, whether of a file, a data frame or a cluster's block, as one transaction for each row."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ufpm.core.labels import as_text, label_array
from ufpm.io.columns import Column, as_list, encode_column, relabel
from ufpm.io.convert.casting import numbers_of
from ufpm.io.convert.entries import tidy
from ufpm.io.convert.lists import from_lists, holds_baskets
from ufpm.io.convert.matrix import from_wide, presence
from ufpm.io.convert.objects import from_objects, is_basket
from ufpm.io.convert.text_items import RawEntries, from_cells_of_text
from ufpm.io.options import Options
from ufpm.io.plan import WHOLE_COLUMN_ROLES, ColumnUse, ReadingPlan, Role
from ufpm.io.transactions import Transactions
from ufpm.io.values import is_missing


class TypedTable(NamedTuple):
    """A file whose columns have types."""

    names: list[str]
    basket_columns: Collection[str]
    batches: Callable[[list[int], int | None], Iterator[list[Column]]]
    """Reads the columns at some positions, a block of rows at a time. It may be told how few rows will do."""
    index_columns: Collection[str] = ()
    """Those that hold no items, unless an option says so."""
    weight_column: str | None = None


class Batch(NamedTuple):
    """Consecutive rows of any source."""

    rows: Transactions
    """One transaction for each row. Those of ``layout="table"`` are empty until all rows are known."""
    columns: dict[ColumnUse, Column]
    """Those whose role is among the `WHOLE_COLUMN_ROLES`."""


def table_in_memory(columns: Mapping[str, Column]) -> TypedTable:
    values = list(columns.values())
    baskets = [name for name, column in columns.items() if column_of_baskets(column)]
    return TypedTable(list(columns), baskets, lambda positions, _: iter([[values[at] for at in positions]]))


def column_of_baskets(column: Column) -> bool:
    """Whether each value is a whole transaction. A tuple may be a label, so it is not taken for one."""
    if isinstance(column, np.ndarray):
        first = next((value for value in column if is_basket(value) or not is_missing(value)), None)
        return is_basket(first) and not isinstance(first, tuple | frozenset)
    return holds_baskets(column.type)


def convert_columns(columns: Sequence[Column], plan: ReadingPlan) -> Batch:
    """Convert the columns of the plan, less those that it drops."""
    used = list(zip((use for use in plan.columns if use.role != Role.drop), columns, strict=True))

    def having(role: Role) -> list[Column]:
        return [column for use, column in used if use.role == role]

    if plan.layout == "table":
        rows = Transactions(np.zeros(len(columns[0]) + 1, np.int64), np.empty(0, np.int32), None, label_array([]))
    elif plan.layout == "matrix":
        rows = _from_matrix(having(Role.presence), plan.names_of(Role.presence), plan.options)
    else:
        rows = _from_item_columns(having(Role.item), having(Role.probability), plan)
    return Batch(rows, {use: column for use, column in used if use.role in WHOLE_COLUMN_ROLES})


def _from_matrix(columns: list[Column], names: list[Any], options: Options) -> Transactions:
    if options.has_marks:
        encoded = zip(map(encode_column, columns), names, strict=True)
        columns = [presence(codes[:, None], as_list(cells), [name], options)[:, 0] for (codes, cells), name in encoded]
    return from_wide(names, columns, options)


def _from_item_columns(columns: list[Column], probabilities: list[Column], plan: ReadingPlan) -> Transactions:
    options = plan.options
    if len(columns) == 1 and column_of_baskets(columns[0]):
        if probabilities:
            raise ValueError("probability= goes with a column of single items, but this one holds whole baskets.")
        if isinstance(columns[0], np.ndarray):
            rows = from_objects(columns[0], integers_are_labels=True, missing=options.missing)
        else:
            rows = from_lists(columns[0], options.repeats, options.missing)
        if not plan.trims_labels or rows.labels.dtype != object:
            return rows
        raw = RawEntries(rows.indptr, rows.items, rows.labels.tolist(), rows.probabilities)
        trimmed = _trimmed(raw)
        return rows if trimmed is raw else tidy(*trimmed, options.repeats)

    raw = _row_by_row(columns)
    if plan.nesting != "none":
        raw = raw.relabelled(["" if is_missing(cell) else as_text(cell) for cell in raw.labels])
    if plan.nesting == "separated":
        raw = _separated(raw, str(options.item_sep))
    if probabilities:
        stated = numbers_of(probabilities[0], options.probability, plan)
        raw = raw._replace(probabilities=np.repeat(stated, np.diff(raw.indptr)))
    if plan.nesting != "none":
        return replace(from_cells_of_text(raw, plan), from_text=True)
    return tidy(*_trimmed(raw), options.repeats, options.missing)


def _trimmed(raw: RawEntries) -> RawEntries:
    """Exports pad their cells, and a table must give the same items whether or not it went through a text file."""
    return raw.relabelled([as_text(label) if isinstance(label, str) else label for label in raw.labels])


def _separated(raw: RawEntries, item_sep: str) -> RawEntries:
    cells = pa.array(raw.labels, pa.large_string())
    split = pc.utf8_split_whitespace(cells) if item_sep == " " else pc.split_pattern(cells, item_sep)
    pieces = from_lists(split)[raw.items]
    return _trimmed(RawEntries(pieces.indptr[raw.indptr], pieces.items, pieces.labels.tolist()))


def _row_by_row(columns: Sequence[Column]) -> RawEntries:
    """Every cell of the columns as an entry of its row."""
    codes = []
    values: list[Any] = []
    for column in columns:
        own_codes, distinct = encode_column(column)
        codes.append(own_codes + len(values) if values else own_codes)
        values += as_list(distinct)
    items = codes[0]
    if len(columns) > 1:
        items, values = relabel(np.stack(codes, axis=1).ravel(), values)
    return RawEntries(np.arange(0, len(items) + 1, len(columns)), items, values)
