"""Types for the columns of a text file, which has none."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ufpm import _kernels
from ufpm.core.labels import typed_labels
from ufpm.io.columns import Column, as_list, encode_column, to_arrow
from ufpm.io.errors import BadRow, shown
from ufpm.io.headings import has_digit
from ufpm.io.options import DEFAULT_BINS, Options
from ufpm.io.values import NO_VALUE

_SAMPLE_IDS = 10
_NUMBERS_PER_STRAY = 5  # with this many distinct numbers to each other value, a column is one of measurements
_THOUSANDS_MARKS = " ',."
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


def typed_values(column: Column, name: str, options: Options) -> Column:
    """A table's column as numbers or booleans, if every value that it has is one."""
    codes, distinct = encode_column(column)
    cells = as_list(distinct)
    stated = [None if cell.lower() in NO_VALUE else cell for cell in cells]
    values = [cell for cell in stated if cell is not None]
    if all(cell.lower() in ("true", "false") for cell in values):
        return _with_values(codes, [cell and cell.lower() == "true" for cell in stated], pa.bool_())

    numbers = {} if any(map(_CODE.fullmatch, values)) else _numbers(values, options.sep)
    strays = [cell for cell in values if cell not in numbers]
    is_cut = not isinstance(options.bins, Mapping) or options.bins.get(name, DEFAULT_BINS) is not None
    is_measured = is_cut and len(numbers) >= _NUMBERS_PER_STRAY * max(len(strays), 2)
    if strays and is_measured and options.missing != "skip":
        own_bins = options.bins if isinstance(options.bins, Mapping) else {}
        raise BadRow(
            int(np.argmax(codes == cells.index(strays[0]))),
            f"column {shown(name)} holds {shown(strays[0])} among numbers. It may be a missing value, or the column "
            "may hold codes that are not to be cut into ranges.",
            remedies=[{"missing": "skip"}, {"bins": {**own_bins, name: None}}],
        )
    if is_measured or not strays:
        return _with_values(codes, [numbers.get(cell) for cell in cells], pa.float64())
    return _with_values(codes, stated if options.missing == "skip" else cells, pa.large_string())


def _with_values(codes: np.ndarray, values: Sequence[Any], kind: pa.DataType) -> pa.DictionaryArray:
    return pa.DictionaryArray.from_arrays(to_arrow(codes), pa.array(values, kind))


def _numbers(cells: Sequence[str], sep: str | None) -> dict[str, float]:
    """The cells that are numbers, under whichever way of grouping thousands fits the most of them."""
    digits = {cell: unicodedata.normalize("NFKC", cell) for cell in cells if has_digit(cell)}
    best: dict[str, float] = {}
    for mark in _THOUSANDS_MARKS:
        grouped = re.compile(rf"[-+]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+((?![{mark}])[.,]\d+)?")
        numbers = {}
        for cell, text in digits.items():
            plain = text.replace(mark, "") if mark in text and grouped.fullmatch(text) else text
            number = _kernels.parse_number(plain, commas_part_cells=sep != ";")
            if number is not None:
                numbers[cell] = number
        best = max(best, numbers, key=len)
        if len(best) == len(digits):
            break
    return best
