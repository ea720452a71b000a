"""Conditions on the columns of a table, such as ``age > 30``, and the rows that meet them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from ufpm.core.labels import as_text, label_array, shown
from ufpm.core.rows import offsets
from ufpm.io.columns import Column, as_list, encode_column
from ufpm.io.convert.categories import column_numbers, written
from ufpm.io.transactions import Transactions
from ufpm.io.values import as_floats, is_missing

Table = Mapping[Any, Column]
"""Equally long columns, by name."""

# A column of booleans becomes one of numbers in an array, a database or a file, and may come back so.
_OTHER_SPELLING = {"True": "1", "False": "0", "1": "True", "0": "False"}


class Condition(NamedTuple):
    column: Any
    relation: str
    value: str

    def __str__(self) -> str:
        return f"{self.column} {self.relation} {self.value}"

    @property
    def label(self) -> str:
        """As an item. A category is spelled as `Transactions.from_table` spells it."""
        return f"{self.column}={self.value}" if self.relation == "=" else str(self)


class CutColumn(NamedTuple):
    """A column of numbers, with a condition for each side of each of its rising cuts."""

    name: Any
    cuts: np.ndarray

    @property
    def conditions(self) -> list[Condition]:
        return [Condition(self.name, relation, written(cut)) for cut in self.cuts for relation in "≤>"]

    def met(self, column: Column) -> np.ndarray:
        """A row for each cut, with the position in `conditions` of the side that each cell is on, or -1."""
        numbers = numbers_in(self.name, column)
        sides = 2 * np.arange(len(self.cuts), dtype=np.int32)[:, np.newaxis] + (numbers > self.cuts[:, np.newaxis])
        sides[:, np.isnan(numbers)] = -1
        return sides


class CategoryColumn(NamedTuple):
    """A column with a condition for each of some of its values."""

    name: Any
    values: list[str]

    @property
    def conditions(self) -> list[Condition]:
        return [Condition(self.name, "=", value) for value in self.values]

    def met(self, column: Column) -> np.ndarray:
        """One row, with the position in `conditions` of each cell's value, or -1."""
        codes, texts = category_texts(column)
        position_of = {value: position for position, value in enumerate(self.values)}
        if position_of.keys() <= _OTHER_SPELLING.keys():
            position_of = {_OTHER_SPELLING[value]: position for value, position in position_of.items()} | position_of
        positions = np.array([-1 if text is None else position_of.get(text, -1) for text in texts], np.int32)
        return positions[codes][np.newaxis]


def columns_named(table: Table, names: list[Any]) -> Table:
    """The columns that were fitted, of a later table."""
    if absent := [name for name in names if name not in table]:
        raise ValueError(f"The table lacks the columns {shown(absent)}, which it had when it was fitted.")
    return {name: table[name] for name in names}


def numbers_in(name: Any, column: Column) -> np.ndarray:
    """A column that was fitted as numbers, with NaN for a missing cell."""
    numbers = column_numbers(column)
    if numbers is not None:
        return numbers
    _, texts = category_texts(column)
    if any(texts):
        raise ValueError(f"Column {shown(name)} was fitted as numbers, but now holds text or other values.")
    return np.full(len(column), np.nan)


def category_texts(column: Column) -> tuple[np.ndarray, list[str | None]]:
    """Each cell's position among the distinct values, and those as text, with None for a missing one."""
    codes, distinct = encode_column(column)
    return codes, [_category_text(value) for value in as_list(distinct)]


def _category_text(value: Any) -> str | None:
    if is_missing(value):
        return None
    if isinstance(value, Real) and not isinstance(value, bool):  # one missing cell turns a column of 1s into 1.0s
        return written(as_floats([value])[0] if isinstance(value, np.floating) else value)
    return as_text(value) or None


@dataclass(frozen=True, eq=False)
class Conditions:
    """What was learned from a table. A condition's position in `each` is its label in the transactions."""

    columns: list[CutColumn | CategoryColumn]
    n_possible: int
    """Among how many conditions these were chosen with the target's help."""
    passed_over: list[Any]
    """The names of the columns of ids or free text."""

    @cached_property
    def each(self) -> list[Condition]:
        return [condition for column in self.columns for condition in column.conditions]

    @property
    def labels(self) -> np.ndarray:
        return label_array([condition.label for condition in self.each])

    @property
    def exclusive(self) -> list[list[int]]:
        """Groups of which a conjunction needs at most one: a column's categories, or its bounds on one side."""
        groups: dict[tuple[Any, str], list[int]] = {}
        for position, condition in enumerate(self.each):
            groups.setdefault((condition.column, condition.relation), []).append(position)
        return list(groups.values())

    def transactions(self, table: Table) -> Transactions:
        """The conditions that each row meets."""
        table = columns_named(table, [column.name for column in self.columns])
        slots = []
        n_before = 0
        for column in self.columns:
            met = column.met(table[column.name])
            slots.append(np.where(met < 0, met, met + n_before))
            n_before += len(column.conditions)
        items = np.concatenate(slots).T
        is_met = items >= 0
        return Transactions(offsets(is_met.sum(axis=1)), items[is_met], None, np.arange(n_before))

    def phrase(self, positions: Iterable[int]) -> str:
        """A conjunction as a person would write it, such as ``33 < age ≤ 47 and town = c``."""
        parts = []
        for _, own in groupby((self.each[position] for position in sorted(positions)), lambda each: each.column):
            match sorted(own, key=lambda condition: condition.relation):
                case [Condition(_, ">", low), Condition(name, "≤", high)]:
                    parts.append(f"{low} < {name} ≤ {high}")
                case others:
                    parts += map(str, others)
        return " and ".join(parts)
