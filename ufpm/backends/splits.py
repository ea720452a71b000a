"""Files that a cluster's workers read in splits: which they can, in what format, and as what blocks."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any
from urllib.parse import unquote, urlsplit

import pyarrow as pa

from ufpm.backends.protocol import Block, Split
from ufpm.backends.worker import BLOCK_BYTES, Sized, batched
from ufpm.core.urls import is_url
from ufpm.io import HEAD_LINES, STDIN, Format, detect_format, head_lines, is_text, list_files, parse_baskets

_GLOB_SYNTAX = re.compile(r"[][{}*?\\,]")
_OTHER_CODECS = (".bz2", ".zst", ".zstd", ".lz4", ".snappy", ".deflate")


def local_files(X: Any) -> list[str]:
    """The regular files that `X` names, if it is a local path."""
    if not isinstance(X, str | os.PathLike) or X == STDIN or is_url(X):
        return []
    files = list_files(X)
    return files if all(map(os.path.isfile, files)) else []


def local_format(files: list[str], name: str) -> Format | None:
    """The format of local files, if they are UTF-8 baskets, plain or gzipped."""
    if not files or not all(map(_is_utf8_text, files)):
        return None
    format = detect_format(head_lines(files), name)
    return format if format.layout == "baskets" else None


def _is_utf8_text(file: str) -> bool:
    if file.endswith(_OTHER_CODECS) or not is_text(file):
        return False
    try:
        with pa.input_stream(file) as stream:
            start = stream.read(4)
    except OSError:  # the driver's reader says what is wrong
        return False
    return json.detect_encoding(start).startswith("utf-8")


def remote_format(lines: Iterable[bytes], name: str) -> Format:
    """The format of remote files, given their lines in order. Only the first few are taken."""
    head = b"\n".join(line.rstrip(b"\r\n") for line in islice(lines, HEAD_LINES))
    if b"\0" not in head:
        format = detect_format(head.decode(errors="replace"), name)
        if format.layout == "baskets":
            return format
    raise ValueError(
        f"Workers read baskets in UTF-8 text, and {name} is something else. Copy it to this machine and pass "
        "that path, or the result of read_transactions."
    )


def literal(path: str) -> str:
    """A path that Hadoop and Spark will not take for a glob."""
    return _GLOB_SYNTAX.sub(lambda found: "\\" + found[0], path)


def name_order(uri: str) -> tuple[str, ...]:
    """A key that sorts remote files as a local folder is read."""
    return tuple(unquote(urlsplit(uri).path).split("/"))


def text_blocks(
    source: str, place: tuple[str, ...], start: int, pieces: Iterable[pa.Array], format: Format
) -> Iterator[Sized]:
    """The blocks of one split of lines, which begins at byte `start` of a file that sorts by `place`."""
    for number, batch in enumerate(batched(pieces, lambda piece: piece.nbytes, BLOCK_BYTES)):
        lines = pa.concat_arrays(batch)
        starts_file = start == 0 and number == 0
        parse = partial(parse_baskets, format=format, starts_file=starts_file)
        yield Block(0, (place, start, number), Split(source, lines, parse)), lines.nbytes
