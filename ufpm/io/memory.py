"""Whatever the user passes as ``X``, sent to the code that reads its form."""

import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ufpm.core.labels import shown
from ufpm.core.spark_frames import is_spark_frame
from ufpm.core.threads import limited_to
from ufpm.io.columns import object_array
from ufpm.io.convert.frames import from_frame_or_column
from ufpm.io.convert.long import gather
from ufpm.io.convert.matrix import check_shape, from_dense, from_sparse
from ufpm.io.convert.objects import are_keyed, from_objects
from ufpm.io.options import Options
from ufpm.io.reader import read
from ufpm.io.transactions import Transactions


def as_transactions(
    X: Any, *, lists_are_baskets: bool = False, spill: bool = False, n_threads: int | None = None
) -> Transactions:
    """Convert anything that `fit` takes to at least one transaction. `X` is not changed, but may share its memory.

    With `lists_are_baskets`, equal lists of the integers 0 and 1 are never taken for a matrix. With `spill`, the
    arrays of a large file are kept in temporary files. `n_threads` is by default as many as Arrow uses.
    """
    with limited_to(n_threads):
        if isinstance(X, Transactions):
            transactions = X
        elif is_path(X):
            transactions = read(X, Options(), spill)
        else:
            transactions = _convert(X, lists_are_baskets)
    if len(transactions) == 0:
        raise ValueError("The input is empty: it has no transactions. If it is a generator, it may be used up.")
    return transactions


def is_path(X: Any) -> bool:
    """Whether `X` names files. A list of strings does so only if they exist, since it may be a misplaced basket."""
    if isinstance(X, list | tuple) and len(X):
        return all(isinstance(path, os.PathLike) or (isinstance(path, str) and os.path.isfile(path)) for path in X)
    return isinstance(X, str | os.PathLike)


def _convert(X: Any, lists_are_baskets: bool) -> Transactions:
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
    if (transactions := from_frame_or_column(X)) is not None:
        return transactions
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


def _from_iterable(X: Iterable[Any], lists_are_baskets: bool) -> Transactions:
    rows = X if type(X) is list else list(X)
    if not are_keyed(rows):
        return from_objects(rows, lists_are_baskets)
    ids, baskets = zip(*rows, strict=True)
    return gather(from_objects(baskets, integers_are_labels=True), {"id": object_array(ids)}, Options())


def _from_array(X: np.ndarray) -> Transactions:
    if X.ndim == 1 and X.dtype.kind in "OUS":
        return from_objects(X, integers_are_labels=True)
    check_shape(X.shape)
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X if X.dtype.kind == "f" else X.astype(float), np.nan)
    return from_dense(np.asarray(X))
