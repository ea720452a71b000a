"""Tables and columns of pandas, Polars and Arrow."""

from collections.abc import Iterable
from typing import Any

import narwhals as nw
import numpy as np
import pyarrow as pa

from ufpm.core.labels import encode, label_array
from ufpm.core.rows import offsets
from ufpm.io.arrow import encode_arrow, from_arrow, holds_baskets
from ufpm.io.entries import BadRow, check_columns, first_improbable, from_purchases, is_missing, shown, without_zeros
from ufpm.io.matrix import as_numbers, bad_cell, check_shape
from ufpm.io.objects import from_objects
from ufpm.io.transactions import Transactions


def from_frame(X: Any) -> Transactions | None:
    """The transactions in a table or a column, or None if `X` is neither."""
    if isinstance(X, pa.Array | pa.ChunkedArray):
        return from_arrow(X)
    frame = _wrap(X)
    if isinstance(frame, nw.Series):
        return _from_column(frame)
    if not isinstance(frame, nw.DataFrame):
        return None
    if frame.shape[1] == 1 and _holds_baskets(column := next(frame.iter_columns())):
        return _from_column(column)
    return from_table(frame)


def from_long_frame(table: Any, transaction: Any, item: Any, probability: Any) -> Transactions:
    """The transactions in a table with one row per purchase."""
    frame = _wrap(table)
    if not isinstance(frame, nw.DataFrame):
        raise TypeError(f"Expected a pandas, Polars or Arrow table, but got a {type(table).__name__}.")
    check_columns(frame.columns, transaction, item, probability)
    if len(frame) == 0:
        raise ValueError("The table is empty, so there are no transactions.")
    owners, ids = _encode(frame.get_column(transaction))
    for position, owner in enumerate(ids):
        if is_missing(owner):
            raise BadRow(int(np.argmax(owners == position)), f"{shown(transaction)} is missing. Fill or drop the row.")
    given = None if probability is None else np.asarray(frame.get_column(probability).to_native())
    return from_purchases(owners, *_encode(frame.get_column(item)), given)


def _wrap(X: Any) -> Any:
    frame = nw.from_native(pa.table(X) if isinstance(X, pa.RecordBatch) else X, allow_series=True, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError(
            f"Got a {type(X).__name__} whose rows are not in memory. Collect it first, "
            'or give a Spark DataFrame to fit with backend="spark".'
        )
    return frame


def _holds_objects(column: nw.Series) -> bool:
    return str(getattr(column.to_native(), "dtype", "")).lower() == "object"


def _holds_baskets(column: nw.Series) -> bool:
    if _holds_objects(column):
        return any(isinstance(cell, Iterable) and not isinstance(cell, str | bytes) for cell in column)
    return not hasattr(column.to_native(), "sparse") and holds_baskets(column.head(1).to_arrow().type)


def _from_column(column: nw.Series) -> Transactions:
    return from_objects(column, may_be_matrix=False) if _holds_objects(column) else from_arrow(column.to_arrow())


def _encode(column: nw.Series) -> tuple[np.ndarray, list[Any]]:
    if _holds_objects(column):  # Arrow cannot mix types
        return encode(column)
    values = column.to_arrow()
    return encode_arrow(values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values)


def from_table(table: Any) -> Transactions:
    """The transactions in a table with a column per item, which never becomes a dense matrix."""
    frame = _wrap(table)
    check_shape(frame.shape)
    rows, values = zip(*map(_present_cells, frame.columns, frame.iter_columns()), strict=True)
    items = np.repeat(np.arange(len(rows), dtype=np.int32), [len(column) for column in rows])
    owners = np.concatenate(rows)
    order = np.argsort(owners, kind="stable")
    indptr = offsets(np.bincount(owners, minlength=len(frame)))
    entries = without_zeros(indptr, items[order], np.concatenate(values)[order])
    return Transactions(*entries, label_array(frame.columns), n_columns=len(rows))


def _present_cells(name: Any, column: nw.Series) -> tuple[np.ndarray, np.ndarray]:
    """The rows in which a column is not zero, and its values there."""
    native = column.to_native()
    stored: Any = getattr(native, "array", None)
    # pandas fills sparse float columns with NaN by default, also those that it makes from a SciPy matrix.
    if hasattr(stored, "sp_values") and (is_missing(stored.fill_value) or not stored.fill_value):
        cells, stored_rows = stored.sp_values, stored.sp_index.to_int_index().indices
    else:
        cells, stored_rows = np.asarray(native), None
    values = as_numbers(cells)
    present = np.flatnonzero(values)
    rows = present if stored_rows is None else stored_rows[present]
    if (bad := first_improbable(values[present])) is not None:
        raise bad_cell(cells[present[bad]], rows[bad], name)
    return rows, values[present]
