"""How the cells of text give items: with probabilities or without, and one to a cell or a whole basket."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace

from ufpm import _kernels
from ufpm.core.labels import shown
from ufpm.io.convert.text_items import WRITTEN_LIST, list_elements
from ufpm.io.errors import LayoutError
from ufpm.io.guess.thresholds import most
from ufpm.io.plan import ReadingPlan
from ufpm.io.text.cleaning import Row
from ufpm.io.values import EITHER_NUMBER, NO_VALUE, is_fraction, is_probability, without_currency, written_number

_WHOLE_NUMBER = re.compile(r"\d+(\.0)?")
_FUZZY_REGION = re.compile(r".+\.(L|M|H|low|middle|medium|high)", re.IGNORECASE)


def are_lists(cells: Sequence[str]) -> bool:
    stated = [cell for cell in cells if cell.lower() not in NO_VALUE]
    return most(sum(bool(WRITTEN_LIST.fullmatch(cell)) for cell in stated), len(stated))


def with_nesting(plan: ReadingPlan, cells: Sequence[str]) -> ReadingPlan:
    """The plan for cells that each hold a whole basket."""
    plan = replace(plan, nesting="lists" if are_lists(cells) else "separated", literal=True)
    pieces = set()
    for cell in cells:
        with suppress(ValueError, SyntaxError):  # the reader names the line
            pieces.update(list_elements(cell) if plan.nesting == "lists" else cell.split(plan.options.item_sep))
    suffixes = [_kernels.split_suffix(piece.strip()) for piece in pieces if piece.strip()]
    n_stated = sum(bool(suffix and suffix[0] and is_probability(suffix[1])) for suffix in suffixes)
    may_have_suffixes = plan.options.probability is None and plan.options.layout != "labels"
    return replace(plan, notation="suffix") if may_have_suffixes and most(n_stated, len(suffixes)) else plan


def are_whole_floats(cells: Collection[str]) -> bool:
    are_whole = all(_WHOLE_NUMBER.fullmatch(cell) or cell.lower() in NO_VALUE for cell in cells)
    return are_whole and any(cell.endswith(".0") for cell in cells)


def decimal_mark(cells: Collection[str], sep: str) -> str | None:
    """The mark that the numbers among the cells show. Semicolons are written where it may be a comma."""
    shown_marks: set[str] = set()
    for cell in map(without_currency, cells):
        marks = re.findall("[.,]", cell)
        if marks and not EITHER_NUMBER.fullmatch(cell) and written_number(cell, None) is not None:
            only_groups = len(marks) > len(set(marks)) == 1
            shown_marks |= {".", ","} - {marks[0]} if only_groups else {marks[-1]}
    if len(shown_marks) == 1:
        return shown_marks.pop()
    return None if sep == ";" else "."


def with_notation(plan: ReadingPlan, baskets: Sequence[Row]) -> ReadingPlan:
    """It goes by the majority, so that parsing can name a stray."""
    options = plan.options
    rows = [[cell for cell in basket if cell] for basket in baskets if any(basket)]
    if not re.search("[:(]", "".join(map("".join, rows))):
        return plan
    paired = [pair for row in rows if (pair := _labels_then_numbers(row))]
    if most(len(paired), len(rows)) and any(len(numbers) > 1 for _, numbers in paired):
        if options.layout == "auto":
            _check_not_utility(paired)
        return replace(plan, notation="pami")

    cells = [cell for row in rows for cell in row]
    numbers = [suffix[1] for cell in cells if (suffix := _kernels.split_suffix(cell))]
    has_fractions = any(map(is_fraction, numbers))
    n_after_ids = sum(len(row) - 1 for row in rows)
    if has_fractions and (most(len(numbers), len(cells)) or len(numbers) == n_after_ids > len(rows) > 1):
        return replace(plan, notation="suffix")
    if numbers and len(numbers) == len(cells):
        if not all(map(str.isdigit, numbers)) or set(numbers) <= {"0", "1"}:
            return replace(plan, notation="suffix")
        if options.layout == "auto" and len(cells) == len(rows):
            reason = f"its cells could be separated by colons, as in {shown(cells[0])}."
            raise LayoutError(reason, [{"sep": ":"}, {"layout": "baskets"}])
        if options.layout == "auto":
            raise LayoutError(
                f"every item ends in a number, as in {shown(cells[0])}, but they are not probabilities from 0 to 1. "
                "ufpm does not mine quantities or utilities, but the numbers can be part of the labels.",
                [{"layout": "baskets"}],
            )
    return replace(plan, literal=has_fractions and options.layout != "auto")


def _labels_then_numbers(row: Row) -> tuple[Row, Row] | None:
    """The two halves of a row such as ``a b:0.9 0.8``, where the last label may still have a total after it."""
    middle = max((position for position, cell in enumerate(row) if ":" in cell), default=None)
    if middle is None:
        return None
    last_label, _, first_number = row[middle].rpartition(":")
    labels = [label for label in (*row[:middle], last_label.partition(":")[0].strip()) if label]
    numbers = [number for number in (first_number.strip(), *row[middle + 1 :]) if number]
    are_numbers = all(_kernels.parse_number(number) is not None for number in numbers)
    return (labels, numbers) if are_numbers and len(labels) == len(numbers) else None


def _check_not_utility(paired: Sequence[tuple[Row, Row]]) -> None:
    """Other kinds of mining write their files in the same way."""
    only_items = {"sep": ":", "header": False, "item": 0, "item_sep": " "}
    if most(sum(not all(map(is_probability, numbers)) for _, numbers in paired), len(paired)):
        raise LayoutError(
            "it is a utility or fuzzy file: its items have profits or quantities, not probabilities. ufpm does not "
            "mine those, but can mine the items alone.",
            [only_items],
        )
    if all(_FUZZY_REGION.fullmatch(label) for labels, _ in paired for label in labels):
        raise LayoutError(
            "it looks like a fuzzy file, whose numbers are degrees of membership. ufpm would multiply them as "
            "probabilities, where fuzzy mining takes their minimum.",
            [{"layout": "baskets"}, only_items],
        )
