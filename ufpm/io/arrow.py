"""Baskets held in an Arrow column of lists or maps."""

from typing import Any

import numpy as np
import pyarrow as pa

from ufpm.core.rows import offsets
from ufpm.io.entries import BadRow, from_entries, shown
from ufpm.io.transactions import Transactions


def holds_baskets(kind: pa.DataType) -> bool:
    """Whether a column of this type is one of lists or maps."""
    return pa.types.is_nested(kind) and not pa.types.is_struct(kind) and not pa.types.is_union(kind)


def basket_column(schema: pa.Schema) -> str | None:
    """The name of a table's list or map column, or None if it has none. Having several is an error."""
    names = [field.name for field in schema if holds_baskets(field.type)]
    if len(names) > 1:
        raise ValueError(f"The columns {names} could each hold the baskets. Select one of them.")
    return names[0] if names else None


def from_arrow(column: pa.Array | pa.ChunkedArray) -> Transactions:
    """Convert an Arrow column of lists of labels, or of maps from label to probability.

    Parameters
    ----------
    column : pyarrow.Array or pyarrow.ChunkedArray
        It may be empty. A null row is an empty basket, and a null label is no item.

    Returns
    -------
    Transactions

    Raises
    ------
    BadRow
        With the row's index in `column`.

    Examples
    --------
    >>> list(from_arrow(pa.array([["tea", "jam", "tea"], None])))
    [{'tea': 1.0, 'jam': 1.0}, {}]
    """
    if not holds_baskets(column.type):
        example = f", such as {shown(column[0].as_py())}" if len(column) else ""
        raise TypeError(
            f"Expected a column of lists or maps, but it holds {column.type}{example}. Split strings into lists of "
            "labels, or use Transactions.from_long for a table with one row per purchase."
        )
    if isinstance(column, pa.ChunkedArray):
        return _from_chunks(column.chunks)
    if pa.types.is_map(column.type):  # maps lack the list functions
        column = column.view(pa.list_(column.type.field(0)))
    indptr = offsets(column.value_lengths().fill_null(0).to_numpy())
    entries, probabilities = column.flatten(), None
    if pa.types.is_struct(entries.type) and entries.type.num_fields == 2:  # a map, as Polars also holds it
        entries, values = entries.flatten()
        probabilities = values.to_numpy(zero_copy_only=False)
    return from_entries(indptr, *encode_arrow(entries), probabilities)


def _from_chunks(chunks: list[pa.Array]) -> Transactions:
    """Convert each chunk alone, since together they may overflow Arrow's 32-bit offsets."""
    blocks: list[Transactions] = []
    try:
        for chunk in chunks:
            blocks.append(from_arrow(chunk))
    except BadRow as error:
        raise BadRow(sum(map(len, blocks)) + error.row, error.reason) from None
    return Transactions.concatenate(blocks)


def encode_arrow(values: pa.Array) -> tuple[np.ndarray, list[Any]]:
    """Each value's position among the distinct values, and those, in order of first appearance."""
    if pa.types.is_nested(values.type):
        raise TypeError(f"Labels must be plain values such as strings or integers, but they are {values.type}.")
    if pa.types.is_dictionary(values.type):  # its own dictionary may have unused or repeated values
        values = values.dictionary_decode()
    if pa.types.is_null(values.type):
        return np.zeros(len(values), np.int32), [None]
    encoded = values.dictionary_encode(null_encoding="encode")
    return np.from_dlpack(encoded.indices), encoded.dictionary.to_pylist()
