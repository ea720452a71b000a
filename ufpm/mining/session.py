"""The one driver: it walks the stage graph on whatever engine it is given."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from ufpm.backends.protocol import Block, Engine, Stage
from ufpm.core.flist import frequency_order
from ufpm.core.goal import Found, Goal
from ufpm.core.limits import reaches
from ufpm.core.trie import Trie
from ufpm.io import as_transactions
from ufpm.io.transactions import Transactions
from ufpm.mining import group
from ufpm.progress import Progress
from ufpm.report import Report, TaskTime
from ufpm.sampling import Sampler
from ufpm.stages.assemble import assemble
from ufpm.stages.count import Census, Count
from ufpm.stages.grow import THREAD_BUDGET, Grow, Route
from ufpm.stages.match import Match, Measure, Total
from ufpm.stages.notes import Note, Noting
from ufpm.stages.shard import Gather, Shard
from ufpm.stages.source import Reader, blocks_of
from ufpm.stages.task import Growth, Task

MAX_ROUNDS = 5
BUDGET_GROWTH = 2
CELLS_PER_BATCH = 2**24
CELLS_PER_REDUCER = 2**14


class Job:
    """One fit. It starts by counting; then come `rank_items`, and `grow` or `match`."""

    def __init__(self, engine: Engine, X: Any, decimals: int | None, progress: Progress) -> None:
        self.engine, self.progress, self.report = engine, progress, Report()
        self._start = time.time()
        self._task_times: set[TaskTime] = set()
        self._n_batches = 0
        self.transactions: Transactions | None = None
        with self.stage("read"):
            if splits := engine.read(X):
                self._blocks, self._reader = splits.splits, Reader(format=splits.format, decimals=decimals)
            else:
                self.transactions = as_transactions(X)
                n_slots = engine.n_workers if engine.remote else engine.pool.n_threads
                self._blocks = engine.place(blocks_of(self.transactions.rows, n_slots))
                self._reader = Reader(len(self.transactions.labels), decimals=decimals)
        with self.stage("count"):
            counted = sorted(self._collect(self._run(self._blocks, Count(self._reader))), key=Block.key)
            labels = None if self.transactions is None else self.transactions.labels
            self.census = Census(counted, labels, from_text=self._reader.format is not None)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        self.progress.stage, start = name, time.perf_counter()
        yield
        self.report.stages[name] = self.report.stages.get(name, 0) + time.perf_counter() - start

    def rank_items(self, threshold: float) -> None:
        """Make the F-list: `labels`, `counts` and `sizes` of the frequent items, by rank."""
        with self.stage("count"):
            census = self.census
            order = frequency_order(census.keys, census.labels, reaches(census.counts, threshold))
            self.labels, self.counts, self.sizes = census.labels[order], census.counts[order], census.sizes[order]
            self._reader = self._reader.with_flist(census.names[order])

    def grow(
        self, goal: Goal, n_groups: int | None, task_budget: float | None, sampler: Sampler | None = None
    ) -> Found:
        """Group, shard, grow and assemble."""
        n_items, n_samples = len(self.labels), sampler.n_samples if sampler else 1
        if not n_items:
            return Found(Trie.empty(), None)
        precise = sampler is not None or self.census.uncertainty is None
        goal = replace(goal, threshold=goal.threshold * n_samples).searchable(precise)
        whole_rows = goal.kind != "all"
        with self.stage("group"):
            sizes, n_rows = self.counts * n_samples if sampler else self.sizes, self.census.n_rows * n_samples
            if n_groups is None:
                n_groups = (
                    group.groups_needed(sizes, n_rows, whole_rows, self.engine.n_workers) if self.engine.remote else 1
                )
            self.report.n_groups = n_groups = min(n_groups, n_items)
            group_of = group.balance(group.item_loads(sizes, n_rows), n_groups)
        with self.stage("shard"):
            shard = Shard(self._reader, group_of, whole_rows, sampler, self.census.first_rows)
            trees = self._run(self._blocks, shard, Gather(n_items), n_groups)
        with self.stage("grow"):
            growth = self._grow_in_rounds(trees, Grow(goal, precise, group_of, math.inf), task_budget)
            del trees
        with self.stage("aggregate"):
            found = assemble(growth.segments, growth.n_nodes, goal, n_groups > 1, self.engine.pool)
            if sampler:
                found.trie.counts[:] /= n_samples
        return found

    def match(self, trie: Trie, wanted: np.ndarray, measure: Measure) -> np.ndarray:
        """The measure of each itemset of a mask, over all the transactions."""
        nodes, results = np.flatnonzero(wanted), [np.empty(0)]
        size = max(CELLS_PER_BATCH // measure.cells, 1)
        for first in range(0, len(nodes), size):
            batch = np.zeros(len(trie), bool)
            batch[nodes[first : first + size]] = True
            kept = trie.with_ancestors(batch)
            self._n_batches += 1
            n_parts = min(self.engine.n_workers, int(batch.sum()) * measure.cells // CELLS_PER_REDUCER + 1)
            stage = Match(self._reader, trie.take(kept), batch[kept], measure, n_parts)
            totals = self._run(self._blocks, stage, Total(measure), n_parts, self._n_batches)
            results += [block.value for block in sorted(self._collect(totals), key=Block.key)]
        return np.concatenate(results)

    def finish(self) -> Report:
        self.report.tasks = sorted(self._task_times, key=lambda task: task.start)
        return self.report

    def _grow_in_rounds(self, trees: Any, stage: Grow, budget: float | None) -> Growth:
        engine, total = self.engine, Growth()
        self.progress.total = len(stage.group_of)
        if engine.remote:
            # The fewer the workers, the less a further round can gain, and the longer it should be put off.
            budget = budget or engine.round_cost * min(max(64 / engine.n_workers, 1), 8)
            stage = replace(stage, task_budget=THREAD_BUDGET if budget < math.inf else math.inf, round_budget=budget)
        else:
            budget = budget or (THREAD_BUDGET if engine.pool.n_threads > 1 else math.inf)
            stage = replace(stage, task_budget=budget, on_progress=self.progress.advance)
        output = self._run(trees, stage)
        while True:
            self.report.n_rounds += 1
            total.left = []
            for block in self._collect(output):
                total.add(block.value)
                stage.goal.check_size(total.n_itemsets, total.n_nodes)
                if engine.remote:
                    self.progress.advance(block.value.n_items, block.value.n_itemsets)
            if not total.left:
                self.report.n_tasks, self.report.n_children = total.n_tasks, total.n_children
                return total
            round = self.report.n_rounds + 1
            stage = replace(stage, round_budget=stage.round_budget * BUDGET_GROWTH if round < MAX_ROUNDS else math.inf)
            n_workers = min(engine.n_workers, len(total.left))
            output = self._run(trees, _spread(total.left, n_workers), stage, n_workers, round)

    def _run(self, dataset: Any, mapper: Stage, reducer: Stage | None = None, n_parts: int = 1, round: int = 1) -> Any:
        def noting(stage: Stage, timed: bool = True) -> Stage:
            return Noting(stage, self.progress.stage, round, self._start, self.engine.remote, timed)

        if reducer is None:
            return self.engine.run(dataset, noting(mapper))
        # Spark gives up if a mapper that it runs again shuffles other bytes than before, so no times go that way.
        return self.engine.run(dataset, noting(mapper, not self.engine.remote), noting(reducer), n_parts)

    def _collect(self, dataset: Any) -> Iterator[Block]:
        for block in self.engine.collect(dataset):
            if not isinstance(block.value, Note):
                yield block
            elif block.value.error:
                raise copy(block.value.error)  # the original would form a cycle with this frame
            else:
                self._task_times.update(block.value.tasks)


def _spread(children: list[tuple[float, Task]], n_workers: int) -> Route:
    """Pack children onto workers by predicted load."""
    children.sort(key=lambda child: (child[1].group, child[1].key))
    workers = group.balance(np.array([load for load, _ in children]), n_workers)
    tasks: dict[int, dict[int, list[Task]]] = defaultdict(dict)
    for worker, (_, task) in zip(workers.tolist(), children, strict=True):
        tasks[task.group].setdefault(worker, []).append(task)
    return Route(dict(tasks))
