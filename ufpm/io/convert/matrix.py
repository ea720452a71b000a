"""Matrices of transactions by items: dense, sparse, or a table with a column for each item.

Some messages borrow a phrase from scikit-learn's, because its estimator checks look for it.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from numbers import Number
from typing import Any

import numpy as np

from ufpm import _kernels
from ufpm.core.labels import as_text, label_array, shown
from ufpm.core.rows import offsets
from ufpm.core.threads import in_order
from ufpm.io.columns import relabel
from ufpm.io.convert.entries import row_of, without_repeats, without_zeros
from ufpm.io.convert.joining import join_rows
from ufpm.io.errors import BadRow
from ufpm.io.options import Options, as_several
from ufpm.io.transactions import Transactions
from ufpm.io.values import NO_VALUE, SHEET_ERRORS, as_floats, as_probabilities, is_missing, written_number

_ALWAYS_LISTED_COLUMNS = 2**16
_SLAB_CELLS = 2**20
_NEARLY_ONE = 1.1  # a score up to this has overshot, whereas a higher number is some other measure
_KERNEL_TYPES = (np.uint8, np.int64, np.float32, np.float64)

Refusal = Callable[[int, int], Exception]
"""Makes the error for the cell in a row and a column."""


def from_dense(matrix: np.ndarray, refuse: Refusal | None = None) -> Transactions:
    """The transactions in a 2-D array."""
    refuse = refuse or (lambda row, column: bad_cell(matrix[:, column], row, column))
    numbers = as_numbers(matrix)
    if numbers.dtype in (np.bool_, np.int8):
        numbers = numbers.view(np.uint8)  # a negative number is still out of range
    elif numbers.dtype not in _KERNEL_TYPES or not numbers.flags.aligned:
        numbers = np.require(as_floats(numbers), requirements="A")
    return from_cells(*_kernels.compress_rows(numbers), matrix.shape[1], refuse)


def from_sparse(matrix: Any) -> Transactions:
    """The transactions in a SciPy sparse matrix, sharing the memory of a tidy CSR one."""
    check_shape(matrix.shape)
    if matrix.format != "csr":
        _check_structure(matrix)
        matrix = matrix.tocsr()
    _check_indptr(matrix, matrix.shape[0])
    columns = _distinct_columns(matrix)
    if columns is None:
        _check_structure(matrix)
        # Built anew, since SciPy trusts its cached verdict on whether a matrix is sorted.
        matrix = type(matrix)((matrix.data, matrix.indices, matrix.indptr), shape=matrix.shape, copy=True)
        matrix.sum_duplicates()
        columns = matrix.indices[: matrix.nnz]
    indptr = np.ascontiguousarray(matrix.indptr, np.int64)

    def refuse(row: int, column: int) -> Exception:
        stored = slice(indptr[row], indptr[row + 1])
        value = matrix.data[stored][matrix.indices[stored] == column][0]
        return _bad_value(value, row, column, has_zeros=True)

    return from_cells(indptr, columns, as_numbers(matrix.data[: indptr[-1]]), int(matrix.shape[1]), refuse)


def _distinct_columns(matrix: Any) -> np.ndarray | None:
    """The column of each stored cell of a CSR matrix, if one pass shows that all are in range and none is repeated."""
    columns = np.ascontiguousarray(matrix.indices[: matrix.indptr[-1]])
    width = int(matrix.shape[1])
    if not _lists_every_column(width, len(columns)) or columns.dtype not in (np.int32, np.int64):
        return None
    narrowed = None if columns.dtype == np.int32 else np.empty(len(columns), np.int32)
    if not _kernels.are_distinct_columns(np.ascontiguousarray(matrix.indptr, np.int64), columns, width, narrowed):
        return None
    return columns if narrowed is None else narrowed


def _lists_every_column(width: int, n_cells: int) -> bool:
    """Whether each column can have a label. Of hashed features, nearly all are empty."""
    return width <= min(max(n_cells, _ALWAYS_LISTED_COLUMNS), np.iinfo(np.int32).max)


def from_wide(names: Sequence[Any], columns: Sequence[Any], options: Options) -> Transactions:
    """The transactions in a table with a column for each item. It is never dense all at once."""
    n_rows = len(columns[0])

    def refuse(row: int, column: int) -> Exception:
        return bad_cell(np.asarray(columns[column]), row, names[column])

    if any(map(_sparse_array, columns)):
        return with_names(_from_sparse_columns(columns, n_rows, refuse), names, options)
    numbers = [as_numbers(np.asarray(column)) for column in columns]
    if options.missing == "skip":
        numbers = [np.where(np.isnan(column), 0, column) for column in numbers]
    return with_names(_from_dense_columns(numbers, n_rows, refuse), names, options)


def with_names(matrix: Transactions, names: Sequence[Any], options: Options) -> Transactions:
    """The matrix with its columns' names for labels. Columns of one name are one item."""
    if len(set(names)) == len(names):
        return replace(matrix, labels=label_array(names), by_position=False)
    items, labels = relabel(matrix.items, names)
    merged = replace(matrix, items=items, labels=label_array(labels), n_columns=len(labels), by_position=False)
    return without_repeats(merged, options.repeats, matrix.indptr)


