"""Blocks as Hadoop's lines. A line is a key, the block's part and the block in base64, with tabs between them."""

import base64
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from ufpm.backends.worker import Packed
from ufpm.core.lines import json_format
from ufpm.core.rows import Rows, offsets
from ufpm.io.columns import as_list, encode_column

PROBLEM_KEY = b"!"
"""The key of a line that tells the driver why a worker cannot work."""

Pair = tuple[bytes, bytes]  # a line's key, and the rest

_HASH_BASE = 31
_KEY_LENGTH = 4  # the longest whose hash stays below 2**31


class WorkerProblem(ImportError):
    """A worker could not load the driver's ufpm."""


def to_pair(packed: Packed, n_parts: int = 1) -> Pair:
    part, payload = packed
    return _key(part, n_parts), b"%d\t%b" % (part, base64.b64encode(payload))


def _key(part: int, n_parts: int) -> bytes:
    """A key that Hadoop sends to the reducer of that number, so that no two parts share one.

    Hadoop's hash reads the bytes as digits in base 31 after a leading 1, and takes the remainder.
    """
    powers = [_HASH_BASE**place for place in reversed(range(_KEY_LENGTH))]
    hash_of_least_key = _HASH_BASE**_KEY_LENGTH + ord("A") * sum(powers)
    above_least = (part - hash_of_least_key) % n_parts
    return bytes(ord("A") + above_least // power % _HASH_BASE for power in powers)


def split_line(line: bytes) -> Pair:
    key, _, value = line.partition(b"\t")
    return key, value


def payloads(pairs: Iterable[Pair], only_part: int | None = None) -> Iterator[bytes]:
    """The pickled blocks. A worker's problem is raised."""
    for key, value in pairs:
        if key == PROBLEM_KEY:
            raise WorkerProblem(value.decode().strip())
        part, _, encoded = value.partition(b"\t")
        if only_part in (None, int(part)):
            yield base64.b64decode(encoded)


def json_lines(batch: pa.RecordBatch) -> bytes:
    """The JSON Lines of a batch whose columns are floats or lists of labels."""
    columns: list[np.ndarray | Rows] = []
    labels: list[Any] = []
    for column in batch.columns:
        if pa.types.is_floating(column.type):
            columns.append(column.to_numpy())
        else:
            codes, distinct = encode_column(column.flatten())
            indptr = offsets(column.value_lengths().to_numpy())
            columns.append(Rows(indptr, codes + len(labels), None))
            labels += as_list(distinct)
    line_format = json_format(batch.schema.names, labels)
    return bytes(line_format.lines(columns, len(batch)))
