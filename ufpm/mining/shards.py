"""PFP's shards: each group of items has trees of its own, which stay with one worker."""

import math
import os
from collections import defaultdict
from collections.abc import Callable

import numpy as np

from ufpm.backends.protocol import Block
from ufpm.core.goal import Goal
from ufpm.mining import group
from ufpm.mining.data import Data
from ufpm.mining.packing import suits_bitmaps
from ufpm.mining.ranking import FList
from ufpm.mining.session import Dataset
from ufpm.stages.growth import GrowthPlan
from ufpm.stages.rounds import GrowChildren, GrowGroups, Route
from ufpm.stages.shard import Shard
from ufpm.stages.spell import SpellGroups, Spelling
from ufpm.stages.task import Child, Task

BYTES_PER_NODE = 32  # in a tree, in its index and in the conditional bases, with some to spare


class Shards:
    """In one process there is one group by default, and one round."""

    n_rounds_to_start = 1
    cost_of_sending = 0.0

    def __init__(self, data: Data, flist: FList, goal: Goal, n_groups: int | None) -> None:
        engine = data.session.engine
        sizes = data.tree_sizes(flist.counts, flist.sizes)
        n_rows = math.ceil(data.census.n_rows * data.n_samples)
        if n_groups is None:
            n_groups = group.groups_needed(sizes, n_rows, goal.whole_rows, engine.n_workers) if engine.remote else 1
        self.n_groups = min(n_groups, flist.n_items)
        self.group_of = group.balance(group.item_loads(sizes, n_rows), self.n_groups)
        max_nodes = math.inf if engine.remote else _memory_bytes() / BYTES_PER_NODE
        as_bits = self.n_groups == 1 and not engine.remote and suits_bitmaps(data, flist)
        self._shard = Shard(data.reader(flist.ranks), self.group_of, goal.whole_rows, max_nodes, as_bits)
        self._data = data
        self._kept_trees: Dataset

    def start(self, plan: GrowthPlan, receive: Callable[[Block], None]) -> None:
        session = self._data.session
        grown = session.run(self._data.blocks, self._shard, GrowGroups(plan), self.n_groups)
        self._kept_trees = session.keep(grown, receive)

    def run(self, plan: GrowthPlan, children: list[Child], receive: Callable[[Block], None]) -> None:
        session = self._data.session
        n_workers = min(session.engine.n_workers, len(children))
        route = Route(_spread(children, n_workers), len(self.group_of))
        session.drain(session.run(self._kept_trees, route, GrowChildren(plan), n_workers), receive)

    def spelling(self, plan: GrowthPlan) -> Spelling:
        return Spelling(self._kept_trees.handle, SpellGroups(plan))

    def release(self) -> None:
        self._data.session.release(self._kept_trees)


def _spread(children: list[Child], n_workers: int) -> dict[int, dict[int, list[Task]]]:
    """Pack children onto workers by predicted load. The result is by group, then by worker."""
    workers = group.balance(np.array([child.load for child in children]), n_workers)
    tasks: dict[int, dict[int, list[Task]]] = defaultdict(dict)
    for worker, (_, task) in zip(workers.tolist(), children, strict=True):
        tasks[task.group].setdefault(worker, []).append(task)
    return dict(tasks)


def _memory_bytes() -> float:
    """Linux kills a process that outgrows the machine, with no error to catch, so the limit must be known before."""
    if not hasattr(os, "sysconf"):
        return math.inf
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
