"""Summarise, under partition by rows: each portion of rows is mined where it lies, at its share of the threshold."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np

from ufpm.backends.protocol import Block
from ufpm.core.goal import Found, Goal
from ufpm.core.limits import TooManyItemsetsError
from ufpm.core.rows import Rows
from ufpm.core.trie import Trie
from ufpm.pool import Pool
from ufpm.progress.events import Advanced, Listener
from ufpm.stages.aggregate import aggregate
from ufpm.stages.growth import THREAD_BUDGET, GrowthPlan
from ufpm.stages.merge import Portion, Summary
from ufpm.stages.receipts import FOR_DRIVER
from ufpm.stages.roots import Packed
from ufpm.stages.shard import merged_if_small
from ufpm.stages.source import Order, Reader
from ufpm.tree import Tree, build_trees

# A portion *explodes* if it finds too many itemsets. It then tries again with a higher threshold: its own, plus each
# of these shares of `Summariser.room` in turn.
RAISES = (1 / 16, 1 / 4, 0.99)


def tree_of(batches: Iterable[Rows], ranks: np.ndarray, n_items: int) -> Tree:
    return build_trees(batches, ranks, np.zeros(n_items, np.int32))[0]


def pack(reader: Reader, block: Block, n_items: int, as_bits: bool) -> Packed:
    return reader.bitmap(block, n_items) if as_bits else tree_of(*reader.read(block), n_items)


def mine_trees(trees: Sequence[Packed], n_items: int, goal: Goal, precise: bool, n_threads: int = 1) -> Found | None:
    """The whole search of some trees, or None if it passes the goal's `max_itemsets`."""
    trees = [tree for tree in trees if len(tree)]
    if not trees:
        return Found(Trie.empty(), None)
    task_budget = THREAD_BUDGET if n_threads > 1 else math.inf
    plan = GrowthPlan(goal, precise, np.zeros(n_items, np.int32), task_budget)
    with Pool(n_threads) as pool:  # a new one, since a pool cannot be used again after an error
        try:
            growth = plan.run({0: trees}, [plan.first_task(0)], pool)
        except TooManyItemsetsError:
            return None
        return aggregate(growth.segments, growth.n_nodes, goal, False, pool)


@dataclass(frozen=True, kw_only=True)
class Summariser:
    """Mines one portion. If that finds too many itemsets, it tries again with a higher threshold."""

    n_items: int
    goal: Goal
    """For all the itemsets. Each portion puts in a threshold and a `max_itemsets` of its own."""
    precise: bool
    room: float
    """The whole threshold less those of all the portions: by so much they can rise, in all, and miss nothing."""
    itemsets_per_entry: float
    least_max_itemsets: float
    raises: tuple[float, ...] = RAISES

    def summarise(self, trees: Sequence[Packed], n_entries: int, share: float, n_threads: int = 1) -> Summary | None:
        if not share:  # its rows weigh nothing
            return Summary(Trie.empty(), 0)
        trees = merged_if_small(trees, self.n_items)
        max_itemsets = max(n_entries * self.itemsets_per_entry, self.least_max_itemsets)
        for threshold in [share, *(share + self.room * raised for raised in self.raises)]:
            goal = replace(self.goal, threshold=threshold, max_itemsets=max_itemsets)
            if found := mine_trees(trees, self.n_items, goal, self.precise, n_threads):
                return Summary(found.trie, threshold)
        return None


@dataclass(frozen=True, kw_only=True)
class Summarise:
    name = "summarise"
    reader: Reader
    as_bits: bool
    summariser: Summariser
    threshold_per_weight: float
    portion_entries: float
    """Smaller blocks are joined, since in a few rows much is frequent by chance."""
    retries_trial: bool
    """The first portions are a trial of whether rows work. This says whether they may raise their thresholds."""
    first_items: np.ndarray
    """Where each of the parts starts, as a rank."""
    emit: Listener | None

    def __call__(self, blocks: list[Block], pool: Pool) -> list[Block]:
        joined = _join(blocks, self.portion_entries)
        trial = joined[: pool.n_threads]
        rest = joined[pool.n_threads :]
        on_trial = self.summariser if self.retries_trial else replace(self.summariser, raises=())
        portions = pool.map(partial(self._summarise, on_trial), trial)
        has_failed = any(portion.summary is None for portion in portions)
        # One portion may be unusual. But if all those of the trial explode, the others will, so give up at once.
        is_deep = all(self._exploded(portion, own) for portion, own in zip(portions, trial, strict=True))
        if has_failed or (is_deep and len(rest) > 1):
            portions = [Portion([blocks[0].order], None)]
        else:
            portions += pool.map(partial(self._summarise, self.summariser), rest)
        return [part for portion in portions for part in self._by_first_item(portion)]

    def _share(self, blocks: list[Block]) -> float:
        return self.threshold_per_weight * sum(block.value.total_weight for block in blocks)

    def _exploded(self, portion: Portion, blocks: list[Block]) -> bool:
        return portion.summary is None or portion.summary.threshold > self._share(blocks)

    def _summarise(self, summariser: Summariser, blocks: list[Block]) -> Portion:
        trees = [pack(self.reader, block, summariser.n_items, self.as_bits) for block in blocks]
        n_entries = sum(block.value.n_entries for block in blocks)
        summary = summariser.summarise(trees, n_entries, self._share(blocks))
        if self.emit:
            self.emit(Advanced(len(blocks)))
        return Portion([block.order for block in blocks], summary)

    def _by_first_item(self, portion: Portion) -> list[Block]:
        order = portion.blocks[0]
        if portion.summary is None:
            return [Block(0, order, portion)]
        trie, threshold = portion.summary
        singles = np.flatnonzero(trie.lengths == 1)
        singles_before = np.searchsorted(trie.items[singles], self.first_items)
        cuts = [*np.append(singles, len(trie))[singles_before].tolist(), len(trie)]
        pieces = [Summary(trie.take(slice(start, stop)), threshold) for start, stop in pairwise(cuts)]
        return [Block(part, order, Portion(portion.blocks, piece)) for part, piece in enumerate(pieces)]


def _join(blocks: list[Block], portion_entries: float) -> list[list[Block]]:
    """Runs of blocks of about that size. What is left over goes with the last run."""
    runs: list[list[Block]] = []
    run: list[Block] = []
    n_entries = 0
    for block in blocks:
        run.append(block)
        n_entries += block.value.n_entries
        is_nearer_without_another = n_entries + block.value.n_entries / 2 >= portion_entries
        if is_nearer_without_another:
            runs.append(run)
            run = []
            n_entries = 0
    if not runs:
        return [run]
    runs[-1] += run
    return runs


@dataclass(frozen=True)
class MineOneBlock:
    """The best itemsets of one block, which are a good guess at those of the whole."""

    name = "summarise"
    reader: Reader
    n_items: int
    goal: Goal
    precise: bool
    order: Order
    as_bits: bool

    def __call__(self, blocks: list[Block], pool: Pool) -> list[Block]:
        return [self._mine(block) for block in blocks if block.order == self.order]

    def _mine(self, block: Block) -> Block:
        tree = pack(self.reader, block, self.n_items, self.as_bits)
        return Block(FOR_DRIVER, block.order, mine_trees([tree], self.n_items, self.goal, self.precise))
