"""Any chunk of a text file as a batch of rows, given its plan."""

import re
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ufpm import _kernels
from ufpm._kernels import CellRole, Flaw, Notation
from ufpm.core.labels import label_array, shown
from ufpm.io.columns import coded_column
from ufpm.io.convert.casting import typed_ids
from ufpm.io.convert.entries import RawEntries
from ufpm.io.convert.matrix import from_dense, presence, with_empty_rows, with_names
from ufpm.io.convert.tables import Batch, Columns
from ufpm.io.convert.text_items import from_cells_of_text
from ufpm.io.errors import BadRow
from ufpm.io.options import LAST
from ufpm.io.plan import Dialect, ReadingPlan, Role
from ufpm.io.text import cleaning
from ufpm.io.transactions import Transactions
from ufpm.io.values import NUMBER_WORDS, cell_number, is_fraction

_AS_LABELS = 'pass layout="labels" if such text is part of the labels.'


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


def parse_chunk(chunk: bytes, plan: ReadingPlan, cells_span_lines: bool = True) -> Batch:
    """Parse clean lines of standard CSV. A `BadRow` is for the first line that cannot be read."""
    try:
        return _parse(chunk, plan, cells_span_lines)
    except BadRow as error:
        # Each check runs over the whole chunk, so a later one may yet fail on an earlier line.
        above = cleaning.first_lines(chunk, error.row)
        if not _kernels.ends_in_quotes(above, cleaning.parser_sep(plan.sep), False):
            parse_chunk(above, plan, cells_span_lines)
        line = chunk[len(above) :].partition(b"\n")[0].decode(errors="replace")
        raise error.at(error.row, line.strip().replace(cleaning.STAND_IN, " ")) from None


def _parse(chunk: bytes, plan: ReadingPlan, cells_span_lines: bool) -> Batch:
    assert plan.dialect is not None
    chunk = _without_remarks(chunk, plan.dialect, has_metadata=plan.layout == "baskets")
    for title in plan.title_lines:
        chunk = cleaning.blank_repeats(chunk, title, plan.sep)
    _check_separators(chunk, plan.dialect)
    cells = _split(chunk, plan, cells_span_lines)
    texts = (_as_column(*text) for text in cells.texts)
    columns: Columns = {}
    for use in plan.columns:
        if use.role in plan.whole_roles:
            column = cells.numbers if use.role == Role.probability else next(texts)
            columns[use] = typed_ids(column) if use.role == Role.transaction else column
    try:
        rows, lines = _matrix(cells, plan) if plan.layout == "matrix" else (_baskets(cells, plan), cells.lines)
    except BadRow as error:
        raise error.at(cells.lines[error.row]) from None
    return Batch(replace(rows, from_text=True), columns, lines, cells.n_lines)


def _without_remarks(chunk: bytes, dialect: Dialect, has_metadata: bool) -> bytes:
    chunk = cleaning.blank_remarks(chunk, cleaning.METADATA, b"@`" if has_metadata else b"`", dialect.sep)
    if dialect.comments == "spmf":
        return cleaning.blank_remarks(chunk, cleaning.SPMF_COMMENT, b"#%@", dialect.sep)
    if dialect.comments == "none":
        return chunk
    uncommented = cleaning.blank_remarks(chunk, cleaning.COMMENT, b"#%", dialect.sep)
    if dialect.comments == "unexpected" and len(uncommented) < len(chunk):
        pairs = zip(chunk.split(b"\n"), uncommented.split(b"\n"), strict=True)
        raise BadRow(
            next(number for number, (line, kept) in enumerate(pairs) if line != kept),
            'it could be a comment, which layout="baskets" skips, or items, which layout="labels" reads.',
            remedies=[{"layout": "baskets"}, {"layout": "labels"}],
        )
    return uncommented


