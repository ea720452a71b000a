"""Whatever the user passes as ``X``, sent to the code that reads its form."""

import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ufpm.io.entries import shown
from ufpm.io.matrix import from_dense, from_sparse
from ufpm.io.objects import from_objects
from ufpm.io.reader import read_transactions
from ufpm.io.transactions import Transactions


def as_transactions(X: Any, *, lists_are_baskets: bool = False, spill: bool = False) -> Transactions:
    """Convert any accepted input to transactions, without changing it.

    Parameters
    ----------
    X : baskets, matrix, table, column, Transactions or path
        An iterable of sets, lists or tuples of labels, or of ``{label: probability}``; a dense or sparse matrix or a
        table of transactions by items; a column of lists; or a path for `read_transactions`.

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
    transactions = _convert(X, not lists_are_baskets)
    if len(transactions) == 0:
        raise ValueError("The input is empty: it has no transactions. If it is a generator, it may be used up.")
    return transactions


def _convert(X: Any, may_be_matrix: bool) -> Transactions:
    if isinstance(X, Transactions):
        return X
    if isinstance(X, str | os.PathLike):
        return read_transactions(X)
    if isinstance(X, list | tuple):
        return from_objects(X, may_be_matrix)
    if isinstance(X, np.ndarray):
        return _from_array(X)
    if "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(X):
        return from_sparse(X)

    if type(X).__module__.startswith("pyspark.sql"):
        raise TypeError('Only fit with backend="spark" takes a Spark DataFrame. To collect it here, pass X.toArrow().')

    from ufpm.io.frames import from_frame

    if (transactions := from_frame(X)) is not None:
        return transactions
    if hasattr(X, "__array__"):
        return _from_array(np.asarray(X))
    if isinstance(X, Mapping):
        raise TypeError(
            "Expected baskets, but got one mapping. Use X.values() if it maps ids to baskets, "
            "pandas.DataFrame(X) if it maps items to columns, or [X] if it is a single basket."
        )
    if isinstance(X, bytes) or not isinstance(X, Iterable):
        raise TypeError(f"Expected baskets, a matrix, a table or a path, but got {shown(X)}.")
    return from_objects(X, may_be_matrix)


def _from_array(X: np.ndarray) -> Transactions:
    if X.ndim == 1 and X.dtype.kind in "OUS":
        return from_objects(X, may_be_matrix=False)
    return from_dense(np.asarray(np.ma.filled(X.astype(float), np.nan) if isinstance(X, np.ma.MaskedArray) else X))
