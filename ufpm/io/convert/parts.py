"""How the batches of rows that any source yields become the transactions."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ufpm.core.alignment import first_bad_weight
from ufpm.core.labels import label_array, shown, typed_labels
from ufpm.core.rows import offsets
from ufpm.io.columns import Column, coded_column, join_columns, relabel
from ufpm.io.convert.casting import numbers_of, typed_ids, typed_values
from ufpm.io.convert.categories import from_categories
from ufpm.io.convert.entries import row_of
from ufpm.io.convert.joining import collect
from ufpm.io.convert.long import gather
from ufpm.io.convert.tables import Batch
from ufpm.io.errors import BadRow, about
from ufpm.io.plan import ColumnUse, ReadingPlan, Role
from ufpm.io.transactions import Transactions


class Part(NamedTuple):
    """A batch of one file."""

    batch: Batch
    file: str
    starts_file: bool
    folders: Mapping[str, str]
    """The columns that the file's folders give, as ``store=3/`` does."""
    locate: Callable[[BadRow], ValueError]
    """The user's error for one of these rows."""


def join_parts(parts: Iterable[Part], plan: ReadingPlan, name: str, spill: bool) -> tuple[Transactions, Batch]:
    """The transactions of the parts, and the rows and whole columns of which they were made."""
    needs_all_rows = bool(plan.options.keys) or plan.layout == "table"
    kept: list[Part] = []
    n_rows: list[int] = []
    label_types = set()
    widths = set()

    def blocks() -> Iterator[Transactions]:
        for part in parts:
            with about(part.file, part.locate):
                rows, columns = with_weight_column(with_folder_columns(part, plan), plan)
            if len(rows.labels):
                label_types.add(rows.labels.dtype)
            if rows.by_position and rows.n_columns:
                widths.add(rows.n_columns)
            if len(widths) > 1:
                raise ValueError(f"{part.file}: its rows are those of a matrix, but have the lengths {sorted(widths)}.")
            if needs_all_rows and len(rows):
                kept.append(part._replace(batch=Batch(rows[:0], columns)))
                n_rows.append(len(rows))
            yield rows

    rows = collect(blocks(), spill and not needs_all_rows)
    if plan.labels_are_text:
        rows = replace(rows, labels=typed_labels(rows.labels))
    elif len(label_types) > 1:  # one file's 7 is another's "7"
        items, labels = relabel(rows.items, [str(label) for label in rows.labels.tolist()])
        rows = replace(rows, items=items, labels=label_array(labels))
    if not kept:
        return rows, Batch(rows, {})

    first_rows = offsets(n_rows)

    def locate(error: BadRow) -> ValueError:
        number = row_of(error.row, first_rows)
        return kept[number].locate(error.at(error.row - first_rows[number]))

    file_starts = [int(first) for first, part in zip(first_rows, kept, strict=False) if part.starts_file and first]
    with about(name, locate):
        whole = Batch(rows, _whole_columns(kept, n_rows, plan))
        return complete(whole, plan, file_starts), whole


def with_folder_columns(part: Part, plan: ReadingPlan) -> Batch:
    """The part's batch, with the columns that the options name and its folders give."""
    rows, columns = part.batch
    for option, name in plan.options.columns:
        use = ColumnUse(Role[option], name)
        if name in part.folders and use not in columns and option in ("transaction", "quantity", "weight"):
            columns = columns | {use: typed_ids(_constant(part.folders[name], len(rows)))}
    return Batch(rows, columns)


def _constant(value: str, n_rows: int) -> pa.DictionaryArray:
    return coded_column(np.zeros(n_rows, np.int32), pa.array([value], pa.large_string()))


def _whole_columns(parts: Sequence[Part], n_rows: Sequence[int], plan: ReadingPlan) -> dict[ColumnUse, Column]:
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
            columns.setdefault(ColumnUse(Role.category, name), join_columns(list(map(_constant, values, n_rows))))
    return columns


def with_weight_column(batch: Batch, plan: ReadingPlan) -> Batch:
    """The batch with any column of weights as the weights of its rows."""
    options = plan.options
    if options.weight is None:
        return batch
    columns = dict(batch.columns)
    weights = np.array(numbers_of(columns.pop(ColumnUse(Role.weight, options.weight)), options.weight, plan))
    may_repeat_above = options.missing == "above" and bool(options.keys)
    bad = first_bad_weight(np.where(np.isnan(weights), 0, weights) if may_repeat_above else weights)
    if bad is not None:
        reason = f"the weight {shown(options.weight)} is {weights[bad]}, but must be a finite number, 0 or more."
        raise BadRow(bad, reason)
    return Batch(replace(batch.rows, weights=weights), columns)


def complete(whole: Batch, plan: ReadingPlan, file_starts: Sequence[int] = ()) -> Transactions:
    """The steps that need all the rows: cutting numbers into ranges, and gathering by a key."""
    rows, columns = whole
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
    return np.where(unknown, 0, quantities)
