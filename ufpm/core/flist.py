"""The F-list: the frequent items in order. An item's position in it is its rank."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from ufpm.io.transactions import Transactions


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


def ranks_in(flist: np.ndarray, transactions: Transactions) -> np.ndarray:
    """The rank of each label of new transactions, or -1."""
    if transactions.from_text:
        return ranks_by_label(map(str, flist.tolist()), map(str, transactions.labels.tolist()))
    if transactions.by_position and flist.dtype == object:
        raise ValueError("This is a matrix without labels, but the itemsets have labels; pass a table or baskets.")
    return ranks_by_label(flist.tolist(), transactions.labels.tolist())


def named_labels(given: Any, flist: np.ndarray) -> list[Any]:
    """The labels that an argument names: itself, unless it is a collection that is not a label."""
    is_label = isinstance(given, str | bytes) or not isinstance(given, Iterable)
    return [given] if is_label or (isinstance(given, Hashable) and given in set(flist.tolist())) else list(given)


def _label_key(label: Any) -> tuple[str, Any]:
    return type(label).__name__, label if type(label) is int else str(label)
