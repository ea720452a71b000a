"""The plan of text files, from their first lines. Where their structure leaves doubt, that is a `LayoutError`."""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import accumulate, chain, pairwise

from ufpm import _kernels
from ufpm.core.labels import shown
from ufpm.io.errors import LayoutError
from ufpm.io.files.sources import HEAD_LINES
from ufpm.io.guess import headings, thresholds
from ufpm.io.guess.doubts import check_cells, check_headings, check_not_sequences
from ufpm.io.guess.headings import extent, find_header, header_names, wanted_names
from ufpm.io.guess.notation import are_lists, are_whole_floats, decimal_mark, with_nesting, with_notation
from ufpm.io.guess.readings import Reading, readings
from ufpm.io.guess.separator import guess_separator, inner_separator
from ufpm.io.guess.survey import Sample, Survey, positions_of
from ufpm.io.guess.thresholds import clearly_most, most, nearly_all
from ufpm.io.options import Options, with_usual_columns
from ufpm.io.plan import Comments, Dialect, ReadingPlan
from ufpm.io.text import cleaning
from ufpm.io.text.cleaning import Row
from ufpm.io.values import NO_VALUE, cell_number, is_probability, written_number

_RANGE = re.compile(r"\[(-?[\d.]+), ?(-?[\d.]+)\]")


def plan_text(text: bytes, unskipped: bytes, options: Options, folders: Collection[str]) -> ReadingPlan:
    """The plan, but for each file's own columns. Only advice looks beyond the first `HEAD_LINES` lines of `text`.

    `unskipped` is the start of the first file, with any lines that ``skip_rows`` leaves out.
    """
    top = cleaning.top_remarks(text)
    text = cleaning.blank_start(text, top)
    head, comments = _without_remarks(text, top, options, options.sep or ",")
    names = wanted_names(options, folders)
    is_table = bool(names or options.items) or options.layout in ("long", "matrix", "table") or options.has_marks
    hint = cleaning.EXCEL_HINT.search(top)
    sep, unseen = options.sep or (hint[1].decode() if hint else None), ""
    if sep is None and not is_table and options.layout == "auto" and (lists := _lines_as_lists(head)):
        return with_nesting(ReadingPlan(options, "baskets", Dialect(cleaning.STAND_IN, comments)), lists)
    if sep is None:
        sep, unseen = guess_separator(head.decode(), is_table)
    for title in headings.title_lines(unskipped, options.skip_rows, sep):
        text = cleaning.blank_repeats(text, title, sep)
    head, _ = _without_remarks(text, top, options, sep)
    if sep == " " and not is_table:
        head = cleaning.tighten(head.decode()).encode()
    rows = cleaning.split_rows(head, sep)
    n_rows = sum(n_cells <= thresholds.SAMPLE_CELLS for n_cells in accumulate(map(len, rows)))
    sample = Sample(rows[: max(n_rows, thresholds.MANY_ROWS)], text, sep)
    dialect = Dialect(sep, comments, unseen, breaks_lines=b'"' in head and "\n" in "".join(chain.from_iterable(rows)))
    plan = ReadingPlan(options, "baskets", dialect, header=bool(names or options.header))
    if not any(map(any, sample.rows)):
        return plan

    start = find_header(sample.rows, "table", options, folders)
    top_rows = sample.filled_from(start)
    if options.weight is not None or options.quantity is not None or options.layout == "table":
        items = positions_of(options.items, top_rows[0])
        cells = {cell for row in top_rows for position, cell in enumerate(row) if position not in items}
        plan = replace(plan, decimal=options.decimal or decimal_mark(cells, sep))
    if options.items or options.layout in ("long", "table"):
        plan = replace(plan, dialect=replace(dialect, comments="none", unseen_separators=""))
        return _categories(sample, start, plan) if options.layout == "table" else _long(top_rows, plan)
    if matrix := _matrix(sample, start, plan):
        return replace(matrix, dialect=replace(dialect, comments="none", unseen_separators=""))
    return _baskets(sample, find_header(sample.rows, "baskets", options, folders), plan)