def presence(codes: np.ndarray, values: Sequence[Any], names: Sequence[Any], options: Options) -> np.ndarray:
    """Which cells of a matrix of marks or quantities say yes. `codes` has each one's position in `values`."""
    marks = {_as_mark(mark) for mark in as_several(options.present)}
    answers = [_says_yes(value, marks) for value in values]
    if None in answers and options.missing != "skip":
        code = answers.index(None)
        row, column = np.argwhere(codes == code)[0]
        reason = f"column {shown(names[column])} holds {shown(values[code])}, which says neither yes nor no."
        raise BadRow(row, reason, remedies=[{"drop": [*options.dropped, names[column]]}, {"missing": "skip"}])
    return np.array(answers, bool)[codes]


def _as_mark(value: Any) -> str:
    return "" if is_missing(value) else as_text(value).casefold().removesuffix(".0")


def _says_yes(value: Any, marks: set[str]) -> bool | None:
    """Whether a cell is one of the marks or, if there are none, a number above 0. None if it cannot be told."""
    if marks:
        return None if value in SHEET_ERRORS else _as_mark(value) in marks
    if _as_mark(value) in NO_VALUE:
        return False
    number = written_number(value, ".") if isinstance(value, str) else as_floats([value])[0]
    return None if is_missing(number) else bool(number > 0)  # type: ignore[operator]


def _from_dense_columns(columns: list[np.ndarray], n_rows: int, refuse: Refusal) -> Transactions:
    same_type = len({column.dtype for column in columns}) == 1
    height = _SLAB_CELLS // len(columns) + 1

    def convert(start: int) -> Transactions:
        pieces = [column[start : start + height] for column in columns]
        slab = np.stack(pieces if same_type else [as_floats(piece) for piece in pieces]).T
        return from_dense(slab, lambda row, column: refuse(start + row, column))

    slabs = list(in_order(convert, range(0, max(n_rows, 1), height)))
    rows = join_rows([slab.rows for slab in slabs], [slab.labels.astype(np.int32) for slab in slabs])
    return replace(slabs[0], indptr=rows.indptr, items=rows.items, probabilities=rows.probabilities)


def _sparse_array(column: Any) -> bool:
    """Whether a pandas column leaves out its absent cells. Those that it makes from SciPy's are filled with NaN."""
    stored: Any = getattr(column, "array", None)
    return hasattr(stored, "sp_values") and (is_missing(stored.fill_value) or not stored.fill_value)


def _from_sparse_columns(columns: Sequence[Any], n_rows: int, refuse: Refusal) -> Transactions:
    rows = []
    cells = []
    for column in columns:
        if _sparse_array(column):
            rows.append(column.array.sp_index.to_int_index().indices)
            cells.append(as_floats(as_numbers(column.array.sp_values)))
        else:
            numbers = as_floats(as_numbers(np.asarray(column)))
            rows.append(np.flatnonzero(numbers))
            cells.append(numbers[rows[-1]])
    items = np.repeat(np.arange(len(columns), dtype=np.int32), [len(some) for some in rows])
    indptr, order = _kernels.group_by_code(np.concatenate(rows).astype(np.int32), n_rows)
    by_row = slice(None) if order is None else order
    entries = from_cells(indptr, items[by_row], np.concatenate(cells)[by_row], len(columns), refuse)
    return replace(entries, items=entries.labels.astype(np.int32)[entries.items])


