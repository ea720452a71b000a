"""The miners' `any_of`, `ignore` and `exclusive`, from the labels that they name to items of the data."""

from typing import Any

import numpy as np

from ufpm.core.labels import LabelIndex, find_labels
from ufpm.mining.classes import find_classes
from ufpm.mining.data import Data
from ufpm.mining.ranking import ItemChoice
from ufpm.results.matching import find_named, named_labels, nothing_matches


def choose_items(data: Data, any_of: Any, ignore: Any, exclusive: Any) -> ItemChoice:
    ignored = np.zeros(len(data.census.labels), bool) if ignore is None else _mask(data, "ignore", ignore)
    required = None if any_of is None else _mask(data, "any_of", any_of)
    if isinstance(exclusive, str):
        return ItemChoice(ignored, required, find_classes(data))
    return ItemChoice(ignored, required, _groups(data, exclusive))


def _groups(data: Data, exclusive: Any) -> list[np.ndarray]:
    """The labels are indexed once, since there may be thousands of groups."""
    known = LabelIndex(data.census.labels)
    groups = []
    for group in map(list, exclusive):
        positions = known.find(group, data.census.heading.from_text)
        if group and len(known.labels) and positions.max() < 0 and not data.is_window:
            raise nothing_matches("exclusive", group, known.labels)
        groups.append(positions[positions >= 0])
    return groups


def _mask(data: Data, argument: str, given: Any) -> np.ndarray:
    mask = np.zeros(len(data.census.labels), bool)
    mask[_positions(data, argument, given)] = True
    return mask


def _positions(data: Data, argument: str, given: Any) -> np.ndarray:
    labels = data.census.labels
    from_text = data.census.heading.from_text
    if data.is_window:  # the labels may be yet to come, or have left
        positions = find_labels(named_labels(given, labels), labels, from_text)
    else:
        positions = find_named(argument, given, labels, from_text)
    return positions[positions >= 0]
