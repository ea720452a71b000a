"""Any chunk of a text file as transactions, given its format and what each of its columns is for."""

import re
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ufpm import _kernels
from ufpm._kernels import CellRole, Flaw, Notation
from ufpm.core.labels import label_array
from ufpm.io import lines
from ufpm.io.columns import Columns, relabel, to_arrow
from ufpm.io.entries import Entries, row_of, tidy
from ufpm.io.errors import BadRow, shown
from ufpm.io.format import Format
from ufpm.io.matrix import from_dense, with_empty_rows
from ufpm.io.nested import RawEntries, unnest
from ufpm.io.options import Options
from ufpm.io.separator import tighten, without_false_separators
from ufpm.io.values import NO_VALUE, NUMBER_WORDS, is_fraction

_AS_LABELS = 'pass layout="labels" if such text is part of the labels.'


@dataclass(frozen=True)
class CellPlan:
    """What each cell of one file's rows is for. By default all are items."""

    roles: tuple[CellRole, ...] = (CellRole.item,)
    """The last is that of all further cells."""
    names: tuple[str, ...] = ()
    text_columns: tuple[Any, ...] = ()
    """What to call the columns whose role is text."""
    min_cells: int = 0
    ignores_last_cell: bool = False
    header_line: bytes = b""

    @property
    def number_names(self) -> list[str]:
        return [name for name, role in zip(self.names, self.roles, strict=False) if role == CellRole.number]


class Cells(NamedTuple):
    """What the kernel makes of a chunk."""

    n_lines: int
    lines: np.ndarray
    empty_lines: np.ndarray
    indptr: np.ndarray
    items: np.ndarray
    labels: list[str]
    probabilities: np.ndarray
    numbers: np.ndarray
    texts: list[tuple[np.ndarray, np.ndarray, np.ndarray]]


class ParsedChunk(NamedTuple):
    entries: Entries
    """One transaction for each row."""
    columns: Columns
    lines: np.ndarray
    """The line on which each row starts."""
    n_lines: int


def parse_chunk(chunk: bytes, format: Format, plan: CellPlan, options: Options) -> ParsedChunk:
    """Parse clean lines. A `BadRow` is for the first line that cannot be read."""
    try:
        return _parse(chunk, format, plan, options)
    except BadRow as error:
        # Each check runs over the whole chunk, so a later one may yet fail on an earlier line.
        parse_chunk(lines.first_lines(chunk, error.row), format, plan, options)
        raise error.at(error.row, lines.line_text(chunk, error.row)) from None


def _parse(chunk: bytes, format: Format, plan: CellPlan, options: Options) -> ParsedChunk:
    chunk = _without_remarks(chunk, format)
    _check_separators(chunk, format)
    cells = _split(chunk, format, plan)
    columns = {name: _as_column(*text) for name, text in zip(plan.text_columns, cells.texts, strict=True)}
    try:
        if format.layout == "matrix":
            entries, row_lines = _matrix(cells, format, plan, options)
        else:
            entries, row_lines = _baskets(cells, format, options), cells.lines
    except BadRow as error:
        raise error.at(cells.lines[error.row]) from None
    return ParsedChunk(replace(entries, from_text=True), columns, row_lines, cells.n_lines)


def _without_remarks(chunk: bytes, format: Format) -> bytes:
    chunk = lines.blank_matches(chunk, lines.METADATA, b"@`" if format.layout == "baskets" else b"`")
    if format.comments == "spmf":
        return lines.blank_matches(chunk, lines.SPMF_COMMENT, b"#%@")
    if format.comments == "none":
        return chunk
    uncommented = lines.blank_matches(chunk, lines.COMMENT, b"#%")
    if format.comments == "unexpected" and len(uncommented) < len(chunk):
        raise BadRow(
            _line_of(lines.COMMENT.search(chunk)),
            'it could be a comment, which layout="baskets" skips, or items, which layout="labels" reads.',
            remedies=[{"layout": "baskets"}, {"layout": "labels"}],
        )
    return uncommented


