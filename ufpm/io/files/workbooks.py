"""A workbook's sheets, as text."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from ufpm.core.labels import shown
from ufpm.io.errors import LayoutError
from ufpm.io.files.sources import InputFile
from ufpm.io.options import Options, as_several

# A formula that has no value, or an empty one that is not a string, in the XML of an .xlsx sheet.
_UNCALCULATED = re.compile(
    rb'<c r="([A-Z]+)(\d+)"(?![^>]*t="str")[^>]*><f\b[^>]*?(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)


def sheets_as_text(source: InputFile, options: Options) -> list[InputFile]:
    """A workbook's sheets as lines of cells between tabs, a line for each row."""
    try:
        import python_calamine
    except ImportError:
        raise ImportError(f'{source.name} is a workbook. In a clone of ufpm: pip install ".[excel]"') from None
    with source.open() as data:
        content = data.read()
    sheets = {}
    try:
        workbook = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = [_sheet_name(sheet, workbook.sheet_names, source.name) for sheet in as_several(options.sheet)]
        for name in names or workbook.sheet_names:
            try:
                sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
                merged = sheet.merged_cell_ranges
            except python_calamine.MergedCellsNotSupported:  # in .ods
                sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
                merged = []
            rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            sheets[name] = [list(map(_cell_text, row)) for row in rows]
            _mark_uncalculated(sheets[name], content, name)
            _fill_merged(sheets[name], merged)
    except python_calamine.CalamineError as error:
        raise ValueError(
            f"{source.name} is an archive, or a workbook that is damaged or locked ({error}). Of archives, only .gz, "
            ".bz2, .zst and .lz4 are read without unpacking."
        ) from None
    filled = [name for name, rows in sheets.items() if rows]
    if len(filled) > 1 and not names:
        are_parts = sheets[filled[0]][0] == sheets[filled[1]][0]  # of one table, since they have the same header
        choices = [filled, *filled] if are_parts else [filled[0], filled, *filled[1:]]
        raise LayoutError(f"{source.name} has the sheets {shown(filled)}.", [{"sheet": choice} for choice in choices])
    return [InputFile(f"{source.name}, sheet {name}", _as_text(sheets[name])) for name in filled]


def _sheet_name(sheet: Any, names: list[str], file: str) -> str:
    if str(sheet) in names:
        return str(sheet)
    if isinstance(sheet, int) and 0 <= sheet < len(names):
        return names[sheet]
    raise ValueError(f"{file}: sheet={sheet!r} must name one of the sheets {shown(names)}.")


def _cell_text(cell: Any) -> str:
    if isinstance(cell, float):  # a workbook holds integers as floats
        return str(int(cell)) if cell.is_integer() else repr(cell)
    return re.sub(r"[\t\r\n]+", " ", str(getattr(cell, "value", cell)))  # an error's value is its text


def _fill_merged(rows: list[list[str]], merged: list[Any]) -> None:
    """Repeat the value of a merged cell in each of its rows. Across columns it is a title, and stays one cell."""
    for (top, left), (bottom, _) in merged:
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]


def _mark_uncalculated(rows: list[list[str]], content: bytes, sheet: str) -> None:
    """Programs that write formulas seldom calculate them, and Calamine gives such cells as empty."""
    for letters, number in _uncalculated(content, sheet):
        n_columns = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
        rows += [[] for _ in range(int(number) - len(rows))]
        row = rows[int(number) - 1]
        row += [""] * (n_columns - len(row))
        row[n_columns - 1] = "#UNCALCULATED!"


def _uncalculated(content: bytes, sheet: str) -> Iterator[tuple[bytes, bytes]]:
    if not content.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return
        sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        own = next(element.attrib for element in sheets if element.get("name") == sheet)
        link = next(value for name, value in own.items() if name.endswith("}id"))
        for element in ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels")):
            if element.get("Id") == link:
                path = "xl/" + element.attrib["Target"].removeprefix("/xl/")
                yield from _UNCALCULATED.findall(archive.read(path))


def _as_text(rows: list[list[str]]) -> bytes:
    margin = min(next((at for at, cell in enumerate(row) if cell), len(row)) for row in rows)
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(row[margin:] for row in rows)
    return text.getvalue().encode()
