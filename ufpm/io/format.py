"""A text file's format, decided once from its head. Where its structure leaves doubt, that is a `LayoutError`."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Literal

from ufpm import _kernels
from ufpm.io import headings, lines
from ufpm.io.errors import LayoutError, shown
from ufpm.io.headings import Row, extent
from ufpm.io.nested import are_lists
from ufpm.io.notation import guess_notation
from ufpm.io.options import Options, find_column, with_usual_columns
from ufpm.io.separator import guess_separator, tighten
from ufpm.io.survey import LAST, Reading, Survey, inner_separator
from ufpm.io.values import NO_VALUE, cell_number, is_fraction, is_probability

_SAMPLE_CELLS = 10_000
_FEWEST_SAMPLE_ROWS = 50
_NO_SEPARATOR = "\x1f"
_WHOLE_NUMBER = re.compile(r"\d+(\.0)?")
_AS_BASKETS = 'If every cell is an item after all, layout="baskets" reads it so.'


@dataclass(frozen=True)
class Format:
    """All that a reader must know to parse any block of a file's lines.

    Attributes
    ----------
    layout : {"baskets", "long", "matrix", "table"}
        What a line is.
    sep : str
        The character between cells. A space stands for any run of spaces and tabs.
    header : bool
        Whether the first row names the columns.
    notation : {"precise", "suffix", "pami"}
        How baskets give probabilities.
    literal : bool
        Whether a label may look as if it had a probability, or hold a tab.
    comments : {"none", "unexpected", "spaced", "spmf"}
        Below the top, a line that starts with ``# `` is data, is an error or is skipped; or so is any that starts
        with ``#``, ``%`` or ``@``.
    unseen_separators : str
        The separators that would have been chosen, had the head held them.
    nested : bool
        Whether a cell holds a whole basket.
    whole_floats : bool
        Whether integer labels may end in ``.0``, as pandas writes those of a column with gaps.
    has_zeros, has_gaps : bool
        Whether a matrix's head writes absence as 0, and whether it has empty cells.
    """

    layout: str
    sep: str
    header: bool = False
    notation: str = "precise"
    literal: bool = False
    comments: Literal["none", "unexpected", "spaced", "spmf"] = "none"
    unseen_separators: str = ""
    nested: bool = False
    whole_floats: bool = False
    has_zeros: bool = False
    has_gaps: bool = False

    @property
    def cells_span_lines(self) -> bool:
        """Whether a quoted cell may. Baskets never do, so that a cluster can cut their file at any line."""
        return self.layout != "baskets" or self.header


def decide_format(head: bytes, options: Options, elsewhere: Sequence[str] = ()) -> tuple[Format, Options]:
    """The format, and the options with any columns that they only implied. `elsewhere` are columns that folders give."""
    head, comments, hint = _without_remarks(head, options)
    text = head.decode()
    names = wanted_names(options, elsewhere)
    is_table = bool(names or options.items) or options.layout in ("long", "matrix", "table")
    sep, unseen = options.sep or hint, ""
    if sep is None and not is_table and options.layout == "auto" and _lines_are_lists(text):
        return Format("baskets", _NO_SEPARATOR, nested=True, literal=True, comments=comments), options
    if sep is None:
        sep, unseen = guess_separator(text, is_table)
    if sep == " " and not is_table:
        head = tighten(text).encode()
    rows = _sample(_kernels.split_lines(head, sep, is_table or bool(options.header)))
    format = Format("baskets", sep, bool(names or options.header), comments=comments, unseen_separators=unseen)
    if not any(map(any, rows)):
        return format, options

    if options.layout == "long" and not options.items:
        return _usual_long_table(rows, Format("long", sep), options)
    if options.items:
        return _long(rows, Format("long", sep), options, names), options
    if options.layout == "table":
        top = _from(rows, find_header(rows, "table", options, names))
        header = format.header or (options.header is None and _has_names(top))
        return Format("table", sep, header), options
    if matrix := _matrix(rows, format, options, names):
        return matrix, options
    return _baskets(rows, format, options, names), options


def wanted_names(options: Options, elsewhere: Sequence[str]) -> list[str]:
    """The columns that the options call by name, which implies a header."""
    if options.header is False:
        return []
    return [column for _, column in options.columns if isinstance(column, str) and column not in elsewhere]


def find_header(rows: Sequence[Row], layout: str, options: Options, names: Sequence[str]) -> int | None:
    """The position of the header among a file's first rows, if it has one, or else of its first row of data."""
    named = headings.row_with_names(rows, names) if names else None
    if named is not None:
        return named
    if options.skip_rows or options.header is False or (layout == "baskets" and not names):
        return headings.first_row(rows)
    return headings.below_title(rows)


