"""Telling the rows that stand above the data, a header or a title, from the data."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import chain, groupby, pairwise

from ufpm.io.files.sources import clean
from ufpm.io.guess import thresholds
from ufpm.io.guess.thresholds import most, nearly_all
from ufpm.io.options import Options, find_column
from ufpm.io.text.cleaning import Row, first_lines, split_rows
from ufpm.io.values import BOOLEANS, NO_VALUE, is_probability

_DIGITS = re.compile(r"\d+")
_HASH = re.compile(r"(?i)\b(?=[\d-]*[a-f])[\da-f]{8,}(-[\da-f]{4,})*")
_NUMERIC = re.compile(r"[-+$€£]?[\d.,][\d.,:/ TZ+eE%-]*( ?[AaPp][Mm])?")


def extent(row: Row) -> int:
    """The width of a row without its trailing empty cells."""
    width = len(row)
    while width and not row[width - 1]:
        width -= 1
    return width


def shape(cell: str) -> str:
    """A cell with its numbers made alike, and likewise its hashes and UUIDs."""
    return _DIGITS.sub("0", _HASH.sub("#", cell))


def is_numeric(cell: str) -> bool:
    """Whether a cell is a number, an amount, a date or a time."""
    return bool(_NUMERIC.fullmatch(cell))


def has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def is_values(row: Row) -> bool:
    """Whether a row holds only what a matrix's cells may."""
    return all(map(is_probability, row))


def is_title(row: Row, width: int) -> bool:
    """Whether a row is too narrow to be the header of a table."""
    return not most(extent(row), width)


def usual_width(rows: Sequence[Row]) -> int:
    return Counter(map(len, rows)).most_common(1)[0][0]


def is_rectangular(rows: Sequence[Row]) -> bool:
    """Whether nearly all rows are equally wide."""
    width = usual_width(rows)
    return nearly_all(sum(len(row) == width for row in rows), len(rows))


def wanted_names(options: Options, folders: Collection[str]) -> list[str]:
    """The columns that the options call by name, which implies a header."""
    names = [column for column in options.used if isinstance(column, str) and column not in folders]
    return [] if options.header is False else names


