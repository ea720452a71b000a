"""The experiments of Makanju et al.: predicting a task's load, and children against plain PFP on skewed data."""

import math

import numpy as np
from scipy.stats import spearmanr

from benchmarks.clicks import N_ROWS, make_clicks
from benchmarks.simulation import SimulatedCluster
from benchmarks.suite import Suite, best_time, check_agree, summary
from ufpm import FPGrowth, _kernels
from ufpm.core.goal import Goal
from ufpm.pool import Pool
from ufpm.stages.roots import build_roots
from ufpm.stages.task import Task, TaskRunner
from ufpm.tree import Tree

CLICKS_COUNT = 330  # about a minute of work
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
    """The growth stage of a long search with and without children, simulated on data of Kosarak's shape."""
    X = make_clicks(suite.rows(N_ROWS))
    min_count = min(CLICKS_COUNT, X.shape[0] // 20)  # so that tiny data has frequent items too
    miner = FPGrowth(min_count=min_count, kind="maximal", backend="serial", partition="items").fit(X)
    answer = summary(miner.itemsets_)
    alone = miner.report_.stages["grow"]
    rows = []
    for n_workers in (32, 160):
        row = {"simulated workers": n_workers, "ideal": alone / n_workers}
        for method, budget in [("plain PFP", math.inf), ("children", None)]:
            cluster = SimulatedCluster(n_workers)
            miner.set_params(task_budget=budget, backend=cluster).fit(X)
            check_agree(method, answer, miner.itemsets_)
            row[method] = cluster.seconds_of_growth(SPARK_START_UP)
        row["rounds"] = miner.report_.n_rounds
        row["PFP / children"] = row["plain PFP"] / row["children"]
        row["children / ideal"] = row["children"] / row["ideal"]
        rows.append(row)
    suite.table("children", rows)
