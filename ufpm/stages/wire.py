"""Values as they cross between processes: pickled, with each array in the narrowest type that loses nothing."""

import io
import pickle
from typing import Any, NamedTuple

import numpy as np

_SHORTEST_NARROWED = 256  # a shorter array saves too few bytes to be worth examining
_N_GLANCED = 32  # a look at the first few values nearly always tells that an array holds long fractions
_DIVISORS = (1, 100, 10_000)  # probabilities with so many steps fit in one byte, and in two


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


class _Narrowed(NamedTuple):
    values: np.ndarray
    """One row, so that the pickler does not narrow it again. It has a single value if all are equal."""
    divisor: int = 1

    def write_to(self, out: np.ndarray) -> None:
        [values] = self.values
        if self.divisor == 1:
            out[:] = values
        else:
            np.divide(values, self.divisor, out=out)


def _narrow(values: np.ndarray) -> _Narrowed:
    """The values in the smallest type that holds them all. Short decimals, such as rounded scores, become integers."""
    values = np.ascontiguousarray(values)
    divisors = _DIVISORS if values.dtype == np.float64 else (1,)
    for divisor in divisors:
        if _numerators(values[:_N_GLANCED], divisor) is None:
            continue
        numerators = _numerators(values, divisor)
        if numerators is None:
            continue
        least = int(numerators.min())
        most = int(numerators.max())
        smallest_type = np.min_scalar_type(most if least >= 0 else min(least, -most - 1))
        if least == most:
            return _Narrowed(values[np.newaxis, :1])
        if smallest_type.itemsize < values.itemsize:
            return _Narrowed(numerators.astype(smallest_type)[np.newaxis], divisor)
    return _Narrowed(values[np.newaxis])


def _numerators(values: np.ndarray, divisor: int) -> np.ndarray | None:
    """The whole numbers that give exactly these values when divided, if there are such."""
    if values.dtype.kind == "i":  # which are only ever divided by 1
        return values
    with np.errstate(over="ignore"):
        numerators = np.rint(values * divisor)
    is_exact = np.array_equal(numerators / divisor, values) and np.isfinite(numerators).all()
    return numerators if is_exact else None


def _widen(narrowed: _Narrowed, dtype: np.dtype, size: int) -> np.ndarray:
    [values] = narrowed.values
    if values.dtype == dtype and len(values) == size:
        return np.require(values, requirements=["ALIGNED"])
    array = np.empty(size, dtype)
    narrowed.write_to(array)
    return array


def _widen_records(fields: list[_Narrowed], dtype: np.dtype, size: int) -> np.ndarray:
    records = np.empty(size, dtype)
    for name, narrowed in zip(dtype.names or (), fields, strict=True):
        narrowed.write_to(records[name])
    return records
