"""The rules that every source of transactions shares: what is absent, what repeats, what is a probability."""

from array import array
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from ufpm.core.labels import label_array
from ufpm.core.rows import offsets
from ufpm.io.transactions import Transactions

Entries = tuple[np.ndarray, np.ndarray, np.ndarray | None]

_SHOWN_CHARACTERS = 120


class BadRow(ValueError):
    """A row that cannot be read.

    Attributes
    ----------
    row : int
        Its index in the block that was being read, from 0.
    reason : str
        What is wrong, and what to do.
    text : str or None
        The line, if the row is one.
    """

    def __init__(self, row: int, reason: str, text: str | None = None) -> None:
        super().__init__(row, reason, text)
        self.row, self.reason, self.text = int(row), reason, text

    def __str__(self) -> str:
        return f"Row {self.row}: {self.reason}"

    def locate(self, file: str, lines_before: int = 0) -> ValueError:
        """The error for the user, given how much of `file` precedes the block. Lines count from 1, rows from 0."""
        if self.text is None:
            return ValueError(f"{file}, row {lines_before + self.row}: {self.reason}")
        return ValueError(f"{file}, line {lines_before + self.row + 1}, {shown(self.text)}: {self.reason}")


def shown(value: Any) -> str:
    """A value as an error message quotes it."""
    text = repr(label_array([value]).item())
    return text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "..."


def row_of(entry: Any, indptr: np.ndarray) -> int:
    """The row that holds an entry."""
    return int(np.searchsorted(indptr, entry, side="right")) - 1


def is_missing(value: Any) -> bool:
    """Whether a value is None, NaN, NaT or pandas' NA."""
    try:
        return value is None or bool(value != value)
    except TypeError:  # NA refuses to be true or false
        return True


def as_floats(values: Sequence[Any] | np.ndarray) -> np.ndarray:
    """Numbers as float64, and anything else as NaN. NumPy alone would parse strings."""
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        return values.astype(np.float64, copy=False)
    try:
        return np.frombuffer(array("d", values))
    except (TypeError, OverflowError):
        return np.concatenate([as_floats([value]) for value in values]) if len(values) > 1 else np.array([np.nan])


def first_improbable(values: np.ndarray) -> int | None:
    """The position of the first value outside [0, 1], NaN included."""
    if values.size == 0 or (values.min() >= 0 and values.max() <= 1):
        return None
    return int(np.argmin((values >= 0) & (values <= 1)))


def rises_within_rows(indptr: np.ndarray, items: np.ndarray) -> bool:
    """Whether every row is strictly ascending, which is the cheap proof that none repeats an item."""
    rises = np.empty(len(items) + 1, bool)
    np.greater(items[1:], items[:-1], out=rises[1:-1])
    rises[indptr] = True
    return bool(rises.all())


def from_entries(
    indptr: np.ndarray, items: np.ndarray, labels: Sequence[Any], given: Any = None, rows: Any = None
) -> Transactions:
    """Transactions from raw entries, less missing labels, zeros and repeats.

    `given` is a list or array of each entry's probability. A `BadRow` names the transaction, or else the entry's
    own row in `rows`.
    """

    def refuse(entry: int, reason: str) -> BadRow:
        return BadRow(row_of(entry, indptr) if rows is None else rows[entry], reason)

    real = np.ones(len(labels), bool)
    if not set(map(type, labels)) <= {str, int} or "" in labels:
        real[:] = [not is_missing(label) and label != "" for label in labels]
    earlier, later = _repeats(indptr, items, len(labels))
    values = None
    if given is not None:
        values = np.where(real.take(items), as_floats(given), 0)
        if (bad := first_improbable(values)) is not None:
            raise refuse(bad, not_a_probability(labels[items[bad]], given[bad]))
        if (differs := values[earlier] != values[later]).any():
            second = later[differs].min()
            both = f"{values[earlier[later == second][0]]} and {values[second]}"
            raise refuse(second, f"{shown(labels[items[second]])} has two probabilities, {both}. Keep one.")
    if len(later) or not real.all():
        kept = real.take(items)
        kept[later] = False
        indptr, items, values = _keep(kept, indptr, (np.cumsum(real, dtype=np.int32) - 1).take(items), values)
    return Transactions(*without_zeros(indptr, items, values), label_array(compress(labels, real.tolist())))


def from_purchases(owners: np.ndarray, items: np.ndarray, labels: Sequence[Any], given: Any = None) -> Transactions:
    """Like `from_entries`, for one entry a row, in any order, each with the number of its transaction."""
    order = np.argsort(owners, kind="stable")
    return from_entries(
        offsets(np.bincount(owners)), items[order], labels, None if given is None else given[order], order
    )


def check_columns(present: Sequence[Any], transaction: Any, item: Any, probability: Any) -> None:
    """Refuse column names that a long table lacks."""
    for option, name in {"transaction": transaction, "item": item, "probability": probability}.items():
        if name not in present and (name is not None or option != "probability"):
            raise ValueError(f"{option}={name!r} must name one of the columns {shown(list(present))}.")


def not_a_probability(label: Any, value: Any) -> str:
    """The reason to refuse an item's probability."""
    return f"the probability of {shown(label)} is {shown(value)}, but must be a number from 0 to 1."


def without_zeros(indptr: np.ndarray, items: np.ndarray, values: np.ndarray | None) -> Entries:
    """Entries with values in [0, 1] as `Transactions` holds them: no zeros, and no values if all are 1."""
    if values is None or values.size == 0 or (lowest := values.min()) == 1:
        return indptr, items, None
    if lowest == 0:
        return without_zeros(*_keep(values != 0, indptr, items, values))
    return indptr, items, np.ascontiguousarray(values, np.float64)


def _keep(kept: np.ndarray, indptr: np.ndarray, items: np.ndarray, values: np.ndarray | None) -> Entries:
    dropped_before = np.searchsorted(np.flatnonzero(~kept), indptr)
    return indptr - dropped_before, items[kept], None if values is None else values[kept]


def _repeats(indptr: np.ndarray, items: np.ndarray, n_labels: int) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of entries, earlier and later, that name one item in one row."""
    none = np.empty(0, np.intp)
    if rises_within_rows(indptr, items):
        return none, none
    n_rows = len(indptr) - 1
    row_keys = np.arange(n_rows, dtype=np.int32 if n_rows * n_labels < 2**31 else np.int64) * n_labels
    keys = np.repeat(row_keys, np.diff(indptr)) + items
    ordered = np.sort(keys)  # several times quicker than the argsort, which most data does not need
    repeats = np.flatnonzero(ordered[1:] == ordered[:-1])
    order = np.argsort(keys, kind="stable") if len(repeats) else none
    return order[repeats], order[repeats + 1]
