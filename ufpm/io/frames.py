"""Tables and columns of pandas, Polars and Arrow."""

from collections.abc import Iterable
from typing import Any

import narwhals as nw
import numpy as np
import pyarrow as pa

from ufpm.io.categories import from_categories
from ufpm.io.columns import Column, Columns
from ufpm.io.entries import Entries
from ufpm.io.lists import from_lists, holds_baskets
from ufpm.io.long import from_item_columns, gather, with_weights
from ufpm.io.matrix import check_shape, from_wide
from ufpm.io.objects import from_objects, is_basket
from ufpm.io.options import Options, no_such_column


def from_frame(X: Any) -> Entries | None:
    """The transactions in a table or a column, or None if `X` is neither."""
    if isinstance(X, pa.Array | pa.ChunkedArray):
        return from_lists(X)
    frame = _wrap(X)
    if isinstance(frame, nw.Series):
        return _from_series(frame)
    if not isinstance(frame, nw.DataFrame):
        return None
    check_shape(frame.shape)
    columns = list(frame.iter_columns())
    if len(columns) == 1 and _holds_baskets(columns[0]):
        return _from_series(columns[0])
    natives = {name: column.to_native() for name, column in zip(frame.columns, columns, strict=True)}
    return from_wide(natives, len(frame))


def from_long_frame(table: Any, options: Options) -> Entries:
    """The transactions in a table with one row per purchase."""
    if not options.items:
        raise ValueError("item= must name the column of items.")
    frame = _checked(table, options)
    columns = _columns(frame, options.used)
    rows = from_item_columns([columns[name] for name in options.items], columns.get(options.probability), options)
    return _keyed(rows, columns, options)


def from_category_frame(table: Any, options: Options) -> Entries:
    """The transactions in a table of categories and numbers."""
    frame = _checked(table, options)
    columns = _columns(frame, (name for name in frame.columns if name not in options.dropped))
    used = options.used
    rows = from_categories({name: column for name, column in columns.items() if name not in used}, options.bins)
    return _keyed(rows, columns, options)


def _keyed(rows: Entries, columns: Columns, options: Options) -> Entries:
    if options.weight is not None:
        rows = with_weights(rows, columns[options.weight], options.weight)
    if options.keys:
        rows = gather(rows, {name: columns[name] for name in options.keys}, options)
    if len(rows) == 0:
        raise ValueError("No row of the table has an id, so there are no transactions.")
    return rows


def _wrap(X: Any) -> Any:
    frame = nw.from_native(pa.table(X) if isinstance(X, pa.RecordBatch) else X, allow_series=True, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError(f"Got a {type(X).__name__} whose rows are not in memory. Collect it first.")
    return frame


def _checked(table: Any, options: Options) -> nw.DataFrame:
    if isinstance(table, np.ndarray) and table.ndim == 2:
        table = pa.table({str(position): column for position, column in enumerate(table.T)})
    frame = _wrap(table)
    if not isinstance(frame, nw.DataFrame):
        raise TypeError(f"Expected a pandas, Polars or Arrow table, but got a {type(table).__name__}.")
    for option, column in options.columns:
        if column not in frame.columns:
            raise no_such_column(option, column, frame.columns)
    if len(frame) == 0:
        raise ValueError("The table is empty, so there are no transactions.")
    return frame


def _columns(frame: nw.DataFrame, names: Iterable[Any]) -> Columns:
    return {name: _column(frame.get_column(name)) for name in names}


def _column(series: nw.Series) -> Column:
    native = series.to_native()
    if _holds_objects(series):
        return np.asarray(native)
    if hasattr(native, "sparse"):
        return pa.array(np.asarray(native))
    return series.to_arrow()


def _holds_objects(series: nw.Series) -> bool:
    return str(getattr(series.to_native(), "dtype", "")).lower() == "object"


def _holds_baskets(series: nw.Series) -> bool:
    if _holds_objects(series):
        return any(map(is_basket, series))
    return not hasattr(series.to_native(), "sparse") and holds_baskets(series.head(1).to_arrow().type)


def _from_series(series: nw.Series) -> Entries:
    if _holds_objects(series):
        return from_objects(series.to_list(), integers_are_labels=True)
    return from_lists(series.to_arrow())
