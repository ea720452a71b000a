"""The rows of a page in the form that scripts/data.js reads: a description in JSON, and arrays of bytes."""

from string import Formatter
from typing import Any

import numpy as np

from ufpm.core.lines import csv_cell, quoted
from ufpm.results.page import explanations
from ufpm.results.page.outline import Outline
from ufpm.results.sets import Categories, ResultColumn, Sets

# Of a float's 52 bits of fraction, the page keeps only what it can show, since the others would not compress.
_VALUE_BITS = 24  # for the six digits of the CSV file
_INTERVAL_BITS = 16  # for the four digits of an interval's ends
_FRACTION_BITS = 52


class Payload:
    """`description` refers to each array by its place in `arrays`. Neither has a label that no row holds."""

    def __init__(self, outline: Outline) -> None:
        self.arrays = bytearray()
        self._outline = outline
        self._sets = {name: cells for name, cells in outline.columns.items() if isinstance(cells, Sets)}
        self._interval_ends = {end for name in outline.columns for end in outline.interval_of(name)}

        labels = next(iter(self._sets.values())).labels if self._sets else np.empty(0)
        self._is_held = np.zeros(len(labels), bool)
        for sets in self._sets.values():
            self._is_held[sets.items] = True
        self.labels = [str(label) for label in labels[self._is_held].tolist()]

        columns = dict(outline.columns)
        if self._sets:
            columns.setdefault("length", np.diff([sets.indptr for sets in self._sets.values()]).sum(axis=0))
        self._numbers = {name: cells for name, cells in columns.items() if isinstance(cells, np.ndarray)}
        self._places: dict[str, dict[str, int]] = {}  # of the columns of numbers that have been stored
        # A row is named by its sets, or else by its first text, such as a subgroup's conditions. Names come first.
        texts = [name for name in outline.shown if isinstance(columns[name], Categories)]
        self._naming = list(self._sets) or texts[:1]
        others = [name for name in outline.shown if name not in self._naming and name not in self._interval_ends]
        self.shown = self._naming + others
        usual_meanings = explanations.MEANINGS if self._sets else explanations.CONDITION_MEANINGS
        self.meanings = {**usual_meanings, **outline.meanings}
        self.description = {
            "noun": outline.noun,
            "labels": self.labels,
            "csvLabels": {position: quoted(text) for position, text in enumerate(self.labels) if quoted(text) != text},
            "columns": [self._column(name, cells) for name, cells in columns.items()],
            "shown": self.shown,
            "sortedBy": outline.sorted_by,
            "axes": list(outline.axes),
            "sentence": self._sentence(),
            "intervalName": outline.interval_name,
        }

    def _column(self, name: str, cells: ResultColumn) -> dict[str, Any]:
        named = {
            "name": name,
            "csvName": csv_cell(name),
            "heading": explanations.heading(name),
            "meaning": self.meanings.get(name, ""),
        }
        if isinstance(cells, Sets):
            items = (np.cumsum(self._is_held) - 1)[cells.items]
            lengths = np.diff(cells.indptr)
            return named | {"kind": "sets", "lengths": self._add(lengths, "<u4"), "items": self._add(items, "<u4")}
        if isinstance(cells, Categories):
            held, positions = np.unique(cells.positions, return_inverse=True)
            values = cells.values[held].tolist()
            texts = {"texts": list(map(str, values)), "csvTexts": list(map(csv_cell, values))}
            return named | texts | {"kind": "categories", "positions": self._add(positions, "<u4")}

        interval = self._outline.interval_of(name)
        return named | {
            "kind": "numbers",
            **self._stored(name),
            "isWhole": _is_whole(cells),
            "isPercentage": name in explanations.PERCENTAGES,
            "isIntervalEnd": name in self._interval_ends,
            "interval": interval,
            "showsInterval": any(end in self._outline.shown for end in interval),
        }

    def _stored(self, name: str) -> dict[str, Any]:
        """A column of numbers is an array over a divisor. So supports can use the array of the counts."""
        origin = self._outline.origin
        if name == "support" and origin and "count" in self._numbers:
            shares = self._numbers["count"] / origin.total_weight
            if np.array_equal(shares, self._numbers["support"]):  # not in a comparison, where each group has a total
                return self._stored("count") | {"divisor": origin.total_weight}

        if name not in self._places:
            values = np.array(self._numbers[name], np.float64)
            if not _is_whole(values):
                values = _rounded(values, _INTERVAL_BITS if name in self._interval_ends else _VALUE_BITS)
            self._places[name] = self._add(values, "<f8")
        return {"values": self._places[name], "divisor": 1}

    def _add(self, values: np.ndarray, dtype: str) -> dict[str, int]:
        """Store the first byte of every value, then the second, and so on: like bytes together compress well."""
        stored = np.ascontiguousarray(values, dtype)
        place = {"start": len(self.arrays), "length": len(stored)}
        self.arrays += stored.view(np.uint8).reshape(-1, stored.itemsize).T.tobytes()
        return place

    def _sentence(self) -> list[dict[str, str]]:
        """Each part is `words`, or names the column of a `cell` or an `interval`."""
        parts = []
        if self._outline.sentence:
            for words, name, aspect, _ in Formatter().parse(self._outline.sentence):
                parts.append({"words": words})
                if name:
                    parts.append({aspect or "cell": name})
            return parts

        for name in self._naming:
            parts += [{"words": " → " if parts else ""}, {"cell": name}]
        separator = ": " if parts else ""
        for name in self.shown:
            if name not in self._naming:
                parts += [{"words": f"{separator}{explanations.heading(name)} "}, {"cell": name}, {"interval": name}]
                separator = " · "
        return parts


def _is_whole(values: np.ndarray) -> bool:
    finite = values[np.isfinite(values)]
    return np.array_equal(finite, finite.round())


def _rounded(values: np.ndarray, n_bits: int) -> np.ndarray:
    """To the nearest float with so many bits of fraction."""
    n_dropped = _FRACTION_BITS - n_bits
    half = 1 << (n_dropped - 1)
    bits = (values.view(np.uint64) + half) >> n_dropped << n_dropped
    return np.where(np.isfinite(values), bits.view(np.float64), values)
