"""Other labels for the same items."""

from itertools import chain
from typing import Any

import numpy as np

from ufpm.core.labels import as_text, label_array
from ufpm.io.matching import find_named


def renamed(
    labels: np.ndarray, groups: list[list[Any]], names: Any, from_text: bool
) -> tuple[np.ndarray, list[list[Any]]]:
    """The labels after `Table.rename`, in the same positions; and the exclusive groups, which may hold others."""
    old = list(dict.fromkeys(chain(labels.tolist(), *groups)))
    is_mapping = hasattr(names, "keys")  # a dict or a pandas Series
    new = _by_label(old, list(names.items()), from_text) if is_mapping else _by_column(old, names)
    _check_distinct(labels.tolist(), new[: len(labels)], from_text)
    new_by_old = dict(zip(old, new, strict=True))
    new_groups = [[new_by_old[label] for label in group] for group in groups]
    return label_array(new[: len(labels)]), new_groups


def _check_distinct(old: list[Any], new: list[Any], from_text: bool) -> None:
    old_by_new: dict[Any, Any] = {}
    for label, name in zip(old, new, strict=True):
        key = as_text(name) if from_text else name
        if key in old_by_new:
            raise ValueError(
                f"{old_by_new[key]!r} and {label!r} would both be {name!r}, and their counts cannot be merged. "
                "To make them one item, rename them in the data and mine again."
            )
        old_by_new[key] = label


def _by_label(labels: list[Any], pairs: list[tuple[Any, Any]], from_text: bool) -> list[Any]:
    """A Series made from a table of sales repeats its keys, which is no harm where the names agree."""
    positions = find_named("names", [label for label, _ in pairs], label_array(labels), from_text)
    names: dict[int, Any] = {}
    for position, (label, name) in zip(positions.tolist(), pairs, strict=True):
        if position < 0:
            continue
        earlier = names.setdefault(position, name)
        if earlier is not name and earlier != name:
            raise ValueError(f"{label!r} is given two names, {earlier!r} and {name!r}. Keep one for each label.")
    return [names.get(position, label) for position, label in enumerate(labels)]


def _by_column(labels: list[Any], names: Any) -> list[Any]:
    if isinstance(names, str) or not hasattr(names, "__len__"):
        raise TypeError(f"rename takes a dict, or an array of names for column numbers, but got {names!r}.")
    names = list(names)
    for label in labels:
        if not isinstance(label, int) or not 0 <= label < len(names):
            raise ValueError(f"The label {label!r} is not a position among {len(names):,} names. Pass a dict instead.")
    return [names[column] for column in labels]
