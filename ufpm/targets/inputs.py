"""What the user passes as `X`, `y` and `sample_weight`: a table or transactions, with a target for each row."""

from numbers import Integral
from typing import Any

import numpy as np
import pyarrow as pa

from ufpm.core.alignment import checked_weights, per_transaction
from ufpm.core.labels import shown
from ufpm.core.validation import one_of
from ufpm.io import as_transactions, table_columns
from ufpm.io.convert.tables import column_of_baskets
from ufpm.io.transactions import Transactions
from ufpm.io.values import as_floats, is_missing
from ufpm.targets.conditions import Conditions, Table
from ufpm.targets.encoding import learn_conditions

LAYOUT = one_of("auto", "table", "matrix")
Source = Table | Transactions


def as_source(X: Any, layout: str) -> Source:
    """A data frame, a dense array or equal lists of floats are a table, unless the `layout` is "matrix"."""
    if layout == "table":
        return required_table(X)
    table = None if layout == "matrix" else _as_table(X)
    return as_transactions(X) if table is None else table


def required_table(X: Any) -> Table:
    """As `as_source` with the layout "table", which also takes lists of text or integers for a table's rows."""
    table = _as_table(np.array(X, object) if isinstance(X, list | tuple) else X)
    if table is None:
        raise TypeError(f"Expected a data frame or an array of two dimensions, but got a {type(X).__name__}.")
    return table


def column_name(key: Any) -> Any:
    """Columns that have only numbers are called x0, x1 and so on, so that a condition on them can be read."""
    return f"x{key}" if isinstance(key, Integral) else key


def are_positions(names: list[Any]) -> bool:
    return names == [column_name(position) for position in range(len(names))]


def _as_table(X: Any) -> Table | None:
    """The columns of `X`, or None if it holds transactions."""
    columns: Table | None
    if _is_array(X):
        cells = np.asarray(X)
        columns = dict(enumerate(map(pa.array, cells.T) if cells.dtype.kind in "biufU" else cells.T))
    elif (columns := table_columns(X)) is None:
        return None
    table = {column_name(key): column for key, column in columns.items()}
    if len(table) < len(columns):
        raise ValueError("A column that is named by a number, such as 0, is called x0, but another has that name.")
    if not table or not n_rows_of(table):
        raise ValueError("The table is empty: it has no rows, or no columns.")
    nested = [name for name, column in table.items() if column_of_baskets(column)]
    if nested and len(table) > 1:
        raise TypeError(
            f"The argument must be a table of strings and numbers, but column {shown(nested[0])} holds whole baskets. "
            "Pass that column alone, or leave it out."
        )
    return None if nested else table


def _is_array(X: Any) -> bool:
    """Whether `X` is a dense table without names."""
    if isinstance(X, list | tuple):
        are_equal_lists = len(X) > 0 and all(isinstance(row, list | np.ndarray) and len(row) == len(X[0]) for row in X)
        return are_equal_lists and len(X[0]) > 0 and np.asarray(X).dtype.kind == "f"
    is_unnamed = hasattr(X, "__array__") and not hasattr(X, "columns")
    return is_unnamed and np.asarray(X).ndim == 2


def n_rows_of(source: Source) -> int:
    return len(source) if isinstance(source, Transactions) else len(next(iter(source.values())))


def targets_of(source: Source, y: Any) -> np.ndarray:
    """`y` in the order of the rows, with none missing."""
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    if isinstance(y, str):
        raise ValueError(f"Only for a Spark DataFrame does y name a column. Pass X[{y!r}], and leave it out of X.")
    if n_rows_of(source) == 1:
        raise ValueError("X has only 1 sample, and a target can be explained only by comparing rows.")
    targets = per_transaction("y", y, n_rows_of(source), _ids_of(source))
    if targets.dtype == object:
        missing = np.fromiter(map(is_missing, targets), bool, len(targets))
    else:
        missing = targets != targets
    if missing.any():
        raise missing_target_error(int(missing.sum()))
    return targets


def missing_target_error(n_missing: int) -> ValueError:
    return ValueError(f"The target y is missing (None or NaN) in {n_missing:,} of the rows. Leave those rows out.")


def numeric_targets(targets: np.ndarray) -> np.ndarray:
    numbers = as_floats(targets)
    if not np.isfinite(numbers).all():
        raise not_numbers_error(shown(targets.tolist()[np.argmin(np.isfinite(numbers))]))
    return numbers


def not_numbers_error(example: str) -> ValueError:
    return ValueError(
        f"The target y must be booleans or finite numbers, but holds {example}. To explain one of several classes, "
        "pass whether each row is of that class."
    )


def weights_of(source: Source, sample_weight: Any) -> np.ndarray:
    """The product of `sample_weight` and any weights that the transactions have."""
    weights = np.ones(n_rows_of(source))
    if sample_weight is not None:
        weights = weights * checked_weights(sample_weight, len(weights), _ids_of(source))
    if isinstance(source, Transactions) and source.weights is not None:
        weights = weights * source.weights
    if not weights.any():
        raise ValueError("Every weight is zero, so nothing counts. At least one weight must be above zero.")
    return weights


def as_rows(weights: np.ndarray, are_rows: bool = True) -> np.ndarray:
    """Weights as numbers of rows, by which a gain is judged. Amounts, and shares of 1, are scaled to a mean of 1."""
    mean = weights[weights > 0].mean()
    return weights if are_rows and mean >= 1 else weights / mean


def encoded(
    source: Source, targets: np.ndarray, weights: np.ndarray, bins: Any = "auto"
) -> tuple[Transactions, Conditions | None]:
    """The transactions; and if they come from a table, the conditions that are their items. Weights are `as_rows`."""
    if isinstance(source, Transactions):
        return source, None
    conditions = learn_conditions(source, targets, weights, bins)
    return conditions.transactions(source), conditions


def _ids_of(source: Source) -> np.ndarray | None:
    return source.ids if isinstance(source, Transactions) else None
