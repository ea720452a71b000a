"""The checksum of a saved result. Parquet's own checksums cover the pages, but not their headers or the footer."""

import zlib
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

_ROWS_AT_ONCE = 2**14  # so that their copy as floats stays in the cache


class Checksum:
    """One CRC-32 for each run of values, so that it does not matter how the rows were batched."""

    def __init__(self, about_json: bytes) -> None:
        self._about_json = about_json
        self._sums: dict[int, int] = {}

    def add(self, table: pa.Table) -> None:
        for first in range(0, max(len(table), 1), _ROWS_AT_ONCE):
            piece = table.slice(first, _ROWS_AT_ONCE)
            runs = [run for column in piece.columns for run in value_runs(column)]
            for position, run in enumerate(runs):
                so_far = self._sums.get(position, 0)
                self._sums[position] = zlib.crc32(run.astype("<f8").data, so_far)

    def digest(self) -> bytes:
        sums = np.array(list(self._sums.values()), "<u4")
        return b"%08x" % zlib.crc32(self._about_json + sums.tobytes())


def value_runs(column: pa.ChunkedArray) -> Sequence[np.ndarray]:
    """A column of numbers as it is, and one of lists as their lengths and their entries."""
    import pyarrow.compute as pc

    if pa.types.is_floating(column.type):
        return [column.to_numpy()]
    return [pc.list_value_length(column).to_numpy(), pc.list_flatten(column).to_numpy()]
