"""Cells that each hold a whole basket, as ``tea,jam`` or ``['tea', 'jam']``."""

import ast
import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ufpm import _kernels
from ufpm.core.collector import collector_paused
from ufpm.core.labels import as_text, encode_baskets
from ufpm.core.rows import offsets, runs
from ufpm.io.columns import relabel
from ufpm.io.entries import row_of
from ufpm.io.errors import BadRow, shown
from ufpm.io.values import NO_VALUE, is_probability

_SAMPLE_CELLS = 50
_BETWEEN_LABELS = frozenset({"", " ", ",", ", "})
_LIST = re.compile(r"\[(.*)\]|\{(.*)\}|(?:frozen)?set\((?:\{(.*)\})?\)|\((['\"].*)\)", re.DOTALL)
# A quoted label, with any number that a dict gives it, or a bare one.
_ELEMENT = re.compile(r"""('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")(\s*:\s*[\d.eE+-]+)?|([^,\s][^,]*)""")


class RawEntries(NamedTuple):
    """The arguments of `tidy`."""

    indptr: np.ndarray
    items: np.ndarray
    labels: Sequence[Any]
    probabilities: np.ndarray | None = None


def are_lists(cells: Sequence[Any]) -> bool:
    """Whether most of the first cells are written as lists."""
    sample = [cell for cell in cells[:_SAMPLE_CELLS] if isinstance(cell, str) and cell.lower() not in NO_VALUE]
    return 2 * sum(bool(_LIST.fullmatch(cell)) for cell in sample) > len(sample)


@collector_paused()
def unnest(raw: RawEntries, item_sep: str | None) -> RawEntries:
    """The entries with each cell replaced by the items in it. Each distinct cell is split once."""
    as_lists = are_lists(raw.labels)
    if item_sep is None and not as_lists:
        return raw

    baskets = []
    for code, cell in enumerate(raw.labels):
        try:
            baskets.append(_elements(cell) if as_lists else _pieces(cell, item_sep))
        except (ValueError, SyntaxError):
            row = row_of(np.argmax(raw.items == code), raw.indptr)
            raise BadRow(row, f"expected a list as in the other rows, but got {shown(cell)}.") from None
    starts, pieces, labels = encode_baskets(baskets)
    pieces, labels = relabel(pieces, [as_text(label) for label in labels])
    lengths = np.diff(starts)[raw.items]
    items = pieces[runs(starts[raw.items], lengths)]
    indptr = offsets(lengths)[raw.indptr]
    if raw.probabilities is not None:
        return RawEntries(indptr, items, labels, np.repeat(raw.probabilities, lengths))
    return _without_suffixes(RawEntries(indptr, items, labels))


def _pieces(cell: Any, item_sep: str | None) -> list[str]:
    if cell is None or cell != cell:
        return []
    return str(cell).split(None if item_sep == " " else item_sep)


def _elements(cell: Any) -> list[str]:
    """The labels of a list as JSON, Python, NumPy, R or Spark prints it."""
    if not isinstance(cell, str) or cell.lower() in NO_VALUE:
        return []
    match = _LIST.fullmatch(cell)
    if not match:
        raise ValueError(cell)
    inside = "".join(filter(None, match.groups()))
    if not inside.strip("0123456789 \n"):  # NumPy prints no commas
        return inside.split()
    if (plain := _plain_elements(inside)) is not None:
        return plain
    labels = []
    for quoted, probability, bare in _ELEMENT.findall(inside):
        if quoted:
            labels.append(_unquoted(quoted) + probability)
        elif bare.strip() not in ("None", "null", "nan"):
            labels.append(bare)
    return labels


def _plain_elements(inside: str) -> list[str] | None:
    """Integers, or labels in one kind of quotes with no escapes. Nearly all lists are, and need no pattern."""
    if "," in inside and not inside.strip("0123456789, "):
        return inside.split(",")
    quote = inside[0]
    if quote not in "'\"" or "\\" in inside:
        return None
    pieces = inside.split(quote)
    between_labels = pieces[::2]
    are_closed = len(pieces) % 2 == 1
    return pieces[1::2] if are_closed and _BETWEEN_LABELS.issuperset(between_labels) else None


def _unquoted(text: str) -> str:
    if "\\" not in text:
        return text[1:-1]
    return json.loads(text) if text.startswith('"') else ast.literal_eval(text)


def _without_suffixes(raw: RawEntries) -> RawEntries:
    """Read ``flu:0.9`` as a label and its probability, if most pieces are like that."""
    suffixes = [_kernels.split_suffix(label) if label else ("", "1") for label in raw.labels]
    n_stated = sum(bool(suffix and suffix[0] and is_probability(suffix[1])) for suffix in suffixes)
    if 2 * n_stated <= len(suffixes):
        return raw
    if None in suffixes:
        code = suffixes.index(None)
        row = row_of(np.argmax(raw.items == code), raw.indptr)
        raise BadRow(row, f"expected label:probability as elsewhere, but got {shown(raw.labels[code])}.")
    pairs = [suffix for suffix in suffixes if suffix]
    numbers = np.array([_kernels.parse_number(number) for _, number in pairs])
    items, labels = relabel(raw.items, [label for label, _ in pairs])
    return RawEntries(raw.indptr, items, labels, numbers[raw.items])
