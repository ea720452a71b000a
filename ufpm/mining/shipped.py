"""One tree of all the transactions, shipped to every worker. After that, only lists of items and results move.

The driver has the tree too. It starts the search, and divides what is left into children before the first round.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ufpm.backends.protocol import Block, Shared
from ufpm.core.goal import Goal
from ufpm.mining import group
from ufpm.mining.data import Data
from ufpm.mining.packing import count_cells, suits_bitmaps
from ufpm.mining.ranking import FList
from ufpm.pool import Pool
from ufpm.progress.events import Learned, StageStarted
from ufpm.stages.growth import GrowthPlan
from ufpm.stages.receipts import FOR_DRIVER
from ufpm.stages.roots import Packed
from ufpm.stages.rounds import GrowShipped
from ufpm.stages.shard import Shard, merged_if_small
from ufpm.stages.spell import Spelling, SpellShipped
from ufpm.stages.task import Child, Growth, Task
from ufpm.stages.wire import Parcel

CELLS_PER_ENTRY = 80  # a bitmap of so many cells is as large as an entry in a tree
CHILDREN_PER_WORKER = 32  # predictions are rough, and the errors of many children cancel out
HEAD_START = 1 / 8  # of a round's cost: the driver searches so long itself, which is all that a short search needs

# A worker gets several bundles of children, each half as large as the last, so that one that is early can take more.
MOST_BUNDLES_PER_WORKER = 4
MOST_SPENT_ON_FURTHER_BUNDLES = 1 / 8  # of a worker's load
WORK_PER_NODE_OF_ROOT = 32  # each bundle unpacks the tree and builds its root
ROUND_COST_PER_BUNDLE = 1 / 64  # for starting its task
WORK_PER_BYTE_SENT = 8  # over a gigabit link


def can_be_shipped(data: Data, flist: FList) -> bool:
    engine = data.session.engine
    if not engine.remote or engine.n_workers == 1:
        return False
    if suits_bitmaps(data, flist):
        return count_cells(data, flist) / CELLS_PER_ENTRY <= engine.max_shared_entries
    return data.tree_sizes(flist.counts, flist.sizes).sum() <= engine.max_shared_entries


class ShippedTree:
    n_groups = 1
    n_rounds_to_start = 0

    def __init__(self, data: Data, flist: FList, goal: Goal) -> None:
        self.group_of = np.zeros(flist.n_items, np.int32)
        self._session = data.session
        self._n_rounds = 0
        shard = Shard(data.reader(flist.ranks), self.group_of, goal.whole_rows, as_bits=suits_bitmaps(data, flist))
        self._trees = _gather_trees(data, shard)

    @property
    def cost_of_sending(self) -> float:
        """An engine without a broadcast sends the tree again in each round."""
        return WORK_PER_BYTE_SENT * self._parcel.n_bytes

    def start(self, plan: GrowthPlan, receive: Callable[[Block], None]) -> None:
        assert plan.division is not None
        receive(Block(FOR_DRIVER, (), self._divide(plan, HEAD_START * plan.division.scale)))

    def run(self, plan: GrowthPlan, children: list[Child], receive: Callable[[Block], None]) -> None:
        self._n_rounds += 1
        stage = GrowShipped("grow" if self._n_rounds == 1 else "children", plan, self._shared)
        self._session.drain(self._session.run(self._session.scatter(self._bundles(children)), stage), receive)

    def spelling(self, plan: GrowthPlan) -> Spelling:
        """Spelling itemsets out takes other branches than counting them did, so the search is divided anew."""
        plan = replace(plan, goal=replace(plan.goal, spelled_out=True), holds_results=True)
        started = self._divide(plan, head_start=0)
        blocks = self._bundles(started.left)
        if started.segments:
            blocks.append(Block(0, (len(blocks),), Growth(started.segments)))
        return Spelling(self._session.engine.scatter(blocks), SpellShipped(plan, self._shared))

    def release(self) -> None:
        """The engine frees what was shared when the fit ends."""

    @cached_property
    def _parcel(self) -> Parcel:
        return Parcel.wrap(self._trees)

    @cached_property
    def _shared(self) -> Shared[Parcel]:
        self._session.emit(Learned({"shipped_bytes": self._parcel.n_bytes}))
        return self._session.engine.share(self._parcel)

    def _divide(self, plan: GrowthPlan, head_start: float) -> Growth:
        assert plan.division is not None
        self._session.emit(StageStarted("divide"))
        division = replace(plan.division, n_children=CHILDREN_PER_WORKER * plan.division.n_workers)
        plan = replace(plan, round_budget=head_start, division=division)
        if not self._trees:  # as when no sample holds an item
            return Growth()
        return plan.run({0: self._trees}, [plan.first_task(0)], Pool(1))

    def _bundles(self, children: list[Child]) -> list[Block]:
        """The children in blocks, the largest first."""
        n_workers = self._session.engine.n_workers
        loads = np.array([child.load for child in children])
        halving = 0.5 ** np.arange(self._count_bundles_per_worker(loads.sum() / n_workers))
        bundles: dict[int, list[Task]] = {}
        for number, child in zip(group.fill(loads, np.repeat(halving, n_workers)).tolist(), children, strict=True):
            bundles.setdefault(number, []).append(child.task)
        return [Block(0, (order,), bundles[number]) for order, number in enumerate(sorted(bundles))]

    def _count_bundles_per_worker(self, load: float) -> int:
        n_nodes = sum(map(len, self._trees))
        cost = WORK_PER_NODE_OF_ROOT * n_nodes + ROUND_COST_PER_BUNDLE * self._session.engine.round_cost
        return min(1 + int(MOST_SPENT_ON_FURTHER_BUNDLES * load / cost), MOST_BUNDLES_PER_WORKER)


def _gather_trees(data: Data, shard: Shard) -> Sequence[Packed]:
    session = data.session
    if data.at_hand is not None:  # building the tree costs less than fetching it
        session.emit(StageStarted(shard.name))
        return shard.together(data.at_hand)
    trees = [block.value for block in session.collect(session.run(data.blocks, shard))]
    return merged_if_small(trees, len(shard.group_of))
