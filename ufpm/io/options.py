"""The options of `read_transactions`, which `Transactions.from_long` and `from_table` share."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from ufpm.core.labels import as_text, shown
from ufpm.core.validation import FLAG, Allowed, check, instance_of, one_of, whole

LAYOUTS = ("auto", "baskets", "labels", "long", "matrix", "quantities", "table")
DEFAULT_BINS = 3
LAST = -1
"""Of uneven rows, the position of each one's last cell."""

_SEPARATOR = Allowed(
    lambda sep: isinstance(sep, str) and len(sep) == 1 and sep not in '"\r\n',
    'one character, such as "," or " " for runs of spaces',
)
_SOME_TEXT = Allowed(lambda text: isinstance(text, str) and text != "", "a string that is not empty")
_LINES = Allowed(
    lambda lines: all(isinstance(line, int) and line != 0 for line in as_several(lines)),
    "numbers of lines, from 1 at the top or from -1 at the end",
)
BINS = Allowed(
    lambda bins: isinstance(bins, Mapping) or whole().accepts(bins),
    "a whole number, at least 1, or a dict from columns to such numbers or to edges",
)


@dataclass(frozen=True)
class Options:
    layout: str = "auto"
    sep: str | None = None
    encoding: str | None = None
    transaction: Any = None
    item: Any = None
    probability: Any = None
    header: bool | None = None
    skip_rows: int = 0
    drop: Any = ()
    item_sep: str | None = None
    per_file: bool | None = None
    bins: Any = DEFAULT_BINS
    weight: Any = None
    missing: str = "error"
    repeats: str = "error"
    sheet: Any = None
    quantity: Any = None
    present: Any = None
    decimal: str | None = None
    drop_lines: Any = None

    def __post_init__(self) -> None:
        check("layout", self.layout, one_of(*LAYOUTS))
        check("sep", self.sep, _SEPARATOR.or_else(None))
        check("encoding", self.encoding, instance_of(str, "the name of an encoding").or_else(None))
        check("header", self.header, FLAG.or_else(None))
        check("skip_rows", self.skip_rows, whole(0))
        check("item_sep", self.item_sep, _SOME_TEXT.or_else(None))
        check("per_file", self.per_file, FLAG.or_else(None))
        check("bins", self.bins, BINS)
        check("missing", self.missing, one_of("error", "skip", "above"))
        check("repeats", self.repeats, one_of("error", "max", "any"))
        check("decimal", self.decimal, one_of(".", ",").or_else(None))
        check("drop_lines", self.drop_lines, _LINES)
        if self.items and self.layout in ("matrix", "quantities", "table"):
            raise ValueError(f'item= names the items of layout="long", but "{self.layout}" makes them of its columns.')
        if self.probability is not None and not self.items:
            raise ValueError("probability= goes with item=, which names the column of items.")
        if self.quantity is not None and not (self.items and self.keys):
            raise ValueError('quantity= goes with transaction= and item=. For a matrix, use layout="quantities".')
        if self.present is not None and (self.items or self.layout not in ("auto", "matrix")):
            raise ValueError("present= is for a matrix, so it goes with neither item= nor another layout.")
        used = self.used
        for column in used:
            if used.count(column) > 1:
                raise ValueError(f"The column {column!r} is named twice, but can have only one use.")

    @property
    def keys(self) -> list[Any]:
        return as_several(self.transaction)

    @property
    def items(self) -> list[Any]:
        return as_several(self.item)

    @property
    def dropped(self) -> list[Any]:
        return as_several(self.drop)

    @property
    def columns(self) -> list[tuple[str, Any]]:
        """Each option that names a column, with that column."""
        options = ("transaction", "item", "probability", "quantity", "weight", "drop")
        return [(option, column) for option in options for column in as_several(getattr(self, option))]

    @property
    def used(self) -> list[Any]:
        """The columns that any option names."""
        return [column for _, column in self.columns]

    @property
    def has_marks(self) -> bool:
        """Whether the input is a matrix whose cells only say yes or no, and are not probabilities."""
        return self.present is not None or self.layout == "quantities"

    @property
    def given(self) -> dict[str, Any]:
        """The options that are not at their defaults."""
        values = {field: getattr(self, field.name) for field in fields(self)}
        return {field.name: value for field, value in values.items() if repr(value) != repr(field.default)}


def as_several(given: Any) -> list[Any]:
    """None, one or several as a list."""
    if given is None:
        return []
    if isinstance(given, list | tuple | set | range):
        return list(given)
    return np.atleast_1d(given).tolist() if hasattr(given, "tolist") else [given]


def with_usual_columns(options: Options, width: int) -> Options:
    """The options for a long table whose columns were not named: an id, an item and perhaps a probability."""
    if options.columns or width not in (2, 3):
        raise ValueError('layout="long" needs transaction= and item= to name the columns of ids and items.')
    return replace(options, transaction=0, item=1, probability=2 if width == 3 else None)


def find_column(column: Any, names: Sequence[Any]) -> list[int]:
    """The positions in a file of a column that is given by position, or by name in any case."""
    if isinstance(column, int | np.integer) and -len(names) <= column < len(names):
        return [range(len(names))[column]]
    for spell in (str, lambda name: as_text(name).casefold()):
        if matches := [position for position, name in enumerate(names) if spell(name) == spell(column)]:
            return matches
    return []


def column_positions(
    options: Options, names: Sequence[Any], folders: Collection[str], exact: bool
) -> list[tuple[str, Any, int]]:
    """Each option that names a column, with that column and its position, but for those that `folders` give."""
    found: list[tuple[str, Any, int]] = []
    for option, column in options.columns:
        positions = [at for at, name in enumerate(names) if name == column] if exact else find_column(column, names)
        if not positions and column in folders and option not in ("item", "probability"):
            continue
        if not positions or (len(positions) > 1 and option not in ("item", "drop")):
            raise ValueError(f"{option}={column!r} must name exactly one of the columns {shown([*names, *folders])}.")
        if any(taken in positions for _, _, taken in found):
            raise ValueError(f"The column {column!r} is named twice, but can have only one use.")
        found += [(option, column, position) for position in positions]
    return found