def header_names(header: Row, body: Sequence[Row]) -> Row:
    """The header's names. R leaves out the one of its row names."""
    lacks_one = len(body) > 1 and all(len(row) == extent(row) == len(header) + 1 for row in body)
    return ["", *header] if lacks_one else header


def _without_remarks(head: bytes, options: Options) -> tuple[bytes, Any, str | None]:
    """The head with its remarks blanked, how to take later comments, and the separator that Excel's hint names."""
    top = lines.top_remarks(head)
    hint = lines.EXCEL_HINT.search(top)
    head = lines.blank_matches(lines.blank_start(head, top), lines.METADATA, b"@`")
    spmf = lines.blank_matches(head, lines.SPMF_COMMENT, b"#%@")
    if options.layout == "labels":
        comments = "none"
    elif spmf.strip() and not spmf.translate(None, b"0123456789 \t\n().:-") and options.layout in ("auto", "baskets"):
        comments, head = "spmf", spmf
    else:
        comments = "spaced" if options.layout == "baskets" or lines.COMMENT.search(top) else "unexpected"
        head = lines.blank_matches(head, lines.COMMENT, b"#%")
    return head, comments, hint[1].decode() if hint else None


def _lines_are_lists(text: str) -> bool:
    filled = [line.strip() for line in text.split("\n", _FEWEST_SAMPLE_ROWS)[:-1] if line.strip()]
    bracketed = all(line.count("[") + line.count("{") == 1 for line in filled)
    return bracketed and are_lists(filled)


def _sample(rows: list[Row]) -> list[Row]:
    n_cells = 0
    for n_rows, row in enumerate(rows):
        n_cells += len(row)
        if n_cells > _SAMPLE_CELLS and n_rows >= _FEWEST_SAMPLE_ROWS:
            return rows[:n_rows]
    return rows


def _from(rows: Sequence[Row], start: int | None) -> list[Row]:
    """The rows that are not blank, from a position on."""
    return [row for row in rows[start:] if any(row)]


def _has_names(rows: Sequence[Row]) -> bool:
    """Whether the first row of a table is its header."""
    return headings.is_stranger(rows[0], rows[1:]) or (len(rows) > 1 and headings.counts_up(rows[0], rows[1:]))


def _positions(columns: Sequence[Any], names: Row) -> list[int]:
    """Where some columns are. One that is nowhere is reported when the file is read."""
    found = [column if isinstance(column, int) else find_column(column, names) for column in columns]
    return [position for position in found if position is not None]


def _survey(rows: Sequence[Row], has_header: bool, sep: str, used: Sequence[Any]) -> Survey | None:
    body = [row for row in rows[1:] if row != rows[0]] if has_header else rows
    if not body:
        return None
    names = header_names(rows[0], body) if has_header else []
    return Survey(body, names, _positions(used, names), sep)


def _used(options: Options) -> list[Any]:
    return [column for _, column in options.columns]


def _usual_long_table(rows: list[Row], format: Format, options: Options) -> tuple[Format, Options]:
    """With no columns named, they are an id, an item and perhaps a probability."""
    top = _from(rows, find_header(rows, "long", options, []))
    header = _has_names(top) if options.header is None else options.header
    survey = _survey(top, header, format.sep, [])
    columns = survey.columns if survey else []
    swapped = len(top) > headings.MANY_ROWS and len(columns) > 1 and columns[1].in_runs and not columns[0].in_runs
    if survey and not options.columns and (swapped or extent(top[0]) not in (2, 3)):
        readings = [reading | {"header": header} for reading in survey.readings(options) if "item" in reading]
        raise LayoutError("transaction= and item= must name the columns of ids and items.", readings)
    options = replace(with_usual_columns(options, extent(top[0])), header=header)
    return _long(rows, format, options, []), options


def _long(rows: list[Row], format: Format, options: Options, names: Sequence[str]) -> Format:
    header = bool(names or options.header)
    top = _from(rows, find_header(rows, "long", options, names))
    if options.header is None and not names and len(top) > 1:
        header = headings.names_numbers(top[0], top[1:])
        if not header and headings.count_headings(top):
            reason = f"its first row, {shown(top[0])}, could be a header."
            raise LayoutError(reason, [{"header": True}, {"header": False}])
    body = top[1:] if header else top
    positions = _positions(options.items, header_names(top[0], body) if header else [])
    cells = Counter(cell for row in body for cell in _cells_at(row, positions) if cell)
    nested = options.item_sep is not None or (options.layout != "labels" and are_lists(list(cells)))
    if options.layout == "auto" and not nested:
        keys = _positions(options.keys, header_names(top[0], body) if header else [])
        n_keys = len({tuple(_cells_at(row, keys)) for row in body}) if keys else len(body)
        one_item_each = n_keys == len(body) > 2 and len(positions) == 1
        if item_sep := inner_separator(cells, may_be_space=one_item_each):
            example = next(cell for cell in cells if item_sep in cell)
            reason = f"its items, such as {shown(example)}, could each be a whole basket."
            raise LayoutError(reason, [{"item_sep": item_sep}, {"layout": "long"}])
    return replace(format, header=header, nested=nested, whole_floats=_are_whole_floats(cells))


