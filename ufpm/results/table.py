"""What `Itemsets` and `Rules` share: columns that can be sliced, shown and exported."""

import gc
import html
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

ROWS_SHOWN = 10
ROWS_PER_BATCH = 2**17
_CHARACTERS_SHOWN = 200
_NEEDS_QUOTES = re.compile(r'[,{}\r\n]|^["\s]|\s$|^$')


class Sets(NamedTuple):
    """A column of sets: each is a run of positions in `labels`."""

    indptr: np.ndarray
    items: np.ndarray
    labels: np.ndarray

    def lists(self) -> Iterator[list[Any]]:
        bounds = self.indptr.tolist()
        return map(self.labels.astype(object)[self.items].tolist().__getitem__, map(slice, bounds, bounds[1:]))

    def frozensets(self) -> np.ndarray:
        with _collector_paused():
            return np.fromiter(map(frozenset, self.lists()), object, len(self.indptr) - 1)

    def to_arrow(self, labels: pa.Array | None = None) -> pa.Array:
        if labels is None:
            labels = _arrow_labels(self.labels)
        return pa.LargeListArray.from_arrays(self.indptr, labels.take(self.items))

    def texts(self) -> pa.Array:
        """Each set as ``{milk, "salt, coarse"}``. The brace also keeps a spreadsheet from seeing a formula."""
        import pyarrow.compute as pc

        used, items = np.unique(self.items, return_inverse=True)
        texts = [str(label).encode(errors="backslashreplace").decode() for label in self.labels[used].tolist()]
        texts = ['"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text for text in texts]
        lists = self._replace(items=items).to_arrow(pa.array(texts, pa.string()))
        return pc.binary_join_element_wise("{", pc.binary_join(lists, ", "), "}", "")


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Else Python searches the sets for cycles again and again as they pile up, which takes most of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _arrow_labels(labels: np.ndarray) -> pa.Array:
    if labels.dtype != object:
        return pa.array(labels)
    kinds = sorted({type(label).__name__ for label in labels})
    if len(kinds) <= 1:
        with suppress(pa.ArrowException, TypeError, OverflowError):
            return pa.array(labels.tolist(), pa.large_string() if kinds in ([], ["str"]) else None)
    raise TypeError(f"No Arrow column holds these labels, which are {' and '.join(kinds)}. Use to_pandas().")


def printable(text: str, limit: int = _CHARACTERS_SHOWN) -> str:
    """Text that is short and cannot steer a terminal."""
    text = text if len(text) <= limit else text[: limit - 1] + "…"
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)


Columns = dict[str, np.ndarray | Sets]


class Table(ABC):
    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def _take(self, rows: np.ndarray) -> Self: ...

    @abstractmethod
    def _columns(self) -> Columns: ...

    @abstractmethod
    def _preview(self, n_rows: int) -> tuple[str, Columns]:
        """A title, and the columns to show of the first rows to show."""

    def __getitem__(self, rows: Any) -> Self:
        """The rows of a slice, a boolean mask or an array of positions."""
        if isinstance(rows, slice):
            return self._take(np.arange(*rows.indices(len(self))))
        given, rows = rows, np.asarray(rows)
        if rows.ndim != 1 or (rows.size and rows.dtype.kind not in "biu"):
            raise TypeError(f"{type(self).__name__} takes a slice, a mask or a list of positions, but got {given!r}.")
        return self._take(np.arange(len(self))[rows if rows.size or rows.dtype == bool else slice(0)])

    def _batches(self) -> Iterator[Self]:
        return (self[first : first + ROWS_PER_BATCH] for first in range(0, max(len(self), 1), ROWS_PER_BATCH))

    def to_pandas(self) -> "pd.DataFrame":
        """A pandas frame with mlxtend's column names, and frozensets of labels."""
        import pandas as pd

        columns = self._columns().items()
        return pd.DataFrame({name: cells.frozensets() if isinstance(cells, Sets) else cells for name, cells in columns})

    def to_arrow(self) -> pa.Table:
        """An Arrow table with the columns of `to_pandas`, and lists of labels."""
        columns = self._columns().items()
        return pa.table({name: cells.to_arrow() if isinstance(cells, Sets) else cells for name, cells in columns})

    def to_polars(self) -> "pl.DataFrame":
        """A Polars frame with the columns of `to_pandas`, and lists of labels."""
        import polars as pl

        return pl.DataFrame(self.to_arrow())

    def to_string(self, n_rows: int = ROWS_SHOWN) -> str:
        """A table of the first `n_rows` as `repr` orders them."""
        title, rows, is_text = self._cells(n_rows)
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        aligners = [str.ljust if text else str.rjust for text in is_text]
        lines = [
            "  ".join(align(cell, width) for cell, width, align in zip(row, widths, aligners, strict=True)).rstrip()
            for row in rows
        ]
        more = [f"… and {len(self) - n_rows:,} more"] if len(self) > n_rows else []
        return "\n".join([title, *lines, *more]) if len(self) else title

    def __repr__(self) -> str:
        return self.to_string()

    def _repr_html_(self) -> str:
        title, (header, *rows), is_text = self._cells(ROWS_SHOWN)

        def line(tag: str, row: tuple[str, ...]) -> str:
            cells = (
                f'<{tag} style="text-align: {"left" if text else "right"}">{html.escape(cell)}</{tag}>'
                for cell, text in zip(row, is_text, strict=True)
            )
            return f"<tr>{''.join(cells)}</tr>"

        more = f", of which {ROWS_SHOWN} are shown" if len(self) > ROWS_SHOWN else ""
        body = "".join(line("td", row) for row in rows)
        # The classes keep MathJax from reading two dollar signs as a formula.
        return (
            f'<table class="dataframe tex2jax_ignore mathjax_ignore"><caption>{title}{more}</caption>'
            f"<thead>{line('th', header)}</thead><tbody>{body}</tbody></table>"
        )

    def _cells(self, n_rows: int) -> tuple[str, list[tuple[str, ...]], list[bool]]:
        title, columns = self._preview(n_rows)
        cells = [
            [name, *(map(printable, column.texts().to_pylist()) if isinstance(column, Sets) else map(number, column))]
            for name, column in columns.items()
        ]
        return title, list(zip(*cells, strict=True)), [isinstance(column, Sets) for column in columns.values()]


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def plural(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"


def read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view
