"""What the structure of a file's first rows says about its columns, and the readings that follow from it."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import chain, groupby, pairwise
from typing import Any

from ufpm.io.headings import (
    MANY_ROWS,
    Row,
    extent,
    has_digit,
    header_names,
    is_numeric,
    is_rectangular,
    shape,
    usual_width,
)
from ufpm.io.nested import are_lists
from ufpm.io.options import Options, find_column
from ufpm.io.values import NO_VALUE, cell_number, is_fraction, is_probability

Reading = dict[str, Any]
"""Options to add to those that were given."""

LAST = -1
_LEADING_COLUMNS = 5  # of uneven rows, those that may stand before the basket
_MOST_COLUMNS = 200
_MANY_VALUES = 200  # more than a column of ages or categories has
_NEARLY_ALL = 0.9
_LONGEST_ORDER = 100  # rows with one id, on average
_NARROW = 4  # a table of fewer columns is more often long than one of categories


class Profile:
    """The cells of one column."""

    def __init__(self, position: int, name: Any, cells: list[str]) -> None:
        self.position = position
        self.name = name
        """What an option calls it."""
        lacking = {cell for cell in set(cells) if cell.lower() in NO_VALUE}
        self.cells = [cell for cell in cells if cell not in lacking]
        self.counts = Counter(self.cells)
        self.n_runs = sum(1 for _ in groupby(self.cells))

    @cached_property
    def is_numeric(self) -> bool:
        return bool(self.counts) and all(map(is_numeric, self.counts))

    @cached_property
    def is_whole(self) -> bool:
        return bool(self.counts) and all(cell.removesuffix(".0").isdigit() for cell in self.counts)

    @cached_property
    def is_measure(self) -> bool:
        """Whether it holds numbers with decimals, which are never ids."""
        return not self.is_whole and self.is_numeric and all(cell_number(cell) is not None for cell in self.counts)

    @property
    def is_time(self) -> bool:
        return self.is_numeric and not self.is_whole and not self.is_measure

    @cached_property
    def holds_scores(self) -> bool:
        return bool(self.counts) and all(map(is_probability, self.counts))

    @property
    def is_distinct(self) -> bool:
        return len(self.counts) >= _NEARLY_ALL * len(self.cells)

    @property
    def is_varied(self) -> bool:
        """Whether it has more values than a category would."""
        return len(self.counts) > max(2, len(self.cells) // MANY_ROWS)

    @property
    def in_runs(self) -> bool:
        """Whether values repeat, and equal ones stand together."""
        return self.n_runs > 1 and not self.is_distinct and len(self.counts) >= _NEARLY_ALL * self.n_runs


class Survey:
    """The first rows below any header. `used` are the positions that options have already given a use."""

    def __init__(self, rows: Sequence[Row], names: Row, used: Collection[int], sep: str) -> None:
        self.rows = rows
        self.names = names
        self.sep = sep
        self.free = [position for position in range(max(map(len, rows))) if position not in used]
        self.baskets = [[row[at] for at in self.free if at < len(row)] for row in rows] if used else list(rows)
        if LAST in used:
            self.baskets = [basket[: max(extent(basket) - 1, 0)] for basket in self.baskets]
        self.counts = Counter(chain.from_iterable(self.baskets))
        del self.counts[""]

    @cached_property
    def is_table(self) -> bool:
        """Whether the rows are equally wide, and not just baskets that were padded."""
        if not is_rectangular(self.baskets):
            return False
        extents = [extent(basket) for basket in self.baskets]
        n_full = extents.count(max(extents))
        has_gaps = any("" in basket[:width] for basket, width in zip(self.baskets, extents, strict=True))
        return has_gaps or n_full >= _NEARLY_ALL * len(extents)

    @cached_property
    def columns(self) -> list[Profile]:
        width = min(usual_width(self.baskets), _MOST_COLUMNS) if self.is_table else _LEADING_COLUMNS
        columns = []
        for index, position in enumerate(self.free[:width]):
            cells = [basket[index] for basket in self.baskets if index < len(basket)]
            column = Profile(position, self._name(position), cells)
            if column.cells and (self.is_table or len(column.cells) >= _NEARLY_ALL * len(self.rows)):
                columns.append(column)
        lasts = [basket[extent(basket) - 1] for basket in self.baskets if extent(basket) > 1]
        if not self.is_table and len(lasts) == len(self.rows):
            columns.append(Profile(LAST, LAST, lasts))
        return columns

    def _name(self, position: int) -> Any:
        name = self.names[position] if position < len(self.names) else ""
        return name if name and self.names.count(name) == 1 and not name.isdigit() else position

    @cached_property
    def apart(self) -> list[Profile]:
        """The columns that hold no items: ids, times, amounts or each row's length."""
        found: list[Profile] = []
        for index, column in enumerate(self.columns):
            leads = index == len(found) and column.position != LAST
            if self._is_length(column) or (leads and self._rises(column)) or self._is_unlike_the_rest(column):
                found.append(column)
        return found if len(self.counts) > 1 and max(map(extent, self.baskets)) > 1 else []

    def _is_length(self, column: Profile) -> bool:
        if not column.is_whole or len(column.counts) < 2 or len(column.cells) < 5 or column.position == LAST:
            return False
        after = (sum(map(bool, row[column.position + 1 :])) for row in self.rows)
        return all(cell == str(length) for cell, length in zip(column.cells, after, strict=False))

    def _rises(self, column: Profile) -> bool:
        """Ids among items that are integers too. Sorted baskets also rise, in runs, but are not equally long."""
        if not all(map(str.isdecimal, column.counts)) or column.n_runs < 5:
            return False
        steps = [int(after) - int(before) for before, after in pairwise(column.cells)]
        many = len(column.cells) >= MANY_ROWS
        if min(steps) == 0:
            return many and self.is_table and len(self.columns) <= 3
        if self.sep == " ":  # the FIMI format has no ids
            return min(steps) > 0 and many and not self.is_table
        return min(steps) > 0 and (many or max(steps) == 1)

    def _is_unlike_the_rest(self, column: Profile) -> bool:
        n_rows = len(column.cells)
        if len(column.counts) < 2:
            return False
        n_own = sum(count for cell, count in column.counts.items() if self.counts[cell] <= count)
        is_own = n_own >= _NEARLY_ALL * n_rows
        is_amount = column.is_numeric and (not column.is_whole or (n_rows > 2 and self._most_rows_have_words))
        if is_amount and (is_own or self.is_table):
            return True
        if not is_own or n_rows < 3 or len(self.counts) == len(column.counts):
            return False

        if column.is_whole and self.sep == " " and not self._most_rows_have_words:
            return False  # the FIMI format
        others = self.counts - column.counts
        shapes = set(map(shape, column.counts))
        is_code = len(shapes) == 1 and has_digit(column.cells[0]) and not any(shape(cell) in shapes for cell in others)
        if is_code and (column.is_distinct or column.in_runs):
            return True
        may_be_items = column is not self.columns[0] and not (self.is_table and len(self.columns) > 2)
        if n_rows < MANY_ROWS or (column.is_whole and may_be_items):
            return False
        others_recur = 2 * len(others) <= others.total()
        has_many = column.is_distinct or len(column.counts) >= _MANY_VALUES
        is_pairs = self.is_table and len(self.columns) == 2 and min(len(others), len(column.counts)) >= 5
        return (has_many and others_recur) or (column.in_runs and column.n_runs >= 10) or is_pairs

    @cached_property
    def _most_rows_have_words(self) -> bool:
        return self.most_rows_have({cell for cell in self.counts if not cell.isdigit() and not is_numeric(cell)})

    def most_rows_have(self, cells: set[str]) -> bool:
        """Whether over two thirds of the rows hold one of these cells."""
        return 3 * sum(not cells.isdisjoint(basket) for basket in self.baskets) > 2 * len(self.rows)

    @cached_property
    def repeated(self) -> set[str]:
        """The labels that equally wide rows hold twice, if most rows do so or it is padding."""
        if len(self.rows) < 2 or not is_rectangular(self.baskets) or not self.columns:
            return set()
        filled = ([cell for cell in basket if cell] for basket in self.baskets)
        repeating = [Counter(cells) for cells in filled if len(set(cells)) < len(cells)]
        labels = {cell for counts in repeating for cell, count in counts.items() if count > 1}
        is_padding = all(label.lower() in NO_VALUE or label in ("0", "-1") for label in labels)
        if is_padding or 2 * len(repeating) > len(self.rows):
            return labels
        # Fewer repeats are telling where each column has values of its own, as "high" for both price and upkeep.
        is_telling = self.is_table and len(self.rows) >= MANY_ROWS and MANY_ROWS * len(repeating) > len(self.rows)
        first, *others = self.columns
        return labels if is_telling and any(first.counts.keys().isdisjoint(other.counts) for other in others) else set()

    @cached_property
    def _labels_wander(self) -> bool:
        """Whether labels turn up in any column, as those of baskets do."""
        columns = [column for column in self.columns if column not in self.apart]
        n_columns = Counter(cell for column in columns for cell in column.counts)
        return not self.repeated and 2 * sum(count > 1 for count in n_columns.values()) > len(n_columns)

    def nested(self) -> Reading | None:
        """How to read a column whose cells are whole baskets, if there is one."""
        for column in self.columns if self.is_table else ():
            cells = list(column.counts)
            if are_lists(cells):
                return {"item": column.name}
            alone = all(other is column or other.is_distinct for other in self.columns)
            is_time = column.is_numeric and any(mark in cells[0] for mark in ":/-")
            if item_sep := inner_separator(column.counts, may_be_space=alone and bool(self.names) and not is_time):
                return {"item": column.name, "item_sep": item_sep}
        return None

    def readings(self, options: Options) -> Iterator[Reading]:
        """The ways to read the rows, likeliest first."""
        key = None if options.keys else self._key()
        if nested := self.nested():
            yield nested if key is None or key.name == nested["item"] else nested | _keyed_by(key)
            if self.names and len(self.columns) > 2:
                yield from self._table_readings(key, options)
            return
        if self.repeated and all(label.lower() in NO_VALUE for label in self.repeated):
            yield {"missing": "skip"}
        if self.is_table and not self._labels_wander and len(self.columns) > 1:
            n_scores = sum(column.holds_scores for column in self.columns)
            kinds = [self._matrix_readings(key, options), self._table_readings(key, options)]
            yield from chain.from_iterable(kinds if 2 * n_scores >= len(self.columns) else reversed(kinds))
            if self.repeated:
                return
        yield _keyed_by(key) | _dropping(options, [column for column in self.apart if column is not key])
        if key and not key.is_distinct and not key.in_runs:  # a customer's visits may be meant to stay apart
            yield _dropping(options, self.apart)

    def _matrix_readings(self, key: Profile | None, options: Options) -> Iterator[Reading]:
        scores = [column for column in self.columns if column.holds_scores and column is not key]
        if len(scores) < min(2, len(self.columns) - 1):
            return
        if key and not key.is_distinct:
            key = None
        others = [column for column in self.columns if column not in scores and column is not key]
        yield {"layout": "matrix"} | _keyed_by(key) | _dropping(options, others)

    def _table_readings(self, key: Profile | None, options: Options) -> Iterator[Reading]:
        """As one row per purchase, and as categories."""
        first = self.columns[0]
        lacks_orders = not options.keys and (key is None or key.is_distinct)
        if lacks_orders and len(self.columns) <= _NARROW and first.is_varied and not first.is_measure:
            key = first  # a long table in no order
        as_long: list[Reading] = []
        if options.keys or (key and len(key.counts) < len(key.cells)):
            as_long = [_keyed_by(key) | items for items in self._item_readings(key)]
        times = [column for column in self.columns if column.is_time and column is not key]
        if as_long and key and times and not key.in_runs:  # a customer and a day
            as_long.insert(1, as_long[0] | {"transaction": [key.name, times[0].name]})
        if key is None or key.in_runs or (key.is_varied and len(self.free) <= _NARROW):
            yield from as_long[:2]
        ids = [column for column in self.apart if column.is_distinct and not column.is_measure]
        if len(self.columns) > len(ids) + 1:
            as_table = {"layout": "table"} | _dropping(options, ids if len(self.rows) >= MANY_ROWS else [])
            if "?" in self.counts:
                yield as_table | {"missing": "skip"}
            yield as_table
        yield from as_long

    def _key(self) -> Profile | None:
        """The likeliest column of ids. Orders stand in runs, and a time is second best to a code."""

        def merit(column: Profile) -> tuple[bool, bool, int]:
            has_short_runs = column.in_runs and column.n_runs * _LONGEST_ORDER > len(column.cells)
            return has_short_runs, not column.is_time, len(column.counts)

        candidates = [column for column in self.apart if column.position != LAST and not column.is_measure]
        if not self._most_rows_have_words:  # among numbers, those of items and times are as many as the ids
            candidates = [column for column in candidates if column is self.columns[0] or not column.is_whole]
        if self.is_table and (not candidates or self.names):
            # A matrix's rare item stands in runs too.
            possible = self.columns[:1] + [column for column in self.columns[1:] if not column.holds_scores]
            candidates += [column for column in possible if column.in_runs and not column.is_measure]
        return max((column for column in candidates if not self._is_length(column)), key=merit, default=None)

    def _item_readings(self, key: Profile | None) -> Iterator[Reading]:
        """The likeliest columns of items: those of words that change from row to row, the most varied first."""

        def merit(column: Profile) -> tuple[bool, bool, int]:
            varies = column.n_runs > (key.n_runs if key and key.in_runs else 1)
            # Of numbers with many values the first is best, since times and amounts come after an item's code.
            variety = min(len(column.counts), _MANY_VALUES) if column.is_numeric else len(column.counts)
            return varies, not column.is_numeric, variety

        others = [column for column in self.columns if column is not key]
        fractions = [column for column in others if column.holds_scores and any(map(is_fraction, column.counts))]
        best = sorted((column for column in others if not column.is_measure), key=merit, reverse=True)[:2]
        if len(best) == 2 and best[1].is_time:
            del best[1]
        for column in best:
            if fractions:
                yield {"item": column.name, "probability": fractions[-1].name}
            yield {"item": column.name}


