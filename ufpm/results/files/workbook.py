"""Result tables as Excel workbooks."""

import math
from typing import Any, BinaryIO

import numpy as np

from ufpm.core.lines import encodable
from ufpm.results.files.export import Exportable
from ufpm.results.sets import ResultColumn, Sets

# Excel's own limits.
MAX_SHEET_ROWS = 2**20 - 1  # below the header
_MAX_CELL_CHARACTERS = 32_767
_MAX_DIGITS = 15

_ROWS_SAMPLED = 1000  # for the width and the number format of a column
_WIDEST_COLUMN = 60  # in characters
_NUMBER_WIDTH = 10
_FILTER_BUTTON_WIDTH = 4
# Three decimals would show a small support or p-value as 0.000.
_FRACTION_FORMAT = "[=0]0;[<0.0001]0.00E+00;0.0000"
_DECIMAL_FORMAT = "#,##0.000"
_WHOLE_FORMAT = "#,##0"


def check_installed() -> None:
    try:
        import xlsxwriter  # noqa: F401
    except ImportError:
        raise ImportError('Writing a workbook needs XlsxWriter. In a clone of ufpm: pip install ".[excel]"') from None


def write_workbook(table: Exportable, file: BinaryIO) -> None:
    """One sheet, with filters and a header that stays in sight. Text is stored as text, so no cell is a formula."""
    check_installed()
    import xlsxwriter

    if len(table) > MAX_SHEET_ROWS:
        raise ValueError(
            f"A sheet holds at most {MAX_SHEET_ROWS:,} rows, and this result has {len(table):,}. Choose fewer with "
            "top, head or containing, or with top_k or a higher threshold; or write them all as CSV or Parquet."
        )
    with xlsxwriter.Workbook(file, {"constant_memory": True, "use_zip64": True}) as workbook:
        sheet = workbook.add_worksheet(type(table).__name__)
        bold = workbook.add_format({"bold": True, "bottom": 1})
        sample = table[:: len(table) // _ROWS_SAMPLED + 1]._columns()
        for column, (name, cells) in enumerate(sample.items()):
            style = workbook.add_format({"num_format": _number_format(cells)})
            sheet.set_column(column, column, _width(name, cells), style)
            _write_text(sheet, 0, column, name, bold)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(table), len(sample) - 1)

        row = 0
        for batch in table._batches():
            for values in zip(*map(_values, batch._columns().values()), strict=True):
                row += 1
                for column, value in enumerate(values):
                    _write_cell(sheet, row, column, value)


def _values(cells: ResultColumn) -> list[Any]:
    if isinstance(cells, Sets):
        return cells.texts()
    return cells.tolist() if isinstance(cells, np.ndarray) else cells.to_numpy().tolist()


def _write_cell(sheet: Any, row: int, column: int, value: Any) -> None:
    """A sheet has no infinity and no long integers, which are written as text, and no NaN, which is left empty."""
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif isinstance(value, float):
        if math.isfinite(value):
            sheet.write_number(row, column, value)
        elif math.isinf(value):
            _write_text(sheet, row, column, str(value))
    elif isinstance(value, int) and abs(value) < 10**_MAX_DIGITS:
        sheet.write_number(row, column, value)
    else:
        _write_text(sheet, row, column, str(value))


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> None:
    text = encodable(text)
    if len(text) > _MAX_CELL_CHARACTERS:
        raise ValueError(
            f"A cell holds at most {_MAX_CELL_CHARACTERS:,} characters, and row {row + 1:,} needs {len(text):,}. "
            "Shorten the labels with rename, or write CSV or Parquet."
        )
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter 3.2 takes this for its own markup, and copies it into the file unescaped. In pieces it is escaped.
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:], *style)
    else:
        sheet.write_string(row, column, text, *style)


def _number_format(cells: ResultColumn) -> str:
    if not isinstance(cells, np.ndarray):
        return "General"
    finite = cells[np.isfinite(cells)]
    if cells.dtype.kind == "f" and np.all((finite >= 0) & (finite <= 1)):
        return _FRACTION_FORMAT
    return _WHOLE_FORMAT if np.array_equal(finite, finite.round()) else _DECIMAL_FORMAT


def _width(name: str, cells: ResultColumn) -> int:
    widest = _NUMBER_WIDTH if isinstance(cells, np.ndarray) else max(map(len, cells.texts()), default=0)
    return min(max(widest + 1, len(name) + _FILTER_BUTTON_WIDTH), _WIDEST_COLUMN)
