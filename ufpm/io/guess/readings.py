"""The ways in which surveyed rows could be read, likeliest first."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ufpm.core.labels import encode
from ufpm.io.guess import thresholds
from ufpm.io.guess.judge import merit_of_columns
from ufpm.io.guess.notation import are_lists
from ufpm.io.guess.separator import inner_separator
from ufpm.io.guess.survey import Profile, Survey, positions_of
from ufpm.io.guess.thresholds import most, nearly_all
from ufpm.io.options import LAST, Options
from ufpm.io.text.cleaning import Row
from ufpm.io.values import NO_VALUE, cell_number, is_fraction

Reading = dict[str, Any]
"""Options to add to those that were given."""

_Scored = tuple[float, Reading]
_NAME_OF_PROBABILITY = re.compile(r"(?i)^p\b|^p_|prob|conf|score|likel|certain|chance|wahrsch|^\d+$")
_WORD_FOR_NO = re.compile(r"(?i)n|no|non|nein|nee|nej|nei|nem|nie|não|ne|nu|ei|hay[ıi]r|нет|ні|否|いいえ|f|faux|-")  # noqa: RUF001


class _Key(NamedTuple):
    columns: list[Profile]
    codes: np.ndarray
    likelihood: float


def readings(survey: Survey, options: Options) -> Iterator[Reading]:
    key = None if options.keys else _key_of_rows(survey)
    if nested := nested_reading(survey):
        is_id = key is not None and key.is_distinct and key.name != nested["item"]
        yield nested | _keyed_by(key if is_id else None)
        if not survey.names or len(survey.columns) <= 2:
            return
    if survey.repeated and all(label.lower() in NO_VALUE for label in survey.repeated):
        yield {"missing": "skip"}
    if survey.is_table and not survey.looks_like_baskets and len(survey.columns) > 1:
        scored = [*_as_matrix(survey, key, options), *_as_long(survey, options), *_as_categories(survey, options)]
        yield from (reading for _, reading in sorted(scored, key=lambda pair: -pair[0]))
    if survey.repeated or nested:
        return
    keyed = _keyed_by(key) | _dropping(options, [column for column in survey.apart if column is not key])
    if key is None or key.is_distinct or (key.in_runs and not key.is_time):
        yield keyed
    else:  # a customer's visits, or a day's, are likelier meant to stay apart
        yield from [_dropping(options, survey.apart), keyed]
    # A whole number may be an item after all, such as a postcode.
    if codes := [column for column in survey.apart if column.is_whole and column is not key]:
        others = [column for column in survey.apart if column not in codes and column is not key]
        yield {"layout": "baskets"} | _keyed_by(key) | _dropping(options, others)


def nested_reading(survey: Survey) -> Reading | None:
    """How to read a column whose cells are whole baskets, if there is one."""
    for column in survey.columns if survey.is_table else ():
        if are_lists(list(column.counts)):
            return {"item": column.name}
        alone = all(other is column or other.is_distinct for other in survey.columns)
        is_time = column.is_numeric and any(mark in column.cells[0] for mark in ":/-")
        if item_sep := inner_separator(column.counts, may_be_space=alone and bool(survey.names) and not is_time):
            return {"item": column.name, "item_sep": item_sep}
    return None


def _key_of_rows(survey: Survey) -> Profile | None:
    """The column of ids before baskets or a matrix. A time is second best to a code."""
    columns = [column for column in survey.apart if column.position != LAST and not column.is_measure]
    columns = [column for column in columns if not survey.is_length(column) and not column.holds_remarks]
    return max(columns, key=lambda column: (not column.is_time, len(column.counts)), default=None)


def _as_matrix(survey: Survey, key: Profile | None, options: Options) -> Iterator[_Scored]:
    """Of probabilities, of marks or of quantities. Its merit is the share of the columns that it keeps."""
    key = key if key and key.is_distinct else None
    columns = [column for column in survey.columns if column is not key]
    scores = [column for column in columns if column.holds_scores]
    kinds: list[tuple[Reading, list[Profile]]] = [({"layout": "matrix"}, scores)]
    values = Counter(cell for column in columns if column not in survey.apart for cell in column.cells)
    if len(scores) < len(columns) and 0 < len(values) <= 2:  # the rarer of two words is likelier to mean yes
        marked = [column for column in columns if column.counts.keys() <= values.keys()]
        marks = [mark for mark in sorted(values, key=values.__getitem__) if not _WORD_FOR_NO.fullmatch(mark)]
        kinds += [({"present": mark}, marked) for mark in marks or values]
    numbers = [column for column in columns if column.is_whole or column.is_measure]
    n_bought = [sum(cell_number(cell) != 0 for cell in column.cells) for column in numbers]
    if len(scores) < len(numbers) and max(n_bought) < len(survey.rows) and "?" not in survey.counts:
        kinds.insert(0, ({"layout": "quantities"}, numbers))
    for reading, kept in kinds:
        if len(kept) >= min(2, len(columns)):
            others = [column for column in columns if column not in kept]
            yield len(kept) / len(columns), reading | _keyed_by(key) | _dropping(options, others)


def _as_categories(survey: Survey, options: Options) -> Iterator[_Scored]:
    """Any table can be read so, and its items always recur, so the judge cannot tell against it."""
    ids = [column for column in survey.apart if column.is_distinct and not column.is_measure]
    ids = [column for column in ids if not column.is_whole or column is survey.columns[0]]  # others are amounts
    if len(survey.columns) > len(ids) + 1:
        reading = {"layout": "table"} | _dropping(options, ids if len(survey.rows) >= thresholds.MANY_ROWS else [])
        if "?" in survey.counts:
            yield thresholds.UNLIKELY, reading | {"missing": "skip"}
        yield thresholds.UNLIKELY, reading


def _as_long(survey: Survey, options: Options) -> Iterator[_Scored]:
    """The best two pairs of a key and a column of items, by the judge."""
    rows = survey.more_rows()
    columns = [column for column in survey.columns if not column.is_measure][: thresholds.MANY_ROWS]
    codes = {column: _codes(rows, column.position) for column in columns}
    pairs = []
    for key in _possible_keys(survey, codes, rows, options):
        names = [column.name for column in key.columns]
        keyed = {"transaction": names if len(names) > 1 else names[0]} if names else {}
        is_time = all(column.is_time for column in key.columns)
        for item in columns:
            if item not in key.columns and not item.is_time:
                comes_first = any(item.position < column.position for column in key.columns[:1])
                likelihood = key.likelihood * thresholds.LESS_LIKELY ** (item.is_numeric + comes_first + is_time)
                pairs.append((merit_of_columns(key.codes, codes[item]) * likelihood, keyed | {"item": item.name}))
    for merit, reading in sorted(pairs, key=lambda pair: -pair[0])[:2]:
        if merit > thresholds.UNLIKELY**2:
            yield from ((merit, reading | {"probability": name}) for name in _probability_columns(survey)[-1:])
            yield from ((merit, reading | {"quantity": name}) for name in _quantity_columns(survey, rows)[:1])
            yield merit, reading


def _possible_keys(
    survey: Survey, codes: dict[Profile, np.ndarray], rows: Sequence[Row], options: Options
) -> list[_Key]:
    if options.keys:
        return [_Key([], _codes(rows, position), 1) for position in positions_of(options.keys[:1], survey.names)]
    keys = [_Key([column], own, _likelihood(column, codes, survey)) for column, own in codes.items() if own.any()]
    day = next((key for key in keys[1:] if key.columns[0].is_time), None)
    if day and not keys[0].columns[0].in_runs:  # the first column may be a customer, with an order each day
        customer = keys[0]
        visits = customer.codes * len(rows) + day.codes
        keys.append(_Key(customer.columns + day.columns, visits, customer.likelihood * thresholds.LESS_LIKELY))
    return keys


def _codes(rows: Sequence[Row], position: int) -> np.ndarray:
    """A number for each cell of a column. An empty one has that of the cell above, as where an id stands only once."""
    cells = [row[position] if position < len(row) else "" for row in rows]
    stated = np.maximum.accumulate(np.where(np.array(list(map(bool, cells))), np.arange(len(cells)), 0))
    return encode(cells)[0].astype(np.int64)[stated]


def _likelihood(key: Profile, codes: dict[Profile, np.ndarray], survey: Survey) -> float:
    """An id stands in runs or, where its rows are scattered, fixes another column such as the date."""
    own = codes[key]
    n_keys = len(np.unique(own))
    if nearly_all(n_keys, int(np.count_nonzero(np.diff(own))) + 1) and n_keys < len(own):
        return 1
    for other, theirs in codes.items():
        if other is not key and not most(np.bincount(theirs).max(), len(theirs)):
            n_repeated_pairs = len(own) - len(np.unique(own * len(own) + theirs))
            if nearly_all(n_repeated_pairs, len(own) - n_keys):
                return thresholds.LESS_LIKELY
    return thresholds.LESS_LIKELY if len(survey.free) <= thresholds.NARROW else thresholds.UNLIKELY


def _probability_columns(survey: Survey) -> list[Any]:
    """Only its name tells a column of probabilities from one of discounts."""
    scores = [column for column in survey.columns if column.holds_scores and any(map(is_fraction, column.counts))]
    return [column.name for column in scores if _NAME_OF_PROBABILITY.search(str(column.name))]


def _quantity_columns(survey: Survey, rows: Sequence[Row]) -> list[Any]:
    """Those that tell returns from purchases: whole numbers that recur, as ids and prices do not, and some below 0."""
    found = []
    for column in survey.columns:
        cells = [cell.removesuffix(".0") for row in rows for cell in row[column.position : column.position + 1] if cell]
        are_counts = all(cell.removeprefix("-").isdecimal() for cell in cells) and "1" in cells
        n_returns = sum(cell.startswith("-") for cell in cells)
        recur = not column.in_runs and not column.is_distinct
        if are_counts and recur and n_returns and not most(n_returns, len(cells)):
            found.append(column.name)
    return found


def _keyed_by(key: Profile | None) -> Reading:
    return {"transaction": key.name} if key else {}


def _dropping(options: Options, columns: Sequence[Profile]) -> Reading:
    return {"drop": [*options.dropped, *(column.name for column in columns)]} if columns else {}