def survey_of(rows: Sequence[Row], has_header: bool, sep: str, used: Sequence[Any]) -> Survey | None:
    """The survey of a file's first rows, or None if there is only a header. Options name the columns `used`."""
    body = [row for row in rows[1:] if row != rows[0]] if has_header else rows
    if not body:
        return None
    names = header_names(rows[0], body) if has_header else []
    return Survey(body, names, positions_of(used, names), sep)


def positions_of(columns: Sequence[Any], names: Row) -> list[int]:
    """Where some columns are. One that is nowhere is reported when the file is read."""
    found = [column if isinstance(column, int) else find_column(column, names) for column in columns]
    return [position for position in found if position is not None]


def _keyed_by(key: Profile | None) -> Reading:
    return {"transaction": key.name} if key else {}


def _dropping(options: Options, columns: Sequence[Profile]) -> Reading:
    return {"drop": [*options.dropped, *(column.name for column in columns)]} if columns else {}


def inner_separator(counts: Counter[str], may_be_space: bool) -> str | None:
    """A second separator that many cells hold, and whose pieces recur in other cells."""
    for sep in ",;|" + (" " if may_be_space else ""):
        holding = [cell for cell in counts if sep in cell]
        if 3 * sum(counts[cell] for cell in holding) <= counts.total():
            continue
        if sep == "," and all(cell_number(cell) is not None for cell in holding):
            continue
        pieces = [{piece.strip().partition(":")[0] for piece in cell.split(sep)} for cell in counts]
        n_cells_with = Counter(chain.from_iterable(pieces))
        # Names share their words too, but unlike baskets they are few and come again and again.
        if sep == " " and len(counts) <= min(len(n_cells_with), counts.total() / 2):
            continue
        # In names such as "pepper, fine" only the second piece recurs, so most pieces must.
        recurring = [n_cells_with[piece] > 1 for some in pieces if len(some) > 1 for piece in some]
        if 2 * sum(recurring) > len(recurring) or (recurring and len(counts) == 2 and any(recurring)):
            return sep
    return None
