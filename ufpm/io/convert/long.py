"""Long tables: keys that gather rows into transactions, and quantities that add up within them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ufpm import _kernels
from ufpm.core.labels import label_array, shown
from ufpm.io.columns import Column, as_list, encode_column, holds_text, object_array, to_arrow, to_numpy, translated
from ufpm.io.convert.entries import without_repeats
from ufpm.io.errors import BadRow, LayoutError
from ufpm.io.options import Options
from ufpm.io.transactions import Transactions, take_rows, with_rows
from ufpm.io.values import SHEET_ERRORS, is_missing

_ROUNDING = 1e-9  # what may be left of a quantity when 0.1 and 0.2 are bought, and 0.3 returned


def gather(
    rows: Transactions,
    keys: Mapping[Any, Column],
    options: Options,
    file_starts: Sequence[int] = (),
    quantities: np.ndarray | None = None,
) -> Transactions:
    """Make one transaction of the rows that share a key, in order of first appearance.

    `file_starts` has the first row of each file after the first.
    """
    encoded = []
    has_id = np.ones(len(rows), bool)
    for name, column in keys.items():
        codes, distinct = encode_column(column)
        if (are_missing := _are_missing(distinct)).any():
            stated = translated(codes, are_missing.astype(np.int32)) == 0
            if options.missing == "skip":
                has_id &= stated
            else:
                above = _rows_above(name, codes, stated, options, file_starts)
                codes, used = encode_column(to_arrow(codes[above]))
                distinct = distinct.take(to_numpy(used))
                if rows.weights is not None:
                    rows = replace(rows, weights=np.where(np.isnan(rows.weights), rows.weights[above], rows.weights))
        encoded.append((codes, distinct))

    starts, order = _grouped(encoded, has_id, options, file_starts)
    if order is not None:
        rows = take_rows(rows, order)
        quantities = None if quantities is None else quantities[order]
    try:
        gathered = _merged(rows, starts, options, quantities)
    except BadRow as error:
        raise error.at(error.row if order is None else order[error.row]) from None
    first_rows = starts[:-1] if order is None else order[starts[:-1]]
    gathered = replace(gathered, ids=_ids([(codes[first_rows], distinct) for codes, distinct in encoded]))
    return gathered if quantities is None else take_rows(gathered, np.flatnonzero(np.diff(gathered.indptr)))


def _grouped(
    keys: Sequence[tuple[np.ndarray, Column]], has_id: np.ndarray, options: Options, file_starts: Sequence[int]
) -> tuple[np.ndarray, np.ndarray | None]:
    """Where each transaction starts in an order of the rows that have an id; and that order, unless it is theirs."""
    owners, n_owners = keys[0][0], len(keys[0][1])
    for codes, distinct in keys[1:]:
        owners, n_owners = _paired(owners, codes, len(distinct))
    if options.per_file and len(file_starts):
        files = np.searchsorted(file_starts, np.arange(len(owners)), side="right")
        owners, n_owners = _paired(owners, files, len(file_starts) + 1)
    chosen = None if has_id.all() else np.flatnonzero(has_id)
    if chosen is not None:
        owners, distinct = encode_column(to_arrow(owners[chosen]))
        n_owners = len(distinct)
        file_starts = np.searchsorted(chosen, file_starts).tolist()
    if options.per_file is None:
        _check_files_share_no_id(owners, file_starts)
    starts, order = _kernels.group_by_code(owners, n_owners)
    if chosen is None:
        return starts, order
    return starts, chosen if order is None else chosen[order]


def _merged(rows: Transactions, starts: np.ndarray, options: Options, quantities: np.ndarray | None) -> Transactions:
    """One transaction of each run of rows."""
    weights = None
    if rows.weights is not None:
        weights = rows.weights[starts[:-1]]
        expected = np.repeat(weights, np.diff(starts))
        if (differs := rows.weights != expected).any():
            row = differs.argmax()
            reason = f"its weight is {rows.weights[row]}, but the first row of its transaction has {expected[row]}."
            raise BadRow(row, f"{reason} A transaction has one weight.")
    if quantities is not None:
        rows = with_rows(rows, rows.rows.filter(_are_kept(rows, starts, quantities)))
    merged = replace(rows, indptr=rows.indptr[starts], weights=weights)
    return without_repeats(merged, options.repeats, rows.indptr)


def _are_kept(rows: Transactions, starts: np.ndarray, quantities: np.ndarray) -> np.ndarray:
    """Which entries are purchases of an item that their transaction did not wholly return."""
    own = np.repeat(quantities, np.diff(rows.indptr))
    firsts, laters = _kernels.find_repeats(rows.indptr[starts], rows.items, len(rows.labels))
    totals = own.copy()
    np.add.at(totals, firsts, own[laters])
    totals[laters] = totals[firsts]
    return (own > 0) & (totals > _ROUNDING * own)


def _paired(first: np.ndarray, second: np.ndarray, n_second: int) -> tuple[np.ndarray, int]:
    """A code for each distinct pair of codes, and their number."""
    codes, distinct = encode_column(to_arrow(first.astype(np.int64) * n_second + second))
    return codes, len(distinct)


def _rows_above(
    name: Any, codes: np.ndarray, stated: np.ndarray, options: Options, file_starts: Sequence[int]
) -> np.ndarray:
    """For each row, the nearest one up to it that states its key."""
    if options.missing == "above":
        for first in [0, *file_starts]:
            if first < len(stated) and not stated[first]:
                raise BadRow(first, f"{shown(name)} is missing, and no row is above it.")
        return np.maximum.accumulate(np.where(stated, np.arange(len(stated)), 0))
    # Where an id stands only on its transaction's first row, no id follows itself, and skipping would lose purchases.
    stands_once = stated[0] and np.diff(codes[stated]).all()
    remedies = [{"missing": "above"}] if stands_once else []
    if not stands_once or stated.mean() > 0.5:
        remedies.append({"missing": "skip"})
    reason = f'{shown(name)} is missing. missing="above" repeats the id above it, and "skip" leaves such rows out.'
    raise BadRow(int(np.argmin(stated)), reason, remedies=remedies)


def _are_missing(ids: Column) -> np.ndarray:
    if holds_text(ids):
        no_ids = pa.array([None, "", *SHEET_ERRORS], ids.type)  # type: ignore[union-attr]
        return to_numpy(pc.is_in(pc.utf8_trim_whitespace(ids), no_ids).cast(pa.uint8())).view(bool)
    if not isinstance(ids, np.ndarray) and pa.types.is_integer(ids.type) and not ids.null_count:
        return np.zeros(len(ids), bool)
    return np.array([is_missing(value) or _is_blank(value) for value in as_list(ids)], bool)


def _is_blank(value: Any) -> bool:
    return isinstance(value, str) and value.strip() in ("", *SHEET_ERRORS)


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
