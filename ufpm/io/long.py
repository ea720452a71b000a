"""Long tables: columns that name each row's items, and keys that gather rows into transactions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from ufpm import _kernels
from ufpm.core.labels import as_text, label_array
from ufpm.io.columns import (
    Column,
    Columns,
    as_list,
    encode_column,
    numbers_of,
    object_array,
    relabel,
    to_arrow,
    to_numpy,
)
from ufpm.io.entries import Entries, row_of, tidy, translated, without_repeats
from ufpm.io.errors import BadRow, LayoutError, shown
from ufpm.io.lists import from_lists, holds_baskets
from ufpm.io.nested import RawEntries, unnest
from ufpm.io.objects import from_objects, is_basket
from ufpm.io.options import Options
from ufpm.io.values import is_missing
from ufpm.io.weights import first_bad_weight


def column_of_baskets(column: Column) -> bool:
    """Whether each value is a whole transaction. A tuple may be a label, so it is not taken for one."""
    if isinstance(column, np.ndarray):
        first = next((value for value in column if is_basket(value) or not is_missing(value)), None)
        return is_basket(first) and not isinstance(first, tuple | frozenset)
    return holds_baskets(column.type)


def from_item_columns(columns: Sequence[Column], probability: Column | None, options: Options) -> Entries:
    """Each row's items, from the columns that name them."""
    if len(columns) == 1 and column_of_baskets(columns[0]):
        if probability is not None:
            raise ValueError("probability= goes with a column of single items, but this one holds whole baskets.")
        if isinstance(columns[0], np.ndarray):
            return from_objects(columns[0], integers_are_labels=True, missing=options.missing)
        return from_lists(columns[0], options.repeats, options.missing)

    items, stored = _row_by_row(columns)
    # Exports pad their cells, and the same table must give the same items whether or not it went through a text file.
    labels = [as_text(label) if isinstance(label, str) else label for label in stored]
    changed = labels != stored
    if changed:
        items, labels = relabel(items, labels)
    indptr = np.arange(0, len(items) + 1, len(columns))
    stated = None if probability is None else np.repeat(numbers_of(probability, options.probability), len(columns))
    cells = RawEntries(indptr, items, labels, stated)
    raw = unnest(cells, options.item_sep)
    return replace(tidy(*raw, options.repeats, options.missing), from_text=changed or raw is not cells)


def _row_by_row(columns: Sequence[Column]) -> tuple[np.ndarray, list[Any]]:
    """The code of every cell, a row at a time, and the distinct values of all the columns."""
    codes = []
    values: list[Any] = []
    for column in columns:
        own_codes, distinct = encode_column(column)
        codes.append(own_codes + len(values) if values else own_codes)
        values += as_list(distinct)
    if len(columns) == 1:
        return codes[0], values
    return relabel(np.stack(codes, axis=1).ravel(), values)


def with_weights(entries: Entries, column: Column, name: Any) -> Entries:
    """The rows, each with the weight that a column gives it."""
    weights = np.array(numbers_of(column, name))
    bad = first_bad_weight(weights)
    if bad is not None:
        raise BadRow(bad, f"the weight {shown(name)} is {weights[bad]}, but must be a finite number, 0 or more.")
    return replace(entries, weights=weights)


