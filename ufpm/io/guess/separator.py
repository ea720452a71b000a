"""Which character parts the cells of a text file, and which the items within a cell."""

import re
from collections import Counter
from itertools import chain

from ufpm.core.labels import shown
from ufpm.io.errors import LayoutError
from ufpm.io.guess.thresholds import most, nearly_all
from ufpm.io.text.cleaning import QUOTED_TEXT, without_false_separators
from ufpm.io.values import cell_number

_WIDE = "\uff0c\u3001\uff1b\u060c\u061b"  # the commas and semicolons of Chinese, Japanese and Arabic
_BARE_TAB = re.compile(r"[^;,\s] *\t\s*[^;,\s]")


def guess_separator(head: str, is_table: bool) -> tuple[str, str]:
    """The separator, and the likelier ones that the lines lack. A space stands for runs of spaces and tabs."""
    present = [mark for mark in "\t;,|" + _WIDE + " " if mark in head]
    if present in ([], [" "]) and '"' not in head:
        return " ", ";,"
    if present == [","] and not any(mark in head for mark in '":('):
        return ",", ";"
    unquoted = QUOTED_TEXT.sub("x", head)
    quoted = [line.strip() for line in head.split("\n") if '"' in line]
    hidden = [sep for sep in ",;" if sep in head and sep not in unquoted]
    if hidden and not is_table and len(quoted) > 1 and all(map(QUOTED_TEXT.fullmatch, quoted)):
        return hidden[0], ""  # a spreadsheet saves a single column so, quoting the cells that hold its separator
    lines = [without_false_separators(line.strip(" ")) for line in unquoted.split("\n") if line.strip()]
    having = {sep: [line for line in lines if sep in line] for sep in ";,| " + _WIDE}
    having["\t"] = [line for line in lines if "\t" in line and _BARE_TAB.search(line)]

    # Every row of a table has its separator equally often, whatever its cells hold.
    widths = {sep: Counter(line.count(sep) for line in lines if sep in line) for sep in present}
    n_regular = {sep: max(counts.values(), default=0) for sep, counts in widths.items()}
    regular = [sep for sep, n_lines in n_regular.items() if sep != " " and nearly_all(n_lines, len(lines))]
    if is_table:
        return (regular or [max(n_regular, key=n_regular.__getitem__, default=",")])[0], ""
    regular = [sep for sep in regular if having[sep]]
    sep = _favourite(lines, having)
    if regular and regular[0] in "\t;," and sep != " ":
        sep = regular[0]
    for rival in ";,| " + _WIDE:
        if rival != sep and sep not in regular and _is_rival(rival, sep, lines, having):
            both = [{"sep": sep, "item_sep": rival}] if rival in _WIDE and sep != " " else []
            reason = f"its cells could be separated by {rival!r}, as in {shown(having[rival][0])}, or by {sep!r}."
            raise LayoutError(reason, [*both, {"sep": rival}, {"sep": sep}])
    likelier = {";": "", ",": ";"}.get(sep, ";,")
    return sep, "".join(unseen for unseen in likelier if not having[unseen])


def _favourite(lines: list[str], having: dict[str, list[str]]) -> str:
    """Labels often hold spaces, sometimes commas, seldom semicolons and never tabs."""
    sep = next((sep for sep in ";," if having[sep]), " ")
    if not having["\t"] or (sep != " " and len(having["\t"]) < len(having[sep])):
        return sep
    return " " if having[" "] and all(map(_is_integers, lines)) else "\t"


def _is_integers(line: str) -> bool:
    return not line.strip("0123456789 \t")


def _is_rival(rival: str, sep: str, lines: list[str], having: dict[str, list[str]]) -> bool:
    """Whether far more lines need the rival, or its cells recur far more."""
    if sep == " ":
        return most(len(having[rival]), len(lines)) if rival == "|" else rival in _WIDE and bool(having[rival])
    only_rival = [line for line in having[rival] if sep not in line]
    if rival in _WIDE or (rival, sep) == (" ", "\t"):  # which people mix as they type
        pieces = [piece.strip() for line in only_rival for piece in line.split(rival)]
        known = {cell.strip() for line in having[sep] for cell in line.split(sep)}
        if most(sum(piece in known for piece in pieces), len(pieces)):
            return True
    # A line of one label may well hold spaces, unless it is integers.
    n_in_need = sum(map(_is_integers, only_rival)) if rival == " " else len(only_rival)
    if not most(len(having[sep]), n_in_need):
        return True
    has_enough = not most(len(having[sep]), len(only_rival)) if rival == " " else bool(only_rival)
    n_by_rival, n_by_sep = (len(set(mark.join(lines).split(mark))) for mark in (rival, sep))
    return has_enough and not most(n_by_rival, n_by_sep)


def inner_separator(counts: Counter[str], may_be_space: bool) -> str | None:
    """A second separator that many cells hold, and whose pieces recur in other cells."""
    joined = "".join(counts)
    for sep in filter(joined.__contains__, ",;|" + _WIDE + (" " if may_be_space else "")):
        if sep == "," and all(cell_number(cell) is not None for cell in counts if sep in cell):
            continue
        pieces = {cell: {piece.strip().partition(":")[0] for piece in cell.split(sep)} for cell in counts}
        n_cells_with = Counter(chain.from_iterable(pieces.values()))
        # Names share their words too, but unlike baskets they are few and come again and again.
        if sep == " " and len(counts) <= len(n_cells_with) and not most(len(counts), counts.total()):
            continue
        n_pieces = {cell: len(some) * counts[cell] for cell, some in pieces.items()}
        if not most(sum(n_pieces[cell] for cell in counts if sep in cell), sum(n_pieces.values())):
            continue
        # In names such as "pepper, fine" only the second piece recurs, so most pieces must.
        recurring = [n_cells_with[piece] > 1 for some in pieces.values() if len(some) > 1 for piece in some]
        if most(sum(recurring), len(recurring)) or (len(counts) == 2 and any(recurring)):
            return sep
    return None
