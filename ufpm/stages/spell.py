"""Growth for an export: a worker spells out its itemsets a few at a time, so that no process holds them all."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ufpm.backends.protocol import Block, Shared, Stage
from ufpm.backends.worker import batched
from ufpm.core.goal import Found
from ufpm.core.trie import Trie
from ufpm.pool import Pool
from ufpm.stages.aggregate import ITEMSET
from ufpm.stages.growth import THREAD_BUDGET, GrowthPlan
from ufpm.stages.receipts import KEPT
from ufpm.stages.roots import Packed, build_roots
from ufpm.stages.task import Growth, Segment, Task, TaskRunner
from ufpm.stages.wire import Parcel, unwrap

NODES_PER_PIECE = 2**17


class Spelling(NamedTuple):
    """An engine's dataset, and the stage that turns it into blocks of `Found`, each of which stands alone."""

    dataset: Any
    stage: Stage


@dataclass(frozen=True)
class SpellGroups:
    """Takes the trees that `GrowGroups` kept."""

    plan: GrowthPlan

    def __call__(self, blocks: list[Block], pool: Pool) -> Iterator[Block]:
        for block in blocks:
            if block.part == KEPT:
                [group] = block.order
                runner = _runner(self.plan, group, unwrap(block.value), pool)
                yield from _in_pieces(block, _segments(runner, [self.plan.first_task(group)]))


@dataclass(frozen=True)
class SpellShipped:
    """Takes lists of tasks, and the `Growth` that the driver found as it made them."""

    plan: GrowthPlan
    trees: Shared[Parcel]

    def __call__(self, blocks: list[Block], pool: Pool) -> Iterator[Block]:
        runner = None
        for block in blocks:
            if isinstance(block.value, Growth):
                yield from _in_pieces(block, block.value.segments)
            else:
                runner = runner or _runner(self.plan, 0, unwrap(self.trees.value), pool)
                yield from _in_pieces(block, _segments(runner, block.value))


def _runner(plan: GrowthPlan, group: int, trees: Sequence[Packed], pool: Pool) -> TaskRunner:
    goal = replace(plan.goal, spelled_out=True)
    return TaskRunner(build_roots({group: trees}, plan.group_of, goal, plan.precise, pool)[group], goal)


def _segments(runner: TaskRunner, tasks: list[Task]) -> Iterator[Segment]:
    stack = sorted(tasks, key=lambda task: task.key, reverse=True)
    while stack:
        growth, children = runner.grow(stack.pop(), THREAD_BUDGET)
        stack += reversed(children)
        yield from growth.segments


def _in_pieces(source: Block, segments: Iterable[Segment]) -> Iterator[Block]:
    for number, some in enumerate(batched(segments, lambda segment: len(segment.items), NODES_PER_PIECE)):
        parts = [_below_prefix(segment) for segment in some]
        found = Found(Trie.concatenate([part.trie for part in parts]), np.concatenate([part.mask() for part in parts]))
        yield Block(0, (*source.order, number), found)


def _below_prefix(segment: Segment) -> Found:
    """The segment, after the waypoints that lead to it."""
    prefix = segment.key[:-1]
    way = Trie(np.arange(1, len(prefix) + 1, dtype=np.int32), np.array(prefix, np.int32), np.full(len(prefix), np.nan))
    trie = Trie.concatenate([way, Trie(segment.lengths, segment.items, segment.counts)])
    return Found(trie, np.append(np.zeros(len(prefix), bool), segment.roles == ITEMSET))
