"""The top and the end of each text file: where its header is, and rows of units or totals that are not data."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

from ufpm.core.labels import shown
from ufpm.io.errors import LayoutError
from ufpm.io.guess import thresholds
from ufpm.io.guess.headings import extent, find_header, has_digit, header_names, is_values, shares_nothing, title_lines
from ufpm.io.options import LAST, as_several
from ufpm.io.plan import FREE_ROLES, ReadingPlan, Role, column_uses
from ufpm.io.text import cleaning
from ufpm.io.text.cleaning import Row
from ufpm.io.values import NUMBER_WORDS, written_number


def plan_for_file(first: bytes, plan: ReadingPlan, folders: Collection[str]) -> ReadingPlan | None:
    """The plan with the columns of the file whose first chunk this is. None for a table's file that has no rows."""
    options = plan.options
    if plan.layout == "baskets" and not plan.header and not options.columns:
        return plan
    n_blank = len(first) - len(first.lstrip(b"\n"))
    top = cleaning.first_lines(first[n_blank:], thresholds.TOP_ROWS + thresholds.MANY_ROWS)
    rows = cleaning.split_rows(top, plan.sep)
    start = find_header(rows, plan.layout, options, folders)
    if start is None:
        if top.translate(None, plan.sep.encode() + b'" \t\n'):
            raise ValueError("a quote in its first row is never closed.")
        return None

    body = [row for row in rows[start + plan.header :] if any(row)]
    n_title_lines = _n_lines(rows[:start])
    if not plan.header:
        width = max(map(extent if plan.layout == "matrix" else len, body))
        plan = replace(plan, top_lines=n_blank + n_title_lines if plan.layout == "matrix" else 0)
        return _with_columns(plan, [str(position) for position in range(width)], body, folders)
    n_top_lines = _n_lines(rows[: start + 1])
    header = cleaning.first_lines(top, n_top_lines).split(b"\n", n_title_lines)[-1]
    header_line = b"" if is_values(rows[start]) else cleaning.standard_csv(header, plan.sep)  # unless data can be alike
    if plan.layout != "baskets" and options.drop_lines is None and body and _is_units(body[0], body[1:]):
        line = n_blank + _n_lines(rows[: rows.index(body[0], start + 1)]) + 1
        reason = f"its line {line}, {shown(body[0])}, could be units."
        raise LayoutError(reason, [{"drop_lines": [line]}, {"drop_lines": []}])
    plan = replace(plan, top_lines=n_blank + n_top_lines, header_line=header_line)
    return _with_columns(plan, header_names(rows[start], body), body, folders)


def with_titles(start: bytes, plan: ReadingPlan) -> ReadingPlan:
    """The plan with the titles of the file that has this `start`. Among baskets, only those above a header count."""
    if plan.layout == "baskets" and not plan.header:
        return plan
    titles = title_lines(start, max(plan.top_lines - plan.header, plan.options.skip_rows), plan.sep)
    return replace(plan, title_lines=tuple(cleaning.standard_csv(title, plan.sep) for title in titles))


def _n_lines(rows: Sequence[Row]) -> int:
    return sum(1 + "".join(row).count("\n") for row in rows)


