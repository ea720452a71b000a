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
from ufpm import UFGrowth, _kernels
from ufpm.algorithms.exact import FPGrowthMiner
from ufpm.core.goal import Goal
from ufpm.mining.by_items import count_by_items
from ufpm.pool import Pool
from ufpm.report import Report
from ufpm.stages.roots import build_roots
from ufpm.stages.task import Task, TaskRunner
from ufpm.tree import Tree

N_USUAL_WORKERS = 32
DEEP_SEARCHES: dict[str, dict[str, Any]] = {
    "connect": {"min_count": 400},
    "BMS-WebView-1": {"min_count": 2, "kind": "maximal"},
}
N_WORKERS_OF_PAPER = 160
MAXIMAL_COUNT = 210  # one thread then searches the clicks for minutes
BEST_FOR_EACH_COUNT = 100  # far lower, and the candidates of all plain PFP's workers pass max_itemsets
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


def deep(suite: Suite) -> None:
    """Searches of some seconds in public data, simulated on a cluster of a usual size."""
    rows = []
    for case in suite.cases:
        if suite.data and case.name not in DEEP_SEARCHES:
            continue
        options = DEEP_SEARCHES.get(case.name, {"min_count": case.uncertain})
        X = suite.matrix(case, uncertain="kind" not in options)
        title = f"{case.name}, {options.get('kind', 'uncertain')}"
        rows.append(_simulate(title, partial(_fit, X), options, N_USUAL_WORKERS))
    suite.table("deep", rows)


def children(suite: Suite) -> None:
    """Searches of some minutes, simulated on the paper's cluster and on data of Kosarak's shape."""
    X = make_clicks(suite.rows(N_ROWS))
    searches = [
        ("50 best for each item", _fit, {"min_count": BEST_FOR_EACH_COUNT, "top_k_per_item": 50}),
        ("maximal", _count_maximal, {"min_count": MAXIMAL_COUNT}),
    ]
    rows = []
    for title, search, options in searches:
        if suite.tiny:
            options["min_count"] = X.shape[0] // 20
        rows.append(_simulate(title, partial(search, X), options, N_WORKERS_OF_PAPER))
    suite.table("children", rows)


def _simulate(title: str, search: Callable[..., Any], options: dict[str, Any], n_workers: int) -> dict[str, Any]:
    """A row of seconds: on one thread, and on a cluster without children and with them."""
    alone, answer = best_time(partial(search, backend="serial", **options), 1)
    row = {"search": title, "count": f"{options['min_count']:g}", "one thread": alone}
    for method, budget in [("plain PFP", math.inf), ("children", None)]:
        cluster = SimulatedCluster(n_workers, SPARK_START_UP)
        if not np.allclose(search(backend=cluster, task_budget=budget, **options), answer, rtol=1e-9):
            raise AssertionError(f"{method} gave another answer")
        row[method] = cluster.seconds()
    return row | {
        "one thread / children": alone / row["children"],
        "PFP / children": row["plain PFP"] / row["children"],
    }


def _count_maximal(X: Any, **parameters: Any) -> int:
    """They are too many to collect. So they are counted where they are found, as the paper leaves its own on HDFS."""
    miner = FPGrowthMiner(kind="maximal", partition="items", max_itemsets=math.inf, **parameters)
    with miner.open(X, None, Report()) as data:
        plan = miner.plan(data)
        return count_by_items(data, plan.flist, plan.search_goal, plan.partitioning.items).n_itemsets


def _fit(X: Any, **parameters: Any) -> tuple[int, float]:
    return summary(UFGrowth(partition="items", **parameters).fit(X).itemsets_)
