"""JSON and JSON Lines, as tables: baskets, records, or an object that maps ids to baskets."""

import json
import os
import re
from itertools import chain
from typing import Any

import pyarrow as pa

from ufpm.core.collector import collector_paused
from ufpm.core.labels import shown
from ufpm.core.threads import allowed_threads
from ufpm.io.columns import Column, is_number, object_array
from ufpm.io.convert.tables import TypedTable, table_in_memory
from ufpm.io.errors import BadRow
from ufpm.io.options import Options

_NAME_OF_LINES = re.compile(r"\.(jsonl|ndjson)\b|^part-\d")  # Spark calls its lines part-00000.json
_SAMPLE_BYTES = 2**16
_HUGE_INTEGER = re.compile(rb"[:,\[]\s*-?\d{19}")  # which Arrow would round to a float


def open_json(content: bytes, name: str, options: Options) -> TypedTable | None:
    """The table in UTF-8 text whose lines end in a line feed, or None if it has no rows."""
    takes_scores = not options.columns and options.layout == "auto" and options.present is None
    return _regular_lines(content, takes_scores) or _any_json(content.decode(), name, takes_scores)


def _regular_lines(content: bytes, takes_scores: bool) -> TypedTable | None:
    """Lines that all have the plain types of the first ones, which Arrow parses with no Python object for a value."""
    import pyarrow.json

    if content.find(b"\n") + 1 == len(content):  # one line may be a whole document
        return None
    if content.startswith(b"["):  # Arrow takes only objects
        content = b'{"items":%b}\n' % content.rstrip().replace(b"\n", b'}\n{"items":')
    sample = content[: content.find(b"\n", _SAMPLE_BYTES) + 1 or None]
    if _HUGE_INTEGER.search(sample):
        return None
    reading = pyarrow.json.ReadOptions(use_threads=allowed_threads() > 1)
    try:
        first = pyarrow.json.read_json(pa.BufferReader(sample), reading)
        kinds = {field.name: _plain_type(field.type) for field in first.schema}
        if len(first) < 2 or not kinds or None in kinds.values():
            return None
        if takes_scores and all(is_number(kind) or kind in (pa.bool_(), pa.null()) for kind in kinds.values()):
            return None
        parsing = pyarrow.json.ParseOptions(pa.schema(kinds), unexpected_field_behavior="error")
        table = pyarrow.json.read_json(pa.BufferReader(content), reading, parsing)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None
    return table_in_memory({name: table[name] for name in table.column_names})


def _plain_type(kind: pa.DataType) -> pa.DataType | None:
    """The type of a value or a list of values, where a string stays one even if it looks like a time."""
    if pa.types.is_list(kind) and not pa.types.is_nested(kind.value_type):
        return pa.list_(_plain_type(kind.value_type))
    if pa.types.is_nested(kind):
        return None
    return pa.string() if pa.types.is_timestamp(kind) else kind


@collector_paused()
def _any_json(text: str, name: str, takes_scores: bool) -> TypedTable | None:
    """With `takes_scores`, records of nothing but numbers are labels with their probabilities."""
    rows = _json_values(text)
    is_lines = _NAME_OF_LINES.search(os.path.basename(name).lower())
    if len(rows) == 1 and (not is_lines or _is_rows(rows[0], dict)):
        rows = _json_rows(rows[0])
    if not rows:
        return None
    are_records = all(isinstance(row, dict) for row in rows)
    for position, row in enumerate([] if are_records else rows):
        if not isinstance(row, list | dict | None):
            raise BadRow(position, f"expected a list of labels or an object, but got {shown(row)}.")
    if not are_records or (takes_scores and _hold_only_numbers(rows)):
        return table_in_memory({"items": object_array(rows)})
    names = dict.fromkeys(name for row in rows for name in row)
    return table_in_memory({name: _json_column([row.get(name) for row in rows]) for name in names})


def _hold_only_numbers(records: list[dict[str, Any]]) -> bool:
    values = chain.from_iterable(map(dict.values, records))
    return set(map(type, values)) <= {int, float, bool, type(None)}


def _json_values(text: str) -> list[Any]:
    """The values that follow each other in a text, whether on one line each or indented."""
    decoder = json.JSONDecoder()
    next_value = re.compile(r"\S")
    values = []
    position = 0
    while start := next_value.search(text, position):
        try:
            value, position = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise BadRow(error.lineno - 1, f"it is not valid JSON ({error.msg}).", "") from None
        values.append(value)
    return values


def _json_rows(document: Any) -> list[Any]:
    if isinstance(document, list):
        return document if all(isinstance(row, list | dict | None) for row in document) else [document]
    if not isinstance(document, dict):
        return [document]
    collections: list[Any] = [value for value in document.values() if isinstance(value, list | dict)]
    tables = [value for value in collections if _is_rows(value)]
    if len(tables) == len(collections) == 1:  # as in {"count": 2, "transactions": [...]}
        return tables[0]
    if tables or _may_be_columns(collections):
        raise ValueError(
            f"its keys {shown(list(document))} could be ids, or the parts of a table. Load it yourself, and "
            "pass the items() of a dict of baskets, or a data frame."
        )
    if len(collections) == len(document):
        return [{"id": key, "items": basket} for key, basket in document.items()]
    return [document]


def _may_be_columns(collections: list[Any]) -> bool:
    """Whether the values of an object could be a table's columns, as pandas writes them, and not baskets."""
    if len(collections) < 2 or len(set(map(len, collections))) > 1:
        return False
    first = collections[0]
    if len(collections) < len(first):
        return True
    if isinstance(first, dict):  # whose keys are the index
        same_keys = all(set(other) == set(first) for other in collections if isinstance(other, dict))
        cells = chain.from_iterable(other.values() for other in collections if isinstance(other, dict))
        return same_keys and (all(map(str.isdigit, first)) or all(cell in (0, 1) for cell in cells))
    return all(cell in (0, 1) for cell in chain.from_iterable(collections))


def _is_rows(value: Any, kind: Any = list | dict) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, kind) for row in value)


def _json_column(values: list[Any]) -> Column:
    kinds = set(map(type, values)) - {type(None)}
    return pa.array(values) if kinds in ({str}, {bool}, {float}) else object_array(values)
