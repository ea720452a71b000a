"""Other labels for the same items."""

from collections.abc import Collection
from itertools import chain
from typing import Any

import numpy as np

from ufpm.core.labels import as_text, find_labels, label_array
from ufpm.results.matching import find_named
from ufpm.results.origin import Origin


def renamed(labels: np.ndarray, origin: Origin, names: Any, *, must_match: bool) -> tuple[np.ndarray, Origin]:
    """The labels after `TrieTable.rename`, in the same positions, and an origin that uses the new ones too."""
    # A group may hold labels that are not frequent.
    old = list(dict.fromkeys(chain(labels.tolist(), *origin.exclusive)))
    if hasattr(names, "keys"):  # a dict or a pandas Series
        new = _by_label(old, list(names.items()), origin.from_text, must_match)
    else:
        new = _by_column(old, names)
    new_labels = new[: len(labels)]
    _check_distinct(labels.tolist(), new_labels, origin.from_text)
    return label_array(new_labels), origin.renamed(dict(zip(old, new, strict=True)))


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


def _by_label(labels: list[Any], pairs: list[tuple[Any, Any]], from_text: bool, must_match: bool) -> list[Any]:
    """The new labels. A key may repeat, as in a Series made from a table of sales, if its names agree."""
    known = label_array(labels)
    keys = [label for label, _ in pairs]
    positions = find_named("names", keys, known, from_text) if must_match else find_labels(keys, known, from_text)
    names: dict[int, Any] = {}
    for position, (label, name) in zip(positions.tolist(), pairs, strict=True):
        if position < 0:
            continue
        earlier = names.setdefault(position, name)
        if earlier is not name and earlier != name:
            raise ValueError(f"{label!r} is given two names, {earlier!r} and {name!r}. Keep one for each label.")
    return [names.get(position, label) for position, label in enumerate(labels)]


def _by_column(labels: list[Any], names: Any) -> list[Any]:
    if isinstance(names, str) or not isinstance(names, Collection):
        raise TypeError(f"rename takes a dict, or an array of names for column numbers, but got {names!r}.")
    names = list(names)
    for label in labels:
        if not isinstance(label, int) or not 0 <= label < len(names):
            raise ValueError(f"The label {label!r} is not a position among {len(names):,} names. Pass a dict instead.")
    return [names[column] for column in labels]
