"""What a line of text holds: its cells, and the numbers, labels and probabilities in them."""

import csv
import math
import re

BOM = "\ufeff"
END_OF_FILE = "\x1a"  # as DOS tools leave it
# The marks need a space after them, which tells a comment from a hashtag.
COMMENT = re.compile(r"[#%]+(\s|$)")
SPMF_METADATA = re.compile(r"@(CONVERTED_FROM_|[A-Z_]+=)")
EXCEL_HINT = re.compile(r'"?sep=(.)"?[;,\t]*$')
QUOTED = re.compile(r'(?<![^\s;,|])"(?:[^"]|"")*"')
BOOLEANS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}

_NUMBER = r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?(?:\s?%)?"
_ONLY_NUMBER = re.compile(_NUMBER)
_SUFFIXED = re.compile(rf"(.*)(?::\s*({_NUMBER})|\(\s*({_NUMBER})\s*\))")
_LOOSE_SUFFIX = re.compile(rf"({QUOTED.pattern})|\s*([:(])\s*(?=[\d.])|(?<=\d)\s+(\))")
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")


def trim(text: str) -> str:
    """The text without the invisible characters around it."""
    return text.strip().strip(BOM + END_OF_FILE).strip()


def is_remark(line: str) -> bool:
    """Whether a trimmed line is a comment, SPMF's metadata or Excel's separator hint."""
    return bool(COMMENT.match(line) or SPMF_METADATA.match(line) or EXCEL_HINT.match(line))


def csv_ready(line: str, sep: str) -> str:
    """The line as the csv module needs it, which knows one kind of space and no byte-order mark."""
    line = line.removeprefix(BOM).replace("\xa0", " ").rstrip("\r\n" + END_OF_FILE)
    return (line.replace("\t", " ").strip() if sep == " " else line) + "\n"


def split(line: str, sep: str) -> list[str]:
    """A line's cells, trimmed and unquoted. There is at least one."""
    cells = next(csv.reader([csv_ready(line, sep)], delimiter=sep, skipinitialspace=True)) or [""]
    if cells[-1].endswith("\n"):
        raise csv.Error("a quote is never closed. A label cannot span lines.")
    return list(map(str.strip, cells))


def tighten(line: str) -> str:
    """Turn ``a (0.5)`` into ``a(0.5)`` and ``a: 0.5`` into ``a:0.5``, so that they survive a split at spaces."""
    return _LOOSE_SUFFIX.sub(r"\1\2\3", line) if ":" in line or "(" in line else line


def number(text: str) -> float | None:
    """The number in a cell, which may have a decimal comma or a percent sign."""
    return to_float(text) if _ONLY_NUMBER.fullmatch(text) else None


def to_float(text: str) -> float:
    """Like `number`, for text that is known to be one."""
    return float(text.replace(",", ".").rstrip("%")) / (100 if text.endswith("%") else 1)


def as_probability(cell: str) -> float | None:
    """The probability that a table's cell states, as a number or a boolean."""
    value = BOOLEANS.get(cell.lower(), number(cell))
    return value if value is not None and 0 <= value <= 1 else None


def is_fraction(text: str) -> bool:
    """Whether a cell looks like a probability and unlike a count or a code: ``0.5`` or ``1.0``, but not ``1``."""
    return not text.isdigit() and not text.endswith("%") and (value := number(text)) is not None and 0 <= value <= 1


def split_suffix(cell: str) -> tuple[str, str] | None:
    """The label and the number of ``label:number`` or ``label(number)``."""
    match = _SUFFIXED.fullmatch(cell)
    return (match[1].rstrip(), match[2] or match[3]) if match else None


def split_pami(cells: list[str]) -> list[tuple[str, str]] | None:
    """The labels and numbers of PAMI's ``a b:0.9 0.8``, or of ``a b:1.7:0.9 0.8`` with their total between."""
    middle = max((i for i, cell in enumerate(cells) if ":" in cell), default=None)
    if middle is None:
        return None
    last_label, _, first_number = cells[middle].rpartition(":")
    numbers = [text for text in (first_number.strip(), *cells[middle + 1 :]) if text]
    values = [value for value in map(number, numbers) if value is not None]
    before_total, colon, total = last_label.rpartition(":")
    if colon and math.isclose(number(total.strip()) or 0, sum(values), abs_tol=0.01 * len(values)):
        last_label = before_total
    labels = [label for label in (*cells[:middle], last_label.strip()) if label]
    return list(zip(labels, numbers, strict=True)) if len(labels) == len(numbers) == len(values) else None
