"""Columns that have types, whether of a file, a data frame or a cluster's block, as one transaction for each row."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ufpm.core.labels import as_text, label_array
from ufpm.io.columns import Column, as_list, encode_column
from ufpm.io.convert.casting import numbers_of
from ufpm.io.convert.entries import RawEntries, row_by_row, tidy
from ufpm.io.convert.lists import from_lists, holds_baskets
from ufpm.io.convert.matrix import from_wide, presence
from ufpm.io.convert.objects import from_objects, is_basket
from ufpm.io.convert.text_items import from_cells_of_text
from ufpm.io.options import Options
from ufpm.io.plan import ColumnUse, ReadingPlan, Role
from ufpm.io.transactions import Transactions
from ufpm.io.values import is_missing

Columns = dict[ColumnUse, Column]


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
    """One transaction for each row. They are empty where the items are still among the `columns`."""
    columns: Columns
    """Those that the plan keeps whole."""
    lines: np.ndarray | None = None
    """In text, the line on which each row starts."""
    n_lines: int = 0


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
    if plan.layout == "table":
        rows = Transactions(np.zeros(len(columns[0]) + 1, np.int64), np.empty(0, np.int32), None, label_array([]))
    elif plan.layout == "matrix":
        rows = _from_matrix(_having(Role.presence, used), plan.names_of(Role.presence), plan.options)
    else:
        rows = from_item_columns(used, plan)
    return Batch(rows, {use: column for use, column in used if use.role in plan.whole_roles})


def _having(role: Role, used: Collection[tuple[ColumnUse, Column]]) -> list[Column]:
    return [column for use, column in used if use.role == role]


def _from_matrix(columns: list[Column], names: list[Any], options: Options) -> Transactions:
    if options.has_marks:
        encoded = zip(map(encode_column, columns), names, strict=True)
        columns = [presence(codes[:, None], as_list(cells), [name], options)[:, 0] for (codes, cells), name in encoded]
    return from_wide(names, columns, options)


def from_item_columns(used: Collection[tuple[ColumnUse, Column]], plan: ReadingPlan) -> Transactions:
    """A transaction of each row's items, with any probability that another column gives them."""
    options = plan.options
    columns = _having(Role.item, used)
    probabilities = _having(Role.probability, used)
    if len(columns) == 1 and column_of_baskets(columns[0]):
        if probabilities:
            raise ValueError("probability= goes with a column of single items, but this one holds whole baskets.")
        rows = from_baskets(columns[0], options)
        if not plan.trims_labels or rows.labels.dtype != object:
            return rows
        raw = RawEntries(rows.indptr, rows.items, rows.labels.tolist(), rows.probabilities)
        trimmed = raw.trimmed()
        return rows if trimmed is raw else tidy(trimmed, options.repeats)

    raw = row_by_row([(codes, as_list(distinct)) for codes, distinct in map(encode_column, columns)])
    if probabilities:
        raw = raw.with_row_probabilities(numbers_of(probabilities[0], options.probability, plan))
    if not plan.labels_are_text:
        return tidy(raw.trimmed(), options.repeats, options.missing)
    if plan.dialect is None:
        raw = raw.relabelled(["" if is_missing(cell) else as_text(cell) for cell in raw.labels])
    if plan.nesting == "separated":
        raw = _separated(raw, str(options.item_sep))
    return from_cells_of_text(raw, plan)


def from_baskets(column: Column, options: Options) -> Transactions:
    """The transactions in a column whose values are whole baskets."""
    if isinstance(column, np.ndarray):
        return from_objects(column, integers_are_labels=True, missing=options.missing)
    return from_lists(column, options.repeats, options.missing)


def _separated(raw: RawEntries, item_sep: str) -> RawEntries:
    cells = pa.array(raw.labels, pa.large_string())
    pieces = from_lists(pc.utf8_split_whitespace(cells) if item_sep == " " else pc.split_pattern(cells, item_sep))
    return raw.expanded(pieces.indptr, pieces.items, pieces.labels.tolist())
