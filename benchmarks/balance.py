"""The experiments of Makanju et al.: predicting a task's load, and children against plain PFP on skewed data."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.stats import spearmanr

from benchmarks.clicks import N_ROWS, make_clicks
from benchmarks.simulation import SimulatedCluster
from benchmarks.suite import Suite, best_time, summary
from ufpm import FPGrowth, _kernels
from ufpm.algorithms.exact import FPGrowthMiner
from ufpm.core.goal import Goal
from ufpm.mining.by_items import count_by_items
from ufpm.pool import Pool
from ufpm.report import Report
from ufpm.stages.roots import build_roots
from ufpm.stages.task import Task, TaskRunner
from ufpm.tree import Tree

N_WORKERS = 160  # the paper's
FIRST_CLICKS_COUNT = 360
LOWERING = 0.95  # of the count, from one try to the next
SHORTEST_SEARCH = 120  # seconds on one thread
MOST_TRIES = 20
SPARK_START_UP = 0.15  # seconds, for a wave of tasks that have nothing to do
N_TASKS_PREDICTED = 150
PREDICTORS = ["depth", "nodes", "header size", "ufpm's estimate", "best possible"]


def predictors(suite: Suite) -> None:
    """For the conditional trees of a sample of items: each predictor's rank correlation with the measured time,
    and the share of all the time that the tenth that it ranks highest takes.
    """
    skewed = [case for case in suite.cases if case.skewed]
    searches = [(case, Goal(case.uncertain)) for case in suite.cases]
    searches += [(case, Goal(case.uncertain / 2)) for case in skewed]
    searches += [(case, Goal(case.skewed, kind="maximal")) for case in skewed]
    scores = {}
    for case, goal in searches:
        precise = goal.kind == "maximal"
        times, predictions = _measure_items(Tree.build(suite.matrix(case, not precise), goal.threshold), goal, precise)
        heaviest = math.ceil(len(times) / 10)
        title = f"{case.name}, maximal" if precise else case.name
        scores[f"{title}, count {goal.threshold:g}"] = [
            (spearmanr(values, times).statistic, times[np.argsort(values)[-heaviest:]].sum() / times.sum())
            for values in [*predictions, times]
        ]
    scores["mean"] = np.mean(list(scores.values()), axis=0)
    rows = [
        {"data": data} | {name: f"{rank:.2f}, {share:.0%}" for name, (rank, share) in zip(PREDICTORS, row, strict=True)}
        for data, row in scores.items()
    ]
    suite.table("predictors", rows)


def _measure_items(tree: Tree, goal: Goal, precise: bool) -> tuple[np.ndarray, list[np.ndarray]]:
    labels = tree.item_labels()
    items = np.arange(len(labels), dtype=np.int32)
    runner = TaskRunner(build_roots({0: [tree]}, np.zeros(len(items)), goal, precise, Pool(1))[0], goal)
    rows = []
    for item in np.sort(np.random.default_rng(0).permutation(items)[:N_TASKS_PREDICTED]):
        task = Task(0, (), items[item : item + 1])
        base = tree.conditional(labels[item], goal.threshold)
        depth = np.diff(_kernels.lineages(base.parent, base.ends["node"])[0]).max(initial=0)
        estimate = runner.loads(task)[0]
        seconds = best_time(lambda task=task: runner.grow(task, math.inf), 3)[0]
        rows.append((seconds, depth, len(base), len(np.unique(base.item)), estimate))
    times, *predictions = np.array(rows).T
    return times, predictions


def children(suite: Suite) -> None:
    """Long searches with and without children, simulated on data of Kosarak's shape."""
    X = make_clicks(suite.rows(N_ROWS))
    rows = []
    for name, search in [("maximal", _count_maximal), ("50 best for each item", _best_for_each_item)]:
        min_count, alone, answer = _long_enough(partial(search, X), X.shape[0])
        row = {"search": name, "count": min_count, "one thread": alone}
        for method, budget in [("plain PFP", math.inf), ("children", None)]:
            cluster = SimulatedCluster(N_WORKERS, SPARK_START_UP)
            found = search(X, min_count=min_count, backend=cluster, task_budget=budget)
            if not np.allclose(found, answer, rtol=1e-9):
                raise AssertionError(f"{method} gave another answer")
            row[method] = cluster.seconds()
        row["PFP / children"] = row["plain PFP"] / row["children"]
        rows.append(row)
    suite.table("children", rows)


def _long_enough(search: Callable[..., Any], n_rows: int) -> tuple[int, float, Any]:
    """Lower the count until one thread takes minutes. Returns that count, the seconds and the answer."""
    is_tiny = n_rows < N_ROWS
    min_count = n_rows // 20 if is_tiny else FIRST_CLICKS_COUNT
    for n_tries_left in reversed(range(MOST_TRIES)):
        seconds, answer = best_time(partial(search, min_count=min_count, backend="serial"), 1)
        if is_tiny or seconds >= SHORTEST_SEARCH or not n_tries_left:
            break
        # A search that is far too short can take larger steps.
        min_count = max(int(min_count * LOWERING ** (4 if seconds < SHORTEST_SEARCH / 16 else 1)), 2)
    return min_count, seconds, answer


def _count_maximal(X: Any, **parameters: Any) -> int:
    """They are too many to collect. So they are counted where they are found, as the paper leaves its own on HDFS."""
    miner = FPGrowthMiner(kind="maximal", partition="items", max_itemsets=math.inf, **parameters)
    with miner.open(X, None, Report()) as data:
        plan = miner.plan(data)
        return count_by_items(data, plan.flist, plan.search_goal, plan.partitioning.items).n_itemsets


def _best_for_each_item(X: Any, **parameters: Any) -> Any:
    """The paper's own setting."""
    return summary(FPGrowth(top_k_per_item=50, partition="items", **parameters).fit(X).itemsets_)
