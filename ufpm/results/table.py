"""A result table: what every result with rows can do, from printing to exporting.

Members that start with an underscore are for the package. Users never call them, so `help` does not list them.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self, overload

import numpy as np
import pyarrow as pa

from ufpm.core.labels import encode, label_array
from ufpm.core.validation import Allowed, check, whole
from ufpm.results.display import Preview
from ufpm.results.files import export, workbook
from ufpm.results.page import document
from ufpm.results.page.outline import Outline
from ufpm.results.sets import Categories, ResultColumn, ResultColumns, Sets, read_only
from ufpm.results.wording import plural

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

ROWS_SHOWN = 10
ROWS_PER_BATCH = 2**17
_SET_TYPE = Allowed(lambda value: value is frozenset or value is list, "frozenset or list")
_TITLE = Allowed(lambda value: value is None or isinstance(value, str), "a string or None")


class ResultTable(ABC):
    """Immutable rows with named columns. A slice, a boolean mask or an array of positions gives some of them.

    Iteration yields a dict for each row, and one position gives that row.
    """

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def _take(self, rows: np.ndarray) -> Self:
        """The rows at these positions."""

    @abstractmethod
    def _columns(self) -> ResultColumns:
        """The columns of every export."""

    @abstractmethod
    def _preview(self, n_rows: int) -> Preview:
        """What printing shows."""

    def _outline(self) -> Outline:
        """What the page shows. By default it is the columns that printing has."""
        preview = self._preview(0)
        return Outline(subject=preview.title, columns=self._columns(), shown=list(preview.columns))

    def _arranged(self, rows: np.ndarray) -> Self:
        """As `_take`, where the user chose the order of the positions."""
        return self._take(rows)

    def _batches(self, n_rows: int | None = None) -> Iterator[Self]:
        """The rows in pieces whose columns fit in little memory. An empty table is one empty piece."""
        n_rows = n_rows or ROWS_PER_BATCH
        for first in range(0, max(len(self), 1), n_rows):
            yield self[first : first + n_rows]

    def __iter__(self) -> Iterator[Any]:
        for batch in self._batches():
            columns = batch._columns()
            for cells in zip(*(_as_array(cells).tolist() for cells in columns.values()), strict=True):
                yield dict(zip(columns, cells, strict=True))

    @overload
    def __getitem__(self, rows: int | np.integer) -> Any: ...

    @overload
    def __getitem__(self, rows: slice | Sequence[int] | np.ndarray) -> Self: ...

    def __getitem__(self, rows: Any) -> Any:
        """The rows of a slice, a boolean mask or an array of positions. One position gives what iteration yields."""
        if isinstance(rows, int | np.integer) and not isinstance(rows, bool):
            if not -len(self) <= rows < len(self):
                raise IndexError(f"There is no row {rows} among {plural(len(self), 'row')}.")
            return next(iter(self._take(np.array([int(rows) % len(self)]))))
        if isinstance(rows, slice):
            start, stop, step = rows.indices(len(self))
            positions = np.arange(start, stop, step)
            return self._take(positions) if step > 0 else self._arranged(positions)
        chosen = np.asarray(rows)
        if chosen.shape == (0,) and chosen.dtype != bool:
            return self[:0]
        if chosen.ndim != 1 or chosen.dtype.kind not in "biu":
            kinds = "a position, a slice, a mask or a list of positions"
            raise TypeError(f"{type(self).__name__} takes {kinds}, but got {rows!r}.")
        positions = np.arange(len(self))[chosen]
        return self._take(positions) if chosen.dtype == bool else self._arranged(positions)

    def head(self, n: int = ROWS_SHOWN) -> Self:
        """The first `n` rows, which print in their order."""
        check("n", n, whole(least=0))
        return self._arranged(np.arange(min(n, len(self))))

    def to_pandas(self, sets: type = frozenset) -> "pd.DataFrame":
        """A pandas frame. Itemsets and rules have mlxtend's column names.

        Parameters
        ----------
        sets : {frozenset, list}, default=frozenset
            ``list`` gives Arrow-backed lists. It makes no Python object for a row, but needs labels of one type.
        """
        import pandas as pd

        check("sets", sets, _SET_TYPE)

        def as_pandas(column: ResultColumn) -> Any:
            if isinstance(column, Categories):
                return column.to_numpy()
            if not isinstance(column, Sets):
                return np.require(column, requirements="W")
            if sets is list:
                return pd.arrays.ArrowExtensionArray(column.to_arrow())
            return column.frozensets()

        return pd.DataFrame({name: as_pandas(column) for name, column in self._columns().items()}, copy=False)

    def to_arrow(self) -> pa.Table:
        """An Arrow table with the columns of `to_pandas`, and lists of labels. Spark takes its types as they are."""
        columns = self._columns()
        cells = [column if isinstance(column, np.ndarray) else column.to_arrow() for column in columns.values()]
        return pa.table(cells, names=list(columns))

    def to_polars(self) -> "pl.DataFrame":
        """A Polars frame with the columns of `to_pandas`, and lists of labels."""
        import polars as pl

        return pl.DataFrame(self.to_arrow())

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Write the columns of `to_pandas` as UTF-8 CSV, as the command does. A set is one cell: ``{jam, tea}``."""
        export.check_name(path, "to_csv writes CSV", own_suffixes=(".csv", ".txt"))
        with export.replacing(path) as file:
            export.write_csv(self, file)

    def to_excel(self, path: str | os.PathLike[str]) -> None:
        """Write the cells of `to_csv` as a workbook, with filters and number formats. It needs the excel extra."""
        export.check_name(path, "to_excel writes a workbook", own_suffixes=(".xlsx",))
        with export.replacing(path) as file:
            workbook.write_workbook(self, file)

    @overload
    def to_html(self, path: None = None, *, title: str | None = None) -> str: ...

    @overload
    def to_html(self, path: str | os.PathLike[str], *, title: str | None = None) -> None: ...

    def to_html(self, path: str | os.PathLike[str] | None = None, *, title: str | None = None) -> str | None:
        """One page on which to search, sort, filter and plot the rows. It needs no server or network.

        Parameters
        ----------
        path : path, optional
            Where to write it. Without one, the page is returned.
        title : str, optional
            Its heading. By default that is the number of rows and the size of the data.
        """
        check("title", title, _TITLE)
        if path is not None:
            export.check_name(path, "to_html writes a page", own_suffixes=(".html", ".htm"))
        document.check_size(len(self))
        page = document.render(self._outline(), title)
        if path is None:
            return page.decode()
        with export.replacing(path) as file:
            file.write(page)
        return None

    def to_string(self, n_rows: int = ROWS_SHOWN) -> str:
        """A table of `n_rows` rows, as `repr` shows them."""
        return self._preview(n_rows).to_text()

    def __repr__(self) -> str:
        return self.to_string()

    def _repr_html_(self) -> str:
        return self._preview(ROWS_SHOWN).to_html()


