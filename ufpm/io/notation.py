"""How the baskets of a text file give probabilities, if they do."""

import re
from collections.abc import Sequence

from ufpm import _kernels
from ufpm.io.errors import LayoutError, shown
from ufpm.io.headings import Row
from ufpm.io.options import Options
from ufpm.io.values import is_fraction, is_probability

_FUZZY_REGION = re.compile(r".+\.(L|M|H|low|middle|medium|high)", re.IGNORECASE)


def guess_notation(baskets: Sequence[Row], options: Options) -> tuple[str, bool]:
    """A `Format`'s notation, and whether it is literal. It goes by the majority, so that parsing can name a stray."""
    rows = [[cell for cell in basket if cell] for basket in baskets if any(basket)]
    if not re.search("[:(]", "".join(map("".join, rows))):
        return "precise", False
    paired = [pair for row in rows if (pair := _labels_then_numbers(row))]
    if 2 * len(paired) > len(rows) and any(len(numbers) > 1 for _, numbers in paired):
        if options.layout == "auto":
            _check_not_utility(paired)
        return "pami", False

    cells = [cell for row in rows for cell in row]
    numbers = [suffix[1] for cell in cells if (suffix := _kernels.split_suffix(cell))]
    has_fractions = any(map(is_fraction, numbers))
    n_after_ids = sum(len(row) - 1 for row in rows)
    if has_fractions and (2 * len(numbers) > len(cells) or len(numbers) == n_after_ids > len(rows) > 1):
        return "suffix", False
    if numbers and len(numbers) == len(cells):
        if not all(map(str.isdigit, numbers)) or set(numbers) <= {"0", "1"}:
            return "suffix", False
        if options.layout == "auto" and len(cells) == len(rows):
            reason = f"its cells could be separated by colons, as in {shown(cells[0])}."
            raise LayoutError(reason, [{"sep": ":"}, {"layout": "baskets"}])
        if options.layout == "auto":
            raise LayoutError(
                f"every item ends in a number, as in {shown(cells[0])}, but they are not probabilities from 0 to 1. "
                "ufpm does not mine quantities or utilities, but the numbers can be part of the labels.",
                [{"layout": "baskets"}],
            )
    return "precise", has_fractions and options.layout != "auto"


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
    if 2 * sum(not all(map(is_probability, numbers)) for _, numbers in paired) > len(paired):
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
