"""Parsing any block of a basket file's lines, given the file's format."""

import csv
from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ufpm.core.labels import encode
from ufpm.core.rows import offsets
from ufpm.io import cells
from ufpm.io.entries import BadRow, from_entries, row_of, shown
from ufpm.io.format import Format, without_false_separators
from ufpm.io.transactions import Transactions

# Each line's range of entries, each entry's position among the distinct cells, and those cells.
Split = tuple[np.ndarray, np.ndarray, list[str]]

_UNDECODED = "\ufffd\0"
_AS_LABELS = 'pass layout="labels" if such text is part of the labels.'


def parse_baskets(lines: pa.Array | pa.ChunkedArray, format: Format, starts_file: bool) -> Transactions:
    """Parse a block of a basket file.

    Parameters
    ----------
    lines : pyarrow array of strings
        Consecutive lines, with or without their line ends.
    format : Format
        From `detect_format`.
    starts_file : bool
        Whether the first line is the file's first, so that comments may come.

    Returns
    -------
    Transactions
        Perhaps none. Labels are strings, until `typed_labels` has seen those of all blocks.

    Raises
    ------
    BadRow
        For the first line that cannot be read, with its index in `lines`.

    Examples
    --------
    >>> from ufpm.io import detect_format
    >>> lines = ["# visits", "flu:0.9 fever:0.8", "", "flu:0.4"]
    >>> list(parse_baskets(pa.array(lines), detect_format(lines, "visits.txt"), starts_file=True))
    [{'flu': 0.9, 'fever': 0.8}, {'flu': 0.4}]
    """
    if isinstance(lines, pa.ChunkedArray):
        lines = lines.combine_chunks()
    lines = lines.cast(pa.large_string(), safe=False)
    try:
        if _is_plain(lines, format):
            return _interpret(*_split_in_bulk(lines, format.sep), format)
        return _interpret(*_split_by_line(lines, format, starts_file), format)
    except BadRow as error:
        # Each check runs over the whole block, so a later one may yet fail on an earlier line.
        parse_baskets(lines[: error.row], format, starts_file)
        raise BadRow(error.row, error.reason, cells.trim(_texts(lines[error.row : error.row + 1])[0])) from None


def _texts(lines: pa.Array) -> list[str]:
    return [line.decode(errors="replace") for line in lines.view(pa.large_binary()).to_pylist()]


def _is_plain(lines: pa.Array, format: Format) -> bool:
    """Whether cutting at every separator is all that the lines need."""
    if len(lines) == 0 or format.notation == "pami":
        return False
    _, bounds, data = lines.buffers()
    first, last = np.frombuffer(bounds, np.int64, len(lines) + 1, 8 * lines.offset)[[0, -1]]
    text = str(memoryview(data or b"")[first:last], errors="replace")
    marks = [*'"#%@\xa0', cells.BOM, cells.END_OF_FILE, *_UNDECODED, *format.unseen_separators]
    if "=" in text:
        marks += ["sep="]
    if format.sep == " ":
        marks += ["\t", *([" (", "( ", " )", " :", ": "] if format.notation == "suffix" else [])]
    return not any(mark in text for mark in marks)


def _split_in_bulk(lines: pa.Array, sep: str) -> Split:
    rows = pc.split_pattern(pc.ascii_trim(lines, sep + " \r\n"), sep)
    encoded = rows.values.dictionary_encode()
    # DLPack, because to_numpy would import pandas.
    indptr, codes = np.from_dlpack(rows.offsets).astype(np.int64), np.from_dlpack(encoded.indices)
    return indptr, codes, encoded.dictionary.to_pylist()


def _split_by_line(lines: pa.Array, format: Format, starts_file: bool) -> Split:
    rows = []
    at_top = starts_file
    for index, line in enumerate(map(cells.trim, _texts(lines))):
        try:
            skipped = line in format.preamble or cells.SPMF_METADATA.match(line) or (at_top and cells.is_remark(line))
            rows.append([""] if skipped else _split_line(line, format))
        except (ValueError, csv.Error) as error:
            raise BadRow(index, str(error)) from None
        at_top = at_top and not any(rows[-1])
    return offsets([len(row) for row in rows]), *encode(chain.from_iterable(rows))


def _split_line(line: str, format: Format) -> list[str]:
    if any(mark in line for mark in _UNDECODED) and format.notation != "literal":
        raise ValueError("it is not valid text. Name the file's encoding, as in read_transactions(encoding='cp1252').")
    if cells.is_remark(line):
        raise ValueError("a comment must come before the first transaction. Move it, or put a label in quotes.")
    for unseen in format.unseen_separators:
        if (
            unseen in line
            and (format.sep == " " or format.sep not in line)
            and unseen in without_false_separators(line)
        ):
            raise ValueError(
                f"it has {unseen!r}, which the first lines lack. Choose with sep={format.sep!r} or sep={unseen!r}."
            )
    uncertain = format.notation in ("suffix", "pami")
    row = cells.split(cells.tighten(line) if uncertain and format.sep == " " else line, format.sep)
    if format.notation != "pami" or not any(row):
        return row
    if not (pairs := cells.split_pami(row)):
        raise ValueError("expected labels, a colon and as many probabilities, as on the file's first lines.")
    return [f"{label}:{number}" for label, number in pairs]


def _interpret(indptr: np.ndarray, codes: np.ndarray, distinct: list[str], format: Format) -> Transactions:
    """Give each distinct cell its meaning once, and leave out the lines that have none."""
    texts, values = distinct, None
    joined = "".join(distinct)
    if not joined.isalnum():
        texts = list(map(str.strip, distinct))
    if format.notation in ("suffix", "pami") or any(mark in joined for mark in ":(\t"):
        meanings = []
        for position, text in enumerate(texts):
            try:
                meanings.append(_meaning(text, format) if text else ("", 1.0))
            except ValueError as error:
                raise BadRow(row_of(np.argmax(codes == position), indptr), str(error)) from None
        texts, values = [label for label, _ in meanings], np.array([value for _, value in meanings]).take(codes)
    if texts is not distinct:
        positions, texts = encode(texts)
        codes = positions.take(codes)
    if "" not in texts:
        return from_entries(indptr, codes, texts, values)
    transactions = from_entries(indptr, codes, [text or None for text in texts], values)
    filled = np.logical_or.reduceat(codes != texts.index(""), indptr[:-1])
    return replace(transactions, indptr=transactions.indptr[np.append(True, filled)])


def _meaning(cell: str, format: Format) -> tuple[str, float]:
    """A cell's label and probability."""
    if "\t" in cell and format.notation != "literal":
        raise ValueError(rf"{shown(cell)} holds a tab. Pass sep='\t' if tabs separate the items, or {_AS_LABELS}")
    suffix = cells.split_suffix(cell)
    if format.notation in ("precise", "literal"):
        if format.notation == "precise" and suffix and cells.is_fraction(suffix[1]):
            raise ValueError(
                f"{shown(cell)} seems to have a probability, but most items on the file's first lines have none. "
                f"Give every item one, or {_AS_LABELS}"
            )
        return cell, 1.0
    if not suffix or not suffix[0]:
        raise ValueError(
            f"expected label:probability or label(probability) as elsewhere in the file, but got {shown(cell)}. "
            f"Give every item a probability, or {_AS_LABELS}"
        )
    return suffix[0], cells.to_float(suffix[1])
