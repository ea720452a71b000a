"""Pickled blocks as the rows of a DataFrame. A block takes one row for each piece of its bytes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import pyarrow as pa
from pyspark.sql.pandas.types import from_arrow_schema

from ufpm.backends.worker import Packed, Sized, batched, unpack

PIECE_BYTES = 2**15
"""Spark 3.5 hands Python 10,000 rows at once whatever their size, and they must stay well below Arrow's 2 GB."""

_BATCH_BYTES = 2**22


class Piece(NamedTuple):
    """One row."""

    part: int
    block: int
    """A number that no other block of the dataset has."""
    size: int
    """The bytes of the whole block."""
    of_partition: int
    """The bytes of this partition up to here. It orders a block's pieces, and lets a fetch bound itself."""
    of_part: int
    """Likewise, but counting this part alone."""
    content: Any


_TYPES = [pa.int32(), pa.int64(), pa.int64(), pa.int64(), pa.int64(), pa.binary()]
_ARROW_SCHEMA = pa.schema(zip(Piece._fields, _TYPES, strict=True))
SCHEMA = from_arrow_schema(_ARROW_SCHEMA)


def cut(blocks: Iterable[Packed], partition: int, piece_bytes: int = PIECE_BYTES) -> Iterator[Piece]:
    of_partition = 0
    of_part: Counter[int] = Counter()
    for number, (part, payload) in enumerate(blocks):
        block = partition << 32 | number
        for offset in range(0, len(payload), piece_bytes):
            content = memoryview(payload)[offset : offset + piece_bytes]
            of_partition += len(content)
            of_part[part] += len(content)
            yield Piece(part, block, len(payload), of_partition, of_part[part], content)


def join(pieces: Iterable[Piece]) -> Iterator[bytes]:
    """Each pickled block, once all its pieces have come. A shuffle may have mixed them up."""
    waiting: dict[int, list[Piece]] = defaultdict(list)
    received: Counter[int] = Counter()
    for piece in pieces:
        waiting[piece.block].append(piece)
        received[piece.block] += len(piece.content)
        if received[piece.block] == piece.size:
            in_order = sorted(waiting.pop(piece.block), key=lambda each: each.of_partition)
            yield b"".join(each.content for each in in_order)
    if waiting:
        raise OSError("Spark delivered only part of a block.")


def to_batches(pieces: Iterable[Piece]) -> Iterator[pa.RecordBatch]:
    for some in batched(pieces, lambda piece: len(piece.content), _BATCH_BYTES):
        columns = [list(column) for column in zip(*some, strict=True)]
        yield pa.record_batch(columns, schema=_ARROW_SCHEMA)


def from_batches(batches: Iterable[pa.RecordBatch]) -> Iterator[Piece]:
    for batch in batches:
        *numbers, contents = batch.columns
        views = (content.as_buffer() for content in contents)
        yield from map(Piece, *(column.to_pylist() for column in numbers), views)


def stored_blocks(batches: Iterable[pa.RecordBatch]) -> Iterator[Sized]:
    return map(unpack, join(from_batches(batches)))
