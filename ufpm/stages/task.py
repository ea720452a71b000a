"""A growth task, and the compiled search that one thread keeps for running them."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ufpm import _kernels
from ufpm.core.goal import Goal
from ufpm.core.rows import offsets

MAX_LOAD = 1e30  # a cap on predictions, far past any budget, so that their sums stay finite


class Task(NamedTuple):
    """Extend a prefix by each of some items. Whoever takes it rebuilds the prefix's base from the group's trees."""

    group: int
    prefix: tuple[int, ...]
    items: np.ndarray
    cutoffs: np.ndarray | None = None
    """In a top-k search, the counts that itemsets needed by the time that the task that left it stopped."""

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
        run_items = [self.items[start:stop] for start, stop in pairwise([*starts.tolist(), len(loads)])]
        return [(load, self._replace(items=items)) for load, items in zip(run_loads, run_items, strict=True)]


class Child(NamedTuple):
    """A task for a later round, with the work that it is predicted to take."""

    load: float
    task: Task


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

    @staticmethod
    def join(segments: list["Segment"]) -> "Segment":
        """The segments end to end, under the first one's key."""
        pieces_by_column = zip(*(segment.columns for segment in segments), strict=True)
        return Segment(segments[0].key, *map(np.concatenate, pieces_by_column))

    def without_dead_ends(self, min_len: int) -> "Segment":
        """Without the waypoints below which no itemset is `min_len` long. It must have no perfect extensions.

        Single items stay, and so does the way to the last node, from which a child may go on.
        """
        lengths = self.lengths
        kept = (lengths == 1) | (lengths >= min_len)
        ends = np.append(np.flatnonzero(lengths == min_len), len(lengths) - 1)
        for length in range(2, min(min_len, lengths.max() + 1)):
            nodes = np.flatnonzero(lengths == length)
            n_up_to_end = np.searchsorted(nodes, ends[lengths[ends] >= length], side="right")
            kept[nodes[n_up_to_end[n_up_to_end > 0] - 1]] = True  # in depth-first order, the latest is the ancestor
        return Segment(self.key, *(column[kept] for column in self.columns))


@dataclass
class Growth:
    """What some tasks found, and what they left for a later round."""

    segments: list[Segment] = field(default_factory=list)
    left: list[Child] = field(default_factory=list)
    n_itemsets: float = 0
    n_nodes: float = 0  # of the trie that the segments expand to
    n_tasks: int = 0
    n_children: int = 0
    n_items: int = 0  # the frequent items whose itemsets it has begun, for the progress bar
    work: float = 0

    def add(self, other: "Growth") -> None:
        self.segments += other.segments
        self.left += other.left
        self.n_itemsets += other.n_itemsets
        self.n_nodes += other.n_nodes
        self.n_tasks += other.n_tasks
        self.n_children += other.n_children
        self.n_items += other.n_items
        self.work += other.work

    def __getstate__(self) -> dict[str, Any]:
        """The segments travel end to end, since the driver would take long to unpickle thousands of small arrays."""
        keys = [segment.key for segment in self.segments]
        sizes = [len(segment.items) for segment in self.segments]
        columns = Segment.join(self.segments).columns if self.segments else ()
        return vars(self) | {"segments": (keys, sizes, columns)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        keys, sizes, columns = state["segments"]
        vars(self).update(state)
        self.segments = [
            Segment(key, *(column[start:stop] for column in columns))
            for key, (start, stop) in zip(keys, pairwise(offsets(sizes).tolist()), strict=True)
        ]


class TaskRunner:
    """Keeps the conditional bases of its last task, so a thread that takes its own children rebuilds nothing."""

    def __init__(self, root: _kernels.Root, goal: Goal) -> None:
        self.root = root
        self.work_done = 0.0
        """In all its tasks and predictions."""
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
        self.work_done += search.work
        return growth, children

    def loads(self, task: Task) -> np.ndarray:
        """The predicted work below each of the task's items."""
        search = self._ready_for(task)
        work_before = search.work
        loads = [search.predict(task.prefix, item) for item in task.items.tolist()]
        self.work_done += search.work - work_before
        return np.minimum(loads, MAX_LOAD)

    def _ready_for(self, task: Task) -> _kernels.Search:
        # A tie goes to the itemset that comes first. So cutoffs from later itemsets could drop this task's ties.
        if task.key < self._last_key:
            self._search.forget_cutoffs()
        self._last_key = task.key
        if task.cutoffs is not None:
            self._search.raise_cutoffs(task.cutoffs)
        return self._search


def _n_first_items(tasks: list[Task]) -> int:
    return sum(len(task.items) for task in tasks if not task.prefix)
