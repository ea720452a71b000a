"""Lines of text before they are split: the remarks that are not data, and the dialects of CSV."""

import io
import re
from collections.abc import Iterable
from itertools import islice

from ufpm import _kernels

Row = list[str]

STAND_IN = "\x1f"
"""ASCII's unit separator, which no text holds. The parser takes it in place of a separator of several bytes."""


# The marks need a space after them, which tells a comment from a hashtag.
_COMMENT = rb"[#%]+(?: .*)?"
_METADATA = rb"@(?:CONVERTED_FROM_|[A-Z_]+=).*|```.*"  # SPMF's, and Markdown's fences
_EXCEL_HINT = rb'"?sep=(.)"?[;,\t]*'
QUOTED_TEXT = re.compile(r'(?<![^\s;,|])"(?:[^"]|"")*"')
_DECIMAL_COMMA = re.compile(r"(?<![^\s:(;])[01],\d+(?![^\s);])")
_LOOSE_SUFFIX = re.compile(rf"({QUOTED_TEXT.pattern})|[ \t]*([:(])[ \t]*(?=[\d.])|(?<=\d)[ \t]+(\))")
_LOOSE_MARKS = (" :", ": ", " (", "( ", " )", "\t")
_QUOTED = rb'"(?:[^"]|"")*"'
_ESCAPED = rb'"(?:[^"\\]|\\.)*"'


def _whole_lines(pattern: bytes) -> re.Pattern[bytes]:
    return re.compile(rb"^[ \t]*(?:" + pattern + rb")$", re.MULTILINE)


COMMENT = _whole_lines(_COMMENT)
METADATA = _whole_lines(_METADATA)
SPMF_COMMENT = _whole_lines(rb"[#%@].*")
EXCEL_HINT = _whole_lines(_EXCEL_HINT)
_TOP = re.compile(rb"(?:[ \t]*(?:" + b"|".join([_COMMENT, _METADATA, _EXCEL_HINT]) + rb")?\n)*")


def first_lines(chunk: bytes, n_lines: int) -> bytes:
    """Up to so many lines, with their ends."""
    return b"".join(islice(io.BytesIO(chunk), n_lines))


def top_remarks(chunk: bytes) -> bytes:
    """The comments, metadata and blank lines with which a file starts."""
    match = _TOP.match(chunk)
    return match[0] if match else b""


def blank_start(chunk: bytes, start: bytes) -> bytes:
    """The chunk with its first lines emptied. They stay as blank lines, so that the others keep their numbers."""
    return b"\n" * start.count(b"\n") + chunk[len(start) :] if start.strip(b"\n") else chunk


def blank_remarks(chunk: bytes, remark: re.Pattern[bytes], marks: Iterable[int | bytes], sep: str) -> bytes:
    """The chunk with such lines emptied, unless they are within a quoted cell. Each starts with one of `marks`."""
    if not any(mark in chunk for mark in marks):  # which is far quicker than matching
        return chunk
    kept = []
    end = 0
    in_quotes = False
    for match in remark.finditer(chunk):
        before = chunk[end : match.start()]
        in_quotes = _kernels.ends_in_quotes(before, parser_sep(sep), in_quotes)
        kept.append(before)
        end = match.start() if in_quotes else match.end()
    return b"".join([*kept, chunk[end:]])


def blank_repeats(chunk: bytes, line: bytes, sep: str) -> bytes:
    return blank_remarks(chunk, _whole_lines(re.escape(line)), [line], sep)


def parser_sep(sep: str) -> str:
    return sep if sep.isascii() else STAND_IN


def standard_csv(chunk: bytes, sep: str) -> bytes:
    """Lines as the parser takes them: with a separator of one byte, and each quote within a cell written twice."""
    if not sep.isascii():
        mark = re.escape(sep.encode())
        quoted_cell = rb"(?:^|(?<=%b)) *%b" % (mark, _QUOTED)
        pieces = re.split(rb"(?m)(%b)" % quoted_cell, chunk) if b'"' in chunk else [chunk]
        pieces[::2] = [piece.replace(sep.encode(), STAND_IN.encode()) for piece in pieces[::2]]
        chunk = b"".join(pieces)
    if b"\\" in chunk and b'\\"' in chunk:
        chunk = re.sub(rb'(?m)^.*\\".*$', lambda line: _without_backslashes(line[0], parser_sep(sep)), chunk)
    return chunk


def _without_backslashes(line: bytes, sep: str) -> bytes:
    r"""Spark writes a quote within a cell as ``\"``. A line that is valid CSV as it stands is left alone."""
    mark = re.escape(sep.encode())

    def is_row(quoted: bytes) -> bool:
        cell = rb'(?:%b|[^"\r%b]*)' % (quoted, mark)
        return bool(re.fullmatch(rb"%b(?:%b%b)*\r?" % (cell, mark, cell), line))

    def doubled(cell: re.Match[bytes]) -> bytes:
        return re.sub(rb'\\(["\\])', lambda escape: b'""' if escape[1] == b'"' else escape[1], cell[0])

    return re.sub(_ESCAPED, doubled, line) if is_row(_ESCAPED) and not is_row(_QUOTED) else line


def split_rows(text: bytes, sep: str) -> list[Row]:
    """The cells of each row of clean lines, blank ones too, as far as the first quote that is not closed."""
    return _kernels.split_rows(standard_csv(text, sep), parser_sep(sep))


def tighten(text: str) -> str:
    """Turn ``a (0.5)`` into ``a(0.5)`` and ``a: 0.5`` into ``a:0.5``, so that they survive a split at spaces."""
    return _LOOSE_SUFFIX.sub(r"\1\2\3", text) if any(mark in text for mark in _LOOSE_MARKS) else text


def without_false_separators(line: str) -> str:
    """The line without its quoted text and decimal commas, whose punctuation separates nothing."""
    line = QUOTED_TEXT.sub("x", line) if '"' in line else line
    return _DECIMAL_COMMA.sub("0", line) if "," in line and line.strip("0123456789,") else line
