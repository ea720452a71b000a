"""Grow: mine the items that each group owns, in tasks that hand back children when their budget is spent."""

import heapq
import math
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from ufpm import _kernels
from ufpm.backends.protocol import Block
from ufpm.core.goal import Goal
from ufpm.pool import Pool
from ufpm.stages.roots import build_roots
from ufpm.stages.task import Growth, Searcher, Task
from ufpm.tree import Tree

THREAD_BUDGET = 2**21  # a few milliseconds: short enough to balance threads and to check limits often
NODES_FOR_THREADS = 2**13
PIECES_PER_ROUND = 256  # roughly how many children one worker hands back, and how many of them it opens up


@dataclass(frozen=True)
class Route:
    """Sends a group's trees, once, to each worker that has some of its children."""

    tasks: dict[int, dict[int, list[Task]]]  # by group, then by worker

    def __call__(self, blocks: list[Block], pool: Pool) -> Iterator[Block]:
        for group, _, trees in blocks:
            for worker, tasks in self.tasks.get(group, {}).items():
                yield Block(worker, (group,), Assignment(trees, tasks))


@dataclass(frozen=True)
class Assignment:
    trees: list[Tree]
    tasks: list[Task]


@dataclass(frozen=True)
class Grow:
    """Takes the blocks of `Gather`, to mine each group from its root, or those of `Route`.

    Children of `task_budget` go to the pool's threads. What is unfinished when the call has spent
    `round_budget` goes back to the driver.
    """

    goal: Goal
    precise: bool
    group_of: np.ndarray
    task_budget: float
    round_budget: float = math.inf
    on_progress: Callable[[int, float], None] | None = None

    def __call__(self, blocks: list[Block], pool: Pool) -> list[Block]:
        trees, tasks = {}, []
        for part, order, value in blocks:
            if isinstance(value, Assignment):
                trees[order[0]] = value.trees
                tasks += value.tasks
            else:
                trees[part] = value
                tasks.append(Task(part, (), np.flatnonzero(self.group_of == part).astype(np.int32)))
        tasks.sort(key=lambda task: (task.group, task.key))
        n_given = len(tasks)
        if self.task_budget < math.inf and sum(map(len, chain(*trees.values()))) > NODES_FOR_THREADS:
            while len(tasks) < pool.n_threads and any(len(task.items) > 1 for task in tasks):  # so all start at once
                tasks = [half for task in tasks for half in task.halves()]
        roots = build_roots(trees, self.group_of, self.goal, self.precise, pool)
        growth = _Round(self, roots, pool).run(tasks)
        growth.n_children += len(tasks) - n_given
        return [Block(0, (), growth)]


class _Round:
    def __init__(self, stage: Grow, roots: dict[int, _kernels.Root], pool: Pool) -> None:
        self.stage, self.roots, self.pool = stage, roots, pool
        self.growth = Growth()
        self.unfinished: list[Task] = []
        self.lock = threading.Lock()
        self.searchers: dict[int, Searcher] = {}

    def run(self, tasks: list[Task]) -> Growth:
        self.pool.run(self._work, tasks)
        self._split_heaviest()
        self.searchers.clear()
        return self.growth

    def _searcher(self, group: int) -> Searcher:
        searcher = self.searchers.get(threading.get_ident())
        if searcher is None or searcher.root is not self.roots[group]:
            searcher = self.searchers[threading.get_ident()] = Searcher(self.roots[group], self.stage.goal)
        return searcher

    def _work(self, task: Task) -> list[Task]:
        budget = min(self.stage.task_budget, self.stage.round_budget - self.growth.work)
        if budget <= 0:
            self.unfinished.append(task)
            return []
        if not self.pool.has_spare_tasks:
            budget /= 8  # another thread may be about to idle, so hand children back early
        children = self._grow(task, budget)
        if children and self.pool.n_threads > 1:
            children[-1:] = children[-1].halves()  # one to keep and one to be stolen
        self._count_task(len(children))
        return children

    def _grow(self, task: Task, budget: float) -> list[Task]:
        """Run a task in short slices, checking the limits after each, and return its children."""
        searcher, growth = self._searcher(task.group), self.growth
        stack, spent = [task], 0.0
        while stack and spent <= budget:
            found, children = searcher.grow(stack.pop(), min(THREAD_BUDGET, budget - spent))
            stack += reversed(children)
            spent += found.work
            with self.lock:
                growth.add(found)
                self.stage.goal.check_size(growth.n_itemsets, growth.n_nodes)
                if self.stage.on_progress:
                    self.stage.on_progress(found.n_items, found.n_itemsets)
        return stack[::-1]

    def _count_task(self, n_children: int) -> None:
        with self.lock:
            self.growth.n_tasks += 1
            self.growth.n_children += n_children

    def _split_heaviest(self) -> None:
        """Depth-first search leaves the largest branches for last, so open those up before handing them back."""
        budget = self.stage.round_budget
        loads = [self._searcher(task.group).loads(task) for task in self.unfinished]
        size = max(budget / 64, sum(np.minimum(some, 64 * budget).sum() for some in loads) / PIECES_PER_ROUND)
        heap: list[tuple[float, int, tuple[int, ...], Task]] = []

        def add(tasks: list[Task], loads: list[np.ndarray]) -> int:
            pieces = [piece for task, some in zip(tasks, loads, strict=True) for piece in task.pieces(some, size)]
            for load, task in pieces:
                heapq.heappush(heap, (-load, task.group, task.key, task))
            return len(pieces)

        self.growth.n_children += add(self.unfinished, loads) - len(self.unfinished)
        for _ in range(PIECES_PER_ROUND):
            if not heap or -heap[0][0] <= max(budget / 4, 2 * size):
                break
            children = self._grow(heapq.heappop(heap)[-1], 0)
            self._count_task(add(children, [self._searcher(child.group).loads(child) for child in children]))
        self.growth.left = [(-load, task) for load, *_, task in heap]
