"""Whatever the user passes as ``X``, sent to the code that reads its form."""

import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from ufpm.io.columns import is_number, object_array, value_type
from ufpm.io.entries import Entries
from ufpm.io.errors import shown
from ufpm.io.lists import basket_column, from_lists
from ufpm.io.long import gather, with_weights
from ufpm.io.matrix import check_shape, from_dense, from_sparse, from_wide
from ufpm.io.objects import are_keyed, from_objects
from ufpm.io.options import Options
from ufpm.io.reader import read
from ufpm.io.spark_frames import is_spark_frame
from ufpm.io.threads import limited_to
from ufpm.io.transactions import Transactions


def as_transactions(
    X: Any, *, lists_are_baskets: bool = False, spill: bool = False, n_threads: int | None = None
) -> Transactions:
    """Convert any accepted input to transactions, without changing it.

    Parameters
    ----------
    X : baskets, matrix, table, column, Transactions or path
        An iterable of sets, lists or tuples of labels, or of ``{label: probability}``; a dense or sparse matrix or a
        table of transactions by items; a column of lists; or a path for `read_transactions`.
    lists_are_baskets : bool, default=False
        Take equal lists of the integers 0 and 1 for baskets, where otherwise they might be a matrix.
    spill : bool, default=False
        Keep the arrays of a large file in temporary files that are mapped into memory.
    n_threads : int, optional
        The most threads to convert on. By default as many as Arrow uses. More than eight are never used.

    Returns
    -------
    Transactions
        At least one. They may share memory with `X`.

    Examples
    --------
    >>> list(as_transactions([["tea", "jam", None], []]))
    [{'tea': 1.0, 'jam': 1.0}, {}]
    >>> list(as_transactions(np.array([[0.5, 0], [1, 1]])))
    [{0: 0.5}, {0: 1.0, 1: 1.0}]
    """
    with limited_to(n_threads):
        if isinstance(X, Transactions):
            transactions = X
        elif is_path(X):
            transactions = read(X, Options(), spill)
        else:
            transactions = Transactions._of(_convert(X, lists_are_baskets))
    if len(transactions) == 0:
        raise ValueError("The input is empty: it has no transactions. If it is a generator, it may be used up.")
    return transactions


def is_path(X: Any) -> bool:
    """Whether `X` names files. A list of strings does so only if they exist, since it may be a misplaced basket."""
    if isinstance(X, list | tuple) and len(X):
        return all(isinstance(path, os.PathLike) or (isinstance(path, str) and os.path.isfile(path)) for path in X)
    return isinstance(X, str | os.PathLike)


def _convert(X: Any, lists_are_baskets: bool) -> Entries:
    if isinstance(X, list | tuple):
        return _from_iterable(X, lists_are_baskets)
    if isinstance(X, np.ndarray):
        return _from_array(X)
    if "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(X):
        return from_sparse(X)
    if is_spark_frame(X):
        raise TypeError(
            "A Spark DataFrame can be fitted or recounted on Spark, but not used here. To collect it, pass X.toArrow()."
        )

    from ufpm.io.frames import from_frame  # Narwhals takes long to import

    if (entries := from_frame(X)) is not None:
        return entries
    if hasattr(X, "__array__"):
        return _from_array(np.asarray(X))
    if isinstance(X, Mapping):
        raise TypeError(
            "Expected baskets, but got one mapping. Use X.values() or X.items() if it maps ids to baskets, "
            "pandas.DataFrame(X) if it maps items to columns, or [X] if it is a single basket."
        )
    if isinstance(X, bytes) or not isinstance(X, Iterable):
        raise TypeError(f"Expected baskets, a matrix, a table or a path, but got {shown(X)}.")
    return _from_iterable(X, lists_are_baskets)


def _from_iterable(X: Iterable[Any], lists_are_baskets: bool) -> Entries:
    rows = X if type(X) is list else list(X)
    if not are_keyed(rows):
        return from_objects(rows, lists_are_baskets)
    ids, baskets = zip(*rows, strict=True)
    return gather(from_objects(baskets, integers_are_labels=True), {"id": object_array(ids)}, Options())


def _from_array(X: np.ndarray) -> Entries:
    if X.ndim == 1 and X.dtype.kind in "OUS":
        return from_objects(X, integers_are_labels=True)
    check_shape(X.shape)
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X if X.dtype.kind == "f" else X.astype(float), np.nan)
    return from_dense(np.asarray(X))


def from_arrow(data: pa.Array | pa.ChunkedArray | pa.RecordBatch | pa.Table, weight: str | None = None) -> Transactions:
    """Convert a block of Arrow data, as a cluster's workers get it.

    Parameters
    ----------
    data : pyarrow array, record batch or table
        A column of lists of labels, of maps from label to probability, of lists of floats or of Spark's ML vectors; a
        table with one such column; or a table of numbers and booleans. It may be empty.
    weight : str, optional
        The table's column of weights.

    Returns
    -------
    Transactions

    Raises
    ------
    BadRow
        With the row's index in `data`.

    Examples
    --------
    >>> list(from_arrow(pa.array([["tea", "jam", "tea"], None])))
    [{'tea': 1.0, 'jam': 1.0}, {}]
    """
    if isinstance(data, pa.Array | pa.ChunkedArray):
        return Transactions._of(from_lists(data))
    if (baskets := basket_column(data.schema)) is not None:
        entries = from_lists(data[baskets])
    else:
        columns = {name: data[name] for name in data.column_names if name != weight}
        others = [name for name, column in columns.items() if not _holds_cells(value_type(column))]
        if others or not columns:
            raise ValueError(
                "The table must have one column of arrays, maps or vectors, or only numbers and booleans, but has "
                f"{shown(others or data.column_names)}. Select the columns to mine, or gather a table with one row per "
                "purchase with Transactions.from_long."
            )
        entries = from_wide(columns, len(data))
    if weight is not None:
        entries = with_weights(entries, data[weight], weight)
    return Transactions._of(entries)


def _holds_cells(kind: pa.DataType) -> bool:
    return is_number(kind) or pa.types.is_boolean(kind)
