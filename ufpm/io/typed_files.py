"""Files whose columns have types, as parts: Parquet, JSON and ARFF."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ufpm.core.labels import label_array
from ufpm.io.columns import Columns, as_list, is_string, value_type
from ufpm.io.entries import Entries
from ufpm.io.errors import BadRow, LayoutError, about, shown
from ufpm.io.files import partition_values
from ufpm.io.long import column_of_baskets, from_item_columns
from ufpm.io.matrix import from_wide
from ufpm.io.options import Options, column_positions, with_usual_columns
from ufpm.io.parts import Part
from ufpm.io.sources import HEAD_LINES
from ufpm.io.survey import Survey
from ufpm.io.threads import in_order
from ufpm.io.values import is_missing


class TypedFile(NamedTuple):
    name: str
    columns: list[str]
    basket_columns: list[str]
    index_columns: list[str]
    """Those that hold no items, unless an option says so."""
    batches: Callable[[list[str]], Iterator[Columns]]
    """Reads some of the columns, a block of rows at a time."""


class _TypedBatch(NamedTuple):
    file: str
    rows_before: int
    named: Columns
    """The columns that options name, under what they call them."""
    others: Columns


def complete_options(file: TypedFile, options: Options) -> Options:
    """The options, with the columns that they only implied."""
    if options.layout == "long" and not options.items:
        with about(file.name):
            return with_usual_columns(options, len(file.columns))
    return options


def typed_parts(files: Iterator[TypedFile], options: Options) -> Iterator[Part]:
    def convert(batch: _TypedBatch) -> Part:
        locate = partial(BadRow.locate, file=batch.file, lines_before=batch.rows_before)
        bad_row = None
        with about(batch.file):
            try:
                entries = _entries(batch, options)
            except BadRow as error:
                bad_row = error
        if bad_row is not None:
            raise locate(bad_row)
        columns = {name: batch.named[name] for name in [*options.keys, options.weight] if name in batch.named}
        if options.layout == "table":
            columns |= batch.others
        return Part(batch.file, batch.rows_before == 0, entries, columns, locate)

    widths = set()
    for part in in_order(convert, _batches(files, options)):
        if part.entries.by_position and part.entries.n_columns:
            widths.add(part.entries.n_columns)
        if len(widths) > 1:
            raise ValueError(f"{part.file}: its lists of scores are a matrix, but have the lengths {sorted(widths)}.")
        yield part


def _batches(files: Iterator[TypedFile], options: Options) -> Iterator[_TypedBatch]:
    first = None
    for file in files:
        with about(file.name):
            positions = column_positions(options, file.columns, list(partition_values(file.name)))
            named = {column: file.columns[at] for column, at in positions.items()}
            others = _other_columns(file, list(named.values()), options)
        first = first or (file.name, others)
        if set(others) != set(first[1]):
            raise ValueError(
                f"{file.name} has the columns {shown(others)}, but {first[0]} has {shown(first[1])}. Read them apart, "
                "and join them with Transactions.concatenate."
            )
        named = {column: name for column, name in named.items() if column not in options.dropped}
        rows_before = 0
        for batch in file.batches([*named.values(), *others]):
            by_option = {column: batch[name] for column, name in named.items()}
            yield _TypedBatch(file.name, rows_before, by_option, {name: batch[name] for name in others})
            rows_before += len(next(iter(batch.values())))


def _other_columns(file: TypedFile, named: Sequence[str], options: Options) -> list[str]:
    """The columns to read besides those that options name."""
    if options.items:
        return []
    free = [name for name in file.columns if name not in named and name not in file.index_columns]
    baskets = [name for name in free if name in file.basket_columns]
    if not free:
        raise ValueError("no column is left to hold items.")
    if not baskets or options.layout == "table":
        return free
    if len(baskets) > 1:
        raise LayoutError(f"the columns {baskets} could each hold the baskets.", [{"item": name} for name in baskets])
    return baskets


def _entries(batch: _TypedBatch, options: Options) -> Entries:
    """One transaction for each row."""
    if options.items:
        columns = [batch.named[name] for name in options.items]
        return from_item_columns(columns, batch.named.get(options.probability), options)
    columns = list(batch.others.values())
    n_rows = len(columns[0])
    if options.layout == "table":
        return Entries(np.zeros(n_rows + 1, np.int64), np.empty(0, np.int32), None, label_array([]))
    only_text = all(not isinstance(column, np.ndarray) and is_string(value_type(column)) for column in columns)
    holds_items = options.layout in ("baskets", "labels") or (only_text and bool(options.keys or options.item_sep))
    if column_of_baskets(columns[0]) or (holds_items and options.layout != "matrix"):
        return from_item_columns(columns, None, options)
    try:
        return from_wide(batch.others, n_rows, options.missing)
    except (BadRow, TypeError) as error:
        if batch.rows_before or (isinstance(error, BadRow) and error.remedies):
            raise
        raise _doubt(batch.others, options) from None


def _doubt(table: Columns, options: Options) -> LayoutError:
    """The readings of a table that is not a matrix, by what it would look like as text."""
    texts = [[_as_cell(value) for value in as_list(column[:HEAD_LINES])] for column in table.values()]
    survey = Survey([list(row) for row in zip(*texts, strict=True)], list(table), (), ",")
    readings = [
        reading if "item" in reading else {"layout": "baskets"} | reading for reading in survey.readings(options)
    ]
    return LayoutError(
        f"its columns {shown(list(table))} are neither one of lists nor a matrix of booleans and probabilities. For "
        'one row per purchase, name them with transaction= and item=. For categories and numbers, use layout="table".',
        [*readings, {"layout": "table"}],
    )


def _as_cell(value: Any) -> str:
    return "" if is_missing(value) else str(value)
