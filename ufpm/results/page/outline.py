"""What a result table tells the page about itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ufpm.results.origin import Origin
from ufpm.results.sets import ResultColumns

INTERVAL_ENDS = ("_low", "_high")


@dataclass(frozen=True, kw_only=True)
class Outline:
    """The rows of a page, in the order in which it opens."""

    subject: str
    """Such as "3 rules from 9 transactions"."""
    columns: ResultColumns
    """Where there are `x`, `x_low` and `x_high`, the last two are the interval of the first."""
    shown: Sequence[str]
    """The columns of the table. The others are only in the sentence and the CSV file."""
    noun: str = "row"
    sorted_by: str | None = None
    origin: Origin | None = None
    why_empty: str = ""
    sentence: str | None = None
    """One row in words, with ``{lift}`` for a cell and ``{lift:interval}`` for its interval in brackets, if it has one.

    By default the cells are listed.
    """
    interval_name: str = "interval"
    meanings: Mapping[str, str] = field(default_factory=dict)
    """For the columns that do not mean here what their names usually do."""
    axes: Sequence[str] = ()
    """The columns across and up the scatter plot, and that of its colours. By default they are the first measures."""

    def interval_of(self, name: str) -> list[str]:
        """The two columns of a column's interval, or none."""
        ends = [name + ending for ending in INTERVAL_ENDS]
        return ends if all(end in self.columns for end in ends) else []