class ColumnTable(ResultTable):
    """A result table that holds its columns whole. Each is an attribute too, as an array.

    `subject` is the heading, with ``{rows}`` where "3 rules" goes if `noun` is "rule". A column may be an array of any
    type, or `Sets`. Printing has the columns that are `shown`, or all.
    """

    def __init__(self, noun: str, subject: str, columns: ResultColumns, shown: Sequence[str] | None = None) -> None:
        self._noun = noun
        self._subject = subject
        self._cells = {name: _as_column(cells) for name, cells in columns.items()}
        self._shown = list(shown or columns)

    def __len__(self) -> int:
        cells = next(iter(self._cells.values()))
        if isinstance(cells, Sets):
            return cells.rows.n_rows
        return len(cells.positions if isinstance(cells, Categories) else cells)

    def __getattr__(self, name: str) -> np.ndarray:
        # Through vars, since copying and unpickling ask for attributes before there are any cells.
        cells = vars(self).get("_cells", {}).get(name)
        if cells is None:
            raise AttributeError(f"{type(self).__name__} has no attribute or column {name!r}.")
        return _as_array(cells)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._cells]

    def _take(self, rows: np.ndarray) -> Self:
        taken = copy(self)
        taken._cells = {name: cells.take(rows) for name, cells in self._cells.items()}
        return taken

    def _columns(self) -> ResultColumns:
        return dict(self._cells)

    def _preview(self, n_rows: int) -> Preview:
        first = self[:n_rows]
        title = self._subject.replace("{rows}", plural(len(self), self._noun), 1)
        return Preview(title, {name: first._cells[name] for name in self._shown}, len(self) - len(first))

    def _outline(self) -> Outline:
        return replace(super()._outline(), noun=self._noun)


def _as_array(cells: ResultColumn) -> np.ndarray:
    if isinstance(cells, Sets):
        return cells.frozensets()
    return cells.to_numpy() if isinstance(cells, Categories) else cells


def _as_column(cells: ResultColumn) -> ResultColumn:
    if not isinstance(cells, np.ndarray):
        return cells
    if cells.dtype.kind in "fiu":
        return read_only(cells)
    if cells.dtype == bool:
        return Categories(cells.astype(np.int32), np.array([False, True]))
    positions, values = encode(cells.tolist())
    return Categories(positions, label_array(values))
