"""Weights: how many times each transaction counts."""

from typing import Any

import numpy as np


def checked_weights(given: Any, n_transactions: int) -> np.ndarray:
    """A `sample_weight` as a new array with a weight for each transaction. One number is the weight of each."""
    try:
        weights = np.array(given, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"sample_weight must hold numbers ({error}).") from None
    if weights.ndim == 0:
        weights = np.full(n_transactions, weights)
    if weights.shape != (n_transactions,):
        raise ValueError(
            f"sample_weight has shape {weights.shape}, but must have one weight for each of the "
            f"{n_transactions:,} transactions."
        )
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
