"""Which character parts the cells of a text file."""

import re
from collections import Counter

from ufpm.io.errors import LayoutError, shown

_QUOTED = re.compile(r'(?<![^\s;,|])"(?:[^"]|"")*"')
_DECIMAL_COMMA = re.compile(r"(?<![^\s:(;])[01],\d+(?![^\s);])")
_LOOSE_SUFFIX = re.compile(rf"({_QUOTED.pattern})|[ \t]*([:(])[ \t]*(?=[\d.])|(?<=\d)[ \t]+(\))")
_LOOSE_MARKS = (" :", ": ", " (", "( ", " )", "\t")
_BARE_TAB = re.compile(r"[^;,\s] *\t\s*[^;,\s]")
_INTEGERS = "0123456789 \t"
_SAMPLE_CHARACTERS = 2**17
_NEARLY_ALL = 0.9


def tighten(text: str) -> str:
    """Turn ``a (0.5)`` into ``a(0.5)`` and ``a: 0.5`` into ``a:0.5``, so that they survive a split at spaces."""
    return _LOOSE_SUFFIX.sub(r"\1\2\3", text) if any(mark in text for mark in _LOOSE_MARKS) else text


def without_false_separators(line: str) -> str:
    """The line without its quoted text and decimal commas, whose punctuation separates nothing."""
    line = _QUOTED.sub("x", line) if '"' in line else line
    return _DECIMAL_COMMA.sub("0", line) if "," in line and line.strip("0123456789,") else line


def guess_separator(head: str, is_table: bool) -> tuple[str, str]:
    """The separator, and the likelier ones that the lines lack. A space stands for runs of spaces and tabs."""
    present = [mark for mark in '\t;,| "' if mark in head]
    if present in ([], [" "]):
        return " ", ";,"
    if present == [","] and ":" not in head and "(" not in head:
        return ",", ";"
    unquoted = _QUOTED.sub("x", head[: head.find("\n", _SAMPLE_CHARACTERS) + 1 or None])
    lines = [without_false_separators(line.strip(" ")) for line in unquoted.split("\n") if line.strip()]
    having = {sep: [line for line in lines if sep in line] for sep in ";,| "}
    having["\t"] = [line for line in lines if "\t" in line and _BARE_TAB.search(line)]

    # Every row of a table has its separator equally often, whatever its cells hold.
    regular = [sep for sep in "\t;,|" if _regularity(lines, sep) >= _NEARLY_ALL and (is_table or having[sep])]
    if is_table:
        return (regular or [max("\t;,| ", key=lambda sep: _regularity(lines, sep))])[0], ""
    sep = _favourite(lines, having)
    if regular and regular[0] not in (sep, "|") and sep != " ":
        sep = regular[0]
    for rival in ";,| ":
        if rival != sep and sep not in regular and _is_better(rival, sep, lines, having):
            raise LayoutError(
                f"its cells could be separated by {rival!r}, as in {shown(having[rival][0])}, or by {sep!r}.",
                [{"sep": rival}, {"sep": sep}],
            )
    return sep, "".join(unseen for unseen in ";,".partition(sep)[0] if not having[unseen])


def _regularity(lines: list[str], sep: str) -> float:
    """The largest share of the lines that have the separator equally often."""
    counts = Counter(line.count(sep) for line in lines)
    del counts[0]
    return max(counts.values(), default=0) / max(len(lines), 1)


def _favourite(lines: list[str], having: dict[str, list[str]]) -> str:
    """Labels often hold spaces, sometimes commas, seldom semicolons and never tabs."""
    sep = next((sep for sep in ";," if having[sep]), " ")
    if not having["\t"] or (sep != " " and len(having["\t"]) < len(having[sep])):
        return sep
    spaced_integers = having[" "] and all(not line.strip(_INTEGERS) for line in lines)
    return " " if spaced_integers else "\t"


def _is_better(rival: str, sep: str, lines: list[str], having: dict[str, list[str]]) -> bool:
    """Whether far more lines need the rival, or its cells recur far more."""
    if sep == " ":
        return rival == "|" and 2 * len(having[rival]) > len(lines)
    only_rival = [line for line in having[rival] if sep not in line]
    far_more = 2 * len(having[sep])
    if rival == " " and sum(not line.strip(_INTEGERS) for line in only_rival) > far_more:
        return True
    if rival != " " and len(only_rival) > far_more:
        return True
    enough = far_more if rival == " " else 0  # a line of one label may well hold spaces
    return len(only_rival) > enough and 2 * _n_distinct(lines, rival) < _n_distinct(lines, sep)


def _n_distinct(lines: list[str], sep: str) -> int:
    return len(set(sep.join(lines).split(sep)))
