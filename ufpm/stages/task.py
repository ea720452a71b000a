"""A growth task, and the compiled search that one thread keeps for running them."""

from dataclasses import dataclass, field
from operator import iadd
from typing import NamedTuple

import numpy as np

from ufpm import _kernels
from ufpm.core.goal import Goal


class Task(NamedTuple):
    """Extend a prefix by each of some items. Whoever takes it rebuilds the prefix's base from the group's trees."""

    group: int
    prefix: tuple[int, ...]
    items: np.ndarray
    bars: np.ndarray | None = None
    """The top-k thresholds that its parent had reached."""

    @property
    def key(self) -> tuple[int, ...]:
        """Its first itemset. Results in the order of their tasks' keys are in depth-first order."""
        return *self.prefix, int(self.items[0])

    def halves(self) -> list["Task"]:
        middle = len(self.items) // 2
        return [self._replace(items=items) for items in (self.items[:middle], self.items[middle:]) if len(items)]

    def pieces(self, loads: np.ndarray, size: float) -> list[tuple[float, "Task"]]:
        """Runs of items of about that load, or single items where they are heavier, each with its load."""
        capped = np.minimum(loads / size, 1)
        starts = np.union1d(
            np.flatnonzero(np.diff(np.cumsum(capped) // 1, prepend=-1)), np.flatnonzero(capped[:-1] == 1) + 1
        )
        runs = zip(np.add.reduceat(loads, starts).tolist(), np.split(self.items, starts[1:]), strict=True)
        return [(load, self._replace(items=items)) for load, items in runs]


class Segment(NamedTuple):
    """A run of the search's output; kernels/found.hpp describes the columns."""

    key: tuple[int, ...]
    lengths: np.ndarray
    items: np.ndarray
    counts: np.ndarray
    roles: np.ndarray

    @property
    def columns(self) -> tuple[np.ndarray, ...]:
        return self.lengths, self.items, self.counts, self.roles


@dataclass
class Growth:
    """What some tasks found, and what they left for a later round."""

    segments: list[Segment] = field(default_factory=list)
    left: list[tuple[float, Task]] = field(default_factory=list)  # with their predicted loads
    n_itemsets: float = 0
    n_nodes: float = 0  # of the trie that the segments expand to
    n_tasks: int = 0
    n_children: int = 0
    n_items: int = 0  # the frequent items that it started on
    work: float = 0

    def add(self, other: "Growth") -> None:
        for name, value in vars(other).items():
            setattr(self, name, iadd(getattr(self, name), value))


class Searcher:
    """Keeps the conditional bases of its last task, so a thread that takes its own children rebuilds nothing."""

    def __init__(self, root: _kernels.Root, goal: Goal) -> None:
        self.root, self._top_k, self._search = root, goal.k, _kernels.Search(root)
        self._last_key: tuple[int, ...] = ()

    def grow(self, task: Task, budget: float) -> tuple[Growth, list[Task]]:
        """What was found, and the children in order."""
        search = self._ready_for(task)
        columns, left = search.grow(task.prefix, task.items[0], task.items[-1], budget)
        bars = search.bars() if self._top_k and left else None
        children = [Task(task.group, tuple(prefix), items, bars) for prefix, items in left]
        segment = Segment(task.key, *columns)
        n_items = (
            0 if task.prefix else len(task.items) - sum(len(child.items) for child in children if not child.prefix)
        )
        return Growth([segment], [], search.n_itemsets, search.n_nodes, n_items=n_items, work=search.work), children

    def loads(self, task: Task) -> np.ndarray:
        """The predicted work below each of the task's items."""
        search = self._ready_for(task)
        return np.minimum([search.predict(task.prefix, item) for item in task.items.tolist()], 1e30)

    def _ready_for(self, task: Task) -> _kernels.Search:
        # Ties go to the earlier itemset, so thresholds that were reached further on do not hold for this task.
        if task.key < self._last_key:
            self._search.forget_best()
        self._last_key = task.key
        if task.bars is not None:
            self._search.raise_bars(task.bars)
        return self._search
