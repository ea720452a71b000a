"""The events of a fit. Code that works only emits them, and never knows who listens."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ufpm.report import TaskTime


class StageStarted(NamedTuple):
    """The stage lasts until the next one starts."""

    name: str


class TasksTimed(NamedTuple):
    """Their `start` is the time of day, which is the only clock that workers share."""

    tasks: list[TaskTime]


class Shuffled(NamedTuple):
    n_bytes: int


class WorkPlanned(NamedTuple):
    """The total of the progress bar: how many items, itemsets or blocks the stage will go through."""

    total: int


class Advanced(NamedTuple):
    """How many more of the planned total are done, and how many more itemsets have been found."""

    n_done: int
    n_itemsets: float = 0


class Learned(NamedTuple):
    """Values for the fields of `Report` that have these names."""

    facts: dict[str, Any]


class PlanChanged(NamedTuple):
    reason: str


Event = StageStarted | TasksTimed | Shuffled | WorkPlanned | Advanced | Learned | PlanChanged
Listener = Callable[[Event], None]


def discard(event: Event) -> None:
    """The listener of work that nobody watches."""
