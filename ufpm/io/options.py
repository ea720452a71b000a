"""The options of `read_transactions`, which `Transactions.from_long` and `from_table` share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from ufpm.core.labels import as_text
from ufpm.core.validation import FLAG, Allowed, check, instance_of, one_of, whole
from ufpm.io.errors import shown

LAYOUTS = ("auto", "baskets", "labels", "long", "matrix", "table")
DEFAULT_BINS = 3

_SEPARATOR = Allowed(
    lambda sep: isinstance(sep, str) and len(sep) == 1 and sep.isascii() and sep not in '"\r\n',
    'one ASCII character, such as "," or " " for runs of spaces',
)
_SOME_TEXT = Allowed(lambda text: isinstance(text, str) and text != "", "a string that is not empty")
_BINS = Allowed(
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

    def __post_init__(self) -> None:
        check("layout", self.layout, one_of(*LAYOUTS))
        check("sep", self.sep, _SEPARATOR.or_else(None))
        check("encoding", self.encoding, instance_of(str, "the name of an encoding").or_else(None))
        check("header", self.header, FLAG.or_else(None))
        check("skip_rows", self.skip_rows, whole(0))
        check("item_sep", self.item_sep, _SOME_TEXT.or_else(None))
        check("per_file", self.per_file, FLAG.or_else(None))
        check("bins", self.bins, _BINS)
        check("missing", self.missing, one_of("error", "skip"))
        check("repeats", self.repeats, one_of("error", "max", "any"))
        if self.items and self.layout in ("matrix", "table"):
            raise ValueError(f'item= names the items of layout="long", but "{self.layout}" makes them of its columns.')
        if self.probability is not None and not self.items:
            raise ValueError("probability= goes with item=, which names the column of items.")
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
        options = ("transaction", "item", "probability", "weight", "drop")
        return [(option, column) for option in options for column in as_several(getattr(self, option))]

    @property
    def used(self) -> list[Any]:
        """The columns that any option names."""
        return [column for _, column in self.columns]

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


def find_column(column: Any, names: Sequence[str]) -> int | None:
    """The position of a file's column, named in any case, or None if no one column has that name."""
    for spell in (str, lambda name: as_text(name).casefold()):
        matches = [position for position, name in enumerate(names) if spell(name) == spell(column)]
        if matches:
            return matches[0] if len(matches) == 1 else None
    return None


def column_positions(options: Options, names: Sequence[str], elsewhere: Sequence[str] = ()) -> dict[Any, int]:
    """The position in a file of each column that the options name, but for those that come from `elsewhere`."""
    positions: dict[Any, int] = {}
    for option, column in options.columns:
        if isinstance(column, int | np.integer) and -len(names) <= column < len(names):
            position: int | None = range(len(names))[column]
        else:
            position = find_column(column, names)
        if position is None and column in elsewhere and option not in ("item", "probability"):
            continue
        if position is None:
            raise no_such_column(option, column, [*names, *elsewhere])
        if position in positions.values():
            raise ValueError(f"The column {column!r} is named twice, but can have only one use.")
        positions[column] = position
    return positions


def no_such_column(option: str, column: Any, names: Sequence[Any]) -> ValueError:
    return ValueError(f"{option}={column!r} must name exactly one of the columns {shown(list(names))}.")