def _line_of(match: Any) -> int:
    return match.string.count(b"\n", 0, match.start())


def _check_separators(chunk: bytes, format: Format) -> None:
    """Refuse a line that has a separator which would have been chosen, had the first lines held it."""
    for unseen in format.unseen_separators:
        if unseen.encode() not in chunk:
            continue
        for match in re.finditer(rb"(?m)^.*" + unseen.encode() + rb".*$", chunk):
            line = match[0].decode()
            if (format.sep == " " or format.sep not in line) and unseen in without_false_separators(line):
                reason = (
                    f"it has {unseen!r}, which the first lines lack. Choose with sep={format.sep!r} or sep={unseen!r}."
                )
                raise BadRow(_line_of(match), reason, remedies=[{"sep": unseen}, {"sep": format.sep}])


def _split(chunk: bytes, format: Format, plan: CellPlan) -> Cells:
    def attempt(text: bytes) -> dict[str, Any]:
        return _kernels.split_text(
            text,
            format.sep,
            roles=plan.roles,
            notation=Notation[format.notation],
            min_cells=plan.min_cells,
            ignores_last_cell=plan.ignores_last_cell,
            cells_span_lines=format.cells_span_lines,
            header=plan.header_line,
            words=list(NUMBER_WORDS.items()),
        )

    found = attempt(chunk)
    if "flaw" in found and format.sep == " " and format.notation != "precise":
        found = attempt(tighten(chunk.decode()).encode())
    if "flaw" in found:
        line, flaw, column, cell = found["flaw"]
        raise _flawed(line, flaw, column, cell, format, plan)
    return Cells(**found)


def _flawed(line: int, flaw: Flaw, column: int, cell: str, format: Format, plan: CellPlan) -> BadRow:
    """What the kernel found, in words."""
    width = len(plan.names)
    if flaw == Flaw.open_quote:
        return BadRow(line, "a quote is never closed. Within a quoted cell, a quote is written twice.")
    if flaw == Flaw.few_cells:
        return BadRow(line, f"expected {width} cells, as in the first row, but got {column}.")
    if flaw == Flaw.many_cells:
        return BadRow(
            line,
            f"expected {width} cells, as in the first row, but got {shown(cell)} after them. Perhaps a cell holds "
            f"{format.sep!r} without quotes.",
        )
    if flaw == Flaw.unpaired:
        return BadRow(line, "expected labels, a colon and as many probabilities, as on the file's first lines.")
    if flaw == Flaw.no_suffix:
        expected = f"expected label:probability or label(probability) as elsewhere in the file, but got {shown(cell)}."
        return BadRow(line, f"{expected} Every item needs a probability, or {_AS_LABELS}")
    return BadRow(line, _no_probability(plan.names[column], cell, format))


def _no_probability(name: str, value: Any, format: Format) -> str:
    reason = f"column {shown(name)} holds {shown(value)}, but must hold booleans or probabilities from 0 to 1."
    if format.layout != "matrix":
        return reason
    return (
        f"{reason} If it holds no item, drop={name!r} leaves it out. For categories and measurements, use "
        'layout="table". For quantities bought, load the file as a data frame X and pass X > 0.'
    )


def _as_column(codes: np.ndarray, starts: np.ndarray, characters: np.ndarray) -> pa.DictionaryArray:
    buffers = [None, pa.py_buffer(starts), pa.py_buffer(characters)]
    dictionary = pa.Array.from_buffers(pa.large_string(), len(starts) - 1, buffers)
    return pa.DictionaryArray.from_arrays(to_arrow(codes), dictionary, safe=False)


