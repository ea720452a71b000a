"""Files that a cluster's workers read in splits: which they can, in what format, and as what blocks."""

import json
import os
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import Any
from urllib.parse import unquote, urlsplit

import pyarrow as pa

from ufpm.backends.protocol import Block, Split
from ufpm.io import HEAD_LINES, Format, detect_format, from_arrow, is_parquet, list_files, parse_baskets
from ufpm.io.files import STDIN, read_blocks

BLOCK_BYTES = 2**23
_OTHER_CODECS = (".bz2", ".zst", ".zstd", ".lz4", ".snappy", ".deflate")


def is_remote(X: Any) -> bool:
    return isinstance(X, str) and "://" in X


def local_files(X: Any) -> list[str]:
    """The regular files that `X` names, if it is a local path."""
    if not isinstance(X, str | os.PathLike) or X == STDIN or is_remote(X):
        return []
    files = list_files(X)
    return files if all(map(os.path.isfile, files)) else []


def local_format(files: list[str], name: str) -> Format | None:
    """The format of local files, if they are UTF-8 baskets, plain or gzipped."""
    if not files or any(is_parquet(file) or file.endswith(_OTHER_CODECS) for file in files):
        return None
    try:
        starts = [pa.input_stream(file).read(4) for file in files]
    except OSError:  # the driver's reader says what is wrong
        return None
    if not all(json.detect_encoding(start).startswith("utf-8") for start in starts):
        return None
    lines = (line for file in files for block in read_blocks(file, None) for line in block.lines)
    format = detect_format([line.as_py() for line in islice(lines, HEAD_LINES)], name)
    return format if format.layout == "baskets" else None


def remote_format(heads: Iterable[Iterable[bytes]], name: str) -> Format:
    """The format of remote files, given the first lines of each."""
    head = b"\n".join(line.rstrip(b"\r\n") for line in islice(chain.from_iterable(heads), HEAD_LINES))
    format = None if b"\0" in head else detect_format(head.decode(errors="replace"), name)
    if format is None or format.layout != "baskets":
        raise ValueError(
            f"Workers read baskets in UTF-8 text, and {name} is something else. Copy it to this machine and pass "
            "that path, or the result of read_transactions."
        )
    return format


def name_order(uri: str) -> tuple[str, ...]:
    """A key that sorts remote files as a local folder is read."""
    return tuple(unquote(urlsplit(uri).path).split("/"))


def split_blocks(source: str, place: Any, start: int, pieces: Iterable[pa.Array], format: Any) -> Iterator[Block]:
    """Blocks of one split, which begins at byte `start` of a source that sorts by `place`."""
    for number, batch in enumerate(batched(pieces, lambda piece: piece.nbytes)):
        starts_source = start == number == 0
        convert = partial(_parse, format, starts_source)
        yield Block(0, (place, start, number), Split(source, starts_source, pa.concat_arrays(batch), convert))


def _parse(format: Any, starts_source: bool, column: pa.Array) -> Any:
    return from_arrow(column) if format is None else parse_baskets(column, format, starts_source)


def batched(values: Iterable[Any], size_of: Any, limit: int = BLOCK_BYTES) -> Iterator[list[Any]]:
    """Runs of values that are just past the limit in size."""
    batch, size = [], 0
    for value in values:
        batch.append(value)
        size += size_of(value)
        if size >= limit:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
