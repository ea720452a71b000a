"""Pattern growth in one process: tasks run on the pool's threads, and hand back children when their budget is spent."""

import heapq
import math
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from ufpm.core.goal import Goal
from ufpm.pool import Pool
from ufpm.progress.events import Advanced, Listener
from ufpm.stages.roots import Packed, build_roots
from ufpm.stages.task import Growth, Task, TaskRunner

THREAD_BUDGET = 2**21  # a few milliseconds: short enough to balance threads and to check limits often
HURRIED_SHARE = 1 / 8  # of its budget, a task spends only this while another thread may be about to idle
NODES_FOR_THREADS = 2**13  # a smaller search is over before a second thread has started

# What a worker hands back at the end of a round, as multiples of the round's budget.
SMALLEST_CHILD = 1 / 64  # a smaller one costs more to rebuild than to run
LARGEST_CHILD = 1 / 4  # a larger one is opened up, so that it cannot fill a worker's next round alone
LARGEST_BELIEVED = 64  # predictions beyond this are wild, and must not make all the other children coarse
CHILDREN_PER_ROUND = 256  # roughly how many it hands back, and the most that it opens up


@dataclass(frozen=True)
class GrowthPlan:
    """A search by pattern growth. `task_budget` is for one task, and `round_budget` for all of one `run`."""

    goal: Goal
    precise: bool
    group_of: np.ndarray
    task_budget: float = math.inf
    round_budget: float = math.inf
    emit: Listener | None = None
    holds_results: bool = True
    """If not, the itemsets are only counted."""

    def first_task(self, group: int) -> Task:
        return Task(group, (), np.flatnonzero(self.group_of == group).astype(np.int32))

    def run(self, trees: Mapping[int, Sequence[Packed]], tasks: list[Task], pool: Pool) -> Growth:
        """What the tasks find in their groups' trees, and what of them is left when the round's budget is spent."""
        started = sorted(tasks, key=lambda task: (task.group, task.key))
        n_nodes = sum(len(tree) for some in trees.values() for tree in some)
        if self.task_budget < math.inf and n_nodes > NODES_FOR_THREADS:
            started = _one_for_each_thread(started, pool.n_threads)
        growth = _Round(self, trees, pool).run(started)
        growth.n_children += len(started) - len(tasks)
        return growth


def _one_for_each_thread(tasks: list[Task], n_threads: int) -> list[Task]:
    while len(tasks) < n_threads and any(len(task.items) > 1 for task in tasks):
        tasks = [half for task in tasks for half in task.halves()]
    return tasks


class _Round:
    def __init__(self, plan: GrowthPlan, trees: Mapping[int, Sequence[Packed]], pool: Pool) -> None:
        self._plan = plan
        self._pool = pool
        self._roots = build_roots(trees, plan.group_of, plan.goal, plan.precise, pool)
        self._growth = Growth()
        self._unfinished: list[Task] = []
        self._lock = threading.Lock()
        self._runners: dict[int, TaskRunner] = {}  # by thread

    def run(self, tasks: list[Task]) -> Growth:
        self._pool.run(self._work, tasks)
        if self._unfinished:
            self._growth.left = self._as_even_children(self._unfinished)
        self._runners.clear()
        return self._growth

    def _runner(self, group: int) -> TaskRunner:
        thread = threading.get_ident()
        root = self._roots[group]
        if thread not in self._runners or self._runners[thread].root is not root:
            self._runners[thread] = TaskRunner(root, self._plan.goal)
        return self._runners[thread]

    def _work(self, task: Task) -> list[Task]:
        budget = min(self._plan.task_budget, self._plan.round_budget - self._growth.work)
        if budget <= 0:
            self._unfinished.append(task)
            return []
        if not self._pool.has_spare_tasks:
            budget *= HURRIED_SHARE
        children = self._grow(task, budget)
        if children and self._pool.n_threads > 1:
            children += children.pop().halves()  # one to keep and one to be stolen
        self._count_task(len(children))
        return children

    def _grow(self, task: Task, budget: float) -> list[Task]:
        """Run a task in short slices, checking the limits after each, and return its children."""
        runner = self._runner(task.group)
        stack = [task]
        spent = 0.0
        while stack and spent <= budget:
            found, children = runner.grow(stack.pop(), min(THREAD_BUDGET, budget - spent))
            stack += reversed(children)
            spent += found.work
            self._add(found)
        return stack[::-1]

    def _add(self, found: Growth) -> None:
        if not self._plan.holds_results:
            found.segments.clear()
        with self._lock:
            self._growth.add(found)
            n_nodes_held = self._growth.n_nodes if self._plan.holds_results else 0
            self._plan.goal.check_size(self._growth.n_itemsets, n_nodes_held)
            if self._plan.emit:
                self._plan.emit(Advanced(found.n_items, found.n_itemsets))

    def _count_task(self, n_children: int) -> None:
        with self._lock:
            self._growth.n_tasks += 1
            self._growth.n_children += n_children

    def _as_even_children(self, tasks: list[Task]) -> list[tuple[float, Task]]:
        """The tasks in pieces of similar load, each with that load.

        Depth-first search leaves the largest branches for last, so the heaviest pieces are opened up first.
        """
        budget = self._plan.round_budget
        loads = self._loads(tasks)
        believed_load = sum(np.minimum(some, LARGEST_BELIEVED * budget).sum() for some in loads)
        piece_load = max(SMALLEST_CHILD * budget, believed_load / CHILDREN_PER_ROUND)
        too_heavy = max(LARGEST_CHILD * budget, 2 * piece_load)

        pieces = _HeaviestFirst(piece_load)
        self._growth.n_children += pieces.add(tasks, loads) - len(tasks)
        for _ in range(CHILDREN_PER_ROUND):
            if pieces.heaviest_load <= too_heavy:
                break
            children = self._grow(pieces.pop(), budget=0)
            self._count_task(pieces.add(children, self._loads(children)))
        return pieces.with_loads()

    def _loads(self, tasks: list[Task]) -> list[np.ndarray]:
        return [self._runner(task.group).loads(task) for task in tasks]


class _HeaviestFirst:
    """A heap of the pieces of tasks."""

    def __init__(self, piece_load: float) -> None:
        self._piece_load = piece_load
        self._heap: list[tuple[float, int, Task]] = []
        self._arrivals = count()  # settles ties

    def add(self, tasks: list[Task], loads: list[np.ndarray]) -> int:
        """Cut up the tasks, given the load of each of their items, and return how many pieces that made."""
        n_before = len(self._heap)
        for task, item_loads in zip(tasks, loads, strict=True):
            for load, piece in task.pieces(item_loads, self._piece_load):
                heapq.heappush(self._heap, (-load, next(self._arrivals), piece))
        return len(self._heap) - n_before

    @property
    def heaviest_load(self) -> float:
        if not self._heap:
            return 0
        negated_load, *_ = self._heap[0]
        return -negated_load

    def pop(self) -> Task:
        *_, task = heapq.heappop(self._heap)
        return task

    def with_loads(self) -> list[tuple[float, Task]]:
        return [(-negated_load, task) for negated_load, *_, task in self._heap]