def gather(rows: Entries, keys: Columns, options: Options, file_starts: Sequence[int] = ()) -> Entries:
    """Make one transaction of the rows that share a key, in order of first appearance.

    `file_starts` has the first row of each file after the first.
    """
    encoded = [encode_column(column) for column in keys.values()]
    owners, n_owners = encoded[0][0], len(encoded[0][1])
    for codes, distinct in encoded[1:]:
        owners, n_owners = _paired(owners, codes, len(distinct))
    if options.per_file and len(file_starts):
        files = np.searchsorted(file_starts, np.arange(len(rows)), side="right")
        owners, n_owners = _paired(owners, files, len(file_starts) + 1)

    chosen = _rows_with_ids(dict(zip(keys, encoded, strict=True)), options.missing)
    if chosen is not None:
        owners, distinct = encode_column(to_arrow(owners[chosen]))
        n_owners = len(distinct)
        file_starts = np.searchsorted(chosen, file_starts).tolist()
    if options.per_file is None:
        _check_files_share_no_id(owners, file_starts)

    starts, order = _kernels.group_by_code(owners, n_owners)
    if chosen is not None:
        order = chosen if order is None else chosen[order]
    if order is not None:
        rows = rows.take_rows(order)

    def original(row: Any) -> Any:
        return row if order is None else order[row]

    first_rows = starts[:-1]
    weights = None
    if rows.weights is not None:
        weights = rows.weights[first_rows]
        expected = np.repeat(weights, np.diff(starts))
        if (differs := rows.weights != expected).any():
            row = differs.argmax()
            reason = f"its weight is {rows.weights[row]}, but an earlier row of its transaction has {expected[row]}."
            raise BadRow(original(row), f"{reason} A transaction has one weight.")
    ids = _ids([(codes[original(first_rows)], distinct) for codes, distinct in encoded])
    gathered = replace(rows, indptr=rows.indptr[starts], ids=ids, weights=weights)
    return without_repeats(gathered, options.repeats, lambda entry: original(row_of(entry, rows.indptr)))


def _paired(first: np.ndarray, second: np.ndarray, n_second: int) -> tuple[np.ndarray, int]:
    """A code for each distinct pair of codes, and their number."""
    codes, distinct = encode_column(to_arrow(first.astype(np.int64) * n_second + second))
    return codes, len(distinct)


def _rows_with_ids(keys: dict[Any, tuple[np.ndarray, Column]], missing: str) -> np.ndarray | None:
    """The positions of the rows whose key is whole, or None if all are."""
    whole = None
    for name, (codes, distinct) in keys.items():
        lacking = _are_missing(distinct)
        if not lacking.any():
            continue
        present = translated(codes, lacking.astype(np.int32)) == 0
        if missing != "skip":
            reason = f'{shown(name)} is missing. missing="skip" leaves out the rows that have no id.'
            raise BadRow(int(np.argmin(present)), reason, remedies=[{"missing": "skip"}])
        whole = present if whole is None else whole & present
    return None if whole is None else np.flatnonzero(whole)


def _are_missing(values: Column) -> np.ndarray:
    if not isinstance(values, np.ndarray) and pa.types.is_integer(values.type) and not values.null_count:
        return np.zeros(len(values), bool)
    return np.array([is_missing(value) or value == "" for value in as_list(values)], bool)


def _check_files_share_no_id(owners: np.ndarray, file_starts: Sequence[int]) -> None:
    """One id in two files may be one transaction or two, unless it only runs on from the end of one into the next."""
    if len(file_starts) == 0:
        return
    highest = -1  # owners are numbered as they first appear, so any up to this was in an earlier file
    last = -1
    for in_file in filter(len, np.split(owners, file_starts)):
        met_before = in_file <= highest
        if in_file[0] == last:
            met_before &= in_file != last
        if met_before.any():
            raise LayoutError(
                "the same id is in more than one file. per_file=True is for ids that start again in each file, and "
                "per_file=False for transactions that are spread over the files.",
                [{"per_file": True}, {"per_file": False}],
            )
        highest = max(highest, int(in_file.max()))
        last = in_file[-1]


def _ids(keys: Sequence[tuple[np.ndarray, Column]]) -> np.ndarray:
    """Each transaction's key, from its code in each column."""
    columns = []
    for codes, distinct in keys:
        if isinstance(distinct, np.ndarray):
            columns.append(label_array(distinct[codes]))
        elif pa.types.is_integer(distinct.type):
            columns.append(to_numpy(distinct.take(to_arrow(codes))))
        else:
            columns.append(object_array(distinct.to_pylist())[codes])
    if len(columns) == 1:
        return columns[0]
    return object_array(list(zip(*(column.tolist() for column in columns), strict=True)))
