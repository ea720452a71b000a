"""Other labels for the same items."""

from typing import Any

import numpy as np

from ufpm.core.labels import as_text, label_array
from ufpm.io.matching import find_named


def renamed(labels: np.ndarray, names: Any, from_text: bool) -> np.ndarray:
    """The labels after `Table.rename`, in the same positions."""
    is_mapping = hasattr(names, "keys")  # a dict or a pandas Series
    new = _by_label(labels, dict(names), from_text) if is_mapping else _by_column(labels, names)

    old_by_new: dict[Any, Any] = {}
    for old, name in zip(labels.tolist(), new, strict=True):
        key = as_text(name) if from_text else name
        if key in old_by_new:
            raise ValueError(
                f"{old_by_new[key]!r} and {old!r} would both be {name!r}, and their counts cannot be merged. "
                "To make them one item, rename them in the data and mine again."
            )
        old_by_new[key] = old
    array = label_array(new)
    array.flags.writeable = False
    return array


def _by_label(labels: np.ndarray, names: dict[Any, Any], from_text: bool) -> list[Any]:
    new = labels.tolist()
    positions = find_named("names", list(names), labels, from_text)
    for position, name in zip(positions, names.values(), strict=True):
        if position >= 0:
            new[position] = name
    return new


def _by_column(labels: np.ndarray, names: Any) -> list[Any]:
    if isinstance(names, str) or not hasattr(names, "__len__"):
        raise TypeError(f"rename takes a dict, or an array of names for column numbers, but got {names!r}.")
    names = list(names)
    for label in labels.tolist():
        if not isinstance(label, int) or not 0 <= label < len(names):
            raise ValueError(f"The label {label!r} is not a position among {len(names):,} names. Pass a dict instead.")
    return [names[column] for column in labels.tolist()]