def _baskets(cells: Cells, format: Format, options: Options) -> Entries:
    """The items of each row, which in a long table is just one."""
    raw = RawEntries(cells.indptr, cells.items, cells.labels)
    if format.notation != "precise":
        raw = raw._replace(probabilities=cells.probabilities)
    elif options.probability is not None:
        one_each = len(options.items) == 1 and len(cells.items) == len(cells.numbers)
        raw = raw._replace(probabilities=cells.numbers if one_each else np.repeat(cells.numbers, np.diff(raw.indptr)))
    if format.nested:
        raw = unnest(raw, options.item_sep)

    labels = raw.labels
    joined = "".join(labels)
    if format.layout == "baskets" and not format.literal:
        _check_labels(raw, joined, format)
    if not joined.isascii() or "\n" in joined:  # the kernel trims only spaces and tabs
        labels = [label.strip() for label in labels]
    if format.whole_floats:
        labels = [label.removesuffix(".0") for label in labels]
    if options.missing == "skip":
        labels = ["" if label.lower() in NO_VALUE else label for label in labels]
    items = raw.items
    if labels is not raw.labels:
        items, labels = relabel(items, labels)
    return tidy(raw.indptr, items, labels, raw.probabilities, options.repeats, options.missing)


def _check_labels(raw: RawEntries, joined: str, format: Format) -> None:
    """Refuse a label that contradicts the file's first lines."""
    if not any(mark in joined for mark in ":(\t\ufffd"):
        return
    for code, label in enumerate(raw.labels):
        suffix = _kernels.split_suffix(label) if format.notation == "precise" else None
        if "\ufffd" in label:
            reason = "it was damaged by a wrong encoding. Name the file's own with encoding=, or"
        elif "\t" in label:
            reason = rf"{shown(label)} holds a tab. Pass sep='\t' if tabs separate the items, or"
        elif suffix and is_fraction(suffix[1]):
            reason = (
                f"{shown(label)} seems to have a probability, but most items on the file's first lines have none. "
                "Every item needs one, or"
            )
        else:
            continue
        raise BadRow(row_of(np.argmax(raw.items == code), raw.indptr), f"{reason} {_AS_LABELS}")


def _matrix(cells: Cells, format: Format, plan: CellPlan, options: Options) -> tuple[Entries, np.ndarray]:
    """The rows of a matrix, and their lines."""
    names = plan.number_names
    numbers = cells.numbers.reshape(len(cells.lines), len(names))
    gaps = np.isnan(numbers)
    has_gaps = gaps.any()
    skips_gaps = options.missing == "skip"
    if not skips_gaps and (has_gaps or format.has_gaps):
        _check_one_way_of_absence(numbers, gaps, names, format)
    if has_gaps:
        numbers[gaps] = 0

    def refuse(row: int, column: int) -> BadRow:
        return BadRow(row, _no_probability(names[column], numbers[row, column], format))

    entries = replace(from_dense(numbers, refuse), labels=label_array(names), by_position=not format.header)
    # Where an empty cell means absence, an empty row is a transaction. Elsewhere it is a spreadsheet's spacing.
    keeps_empty_rows = (has_gaps or format.has_gaps or skips_gaps) and not plan.text_columns
    if not keeps_empty_rows or len(cells.empty_lines) == 0:
        return entries, cells.lines
    all_lines = np.union1d(cells.lines, cells.empty_lines)
    return with_empty_rows(entries, np.isin(all_lines, cells.lines)), all_lines


def _check_one_way_of_absence(numbers: np.ndarray, gaps: np.ndarray, names: list[str], format: Format) -> None:
    """If absence is written as 0, an empty cell is a value that is not known."""
    zeros = numbers == 0
    if gaps.any() and (format.has_zeros or zeros.any()):
        odd, holds = gaps, "has no value"
    elif zeros.any() and not format.has_zeros:
        odd, holds = zeros, "holds 0"
    else:
        return
    row, column = np.argwhere(odd)[0]
    raise BadRow(
        row,
        f"column {shown(names[column])} {holds}. A matrix with both zeros and empty cells has missing values, which "
        'missing="skip" counts as absent.',
        remedies=[{"missing": "skip"}],
    )
