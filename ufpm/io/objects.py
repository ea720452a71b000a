"""Baskets held as Python objects: sets, lists, tuples and dicts."""

from collections.abc import Collection, Iterable, Mapping, Set
from itertools import chain
from types import NoneType
from typing import Any

import numpy as np

from ufpm.core.labels import encode
from ufpm.core.rows import offsets
from ufpm.io.entries import BadRow, from_entries, is_missing, row_of, shown
from ufpm.io.matrix import from_dense
from ufpm.io.transactions import Transactions

_MATRIX_CELL = bool | float | np.bool_ | np.floating  # the types that are hardly ever labels


def from_objects(rows: Iterable[Any], may_be_matrix: bool = True) -> Transactions:
    """The transactions in an iterable of baskets, which is read once."""
    baskets = [row if type(row) in (list, set, tuple, dict) else _as_basket(row, i) for i, row in enumerate(rows)]
    kinds = set(map(type, baskets))
    if may_be_matrix and kinds <= {list, tuple} and _is_matrix(baskets):
        return from_dense(np.array(baskets, object))
    indptr = offsets([len(basket) for basket in baskets])
    try:
        items, labels = encode(chain.from_iterable(baskets))
    except TypeError:
        raise _unhashable(baskets, indptr) from None
    if dict in kinds:
        values = (basket.values() if type(basket) is dict else [1] * len(basket) for basket in baskets)
        return from_entries(indptr, items, labels, list(chain.from_iterable(values)))
    if set not in kinds and labels and all(map(_is_weighted_pair, labels)):
        raise ValueError(
            f"The baskets hold pairs such as {shown(labels[0])}. Use dict(basket) if those are labels with "
            "probabilities, or set(basket) if each pair is a label."
        )
    return from_entries(indptr, items, labels)


def _as_basket(row: Any, index: int) -> Collection[Any]:
    if isinstance(row, Mapping):
        return dict(row)
    if isinstance(row, Set):
        return set(row)
    if isinstance(row, str | bytes):
        raise TypeError(
            f"Row {index} is the string {shown(row)}, but must be a set, list or dict of labels. "
            "Split each string into its labels, or write [[...]] for a single basket."
        )
    if isinstance(row, Iterable):
        return list(row)
    if is_missing(row):
        return []
    raise BadRow(
        index,
        f"expected a set, list or dict of labels, but got {shown(row)}. Reshape your data: [[...]] is a single basket.",
    )


def _is_matrix(rows: list[Any]) -> bool:
    """Whether lists are the rows of a matrix rather than baskets. Where they could be either, it is an error."""
    kinds = set(map(type, chain.from_iterable(rows))) - {NoneType}
    if not all(issubclass(kind, int | np.integer | _MATRIX_CELL) for kind in kinds):
        return False
    has_cells = any(issubclass(kind, _MATRIX_CELL) for kind in kinds) and any(
        isinstance(cell, _MATRIX_CELL) and not is_missing(cell) for cell in chain.from_iterable(rows)
    )
    same_length = len(set(map(len, rows))) == 1
    if has_cells == same_length:
        return has_cells
    values = [value for value in set(chain.from_iterable(rows)) if not is_missing(value)]
    if not values or not all(0 <= value <= 1 for value in values):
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
            where = f"Row {row_of(entry, indptr)} holds {shown(label)}"
            return TypeError(f"{where}, but a label must be hashable, such as a string, an integer or a tuple.")
    return TypeError("The labels cannot be compared with each other. Use strings, integers or tuples.")
