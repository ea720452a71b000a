"""Formats that a library reads whole: JSON, ARFF and workbooks."""

import csv
import io
import json
import re
from collections.abc import Sequence
from itertools import chain
from typing import Any

import pyarrow as pa

from ufpm.core.collector import collector_paused
from ufpm.io import lines
from ufpm.io.columns import Column, Columns, object_array
from ufpm.io.errors import BadRow, LayoutError, about, shown
from ufpm.io.long import column_of_baskets
from ufpm.io.options import Options, as_several
from ufpm.io.sources import InputFile
from ufpm.io.typed_files import TypedFile
from ufpm.io.values import cell_number, is_probability

_ARFF_ATTRIBUTE = re.compile(r"(?im)^[ \t]*(@attribute\s.*?(?:\}|\s(?:numeric|real|integer|string)))[ \t]*(%.*)?$")
_ARFF_DATE = re.compile(r"(?im)^([ \t]*@attribute\s+(?:'.*?'|\".*?\"|\S+)\s+)date\b.*$")


def _text(source: InputFile, options: Options) -> str:
    content = b"".join(source.chunks(options.encoding))
    with about(source.name):
        return lines.clean(content).decode()


def _whole(name: str, table: Columns) -> TypedFile:
    baskets = [column for column, values in table.items() if column_of_baskets(values)]
    return TypedFile(name, list(table), baskets, [], lambda names: iter([{name: table[name] for name in names}]))


@collector_paused()
def open_json(source: InputFile, options: Options) -> TypedFile | None:
    """JSON or JSON Lines: baskets, records, or an object that maps ids to baskets. None if it has no rows."""
    values = _json_values(_text(source, options), source.name)
    rows = values
    is_lines = bool(re.search(r"\.(jsonl|ndjson)\b", source.name.lower()))
    if len(values) == 1 and (not is_lines or _is_records(values[0])):
        rows = _json_rows(values[0], source.name)
    if not rows:
        return None
    if not all(isinstance(row, dict) for row in rows):
        with about(source.name):
            for position, row in enumerate(rows):
                if not isinstance(row, list | dict | None):
                    raise BadRow(position, f"expected a list of labels or an object, but got {shown(row)}.")
        return _whole(source.name, {"items": object_array(rows)})
    if not options.columns and options.layout == "auto" and _hold_only_numbers(rows):
        return _whole(source.name, {"items": object_array(rows)})
    names = dict.fromkeys(name for row in rows for name in row)
    return _whole(source.name, {name: _json_column([row.get(name) for row in rows]) for name in names})


def _hold_only_numbers(records: list[dict[str, Any]]) -> bool:
    values = chain.from_iterable(map(dict.values, records))
    return set(map(type, values)) <= {int, float, bool, type(None)}


def _json_values(text: str, name: str) -> list[Any]:
    """The values that follow each other in a text, whether on one line each or indented."""
    decoder = json.JSONDecoder()
    next_value = re.compile(r"\S")
    values = []
    position = 0
    while start := next_value.search(text, position):
        try:
            value, position = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise ValueError(f"{name}, line {error.lineno}: it is not valid JSON ({error.msg}).") from None
        values.append(value)
    return values


def _json_rows(document: Any, name: str) -> list[Any]:
    if isinstance(document, list):
        return document if all(isinstance(row, list | dict | None) for row in document) else [document]
    if not isinstance(document, dict):
        return [document]
    collections: list[Any] = [value for value in document.values() if isinstance(value, list | dict)]
    tables = [value for value in collections if _is_rows(value)]
    if len(tables) == len(collections) == 1:  # as in {"count": 2, "transactions": [...]}
        return tables[0]
    lengths = set(map(len, collections))
    if tables or (len(lengths) == 1 and 1 < len(collections) < min(lengths)):
        raise ValueError(
            f"{name}: its keys {shown(list(document))} could be ids, or the parts of a table. Load it yourself, and "
            "pass the items() of a dict of baskets, or a data frame."
        )
    if len(collections) == len(document):
        return [{"id": key, "items": basket} for key, basket in document.items()]
    return [document]