def _check_separators(chunk: bytes, dialect: Dialect) -> None:
    """Refuse a line that has a separator which would have been chosen, had the first lines held it."""
    sep = dialect.sep
    for unseen in dialect.unseen_separators:
        if unseen.encode() not in chunk:
            continue
        for match in re.finditer(rb"(?m)^.*" + unseen.encode() + rb".*$", chunk):
            line = match[0].decode()
            if (sep == " " or sep not in line) and unseen in cleaning.without_false_separators(line):
                reason = f"it has {unseen!r}, which the first lines lack. Choose with sep={sep!r} or sep={unseen!r}."
                raise BadRow(chunk.count(b"\n", 0, match.start()), reason, remedies=[{"sep": unseen}, {"sep": sep}])


def _split(chunk: bytes, plan: ReadingPlan, cells_span_lines: bool) -> Cells:
    options = plan.options
    roles = {
        Role.item: CellRole.text if plan.items_wait else CellRole.item,
        Role.probability: CellRole.number,
        Role.presence: CellRole.mark if options.has_marks else CellRole.number,
        Role.drop: CellRole.ignored,
        Role.empty: CellRole.surplus,
    }
    further = CellRole.surplus
    if plan.layout == "baskets":
        further = CellRole.item
    elif plan.layout == "long" and not plan.header:
        further = CellRole.ignored

    def attempt(text: bytes) -> dict[str, Any]:
        return _kernels.split_text(
            text,
            cleaning.parser_sep(plan.sep),
            roles=[*(roles.get(use.role, CellRole.text) for use in plan.columns), further],
            notation=Notation.precise if plan.nesting == "lists" else Notation[plan.notation],
            min_cells=_fewest_cells(plan),
            ignores_last_cell=plan.layout == "baskets" and LAST in options.dropped,
            cells_span_lines=cells_span_lines,
            item_separator=str(options.item_sep) if plan.nesting == "separated" else "",
            header=plan.header_line,
            words=list(NUMBER_WORDS.items()),
        )

    found = attempt(chunk)
    if "flaw" in found and plan.sep == " " and plan.notation != "precise":
        found = attempt(cleaning.tighten(chunk.decode()).encode())
    if "flaw" in found:
        line, flaw, column, cell = found["flaw"]
        raise _flawed(line, flaw, column, cell, plan)
    return Cells(**found)


def _fewest_cells(plan: ReadingPlan) -> int:
    """A row may stop short of the columns that can be empty anyway."""
    optional = {Role.drop, Role.empty, Role.item} | ({Role.presence} if plan.options.present is not None else set())
    needed = [position for position, use in enumerate(plan.columns) if use.role not in optional]
    if plan.layout == "long":
        needed.append([use.role for use in plan.columns].index(Role.item))
    return max(needed, default=-1) + 1


def _flawed(line: int, flaw: Flaw, column: int, cell: str, plan: ReadingPlan) -> BadRow:
    """What the kernel found, in words."""
    expected = f"expected {len(plan.columns)} cells, as in the first row, but got"
    if flaw == Flaw.open_quote:
        return BadRow(line, "a quote is never closed. Within a quoted cell, a quote is written twice.")
    if flaw == Flaw.few_cells:
        return BadRow(line, f"{expected} {column}.")
    if flaw == Flaw.many_cells:
        reason = f"{expected} {shown(cell)} after them. It is a remark, or a cell holds {plan.sep!r} without quotes."
        is_remark = cell_number(cell) is None
        return BadRow(line, reason, remedies=[{"drop": [*plan.options.dropped, column]}] if is_remark else [])
    if flaw == Flaw.unpaired:
        return BadRow(line, "expected labels, a colon and as many probabilities, as on the file's first lines.")
    if flaw == Flaw.no_suffix:
        expected = f"expected label:probability or label(probability) as elsewhere in the file, but got {shown(cell)}."
        return BadRow(line, f"{expected} Every item needs a probability, or {_AS_LABELS}")
    return _no_probability(line, plan.columns[column].name, cell, plan)


