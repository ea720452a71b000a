"""Baskets held as Python objects: sets, lists, tuples and dicts."""

from collections.abc import Collection, Iterable, Mapping, Set
from dataclasses import replace
from itertools import chain
from types import NoneType
from typing import Any

import numpy as np

from ufpm import _kernels
from ufpm.core.labels import encode, shown
from ufpm.core.rows import offsets
from ufpm.io.convert.entries import RawEntries, row_of, tidy
from ufpm.io.convert.matrix import from_dense
from ufpm.io.errors import BadRow
from ufpm.io.transactions import Transactions
from ufpm.io.values import HIGHEST_PROBABILITY, is_missing

_MATRIX_CELL = bool | float | np.bool_ | np.floating  # the types that are hardly ever labels
_NUMBER = int | np.integer | _MATRIX_CELL
_PLAIN_BASKETS = {list, set, tuple, dict}


def from_objects(rows: Iterable[Any], integers_are_labels: bool = False, missing: str = "error") -> Transactions:
    """The transactions in an iterable of baskets, which is read once.

    Equal lists of 0 and 1 could also be a matrix, which is an error unless `integers_are_labels`.
    """
    baskets = rows if type(rows) is list else list(rows)
    if (encoded := _kernels.encode_plain_baskets(baskets)) is not None:
        raw = RawEntries(*encoded)
        may_be_matrix = len(raw.labels) <= 2 and set(raw.labels) <= {0, 1}  # which _is_matrix settles below
        if not may_be_matrix:
            return tidy(raw)
    kinds = set(map(type, baskets))
    if not kinds <= _PLAIN_BASKETS:
        baskets = [_as_basket(row, position) for position, row in enumerate(baskets)]
        kinds = set(map(type, baskets))

    indptr = offsets([len(basket) for basket in baskets])
    if kinds <= {list, tuple} and _is_matrix(baskets, integers_are_labels):
        return from_dense(np.array(baskets, object))
    try:
        items, labels = encode(chain.from_iterable(baskets))
    except TypeError:
        raise _unhashable(baskets, indptr) from None
    if dict in kinds:
        values = (basket.values() if type(basket) is dict else [1] * len(basket) for basket in baskets)
        entries = tidy(RawEntries(indptr, items, labels, list(chain.from_iterable(values))), missing=missing)
        return replace(entries, same_keys=kinds == {dict} and len(items) == len(baskets) * len(labels))
    if set not in kinds and labels and all(map(_is_weighted_pair, labels)):
        raise ValueError(
            f"The baskets hold pairs such as {shown(labels[0])}. Use dict(basket) if those are labels with "
            "probabilities, or set(basket) if each pair is a label."
        )
    return tidy(RawEntries(indptr, items, labels))


def is_basket(value: Any) -> bool:
    """Whether a value is a collection, rather than one label."""
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def are_keyed(rows: list[Any]) -> bool:
    """Whether the rows are pairs of an id and a basket, as ``enumerate`` and ``dict.items`` give."""

    def is_pair(row: Any) -> bool:
        return type(row) in (tuple, list) and len(row) == 2 and is_basket(row[1]) and not is_basket(row[0])

    if not rows or not all(map(is_pair, rows)):
        return False
    if not all(type(basket) is tuple for _, basket in rows):
        return True
    if len(rows) == 1 or len({key for key, _ in rows}) < len(rows):
        return False
    raise ValueError(
        f"Rows such as {shown(rows[0])} could be an id and a basket, or two labels. Use "
        "[(id, list(basket)) for id, basket in X] for the first, or [set(row) for row in X] for the second."
    )


def _as_basket(row: Any, position: int) -> Collection[Any]:
    if type(row) in _PLAIN_BASKETS:
        return row
    _check_not_frame(row, position)
    if isinstance(row, Mapping):
        return dict(row)
    if isinstance(row, Set):
        return set(row)
    if isinstance(row, str | bytes):
        raise TypeError(
            f"Row {position} is the string {shown(row)}, but must be a set, list or dict of labels. "
            "Split each string into its labels, or write [[...]] for a single basket."
        )
    if isinstance(row, Iterable):
        return list(row)
    if is_missing(row):
        return []
    raise BadRow(
        position,
        f"expected a set, list or dict of labels, but got {shown(row)}. Reshape your data: [[...]] is a single basket.",
    )


def _check_not_frame(value: Any, row: int) -> None:
    """Iterating over a data frame gives its columns, which would pass for labels."""
    if hasattr(type(value), "columns"):
        raise TypeError(
            f"Row {row} is a whole {type(value).__name__}, as from a groupby or a file read in chunks. Join the pieces "
            "into one table, and pass Transactions.from_long(table, transaction=..., item=...) or a matrix."
        )


def _is_matrix(rows: list[Any], integers_are_labels: bool) -> bool:
    """Whether lists are the rows of a matrix rather than baskets. Where they could be either, it is an error."""
    kinds = set(map(type, chain.from_iterable(rows))) - {NoneType}
    if not all(issubclass(kind, _NUMBER) for kind in kinds):
        return False
    has_cells = any(issubclass(kind, _MATRIX_CELL) for kind in kinds) and any(
        isinstance(cell, _MATRIX_CELL) and not is_missing(cell) for cell in chain.from_iterable(rows)
    )
    same_length = len(set(map(len, rows))) == 1
    if has_cells and same_length:
        return True
    if not has_cells and (integers_are_labels or not same_length):
        return False
    values = [value for value in set(chain.from_iterable(rows)) if not is_missing(value)]
    if not values or not all(0 <= value <= HIGHEST_PROBABILITY for value in values):
        return False
    if has_cells:
        raise ValueError(
            "The lists hold booleans or probabilities, like the rows of a matrix, but differ in length. "
            "Pad them with zeros for a matrix, or use [set(row) for row in X] if the values are labels."
        )
    raise ValueError(
        "Equal-length lists of 0 and 1 could be the rows of a matrix or baskets of the items 0 and 1. "
        "Use np.array(X) for a matrix, or [set(row) for row in X] for baskets."
    )


def _is_weighted_pair(label: Any) -> bool:
    return type(label) is tuple and len(label) == 2 and isinstance(label[1], float) and 0 <= label[1] <= 1


def _unhashable(baskets: list[Any], indptr: np.ndarray) -> TypeError:
    for entry, label in enumerate(chain.from_iterable(baskets)):
        try:
            hash(label)
        except TypeError:
            _check_not_frame(label, row_of(entry, indptr))
            where = f"Row {row_of(entry, indptr)} holds {shown(label)}"
            return TypeError(f"{where}, but a label must be hashable, such as a string, an integer or a tuple.")
    return TypeError("The labels cannot be compared with each other. Use strings, integers or tuples.")