def _cells_at(row: Row, positions: Sequence[int]) -> list[str]:
    return [row[position] for position in positions if -len(row) <= position < len(row)]


def _are_whole_floats(cells: Collection[str]) -> bool:
    filled = [cell for cell in cells if cell.lower() not in NO_VALUE]
    return any(cell.endswith(".0") for cell in filled) and all(map(_WHOLE_NUMBER.fullmatch, filled))


def _matrix(rows: list[Row], format: Format, options: Options, names: Sequence[str]) -> Format | None:
    """The format of a matrix, or None if the rows are something else."""
    if options.layout not in ("auto", "matrix"):
        return None
    top = _from(rows, find_header(rows, "matrix", options, names))
    used = _positions(_used(options), top[0])
    first = [cell for position, cell in enumerate(top[0]) if position not in used]
    numbered = first[-2:] == ["0", "1"] and len(set(first)) == len(first)  # as pandas names two columns
    header = format.header or (options.header is None and (numbered or not headings.is_values(first)))
    survey = _survey(top, header, format.sep, _used(options))
    if survey is None:
        return Format("matrix", format.sep, header) if options.layout == "matrix" else None
    # An unnamed first column is an index.
    indexed = header and 0 not in used and survey.names[0] in ("", "Unnamed: 0")
    if indexed:
        survey = Survey(survey.rows, survey.names, [0, *used], format.sep)
        first = [survey.names[position] for position in survey.free if position < len(survey.names)]

    if options.layout == "auto":
        if not _is_matrix(first, survey):
            return None
        if options.header is None and headings.is_values(first):
            might_be_items = not survey.repeated and all(map(str.isdigit, survey.counts))
            raise LayoutError(
                f"its first row, {shown(top[0])}, could be a row of a matrix that has no header, or a basket.",
                [{"layout": "matrix"}, {"layout": "baskets"}] if might_be_items else [{"layout": "matrix"}],
            )
    if not all(map(is_probability, survey.counts)):
        _check_columns_hold_scores(survey, options, header)
    stated = [cell_number(cell) for cell in survey.counts if cell.lower() not in NO_VALUE]
    named = [at for at, position in enumerate(survey.free) if position < extent(survey.names or top[0])]
    named = [at for at in named if not survey.names or survey.names[survey.free[at]]]
    has_gaps = len(named) == 1 and [""] in rows
    has_gaps |= any(row[at].lower() in NO_VALUE for row in survey.baskets for at in named if at < len(row))
    return Format("matrix", format.sep, header, has_zeros=0 in stated, has_gaps=has_gaps)


def _is_matrix(first: Row, survey: Survey) -> bool:
    width = extent(first)
    counts = survey.counts
    if width > 1:  # the first column may be ids
        counts = counts - Counter(basket[0] for basket in survey.baskets if basket)
    stated = {cell: count for cell, count in counts.items() if cell.lower() not in NO_VALUE}
    if 3 * sum(count for cell, count in stated.items() if is_probability(cell)) <= 2 * sum(stated.values()):
        return False
    if any(cell and _kernels.parse_number(cell) is None and not is_probability(cell) for cell in first):
        return width > 1 or all(map(is_probability, survey.counts))
    # Under a line of numbers, baskets of the items 0 and 1 are ragged or never repeat one.
    repeats = any(len(set(basket)) < len(basket) for basket in survey.baskets)
    only_values = headings.is_values([*first, *survey.counts])
    unlike_baskets = repeats or only_values or not all(map(str.isdigit, stated))
    n_as_wide = sum(extent(basket) <= width <= len(basket) for basket in survey.baskets)
    return width > 1 and unlike_baskets and 10 * n_as_wide > 9 * len(survey.rows)


def _check_columns_hold_scores(survey: Survey, options: Options, header: bool) -> None:
    """A stray cell is reported with its line, but a whole column of something else is a matter of layout."""
    odd = [column for column in survey.columns if not column.holds_scores]
    if not any(2 * sum(map(is_probability, column.cells)) <= len(column.cells) for column in odd):
        return
    stated = {"header": header} if options.header is None else {}
    readings = [reading | stated for reading in survey.readings(options)]
    example = next(cell for cell in odd[0].cells if not is_probability(cell))
    reason = f"its column {odd[0].name!r} holds {shown(example)}, but a matrix has booleans or numbers from 0 to 1."
    raise LayoutError(reason, [reading for reading in readings if options.layout == "auto" or "layout" in reading])


