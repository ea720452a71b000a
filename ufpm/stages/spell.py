"""Growth for an export: each group's trees stay with a worker, which spells out their itemsets a few at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ufpm.backends.protocol import Block
from ufpm.core.goal import Found
from ufpm.core.trie import Trie
from ufpm.pool import Pool
from ufpm.stages.aggregate import ITEMSET
from ufpm.stages.growth import THREAD_BUDGET, GrowthPlan
from ufpm.stages.receipts import FOR_DRIVER, KEPT
from ufpm.stages.roots import Packed, build_roots
from ufpm.stages.rounds import trees_by_group
from ufpm.stages.task import Segment, TaskRunner

NODES_PER_PIECE = 2**17


@dataclass(frozen=True)
class KeepGroups:
    """Keeps each group's trees, and counts their itemsets. So a refusal precedes any file, and a lost part shows."""

    name = "size"
    plan: GrowthPlan

    def __call__(self, blocks: list[Block], pool: Pool) -> list[Block]:
        trees = trees_by_group(blocks, len(self.plan.group_of), pool)
        kept = [Block(KEPT, (group,), own) for group, own in trees.items()]
        counting = replace(self.plan, holds_results=False)
        growth = counting.run(trees, [counting.first_task(group) for group in trees], pool)
        return [*kept, Block(FOR_DRIVER, (min(trees),), growth.n_itemsets)]


def spell_out(plan: GrowthPlan, group: int, trees: list[Packed], pool: Pool) -> Iterator[Found]:
    """A group's itemsets, in pieces that each stand alone."""
    goal = replace(plan.goal, spelled_out=True)
    runner = TaskRunner(build_roots({group: trees}, plan.group_of, goal, plan.precise, pool)[group], goal)
    tasks = [plan.first_task(group)]
    slices: list[Found] = []
    n_nodes = 0
    while tasks:
        task = tasks.pop()
        growth, children = runner.grow(task, THREAD_BUDGET)
        tasks += reversed(children)
        [segment] = growth.segments
        slices.append(_below_prefix(task.prefix, segment))
        n_nodes += len(segment.items)
        if n_nodes >= NODES_PER_PIECE or not tasks:
            trie = Trie.concatenate([found.trie for found in slices])
            yield Found(trie, np.concatenate([found.mask() for found in slices]))
            slices = []
            n_nodes = 0


def _below_prefix(prefix: tuple[int, ...], segment: Segment) -> Found:
    """The segment, after the waypoints that lead to it."""
    way = Trie(np.arange(1, len(prefix) + 1, dtype=np.int32), np.array(prefix, np.int32), np.full(len(prefix), np.nan))
    trie = Trie.concatenate([way, Trie(segment.lengths, segment.items, segment.counts)])
    return Found(trie, np.append(np.zeros(len(prefix), bool), segment.roles == ITEMSET))
