"""Lines of text before they are split: one spelling for each character, and the remarks that are not data."""

import re
import unicodedata

from ufpm.io.errors import BadRow

# The marks need a space after them, which tells a comment from a hashtag.
_COMMENT = rb"[#%]+(?: .*)?"
_METADATA = rb"@(?:CONVERTED_FROM_|[A-Z_]+=).*|```.*"  # SPMF's, and Markdown's fences
_EXCEL_HINT = rb'"?sep=(.)"?[;,\t]*'


def _whole_lines(pattern: bytes) -> re.Pattern[bytes]:
    return re.compile(rb"^[ \t]*(?:" + pattern + rb")$", re.MULTILINE)


COMMENT = _whole_lines(_COMMENT)
METADATA = _whole_lines(_METADATA)
SPMF_COMMENT = _whole_lines(rb"[#%@].*")
EXCEL_HINT = _whole_lines(_EXCEL_HINT)
_TOP = re.compile(rb"(?:[ \t]*(?:" + b"|".join([_COMMENT, _METADATA, _EXCEL_HINT]) + rb")?\n)*")


def clean(chunk: bytes) -> bytes:
    r"""The chunk with every line ended by ``\n``, accents composed, and no invisible marks."""
    if b"\r" in chunk:
        chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b"\x1a" in chunk:  # as DOS tools end a file
        chunk = chunk.replace(b"\x1a", b"")
    if b"\0" in chunk:
        raise _not_text(chunk, chunk.index(b"\0"))
    if not chunk.isascii():
        try:
            text = chunk.decode()
        except UnicodeDecodeError as error:
            raise _not_text(chunk, error.start) from None
        for invisible in "\ufeff\u200b":
            text = text.replace(invisible, "")
        chunk = unicodedata.normalize("NFC", text.replace("\xa0", " ")).encode()
    return chunk if chunk.endswith(b"\n") or not chunk else chunk + b"\n"


def _not_text(chunk: bytes, position: int) -> BadRow:
    line = chunk.count(b"\n", 0, position)
    reason = "it is not UTF-8 text. Name the file's encoding, such as encoding='cp1252' for Western Windows."
    return BadRow(line, reason, line_text(chunk, line))


def line_text(chunk: bytes, line: int) -> str:
    """One line, for an error to show."""
    return chunk.split(b"\n", line + 1)[line].decode(errors="replace").strip()


def first_lines(chunk: bytes, n_lines: int) -> bytes:
    """Up to so many lines, with their ends."""
    end = 0
    for _ in range(n_lines):
        if end == len(chunk):
            break
        end = chunk.index(b"\n", end) + 1
    return chunk[:end]


def top_remarks(chunk: bytes) -> bytes:
    """The comments, metadata and blank lines with which a file starts."""
    match = _TOP.match(chunk)
    return match[0] if match else b""


def blank_start(chunk: bytes, start: bytes) -> bytes:
    """The chunk with its first lines emptied. They stay as blank lines, so that the others keep their numbers."""
    return b"\n" * start.count(b"\n") + chunk[len(start) :] if start.strip(b"\n") else chunk


def blank_matches(chunk: bytes, remark: re.Pattern[bytes], marks: bytes) -> bytes:
    """The chunk with such lines emptied. Looking for the marks that they start with is far quicker than matching."""
    return remark.sub(b"", chunk) if any(mark in chunk for mark in marks) else chunk
