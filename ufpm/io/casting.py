"""Types for the columns of a text file, which has none."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ufpm import _kernels
from ufpm.core.labels import typed_labels
from ufpm.io.columns import Column, as_list, encode_column, to_arrow
from ufpm.io.values import NO_VALUE

_SAMPLE_IDS = 10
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


def typed_values(column: Column, missing: str) -> Column:
    """A table's column as numbers or booleans, if every value that it has is one."""
    codes, distinct = encode_column(column)
    cells = as_list(distinct)
    stated = [None if cell.lower() in NO_VALUE else cell for cell in cells]
    values = [cell for cell in stated if cell is not None]
    numbers = {cell: _kernels.parse_number(cell, commas_part_cells=True) for cell in values}
    if all(cell.lower() in ("true", "false") for cell in values):
        distinct = pa.array([cell and cell.lower() == "true" for cell in stated], pa.bool_())
    elif None not in numbers.values() and not any(map(_CODE.fullmatch, values)):
        distinct = pa.array([cell and numbers[cell] for cell in stated], pa.float64())
    elif missing == "skip":
        distinct = pa.array(stated, pa.large_string())
    return pa.DictionaryArray.from_arrays(to_arrow(codes), distinct)
