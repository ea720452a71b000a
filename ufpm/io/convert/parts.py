"""How the batches of rows that any source yields become the transactions."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ufpm.core.alignment import first_bad_weight
from ufpm.core.labels import label_array, shown, typed_labels
from ufpm.core.rows import offsets
from ufpm.core.threads import in_order
from ufpm.io.columns import coded_column, join_columns, relabel
from ufpm.io.convert.casting import numbers_of, typed_ids, typed_values
from ufpm.io.convert.categories import from_categories
from ufpm.io.convert.entries import row_of
from ufpm.io.convert.joining import collect
from ufpm.io.convert.long import gather
from ufpm.io.convert.tables import Batch, Columns, from_item_columns
from ufpm.io.errors import BadRow, about
from ufpm.io.plan import ColumnUse, ReadingPlan, Role
from ufpm.io.transactions import Transactions


class Block(NamedTuple):
    """Consecutive rows of one file, still to be converted."""

    file: str
    folders: Mapping[str, str]
    """The columns that the file's folders give, as ``store=3/`` does."""
    starts_file: bool
    convert: Callable[[], Batch]


class Part(NamedTuple):
    """A block once it is converted."""

    batch: Batch
    file: str
    folders: Mapping[str, str]
    lines_before: int
    """Or rows, in a file that has no lines."""
    locate: Callable[[BadRow], ValueError]
    """The user's error for one of these rows."""


def converted(blocks: Iterable[Block]) -> Iterator[Part]:
    """The blocks, converted on threads."""
    lines_before = 0
    for block, batch in in_order(_attempt, blocks):
        if block.starts_file:
            lines_before = 0
        if isinstance(batch, BadRow):
            raise batch.locate(block.file, lines_before)
        locate = partial(_locate, block.file, lines_before, batch.lines)
        yield Part(batch, block.file, block.folders, lines_before, locate)
        lines_before += len(batch.rows) if batch.lines is None else batch.n_lines


def _attempt(block: Block) -> tuple[Block, Batch | BadRow]:
    with about(block.file):
        try:
            return block, block.convert()
        except BadRow as error:  # only the lines before it, once they are counted, give its line
            return block, error


def _locate(file: str, lines_before: int, lines: np.ndarray | None, error: BadRow) -> ValueError:
    return (error if lines is None else error.at(lines[error.row], "")).locate(file, lines_before)


def join_parts(parts: Iterable[Part], plan: ReadingPlan, name: str, spill: bool) -> tuple[Transactions, Columns]:
    """The transactions of the parts, and the whole columns of which they were made."""
    if not plan.options.keys and plan.layout != "table":
        return _joined_rows((_weighted(part, plan) for part in parts), plan, spill), {}
    filled = [part._replace(batch=with_folder_columns(part, plan)) for part in parts if len(part.batch.rows)]
    if not filled:
        return collect([], spill=False), {}
    first_rows = offsets([len(part.batch.rows) for part in filled])
    file_starts = [
        int(first_rows[number])
        for number, (above, part) in enumerate(pairwise(filled), 1)
        if part.file != above.file or part.lines_before <= above.lines_before
    ]
    locators = [part.locate for part in filled]

    def locate(error: BadRow) -> ValueError:
        number = row_of(error.row, first_rows)
        return locators[number](error.at(error.row - first_rows[number]))

    with about(name, locate):
        columns = _whole_columns(filled, plan)
        if plan.items_wait:
            rows = _with_typed_labels(from_item_columns(columns.items(), plan))
        else:
            rows = _joined_rows(filled, plan, spill=False)
        del filled  # whose rows would else take memory while their copy is gathered
        return complete(Batch(rows, columns), plan, file_starts), columns


def _weighted(part: Part, plan: ReadingPlan) -> Part:
    with about(part.file, part.locate):
        return part._replace(batch=with_weight_column(with_folder_columns(part, plan), plan))


def _joined_rows(parts: Iterable[Part], plan: ReadingPlan, spill: bool) -> Transactions:
    label_types = set()
    widths = set()

    def checked(part: Part) -> Transactions:
        rows = part.batch.rows
        if len(rows.labels):
            label_types.add(rows.labels.dtype)
        if rows.by_position and rows.n_columns:
            widths.add(rows.n_columns)
        if len(widths) > 1:
            raise ValueError(f"{part.file}: its rows are those of a matrix, but have the lengths {sorted(widths)}.")
        return rows

    rows = collect(map(checked, parts), spill)
    if plan.labels_are_text:
        return _with_typed_labels(rows)
    if len(label_types) <= 1:
        return rows
    items, labels = relabel(rows.items, [str(label) for label in rows.labels.tolist()])  # one file's 7 is another's "7"
    return replace(rows, items=items, labels=label_array(labels))


