"""A value for each transaction, such as a weight, a group or a target."""

import sys
from numbers import Real
from typing import Any

import numpy as np

from ufpm.core.labels import find_ids, shown


def per_transaction(name: str, given: Any, n_transactions: int, ids: np.ndarray | None) -> np.ndarray:
    """The argument `name` as a 1-D array, in the order of the transactions.

    Where the transactions have `ids`, a pandas Series is aligned on them. Anything else goes by position.
    """
    pandas = sys.modules.get("pandas")
    if ids is not None and pandas is not None and isinstance(given, pandas.Series):
        return np.asarray(given)[_positions_in(given.index, ids, name)]
    values = np.asarray(given)
    if values.dtype.kind in "US":  # NumPy would write the numbers among strings as text
        values = np.array(given, object)
    if values.shape != (n_transactions,):
        expected = f"one value for each of the {n_transactions:,} transactions"
        raise ValueError(f"{name} has shape {values.shape}, but must have {expected}.")
    return values


def check_order(X: Any, **per_row: Any) -> None:
    """Values go with a frame's rows by position, as in scikit-learn, so an index that says otherwise is refused."""
    pandas = sys.modules.get("pandas")
    if pandas is None or not isinstance(X, pandas.DataFrame | pandas.Series):
        return
    for name, values in per_row.items():
        if not isinstance(values, pandas.Series) or values.index.equals(X.index):
            continue
        if len(values) == len(X) and values.index.isin(X.index).all():
            raise ValueError(
                f"{name} has the index of X, but in another order. Pass {name}.loc[X.index] to match them by index, or "
                f"{name}.to_numpy() to match them by position."
            )


def _positions_in(index: Any, ids: np.ndarray, name: str) -> np.ndarray:
    keys = index.tolist()
    wanted = ids.tolist()
    if keys == wanted:
        return np.arange(len(ids))
    positions = find_ids(ids, index)
    if index.name is None and keys == list(range(len(keys))):
        doubt = "its index may only number its rows"
    elif not index.is_unique:
        doubt = f"its index repeats {shown(index[index.duplicated()][0])}"
    elif positions.min(initial=0) < 0:
        doubt = f"its index lacks the id {shown(wanted[positions.argmin()])}"
    elif len(set(wanted)) < len(wanted):
        doubt = "several transactions have the same id"
    else:
        return positions
    raise ValueError(
        f"{name} is a Series, which is matched with the transactions' ids, but {doubt}. Give it a named index of the "
        f"ids, as groupby does, or pass {name}.to_numpy() if it is in the order of the transactions."
    )


def checked_weights(given: Any, n_transactions: int, ids: np.ndarray | None) -> np.ndarray:
    """A `sample_weight` as a new array with a weight for each transaction. One number is the weight of each."""
    if isinstance(given, Real):
        given = np.full(n_transactions, given)
    values = per_transaction("sample_weight", given, n_transactions, ids)
    try:
        weights = np.array(values, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"sample_weight must hold numbers ({error}).") from None
    bad = first_bad_weight(weights)
    if bad is not None:
        raise ValueError(f"sample_weight[{bad}] is {weights[bad]}, but a weight must be a finite number, 0 or more.")
    return weights


def first_bad_weight(weights: np.ndarray) -> int | None:
    """The position of the first weight that is negative, infinite or NaN."""
    bad = np.flatnonzero(~np.isfinite(weights) | (weights < 0))
    return int(bad[0]) if len(bad) else None
