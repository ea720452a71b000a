"""Tables of categories and numbers, whose cells become items such as ``colour=red`` and ``age=[25, 45)``."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from numbers import Integral, Number
from typing import Any

import numpy as np
import pyarrow as pa

from ufpm.core.labels import as_text, shown
from ufpm.core.validation import Allowed, check, whole
from ufpm.io.columns import Column, as_list, encode_column, is_number, relabel, to_arrow
from ufpm.io.convert.casting import check_not_numbers
from ufpm.io.convert.entries import row_by_row, tidy
from ufpm.io.convert.tables import column_of_baskets
from ufpm.io.options import BINS, DEFAULT_BINS
from ufpm.io.transactions import Transactions
from ufpm.io.values import as_floats, is_missing

Edges = list[float]


def _is_count_or_edges(bins: Any) -> bool:
    if bins is None or whole().accepts(bins):
        return True
    if np.ndim(bins) != 1 or len(bins) == 0:
        return False
    edges = as_floats(list(bins))
    return not np.isnan(edges).any() and bool((edges[1:] > edges[:-1]).all())


_COLUMN_BINS = Allowed(_is_count_or_edges, "a number of ranges, rising edges, or None for a category of each value")


def check_bins(bins: Any, table: Mapping[Any, Column]) -> None:
    check("bins", bins, BINS)
    if isinstance(bins, Mapping):
        for name, own in bins.items():
            if name not in table:
                raise ValueError(f"bins names {name!r}, which is not among the columns {shown(list(table))}.")
            check(f"bins[{name!r}]", own, _COLUMN_BINS)


def from_categories(table: Mapping[Any, Column], bins: Any) -> Transactions:
    """A transaction for each row."""
    if not table:
        raise ValueError("The table has no columns left to make items of.")
    check_bins(bins, table)

    labelled = []
    edges_used: dict[Any, Edges | None] = {}
    for name, column in table.items():
        if column_of_baskets(column):
            raise ValueError(f"Column {shown(name)} holds whole baskets. Pass it alone, or leave it out with drop=.")
        own_codes, distinct = encode_column(column)
        numbers = column_numbers(distinct)
        own_bins = bins.get(name, DEFAULT_BINS) if isinstance(bins, Mapping) else bins
        if is_categorical(column) and not (isinstance(bins, Mapping) and name in bins):
            own_bins = None
        if numbers is None and own_bins is not None and not is_categorical(column):
            check_not_numbers(own_codes, as_list(distinct), name, f"pass bins={{{name!r}: None}}")
        edges = None if numbers is None else choose_edges(numbers, np.bincount(own_codes), own_bins)
        if numbers is not None:
            edges_used[name] = edges
        if numbers is None or edges is None:
            own_labels = category_labels(name, distinct, are_numbers=numbers is not None)
        else:
            ranges, own_labels = range_labels(name, numbers, edges)
            own_codes = ranges[own_codes]
        labelled.append(relabel(own_codes, own_labels))
    return replace(tidy(row_by_row(labelled)), bins=edges_used)


def is_categorical(column: Column) -> bool:
    return not isinstance(column, np.ndarray) and pa.types.is_dictionary(column.type)


def _values(distinct: Column) -> list[Any]:
    """The values, with None for those that are missing."""
    if not isinstance(distinct, np.ndarray) and str(distinct.type) in ("float", "halffloat"):
        distinct = as_floats(np.asarray(distinct))
    return [None if is_missing(value) else value for value in as_list(distinct)]


def column_numbers(distinct: Column) -> np.ndarray | None:
    """The values as floats, with NaN for those that are missing. None unless there are numbers and nothing else."""
    if isinstance(distinct, np.ndarray) or not is_number(distinct.type):
        values = _values(distinct)
        kinds = {type(value) for value in values if value is not None}
        if not all(issubclass(kind, Number) and kind is not bool for kind in kinds):
            return None
        numbers = as_floats(values)
    else:
        numbers = as_floats(np.asarray(distinct))
    return None if np.isnan(numbers).all() else numbers


def category_labels(name: Any, distinct: Column, are_numbers: bool) -> list[str | None]:
    """The label of each value of a column that is not cut. None is no item."""
    if are_numbers:
        return [None if value is None else f"{name}={written(value)}" for value in _values(distinct)]
    return [_category_label(name, value) for value in _values(distinct)]


def _category_label(name: Any, value: Any) -> str | None:
    if isinstance(value, bool | np.bool_):
        return str(name) if value else None
    text = "" if value is None else as_text(value)
    return f"{name}={text}" if text else None


def choose_edges(numbers: np.ndarray, counts: np.ndarray, bins: Any) -> Edges | None:
    """Where to cut distinct numbers that occur so often. None if each is a category of its own."""
    if not isinstance(bins, Integral):
        return None if bins is None else as_floats(list(bins)).tolist()
    present = ~np.isnan(numbers)
    return _quantiles(numbers[present], counts[present], int(bins)) if present.sum() > int(bins) else None


def range_labels(name: Any, numbers: np.ndarray, edges: Edges) -> tuple[np.ndarray, list[str | None]]:
    """The range of each number, and the label of each range that has one. Missing numbers have the label None."""
    # The outer ranges are open, so that no value of new data is left without one.
    bounds = np.unique([-np.inf, *edges, np.inf])
    names = [f"{name}=[{written(low)}, {written(high)})" for low, high in pairwise(bounds)]
    labels: list[str | None] = [*names, None]
    ranges = np.where(np.isnan(numbers), len(names), np.searchsorted(bounds[1:-1], numbers, side="right"))
    codes, used = encode_column(to_arrow(ranges))
    return codes, [labels[position] for position in as_list(used)]


def _quantiles(numbers: np.ndarray, counts: np.ndarray, n_ranges: int) -> Edges:
    """Edges that share the rows out about equally. Each is a value of the data, so that the labels read well."""
    order = np.argsort(numbers)
    rows_up_to = np.cumsum(counts[order])
    wanted = np.arange(1, n_ranges) * rows_up_to[-1] // n_ranges
    positions = np.searchsorted(rows_up_to, wanted, side="right")
    positions = np.unique(np.maximum(positions, 1))  # an edge at the lowest value would part nothing
    return np.unique([-np.inf, *numbers[order][positions], np.inf]).tolist()


def written(number: Any) -> str:
    """A number as a label shows it."""
    if isinstance(number, Integral):
        return str(number)
    return repr(float(number)).removesuffix(".0")