def from_cells(indptr: np.ndarray, columns: np.ndarray, cells: np.ndarray, width: int, refuse: Refusal) -> Transactions:
    """The transactions in the stored cells of a matrix."""
    probabilities = as_probabilities(cells, lambda entry: refuse(row_of(entry, indptr), int(columns[entry])))
    if _lists_every_column(width, len(columns)):
        labels, items = np.arange(width), columns
    else:
        labels, items = np.unique(columns, return_inverse=True)
    items = np.ascontiguousarray(items, np.int32)
    labels = labels.astype(np.int64, copy=False)
    return without_zeros(Transactions(indptr, items, probabilities, labels, n_columns=width, by_position=True))


def with_empty_rows(entries: Transactions, filled: np.ndarray) -> Transactions:
    """These transactions where a mask is true, and empty ones between them."""
    return replace(entries, indptr=entries.indptr[offsets(filled)])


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
    if cells.dtype.kind in "biuf":
        return cells
    if cells.dtype.kind != "O":  # strings and times
        return np.full(cells.shape, np.nan)
    return as_floats(cells.ravel().tolist()).reshape(cells.shape)


def bad_cell(cells: np.ndarray, row: int, column: Any) -> Exception:
    """The error for a column's cell that is not a probability."""
    if is_missing(cells[row]):  # a gap in a column of text is not its main fault
        row = next((at for at, cell in enumerate(cells) if isinstance(cell, str)), row)
    return _bad_value(cells[row], row, column, has_zeros=not as_numbers(cells).all())


def _bad_value(value: Any, row: int, column: Any, has_zeros: bool) -> Exception:
    """The error, with the conversions that suit the value."""
    found = f"column {shown(column)} holds {shown(value)}. Cells must be booleans or probabilities from 0 to 1"
    long = "Transactions.from_long(X, transaction=..., item=...) for one row per purchase"
    if is_missing(value):
        reason = f"{found}, not NaN. If it means absent, use X.fillna(0) or np.nan_to_num(X)."
        return BadRow(row, reason, remedies=[{"missing": "skip"}])
    if isinstance(value, str | bytes):
        return BadRow(
            row,
            f"{found}. Use np.asarray(X).tolist() if each row's cells are its items, "
            f"TableEncoder or Transactions.from_table(X) if each column is a category, or {long}.",
        )
    if not isinstance(value, Number):
        return TypeError(
            f"Row {row}, column {shown(column)} holds {shown(value)}. Each cell of the argument must be neither a "
            f"string nor a {type(value).__name__}, but a boolean or a number from 0 to 1. If that column holds the "
            "baskets, pass it alone."
        )
    number = float(as_floats([value])[0])
    if 1 < number < _NEARLY_ONE:
        return BadRow(row, f"{found}. If these are scores that overshoot, use np.clip(X, 0, 1).")
    sign = "Negative values in data: " if number < 0 else ""
    quantities = "X > 0 for quantities bought, " if has_zeros and number > 0 and number.is_integer() else ""
    return BadRow(
        row,
        f"{sign}{found}. Use {quantities}TableEncoder or Transactions.from_table(X) for measurements such as ages, "
        f"[set(row) for row in np.asarray(X)] for rows of labels, or {long}.",
        remedies=[{"layout": "quantities"}] if quantities else [],
    )


def _check_structure(matrix: Any) -> None:
    """Refuse index arrays that would send SciPy's routines, or ours, out of bounds."""
    if matrix.format == "coo":
        for indices, size in zip(matrix.coords, matrix.shape, strict=True):
            check_indices(indices, size)
    elif matrix.format in ("csr", "csc", "bsr"):
        shape = np.floor_divide(matrix.shape, getattr(matrix, "blocksize", 1))
        n_major, n_minor = shape[::-1] if matrix.format == "csc" else shape
        _check_indptr(matrix, n_major)
        check_indices(matrix.indices[: matrix.indptr[-1]], int(n_minor))


def _check_indptr(matrix: Any, n_major: int) -> None:
    indptr = matrix.indptr
    n_stored = min(len(matrix.indices), len(matrix.data))
    if len(indptr) != n_major + 1 or indptr[0] != 0 or indptr[-1] > n_stored or (indptr[1:] < indptr[:-1]).any():
        raise ValueError(
            f"The sparse matrix is malformed: indptr must be {n_major + 1} offsets that rise from 0 to at most "
            f"{n_stored}, but is {indptr}."
        )


def check_indices(indices: np.ndarray, size: int) -> None:
    """Refuse a sparse matrix's index that is out of bounds."""
    if len(indices) and (indices.min() < 0 or indices.max() >= size):
        outside = indices[(indices < 0) | (indices >= size)][0]
        raise ValueError(f"The sparse matrix is malformed: it has the index {outside}, outside 0 to {size - 1}.")
