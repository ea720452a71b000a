"""Learning a table's conditions against a target."""

from collections import defaultdict
from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np

from ufpm.core.labels import shown
from ufpm.io.columns import Column, as_list, encode_column
from ufpm.io.convert.casting import check_not_numbers
from ufpm.io.convert.categories import column_numbers, is_categorical
from ufpm.targets.conditions import CategoryColumn, Conditions, CutColumn, Table, category_texts
from ufpm.targets.cuts import Cut, best_cuts, possible_cuts

LEAST_AUTOMATIC_CUTS = 3
MOST_AUTOMATIC_CUTS = 7
MOST_CUTS_IN_ALL = 256  # every cut gives every row one more item
MOST_CATEGORIES = 1000  # of one column
LEAST_ROWS_TO_TELL_TEXT = 20
LEAST_ROWS_TO_TELL_IDS = 200
WIDEST_ID_SPACING = 10  # measurements that lie this close together would repeat a value among so many rows

# Only the encoder has `bins`, and neither an array nor a Spark DataFrame has a categorical type.
_FOR_CATEGORIES = "make it categorical or put a letter before each"


def learn_conditions(table: Table, targets: np.ndarray, weights: np.ndarray, bins: Any = "auto") -> Conditions:
    """`targets` has a row for each measure of the target, such as each class. A weight is a number of rows."""
    counted = weights > 0
    weights = weights[counted]
    targets = _standardised(targets[:, counted], weights)

    categories: dict[Any, list[str]] = {}
    cuts: dict[Any, list[Cut]] = {}
    passed_over = []
    n_possible = 0
    for name, column in table.items():
        own_bins = _own_bins(bins, name, column)
        numbers = None if own_bins is None else column_numbers(column)
        if numbers is None and own_bins is not None and not is_categorical(column):
            codes, distinct = encode_column(column)
            check_not_numbers(codes, as_list(distinct), name, _FOR_CATEGORIES)
        if numbers is None or (_is_automatic(own_bins) and _is_flag(numbers[counted])):
            values = _frequent_values(column, counted, weights)
            if values is None:
                passed_over.append(name)
            else:
                categories[name] = values
                n_possible += len(values)
        elif _is_automatic(own_bins) and _are_ids(numbers[counted]):
            passed_over.append(name)
        else:
            cuts[name], n_possible_cuts = _column_cuts(numbers[counted], targets, weights, own_bins)
            n_possible += 2 * n_possible_cuts

    cuts |= _within_budget({name: cuts[name] for name in cuts if _is_automatic(_own_bins(bins, name, table[name]))})
    columns = _in_table_order(table, categories, cuts)
    if not columns:
        reason = f" These hold ids or free text: {shown(passed_over)}." if passed_over else ""
        raise ValueError(f"No column of the table has categories that recur or numbers that vary.{reason}")
    return Conditions(columns, n_possible, passed_over)


def _is_automatic(bins: Any) -> bool:
    return isinstance(bins, str)


def _own_bins(bins: Any, name: Any, column: Column) -> Any:
    if isinstance(bins, Mapping) and name in bins:
        return bins[name]
    if is_categorical(column):
        return None
    return "auto" if isinstance(bins, Mapping) else bins


def _standardised(targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    centred = targets - np.average(targets, axis=1, weights=weights, keepdims=True)
    centred /= np.abs(centred).max() or 1  # so that no square overflows or vanishes
    variance = np.average(np.square(centred).sum(axis=0), weights=weights)
    return centred / np.sqrt(variance or 1)


def _is_flag(numbers: np.ndarray) -> bool:
    """Whether there are at most two values, which read better as ``smoker = 1`` than as ``smoker > 0``."""
    present = numbers[~np.isnan(numbers)]
    is_extreme = (present == present.min(initial=np.inf)) | (present == present.max(initial=-np.inf))
    return bool(is_extreme.all())


def _are_ids(numbers: np.ndarray) -> bool:
    """Whether they number the rows: many whole numbers that lie close together, of which no two are equal."""
    numbers = numbers[~np.isnan(numbers)]
    if len(numbers) < LEAST_ROWS_TO_TELL_IDS or not np.isfinite(numbers).all() or (numbers % 1).any():
        return False
    lie_close = len(numbers) - 1 <= np.ptp(numbers) <= WIDEST_ID_SPACING * len(numbers)
    return bool(lie_close and np.diff(np.sort(numbers)).all())


def _frequent_values(column: Column, counted: np.ndarray, weights: np.ndarray) -> list[str] | None:
    """The values that get a condition. None for ids or free text, where most cells are like no other."""
    codes, texts = category_texts(column)
    n_cells: defaultdict[str, int] = defaultdict(int)
    weight_of: defaultdict[str, float] = defaultdict(float)
    sizes = np.bincount(codes[counted], minlength=len(texts))
    for text, size, weight in zip(texts, sizes, np.bincount(codes[counted], weights, len(texts)), strict=True):
        if text is not None and size:
            n_cells[text] += size
            weight_of[text] += weight
    n_filled = sum(n_cells.values())
    n_alone = sum(size == 1 for size in n_cells.values())
    if n_filled >= LEAST_ROWS_TO_TELL_TEXT and n_alone > n_filled / 2:
        return None
    return sorted(sorted(weight_of, key=lambda text: (-weight_of[text], text))[:MOST_CATEGORIES])


def _column_cuts(numbers: np.ndarray, targets: np.ndarray, weights: np.ndarray, bins: Any) -> tuple[list[Cut], int]:
    """The cuts, and among how many they were chosen."""
    if not _is_automatic(bins) and not isinstance(bins, Integral):
        given = [Cut(float(edge), np.inf) for edge in bins if np.isfinite(edge)]
        return given, len(given)
    present = ~np.isnan(numbers)
    possible = possible_cuts(numbers[present], weights[present])
    least, most = (LEAST_AUTOMATIC_CUTS, MOST_AUTOMATIC_CUTS) if _is_automatic(bins) else (bins - 1, bins - 1)
    return best_cuts(numbers[present], possible, targets[:, present], weights[present], least, most), len(possible)


def _within_budget(cuts: dict[Any, list[Cut]]) -> dict[Any, list[Cut]]:
    """The cuts that show the largest steps. Any room that is left goes to each column's first cuts."""
    ranked = []
    for number, (name, own) in enumerate(cuts.items()):
        for turn, cut in enumerate(own):
            priority = -cut.gain if cut.is_step else turn
            ranked.append((priority, number, turn, name))
    kept: dict[Any, list[Cut]] = {name: [] for name in cuts}
    for _, _, turn, name in sorted(ranked)[:MOST_CUTS_IN_ALL]:
        kept[name].append(cuts[name][turn])
    return kept


def _in_table_order(
    table: Table, categories: dict[Any, list[str]], cuts: dict[Any, list[Cut]]
) -> list[CutColumn | CategoryColumn]:
    columns: list[CutColumn | CategoryColumn] = []
    for name in table:
        if categories.get(name):
            columns.append(CategoryColumn(name, categories[name]))
        elif cuts.get(name):
            columns.append(CutColumn(name, np.sort([cut.value for cut in cuts[name]])))
    return columns
