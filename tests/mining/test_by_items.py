"""Partition by items: its groups, and what it sends."""

import math

import numpy as np
import pytest
from engines import Remote

from ufpm import FPGrowth, UFGrowth
from ufpm.datasets import make_quest
from ufpm.mining import by_items, group
from ufpm.stages import growth, source
from ufpm.testing import assert_as_serial
from ufpm.tree import Tree


def test_there_are_as_few_groups_as_memory_allows(monkeypatch):
    X = make_quest(20_000, n_items=300, random_state=0)
    assert assert_as_serial(FPGrowth(min_count=200), X, Remote(20)).report_.n_groups == 20
    monkeypatch.setattr(group, "ENTRIES_PER_GROUP", 20_000)
    assert assert_as_serial(FPGrowth(min_count=200), X, Remote(20)).report_.n_groups == 60


def test_groups_carry_equal_load():
    loads = np.random.default_rng(0).exponential(size=300) ** 2
    totals = np.bincount(group.balance(loads, 7), loads)
    assert totals.max() < 1.01 * totals.mean()


def test_many_small_trees_are_merged(monkeypatch):
    merges = []
    merge = Tree.merge
    monkeypatch.setattr(Tree, "merge", lambda trees, n_items: merges.append(len(trees)) or merge(trees, n_items))
    monkeypatch.setattr(source, "MIN_BLOCK_ENTRIES", 10)
    X = make_quest(200, n_items=30, uncertain=True, random_state=0)
    assert_as_serial(UFGrowth(min_count=1), X, Remote(20))
    assert 20 in merges


@pytest.mark.parametrize("kind", ["all", "closed"])
def test_a_further_round_sends_only_the_rows_that_its_children_need(kind, monkeypatch):
    monkeypatch.setattr(growth, "CHILDREN_PER_ROUND", 16)
    rng = np.random.default_rng(0)
    deep = [[*rng.choice(np.arange(1000, 1016), 13, replace=False)] for _ in range(100)]
    X = [*map(list, make_quest(3000, n_items=1000, random_state=0)), *deep]
    plain = assert_as_serial(FPGrowth(min_count=12, kind=kind, task_budget=math.inf), X, Remote(16)).report_
    with_children = assert_as_serial(FPGrowth(min_count=12, kind=kind, task_budget=200_000), X, Remote(16)).report_
    assert with_children.n_rounds > 1
    assert plain.shuffled_bytes < with_children.shuffled_bytes < 1.5 * plain.shuffled_bytes


def test_trees_that_outgrow_the_machine_point_to_spark(monkeypatch):
    monkeypatch.setattr(by_items, "_memory_bytes", lambda: 100_000)
    with pytest.raises(MemoryError, match=r'partitioned by items.*backend="spark"'):
        UFGrowth(0.01).fit(make_quest(2000, n_items=50, uncertain=True, random_state=0))
