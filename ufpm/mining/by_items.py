"""Partition by items, which is PFP with R-PFP's children: lay the trees out, grow in rounds, and aggregate."""

import math
from dataclasses import replace
from typing import NamedTuple

from ufpm.backends.protocol import Block, Engine
from ufpm.core.goal import Found, Goal
from ufpm.mining.data import Data
from ufpm.mining.ranking import FList
from ufpm.mining.session import Session
from ufpm.mining.shards import Shards
from ufpm.mining.shipped import ShippedTree, can_be_shipped
from ufpm.progress.events import Advanced, Learned, StageStarted, WorkPlanned
from ufpm.stages.aggregate import aggregate
from ufpm.stages.division import Division
from ufpm.stages.growth import THREAD_BUDGET, GrowthPlan
from ufpm.stages.spell import Spelling
from ufpm.stages.task import Child, Growth

MAX_ROUNDS = 5
BUDGET_GROWTH = 2  # from one round to the next
LEEWAY = 1.25  # a worker may spend so many times its predicted load, besides the round's least budget
CHILDREN_HANDED_BACK = 64  # roughly, by a worker that runs out of budget

# The first round's least budget, as a multiple of what a round costs. A further round can gain more the more workers
# there are to share the rest, so few workers put it off for longer.
WORKERS_FOR_SHORTEST_ROUND = 64
LONGEST_FIRST_ROUND = 8

Layout = Shards | ShippedTree
"""Where the trees lie. Either can `start` the search, and `run` a round of the children that are left."""


class ItemSettings(NamedTuple):
    """The estimators' parameters of these names."""

    n_groups: int | None = None
    task_budget: float | None = None


def grow_by_items(data: Data, flist: FList, goal: Goal, settings: ItemSettings) -> Found:
    session = data.session
    goal = goal.searchable(data.precise)
    layout = _lay_out(data, flist, goal, settings)
    plan = _plan_growth(data, goal, layout, settings.task_budget)
    growth = _Rounds(session, plan, settings.task_budget).run(layout)
    layout.release()
    session.emit(StageStarted("aggregate"))
    return aggregate(growth.segments, growth.n_nodes, goal, layout.n_groups > 1, session.engine.pool)


class Counted(NamedTuple):
    """A search whose itemsets were counted where they were found, and whose trees are still there."""

    n_itemsets: int
    layout: Layout
    plan: GrowthPlan

    def spelling(self) -> Spelling:
        return self.layout.spelling(self.plan)


def count_by_items(data: Data, flist: FList, goal: Goal, settings: ItemSettings) -> Counted:
    """An export counts first. So too many itemsets are refused before any file is written, and a lost part shows."""
    layout = _lay_out(data, flist, goal, settings)
    plan = replace(_plan_growth(data, goal, layout, settings.task_budget), holds_results=False)
    growth = _Rounds(data.session, plan, settings.task_budget).run(layout)
    return Counted(int(growth.n_itemsets), layout, plan)


def _lay_out(data: Data, flist: FList, goal: Goal, settings: ItemSettings) -> Layout:
    data.session.emit(StageStarted("group"))
    wants_shards = settings.n_groups is not None or settings.task_budget == math.inf
    # The best for each item are pruned by thresholds that only the search learns, so no load can be told beforehand.
    can_be_divided = goal.top_k_per_item is None
    layout: Layout
    if not wants_shards and can_be_divided and can_be_shipped(data, flist):
        layout = ShippedTree(data, flist, goal)
    else:
        layout = Shards(data, flist, goal, settings.n_groups)
    data.session.emit(Learned({"partition": "items", "n_groups": layout.n_groups}))
    return layout


def _plan_growth(data: Data, goal: Goal, layout: Layout, task_budget: float | None) -> GrowthPlan:
    """In one process the user's budget is for a task. On a cluster it is for a worker's whole round."""
    engine = data.session.engine
    plan = GrowthPlan(goal, data.precise, layout.group_of, emit=data.session.emit_from_stages, on_cluster=engine.remote)
    if not engine.remote:
        default = THREAD_BUDGET if engine.pool.n_threads > 1 else math.inf
        return replace(plan, task_budget=task_budget or default)
    if task_budget == math.inf:
        return plan
    return replace(
        plan,
        task_budget=THREAD_BUDGET,
        round_budget=task_budget or _first_round_budget(engine),
        division=Division(CHILDREN_HANDED_BACK, engine.n_workers, scale=task_budget or engine.round_cost),
    )


def _first_round_budget(engine: Engine) -> float:
    multiple = WORKERS_FOR_SHORTEST_ROUND / engine.n_workers
    return engine.round_cost * min(max(multiple, 1), LONGEST_FIRST_ROUND)


class _Rounds:
    """Runs rounds until no child is left, and refuses a result as soon as it is too large."""

    def __init__(self, session: Session, first_plan: GrowthPlan, users_budget: float | None) -> None:
        self._session = session
        self._first_plan = first_plan
        self._users_budget = users_budget
        self._growth = Growth()

    def run(self, layout: Layout) -> Growth:
        growth = self._growth
        self._session.emit(WorkPlanned(len(layout.group_of)))
        layout.start(self._first_plan, self._receive)
        n_rounds = layout.n_rounds_to_start
        while growth.left:
            children = sorted(growth.left, key=lambda child: (child.task.group, child.task.key))
            growth.left = []
            n_rounds += 1
            plan = replace(self._first_plan, round_budget=self._budget(n_rounds, children, layout))
            layout.run(plan, children, self._receive)
        facts = {"n_rounds": max(n_rounds, 1), "n_tasks": growth.n_tasks, "n_children": growth.n_children}
        self._session.emit(Learned(facts))
        return growth

    def _budget(self, round: int, children: list[Child], layout: Layout) -> float:
        """A worker should hand children back only if it is so far behind the others that a further round pays."""
        if round == MAX_ROUNDS:
            return math.inf
        least = self._first_plan.round_budget * BUDGET_GROWTH ** (round - 1)
        if self._users_budget is not None:
            return least
        load = sum(child.load for child in children) / self._session.engine.n_workers
        return least + layout.cost_of_sending + LEEWAY * load

    def _receive(self, block: Block) -> None:
        self._growth.add(block.value)
        n_nodes_held = self._growth.n_nodes if self._first_plan.holds_results else 0
        self._first_plan.goal.check_size(self._growth.n_itemsets, n_nodes_held)
        if self._session.engine.remote:  # in one process, the stage has said so as it went
            self._session.emit(Advanced(block.value.n_items, block.value.n_itemsets))
