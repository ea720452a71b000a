"""Partition by rows gives the answer of partition by items, and is chosen where it pays."""

import random

import numpy as np
import oracle
import pytest
from engines import Remote
from scipy import sparse
from sklearn.base import clone

from ufpm import FPGrowth, Transactions, UFGrowth, UFPGrowth
from ufpm.datasets import make_quest
from ufpm.io import as_transactions
from ufpm.mining import packing, row_plan
from ufpm.stages import source, summarise


def assert_as_by_items(miner, X, backend, partition="rows", **fit_options):
    right = clone(miner).set_params(backend="serial", partition="items").fit(X, **fit_options).itemsets_
    fitted = clone(miner).set_params(backend=backend, partition=partition).fit(X, **fit_options)
    assert list(fitted.itemsets_) == list(right)
    np.testing.assert_allclose(fitted.itemsets_.count, right.count, rtol=1e-9)
    return fitted


@pytest.fixture
def small_data_is_large(monkeypatch):
    monkeypatch.setattr(source, "MIN_BLOCK_ENTRIES", 8)
    for name in ("_IN_ONE_PROCESS", "_AT_A_HIGH_PRICE"):
        monkeypatch.setattr(row_plan, name, getattr(row_plan, name)._replace(least_entries=10_000))


def random_options(rng, labels):
    options = {"min_count": rng.choice([0.5, 1, 2, 5]), "kind": rng.choice(["all", "all", "closed", "maximal"])}
    options |= rng.choice([{}, {}, {"min_len": 2}, {"max_len": 2}, {"min_len": 3, "max_len": 4}])
    options |= rng.choice([{}, {}, {"top_k": 7}, {"top_k_per_item": 3}])
    some = rng.sample(labels, min(len(labels), 2))
    return options | rng.choice([{}, {}, {"any_of": some}, {"ignore": some[:1]}, {"exclusive": [some]}])


@pytest.mark.parametrize("uncertain", [False, True])
@pytest.mark.parametrize("seed", range(30))
def test_every_option(seed, uncertain, small_data_is_large):
    rng = random.Random(seed)
    baskets = [*oracle.make_baskets(seed, uncertain), {0: 1}]
    options = random_options(rng, sorted(set().union(*baskets)))
    weights = rng.choice([None, None, [rng.choice([0, 1, 0.7, 3]) for _ in baskets[1:]] + [1]])
    backend = rng.choice(["threads", Remote(2), Remote(5)])
    for miner in (UFGrowth(n_jobs=3, **options), UFPGrowth(n_samples=3, random_state=0, n_jobs=3, **options)):
        fitted = assert_as_by_items(miner, baskets, backend, sample_weight=weights)
        assert fitted.report_.partition == "rows" or not len(fitted.itemsets_.labels)


@pytest.mark.parametrize("seed", range(20))
def test_against_brute_force(seed, small_data_is_large):
    baskets = oracle.make_baskets(seed, uncertain=seed % 2)
    itemsets = UFGrowth(min_count=2, partition="rows", backend=Remote(4)).fit(baskets).itemsets_
    oracle.assert_itemsets(itemsets, oracle.mine(baskets, 2))


@pytest.mark.parametrize("Miner", [UFGrowth, UFPGrowth])
def test_top_k_finds_a_threshold_for_itself(Miner):
    X = make_quest(20_000, n_items=50, uncertain=True, random_state=0)
    miner = Miner(top_k=300, min_len=2)
    if Miner is UFPGrowth:
        miner.set_params(n_samples=2, random_state=0)
    assert assert_as_by_items(miner, X, Remote()).report_.partition == "rows"


def sorted_by_first_item(X):
    return X[np.argsort(X.items[X.indptr[:-1]], kind="stable")]


def test_auto_goes_by_the_shape_of_the_data(small_data_is_large):
    X = make_quest(30_000, n_items=50, uncertain=True, random_state=0)

    def choice(X, support, backend):
        return assert_as_by_items(UFGrowth(support, n_jobs=2), X, backend, "auto").report_.partition

    assert choice(X, 0.005, "threads") == choice(X, 0.005, Remote()) == "rows"
    assert choice(X, 0.0002, "threads") == choice(X, 0.0002, Remote()) == "items"
    assert choice(X[:500], 0.1, "threads") == "items"
    assert choice(X[np.argsort(np.diff(X.indptr))], 0.005, "threads") == "items"


def test_faint_cells_do_not_make_a_low_threshold_look_high(small_data_is_large):
    rng = np.random.default_rng(0)
    X = np.where(rng.random((3000, 30)) < 0.05, rng.random((3000, 30)), 1e-6)
    assert "summarise" not in UFGrowth(min_count=2, n_jobs=2).fit(X).report_.stages


