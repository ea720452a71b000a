"""Cells of text as items: a label, a label with its probability, or a whole list such as ``['tea', 'jam']``."""

import ast
import json
import re
from dataclasses import replace

import numpy as np

from ufpm import _kernels
from ufpm.core.collector import collector_paused
from ufpm.core.labels import encode_baskets, shown
from ufpm.io.convert.entries import RawEntries, tidy
from ufpm.io.plan import ReadingPlan
from ufpm.io.transactions import Transactions
from ufpm.io.values import NO_VALUE, SHEET_ERRORS

_BETWEEN_LABELS = frozenset({"", " ", ",", ", "})
WRITTEN_LIST = re.compile(r"\[(.*)\]|\{(.*)\}|(?:frozen)?set\((?:\{(.*)\})?\)|\((['\"].*)\)", re.DOTALL)
# A quoted label, with any number that a dict gives it, or a bare one.
_ELEMENT = re.compile(r"""('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")(\s*:\s*[\d.eE+-]+)?|([^,\s][^,]*)""")


def from_cells_of_text(raw: RawEntries, plan: ReadingPlan) -> Transactions:
    """The transactions whose cells a text file's parser found, or an option asked to have split."""
    if plan.nesting == "lists":
        raw = _unnested(raw)
    if plan.notation == "suffix" and raw.probabilities is None:
        raw = _without_suffixes(raw)
    labels = raw.labels
    joined = "".join(labels)
    if not joined.isascii() or "\n" in joined:  # the parser trims only spaces and tabs
        labels = [label.strip() for label in labels]
    if plan.whole_floats:
        labels = [label.removesuffix(".0") for label in labels]
    if plan.options.missing == "skip":
        labels = ["" if label.lower() in NO_VALUE or label in SHEET_ERRORS else label for label in labels]
    elif "#" in joined and (failed := [code for code, label in enumerate(labels) if label in SHEET_ERRORS]):
        raise raw.refuse(failed[0], failed_formula(labels[failed[0]]), [{"missing": "skip"}])
    return replace(tidy(raw.relabelled(labels), plan.options.repeats, plan.options.missing), from_text=True)


def failed_formula(cell: str) -> str:
    return f"{cell} stands for a formula that failed or was never calculated. Mend it in the spreadsheet, and save."


@collector_paused()
def _unnested(raw: RawEntries) -> RawEntries:
    """The entries with each list replaced by its items. Each distinct cell is split once."""
    baskets = []
    for code, cell in enumerate(raw.labels):
        try:
            baskets.append(list_elements(cell))
        except (ValueError, SyntaxError):
            raise raw.refuse(code, f"expected a list as in the other rows, but got {shown(cell)}.") from None
    return raw.expanded(*encode_baskets(baskets))


def list_elements(cell: str) -> list[str]:
    """The labels of a list as JSON, Python, NumPy, R or Spark prints it."""
    if cell.lower() in NO_VALUE:
        return []
    match = WRITTEN_LIST.fullmatch(cell)
    if not match:
        raise ValueError(cell)
    inside = "".join(filter(None, match.groups()))
    if not inside.strip("0123456789 \n"):  # NumPy prints no commas
        return inside.split()
    if (plain := _plain_elements(inside)) is not None:
        return plain
    labels = []
    for quoted, probability, bare in _ELEMENT.findall(inside):
        if quoted:
            labels.append(_unquoted(quoted) + probability)
        elif bare.strip() not in ("None", "null", "nan"):
            labels.append(bare)
    return labels


def _plain_elements(inside: str) -> list[str] | None:
    """Integers, or labels in one kind of quotes with no escapes. Nearly all lists are, and need no pattern."""
    if "," in inside and not inside.strip("0123456789, "):
        return inside.split(",")
    quote = inside[0]
    if quote not in "'\"" or "\\" in inside:
        return None
    pieces = inside.split(quote)
    between_labels = pieces[::2]
    are_closed = len(pieces) % 2 == 1
    return pieces[1::2] if are_closed and _BETWEEN_LABELS.issuperset(between_labels) else None


def _unquoted(text: str) -> str:
    if "\\" not in text:
        return text[1:-1]
    return json.loads(text) if text.startswith('"') else ast.literal_eval(text)


def _without_suffixes(raw: RawEntries) -> RawEntries:
    """Read ``flu:0.9`` as a label and its probability."""
    suffixes = [_kernels.split_suffix(label) if label else ("", "1") for label in raw.labels]
    if None in suffixes:
        code = suffixes.index(None)
        raise raw.refuse(code, f"expected label:probability as elsewhere, but got {shown(raw.labels[code])}.")
    pairs = [suffix for suffix in suffixes if suffix]
    numbers = np.array([_kernels.parse_number(number) for _, number in pairs])
    return raw._replace(probabilities=numbers[raw.items]).relabelled([label for label, _ in pairs])