def _without_remarks(text: bytes, top: bytes, options: Options, sep: str) -> tuple[bytes, Comments]:
    """The first lines with their remarks blanked, and how to take later comments."""
    head = cleaning.blank_remarks(cleaning.first_lines(text, HEAD_LINES), cleaning.METADATA, b"@`", sep)
    if options.layout == "labels":
        return head, "none"
    spmf = cleaning.blank_remarks(head, cleaning.SPMF_COMMENT, b"#%@", sep)
    if spmf.strip() and not spmf.translate(None, b"0123456789 \t\n().:-") and options.layout in ("auto", "baskets"):
        return spmf, "spmf"
    are_expected = options.layout == "baskets" or cleaning.COMMENT.search(top)
    return cleaning.blank_remarks(head, cleaning.COMMENT, b"#%", sep), "spaced" if are_expected else "unexpected"


def _lines_as_lists(head: bytes) -> list[str]:
    """The first lines, if each is one list."""
    lines = cleaning.first_lines(head, thresholds.MANY_ROWS).decode().split("\n")
    filled = [line.strip() for line in lines if line.strip()]
    return filled if all(line.count("[") + line.count("{") == 1 for line in filled) and are_lists(filled) else []


def _has_names(rows: Sequence[Row]) -> bool:
    """Whether the first row of a table is its header."""
    return headings.shares_nothing(rows[0], rows[1:]) or (len(rows) > 1 and headings.counts_up(rows[0], rows[1:]))


def _categories(sample: Sample, start: int | None, plan: ReadingPlan) -> ReadingPlan:
    options = plan.options
    header = plan.header or (options.header is None and _has_names(sample.filled_from(start)))
    survey = sample.survey(start, header, options.used)
    bins = options.bins if isinstance(options.bins, dict) else {}
    remarks = [*(column for column in survey.columns if column.holds_remarks), survey.margin] if survey else []
    for column in remarks:
        if column and column.name not in bins and str(column.name) not in bins:
            offers: list[Reading] = [{"drop": [*options.dropped, column.name]}, {"bins": bins | {column.name: None}}]
            raise LayoutError(f"its column {column.name!r} holds remarks, such as {shown(column.cells[0])}.", offers)
    return replace(plan, layout="table", header=header)


def _long(rows: list[Row], plan: ReadingPlan) -> ReadingPlan:
    options = plan.options
    header = plan.header
    if not options.items:
        header = _has_names(rows) if options.header is None else options.header
        options = replace(with_usual_columns(options, extent(rows[0])), header=header)
    elif options.header is None and not header and len(rows) > 1:
        header = headings.names_numbers(rows[0], rows[1:])
        if not header and headings.count_headings(rows):
            reason = f"its first row, {shown(rows[0])}, could be a header."
            raise LayoutError(reason, [{"header": True}, {"header": False}])
    body = rows[1:] if header else rows
    names = header_names(rows[0], body) if header else []
    items, keys = positions_of(options.items, names), positions_of(options.keys, names)
    cells = Counter(cell for row in body for cell in _cells_at(row, items) if cell)
    plan = replace(plan, options=options, layout="long", header=header, whole_floats=are_whole_floats(cells))
    if options.layout == "auto" and options.quantity is None:
        _check_no_subtotals(body, names, keys, items)
    if options.layout == "auto" and cells and keys:
        _check_not_a_sum(cells.most_common(1)[0][0], body, keys, items)
    ranges = [_RANGE.fullmatch(cell) for cell in cells]
    if options.item_sep is None and options.layout == "auto" and cells and all(ranges):
        reason = f"its items, such as {shown(next(iter(cells)))}, could be ranges, or lists of two items."
        raise LayoutError(reason, [{"layout": "labels"}, {"item_sep": ","}])
    if options.item_sep is not None or (options.layout != "labels" and are_lists(list(cells))):
        return with_nesting(plan, list(cells))
    n_keys = len({tuple(_cells_at(row, keys)) for row in body}) if keys else len(body)
    one_item_each = n_keys == len(body) >= thresholds.SERIES and len(items) == 1
    if options.layout == "auto" and (item_sep := inner_separator(cells, may_be_space=one_item_each)):
        example = next(cell for cell in cells if item_sep in cell)
        reason = f"its items, such as {shown(example)}, could each be a whole basket."
        raise LayoutError(reason, [{"item_sep": item_sep}, {"layout": "long"}])
    return plan