def _is_rows(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, list | dict) for row in value)


def _is_records(value: Any) -> bool:
    return _is_rows(value) and all(isinstance(row, dict) for row in value)


def _json_column(values: list[Any]) -> Column:
    kinds = set(map(type, values)) - {type(None)}
    return pa.array(values) if kinds in ({str}, {bool}, {float}) else object_array(values)


def open_arff(source: InputFile, options: Options) -> TypedFile | None:
    """Weka's format, as a table of categories. An attribute with one possible value is a boolean."""
    # SciPy's reader takes no sparse rows, strings, double-quoted names or accents, so this is the copy of liac-arff
    # that scikit-learn keeps for fetch_openml.
    from sklearn.externals import _arff

    text = _ARFF_DATE.sub(r"\1string", _ARFF_ATTRIBUTE.sub(r"\1", _text(source, options)))
    try:
        document = _arff.loads(text.replace("\t", " "))
    except _arff.ArffException as error:
        raise ValueError(f"{source.name} is not valid ARFF: {error}") from None
    if not document["data"]:
        return None
    table = {}
    for (name, kind), values in zip(document["attributes"], zip(*document["data"], strict=True), strict=True):
        if isinstance(kind, list) and len(kind) == 1:
            table[name] = pa.array([value is not None for value in values])
        elif isinstance(kind, list) and options.layout == "matrix" and all(map(is_probability, kind)):
            numbers = {category: cell_number(category) for category in kind}
            table[name] = pa.array([numbers.get(value) for value in values], pa.float64())
        else:
            table[name] = pa.array(values)
    return _whole(source.name, table)


def sheets_as_text(source: InputFile, options: Options) -> list[InputFile]:
    """A workbook's sheets as lines of cells between tabs, a line for each row."""
    try:
        import python_calamine
    except ImportError:
        raise ImportError(f'{source.name} is a workbook. In a clone of ufpm: pip install ".[excel]"') from None
    with source.open() as data:
        content = io.BytesIO(data.read())
    try:
        workbook = python_calamine.CalamineWorkbook.from_filelike(content)
        names = [_sheet_name(sheet, workbook.sheet_names, source.name) for sheet in as_several(options.sheet)]
        sheets = {
            name: workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in names or workbook.sheet_names
        }
    except python_calamine.CalamineError as error:
        raise ValueError(
            f"{source.name} is an archive, or a workbook that is damaged or locked ({error}). Of archives, only .gz, "
            ".bz2, .zst and .lz4 are read without unpacking."
        ) from None
    filled = [name for name, rows in sheets.items() if rows]
    if len(filled) > 1 and not names:
        choices: list[Any] = [filled[0], filled, *filled[1:]]
        if sheets[filled[0]][0] == sheets[filled[1]][0]:
            choices.insert(0, choices.pop(1))
        raise LayoutError(f"{source.name} has the sheets {shown(filled)}.", [{"sheet": choice} for choice in choices])
    return [InputFile(f"{source.name}, sheet {name}", _as_text(sheets[name])) for name in filled]


def _sheet_name(sheet: Any, names: list[str], file: str) -> str:
    if str(sheet) in names:
        return str(sheet)
    if isinstance(sheet, int) and 0 <= sheet < len(names):
        return names[sheet]
    raise ValueError(f"{file}: sheet={sheet!r} must name one of the sheets {shown(names)}.")


def _as_text(rows: Sequence[Sequence[Any]]) -> bytes:
    margin = min(next((at for at, cell in enumerate(row) if cell != ""), len(row)) for row in rows)
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(map(_cell_text, row[margin:]) for row in rows)
    return text.getvalue().encode()


def _cell_text(cell: Any) -> str:
    """A workbook holds integers as floats."""
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else repr(cell)
    return re.sub(r"[\t\r\n]+", " ", str(cell))
