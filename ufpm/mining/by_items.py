"""Partition by items, which is PFP with R-PFP's children: group, shard, grow in rounds, and aggregate."""

import math
import os
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ufpm.backends.protocol import Block, Engine
from ufpm.core.goal import Found, Goal
from ufpm.mining import group
from ufpm.mining.data import Data
from ufpm.mining.packing import suits_bitmaps
from ufpm.mining.ranking import FList
from ufpm.mining.session import Dataset, Session
from ufpm.progress.events import Advanced, Learned, StageStarted, WorkPlanned
from ufpm.stages.aggregate import aggregate
from ufpm.stages.growth import THREAD_BUDGET, GrowthPlan
from ufpm.stages.rounds import GrowChildren, GrowGroups, Route
from ufpm.stages.shard import Shard
from ufpm.stages.spell import KeepGroups
from ufpm.stages.task import Growth, Task

MAX_ROUNDS = 5
BUDGET_GROWTH = 2  # from one round to the next
BYTES_PER_NODE = 32  # in a tree, in its index and in the conditional bases, with some to spare

# The first round's budget, as a multiple of what a round costs. A further round can gain more the more workers
# there are to share the rest, so few workers put it off for longer.
WORKERS_FOR_SHORTEST_ROUND = 64
LONGEST_FIRST_ROUND = 8


class KeptGroups(NamedTuple):
    trees: Dataset
    plan: GrowthPlan
    n_itemsets: int


class ItemSettings(NamedTuple):
    """The estimators' parameters of these names."""

    n_groups: int | None = None
    task_budget: float | None = None


def grow_by_items(data: Data, flist: FList, goal: Goal, settings: ItemSettings) -> Found:
    session = data.session
    goal = goal.searchable(data.precise)
    shard = _plan_shards(data, flist, goal, settings.n_groups)
    plan = _plan_growth(data, goal, shard.group_of, settings.task_budget)
    n_groups = _count_groups(shard)

    session.emit(WorkPlanned(flist.n_items))
    rounds = _Rounds(session, goal)
    kept_trees = session.keep(session.run(data.blocks, shard, GrowGroups(plan), n_groups), rounds.receive)
    while children := rounds.start_next():
        is_last = rounds.number == MAX_ROUNDS
        plan = replace(plan, round_budget=math.inf if is_last else plan.round_budget * BUDGET_GROWTH)
        n_workers = min(session.engine.n_workers, len(children))
        route = Route(_spread(children, n_workers), flist.n_items)
        session.drain(session.run(kept_trees, route, GrowChildren(plan), n_workers), rounds.receive)
    session.release(kept_trees)

    growth = rounds.growth
    session.emit(Learned({"n_rounds": rounds.number, "n_tasks": growth.n_tasks, "n_children": growth.n_children}))
    session.emit(StageStarted("aggregate"))
    return aggregate(growth.segments, growth.n_nodes, goal, n_groups > 1, session.engine.pool)


def keep_groups(data: Data, flist: FList, goal: Goal, settings: ItemSettings) -> KeptGroups:
    """Leave each group's trees with a worker, and count the itemsets that they will give."""
    shard = _plan_shards(data, flist, goal, settings.n_groups)
    plan = replace(_plan_growth(data, goal, shard.group_of, None), round_budget=math.inf)
    counted: list[Block] = []
    data.session.emit(WorkPlanned(flist.n_items))
    groups = data.session.run(data.blocks, shard, KeepGroups(plan), _count_groups(shard))
    trees = data.session.keep(groups, counted.append)
    n_itemsets = sum(block.value for block in counted)
    goal.check_size(n_itemsets)
    return KeptGroups(trees, plan, int(n_itemsets))


def _plan_shards(data: Data, flist: FList, goal: Goal, n_groups: int | None) -> Shard:
    """Share the items out among groups."""
    engine = data.session.engine
    data.session.emit(StageStarted("group"))
    sizes = data.tree_sizes(flist.counts, flist.sizes)
    n_rows = math.ceil(data.census.n_rows * data.n_samples)
    if n_groups is None:
        n_groups = group.groups_needed(sizes, n_rows, goal.whole_rows, engine.n_workers) if engine.remote else 1
    n_groups = min(n_groups, flist.n_items)
    data.session.emit(Learned({"partition": "items", "n_groups": n_groups}))
    group_of = group.balance(group.item_loads(sizes, n_rows), n_groups)
    max_nodes = math.inf if engine.remote else _memory_bytes() / BYTES_PER_NODE
    as_bits = n_groups == 1 and not engine.remote and suits_bitmaps(data, flist)
    return Shard(data.reader(flist.ranks), group_of, goal.whole_rows, max_nodes, as_bits)


def _count_groups(shard: Shard) -> int:
    return int(shard.group_of.max()) + 1


def _plan_growth(data: Data, goal: Goal, group_of: np.ndarray, task_budget: float | None) -> GrowthPlan:
    """In one process the user's budget is for a task. On a cluster it is for a worker's whole round."""
    engine = data.session.engine
    plan = GrowthPlan(goal, data.precise, group_of, emit=data.session.emit_from_stages)
    if not engine.remote:
        default = THREAD_BUDGET if engine.pool.n_threads > 1 else math.inf
        return replace(plan, task_budget=task_budget or default)
    if task_budget == math.inf:
        return plan
    return replace(plan, task_budget=THREAD_BUDGET, round_budget=task_budget or _first_round_budget(engine))


def _first_round_budget(engine: Engine) -> float:
    multiple = WORKERS_FOR_SHORTEST_ROUND / engine.n_workers
    return engine.round_cost * min(max(multiple, 1), LONGEST_FIRST_ROUND)


class _Rounds:
    """Adds up what the workers have grown, and refuses a result as soon as it is too large."""

    def __init__(self, session: Session, goal: Goal) -> None:
        self.growth = Growth()
        self.number = 1
        self._session = session
        self._goal = goal

    def receive(self, block: Block) -> None:
        self.growth.add(block.value)
        self._goal.check_size(self.growth.n_itemsets, self.growth.n_nodes)
        if self._session.engine.remote:  # in one process, the stage has said so as it went
            self._session.emit(Advanced(block.value.n_items, block.value.n_itemsets))

    def start_next(self) -> list[tuple[float, Task]]:
        """The children that the last round left, each with its predicted load. Without any, there is no next round."""
        children = self.growth.left
        self.growth.left = []
        if children:
            self.number += 1
        return children


def _spread(children: list[tuple[float, Task]], n_workers: int) -> dict[int, dict[int, list[Task]]]:
    """Pack children onto workers by predicted load. The result is by group, then by worker."""
    children.sort(key=lambda child: (child[1].group, child[1].key))
    workers = group.balance(np.array([load for load, _ in children]), n_workers)
    tasks: dict[int, dict[int, list[Task]]] = defaultdict(dict)
    for worker, (_, task) in zip(workers.tolist(), children, strict=True):
        tasks[task.group].setdefault(worker, []).append(task)
    return dict(tasks)


def _memory_bytes() -> float:
    """Linux kills a process that outgrows the machine, with no error to catch, so the limit must be known before."""
    if not hasattr(os, "sysconf"):
        return math.inf
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