def _check_no_subtotals(rows: list[Row], names: Row, keys: list[int], items: list[int]) -> None:
    """One such row may be the last, which `check_last_row` offers to leave out."""
    shapes: dict[bool, dict[str, Row]] = {True: {}, False: {}}
    for row in rows[:-1]:
        shapes[any(_cells_at(row, items))][headings.shape(" ".join(_cells_at(row, keys)).strip())] = row
    odd = [row for shape, row in shapes[False].items() if shape and shape not in shapes[True]]
    if odd and len(shapes[True]) == 1 and "0" in "".join(shapes[True]):
        # A transaction with nothing bought is none, so any column that the row adds up will do as the quantity.
        sums = [at for at, cell in enumerate(odd[0]) if at not in keys and (written_number(cell, None) or 0) > 0]
        raise LayoutError(
            f"its row {shown(odd[0])} has no item and an id unlike the others, like a subtotal. Remove such rows, or "
            'name the quantity=. With layout="long" they are transactions without items.',
            [{"quantity": names[at] if at < len(names) else at} for at in sums],
        )


def _check_not_a_sum(label: str, rows: list[Row], keys: list[int], items: list[int]) -> None:
    """Doubt an item whose rows each add up those since its last one."""
    ends = [at for at, row in enumerate(rows) if label in _cells_at(row, items) and any(_cells_at(row, keys))]
    runs = [rows[before + 1 : end + 1] for before, end in pairwise(ends) if end - before > 2]
    for position in set(range(len(rows[0]))) - {*keys, *items} if len(runs) >= thresholds.FEW_ROWS else ():
        amounts = ([written_number("".join(_cells_at(row, [position])), None) or 0 for row in run] for run in runs)
        if all(total and math.isclose(total, sum(above)) for *above, total in amounts):
            reason = f"its item {shown(label)} adds up the rows above it, like a subtotal. Remove its rows, or fit with"
            raise LayoutError(f"{reason} ignore=[{label!r}].", [{"layout": "long"}])


def _cells_at(row: Row, positions: Sequence[int]) -> list[str]:
    return [row[position] for position in positions if -len(row) <= position < len(row)]


def _matrix(sample: Sample, start: int | None, plan: ReadingPlan) -> ReadingPlan | None:
    """The plan of a matrix, or None if the rows are something else."""
    options = plan.options
    is_certain = options.layout == "matrix" or options.has_marks
    if options.layout != "auto" and not is_certain:
        return None
    top = sample.filled_from(start)
    used = positions_of(options.used, top[0])
    first = [cell for position, cell in enumerate(top[0]) if position not in used]
    numbered = first[-2:] == ["0", "1"] and len(set(first)) == len(first)  # as pandas names two columns
    is_header = _has_names(top) if options.has_marks else numbered or not headings.is_values(first)
    plan = replace(plan, layout="matrix", header=plan.header or (options.header is None and is_header))
    survey = sample.survey(start, plan.header, options.used)
    if survey and plan.header and 0 in survey.free and survey.names[0] in ("", "Unnamed: 0"):  # an index
        first = survey.names[1:]
        survey = sample.survey(start, plan.header, [0, *options.used])
    if survey is None:
        return plan if is_certain else None

    if not is_certain and not _is_matrix(first, survey):
        return None
    if not is_certain and options.header is None and headings.is_values(first):
        might_be_items = not survey.repeated and all(map(str.isdigit, survey.counts))
        raise LayoutError(
            f"its first row, {shown(top[0])}, could be a row of a matrix that has no header, or a basket.",
            [{"layout": "matrix"}, {"layout": "baskets"}] if might_be_items else [{"layout": "matrix"}],
        )
    if not options.has_marks and not all(map(is_probability, survey.counts)):
        _check_columns_hold_scores(survey, options, plan.header)
    # The unnamed columns that a spreadsheet may add are no gaps.
    named = [at for at in survey.free if at < extent(survey.names or top[0]) and (survey.names or top[0])[at]]
    has_gaps = any(cell.lower() in NO_VALUE for cell in set().union(*(_cells_at(row, named) for row in survey.rows)))
    has_gaps = has_gaps or (len(survey.free) == 1 and [""] in sample.rows)
    return replace(plan, has_zeros=any(cell_number(cell) == 0 for cell in survey.counts), has_gaps=has_gaps)


