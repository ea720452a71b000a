"""Files that a cluster's workers read in splits: which they can, by what plan, and as what blocks."""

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
from ufpm.io import HEAD_LINES, STDIN, ReadingPlan, list_files
from ufpm.io.files.sources import InputFile, can_be_split, is_utf8_text
from ufpm.io.reader import parse_baskets, plan_of_head

_GLOB_SYNTAX = re.compile(r"[][{}*?\\,]")


def local_files(X: Any) -> list[str]:
    """The regular files that `X` names, if it is a local path."""
    if not isinstance(X, str | os.PathLike) or X == STDIN or is_url(X):
        return []
    files = list_files(X)
    return files if all(map(os.path.isfile, files)) else []


def local_format(files: list[str], name: str) -> ReadingPlan | None:
    """The plan of local files, if they are UTF-8 baskets, plain or gzipped, one to a line."""
    if not files or not all(map(can_be_split, files)):
        return None
    plan = plan_of_head([InputFile(file) for file in files], name)
    return plan if plan.has_a_basket_on_each_line else None


def remote_format(lines: Iterable[bytes], name: str) -> ReadingPlan:
    """The plan of remote files, given their lines in order. Only the first few are taken."""
    head = joined_head(lines)
    if is_utf8_text(head) and (plan := plan_of_head([InputFile(name, head)], name)).has_a_basket_on_each_line:
        return plan
    raise ValueError(
        f"Workers read baskets in UTF-8 text, one to a line, and {name} is something else. Copy it to this machine "
        "and pass that path, or the result of read_transactions."
    )


def joined_head(lines: Iterable[bytes]) -> bytes:
    return b"".join(line.rstrip(b"\r\n") + b"\n" for line in islice(lines, HEAD_LINES))


def literal(path: str) -> str:
    """A path that Hadoop and Spark will not take for a glob."""
    return _GLOB_SYNTAX.sub(lambda found: "\\" + found[0], path)


def name_order(uri: str) -> tuple[str, ...]:
    """A key that sorts remote files as a local folder is read."""
    return tuple(unquote(urlsplit(uri).path).split("/"))


def text_blocks(
    source: str, place: tuple[str, ...], start: int, pieces: Iterable[pa.Array], plan: ReadingPlan
) -> Iterator[Sized]:
    """The blocks of one split of lines, which begins at byte `start` of a file that sorts by `place`."""
    for number, batch in enumerate(batched(pieces, lambda piece: piece.nbytes, BLOCK_BYTES)):
        lines = pa.concat_arrays(batch)
        starts_file = start == 0 and number == 0
        parse = partial(parse_baskets, plan=plan, starts_file=starts_file)
        yield Block(0, (place, start, number), Split(source, lines, parse)), lines.nbytes
