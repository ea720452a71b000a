"""The rounds of growth under partition by items, on each group's own trees or on one tree that every worker has."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ufpm.backends.protocol import Block, Shared
from ufpm.core.rows import Rows
from ufpm.pool import Pool
from ufpm.stages.growth import GrowthPlan
from ufpm.stages.receipts import FOR_DRIVER, KEPT
from ufpm.stages.roots import Packed
from ufpm.stages.shard import merged_if_small
from ufpm.stages.task import Task
from ufpm.stages.wire import Parcel, unwrap
from ufpm.tree import Tree, build_trees


@dataclass(frozen=True)
class GrowGroups:
    """The first round. It takes the trees of `Shard`, and keeps those of the groups that it cannot finish.

    A search that only counts keeps them all, since an export then grows them again.
    """

    name = "grow"
    plan: GrowthPlan

    def __call__(self, blocks: list[Block], pool: Pool) -> list[Block]:
        trees = trees_by_group(blocks, len(self.plan.group_of), pool)
        growth = self.plan.run(trees, [self.plan.first_task(group) for group in trees], pool)
        still_needed = {child.task.group for child in growth.left} if self.plan.holds_results else set(trees)
        kept = [Block(KEPT, (group,), trees[group]) for group in sorted(still_needed)]
        return [Block(FOR_DRIVER, (min(trees),), growth), *kept]


def trees_by_group(blocks: list[Block], n_items: int, pool: Pool) -> dict[int, Sequence[Packed]]:
    trees = defaultdict(list)
    for block in blocks:
        trees[block.part].append(block.value)
    merged = pool.map(lambda some: merged_if_small(some, n_items), trees.values())
    return dict(zip(trees, merged, strict=True))


class Assignment(NamedTuple):
    """Some children of one group, and a tree of only the transactions that they need."""

    group: int
    tree: Tree
    tasks: list[Task]


@dataclass(frozen=True)
class Route:
    """Sends children to their workers. A child needs only the transactions that hold its first item."""

    name = "route"
    tasks: dict[int, dict[int, list[Task]]]
    """By group, then by worker."""
    n_items: int

    def __call__(self, blocks: list[Block], pool: Pool) -> Iterator[Block]:
        for block in blocks:
            [group] = block.order
            if group in self.tasks:
                yield from self._assign(group, block.value)

    def _assign(self, group: int, trees: list[Tree]) -> Iterator[Block]:
        tasks_by_worker = self.tasks[group]
        every_task = [task for tasks in tasks_by_worker.values() for task in tasks]
        needed = Rows.concatenate([self._rows_for(every_task, _transactions(tree)) for tree in trees])
        same_ranks = np.arange(self.n_items, dtype=np.int32)
        one_group = np.zeros(self.n_items, np.int32)
        for worker, tasks in tasks_by_worker.items():
            [tree] = build_trees([self._rows_for(tasks, needed)], same_ranks, one_group)
            yield Block(worker, (group,), Assignment(group, tree, tasks))

    def _rows_for(self, tasks: list[Task], rows: Rows) -> Rows:
        is_first_item = np.zeros(self.n_items, bool)
        for task in tasks:
            is_first_item[task.prefix[0] if task.prefix else task.items] = True
        holds_one = np.logical_or.reduceat(is_first_item[rows.items], rows.indptr[:-1])
        return rows.take(np.flatnonzero(holds_one))


def _transactions(tree: Tree) -> Rows:
    return tree.paths(tree.ends["node"])._replace(weights=np.ascontiguousarray(tree.ends["weight"]))


@dataclass(frozen=True)
class GrowChildren:
    """A later round. It takes the assignments of `Route`."""

    name = "children"
    plan: GrowthPlan

    def __call__(self, blocks: list[Block], pool: Pool) -> list[Block]:
        by_worker = defaultdict(list)
        for block in blocks:
            by_worker[block.part].append(block.value)
        return [self._grow(worker, assignments, pool) for worker, assignments in by_worker.items()]

    def _grow(self, worker: int, assignments: list[Assignment], pool: Pool) -> Block:
        trees = {assignment.group: [assignment.tree] for assignment in assignments}
        tasks = [task for assignment in assignments for task in assignment.tasks]
        return Block(FOR_DRIVER, (worker,), self.plan.run(trees, tasks, pool))


@dataclass(frozen=True)
class GrowShipped:
    """A round on trees that every worker has. Each block holds only a list of tasks."""

    name: str
    plan: GrowthPlan
    trees: Shared[Parcel]

    def __call__(self, blocks: list[Block], pool: Pool) -> list[Block]:
        tasks = [task for block in blocks for task in block.value]
        return [Block(FOR_DRIVER, blocks[0].order, self.plan.run({0: unwrap(self.trees.value)}, tasks, pool))]
