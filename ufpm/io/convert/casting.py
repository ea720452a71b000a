"""Types for columns of text, which has none."""

import re
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ufpm.core.labels import shown, typed_labels
from ufpm.io.columns import Column, as_list, coded_column, encode_column, holds_text, to_arrow
from ufpm.io.convert.text_items import failed_formula
from ufpm.io.errors import BadRow
from ufpm.io.options import DEFAULT_BINS
from ufpm.io.plan import ReadingPlan
from ufpm.io.values import (
    CURRENCY,
    EITHER_NUMBER,
    NO_VALUE,
    NUMBER_WORDS,
    SHEET_ERRORS,
    as_floats,
    is_missing,
    without_currency,
    written_number,
)

_SAMPLE_IDS = 10  # a look at so many spares most columns of words the attempt at a cast
_NUMBERS_PER_WORD = 5  # with this many distinct numbers to each word among them, a column is one of measurements
_CODE = re.compile(r"0\d+|\d{16,}")  # digits that a number would not keep


def typed_ids(column: pa.DictionaryArray) -> pa.DictionaryArray:
    """Ids as integers, if all are written as plain ones. Among those, ``NA`` and the like are missing ids."""
    ids = column.dictionary
    sample = [text for text in ids[:_SAMPLE_IDS].to_pylist() if text.lower() not in NO_VALUE]
    if not all(text.removesuffix(".0").lstrip("-").isdecimal() for text in sample):
        return column
    typed = _as_integers(ids)
    if typed is None:
        texts = [None if text.lower() in NO_VALUE else text for text in ids.to_pylist()]
        stated = [text for text in texts if text is not None]
        if all(text.removesuffix(".0").isdecimal() for text in stated):
            texts = [text and text.removesuffix(".0") for text in texts]  # as pandas writes a column with gaps
        elif typed_labels(stated).dtype != np.int64:
            return column
        typed = pa.array(texts, pa.large_string())
        typed = _as_integers(typed) or typed
    return pa.DictionaryArray.from_arrays(column.indices, typed, safe=False)


def _as_integers(texts: pa.Array) -> pa.Array | None:
    try:
        integers = pc.cast(texts, pa.int64())
    except pa.ArrowInvalid:
        return None
    return integers if integers.cast(texts.type).equals(texts) else None


def numbers_of(column: Column, name: Any, plan: ReadingPlan) -> np.ndarray:
    """A column as float64, with NaN where it has no value. Text is parsed."""
    has_text_objects = isinstance(column, np.ndarray) and column.dtype == object and str in set(map(type, column))
    if not holds_text(column) and not has_text_objects:
        return as_floats(np.asarray(column))
    codes, distinct = encode_column(column)
    cells = ["" if is_missing(cell) else str(cell).strip() for cell in as_list(distinct)]
    parsed = _numbers(cells, codes, name, plan)
    numbers = [parsed.get(cell, NUMBER_WORDS.get(cell.lower())) for cell in cells]
    if None in numbers:
        code = numbers.index(None)
        raise _bad_cell(codes, code, f"{shown(name)} is {shown(cells[code])}, but must be a number.")
    return np.array(numbers, np.float64)[codes]


def typed_values(column: Column, name: str, plan: ReadingPlan) -> Column:
    """A table's column as numbers or booleans, if every value that it has is one."""
    options = plan.options
    codes, distinct = encode_column(column)
    cells = as_list(distinct)
    no_values = {cell for cell in cells if cell.lower() in NO_VALUE}
    if options.missing == "skip":
        no_values |= SHEET_ERRORS
    stated = [None if cell in no_values else cell for cell in cells]
    values = [cell for cell in stated if cell is not None]
    if all(cell.lower() in ("true", "false") for cell in values):
        return pa.array([cell and cell.lower() == "true" for cell in stated], pa.bool_()).take(to_arrow(codes))

    numbers = {} if any(map(_CODE.fullmatch, values)) else _numbers(cells, codes, name, plan)
    strays = [cell for cell in values if cell not in numbers]
    own_bins = options.bins if isinstance(options.bins, Mapping) else {}
    is_cut = own_bins.get(name, DEFAULT_BINS) is not None
    is_measured = is_cut and _are_measurements(len(numbers), strays)
    if strays and is_measured and options.missing != "skip":
        reason = (
            f"column {shown(name)} holds {shown(strays[0])} among numbers. It may be a missing value, or the column "
            "may hold codes that are not to be cut into ranges."
        )
        raise _bad_cell(codes, cells.index(strays[0]), reason, {"missing": "skip"}, {"bins": {**own_bins, name: None}})
    if is_measured or not strays:
        return pa.array([numbers.get(cell) for cell in cells], pa.float64()).take(to_arrow(codes))
    if is_cut and (failed := [cell for cell in strays if cell in SHEET_ERRORS]):
        raise _bad_cell(codes, cells.index(failed[0]), failed_formula(failed[0]), {"missing": "skip"})
    categories = pa.array(stated if options.missing == "skip" else cells, pa.large_string())
    return coded_column(codes, categories)


def check_not_numbers(codes: np.ndarray, values: Sequence[Any], name: Any, for_categories: str) -> None:
    """Refuse measurements that a typed column holds as text, where each would be a category. Digits may be codes.

    `for_categories` tells the user how to have the categories all the same.
    """
    cells = [str(value).strip() for value in values if isinstance(value, str | Real) and not is_missing(value)]
    strays = [cell for cell in cells if cell and written_number(cell, ".") is None]
    odd = strays or [cell for cell in cells if cell and not cell.isdigit()]
    n_numbers = sum(map(bool, cells)) - len(strays)
    would_be_cut = n_numbers > DEFAULT_BINS and _are_measurements(n_numbers, strays)
    if odd and would_be_cut and not any(map(_CODE.fullmatch, cells)):
        raise _bad_cell(
            codes,
            [str(value).strip() for value in values].index(odd[0]),
            f"column {shown(name)} is mostly numbers, but holds text such as {shown(odd[0])}. Convert it to numbers, "
            f"or, for a category of each value, {for_categories}.",
        )


def _are_measurements(n_numbers: int, strays: Sequence[str]) -> bool:
    """Whether the cells that are not numbers are slips among them, rather than categories such as "5 or more"."""
    words = [cell for cell in strays if any(map(str.isalnum, cell)) and cell not in SHEET_ERRORS]
    return n_numbers >= _NUMBERS_PER_WORD * max(len(words), 2) if words else n_numbers > len(strays)


def _numbers(cells: Sequence[str], codes: np.ndarray, name: Any, plan: ReadingPlan) -> dict[str, float]:
    """The distinct cells that are numbers."""
    numbers = {cell: number for cell in cells if (number := written_number(cell, plan.decimal)) is not None}
    for cell in numbers:
        if plan.decimal is None and EITHER_NUMBER.fullmatch(without_currency(cell)):
            reason = f"column {shown(name)} holds {shown(cell)}, whose mark may group thousands or start decimals."
            raise _bad_cell(codes, cells.index(cell), reason, {"decimal": ","}, {"decimal": "."})
    # Amounts in two currencies cannot be compared, so only those in the first are numbers.
    signs = {cell: sign[0].strip() for cell in numbers if (sign := CURRENCY.search(cell))}
    first = next(iter(signs.values()), None)
    return {cell: number for cell, number in numbers.items() if signs.get(cell, first) == first}


def _bad_cell(codes: np.ndarray, code: int, reason: str, *remedies: dict[str, Any]) -> BadRow:
    return BadRow(int(np.argmax(codes == code)), reason, remedies=remedies)
