"""A table's columns. Each is an Arrow array, or a NumPy one, whose objects may mix types as Arrow cannot."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ufpm import _kernels
from ufpm.core.labels import encode
from ufpm.core.rows import offsets
from ufpm.core.threads import in_order

Column: TypeAlias = pa.Array | pa.ChunkedArray | np.ndarray


def to_numpy(numbers: pa.Array) -> np.ndarray:
    """Numbers without nulls. Unlike Arrow's own method, this does not import pandas."""
    return np.from_dlpack(numbers) if len(numbers) else np.empty(0, str(numbers.type))


def to_arrow(numbers: np.ndarray) -> pa.Array:
    """The converse of `to_numpy`."""
    buffer = pa.py_buffer(np.ascontiguousarray(numbers))
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), [None, buffer])


def chunks_of(column: pa.Array | pa.ChunkedArray) -> list[pa.Array]:
    """At least one chunk. Together they may overflow Arrow's 32-bit offsets, so each is converted alone."""
    if isinstance(column, pa.Array):
        return [column]
    return column.chunks or [pa.array([], column.type)]


def value_type(column: pa.Array | pa.ChunkedArray) -> pa.DataType:
    """The type of a column's values, whether or not it holds them in a dictionary."""
    return column.type.value_type if pa.types.is_dictionary(column.type) else column.type


def translated(codes: np.ndarray, new_codes: np.ndarray) -> np.ndarray:
    """``new_codes[codes]``, without NumPy's copy of the codes as int64."""
    result = np.empty(len(codes), np.int32)
    _kernels.translate(codes, new_codes, result)
    return result


def coded_column(codes: np.ndarray, distinct: pa.Array) -> pa.DictionaryArray:
    """The converse of `encode_column`."""
    return pa.DictionaryArray.from_arrays(to_arrow(codes), distinct, safe=False)


def holds_text(column: Column) -> bool:
    return not isinstance(column, np.ndarray) and is_string(value_type(column))


def is_string(kind: pa.DataType) -> bool:
    return pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind)


def is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def join_columns(parts: Sequence[Any]) -> Column:
    """One column of those of several files or blocks, whose types may differ."""
    if len(parts) == 1:
        return parts[0]
    if any(isinstance(part, np.ndarray) for part in parts):
        return np.concatenate([part if isinstance(part, np.ndarray) else object_array(as_list(part)) for part in parts])
    kinds = {value_type(part) for part in parts} - {pa.null()}
    if len({part.type for part in parts}) > 1:
        if all(map(pa.types.is_integer, kinds)):
            common = pa.int64()
        elif all(map(is_number, kinds)):
            common = pa.float64()
        else:
            common = pa.large_string()
        parts = [part.cast(value_type(part)).cast(common) for part in parts]
    return pa.chunked_array([chunk for part in parts for chunk in chunks_of(part)])


def object_array(values: Sequence[Any]) -> np.ndarray:
    """A 1-D array, even of tuples or lists."""
    return np.fromiter(values, object, len(values))


def as_list(values: Column) -> list[Any]:
    return values.tolist() if isinstance(values, np.ndarray) else values.to_pylist()


def encode_column(column: Column) -> tuple[np.ndarray, Column]:
    """Each value's position among the distinct values, and those, in order of first appearance. Null is one."""
    if isinstance(column, np.ndarray):
        codes, values = encode(column.tolist())
        return codes, object_array(values)
    if pa.types.is_nested(column.type):
        raise TypeError(f"Labels and ids must be plain values such as strings or integers, but are {column.type}.")
    if pa.types.is_null(column.type):
        return np.zeros(len(column), np.int32), pa.nulls(min(len(column), 1))
    chunks = chunks_of(column)
    if len(chunks) == 1 and not pa.types.is_dictionary(column.type):
        return _encode_array(chunks[0])

    # Only each chunk's distinct values are hashed again.
    encoded = list(in_order(_encode_chunk, chunks))
    new_codes, distinct = _encode_array(pa.concat_arrays([values for _, _, values in encoded]))
    first_used = offsets([len(used) for _, used, _ in encoded])
    first_rows = offsets([len(chunk) for chunk in chunks])
    codes = np.empty(len(column), np.int32)

    def renumber(number: int) -> None:
        own_codes, used, _ = encoded[number]
        renumbering = np.zeros(used.max(initial=0) + 1, np.int32)
        renumbering[used] = new_codes[first_used[number] : first_used[number + 1]]
        _kernels.translate(own_codes, renumbering, codes[first_rows[number] : first_rows[number + 1]])

    list(in_order(renumber, range(len(chunks))))
    return codes, distinct


def _encode_array(values: pa.Array) -> tuple[np.ndarray, pa.Array]:
    encoded = _without_views(values).dictionary_encode(null_encoding="encode")
    return to_numpy(encoded.indices), encoded.dictionary


def _without_views(values: pa.Array) -> pa.Array:
    """Most of Arrow's functions do not take the string views that Polars makes."""
    return values.cast(pa.large_string()) if pa.types.is_string_view(values.type) else values


def _encode_chunk(chunk: pa.Array) -> tuple[np.ndarray, np.ndarray, pa.Array]:
    """Its codes, the distinct ones in order of first appearance, and their values. A dictionary may have more."""
    if not pa.types.is_dictionary(chunk.type):
        chunk = _without_views(chunk).dictionary_encode(null_encoding="encode")
    codes = chunk.indices.cast(pa.int32())
    dictionary = _without_views(chunk.dictionary)
    if codes.null_count:
        codes = pc.fill_null(codes, len(dictionary))
        dictionary = pa.concat_arrays([dictionary, pa.nulls(1, dictionary.type)])
    used = _kernels.first_seen(to_numpy(codes), len(dictionary))
    return to_numpy(codes), used, dictionary.take(to_arrow(used))


def relabel(codes: np.ndarray, new_labels: Sequence[Any]) -> tuple[np.ndarray, list[Any]]:
    """The codes and distinct labels after each label has been replaced, which may make two of them one."""
    new_codes, labels = encode(new_labels)
    return translated(codes, new_codes), labels


def without_extension(column: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """A column of an extension type, such as UUIDs or pandas' periods, as the text that a CSV file would have."""
    kind = value_type(column)
    if not isinstance(kind, pa.BaseExtensionType):
        return column
    if kind.extension_name.startswith("pandas."):
        return printed(column.cast(kind).to_pandas())
    if kind.extension_name == "arrow.uuid":
        return pa.array([value and str(value) for value in column.to_pylist()], pa.large_string())
    return column.cast(pa.bool_() if kind.extension_name == "arrow.bool8" else kind.storage_type)


def printed(series: Any) -> pa.DictionaryArray:
    """A pandas column as text."""
    codes, distinct = series.factorize()
    return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), pa.array(map(str, distinct), pa.string()))
