"""Transactions in one Arrow column: lists of labels, maps to probabilities, lists of scores or Spark's ML vectors."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from ufpm.core.labels import shown
from ufpm.core.rows import offsets, runs
from ufpm.io.columns import as_list, chunks_of, encode_column, holds_text, to_numpy, without_extension
from ufpm.io.convert.entries import RawEntries, tidy
from ufpm.io.convert.matrix import check_indices, from_cells, from_dense, with_empty_rows
from ufpm.io.errors import BadRow
from ufpm.io.transactions import Transactions
from ufpm.io.values import HIGHEST_PROBABILITY

_VECTOR_FIELDS = ["type", "size", "indices", "values"]
_MAP_FIELDS = ["key", "value"]  # as Polars holds a map
_SPARSE_VECTOR = 0  # its "type"


def _is_vector(kind: pa.DataType) -> bool:
    return pa.types.is_struct(kind) and [field.name for field in kind] == _VECTOR_FIELDS


def holds_baskets(kind: pa.DataType) -> bool:
    """Whether each value of this type is a whole transaction."""
    if pa.types.is_struct(kind):
        return _is_vector(kind)
    return pa.types.is_nested(kind) and not pa.types.is_union(kind)


def basket_column(schema: pa.Schema) -> str | None:
    """The name of a table's column of lists, maps or vectors, or None if it has none. Having several is an error."""
    names = [field.name for field in schema if holds_baskets(field.type)]
    if len(names) > 1:
        raise ValueError(f"The columns {names} could each hold the baskets. Select one of them.")
    return names[0] if names else None


def from_lists(column: pa.Array | pa.ChunkedArray, repeats: str = "error", missing: str = "error") -> Transactions:
    """The transactions in a column. A null row is an empty basket, and a null label is no item."""
    if not holds_baskets(column.type):
        example = f", such as {shown(column[0].as_py())}" if len(column) else ""
        raise TypeError(
            f"Expected a column of lists or maps, but it holds {column.type}{example}. Split strings into lists of "
            "labels, or use Transactions.from_long for a table with one row per purchase."
        )
    chunks = chunks_of(column)
    if _is_vector(column.type):
        return _from_vectors(pa.concat_arrays(chunks))
    is_map = pa.types.is_map(column.type)
    if is_map:  # maps lack the list functions
        chunks = [chunk.view(pa.list_(column.type.field(0))) for chunk in chunks]
    lengths = np.concatenate([_lengths(chunk) for chunk in chunks])
    values = without_extension(pa.chunked_array([chunk.flatten() for chunk in chunks]))
    if pa.types.is_floating(values.type) or pa.types.is_boolean(values.type):
        matrix = _from_scores(lengths, np.asarray(values))
        if matrix is not None:
            return matrix
    probabilities = None
    if pa.types.is_struct(values.type):
        fields = [field.name for field in values.type]
        if not is_map and fields != _MAP_FIELDS:
            raise TypeError(
                f"The lists hold records with the fields {fields}. Make a row of each record, and name its columns "
                f"in Transactions.from_long. For labels with probabilities, use maps or the fields {_MAP_FIELDS}."
            )
        values, stated = values.flatten()
        probabilities = np.asarray(stated)
    items, labels = encode_column(values)
    transactions = tidy(RawEntries(offsets(lengths), items, as_list(labels), probabilities), repeats, missing)
    if len(transactions.labels) == 0 and holds_text(labels):  # so that a result still has a column of strings
        return replace(transactions, labels=np.empty(0, object))
    return transactions


def _lengths(lists: pa.Array) -> np.ndarray:
    lengths = lists.value_lengths()
    return to_numpy(lengths.fill_null(0) if lengths.null_count else lengths)


def _from_scores(lengths: np.ndarray, cells: np.ndarray) -> Transactions | None:
    """Lists of floats or booleans as the rows of a matrix; or None if, being uneven and beyond 1, they are labels."""
    filled = lengths > 0
    if not filled.any():
        return None
    width = lengths[filled][0]
    uneven = np.flatnonzero(filled & (lengths != width))
    if len(uneven) == 0:
        try:
            return with_empty_rows(from_dense(cells.reshape(-1, width)), filled)
        except BadRow as error:
            raise error.at(np.flatnonzero(filled)[error.row]) from None
    if cells.dtype.kind == "f" and ((cells < 0) | (cells > HIGHEST_PROBABILITY)).any():
        return None
    raise BadRow(
        uneven[0],
        f"the lists hold booleans or probabilities, like the rows of a matrix, but differ in length: {width} and "
        f"{lengths[uneven[0]]}. Pad them with zeros for a matrix, or cast them to strings if they are labels.",
    )


def _from_vectors(column: pa.StructArray) -> Transactions:
    kinds, sizes, indices, values = column.flatten()
    lengths = _lengths(values)
    is_sparse = to_numpy(kinds.fill_null(_SPARSE_VECTOR)) == _SPARSE_VECTOR
    widths = np.where(is_sparse, to_numpy(sizes.fill_null(0)), lengths)
    width = int(widths.max(initial=0))
    columns = runs(np.zeros(len(lengths), np.int64), lengths)
    columns[np.repeat(is_sparse, lengths)] = to_numpy(indices.flatten())
    check_indices(columns, width)

    def refuse(row: int, position: int) -> BadRow:
        return BadRow(row, f"element {position} of the vector must be a probability from 0 to 1.")

    return from_cells(offsets(lengths), columns, np.asarray(values.flatten()), width, refuse)
