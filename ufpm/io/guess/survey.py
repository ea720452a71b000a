"""What the structure of a file's first rows says about its columns."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from itertools import chain, groupby, pairwise
from typing import Any, NamedTuple

from ufpm.io.guess import thresholds
from ufpm.io.guess.headings import extent, has_digit, header_names, is_numeric, is_rectangular, shape, usual_width
from ufpm.io.guess.thresholds import clearly_most, most, nearly_all
from ufpm.io.options import LAST, find_column
from ufpm.io.text.cleaning import Row, split_rows
from ufpm.io.values import NO_VALUE, cell_number, is_probability

_NAME_OF_REMARKS = re.compile(r"(?i)(remark|note|comment|remarque)s?|bemerkung(en)?|observaciones|备注")


class Profile:
    """The cells of one column that have a value. `name` is what an option calls it."""

    def __init__(self, position: int, name: Any, cells: list[str]) -> None:
        self.position = position
        self.name = name
        lacking = {cell for cell in set(cells) if cell.lower() in NO_VALUE}
        self.cells = [cell for cell in cells if cell not in lacking]
        self.counts = Counter(self.cells)
        self.n_runs = sum(1 for _ in groupby(self.cells))
        self.is_numeric = all(map(is_numeric, self.counts))
        self.is_whole = all(cell.removesuffix(".0").isdigit() for cell in self.counts)
        is_number = self.is_numeric and all(cell_number(cell) is not None for cell in self.counts)
        self.is_measure = is_number and not self.is_whole
        self.is_time = self.is_numeric and not is_number
        self.holds_scores = all(map(is_probability, self.counts))
        self.is_distinct = nearly_all(len(self.counts), len(self.cells))
        self.in_runs = self.n_runs > 1 and not self.is_distinct and nearly_all(len(self.counts), self.n_runs)
        are_phrases = self.is_distinct and len(self.cells) > 1 and most(_n_phrases(self.counts), len(self.cells))
        self.holds_remarks = are_phrases or bool(_NAME_OF_REMARKS.fullmatch(str(name)))


def _n_phrases(cells: Collection[str]) -> int:
    return sum(len(cell.split()) >= thresholds.REMARK_WORDS for cell in cells)


class Survey:
    """The first rows below any header, without the positions that options have `used`.

    `more_rows` gives a longer run of them, for advice on a table whose ids are scattered.
    """

    def __init__(
        self, rows: Sequence[Row], names: Row, used: Collection[int], sep: str, more_rows: Callable[[], Sequence[Row]]
    ) -> None:
        self.rows = rows
        self.names = names
        self.sep = sep
        self.more_rows = more_rows
        self.free = [position for position in range(max(map(len, rows))) if position not in used]
        self.baskets = [[row[at] for at in self.free if at < len(row)] for row in rows] if used else list(rows)
        self._drops_last = LAST in used
        if self._drops_last:
            self.baskets = [basket[: max(extent(basket) - 1, 0)] for basket in self.baskets]
        self.counts = Counter(chain.from_iterable(self.baskets))
        del self.counts[""]
        self._width = max(map(extent, self.baskets))
        self.one_cell_each = self._width <= 1

    @cached_property
    def is_table(self) -> bool:
        """Whether the rows are equally wide, and not just baskets that were padded."""
        if not is_rectangular(self.baskets):
            return False
        rows = [basket[: self._width - 1] for basket in self.baskets] if self.margin else self.baskets
        extents = [extent(row) for row in rows]
        has_gaps = any("" in row[:width] for row, width in zip(rows, extents, strict=True))
        return has_gaps or nearly_all(max(Counter(extents).values()), len(extents))

    @cached_property
    def margin(self) -> Profile | None:
        """The last column if, like one of remarks, it has no name, has words of its own, and is sparse or set off."""
        cells = [basket[self._width - 1] for basket in self.baskets if extent(basket) == self._width > 1]
        if not cells or len(self.rows) < thresholds.MANY_ROWS:
            return None
        position = self.free[self._width - 1]
        column = Profile(position, position, cells)
        column.holds_remarks = True
        is_own = all(self.counts[cell] == count for cell, count in column.counts.items())
        stands_out = clearly_most(len(self.rows) - len(cells), len(self.rows)) or self._has_cells_after_padding
        return column if is_own and stands_out and not column.is_numeric and not any(self.names[position:]) else None

    @cached_property
    def _has_cells_after_padding(self) -> bool:
        """Whether the last column follows a gap, and those before it are baskets: of several lengths, without gaps."""
        if not any(extent(basket) == self._width > 1 and not basket[self._width - 2] for basket in self.baskets):
            return False
        rows = [basket[: self._width - 1] for basket in self.baskets]
        return len(set(map(extent, rows))) >= thresholds.SERIES and all(all(row[: extent(row)]) for row in rows)

    @cached_property
    def columns(self) -> list[Profile]:
        """Those of a table. Of uneven rows, those that nearly all rows reach, and the last cells."""
        columns = []
        for index, position in enumerate(self.free[: min(usual_width(self.baskets), thresholds.MANY_VALUES)]):
            cells = [basket[index] for basket in self.baskets if index < len(basket)]
            name = self.names[position] if position < len(self.names) else ""
            is_name = name and self.names.count(name) == 1 and not name.isdigit()
            column = Profile(position, name if is_name else position, cells)
            is_reached = self.is_table or nearly_all(len(column.cells), len(self.rows))
            if column.cells and (is_reached or column.holds_remarks):
                columns.append(column)
        lasts = [basket[extent(basket) - 1] for basket in self.baskets if extent(basket) > 1]
        if not self.is_table and not self._drops_last and len(lasts) == len(self.rows):
            columns.append(Profile(LAST, LAST, lasts))
        return columns

    @cached_property
    def apart(self) -> list[Profile]:
        """The columns that hold no items: ids, times, amounts, remarks or each row's length."""
        found: list[Profile] = []
        for index, column in enumerate(self.columns):
            leads = index == len(found) and column.position != LAST
            if self.is_length(column) or (leads and self._rises(column)) or self._is_unlike_the_rest(column):
                found.append(column)
        if self.margin and self._has_cells_after_padding and not self.is_table:
            found = [column for column in found if column.position != self.margin.position] + [self.margin]
        return found if len(self.counts) > 1 and not self.one_cell_each else []

    def is_length(self, column: Profile) -> bool:
        if len(column.counts) == 1 or len(column.cells) < thresholds.FEW_ROWS or column.position == LAST:
            return False
        after = (sum(map(bool, row[column.position + 1 :])) for row in self.rows)
        return all(cell == str(length) for cell, length in zip(column.cells, after, strict=False))

    def _rises(self, column: Profile) -> bool:
        """Ids among items that are integers too. Sorted baskets also rise, in runs, but are not equally long."""
        if not all(map(str.isdecimal, column.counts)) or column.n_runs < thresholds.FEW_ROWS:
            return False
        steps = [int(after) - int(before) for before, after in pairwise(column.cells)]
        many = len(column.cells) >= thresholds.MANY_ROWS
        if min(steps) == 0:
            return many and self.is_table and len(self.columns) <= thresholds.NARROW
        if self.sep == " ":  # the FIMI format has no ids, and its equally long rows may well be sorted
            others = self.counts - column.counts
            stands_out = len(self.columns) >= thresholds.SERIES and not most(len(others), len(column.cells))
            return min(steps) > 0 and many and (stands_out or not self.is_table)
        return min(steps) > 0 and (many or max(steps) == 1)

    def _is_unlike_the_rest(self, column: Profile) -> bool:
        n_rows = len(column.cells)
        if len(column.counts) <= 1:
            return False
        is_series = n_rows >= thresholds.SERIES
        is_own = nearly_all(sum(count for cell, count in column.counts.items() if self.counts[cell] <= count), n_rows)
        is_amount = column.is_numeric and (not column.is_whole or (is_series and self._most_rows_have_words))
        if is_amount and (is_own or self.is_table):
            return True
        if not is_own or len(self.counts) == len(column.counts):
            return False
        if column.is_whole and self.sep == " " and not self._most_rows_have_words:
            return False  # the FIMI format
        others = self.counts - column.counts
        others_recur = not most(len(others), others.total())
        shapes = set(map(shape, column.counts))
        is_code = len(shapes) == 1 and has_digit(column.cells[0]) and not any(shape(cell) in shapes for cell in others)
        if is_code and is_series and (column.is_distinct or column.in_runs):
            return True
        if column.holds_remarks and others_recur and nearly_all(len(others) - _n_phrases(others), len(others)):
            return True
        may_be_items = column is not self.columns[0] and not (self.is_table and len(self.columns) > 2)
        if n_rows < thresholds.MANY_ROWS or (column.is_whole and may_be_items):
            return False
        has_many = column.is_distinct or len(column.counts) >= thresholds.MANY_VALUES
        is_pairs = self.is_table and len(self.columns) == 2 and len(others) >= thresholds.FEW_ROWS
        is_key = (column.in_runs or is_pairs) and len(column.counts) >= thresholds.FEW_ROWS
        return (has_many and others_recur) or is_key

    @cached_property
    def _most_rows_have_words(self) -> bool:
        return self.most_rows_have({cell for cell in self.counts if not cell.isdigit() and not is_numeric(cell)})

    def most_rows_have(self, cells: set[str]) -> bool:
        return clearly_most(sum(not cells.isdisjoint(basket) for basket in self.baskets), len(self.rows))

    @cached_property
    def repeated(self) -> set[str]:
        """The labels that equally wide rows hold twice, if most rows do so or it is padding."""
        if len(self.rows) == 1 or not is_rectangular(self.baskets) or not self.columns:
            return set()
        filled = ([cell for cell in basket if cell] for basket in self.baskets)
        repeating = [Counter(cells) for cells in filled if len(set(cells)) < len(cells)]
        labels = {cell for counts in repeating for cell, count in counts.items() if count > 1}
        is_padding = all(label.lower() in NO_VALUE or label in ("0", "-1") for label in labels)
        if is_padding or len(self.counts) == 1 or most(len(repeating), len(self.rows)):
            return labels
        # Fewer repeats are telling where each column has values of its own, as "high" for both price and upkeep.
        is_telling = len(self.rows) >= thresholds.MANY_ROWS and len(repeating) > thresholds.HARDLY_ANY * len(self.rows)
        first, *others = self.columns
        has_own_values = any(first.counts.keys().isdisjoint(other.counts) for other in others)
        return labels if self.is_table and is_telling and has_own_values else set()

    @property
    def looks_like_baskets(self) -> bool:
        """Whether labels turn up in any column, each column has just one, or they are integers after an id."""
        columns = [column for column in self.columns if column not in self.apart]
        n_columns = Counter(cell for column in columns for cell in column.counts)
        has_one_each = len(n_columns) == len(columns) > 1 and all(len(column.counts) == 1 for column in columns)
        in_any_column = most(sum(count > 1 for count in n_columns.values()), len(n_columns))
        is_fimi = self.sep == " " and not self.names and all(column.is_whole for column in self.columns)
        return not self.repeated and (has_one_each or in_any_column or (is_fimi and self.columns[0].is_distinct))


class Sample(NamedTuple):
    """The first rows of text files, blank ones too; and the text from its top, which may go on far beyond them."""

    rows: list[Row]
    text: bytes
    sep: str

    def filled_from(self, start: int | None) -> list[Row]:
        return _without_titles(self.rows, start)

    def survey(self, start: int | None, has_header: bool, used: Sequence[Any]) -> Survey | None:
        """The survey of the rows from a position on, or None if there is only a header."""
        header = self.filled_from(start)[:1] if has_header else []

        def data(rows: list[Row]) -> list[Row]:
            return [row for row in _without_titles(rows, start) if row not in header]

        if not (body := data(self.rows)):
            return None
        names = header_names(header[0], body) if header else []
        return Survey(body, names, positions_of(used, names), self.sep, lambda: data(split_rows(self.text, self.sep)))


def _without_titles(rows: list[Row], start: int | None) -> list[Row]:
    titles = rows[: start or 0]
    return [row for row in rows[start:] if any(row) and row not in titles]


def positions_of(columns: Sequence[Any], names: Row) -> list[int]:
    """Where some columns are. One that is nowhere is reported when the file is read."""
    return [at for column in columns for at in ([column] if isinstance(column, int) else find_column(column, names))]