def test_sorted_rows_are_dealt_out_once_on_a_cluster(small_data_is_large):
    X = make_quest(30_000, n_items=50, uncertain=True, random_state=0)
    as_they_are, sorted_rows = Remote(7), Remote(7)
    assert_as_by_items(UFGrowth(0.005), X, as_they_are, "auto")
    dealt = assert_as_by_items(UFGrowth(0.005), sorted_by_first_item(X), sorted_rows, "auto").report_
    by_items = UFGrowth(0.005, backend=Remote(7), n_groups=7).fit(X).report_
    assert "deal" not in as_they_are.stages and "deal" in sorted_rows.stages
    assert dealt.partition == "rows" and dealt.shuffled_bytes < by_items.shuffled_bytes / 3


@pytest.mark.parametrize(("n_long_rows", "partition"), [(120, "rows"), (290, "items")])
def test_a_block_that_explodes_raises_its_threshold_or_gives_way(n_long_rows, partition, monkeypatch):
    monkeypatch.setattr(row_plan, "MOST_UNLIKENESS", np.inf)
    X = make_quest(30_000, n_items=150, random_state=0)
    long_rows = as_transactions(sparse.csr_array(np.tile(np.arange(150) < 60, (n_long_rows, 1))))
    X = Transactions.concatenate([X[:20_000], long_rows, X[20_000:]])
    miner = FPGrowth(min_count=450 if partition == "rows" else 330, max_len=None)
    assert assert_as_by_items(miner, X, Remote(7)).report_.partition == partition


def test_a_deep_search_gives_way_after_its_first_blocks(monkeypatch):
    monkeypatch.setattr(source, "MAX_BLOCK_ENTRIES", 2**15)
    monkeypatch.setattr(row_plan, "MAX_PORTION_ENTRIES", 2**15)
    monkeypatch.setattr(row_plan, "MAX_BLOCK_ENTRIES", 2**15)
    X = np.ones((10_000, 40), bool)
    report = assert_as_by_items(FPGrowth(0.5, kind="closed"), X, "serial").report_
    assert report.partition == "items"
    assert sum(task.stage == "summarise" for task in report.tasks) == 1


@pytest.mark.parametrize("backend", ["serial", Remote(4)], ids=["here", "remote"])
@pytest.mark.parametrize(("max_len", "is_tried"), [(None, False), (3, True)])
def test_rows_are_not_tried_where_even_independent_items_would_explode(
    backend, max_len, is_tried, small_data_is_large, monkeypatch
):
    monkeypatch.setattr(packing, "CELLS_IN_CACHE", 0)
    X = np.random.default_rng(0).random((10_000, 22)) < 0.7
    report = assert_as_by_items(FPGrowth(min_count=500, max_len=max_len), X, backend, "auto").report_
    assert ("summarise" in report.stages) == is_tried


@pytest.mark.parametrize(("min_count", "cells_in_cache", "n_searches"), [(600, 0, 1), (300, 0, 0), (600, 10**6, 0)])
def test_in_one_process_rows_get_at_most_one_small_try(
    min_count, cells_in_cache, n_searches, small_data_is_large, monkeypatch
):
    monkeypatch.setattr(packing, "CELLS_IN_CACHE", cells_in_cache)
    monkeypatch.setattr(row_plan, "SURE_TO_EXPLODE", np.inf)
    searches = []
    mine_trees = summarise.mine_trees
    monkeypatch.setattr(summarise, "mine_trees", lambda *arguments: searches.append(1) or mine_trees(*arguments))
    monkeypatch.setattr(source, "MAX_BLOCK_ENTRIES", 2**13)
    monkeypatch.setattr(row_plan, "MAX_BLOCK_ENTRIES", 2**13)
    X = np.random.default_rng(0).random((10_000, 22)) < 0.7
    report = assert_as_by_items(FPGrowth(min_count=min_count), X, "serial", "auto").report_
    assert (report.partition, len(searches)) == ("items", n_searches)


@pytest.mark.parametrize("option", [{"n_groups": 2}, {"task_budget": 1e9}])
def test_the_options_of_items_imply_items(option, small_data_is_large):
    X = make_quest(30_000, n_items=50, uncertain=True, random_state=0)
    assert UFGrowth(0.005, **option).fit(X).report_.partition == "items"
    with pytest.raises(ValueError, match=f"{next(iter(option))} is for partition='items'"):
        UFGrowth(partition="rows", **option).fit(X)