def _is_matrix(first: Row, survey: Survey) -> bool:
    width = extent(first)
    counts = survey.counts
    if width > 1:  # the first column may be ids
        counts = counts - Counter(basket[0] for basket in survey.baskets if basket)
    stated = {cell: count for cell, count in counts.items() if cell.lower() not in NO_VALUE}
    if not clearly_most(sum(count for cell, count in stated.items() if is_probability(cell)), sum(stated.values())):
        return False
    if any(cell and _kernels.parse_number(cell) is None and not is_probability(cell) for cell in first):
        return width > 1 or all(map(is_probability, survey.counts))
    # Under a line of numbers, baskets of the items 0 and 1 are ragged or never repeat one.
    repeats = any(len(set(basket)) < len(basket) for basket in survey.baskets)
    unlike_baskets = repeats or headings.is_values([*first, *survey.counts]) or not all(map(str.isdigit, stated))
    n_as_wide = sum(extent(basket) <= width <= len(basket) for basket in survey.baskets)
    return width > 1 and unlike_baskets and nearly_all(n_as_wide, len(survey.rows))


def _check_columns_hold_scores(survey: Survey, options: Options, header: bool) -> None:
    """A stray cell is reported with its line, but a whole column of something else is a matter of layout."""
    odd = [column for column in survey.columns if not most(sum(map(is_probability, column.cells)), len(column.cells))]
    if odd:
        stated = {"header": header} if options.header is None else {}
        offers = [reading | stated for reading in readings(survey, options)]
        example = next(cell for cell in odd[0].cells if not is_probability(cell))
        reason = f"its column {odd[0].name!r} holds {shown(example)}, but a matrix has booleans or numbers from 0 to 1."
        raise LayoutError(reason, offers)


def _baskets(sample: Sample, start: int | None, plan: ReadingPlan) -> ReadingPlan:
    options = plan.options
    rows = sample.rows
    if options.missing == "skip":
        rows = [["" if cell.lower() in NO_VALUE else cell for cell in row] for row in rows]
    if whole_floats := are_whole_floats(set().union(*rows[1:])):
        rows = [[cell.removesuffix(".0") for cell in row] for row in rows]
    sample = sample._replace(rows=rows)
    survey = sample.survey(start, plan.header, options.used)
    if survey is None:
        return plan
    may_have_headings = options.layout == "auto" and options.header is None and not plan.header
    holds_lists = options.layout != "labels" and survey.one_cell_each and are_lists(list(survey.counts))
    if options.item_sep is not None or holds_lists:
        if may_have_headings:
            item_sep = options.item_sep or ","
            pieces = [[piece.strip() for cell in row for piece in cell.split(item_sep)] for row in rows]
            check_headings(sample._replace(rows=pieces) if options.item_sep else sample, options)
        return with_nesting(plan, list(survey.counts))
    if options.layout == "labels":
        return replace(plan, literal=True)

    plan = with_notation(plan, survey.baskets)
    # Among items with probabilities, ids or a header show themselves by having none.
    first = sample.filled_from(start)[0]
    first_is_odd = plan.notation == "suffix" and not all(_kernels.split_suffix(cell) for cell in first if cell)
    if options.layout == "auto" and (plan.notation == "precise" or first_is_odd):
        check_not_sequences(survey)
        if may_have_headings:
            check_headings(sample, options)
        check_cells(survey, options)
    return replace(plan, whole_floats=whole_floats or are_whole_floats(survey.counts))