def find_header(rows: Sequence[Row], layout: str, options: Options, folders: Collection[str]) -> int | None:
    """The position of the header among a file's first rows, if it has one, or else of its first row of data."""
    names = wanted_names(options, folders)
    top = rows[: thresholds.TOP_ROWS]
    for position, row in enumerate(top if names else []):
        if all(find_column(name, row) for name in names):
            return position
    filled = [row for row in rows[: thresholds.TOP_ROWS + thresholds.MANY_ROWS] if any(row)]
    if filled and not (options.skip_rows or options.header is False or (layout == "baskets" and not names)):
        # A title is far narrower than the table, or of another width and set off by a gap.
        body = filled[len(filled) // 2 :]
        for position, (row, below) in enumerate(pairwise([*top, []])):
            is_set_off = not any(below) and len(row) != usual_width(body)
            if not is_title(row, max(map(extent, body))) and not is_set_off:
                return position
    return next((position for position, row in enumerate(rows) if any(row)), None)


def title_lines(start: bytes, n_above: int, sep: str) -> list[bytes]:
    """The titles among the lines above a file's data, which each page of a report may repeat."""
    if not 0 < n_above <= thresholds.TOP_ROWS:
        return []
    lines = first_lines(clean(start), n_above + thresholds.MANY_ROWS).splitlines()
    rows = {line: row for line in lines for row in split_rows(line + b"\n", sep) if any(row)}
    above = {line: rows.pop(line) for line in lines[:n_above] if line in rows}
    width = max(map(extent, rows.values()), default=0)
    return [line for line, row in above.items() if is_title(row, width) and shares_nothing(row, [*rows.values()])]


def count_headings(rows: Sequence[Row]) -> int:
    """How many of the first rows, none of them blank, seem to be a header or a title."""
    if not any(cell and not cell.isdigit() for row in rows[: thresholds.TOP_ROWS] for cell in row):
        return int(len(rows) > 1 and counts_up(rows[0], rows[1:]))
    if len(rows) >= thresholds.MANY_ROWS and _is_repeated_below(rows[0], rows[1:]):
        return 1
    for n_headings in range(min(thresholds.TOP_ROWS, len(rows) // 2), 0, -1):
        headings = rows[:n_headings]
        body = rows[n_headings:]
        # Each part of a folder repeats the header, but a row that comes often is a basket.
        others = [row for row in body if row not in headings]
        are_rare = (len(body) - len(others)) * thresholds.MANY_ROWS <= len(body)
        words = {cell for row in headings for cell in row if cell and not cell.isdigit()}
        if are_rare and all(map(words.isdisjoint, others)) and _is_heading(headings[-1], others):
            return n_headings
    return 0


def count_set_off(rows: Sequence[Row]) -> int:
    """How many first rows are a title: words that occur nowhere else, above the only gap among the lines."""
    runs = [list(run) for filled, run in groupby(rows, key=any) if filled]
    if len(runs) != 2 or len(runs[0]) >= thresholds.FEW_ROWS or len(runs[1]) <= len(runs[0]):
        return 0
    is_phrase = " " in " ".join(filter(None, runs[0][0]))
    return len(runs[0]) if is_phrase and all(shares_nothing(row, runs[1]) for row in runs[0]) else 0


def _is_repeated_below(row: Row, body: Sequence[Row]) -> bool:
    """Whether the row heads a matrix that marks each item by its own name."""
    in_own_column = all(cell in ("", name) for other in body for cell, name in zip(other, row, strict=False))
    has_gaps = most(sum("" in other for other in body), len(body))
    return in_own_column and is_rectangular([row, *body]) and all(row) and has_gaps


def _is_heading(row: Row, body: Sequence[Row]) -> bool:
    if counts_up(row, body) or names_numbers(row, body):
        return True
    if not shares_nothing(row, body):
        return False
    rows_with = Counter(chain.from_iterable(map(set, body)))
    del rows_with[""]
    if len(body) > 1 and all(map(is_numeric, rows_with)):
        return True
    # How many other rows share nothing either.
    n_unshared = sum(all(rows_with[cell] <= 1 for cell in other) for other in body)
    if len(body) >= thresholds.MANY_ROWS:
        return n_unshared <= thresholds.HARDLY_ANY * len(body)
    # A few baskets can share by chance, but then their labels turn up in any column.
    placed = {(column, cell) for other in body for column, cell in enumerate(other) if cell}
    in_columns = len(row) > 1 and is_rectangular([row, *body]) and len(placed) == len(rows_with)
    return len(body) + 1 >= thresholds.FEW_ROWS and n_unshared == 0 and in_columns


def shares_nothing(row: Row, body: Sequence[Row]) -> bool:
    """Whether a row's words are in no other, and most of its cells are not numbered as others are."""
    cells = [cell for cell in row if cell]
    below = set(chain.from_iterable(body))
    if any(cell in below for cell in cells if not cell.isdigit()):
        return False
    shapes = set(shape("\n".join(below)).split("\n"))
    return not most(sum(shape(cell) in shapes for cell in cells), len(cells))


def counts_up(row: Row, body: Sequence[Row]) -> bool:
    """Whether the row numbers the columns, as ``0,1,2`` or ``Item 1,Item 2`` do, and none is wider."""
    numbered = [cell for cell in row if shape(cell) == shape(row[-1])]
    numbers = [int(number) for cell in numbered for number in _DIGITS.findall(cell)]
    if len(numbers) != len(numbered) or numbers[:1] not in ([0], [1]) or len(numbers) < thresholds.SERIES:
        return False
    is_widest = all(len(other) <= len(row) for other in body)
    # Among baskets of such labels it may be a basket, unless they are padded to its width.
    unlike = shape(row[-1]) not in {shape(other[0]) for other in body} | {shape(other[-1]) for other in body}
    is_padded = is_rectangular([row, *body]) and any(not other[-1] for other in body)
    return is_widest and (unlike or is_padded) and all(after == before + 1 for before, after in pairwise(numbers))


def names_numbers(row: Row, body: Sequence[Row]) -> bool:
    """Whether a cell without digits, or none, stands above a column that has digits or a boolean in every row."""
    if len(body) < 2 or len(row) < 2:
        return False
    n_columns = len(row) if is_rectangular([row, *body]) else 1
    for column, name in enumerate(row[:n_columns]):
        cells = [other[column] for other in body if column < len(other) and other[column].lower() not in NO_VALUE]
        is_name = not has_digit(name) and (name or column == 0)
        are_numbers = all(has_digit(cell) or cell.lower() in BOOLEANS for cell in cells)
        if is_name and most(len(cells), len(body)) and are_numbers:
            return shares_nothing(row, body)
    return False


def header_names(header: Row, body: Sequence[Row]) -> Row:
    """The header's names. R leaves out the one of its row names."""
    lacks_one = len(body) > 1 and all(len(row) == extent(row) == len(header) + 1 for row in body)
    return ["", *header] if lacks_one else header
