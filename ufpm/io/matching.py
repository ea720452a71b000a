"""Matching labels that come later, in new transactions or in an argument, with those of a fit."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from ufpm.core.flist import ranks_by_label
from ufpm.io.transactions import Transactions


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
