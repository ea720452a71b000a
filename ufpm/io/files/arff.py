"""Weka's ARFF files, as tables."""

import re
from typing import Any

import pyarrow as pa

from ufpm.core.labels import shown
from ufpm.io.convert.tables import TypedTable, table_in_memory
from ufpm.io.errors import BadRow
from ufpm.io.options import Options
from ufpm.io.values import cell_number

_WEIGHT = "{weight}"  # no attribute has this name unless it is quoted
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[{{}}]|[^\s,{{}}%]+")
_SYNTAX = re.compile("['\"{%\t]")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_NUMERIC = ("numeric", "real", "integer")

Attribute = tuple[str, str | list[str]]
"""A name, and a type or the possible values."""


def open_arff(text: str, options: Options) -> TypedTable | None:
    """The table, or None if it has no rows. An attribute with one possible value is a boolean."""
    attributes: list[Attribute] = []
    rows = []
    weights = []
    in_data = False
    for number, line in enumerate(text.split("\n")):
        try:
            if not in_data:
                in_data = line.lstrip().lower().startswith("@data")
                if line.lstrip().lower().startswith("@attribute"):
                    attributes.append(_attribute(line))
            elif line.strip() and not line.lstrip().startswith("%"):
                cells, weight = _cells(line, attributes)
                rows.append(list(map(_value, cells, attributes)))
                weights.append(weight)
        except (ValueError, IndexError) as error:
            raise BadRow(number, f"it is not valid ARFF ({error}).", line) from None
    if not in_data:
        raise ValueError("it is not valid ARFF, for it has no @data line.")
    if not rows:
        return None
    values = zip(*rows, strict=True)
    columns = {name: _column(own, kind, options) for (name, kind), own in zip(attributes, values, strict=True)}
    if set(weights) == {1}:
        return table_in_memory(columns)
    return table_in_memory(columns | {_WEIGHT: pa.array(weights)})._replace(weight_column=_WEIGHT)


def _tokens(line: str) -> list[str]:
    """The values and braces of a line, up to any comment. Commas, spaces and tabs all part them."""
    return [token for token in _TOKEN.findall(line) if not token.startswith("%")]


def _unquoted(token: str) -> str:
    if token[:1] not in ("'", '"'):
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _attribute(line: str) -> Attribute:
    _, name, kind, *rest = _tokens(line)
    if kind == "{":
        inside = line.rpartition("{")[2].partition("}")[0]
        is_plain = "," in inside and not _SYNTAX.search(inside)  # then a value may hold spaces
        values = inside.split(",") if is_plain else rest[: rest.index("}")]
        return _unquoted(name), [_unquoted(value.strip()) for value in values]
    kind = kind.lower().partition("[")[0]
    if kind not in (*_NUMERIC, "string", "date"):
        raise ValueError(f"the type {kind!r} is not one of numbers, categories, strings or dates")
    return _unquoted(name), kind


def _cells(line: str, attributes: list[Attribute]) -> tuple[list[str], float]:
    """A dense or sparse row's cell for each attribute, and its weight."""
    if not _SYNTAX.search(line) and line.count(",") == len(attributes) - 1:
        return [cell.strip() for cell in line.split(",")], 1.0
    tokens = _tokens(line)
    weight = 1.0
    if tokens[-3:-2] == ["{"] and tokens[-1] == "}":
        weight = float(tokens[-2])
        del tokens[-3:]
    if tokens[0] == "{":
        cells = [_left_out(kind) for _, kind in attributes]
        for position, cell in zip(tokens[1:-1:2], tokens[2:-1:2], strict=True):
            cells[int(position)] = cell
        return cells, weight
    if len(tokens) != len(attributes):
        raise ValueError(f"expected {len(attributes)} values, but got {len(tokens)}")
    return tokens, weight


def _left_out(kind: str | list[str]) -> str:
    """The cell that a sparse row does not write."""
    if isinstance(kind, list):
        return repr(kind[0]) if len(kind) > 1 else "?"
    return "0" if kind in _NUMERIC else "?"


def _value(cell: str, attribute: Attribute) -> Any:
    name, kind = attribute
    if cell in ("?", ""):
        return None
    value = _unquoted(cell)
    if isinstance(kind, list) and value not in kind:
        raise ValueError(f"{shown(value)} is not among the values of {name!r}")
    return float(value) if kind in _NUMERIC else value


def _column(values: tuple[Any, ...], kind: str | list[str], options: Options) -> pa.Array:
    if isinstance(kind, list) and len(kind) == 1 and options.present is None:
        return pa.array([value is not None for value in values])
    if isinstance(kind, list) and options.layout == "matrix" and options.present is None:
        numbers = {category: cell_number(category) for category in kind}
        if None not in numbers.values():
            return pa.array([numbers.get(value) for value in values], pa.float64())
    return pa.array(values, pa.string()).dictionary_encode() if isinstance(kind, list) else pa.array(values)
