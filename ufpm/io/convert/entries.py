"""The rules that all converters share: which entries are absent, and what becomes of those that repeat."""

from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from ufpm import _kernels
from ufpm.core.labels import as_text, label_array, shown
from ufpm.core.rows import Rows, offsets, runs
from ufpm.io.columns import relabel, translated
from ufpm.io.errors import BadRow
from ufpm.io.transactions import Transactions, with_rows
from ufpm.io.values import as_floats, as_probabilities, is_missing


def row_of(entry: Any, indptr: np.ndarray) -> int:
    """The row that holds an entry."""
    return int(np.searchsorted(indptr, entry, side="right")) - 1


class RawEntries(NamedTuple):
    """Rows as a source gives them, with any missing labels, zeros and repeats."""

    indptr: np.ndarray
    items: np.ndarray
    labels: Sequence[Any]
    probabilities: Any = None
    """A list or an array, whose values are not yet checked."""
    one_each: bool = False
    """Whether each row is known to have just one entry, as in most long tables."""

    def refuse(self, code: int, reason: str, remedies: Sequence[dict[str, Any]] = ()) -> BadRow:
        """The error for the first row that holds a label."""
        return BadRow(row_of(np.argmax(self.items == code), self.indptr), reason, remedies=remedies)

    def relabelled(self, labels: Sequence[Any]) -> "RawEntries":
        if labels == self.labels:
            return self
        items, labels = relabel(self.items, labels)
        return self._replace(items=items, labels=labels)

    def with_row_probabilities(self, of_rows: np.ndarray) -> "RawEntries":
        return self._replace(probabilities=of_rows if self.one_each else np.repeat(of_rows, np.diff(self.indptr)))

    def expanded(self, starts: np.ndarray, pieces: np.ndarray, labels: Sequence[Any]) -> "RawEntries":
        """The entries with each label replaced by its run of `pieces`, which are positions in other `labels`."""
        lengths = np.diff(starts)[self.items]
        items = pieces[runs(starts[self.items], lengths)]
        probabilities = None if self.probabilities is None else np.repeat(self.probabilities, lengths)
        return RawEntries(offsets(lengths)[self.indptr], items, labels, probabilities).trimmed()

    def trimmed(self) -> "RawEntries":
        """Exports pad their cells, and a table must give the same items whether or not it went through a text file."""
        return self.relabelled([as_text(label) if isinstance(label, str) else label for label in self.labels])


def row_by_row(columns: Sequence[tuple[np.ndarray, list[Any]]]) -> RawEntries:
    """Every cell as an entry of its row. Each column is given as codes and the labels that they stand for."""
    items, labels = columns[0]
    if len(columns) > 1:
        firsts = offsets([len(own_labels) for _, own_labels in columns]).tolist()
        cells = np.stack([codes + first for (codes, _), first in zip(columns, firsts, strict=False)], axis=1)
        items, labels = relabel(cells.ravel(), [label for _, own_labels in columns for label in own_labels])
    return RawEntries(np.arange(0, len(items) + 1, len(columns)), items, labels, one_each=len(columns) == 1)


def tidy(raw: RawEntries, repeats: str = "error", missing: str = "error") -> Transactions:
    """The entries, less missing labels, zeros and repeats."""
    indptr, items, labels, given, one_each = raw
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
    return without_zeros(entries if one_each else without_repeats(entries, repeats, rows.indptr))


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
