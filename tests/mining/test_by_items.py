"""Partition by items: its groups, and what it sends."""

import math

import numpy as np
import pytest
from engines import Remote

from ufpm import FPGrowth, UFGrowth, UFPGrowth
from ufpm.datasets import make_quest
from ufpm.mining import by_items, group, shards, shipped
from ufpm.stages import source
from ufpm.testing import assert_as_serial
from ufpm.tree import Tree


class CannotShare(Remote):
    """As if every tree were too large for one worker."""

    max_shared_entries = 0


class Hasty(Remote):
    """Its rounds cost so little that even a small search is divided finely."""

    round_cost = 20_000


def test_there_are_as_few_groups_as_memory_allows(monkeypatch):
    X = make_quest(20_000, n_items=300, random_state=0)
    assert assert_as_serial(FPGrowth(min_count=200), X, CannotShare(20)).report_.n_groups == 20
    monkeypatch.setattr(group, "ENTRIES_PER_GROUP", 20_000)
    assert assert_as_serial(FPGrowth(min_count=200), X, CannotShare(20)).report_.n_groups == 60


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
    assert_as_serial(UFGrowth(min_count=1), X, CannotShare(20))
    assert 20 in merges


@pytest.mark.parametrize("kind", ["all", "closed"])
def test_a_further_round_sends_only_the_rows_that_its_children_need(kind, monkeypatch):
    monkeypatch.setattr(by_items, "CHILDREN_HANDED_BACK", 16)
    rng = np.random.default_rng(0)
    deep = [[*rng.choice(np.arange(1000, 1016), 13, replace=False)] for _ in range(100)]
    X = [*map(list, make_quest(3000, n_items=1000, random_state=0)), *deep]
    plain = assert_as_serial(FPGrowth(min_count=12, kind=kind, task_budget=math.inf), X, Remote(16)).report_
    with_children = assert_as_serial(FPGrowth(min_count=12, kind=kind, task_budget=200_000), X, CannotShare(16)).report_
    assert with_children.n_rounds > 1
    assert plain.shuffled_bytes < with_children.shuffled_bytes < 1.5 * plain.shuffled_bytes


def test_trees_that_outgrow_the_machine_point_to_spark(monkeypatch):
    monkeypatch.setattr(shards, "_memory_bytes", lambda: 100_000)
    with pytest.raises(MemoryError, match=r'partitioned by items.*backend="spark"'):
        UFGrowth(0.01).fit(make_quest(2000, n_items=50, uncertain=True, random_state=0))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("task_budget", [None, 500])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"min_len": 4},
        {"kind": "closed"},
        {"kind": "maximal", "min_len": 3},
        {"top_k": 200, "min_len": 3},
        {"any_of": [1, 2], "exclusive": [[3, 4]], "max_len": 5},
    ],
    ids=str,
)
def test_a_shipped_tree_gives_the_serial_answer(options, task_budget, seed):
    random = np.random.default_rng(seed)
    held = random.random((120, 14)) < [0.3, 0.5, 0.7][seed]
    held[:, 0] |= held[:, 5]  # a perfect extension
    weights = random.integers(1, 4, len(held))
    options = options | {"min_count": 3, "task_budget": task_budget}
    for miner, X in [(FPGrowth(**options), held), (UFGrowth(**options), held * random.uniform(0.6, 1, held.shape))]:
        report = assert_as_serial(miner, X, Hasty(), sample_weight=weights).report_
        assert report.shipped_bytes and not report.shuffled_bytes
        assert report.n_tasks == 1 + report.n_children
        assert report.n_rounds <= by_items.MAX_ROUNDS


@pytest.mark.parametrize("n_groups", [None, 3])
def test_waypoints_that_lead_to_no_result_stay_with_the_workers(n_groups, monkeypatch):
    n_nodes = []
    aggregate = by_items.aggregate
    monkeypatch.setattr(by_items, "aggregate", lambda parts, n, *rest: n_nodes.append(n) or aggregate(parts, n, *rest))
    X = make_quest(2000, n_items=50, uncertain=True, random_state=0)
    assert_as_serial(UFGrowth(min_count=1, min_len=5, n_groups=n_groups), X, Hasty(2))
    in_one_process, on_cluster = n_nodes
    assert on_cluster < in_one_process / 2


def test_the_tree_is_shared_once_for_all_rounds():
    class CountsShares(Remote):
        n_shared = 0

        def share(self, value):
            self.n_shared += 1
            return super().share(value)

    backend = CountsShares()
    X = make_quest(400, n_items=30, uncertain=True, random_state=0)
    report = assert_as_serial(UFPGrowth(min_count=2, n_samples=2, random_state=0, task_budget=500), X, backend).report_
    assert report.n_rounds > 1 and backend.n_shared == 1


def test_the_best_for_each_item_keep_to_shards():
    miner = FPGrowth(0.05, top_k_per_item=3, backend=Remote(4))
    assert miner.fit(make_quest(400, n_items=30, random_state=0)).report_.n_groups == 4


def test_the_driver_finishes_a_short_search_itself():
    backend = Remote()
    assert_as_serial(FPGrowth(0.05), make_quest(400, n_items=30, random_state=0), backend)
    assert backend.stages == ["count"]


@pytest.mark.parametrize(("max_shared_entries", "is_remote"), [(10**6, False), (10**4, True)])
def test_the_driver_counts_small_data_that_it_has(max_shared_entries, is_remote):
    backend = Remote()
    backend.max_shared_entries = max_shared_entries
    assert_as_serial(FPGrowth(0.05), make_quest(12_000, n_items=30, random_state=0), backend)
    assert ("count" in backend.stages) == is_remote


def test_heavy_items_are_divided_before_the_first_round(monkeypatch):
    """Here the last item alone is half of all the work, which plain PFP would leave to one of the 8 workers."""
    work = []
    receive = by_items._Rounds._receive
    monkeypatch.setattr(
        by_items._Rounds, "_receive", lambda self, got: work.append(got.value.work) or receive(self, got)
    )
    monkeypatch.setattr(shipped, "MOST_BUNDLES_PER_WORKER", 1)
    X = np.random.default_rng(0).uniform(0.5, 1, (40, 21))
    backend = Remote(8)
    backend.round_cost = 2_000_000
    report = UFGrowth(min_count=0.0001, backend=backend).fit(X).report_
    assert report.n_rounds == 1
    assert max(work) < 1.5 * sum(work) / 8
