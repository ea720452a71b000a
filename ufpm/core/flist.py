"""The F-list: the frequent items in order. An item's position in it is its rank."""

from typing import Any

import numpy as np

from ufpm.core.limits import reaches


def frequency_order(
    keys: np.ndarray, labels: np.ndarray, frequent: np.ndarray, last: np.ndarray | None = None
) -> np.ndarray:
    """The positions of the frequent labels, most frequent first, but with those of the mask `last` after the others.

    `keys` come from `count_items`. Those that differ only by rounding are tied, and ties go by label, so the order
    does not depend on how rows were split.
    """
    positions = _by_label(np.flatnonzero(frequent), labels)
    positions = positions[np.argsort(_tiers(keys[positions]), kind="stable")]
    if last is None:
        return positions
    return positions[np.argsort(last[positions], kind="stable")]


def ranks_by_position(positions: np.ndarray, n_labels: int) -> np.ndarray:
    """The rank of each of so many labels, or -1, where the F-list is those at `positions`."""
    ranks = np.full(n_labels, -1, np.int32)
    ranks[positions] = np.arange(len(positions))
    return ranks


def _tiers(keys: np.ndarray) -> np.ndarray:
    """Numbers that rise as the keys fall, and are equal where the keys are tied."""
    order = np.argsort(-keys)
    falling = keys[order]
    starts_tier = ~reaches(falling[1:], falling[:-1])
    tiers = np.zeros(len(keys), np.intp)
    tiers[order[1:]] = np.cumsum(starts_tier)
    return tiers


def _by_label(positions: np.ndarray, labels: np.ndarray) -> np.ndarray:
    if labels.dtype == object:
        return np.array(sorted(positions.tolist(), key=lambda at: _label_key(labels[at])), np.intp)
    return positions[np.argsort(labels[positions], kind="stable")]


def _label_key(label: Any) -> tuple[str, Any]:
    """Orders labels of any types: by type, then integers by value and the others as text."""
    value = label if type(label) is int else str(label)
    return type(label).__name__, value
