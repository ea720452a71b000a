"""The rules that all converters share: which entries are absent, and what becomes of those that repeat."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from ufpm import _kernels
from ufpm.core.labels import label_array, shown
from ufpm.core.rows import Rows
from ufpm.io.columns import translated
from ufpm.io.errors import BadRow
from ufpm.io.transactions import Transactions, with_rows
from ufpm.io.values import as_floats, as_probabilities, is_missing


def row_of(entry: Any, indptr: np.ndarray) -> int:
    """The row that holds an entry."""
    return int(np.searchsorted(indptr, entry, side="right")) - 1


def tidy(
    indptr: np.ndarray,
    items: np.ndarray,
    labels: Sequence[Any],
    given: Any = None,
    repeats: str = "error",
    missing: str = "error",
) -> Transactions:
    """Raw entries, less missing labels, zeros and repeats. `given` is a list or array of their probabilities."""
    rows = Rows(indptr, items, None if given is None else as_floats(given))
    kept = None
    if not set(map(type, labels)) <= {str, int} or "" in labels:
        real = np.array([not is_missing(label) and label != "" for label in labels], bool)
        kept = real[items]
        rows = rows._replace(items=translated(items, np.cumsum(real, dtype=np.int32) - 1))
        labels = list(compress(labels, real.tolist()))
    if missing == "skip" and rows.probabilities is not None:
        stated = ~np.isnan(rows.probabilities)
        kept = stated if kept is None else kept & stated
    if kept is not None:
        rows = rows.filter(kept)

    def refuse(entry: int) -> BadRow:
        value = given[entry if kept is None else np.flatnonzero(kept)[entry]]
        label = shown(labels[rows.items[entry]])
        reason = f"the probability of {label} is {shown(value)}, but must be a number from 0 to 1."
        return BadRow(row_of(entry, rows.indptr), reason, remedies=[{"missing": "skip"}] if is_missing(value) else [])

    probabilities = None if rows.probabilities is None else as_probabilities(rows.probabilities, refuse)
    entries = Transactions(rows.indptr, rows.items, probabilities, label_array(labels))
    return without_zeros(without_repeats(entries, repeats, rows.indptr))


def without_zeros(entries: Transactions) -> Transactions:
    """An item with a probability of 0 is absent."""
    if entries.probabilities is None or entries.probabilities.min(initial=1) > 0:
        return entries
    return with_rows(entries, entries.rows.filter(entries.probabilities > 0))


def without_repeats(entries: Transactions, repeats: str, row_starts: np.ndarray) -> Transactions:
    """Each transaction holds an item once. `repeats` says what becomes of its probabilities."""
    firsts, laters = _kernels.find_repeats(entries.indptr, entries.items, len(entries.labels))
    if len(laters) == 0:
        return entries
    values = entries.probabilities
    if values is not None and repeats == "max":
        values = values.copy()
        np.maximum.at(values, firsts, values[laters])
    elif values is not None and repeats == "any":
        absence = 1 - values
        np.multiply.at(absence, firsts, absence[laters])
        values = values.copy()
        values[firsts] = 1 - absence[firsts]
    elif values is not None and (differs := values[firsts] != values[laters]).any():
        first = firsts[differs][0]
        later = laters[differs][0]
        raise BadRow(
            row_of(later, row_starts),
            f"{shown(entries.labels[entries.items[later]])} has two probabilities, {values[first]} and "
            f'{values[later]}. repeats="max" takes the highest, and repeats="any" the chance that any holds.',
            remedies=[{"repeats": "max"}, {"repeats": "any"}],
        )
    kept = np.ones(len(entries.items), bool)
    kept[laters] = False
    return with_rows(entries, entries.rows._replace(probabilities=values).filter(kept))
