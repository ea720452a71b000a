"""Labels: what users call their items. Inside ufpm an item is a position in an array of them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain, count, repeat
from typing import Any

import numpy as np

from ufpm import _kernels
from ufpm.core.rows import offsets

_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")
_SHOWN_CHARACTERS = 120


def label_array(labels: Iterable[Any]) -> np.ndarray:
    """The labels as int64 if all are integers, else as a 1-D array of Python objects."""
    plain = list(labels)
    if not set(map(type, plain)) <= {str, int}:
        plain = [label.item() if isinstance(label, np.number | np.bool_ | np.str_) else label for label in plain]
    integers = all(type(label) is int and -(2**63) <= label < 2**63 for label in plain)
    return np.fromiter(plain, np.int64 if integers else object, len(plain))


def typed_labels(labels: Iterable[str]) -> np.ndarray:
    """Give labels from a text file their type: integers if every one is written as a plain integer.

    Parameters
    ----------
    labels : iterable of str
        The distinct labels of all blocks.

    Returns
    -------
    ndarray of int64 or object
        The labels in the same positions, still distinct.

    Examples
    --------
    >>> typed_labels(["7", "-30"]).tolist(), typed_labels(["7", "007"]).tolist()
    ([7, -30], ['7', '007'])
    """
    texts = label_array(labels)
    if all(isinstance(text, str) and _PLAIN_INTEGER.fullmatch(text) for text in texts):
        integers = label_array(map(int, texts))
        if integers.dtype == np.int64:
            return integers
    return texts


def as_text(label: Any) -> str:
    """The label as the reader would give it, had it stood in a text file."""
    return unicodedata.normalize("NFC", str(label).replace("\xa0", " ").strip())


def shown(value: Any) -> str:
    """A value as an error message quotes it."""
    text = repr(label_array([value]).item())
    return text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "..."


class Numbering:
    """Numbers values in order of first appearance."""

    def __init__(self) -> None:
        self._positions: dict[Any, int] = defaultdict(count().__next__)

    @property
    def values(self) -> list[Any]:
        return list(self._positions)

    def encode(self, values: Iterable[Any]) -> np.ndarray:
        return np.fromiter(map(self._positions.__getitem__, values), np.int32)


def encode(values: Iterable[Any]) -> tuple[np.ndarray, list[Any]]:
    """Each value's position among the distinct values, and those, in order of first appearance."""
    numbering = Numbering()
    return numbering.encode(values), numbering.values


def encode_baskets(baskets: list[Any]) -> tuple[np.ndarray, np.ndarray, list[Any]]:
    """Where each basket starts, and `encode` of all their labels."""
    if (encoded := _kernels.encode_plain_baskets(baskets)) is not None:
        return encoded
    return offsets([len(basket) for basket in baskets]), *encode(chain.from_iterable(baskets))


def merge_labels(dictionaries: Sequence[np.ndarray]) -> tuple[list[np.ndarray], np.ndarray]:
    """For each dictionary, the position of its labels among those of all; and those."""
    positions, labels = encode(label for some in dictionaries for label in some.tolist())
    starts = offsets([len(some) for some in dictionaries])
    return np.split(positions, starts[1:-1]), label_array(labels)


class LabelIndex:
    """Finds labels among known ones. Keep it to search again at no cost for the known."""

    def __init__(self, labels: np.ndarray) -> None:
        self.labels = labels

    @cached_property
    def _by_value(self) -> dict[Any, int]:
        return {label: position for position, label in enumerate(self.labels.tolist())}

    @cached_property
    def _by_text(self) -> dict[str, int]:
        return {as_text(label): position for label, position in self._by_value.items()}

    def find(self, wanted: Iterable[Any], from_text: bool) -> np.ndarray:
        """The position of each wanted label, or -1.

        Text has no types. So if either side came `from_text`, a label with no equal matches one that is written alike.
        """
        wanted = list(wanted)
        found = np.fromiter(map(self._by_value.get, wanted, repeat(-1)), np.int32, len(wanted))
        if from_text:
            for unmatched in np.flatnonzero(found < 0).tolist():
                found[unmatched] = self._by_text.get(as_text(wanted[unmatched]), -1)
        return found


def find_labels(wanted: Iterable[Any], known: np.ndarray, from_text: bool) -> np.ndarray:
    """`LabelIndex.find`, for one search."""
    return LabelIndex(known).find(wanted, from_text)


def find_ids(wanted: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The position of each wanted id of a transaction, or -1. A file's 7 may be a data frame's "7", so text matches."""
    return find_labels(wanted.tolist(), label_array(known.tolist()), from_text=True)
