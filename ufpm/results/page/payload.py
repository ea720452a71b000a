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

        values = np.array(cells, np.float64)
        finite = values[np.isfinite(values)]
        is_whole = np.array_equal(finite, finite.round())
        is_interval_end = name in self._interval_ends
        if not is_whole:
            values = _rounded(values, _INTERVAL_BITS if is_interval_end else _VALUE_BITS)
        interval = self._outline.interval_of(name)
        return named | {
            "kind": "numbers",
            "values": self._add(values, "<f8"),
            "isWhole": is_whole,
            "isPercentage": name in explanations.PERCENTAGES,
            "isIntervalEnd": is_interval_end,
            "interval": interval,
            "showsInterval": any(end in self._outline.shown for end in interval),
        }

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


def _rounded(values: np.ndarray, n_bits: int) -> np.ndarray:
    """To the nearest float with so many bits of fraction."""
    n_dropped = _FRACTION_BITS - n_bits
    half = 1 << (n_dropped - 1)
    bits = (values.view(np.uint64) + half) >> n_dropped << n_dropped
    return np.where(np.isfinite(values), bits.view(np.float64), values)
