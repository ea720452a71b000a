"""Pickled blocks as the rows of a DataFrame. Java copies a row several times, so a large block takes several."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import pyarrow as pa

from ufpm.backends.worker import Packed

SCHEMA = "part int, block long, size long, offset long, piece binary"
PIECE_BYTES = 2**22

_ARROW_TYPES = [pa.int32(), pa.int64(), pa.int64(), pa.int64(), pa.binary()]
_NAMES = [column.split()[0] for column in SCHEMA.split(",")]


def to_rows(blocks: Iterable[Packed], partition: int, piece_bytes: float = PIECE_BYTES) -> Iterator[pa.RecordBatch]:
    for number, (part, payload) in enumerate(blocks):
        step = int(min(piece_bytes, len(payload)))
        for offset in range(0, len(payload), step):
            cells = part, partition << 32 | number, len(payload), offset, payload[offset : offset + step]
            yield pa.record_batch(
                [pa.array([cell], kind) for cell, kind in zip(cells, _ARROW_TYPES, strict=True)], _NAMES
            )


def to_payloads(batches: Iterable[pa.RecordBatch]) -> Iterator[bytes]:
    """Each block, once all its rows have come. A shuffle may have mixed them up."""
    waiting: dict[int, dict[int, bytes]] = defaultdict(dict)
    for batch in batches:
        for block, size, offset, piece in zip(*(batch[name].to_pylist() for name in _NAMES[1:]), strict=True):
            waiting[block][offset] = piece
            if sum(map(len, waiting[block].values())) == size:
                yield b"".join(piece for _, piece in sorted(waiting.pop(block).items()))
    if waiting:
        raise OSError("Spark delivered only part of a block.")
