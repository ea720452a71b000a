"""The experiments of Makanju et al.: predicting a task's load, and children against plain PFP on skewed data."""

import math
import time
from importlib.util import find_spec

import numpy as np
from scipy.stats import spearmanr

from benchmarks.simulation import SimulatedCluster
from benchmarks.suite import Suite, best_time, check_agree, summary, time_fit
from ufpm import FPGrowth, _kernels
from ufpm.backends import Block, SparkBackend
from ufpm.core.goal import Goal
from ufpm.pool import Pool
from ufpm.stages.grow import Route
from ufpm.stages.roots import build_roots
from ufpm.stages.task import Searcher, Task
from ufpm.tree import Tree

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
        scores[f"{case.name}, {'maximal, ' * precise}count {goal.threshold:g}"] = [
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
    searcher = Searcher(build_roots({0: [tree]}, np.zeros(len(items)), goal, precise, Pool(1))[0], goal)
    rows = []
    for item in np.sort(np.random.default_rng(0).permutation(items)[:N_TASKS_PREDICTED]):
        task, base = Task(0, (), items[item : item + 1]), tree.conditional(labels[item], goal.threshold)
        depth = np.diff(_kernels.lineages(base.parent, base.ends["node"])[0]).max(initial=0)
        estimate = searcher.loads(task)[0]
        seconds = best_time(lambda task=task: searcher.grow(task, math.inf), 3)[0]
        rows.append((seconds, depth, len(base), len(np.unique(base.item)), estimate))
    times, *predictions = np.array(rows).T
    return times, predictions


def children(suite: Suite) -> None:
    """The growth stage with and without children: really on two Spark workers, and simulated on more.

    Maximal itemsets make a long search with a short answer, so that moving results does not hide the balance.
    """
    if not find_spec("pyspark"):
        print("pyspark is not installed")
        return
    wave_seconds, rows = _spark_wave_seconds(), []
    for case in (case for case in suite.cases if case.skewed):
        X = suite.matrix(case)
        miner = FPGrowth(min_count=case.skewed, kind="maximal", backend="serial")
        answer = summary(time_fit(miner, X, repeats=2, enough=60)[1])
        work = miner.report_.stages["grow"]
        for n_workers in (2, 8, 32, 160):
            times = {}
            for name, budget in [("plain PFP", math.inf), ("children", None)]:
                cluster = SimulatedCluster(n_workers)
                miner.set_params(task_budget=budget, backend="spark" if n_workers == 2 else cluster).fit(X)
                check_agree(name, answer, miner.itemsets_)
                real = miner.report_.stages["grow"]
                times[name] = real if n_workers == 2 else cluster.finishing_time(wave_seconds)
            ideal = work / n_workers
            rows.append(
                {"data": case.name, "workers": f"{n_workers}, {'real' if n_workers == 2 else 'simulated'}"}
                | times
                | {"rounds": miner.report_.n_rounds, "PFP / children": times["plain PFP"] / times["children"]}
                | {"children / ideal": times["children"] / ideal}
                | {"without start-up": cluster.finishing_time(0) / ideal if n_workers > 2 else ""}
            )
        print(f"{case.name}: count {case.skewed}, {answer[0]:,} itemsets, {work:.1f} s on one thread", flush=True)
    suite.table("children", rows)
    (suite.out / "start-up.md").write_text(f"A wave of tasks took {wave_seconds:.2f} s to start and finish on Spark.\n")


def _spark_wave_seconds() -> float:
    """Half the time of a round with nothing to do, which has a wave of mappers and one of reducers."""
    times = []
    with SparkBackend().start(1) as engine:
        engine.read(None)
        blocks = engine.run(engine.place([Block(part, (), []) for part in range(2)]), Route({0: {0: []}, 1: {1: []}}))
        for _ in range(8):
            start = time.perf_counter()
            list(engine.collect(engine.run(blocks, Route({0: {0: []}, 1: {1: []}}), Route({}), 2)))
            times.append(time.perf_counter() - start)
    return min(times) / 2
