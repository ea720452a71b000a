"""Growth tasks: the root that they share, and the estimate of their load."""

import math

import numpy as np
import pytest
from scipy.stats import spearmanr

from ufpm import _kernels
from ufpm.core.goal import Goal
from ufpm.datasets import make_quest
from ufpm.pool import Pool
from ufpm.stages.roots import build_roots, compile_goal
from ufpm.stages.task import Task, TaskRunner
from ufpm.tree import Tree


def searcher_and_task(X, count, precise):
    tree, goal = Tree.build(X, count), Goal(count)
    items = np.arange(len(tree.item_labels()), dtype=np.int32)
    return TaskRunner(build_roots({0: [tree]}, 0 * items, goal, precise, Pool(1))[0], goal), Task(0, (), items)


@pytest.mark.parametrize(
    ("X", "count", "precise"),
    [
        (np.random.default_rng(0).uniform(0.5, 1, (40, 16)), 0.01, False),
        (make_quest(2000, avg_length=12, n_items=60, uncertain=True, random_state=0), 2, False),
        (make_quest(2000, avg_length=12, n_items=60, random_state=0), 10, True),
    ],
    ids=["all frequent", "uncertain", "precise"],
)
def test_the_estimate_follows_the_work(X, count, precise):
    searcher, task = searcher_and_task(X, count, precise)
    work = [searcher.grow(task._replace(items=item), math.inf)[0].work for item in task.items[:, None]]
    loads = searcher.loads(task)
    assert spearmanr(loads, work).statistic > 0.9
    assert 1 / 3 < loads.sum() / sum(work) < 3


def test_estimating_changes_no_result():
    searcher, task = searcher_and_task(make_quest(500, n_items=40, uncertain=True, random_state=0), 1, False)
    [before] = searcher.grow(task, math.inf)[0].segments
    searcher.loads(task)
    [after] = searcher.grow(task, math.inf)[0].segments
    np.testing.assert_equal(after, before)


def test_a_root_is_prepared_then_finished_then_searched():
    tree = Tree.build(np.random.default_rng(0).random((9, 4)), 0.1)
    trees = tuple(tree.indexed(np.ones(4, bool), whole_rows=False) for _ in range(2))
    root = _kernels.Root(trees, compile_goal(Goal(0.1)), precise=False)
    root.prepare(0)
    for too_early in (lambda: _kernels.Search(root), root.finish, lambda: root.plan(2), lambda: root.prepare(2)):
        with pytest.raises(ValueError):
            too_early()
    root.prepare(1)
    assert root.plan(2) == 1
    with pytest.raises(ValueError, match="not counted"):
        root.finish()
    root.count_share(0)
    root.finish()
    for too_late in (root.finish, lambda: root.prepare(0), lambda: root.plan(2), lambda: root.count_share(0)):
        with pytest.raises(ValueError):
            too_late()