def _with_columns(plan: ReadingPlan, names: Row, body: Sequence[Row], folders: Collection[str]) -> ReadingPlan:
    options = plan.options
    positions = [column for column in options.used if isinstance(column, int)]
    widths = [extent(names), *(column + 1 for column in options.dropped if column in positions and plan.header)]
    if plan.layout == "baskets" or (plan.layout == "long" and (set(positions) - {*options.dropped} or not plan.header)):
        widths += map(extent, body)
    names = [" ".join(name.split()) if "\n" in name else name for name in [*names, *[""] * max(widths)][: max(widths)]]
    if plan.layout == "baskets":  # the parser itself leaves out each row's last cell
        options = replace(options, drop=[column for column in as_several(options.drop) if column != LAST])

    free = [FREE_ROLES[plan.layout]] * len(names)
    names_are_labels = plan.layout in ("matrix", "table")
    for position, name in enumerate(names if names_are_labels else []):
        if name in ("", "Unnamed: 0") and all(role == Role.drop for role in free[:position]):
            free[position] = Role.drop  # an index
        elif not name and not any(row[position] for row in body if position < len(row)):
            free[position] = Role.empty
    columns = column_uses(options, names, free, folders)
    labels = {position: use.name for position, use in enumerate(columns) if use.role == FREE_ROLES[plan.layout]}
    if names_are_labels and not labels:
        raise ValueError("no column is left to hold items.")
    if names_are_labels and (unnamed := [position for position, name in labels.items() if not name]):
        raise LayoutError(f"its column {unnamed[0]} has no name.", [{"drop": [*options.dropped, *unnamed]}])
    return replace(plan, columns=columns)


def _is_units(row: Row, body: Sequence[Row]) -> bool:
    """Whether a row has no numbers, but words over columns of them, and shares nothing with the rows below."""
    has_words_over_numbers = any(_is_word_among_numbers(cell, column) for cell, column in _beside(row, body))
    return has_words_over_numbers and not any(map(str.isdigit, row)) and shares_nothing(row, body)


def check_last_row(chunk: bytes, plan: ReadingPlan) -> None:
    """Doubt a table's last row if it adds up those above it, or is unlike them in two ways."""
    if plan.layout == "baskets" or plan.options.drop_lines is not None:
        return
    n_lines = max(thresholds.SAMPLE_CELLS // len(plan.columns), thresholds.FEW_ROWS + 1)
    last_lines = b"\n".join(chunk[:-1].rsplit(b"\n", n_lines)[-n_lines:]) + chunk[-1:]
    tail = last_lines.decode(errors="replace").replace("\r", "").replace(cleaning.STAND_IN, plan.sep)
    rows = [row for row in cleaning.split_rows(tail.encode() + b"\n", plan.sep) if any(row)]
    if len(rows) <= thresholds.FEW_ROWS:
        return
    cells = _beside(rows[-1], rows[:-1])
    has_gap = any(not cell and all(column) for cell, column in cells)
    has_word = any(_is_word_among_numbers(cell, column) for cell, column in cells)
    signs = [_sign_of_total(cell, column, plan.decimal) for cell, column in cells]
    n_for = has_gap + has_word + sum(sign for sign in signs if sign > 0)
    if n_for > 1 and n_for >= signs.count(-1):
        reason = f"its last row, {shown(rows[-1])}, could be totals or a footnote."
        raise LayoutError(reason, [{"drop_lines": [-1]}, {"drop_lines": []}])


def _sign_of_total(cell: str, column: Row, decimal: str | None) -> int:
    """2 for the sum of a long column, 1 for what may be a sum, -1 for a number that cannot be, and else 0."""
    total = written_number(cell, decimal)
    if total is None:
        return 0
    numbers = [number for other in column if (number := written_number(other, decimal))]
    is_long = len(numbers) >= thresholds.FEW_ROWS
    if total > 1 and len(numbers) > 1 and math.isclose(total, sum(numbers)):
        return 1 + is_long
    if total > 1 and is_long and total > sum(map(abs, numbers)):  # it may add up rows further above, too
        return 1
    return -1 if total < max(numbers, default=0) else 0


def _beside(row: Row, others: Sequence[Row]) -> list[tuple[str, Row]]:
    """Each cell of a row, with the cells of the other rows in its column."""
    cells = enumerate(row[: thresholds.MANY_VALUES])
    return [(cell, [other[at] if at < len(other) else "" for other in others]) for at, cell in cells]


def _is_word_among_numbers(cell: str, column: Row) -> bool:
    is_word = cell.lower() not in NUMBER_WORDS and not has_digit(cell)
    return is_word and any(map(has_digit, column)) and all(has_digit(other) for other in column if other)
