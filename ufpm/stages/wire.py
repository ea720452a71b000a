"""Values as they cross between processes: pickled, with each array in the narrowest type that loses nothing."""

import io
import pickle
from typing import Any, NamedTuple

import numpy as np

_SHORTEST_NARROWED = 256  # a shorter array saves too few bytes to be worth examining
_N_GLANCED = 32  # a look at the first few values nearly always tells that an array holds fractions


class Parcel(NamedTuple):
    """A pickle, and beside it the memory of its arrays, which is not copied here."""

    pickled: bytes
    buffers: list[np.ndarray]

    @staticmethod
    def wrap(value: Any) -> "Parcel":
        file = io.BytesIO()
        buffers: list[pickle.PickleBuffer] = []
        _NarrowingPickler(file, protocol=5, buffer_callback=buffers.append).dump(value)
        # As arrays, the buffers can be pickled by an engine under any protocol.
        return Parcel(file.getvalue(), [np.frombuffer(buffer.raw(), np.uint8) for buffer in buffers])

    @property
    def n_bytes(self) -> int:
        return len(self.pickled) + sum(map(len, self.buffers))


def unwrap(value: Any) -> Any:
    """What a parcel holds. Any other value is returned as it is."""
    if isinstance(value, Parcel):
        return pickle.loads(value.pickled, buffers=value.buffers)
    return value


class _NarrowingPickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if type(value) is not np.ndarray or value.ndim != 1 or len(value) < _SHORTEST_NARROWED:
            return NotImplemented
        if value.dtype.names:
            fields = [_narrow(value[name]) for name in value.dtype.names]
            return _widen_records, (fields, value.dtype, len(value))
        if value.dtype.kind in "if":
            return _widen, (_narrow(value), value.dtype, len(value))
        return NotImplemented


def _narrow(values: np.ndarray) -> np.ndarray:
    """The values in the smallest type that holds them all, and only once if all are equal."""
    narrow = np.ascontiguousarray(values)
    if _are_whole(narrow[:_N_GLANCED]) and _are_whole(narrow):
        least = int(narrow.min())
        most = int(narrow.max())
        smallest_type = np.min_scalar_type(most if least >= 0 else min(least, -most - 1))
        if least == most:
            narrow = narrow[:1]
        elif smallest_type.itemsize < narrow.itemsize:
            narrow = narrow.astype(smallest_type)
    return narrow[np.newaxis]  # in two dimensions, so that the pickler does not narrow it again


def _are_whole(values: np.ndarray) -> bool:
    return values.dtype.kind == "i" or bool((values == np.trunc(values)).all() and np.isfinite(values).all())


def _widen(narrowed: np.ndarray, dtype: np.dtype, size: int) -> np.ndarray:
    [narrow] = narrowed
    if len(narrow) < size:
        return np.full(size, narrow[0], dtype)
    return np.require(narrow, dtype, ["ALIGNED"])


def _widen_records(fields: list[np.ndarray], dtype: np.dtype, size: int) -> np.ndarray:
    records = np.empty(size, dtype)
    for name, [narrow] in zip(dtype.names or (), fields, strict=True):
        records[name] = narrow
    return records
