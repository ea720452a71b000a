"""Matching labels that come later, in new transactions or in an argument, with those of a fit."""

import difflib
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ufpm.core.labels import LabelIndex, find_labels
from ufpm.io.transactions import Transactions

_N_SHOWN = 3


def ranks_in(flist: np.ndarray | LabelIndex, transactions: Transactions, from_text: bool = False) -> np.ndarray:
    """The rank of each label of new transactions, or -1. `from_text` is whether the F-list was read from text.

    Baskets may well hold only unknown items, but a table whose columns all have other names is the wrong table.
    """
    index = flist if isinstance(flist, LabelIndex) else LabelIndex(flist)
    labels = transactions.labels.tolist()
    ranks = index.find(labels, from_text or transactions.from_text)
    if transactions.n_columns is None or len(index.labels) == 0 or (ranks >= 0).any():
        return ranks
    if not transactions.by_position:
        raise nothing_matches("the table's header", labels, index.labels)
    if index.labels.dtype == object:
        raise ValueError("This is a matrix without labels, but the itemsets have labels; pass a table or baskets.")
    return ranks


def named_labels(given: Any, known: np.ndarray) -> list[Any]:
    """The labels that an argument names: itself, unless it is a collection that is not a label."""
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        return [given]
    if isinstance(given, tuple | frozenset) and given in known.tolist():
        return [given]
    return list(given)


def find_named(argument: str, given: Any, known: np.ndarray, from_text: bool) -> np.ndarray:
    """The position in `known` of each label that an argument names, or -1.

    If it names some and none matches, that is a slip of the pen, so the error shows the nearest labels. Where no
    label is known, as in an empty result, nothing could have matched and there is no error.
    """
    named = named_labels(given, known)
    positions = find_labels(named, known, from_text)
    if len(known) and named and positions.max() < 0:
        raise nothing_matches(argument, named, known)
    return positions


def nothing_matches(argument: str, named: Sequence[Any], known: np.ndarray) -> ValueError:
    """The error for an argument that names none of the known labels."""
    by_spelling = {str(label).casefold(): label for label in known.tolist()}
    nearest = []
    for label in named[:_N_SHOWN]:
        spelling = str(label).casefold()
        close = difflib.get_close_matches(spelling, by_spelling, _N_SHOWN)
        nearest += close or difflib.get_close_matches(spelling, by_spelling, 1, cutoff=0)
    suggestions = [by_spelling[spelling] for spelling in dict.fromkeys(nearest)]
    more = " and others" if len(named) > _N_SHOWN else ""
    return ValueError(
        f"Nothing in {argument} matches a known label: it names {list(named[:_N_SHOWN])}{more}. "
        f"The nearest labels are {suggestions}."
    )
