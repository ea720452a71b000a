"""A text file's format, decided once from its head. Where its structure leaves doubt, that is a `LayoutError`."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from ufpm import _kernels
from ufpm.io import headings, lines
from ufpm.io.doubts import check_cells, check_headings, check_not_sequences
from ufpm.io.errors import LayoutError, shown
from ufpm.io.headings import Row, extent, header_names
from ufpm.io.nested import are_lists
from ufpm.io.notation import guess_notation
from ufpm.io.options import Options, with_usual_columns
from ufpm.io.separator import guess_separator, tighten
from ufpm.io.survey import Survey, inner_separator, positions_of, survey_of
from ufpm.io.values import NO_VALUE, cell_number, is_probability

_SAMPLE_CELLS = 4000  # the tests of structure run in Python, so they see fewer of the head's rows if those are long
_FEWEST_SAMPLE_ROWS = 30
_NO_SEPARATOR = "\x1f"
_WHOLE_NUMBER = re.compile(r"\d+(\.0)?")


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
    """The format, and the options with any columns that they only implied. Folders give the columns `elsewhere`."""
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


def _usual_long_table(rows: list[Row], format: Format, options: Options) -> tuple[Format, Options]:
    """With no columns named, they are an id, an item and perhaps a probability."""
    top = _from(rows, find_header(rows, "long", options, []))
    header = _has_names(top) if options.header is None else options.header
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
    positions = positions_of(options.items, header_names(top[0], body) if header else [])
    cells = Counter(cell for row in body for cell in _cells_at(row, positions) if cell)
    nested = options.item_sep is not None or (options.layout != "labels" and are_lists(list(cells)))
    if options.layout == "auto" and not nested:
        keys = positions_of(options.keys, header_names(top[0], body) if header else [])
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
    are_whole = all(_WHOLE_NUMBER.fullmatch(cell) or cell.lower() in NO_VALUE for cell in cells)
    return are_whole and any(cell.endswith(".0") for cell in cells)


def _matrix(rows: list[Row], format: Format, options: Options, names: Sequence[str]) -> Format | None:
    """The format of a matrix, or None if the rows are something else."""
    if options.layout not in ("auto", "matrix"):
        return None
    top = _from(rows, find_header(rows, "matrix", options, names))
    used = positions_of(options.used, top[0])
    first = [cell for position, cell in enumerate(top[0]) if position not in used]
    numbered = first[-2:] == ["0", "1"] and len(set(first)) == len(first)  # as pandas names two columns
    header = format.header or (options.header is None and (numbered or not headings.is_values(first)))
    survey = survey_of(top, header, format.sep, options.used)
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
    has_zeros = any(cell_number(cell) == 0 for cell in survey.counts)
    has_gaps = _has_gaps(survey, survey.names or top[0]) or (len(survey.free) == 1 and [""] in rows)
    return Format("matrix", format.sep, header, has_zeros=has_zeros, has_gaps=has_gaps)


def _has_gaps(survey: Survey, first: Row) -> bool:
    """Whether a cell has no value, other than in the unnamed columns that a spreadsheet may add."""
    positions = [position for position in survey.free if position < extent(first)]
    if survey.names:
        positions = [position for position in positions if first[position]]
    cells = set().union(*(_cells_at(row, positions) for row in survey.rows))
    return any(cell.lower() in NO_VALUE for cell in cells)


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
    survey = survey_of(top, format.header, format.sep, options.used)
    if survey is None:
        return format
    cells = list(survey.counts)
    one_cell_each = all(extent(basket) <= 1 for basket in survey.baskets)
    if options.item_sep is not None or (options.layout != "labels" and one_cell_each and are_lists(cells)):
        if options.layout == "auto" and not format.header and options.header is None:
            check_headings(rows, format.sep, options)
        return replace(format, nested=True, literal=True)
    if options.layout == "labels":
        return replace(format, literal=True)

    notation, literal = guess_notation(survey.baskets, options)
    # Among items with probabilities, ids or a header show themselves by having none.
    first_is_odd = notation == "suffix" and not all(_kernels.split_suffix(cell) for cell in top[0] if cell)
    if options.layout == "auto" and (notation == "precise" or first_is_odd):
        check_not_sequences(survey)
        if options.header is None and not format.header:
            check_headings(rows, format.sep, options)
        check_cells(survey, options)
    whole_floats = whole_floats or _are_whole_floats(survey.counts)
    return replace(format, notation=notation, literal=literal, whole_floats=whole_floats)
