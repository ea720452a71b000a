"""Dense and sparse matrices of transactions by items.

Some messages borrow a phrase from scikit-learn's, because its estimator checks look for it.
"""

from numbers import Number
from typing import Any

import numpy as np

from ufpm.core.rows import offsets
from ufpm.io.entries import as_floats, first_improbable, is_missing, rises_within_rows, row_of, shown, without_zeros
from ufpm.io.transactions import Transactions

_ALWAYS_LISTED_COLUMNS = 2**16


def from_dense(matrix: np.ndarray) -> Transactions:
    """The transactions in a 2-D array."""
    check_shape(matrix.shape)
    present = as_numbers(matrix) != 0
    rows, columns = np.divmod(np.flatnonzero(present), matrix.shape[1])
    indptr = offsets(np.bincount(rows, minlength=len(matrix)))
    return _from_cells(indptr, columns, matrix[present], matrix.shape[1])


def from_sparse(matrix: Any) -> Transactions:
    """The transactions in a SciPy sparse matrix, sharing the memory of a tidy CSR one."""
    check_shape(matrix.shape)
    if matrix.format != "csr":
        _check_structure(matrix)
        matrix = matrix.tocsr()
    _check_structure(matrix)
    indptr = np.ascontiguousarray(matrix.indptr, np.int64)
    if not rises_within_rows(indptr, matrix.indices[: indptr[-1]]):
        # Built anew, since SciPy trusts its cached verdict on whether a matrix is sorted.
        matrix = type(matrix)((matrix.data, matrix.indices, matrix.indptr), shape=matrix.shape, copy=True)
        matrix.sum_duplicates()
        indptr = matrix.indptr.astype(np.int64)
    return _from_cells(indptr, matrix.indices[: indptr[-1]], matrix.data[: indptr[-1]], int(matrix.shape[1]))


def check_shape(shape: tuple[int, ...]) -> None:
    """Refuse anything but at least one row and one column."""
    if len(shape) != 2:
        raise ValueError(
            f"Expected a 2-D matrix of transactions by items, but got shape {shape}. "
            "Reshape your data: X.reshape(1, -1) is one transaction."
        )
    if 0 in shape:
        lacking = "sample(s)" if shape[0] == 0 else "feature(s)"
        raise ValueError(f"The matrix is empty: 0 {lacking} (shape={shape}) while a minimum of 1 is required.")


def as_numbers(cells: np.ndarray) -> np.ndarray:
    """The cells as booleans or real numbers, with NaN for each that is neither."""
    if cells.dtype.kind == "c":
        raise ValueError("Complex data not supported: cells must be booleans or numbers from 0 to 1.")
    return cells if cells.dtype.kind in "biuf" else as_floats(cells.ravel().tolist()).reshape(cells.shape)


def bad_cell(value: Any, row: int, column: Any) -> Exception:
    """The error for a cell that is not a probability, with the conversion that suits it."""
    found = f"Row {row}, column {shown(column)} holds {shown(value)}"
    expected = "Cells must be booleans or probabilities from 0 to 1"
    long = "Transactions.from_long(X, transaction=..., item=...) for one row per purchase"
    if is_missing(value):
        return ValueError(f"{found}. {expected}, not NaN. If it means absent, use X.fillna(0) or np.nan_to_num(X).")
    if isinstance(value, Number):
        return ValueError(
            f"{'Negative values in data. ' if as_floats([value])[0] < 0 else ''}{found}. {expected}. "
            f"Use X > 0 for quantities, [set(row) for row in np.asarray(X)] for rows of labels, or {long}."
        )
    if isinstance(value, str | bytes):
        return ValueError(
            f"{found}. {expected}. Use pandas.get_dummies(X) for categories, "
            f"np.asarray(X).tolist() for rows of labels, or {long}."
        )
    return TypeError(
        f"{found}. Each cell of the argument must be neither a string nor a {type(value).__name__}, but a boolean or "
        "a number from 0 to 1. If that column holds the baskets, pass it alone."
    )


def _from_cells(indptr: np.ndarray, columns: np.ndarray, cells: np.ndarray, width: int) -> Transactions:
    values = as_numbers(cells)
    if values.dtype != bool and (bad := first_improbable(values)) is not None:
        raise bad_cell(cells[bad], row_of(bad, indptr), columns[bad])
    if width <= min(max(len(columns), _ALWAYS_LISTED_COLUMNS), np.iinfo(np.int32).max):
        labels = np.arange(width)
    else:  # hashed features: nearly every column is empty
        labels, columns = np.unique(columns, return_inverse=True)
    entries = without_zeros(indptr, np.ascontiguousarray(columns, np.int32), values)
    return Transactions(*entries, labels.astype(np.int64, copy=False), n_columns=width, by_position=True)


def _check_structure(matrix: Any) -> None:
    """Refuse index arrays that would send SciPy's routines, or ours, out of bounds."""
    if matrix.format == "coo":
        for indices, size in zip(matrix.coords, matrix.shape, strict=True):
            _check_indices(indices, size)
    elif matrix.format in ("csr", "csc", "bsr"):
        shape = np.floor_divide(matrix.shape, getattr(matrix, "blocksize", 1))
        n_major, n_minor = shape[::-1] if matrix.format == "csc" else shape
        indptr, n_stored = matrix.indptr, min(len(matrix.indices), len(matrix.data))
        if len(indptr) != n_major + 1 or indptr[0] != 0 or indptr[-1] > n_stored or (indptr[1:] < indptr[:-1]).any():
            raise ValueError(
                f"The sparse matrix is malformed: indptr must be {n_major + 1} offsets that rise from 0 to at most "
                f"{n_stored}, but is {indptr}."
            )
        _check_indices(matrix.indices[: indptr[-1]], int(n_minor))


def _check_indices(indices: np.ndarray, size: int) -> None:
    if len(indices) and (indices.min() < 0 or indices.max() >= size):
        outside = indices[(indices < 0) | (indices >= size)][0]
        raise ValueError(f"The sparse matrix is malformed: it has the index {outside}, outside 0 to {size - 1}.")