def _no_probability(row: int, name: Any, value: Any, plan: ReadingPlan) -> BadRow:
    reason = f"column {shown(name)} holds {shown(value)}, but must hold booleans or probabilities from 0 to 1."
    if plan.layout != "matrix":
        return BadRow(row, reason)
    reason += (
        f' If it holds no item, drop={name!r} leaves it out. For quantities bought, use layout="quantities"; for '
        'other words for yes, present=; and for categories and measurements, layout="table".'
    )
    is_count = isinstance(value, float) and value.is_integer()
    return BadRow(row, reason, remedies=[{"layout": "quantities"}] if is_count else [])


def _as_column(codes: np.ndarray, starts: np.ndarray, characters: np.ndarray) -> pa.DictionaryArray:
    buffers = [None, pa.py_buffer(starts), pa.py_buffer(characters)]
    return coded_column(codes, pa.Array.from_buffers(pa.large_string(), len(starts) - 1, buffers))


def _baskets(cells: Cells, plan: ReadingPlan) -> Transactions:
    """The items of each row."""
    if plan.items_wait:
        return Transactions(cells.indptr, cells.items, None, label_array([]))
    raw = RawEntries(cells.indptr, cells.items, cells.labels)
    if plan.notation != "precise" and plan.nesting != "lists":
        raw = raw._replace(probabilities=cells.probabilities)
    elif plan.options.probability is not None:
        raw = raw.with_row_probabilities(cells.numbers)
    if plan.layout == "baskets" and not plan.literal:
        _check_labels(raw, plan)
    return from_cells_of_text(raw, plan)


def _check_labels(raw: RawEntries, plan: ReadingPlan) -> None:
    """Refuse a label that contradicts the file's first lines."""
    joined = "".join(raw.labels)
    if not any(mark in joined for mark in ":(\t\ufffd"):
        return
    for code, label in enumerate(raw.labels):
        suffix = _kernels.split_suffix(label) if plan.notation == "precise" else None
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
        raise raw.refuse(code, f"{reason} {_AS_LABELS}")


def _matrix(cells: Cells, plan: ReadingPlan) -> tuple[Transactions, np.ndarray]:
    """The rows of a matrix, and their lines."""
    names = plan.names_of(Role.presence)
    shape = len(cells.lines), len(names)
    skips_gaps = plan.options.missing == "skip"
    if plan.options.has_marks:
        numbers = presence(cells.items.reshape(shape), cells.labels, names, plan.options)
        has_gaps = "" in cells.labels
    else:
        numbers = cells.numbers.reshape(shape)
        gaps = np.isnan(numbers)
        has_gaps = bool(gaps.any())
        if not skips_gaps and (has_gaps or plan.has_gaps):
            _check_one_way_of_absence(numbers, gaps, names, plan)
        if has_gaps:
            numbers[gaps] = 0

    def refuse(row: int, column: int) -> BadRow:
        return _no_probability(row, names[column], numbers[row, column], plan)

    rows = replace(with_names(from_dense(numbers, refuse), names, plan.options), by_position=not plan.header)
    # Where an empty cell means absence, an empty row is a transaction. Elsewhere it is a spreadsheet's spacing.
    keeps_empty_rows = (has_gaps or plan.has_gaps or skips_gaps) and not cells.texts
    if not keeps_empty_rows or len(cells.empty_lines) == 0:
        return rows, cells.lines
    all_lines = np.union1d(cells.lines, cells.empty_lines)
    return with_empty_rows(rows, np.isin(all_lines, cells.lines)), all_lines


def _check_one_way_of_absence(numbers: np.ndarray, gaps: np.ndarray, names: list[str], plan: ReadingPlan) -> None:
    """If absence is written as 0, an empty cell is a value that is not known."""
    zeros = numbers == 0
    if gaps.any() and (plan.has_zeros or zeros.any()):
        odd, holds = gaps, "has no value"
    elif zeros.any() and not plan.has_zeros:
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
