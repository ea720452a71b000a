"""Tables and columns of pandas, Polars and Arrow, and anything else that gives an Arrow stream."""

from typing import Any

import numpy as np
import pyarrow as pa

from ufpm.core.labels import shown
from ufpm.io.columns import Column, is_number, printed, value_type, without_extension
from ufpm.io.convert.lists import basket_column, from_lists, holds_baskets
from ufpm.io.convert.matrix import check_shape, from_wide
from ufpm.io.convert.objects import is_basket
from ufpm.io.convert.parts import complete
from ufpm.io.convert.tables import convert_columns, from_baskets
from ufpm.io.options import Options
from ufpm.io.plan import FREE_ROLES, ColumnUse, Layout, ReadingPlan, Role, column_uses
from ufpm.io.transactions import Transactions


def from_frame_or_column(X: Any) -> Transactions | None:
    """The transactions in a matrix with named columns or in a column of baskets. None if `X` is neither."""
    if _is_column(X):
        return from_baskets(as_column(X), Options())
    named = _named_columns(X)
    if named is None:
        return None
    names, columns = named
    check_shape((len(columns[0]) if columns else len(X), len(columns)))
    if len(columns) == 1 and _holds_baskets(columns[0]):
        return from_baskets(as_column(columns[0]), Options())
    return from_wide(names, columns, Options())


def from_frame(table: Any, options: Options) -> Transactions:
    """The transactions, if any, in a table with one row per purchase, or in one of categories and numbers."""
    if isinstance(table, np.ndarray) and table.ndim == 2:
        table = pa.table({str(position): column for position, column in enumerate(table.T)})
    named = _named_columns(table)
    if named is None:
        raise TypeError(f"Expected a pandas, Polars or Arrow table, but got a {type(table).__name__}.")
    names, columns = named
    layout: Layout = "long" if options.items else "table"
    uses = column_uses(options, names, [FREE_ROLES[layout]] * len(names), exact=True)
    used = [as_column(column) for use, column in zip(uses, columns, strict=True) if use.role != Role.drop]
    if not used or len(used[0]) == 0:
        raise ValueError("The table is empty, or has no columns left, so there are no transactions.")
    plan = ReadingPlan(options, layout, columns=uses)
    return complete(convert_columns(used, plan), plan)


def from_arrow(data: Any, weight: str | None = None, is_file: bool = False) -> Transactions:
    """Convert a block of Arrow data, as a cluster's workers get it. It may be empty.

    It is a column of baskets, a table with one such column, or a table of numbers and booleans. `weight` names the
    table's column of weights. A `BadRow` has the row's index in `data`.
    """
    if isinstance(data, pa.Array | pa.ChunkedArray):
        return from_lists(data)
    baskets = basket_column(data.schema)
    names = [name for name in data.column_names if name != weight] if baskets is None else [baskets]
    if baskets is None:
        kinds = {name: value_type(data[name]) for name in names}
        others = [name for name, kind in kinds.items() if not is_number(kind) and not pa.types.is_boolean(kind)]
        if others or not names:
            raise ValueError(
                "The table must have one column of arrays, maps or vectors, or only numbers and booleans, but has "
                f"{shown(others or data.column_names)}. Select the columns to mine, or gather a table with one row per "
                "purchase with Transactions.from_long."
            )
    layout: Layout = "matrix" if baskets is None else "baskets"
    uses = [ColumnUse(FREE_ROLES[layout], name) for name in names]
    if weight is not None:
        uses.append(ColumnUse(Role.weight, weight))
    plan = ReadingPlan(Options(weight=weight), layout, trims_labels=is_file, columns=tuple(uses))
    return complete(convert_columns([data[use.name] for use in uses], plan), plan)


def table_columns(X: Any) -> dict[Any, Column] | None:
    """The columns of a data frame by name, or None if `X` is no table."""
    if (named := _named_columns(X)) is None:
        return None
    names, columns = named
    uses = column_uses(Options(), names, [Role.category] * len(names))
    return {use.name: as_column(column) for use, column in zip(uses, columns, strict=True)}


def _is_column(X: Any) -> bool:
    return isinstance(X, pa.Array | pa.ChunkedArray) or any(kind.__name__ == "Series" for kind in type(X).__mro__)


def _named_columns(X: Any) -> tuple[list[Any], list[Any]] | None:
    """A table's names, which may repeat, and its columns as its own library holds them."""
    if hasattr(type(X), "collect"):
        raise TypeError(f"Got a {type(X).__name__} whose rows are not in memory. Collect it first.")
    if hasattr(type(X), "itertuples"):  # pandas
        return X.columns.tolist(), [column for _, column in X.items()]
    if hasattr(type(X), "get_columns"):  # Polars
        return X.columns, X.get_columns()
    if hasattr(X, "__arrow_c_stream__") and not _is_column(X):
        table = pa.table(X)
        return table.column_names, table.columns
    return None


def as_column(series: Any) -> Column:
    """A column of any library, as the converters take it."""
    if isinstance(series, pa.Array | pa.ChunkedArray):
        return without_extension(series)
    if _holds_objects(series):
        return np.asarray(series)
    if hasattr(series, "sparse"):
        return pa.array(np.asarray(series))
    if hasattr(type(series), "to_arrow"):  # Polars
        return without_extension(series.to_arrow())
    categories = getattr(series.dtype, "categories", None)
    if categories is not None and categories.dtype.kind == "O":  # intervals and mixed types, which Arrow cannot encode
        return pa.array(series) if categories.inferred_type == "string" else printed(series)
    return without_extension(pa.array(series))


def _holds_objects(series: Any) -> bool:
    return str(getattr(series, "dtype", "")).lower() == "object"


def _holds_baskets(series: Any) -> bool:
    if _holds_objects(series):
        return any(map(is_basket, series))
    first = as_column(series.head(1) if hasattr(series, "head") else series)
    return not isinstance(first, np.ndarray) and holds_baskets(first.type)
