"""What a single value means: nothing, a number or a probability."""

import math
import re
import unicodedata
from array import array
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ufpm import _kernels

BOOLEANS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
NO_VALUE = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "\\n"})
"""How programs write a missing value, in lower case. Among labels these may be real, so they count only on request."""

SHEET_ERRORS = frozenset(
    {"#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!", "#SPILL!", "#CALC!", "#UNCALCULATED!"}
)
"""What a spreadsheet shows for a formula that failed. The last is ours, for one that was saved without its value."""

EITHER_NUMBER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
"""A number such as 1.200, whose mark may group thousands or start decimals."""
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?P<mark>[ ',.])\d{3}((?P=mark)\d{3})*((?!(?P=mark))[.,]\d+)?")
CURRENCY = re.compile(r"(?<![\d ])[$£¥\u20a0-\u20c0] ?| ?[$£¥\u20a0-\u20c0]$")
"""A currency's sign, before a number or after it."""

NUMBER_WORDS = BOOLEANS | dict.fromkeys(NO_VALUE, math.nan)
HIGHEST_PROBABILITY = 1.000001
"""A softmax in single precision can pass 1 by this much."""


def is_missing(value: Any) -> bool:
    """Whether a value is None, NaN, NaT or pandas' NA."""
    try:
        return value is None or bool(value != value)
    except TypeError:  # NA refuses to be true or false
        return True


def cell_number(cell: str) -> float | None:
    """The number that a cell states, a boolean included; NaN if it has no value; or None."""
    number = _kernels.parse_number(cell, commas_part_cells=True)
    return NUMBER_WORDS.get(cell.lower()) if number is None else number


def without_currency(cell: str) -> str:
    return CURRENCY.sub("", cell, count=1)


def written_number(cell: str, decimal: str | None) -> float | None:
    """The number in a cell that may group its thousands and have a currency's sign, or None."""
    cell = unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-")
    cell = without_currency(cell)
    grouped = _GROUPED.fullmatch(cell)
    if grouped and not (grouped["mark"] == decimal and EITHER_NUMBER.fullmatch(cell)):
        cell = cell.replace(grouped["mark"], "")
    return _kernels.parse_number(cell)


def is_probability(cell: str) -> bool:
    """Whether a matrix may hold this cell: a boolean, a number from 0 to 1, or no value."""
    number = _kernels.parse_number(cell)
    return cell.lower() in NUMBER_WORDS if number is None else 0 <= number <= HIGHEST_PROBABILITY


def is_fraction(cell: str) -> bool:
    """Whether a cell looks like a probability and unlike a count or a code: ``0.5`` or ``1.0``, but not ``1``."""
    return not (cell.isdigit() or cell.endswith("%") or cell.lower() in NUMBER_WORDS) and is_probability(cell)


def as_floats(values: Sequence[Any] | np.ndarray) -> np.ndarray:
    """Numbers as float64, and anything else as NaN. NumPy alone would parse strings.

    A narrow float becomes the decimal that it stands for. Ten float32 values of 0.7 would else fall short of 7.
    """
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        return _widened(values)
    try:
        floats = np.frombuffer(array("d", values))
    except (TypeError, OverflowError):
        floats = np.array([_as_float(value) for value in values], np.float64)
    for narrow in {np.float32, np.float16}.intersection(map(type, values)):
        positions = [position for position, value in enumerate(values) if type(value) is narrow]
        floats[positions] = _widened(floats[positions].astype(narrow))
    return floats


def _as_float(value: Any) -> float:
    try:
        return array("d", [value])[0]
    except (TypeError, OverflowError):
        return math.nan


def _widened(values: np.ndarray) -> np.ndarray:
    if values.dtype.type is np.float32:
        return _kernels.widen(np.ascontiguousarray(values, np.float32)).reshape(values.shape)
    if values.dtype.type is np.float16:  # which has so few values that each can be printed
        distinct, positions = np.unique(values, return_inverse=True)
        return distinct.astype(str).astype(np.float64)[positions].reshape(values.shape)
    return values.astype(np.float64, copy=False)


def as_probabilities(values: np.ndarray, refuse: Callable[[int], Exception]) -> np.ndarray | None:
    """Numbers from 0 to 1 as float64, or None if all are 1. `refuse` makes the error for the position of any other."""
    if len(values) == 0:
        return None
    if values.dtype.kind == "f":
        values = as_floats(values)
    lowest = values.min()
    highest = values.max()
    if not (lowest >= 0 and highest <= HIGHEST_PROBABILITY):
        raise refuse(int(np.argmin((values >= 0) & (values <= HIGHEST_PROBABILITY))))
    if lowest >= 1:
        return None
    if highest > 1:
        values = np.minimum(values, 1)
    return np.ascontiguousarray(values, np.float64)
