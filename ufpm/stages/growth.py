"""Pattern growth in one process: tasks run on the pool's threads, and hand back children when their budget is spent."""

import math
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ufpm.core.goal import Goal
from ufpm.pool import Pool
from ufpm.progress.events import Advanced, Listener
from ufpm.stages.aggregate import PERFECT
from ufpm.stages.division import Divider, Division
from ufpm.stages.roots import Packed, build_roots
from ufpm.stages.task import Growth, Segment, Task, TaskRunner

THREAD_BUDGET = 2**21  # a few milliseconds: short enough to balance threads and to check limits often
HURRIED_SHARE = 1 / 8  # a task stops at this share of its budget if other threads may need its children
NODES_FOR_THREADS = 2**13  # a smaller search is over before a second thread has started


@dataclass(frozen=True)
class GrowthPlan:
    """How to run a search by pattern growth. `task_budget` is for one task, and `round_budget` for all of one `run`."""

    goal: Goal
    precise: bool
    group_of: np.ndarray
    task_budget: float = math.inf
    round_budget: float = math.inf
    emit: Listener | None = None
    holds_results: bool = True
    """If not, the itemsets are only counted."""
    on_cluster: bool = False
    division: Division | None = None
    """How to divide what is left, if there is a `round_budget`."""

    def first_task(self, group: int) -> Task:
        return Task(group, (), np.flatnonzero(self.group_of == group).astype(np.int32))

    def run(self, trees: Mapping[int, Sequence[Packed]], tasks: list[Task], pool: Pool) -> Growth:
        """What the tasks find in their groups' trees, and what of them is left when the round's budget is spent."""
        started = sorted(tasks, key=lambda task: (task.group, task.key))
        n_nodes = sum(len(tree) for some in trees.values() for tree in some)
        if self.round_budget > 0 and self.task_budget < math.inf and n_nodes > NODES_FOR_THREADS:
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
            self._divide(sorted(self._unfinished, key=lambda task: (task.group, task.key)))
        self._runners.clear()
        return self._growth

    def _runner(self, group: int) -> TaskRunner:
        thread = threading.get_ident()
        root = self._roots[group]
        if thread not in self._runners or self._runners[thread].root is not root:
            self._runners[thread] = TaskRunner(root, self._plan.goal)
        return self._runners[thread]

    def _work(self, task: Task) -> list[Task]:
        is_alone = self._plan.on_cluster and self._pool.n_threads == 1  # so no thread could take a child
        task_budget = math.inf if is_alone else self._plan.task_budget
        budget = min(task_budget, self._plan.round_budget - self._growth.work)
        if budget <= 0:
            self._unfinished.append(task)
            return []
        if not self._pool.has_spare_tasks:
            budget *= HURRIED_SHARE
        children = self._grow(task, budget)
        if children and self._pool.n_threads > 1:
            children += children.pop().halves()  # the last is the largest, and another thread can take half
        self._count_task(len(children))
        return children

    def _grow(self, task: Task, budget: float) -> list[Task]:
        """Run a task in short slices, checking the limits after each, and return its children."""
        runner = self._runner(task.group)
        stack = [task]
        segments: list[Segment] = []
        n_nodes = 0.0
        spent = 0.0
        while stack and spent <= budget:
            found, children = runner.grow(stack.pop(), min(THREAD_BUDGET, budget - spent))
            stack += reversed(children)
            spent += found.work
            n_nodes += found.n_nodes
            if self._plan.holds_results:
                segments += found.segments
            found.segments.clear()
            self._add(found)
        if segments and self._plan.on_cluster:
            segments = [self._for_driver(segments, n_nodes)]
        self._growth.segments.extend(segments)
        return stack[::-1]

    def _for_driver(self, segments: list[Segment], n_nodes: float) -> Segment:
        """One driver takes in what all the workers find, so a task sends one segment, with only what is of use."""
        goal = self._plan.goal
        whole = Segment.join(segments)
        has_perfect_extensions = n_nodes != len(whole.items) or PERFECT in whole.roles
        if goal.min_len <= 2 or goal.kind != "all" or has_perfect_extensions or not n_nodes:
            return whole
        useful = whole.without_dead_ends(goal.min_len)
        with self._lock:
            self._growth.n_nodes -= len(whole.items) - len(useful.items)
        return useful

    def _add(self, found: Growth) -> None:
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

    def _divide(self, tasks: list[Task]) -> None:
        """Leave the tasks for the next round, as children of similar load."""
        assert self._plan.division is not None
        divider = Divider(self._plan.division, lambda task: self._runner(task.group), partial(self._grow, budget=0))
        self._growth.left = divider.divide(tasks)
        self._growth.n_tasks += divider.n_opened
        self._growth.n_children += divider.n_opened + len(self._growth.left) - len(tasks)
