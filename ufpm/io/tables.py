"""Text files that have a header: matrices and long tables."""

import csv
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from ufpm.core.labels import encode, label_array
from ufpm.io import cells
from ufpm.io.entries import BadRow, check_columns, from_purchases, not_a_probability, shown, without_zeros
from ufpm.io.layout import TOP_ROWS, extent, header_position, is_values
from ufpm.io.transactions import Transactions


class Row(NamedTuple):
    """A row of a table, and where it is."""

    file: str
    line: int
    sep: str
    cells: list[str]

    def error(self, reason: str) -> ValueError:
        return BadRow(self.line, reason, self.sep.join(self.cells)).locate(self.file)


def split_rows(file: str, lines: Iterable[str], sep: str) -> Iterator[Row]:
    """A file's rows, blank ones too, from the first that is no remark. A quoted cell may span lines."""
    # Only a strict reader notices a quote that is never closed, but it would refuse spaces after one that is.
    padded_quote = re.compile(rf'" +(?={re.escape(sep)}|$)' if sep != " " else "(?!)")
    line, at_top = "", True

    def prepared() -> Iterator[str]:
        nonlocal line, at_top
        for line in lines:
            at_top = at_top and (cells.is_remark(bare := cells.trim(line)) or not bare)
            yield "" if at_top else cells.csv_ready(padded_quote.sub('"', line) if '" ' in line else line, sep)

    reader = csv.reader(prepared(), delimiter=sep, skipinitialspace=True, strict=True)
    start = 0
    try:
        for row in reader:
            if not at_top:
                yield Row(file, start, sep, list(map(str.strip, row)))
            start = reader.line_num
    except csv.Error as error:
        reason = f"the quotes from line {start + 1} on do not pair up ({error}). Double a quote that is inside a cell."
        raise BadRow(reader.line_num - 1, reason, line.strip()).locate(file) from None


def read_matrix(rows: Iterator[Row], id_column: str | None) -> Transactions | None:
    """The transactions of one file with a column per item, or None if it is blank."""
    top = list(islice(rows, TOP_ROWS))
    body: Iterator[Row] = (
        row for row in chain(top[header_position([row.cells for row in top]) :], rows) if any(row.cells)
    )
    if (header := next(body, None)) is None:
        return None
    names = header.cells[: extent(header.cells)]
    headed = not is_values(names) or (names[-2:] == ["0", "1"] and len(set(names)) == len(names))
    if not headed:
        names, body = [str(column) for column in range(len(names))], chain([header], body)
    if id_column is not None and id_column not in names:
        raise header.error(f"transaction={id_column!r} must name one of the header's columns.")
    columns = [i for i, name in enumerate(names) if name != id_column and (i > 0 or name not in ("", "Unnamed: 0"))]
    labels = [names[column] for column in columns]
    for label, count in Counter(labels).items():
        if count > 1 or not label:
            raise header.error(f"every column but the first needs a name of its own, but {count} have {label!r}.")

    value_of = cache(lambda cell: cells.as_probability(cell) if cell else 0.0)
    ends, items, values = array("q"), array("i"), array("d")
    for row in body:
        if headed and row.cells == header.cells and not is_values(names):
            continue
        _check_width(row, len(names), len(names))
        for item, column in enumerate(columns):
            if value := value_of(row.cells[column]):
                items.append(item)
                values.append(value)
            elif value is None:
                raise row.error(_not_a_cell(names[column], row.cells[column]))
        ends.append(len(items))
    entries = without_zeros(np.append(0, np.array(ends, np.int64)), np.array(items, np.int32), np.array(values))
    return Transactions(*entries, label_array(labels), n_columns=len(labels), by_position=not headed)


def _not_a_cell(name: str, cell: str) -> str:
    return (
        f"column {shown(name)} holds {shown(cell)}, but a matrix has booleans or probabilities from 0 to 1 under one "
        f'header. If the column is an id, pass layout="matrix" and transaction={name!r}. For one row per purchase, '
        'pass transaction= and item=. If every cell of every line is an item, pass layout="baskets".'
    )


def _check_width(row: Row, least: int, most: int) -> None:
    if len(row.cells) < least or any(row.cells[most:]):
        raise row.error(
            f"expected {most} cells, as in the header, but got {len(row.cells)}. Quote a cell that holds {row.sep!r}."
        )


def read_long(
    files: Iterable[Iterator[Row]], transaction: str | None, item: str | None, probability: str | None
) -> Transactions:
    """The transactions of files with a row per purchase. One transaction may span files."""
    ids: list[str] = []
    labels: list[str | None] = []
    values, lines, sources = array("d"), array("q"), []
    shared = cache(str)  # one object for equal cells, since there are millions
    for rows in files:
        header, columns = _find_columns(rows, transaction, item, probability)
        if header is None:
            continue
        width = extent(header.cells)
        for row in rows:
            if not any(row.cells) or row.cells == header.cells:
                continue
            _check_width(row, max(columns) + 1, width)
            owner, label, *stated = (row.cells[column] for column in columns)
            value = cells.as_probability(stated[0]) if stated and label else 1.0
            if not owner:
                raise row.error(f"{shown(header.cells[columns[0]])} is empty. Fill it in, or remove the row.")
            if value is None:
                raise row.error(not_a_probability(label, stated[0]))
            if not label and any(stated):
                raise row.error(f"{shown(header.cells[columns[1]])} is empty. Fill it in, or remove the row.")
            ids.append(shared(owner))
            labels.append(shared(label) or None)
            values.append(value)
            lines.append(row.line)
            sources.append(header)
    try:
        return from_purchases(encode(ids)[0], *encode(labels), np.array(values))
    except BadRow as error:
        at = error.row
        culprit = sources[at]._replace(line=lines[at], cells=[ids[at], str(labels[at]), str(values[at])])
        raise culprit.error(error.reason) from None


def _find_columns(
    rows: Iterator[Row], transaction: str | None, item: str | None, probability: str | None
) -> tuple[Row | None, list[int]]:
    """Read past any title to the header. Return it, and the positions of the id, the item and any probability."""
    wanted = [str(name).casefold() for name in (transaction, item, probability) if name is not None]
    top: list[Row] = []
    for row in islice((row for row in rows if any(row.cells)), TOP_ROWS):
        names = [name.casefold() for name in row.cells[: extent(row.cells)]]
        if None not in (transaction, item) and all(names.count(name) == 1 for name in wanted):
            return row, [names.index(name) for name in wanted]
        if not wanted and not any(extent(above.cells) > 1 for above in top) and _is_usual_header(names):
            return row, list(range(len(names)))
        top.append(row)
    if not top:
        return None, []
    header = top[header_position([row.cells for row in top])]
    try:
        check_columns(header.cells, transaction, item, probability)
    except ValueError as error:
        raise header.error(str(error)) from None
    raise header.error("two columns have the same name. Rename one.")


def _is_usual_header(names: list[str]) -> bool:
    """Whether the columns can only be an id, an item and perhaps a probability, in that order."""
    has_names = all(re.fullmatch(r"\D+", name) for name in names)
    return len(names) in (2, 3) and has_names and not re.match("item|product|article|sku", names[0])
