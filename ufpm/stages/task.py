"""A growth task, and the compiled search that one thread keeps for running them."""

from dataclasses import dataclass, field
from operator import iadd
from typing import NamedTuple

import numpy as np

from ufpm import _kernels
from ufpm.core.goal import Goal

MAX_LOAD = 1e30  # past any budget, and keeps sums of predictions finite


class Task(NamedTuple):
    """Extend a prefix by each of some items. Whoever takes it rebuilds the prefix's base from the group's trees."""

    group: int
    prefix: tuple[int, ...]
    items: np.ndarray
    cutoffs: np.ndarray | None = None
    """In a top-k search, the counts that itemsets needed by the time that its parent stopped."""

    @property
    def key(self) -> tuple[int, ...]:
        """Its first itemset. Results in the order of their tasks' keys are in depth-first order."""
        return *self.prefix, int(self.items[0])

    def halves(self) -> list["Task"]:
        halves = np.split(self.items, [len(self.items) // 2])
        return [self._replace(items=items) for items in halves if len(items)]

    def pieces(self, loads: np.ndarray, size: float) -> list[tuple[float, "Task"]]:
        """Runs of items of about that load, or single items where they are heavier, each with its load."""
        shares = np.minimum(loads / size, 1)
        n_filled = np.floor(np.cumsum(shares))
        fills_a_piece = np.flatnonzero(np.diff(n_filled, prepend=-1))
        follows_a_heavy_item = np.flatnonzero(shares[:-1] == 1) + 1
        starts = np.union1d(fills_a_piece, follows_a_heavy_item)
        run_loads = np.add.reduceat(loads, starts).tolist()
        run_items = np.split(self.items, starts[1:])
        return [(load, self._replace(items=items)) for load, items in zip(run_loads, run_items, strict=True)]


class Segment(NamedTuple):
    """A run of the search's output; kernels/search/segment.hpp describes the columns."""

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


class TaskRunner:
    """Keeps the conditional bases of its last task, so a thread that takes its own children rebuilds nothing."""

    def __init__(self, root: _kernels.Root, goal: Goal) -> None:
        self.root = root
        self._top_k = goal.k
        self._search = _kernels.Search(root)
        self._last_key: tuple[int, ...] = ()

    def grow(self, task: Task, budget: float) -> tuple[Growth, list[Task]]:
        """What was found, and the children in order."""
        search = self._ready_for(task)
        columns, left = search.grow(task.prefix, task.items[0], task.items[-1], budget)
        cutoffs = search.cutoffs() if self._top_k and left else None
        children = [Task(task.group, tuple(prefix), items, cutoffs) for prefix, items in left]
        growth = Growth(
            segments=[Segment(task.key, *columns)],
            n_itemsets=search.n_itemsets,
            n_nodes=search.n_nodes,
            n_items=_n_first_items([task]) - _n_first_items(children),
            work=search.work,
        )
        return growth, children

    def loads(self, task: Task) -> np.ndarray:
        """The predicted work below each of the task's items."""
        search = self._ready_for(task)
        loads = [search.predict(task.prefix, item) for item in task.items.tolist()]
        return np.minimum(loads, MAX_LOAD)

    def _ready_for(self, task: Task) -> _kernels.Search:
        # Ties go to the earlier itemset, so cutoffs that were reached further on do not hold for this task.
        if task.key < self._last_key:
            self._search.forget_cutoffs()
        self._last_key = task.key
        if task.cutoffs is not None:
            self._search.raise_cutoffs(task.cutoffs)
        return self._search


def _n_first_items(tasks: list[Task]) -> int:
    return sum(len(task.items) for task in tasks if not task.prefix)
