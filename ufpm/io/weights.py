"""Weights: how many times each transaction counts."""

from numbers import Real
from typing import Any

import numpy as np

from ufpm.io.alignment import per_transaction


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


def check_total(weights: np.ndarray | None) -> None:
    """Refuse weights under which no support is defined."""
    if weights is not None and not weights.any():
        raise ValueError("Every weight is zero, so nothing counts. At least one weight must be above zero.")
