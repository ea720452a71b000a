"""Labels: what users call their items. Inside ufpm an item is a position in an array of them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

import numpy as np

from ufpm.core.rows import offsets


def label_array(labels: Iterable[Any]) -> np.ndarray:
    """The labels as int64 if all are integers, else as a 1-D array of Python objects."""
    plain = list(labels)
    if not set(map(type, plain)) <= {str, int}:
        plain = [label.item() if isinstance(label, np.number | np.bool_ | np.str_) else label for label in plain]
    integers = all(type(label) is int and -(2**63) <= label < 2**63 for label in plain)
    return np.fromiter(plain, np.int64 if integers else object, len(plain))


def encode(values: Iterable[Any]) -> tuple[np.ndarray, list[Any]]:
    """Each value's position among the distinct values, and those, in order of first appearance."""
    positions: dict[Any, int] = defaultdict(count().__next__)
    return np.fromiter(map(positions.__getitem__, values), np.int32), list(positions)


def merge_labels(dictionaries: Sequence[np.ndarray]) -> tuple[list[np.ndarray], np.ndarray]:
    """For each dictionary, the position of its labels among those of all; and those."""
    positions, labels = encode(label for some in dictionaries for label in some.tolist())
    return np.split(positions, offsets([len(some) for some in dictionaries])[1:-1]), label_array(labels)
