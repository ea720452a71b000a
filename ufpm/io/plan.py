"""How to read an input. A plan is made once, from the options and the first rows, and every reader obeys it."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Literal, NamedTuple

from ufpm.io.options import Options, column_positions

Layout = Literal["baskets", "long", "matrix", "table"]
Comments = Literal["none", "unexpected", "spaced", "spmf"]
Nesting = Literal["none", "separated", "lists"]


class Role(Enum):
    """What a column is for. The first six are the options that name columns."""

    transaction = auto()
    item = auto()
    probability = auto()
    quantity = auto()
    weight = auto()
    drop = auto()
    presence = auto()  # a matrix's column, which says whether the item of its name is present
    category = auto()
    empty = auto()  # which is an error if it holds anything


FREE_ROLES = {"baskets": Role.item, "long": Role.drop, "matrix": Role.presence, "table": Role.category}
"""In each layout, the role of a column that no option names."""


class ColumnUse(NamedTuple):
    role: Role
    name: Any
    """What the options call the column, or else its header does."""


@dataclass(frozen=True)
class Dialect:
    """How a text file is written."""

    sep: str
    """The character between cells. A space stands for any run of spaces and tabs."""
    comments: Comments = "none"
    """Below the top, a line that starts with ``# `` is data, is an error or is skipped; or, as SPMF has it, so is
    any that starts with ``#``, ``%`` or ``@``."""
    unseen_separators: str = ""
    """The separators that would have been chosen, had the first lines held them."""
    breaks_lines: bool = False
    """Whether the first lines have a quoted line break."""


@dataclass(frozen=True)
class ReadingPlan:
    options: Options
    """With any columns that the user's only implied."""
    layout: Layout
    dialect: Dialect | None = None
    """None for a source whose columns have types."""
    header: bool = False
    nesting: Nesting = "none"
    """Whether a cell of text holds a whole basket, as ``tea,jam`` or ``['tea', 'jam']``."""
    notation: Literal["precise", "suffix", "pami"] = "precise"
    """How items in text give their probabilities."""
    decimal: str | None = "."
    """The decimal mark, which tells what 1.200 is. None if the file does not show it."""
    literal: bool = False
    """Whether a label may look as if it had a probability, or hold a tab."""
    whole_floats: bool = False
    """Whether integer labels may end in ``.0``, as pandas writes those of a column with gaps."""
    trims_labels: bool = True
    has_zeros: bool = False
    """Whether a matrix's first rows write absence as 0."""
    has_gaps: bool = False
    """Whether they have empty cells."""
    items_wait: bool = False
    """Whether a long table's items stay in their columns until all rows are known. Each label is then made once."""

    # The rest may differ between the files of one input.
    columns: tuple[ColumnUse, ...] = ()
    top_lines: int = 0
    """The lines of text above the data."""
    header_line: bytes = b""
    """The header, to pass over wherever it is repeated."""
    title_lines: tuple[bytes, ...] = ()
    """Likewise, but without their ends."""

    @property
    def sep(self) -> str:
        assert self.dialect is not None
        return self.dialect.sep

    @property
    def labels_are_text(self) -> bool:
        """Whether the labels have no type yet, and so become integers if all are written as such."""
        return self.dialect is not None or self.nesting != "none"

    @property
    def whole_roles(self) -> tuple[Role, ...]:
        """The roles of the columns that are kept until all rows are known."""
        always = (Role.transaction, Role.quantity, Role.weight, Role.category)
        return (*always, Role.item, Role.probability) if self.items_wait else always

    @property
    def has_a_basket_on_each_line(self) -> bool:
        """Whether a cluster can cut the file at any line."""
        return self.layout == "baskets" and self.dialect is not None and not self.dialect.breaks_lines

    def names_of(self, role: Role) -> list[Any]:
        return [column.name for column in self.columns if column.role == role]


def column_uses(
    options: Options, names: Sequence[Any], free: Sequence[Role], folders: Collection[str] = (), exact: bool = False
) -> tuple[ColumnUse, ...]:
    """The use of each column: what the options say, or else its role in `free`.

    Folders such as ``store=3/`` may give further columns. With `exact`, options give only names, and in their case.
    """
    uses = [ColumnUse(role, name) for role, name in zip(free, names, strict=True)]
    for option, column, position in column_positions(options, names, folders, exact):
        uses[position] = ColumnUse(Role[option], column)
    seen: Counter[Any] = Counter()
    for position, use in enumerate(uses):
        # Columns that are kept whole go by their names, so a repeated one is numbered, as pandas does it.
        if use.role in (Role.category, Role.item) and seen[use.name]:
            uses[position] = use._replace(name=f"{use.name}.{seen[use.name]}")
        seen[use.name] += 1
    return tuple(uses)
