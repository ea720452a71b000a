"""A file to read, whether on disk or in memory: what kind it is, and its text in chunks of whole lines."""

import codecs
import io
import json
import os
import re
import sys
import unicodedata
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ufpm.io.errors import BadRow
from ufpm.io.files.listing import list_files

STDIN = "-"
HEAD_LINES = 1000

# Chunks grow, so that a small file is still shared among threads and a large one has few dictionaries to merge.
_FIRST_CHUNK_BYTES = 2**20
_LARGEST_CHUNK_BYTES = 2**21
_START_BYTES = 2**12

_EXTENSIONS = {"json": "json", "jsonl": "json", "ndjson": "json", "arff": "arff"}
_EXTENSION = re.compile(r"\.(\w+)(\.(gz|bz2|zst|lz4))?$")
_CODECS = re.compile(r"\.(gz|bz2|zst|zstd|lz4|snappy|deflate)$")  # the last three only on a cluster
_STARTS = {
    "parquet": rb"PAR1[^\t\r\n -\xff]",  # PAR1 is also a gene
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "json": rb'(\xef\xbb\xbf)?\s*(\[\s*[\[{]|\[\s*\n|\{\s*"[^"]*"\s*:)',
    "arff": rb"(?i)(\xef\xbb\xbf)?(\s|%.*\n)*@relation\s.*\n(\s|%.*\n)*@attribute\s",
}
_COMMON_ENCODINGS = {
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1254": "Turkish",
    "gb18030": "simplified Chinese",
    "big5": "traditional Chinese",
    "cp932": "Japanese",
    "cp949": "Korean",
}
_SHOWN_CHARACTERS = 60


class InputFile(NamedTuple):
    name: str
    content: bytes | None = None
    """The bytes, decompressed, if they cannot be had again by opening `name`."""

    @contextmanager
    def open(self) -> Iterator[io.BufferedReader]:
        """The bytes, decompressed."""
        try:
            stream: Any = pa.input_stream(self.name) if self.content is None else io.BytesIO(self.content)
            with io.BufferedReader(stream) as data:
                yield data
        except (FileNotFoundError, PermissionError):
            raise
        except OSError as error:
            reason = f"{self.name} is cut off or damaged, or not compressed as its name says ({error})."
            raise ValueError(reason) from None

    def is_empty(self) -> bool:
        return not (os.path.getsize(self.name) if self.content is None else self.content)

    def kind(self) -> str:
        """One of "text", "json", "arff", "parquet" and "workbook"."""
        extension = _EXTENSION.search(self.name.lower())
        if extension and extension[1] in _EXTENSIONS:
            return _EXTENSIONS[extension[1]]
        with self.open() as data:
            return kind_of_start(data.read(_START_BYTES))

    def chunks(self, encoding: str | None) -> Generator[bytes, None, None]:
        """Runs of whole lines, in UTF-8 if the file is in the encoding that it should be."""
        with self.open() as data:
            try:
                codec = codecs.lookup(encoding or json.detect_encoding(data.peek(4)[:4])).name
                stream: Any = data if codec in ("utf-8", "utf-8-sig") else io.TextIOWrapper(data, codec)
                n_read = 0
                while chunk := stream.read(min(max(_FIRST_CHUNK_BYTES, n_read // 2), _LARGEST_CHUNK_BYTES)):
                    chunk += stream.readline()
                    n_read += len(chunk)
                    yield chunk if stream is data else chunk.encode()
            except LookupError:
                raise ValueError(f"encoding={encoding!r} is unknown. Use a name such as 'utf-8' or 'cp1252'.") from None
            except UnicodeError as error:
                raise ValueError(f"{self.name} is not text in that encoding ({error}). Check encoding=.") from None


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
        visible = text.replace("\ufeff", "").replace("\u200b", "").replace("\xa0", " ")
        chunk = unicodedata.normalize("NFC", visible).encode()
    return chunk if chunk.endswith(b"\n") or not chunk else chunk + b"\n"


def _not_text(chunk: bytes, position: int) -> BadRow:
    """Only a person can tell which encoding is right, so the error shows the line in several."""
    line = chunk.count(b"\n", 0, position)
    if chunk[position] == 0:
        return BadRow(line, "it holds a NUL byte, so it is damaged, or not text, or needs encoding='utf-16-le'.", "")
    start = chunk.rfind(b"\n", 0, position) + 1
    written = chunk[start:].partition(b"\n")[0]
    first_shown = max(position - start - _SHOWN_CHARACTERS // 2, 0)
    reason = "it is not UTF-8 text. Name the encoding in which it reads right, such as:"
    for encoding, script in _COMMON_ENCODINGS.items():
        with suppress(UnicodeDecodeError):
            text = written.decode(encoding)[first_shown:][:_SHOWN_CHARACTERS]
            reason += f"\n  encoding={encoding!r} ({script}): {text!r}"
    return BadRow(line, reason, "")


def kind_of_start(start: bytes) -> str:
    """What kind of file has these first bytes."""
    return next((kind for kind, pattern in _STARTS.items() if re.match(pattern, start)), "text")


def open_sources(path: Any) -> list[InputFile]:
    """The files of a path. A pipe is read at once, since a file in doubt is read several times."""
    if isinstance(path, str) and path == STDIN:
        if sys.stdin is None:
            raise ValueError("Standard input is closed, so there are no transactions.")
        return [InputFile("standard input", sys.stdin.buffer.read())]
    return [InputFile(file, None if os.path.isfile(file) else Path(file).read_bytes()) for file in list_files(path)]


def compression_of(path: str) -> str | None:
    """The ending, such as "gz", by which the name of a file says that it is compressed."""
    ending = _CODECS.search(path)
    return ending[1] if ending else None


def is_utf8_text(start: bytes) -> bool:
    """Whether a file with these first bytes is lines of cells in UTF-8, which a cluster's workers can read."""
    return kind_of_start(start) == "text" and json.detect_encoding(start).startswith("utf-8")


def can_be_split(file: str) -> bool:
    """Whether a local file is such text, plain or gzipped."""
    source = InputFile(file)
    if compression_of(file) not in (None, "gz") or source.kind() != "text":
        return False
    with source.open() as data:
        return is_utf8_text(data.read(_START_BYTES))


def is_parquet(file: str) -> bool:
    """Whether a local file is Parquet, whatever its name."""
    return os.path.isfile(file) and InputFile(file).kind() == "parquet"


def as_lines(data: bytes) -> pa.Array:
    """The lines with their ends, as views of one buffer. Unlike pyarrow.array, this does not import pandas."""
    data = data if data.endswith(b"\n") else data + b"\n"
    bounds = np.append(0, np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1)
    return pa.Array.from_buffers(pa.large_binary(), len(bounds) - 1, [None, pa.py_buffer(bounds), pa.py_buffer(data)])


def join_lines(lines: pa.Array | pa.ChunkedArray) -> bytes:
    """The converse of `as_lines`, for lines with or without their ends."""
    if isinstance(lines, pa.ChunkedArray):
        return b"".join(map(join_lines, lines.chunks))
    if len(lines) == 0:
        return b""
    lines = lines.cast(pa.large_binary())
    _, bounds, data = lines.buffers()
    bounds = np.frombuffer(bounds, np.int64, lines.offset + len(lines) + 1)[lines.offset :]
    characters = np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]]
    ends = bounds[1:] - bounds[0]
    has_end = np.diff(bounds) > 0
    has_end[has_end] = characters[ends[has_end] - 1] == ord("\n")
    return np.insert(characters, ends[~has_end], ord("\n")).tobytes()