def _baskets(rows: list[Row], format: Format, options: Options, names: Sequence[str]) -> Format:
    if options.missing == "skip":
        rows = [["" if cell.lower() in NO_VALUE else cell for cell in row] for row in rows]
    whole_floats = _are_whole_floats(set().union(*rows[1:]))
    if whole_floats:
        rows = [[cell.removesuffix(".0") for cell in row] for row in rows]
    top = _from(rows, find_header(rows, "baskets", options, names))
    survey = _survey(top, format.header, format.sep, _used(options))
    if survey is None:
        return format
    cells = list(survey.counts)
    one_cell_each = all(extent(basket) <= 1 for basket in survey.baskets)
    if options.item_sep is not None or (options.layout != "labels" and one_cell_each and are_lists(cells)):
        if options.layout == "auto" and not format.header and options.header is None:
            _check_headings(rows, format, options)
        return replace(format, nested=True, literal=True)
    if options.layout == "labels":
        return replace(format, literal=True)

    notation, literal = guess_notation(survey.baskets, options)
    if options.layout == "auto":
        _check_not_sequences(survey)
        # Ids or a header among items with probabilities show themselves by having none.
        if notation == "precise" or (
            notation == "suffix" and not all(map(_kernels.split_suffix, filter(None, top[0])))
        ):
            if options.header is None and not format.header:
                _check_headings(rows, format, options)
            _check_cells(survey, format, options)
    return replace(
        format, notation=notation, literal=literal, whole_floats=whole_floats or _are_whole_floats(survey.counts)
    )


def _check_not_sequences(survey: Survey) -> None:
    if 2 * sum(basket[-2:] == ["-1", "-2"] for basket in survey.baskets) > len(survey.rows):
        raise ValueError(
            "its lines end in -1 -2, like SPMF's sequences, but itemsets have no order. To mine each sequence as one "
            'basket, read it with layout="baskets" and fit with ignore=[-1, -2].'
        )


def _check_headings(rows: list[Row], format: Format, options: Options) -> None:
    """Doubt first rows that are unlike the others."""
    positions = [position for position, row in enumerate(rows) if any(row)]
    filled = [rows[position] for position in positions]
    n_headings = headings.count_headings(filled) or headings.count_set_off(rows)
    if not n_headings:
        return
    last = positions[n_headings - 1]
    top = filled[n_headings - 1 :]
    names_columns = n_headings == 1 or 2 * extent(top[0]) > max(map(extent, top))
    if names_columns:
        skipping: Reading = {"header": True} | ({"skip_rows": options.skip_rows + last} if n_headings > 1 else {})
    else:
        skipping = {"skip_rows": options.skip_rows + last + 1}
    survey = _survey(top if names_columns else top[1:], names_columns, format.sep, _used(options))
    readings = list(islice(survey.readings(options), 3)) if survey else [{}]
    raise LayoutError(
        f"its line {shown(format.sep.join(top[0]))} looks like a header or a title, which header=True or skip_rows= "
        "sets aside. For one row per purchase, name the columns with transaction= and item=.",
        [skipping | reading for reading in readings] + [{"header": False}],
    )


def _check_cells(survey: Survey, format: Format, options: Options) -> None:
    """Doubt cells that are not items."""
    example = shown(format.sep.join(survey.rows[0]))
    stated = {"header": False} if options.header is None and not format.header else {}
    readings: list[Reading] = []
    if survey.apart:
        column = survey.apart[0]
        place = "last column" if column.position == LAST else f"column {column.name!r}"
        reason = f"its {place} ({', '.join(islice(column.counts, 3))}, ...) holds ids or amounts, not items."
    elif survey.repeated:
        label = shown(min(survey.repeated))
        reason = f"its rows are equally wide and repeat {label}, like a table of categories or padded baskets."
    elif item_sep := inner_separator(survey.counts, may_be_space=False):
        reason = f"its cells, as in {example}, could each be a whole basket."
        # Quoted baskets hide their separator, so that spaces were taken for it.
        guessed_spaces = format.sep == " " and options.sep is None
        readings = [{"item_sep": item_sep} | ({"sep": item_sep} if guessed_spaces else {}), {"layout": "baskets"}]
    elif survey.is_table and len(survey.columns) > 1 and survey.nested():
        reason = f"one of its columns, as in {example}, holds whole baskets."
    elif 2 * sum(any(map(is_fraction, basket)) for basket in survey.baskets if "." in "".join(basket)) > len(
        survey.rows
    ):
        reason = f"its lines, such as {example}, hold bare probabilities."
        readings = [{"layout": "table"} | stated]
    else:
        return
    if not readings:
        readings = [
            reading | stated if {"item", "layout"} & set(reading) else reading for reading in survey.readings(options)
        ]
    raise LayoutError(
        f"{reason} {_AS_BASKETS}", [reading for reading in readings if reading] or [{"layout": "baskets"}]
    )
