"""Columns of numbers and of sets as lines of CSV or JSON."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ufpm import _kernels
from ufpm.core.rows import Rows

_NEEDS_QUOTES = re.compile(r'[,{}\r\n]|^["\s]|\s$|^$')
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Choices(NamedTuple):
    """A column whose cells are positions among the `values` that the format was given."""

    positions: np.ndarray


class LineFormat(NamedTuple):
    """How to write the rows of one table."""

    spelling: _kernels.Spelling
    before_cells: list[str]
    around_sets: tuple[str, str]
    line_end: str
    n_labels: int
    """The spelling has the labels of sets first, and then the values."""

    def lines(self, columns: Sequence[np.ndarray | Rows | Choices], n_rows: int) -> memoryview:
        """UTF-8 text. The items of sets are positions among the format's labels."""
        opening, closing = self.around_sets
        after_cells = [""] * (len(columns) - 1) + [self.line_end]
        framed: list[tuple[str, np.ndarray | Rows, str]] = []
        for before, cells, after in zip(self.before_cells, columns, after_cells, strict=True):
            if isinstance(cells, Rows):
                framed.append((before + opening, cells, closing + after))
            elif isinstance(cells, Choices):  # each is written as a set of one, without brackets
                spelled = (cells.positions + self.n_labels).astype(np.int32)
                framed.append((before, Rows(np.arange(n_rows + 1), spelled, None), after))
            else:
                framed.append((before, cells, after))
        return _kernels.lines(self.spelling, n_rows, framed).data


def csv_format(names: Sequence[str], labels: Sequence[Any], values: Sequence[Any] = ()) -> LineFormat:
    """A set is one cell, such as ``{milk, "salt, coarse"}``. The brace keeps a spreadsheet from seeing a formula."""
    spelling = _kernels.Spelling(
        after_whole_number="",
        not_a_number="nan",
        infinity="inf",
        negative_infinity="-inf",
        between_labels=", ",
        labels=[quoted(label).replace('"', '""') for label in labels] + [csv_cell(value) for value in values],
    )
    before_cells = [""] + [","] * (len(names) - 1)
    return LineFormat(spelling, before_cells, around_sets=('"{', '}"'), line_end="\n", n_labels=len(labels))


def json_format(names: Sequence[str], labels: Sequence[Any], values: Sequence[Any] = ()) -> LineFormat:
    encode = json.JSONEncoder(ensure_ascii=False, default=str).encode
    spelling = _kernels.Spelling(
        after_whole_number=".0",  # so that readers give a column one type
        not_a_number="null",
        infinity="null",  # JSON has none, and it is the conviction of a certain rule
        negative_infinity="null",
        between_labels=", ",
        labels=[encodable(encode(label)) for label in [*labels, *values]],
    )
    first, *others = map(encode, names)
    before_cells = [f"{{{first}: ", *(f", {name}: " for name in others)]
    return LineFormat(spelling, before_cells, around_sets=("[", "]"), line_end="}\n", n_labels=len(labels))


def csv_cell(value: Any) -> str:
    """One value as a cell. An apostrophe goes before text that a spreadsheet would run as a formula."""
    text = encodable(str(value))
    if isinstance(value, str) and text.startswith(_FORMULA_STARTS):
        text = "'" + text
    return quoted(text)


def quoted(label: Any) -> str:
    """A label as it is written between braces."""
    text = encodable(str(label))
    if _NEEDS_QUOTES.search(text):
        return '"' + text.replace('"', '""') + '"'
    return text


def encodable(text: str) -> str:
    """With escapes for the lone surrogates that stand for bytes of no encoding."""
    return text.encode(errors="backslashreplace").decode()
