"""The F-list: the frequent items in order. An item's position in it is its rank."""

from collections.abc import Iterable
from typing import Any

import numpy as np


def frequency_order(keys: np.ndarray, labels: np.ndarray, frequent: np.ndarray) -> np.ndarray:
    """The positions of the frequent labels, most frequent first.

    `keys` are counts in fixed point, and ties go by label, so the order does not depend on how rows were split.
    """
    positions = np.flatnonzero(frequent)
    if labels.dtype == object:
        positions = np.array(sorted(positions.tolist(), key=lambda at: _label_key(labels[at])), np.intp)
    else:
        positions = positions[np.argsort(labels[positions], kind="stable")]
    return positions[np.argsort(-keys[positions], kind="stable")]


def ranks_by_position(positions: np.ndarray, n_labels: int) -> np.ndarray:
    """The rank of each of so many labels, or -1, where the F-list is those at `positions`."""
    ranks = np.full(n_labels, -1, np.int32)
    ranks[positions] = np.arange(len(positions))
    return ranks


def ranks_by_label(flist: Iterable[Any], labels: Iterable[Any]) -> np.ndarray:
    """The rank of each label, or -1."""
    ranks = {label: rank for rank, label in enumerate(flist)}
    return np.fromiter((ranks.get(label, -1) for label in labels), np.int32)


def _label_key(label: Any) -> tuple[str, Any]:
    return type(label).__name__, label if type(label) is int else str(label)