def _with_typed_labels(rows: Transactions) -> Transactions:
    return replace(rows, labels=typed_labels(rows.labels))


def with_folder_columns(part: Part, plan: ReadingPlan) -> Batch:
    """The part's batch, with the columns that the options name and its folders give."""
    columns = dict(part.batch.columns)
    for option, name in plan.options.columns:
        if name in part.folders and Role[option] in plan.whole_roles:
            column = typed_ids(_constant(part.folders[name], len(part.batch.rows)))
            columns.setdefault(ColumnUse(Role[option], name), column)
    return part.batch._replace(columns=columns)


def _constant(value: str, n_rows: int) -> pa.DictionaryArray:
    return coded_column(np.zeros(n_rows, np.int32), pa.array([value], pa.large_string()))


def _whole_columns(parts: Sequence[Part], plan: ReadingPlan) -> Columns:
    first = parts[0]
    for part in parts:
        if part.batch.columns.keys() != first.batch.columns.keys():
            own, expected = ([use.name for use in some.batch.columns] for some in (part, first))
            raise ValueError(f"{part.file} has the columns {shown(own)}, but {first.file} has {shown(expected)}.")
    columns = {use: join_columns([part.batch.columns[use] for part in parts]) for use in first.batch.columns}
    for use, column in columns.items():
        if use.role == Role.category and plan.dialect is not None:
            columns[use] = typed_values(column, use.name, plan)

    for name in first.folders if plan.layout == "table" else ():
        values = [part.folders.get(name, "") for part in parts]
        # A folder that all the files share says nothing about any row.
        if len(set(values)) > 1 and name not in plan.options.used:
            constants = list(map(_constant, values, (len(part.batch.rows) for part in parts)))
            columns.setdefault(ColumnUse(Role.category, name), join_columns(constants))
    return columns


def with_weight_column(batch: Batch, plan: ReadingPlan) -> Batch:
    """The batch with any column of weights as the weights of its rows."""
    options = plan.options
    if options.weight is None:
        return batch
    weights = np.array(numbers_of(batch.columns[ColumnUse(Role.weight, options.weight)], options.weight, plan))
    may_repeat_above = options.missing == "above" and bool(options.keys)
    bad = first_bad_weight(np.where(np.isnan(weights), 0, weights) if may_repeat_above else weights)
    if bad is not None:
        reason = f"the weight {shown(options.weight)} is {weights[bad]}, but must be a finite number, 0 or more."
        raise BadRow(bad, reason)
    return batch._replace(rows=replace(batch.rows, weights=weights))


def complete(whole: Batch, plan: ReadingPlan, file_starts: Sequence[int] = ()) -> Transactions:
    """The steps that need all the rows: cutting numbers into ranges, and gathering by a key."""
    rows = with_weight_column(whole, plan).rows
    columns = whole.columns
    options = plan.options
    if plan.layout == "table":
        table = {use.name: column for use, column in columns.items() if use.role == Role.category}
        bins = options.bins
        if isinstance(bins, Mapping):  # a column without a name is called by its position, as text
            bins = {name if name in table else str(name): own for name, own in bins.items()}
        rows = replace(from_categories(table, bins), weights=rows.weights, from_text=rows.from_text)
    if not options.keys:
        return rows
    keys = {name: columns[ColumnUse(Role.transaction, name)] for name in options.keys}
    return gather(rows, keys, options, file_starts, quantities_of(whole, plan))


def quantities_of(batch: Batch, plan: ReadingPlan) -> np.ndarray | None:
    """Each row's quantity, if the plan has a column of them."""
    name = plan.options.quantity
    if name is None:
        return None
    quantities = numbers_of(batch.columns[ColumnUse(Role.quantity, name)], name, plan)
    unknown = ~np.isfinite(quantities)
    if unknown.any() and plan.options.missing != "skip":
        raise BadRow(int(unknown.argmax()), f"the quantity {shown(name)} is missing.", remedies=[{"missing": "skip"}])
    return np.where(unknown, 0, quantities) if unknown.any() else quantities
