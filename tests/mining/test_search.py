"""Every miner, option, split of the work and kernel path, against brute force."""

import math
import random

import numpy as np
import oracle
import pytest
from oracle import assert_itemsets, make_baskets, named
from scipy import sparse
from scipy.stats import binom

from ufpm import FPGrowth, UApriori, UFGrowth, UFPGrowth
from ufpm.core import limits
from ufpm.io import as_transactions
from ufpm.mining import counting, levels, selection
from ufpm.stages import source


def miners_for(uncertain):
    return [UFGrowth, UApriori] if uncertain else [FPGrowth, UFGrowth, UApriori, UFPGrowth]


def random_options(rng):
    max_len = rng.choice([None, None, 1, 2, 3, 5])
    return {
        "min_count": rng.choice([0.3, 1, 1.5, 2, 5]),
        "kind": rng.choice(["all", "all", "closed", "maximal"]),
        "min_len": min(rng.choice([1, 1, 2, 3, 4]), max_len or 9),
        "max_len": max_len,
    }


def random_split(rng):
    return {
        "backend": rng.choice(["serial", "threads"]),
        "n_jobs": rng.choice([2, 3]),
        "n_groups": rng.choice([None, 2, 3, 50]),
        "task_budget": rng.choice([None, 1, 60, 500, math.inf]),
    }


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(source, "MIN_BLOCK_ENTRIES", 8)
    monkeypatch.setattr(levels, "CANDIDATES_PER_BATCH", 16)
    monkeypatch.setattr(selection, "NODES_PER_BATCH", 5)
    monkeypatch.setattr(counting, "CELLS_PER_BATCH", 64)


@pytest.mark.parametrize("uncertain", [False, True])
@pytest.mark.parametrize("seed", range(40))
def test_options_and_splits(seed, uncertain, simd_path, small_batches):
    rng = random.Random(f"{seed}{simd_path}")
    baskets, options = make_baskets(rng.random(), uncertain), random_options(rng)
    expected = oracle.mine(baskets, **options)
    order = list(UFGrowth(backend="serial", **options).fit(baskets).itemsets_)
    for Miner in miners_for(uncertain):
        itemsets = Miner(**options, **random_split(rng)).fit(baskets).itemsets_
        assert_itemsets(itemsets, expected)
        assert list(itemsets) == order


@pytest.mark.parametrize("per_item", [False, True])
@pytest.mark.parametrize("uncertain", [False, True])
@pytest.mark.parametrize("seed", range(50))
def test_top_k_is_the_best_of_everything_with_ties_to_the_earliest(seed, uncertain, per_item, small_batches):
    rng = random.Random(seed)
    baskets, options, k = make_baskets(seed, uncertain), random_options(rng), rng.choice([1, 2, 5, 20])
    everything = UFGrowth(**options).fit(baskets).itemsets_
    assert_itemsets(everything, oracle.mine(baskets, **options))
    best = oracle.best_of(everything.to_dict(), k, per_item)
    for Miner in miners_for(uncertain):
        miner = Miner(**options, **random_split(rng), **{"top_k_per_item" if per_item else "top_k": k})
        itemsets = miner.fit(baskets).itemsets_
        assert_itemsets(itemsets, best)
        assert list(itemsets) == list(best)


@pytest.mark.parametrize("uncertain", [False, True])
@pytest.mark.parametrize("seed", range(60))
def test_constraints_and_weights(seed, uncertain, small_batches):
    rng = random.Random(f"{seed}{uncertain}")
    baskets = make_baskets(seed, uncertain, n_items=rng.randint(4, 8))
    for item in rng.sample(range(9), rng.choice([0, 0, 1, 3])):  # certain in every row
        baskets = [{**basket, item: 1} for basket in baskets]
    labels = sorted(set().union(*baskets))
    weights = rng.choice([None, [rng.choice([0.3, 1.1, 2]) for _ in baskets]])
    options = random_options(rng)
    options["any_of"] = rng.choice([None, rng.sample(labels, rng.randint(1, 2))])
    rng.shuffle(labels)
    options["exclusive"] = [labels[:2], labels[2:5]][: rng.randint(0, 2)]
    everything = UFGrowth(**options).fit(baskets, sample_weight=weights).itemsets_
    assert_itemsets(everything, oracle.mine(baskets, weights=weights, **options))

    k = rng.choice([1, 2, 5, 20])
    for ranking, expected in [
        ({}, everything.to_dict()),
        ({"top_k": k}, oracle.best_of(everything.to_dict(), k, per_item=False)),
        ({"top_k_per_item": k}, oracle.best_of(everything.to_dict(), k, per_item=True)),
    ]:
        for Miner in (UFGrowth, UApriori):
            itemsets = Miner(**options, **ranking, **random_split(rng)).fit(baskets, sample_weight=weights).itemsets_
            assert_itemsets(itemsets, expected)
            assert list(itemsets) == list(expected)


@pytest.mark.parametrize("ranking", [{}, {"top_k": 10**6}, {"top_k_per_item": 10**6}], ids=str)
def test_constraints_prune_the_levels(ranking, monkeypatch):
    monkeypatch.setattr(levels, "grow", None)
    baskets = [range(60)] * 100 + [[99, 1]] * 9
    assert len(UApriori(min_count=2, any_of=[99], max_itemsets=2, **ranking).fit(baskets).itemsets_) == 2
    miner = UApriori(min_count=10, exclusive=[range(30), range(30, 60)], **ranking)
    assert len(miner.fit(baskets).itemsets_) == 60 + 30 * 30


@pytest.fixture
def lengths_counted(monkeypatch):
    """The lengths of the candidates that U-Apriori counts in the rows."""
    lengths = set()

    def count(data, ranks, trie, wanted, **options):
        lengths.update(trie.lengths[wanted].tolist())
        return counting.count(data, ranks, trie, wanted, **options)

    monkeypatch.setattr(levels, "count", count)
    return lengths


@pytest.mark.parametrize("options", [{}, {"any_of": range(0, 80, 2), "exclusive": [[0, 1, 2]], "min_len": 3}], ids=str)
def test_levels_do_not_count_the_pairs_of_sparse_data_one_by_one(options, lengths_counted):
    baskets = oracle.wide_baskets("sparse", 20)
    assert_itemsets(UApriori(min_count=0.7, **options).fit(baskets).itemsets_, oracle.mine(baskets, 0.7, **options))
    assert min(lengths_counted) == 3


def test_growth_takes_over_from_a_level_that_would_not_fit(lengths_counted, monkeypatch):
    monkeypatch.setattr(levels, "MAX_SUBSETS", 200)
    baskets = [dict.fromkeys(range(8), 0.9)] * 5
    assert_itemsets(UApriori(min_count=1).fit(baskets).itemsets_, oracle.mine(baskets, 1))
    assert lengths_counted == {2, 3}


@pytest.mark.parametrize("Miner", [UFGrowth, UApriori])
@pytest.mark.parametrize("max_len", [None, 62])
@pytest.mark.parametrize(("kind", "n_itemsets"), [("closed", 4), ("maximal", 1)])
def test_items_that_are_certain_in_every_row_do_not_double_the_search(Miner, kind, n_itemsets, max_len, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ITEMSETS", 1000)
    X = np.column_stack([np.ones((10, 60)), np.full((10, 2), 0.9)])
    miner = Miner(kind=kind, max_len=max_len, max_itemsets=1000).fit(X, sample_weight=0.9 ** np.arange(10))
    assert len(miner.itemsets_) == n_itemsets


@pytest.mark.parametrize("kind", ["closed", "maximal"])
@pytest.mark.parametrize("any_of", [None, ["a"], ["x"]], ids=str)
@pytest.mark.parametrize("max_len", range(2, 7))
def test_certain_items_under_every_max_len(kind, any_of, max_len):
    baskets = [{"a": 1, "b": 1, "c": 1, **rest} for rest in [{"x": 0.9, "y": 0.8}, {"x": 0.5}, {"z": 0.7}]]
    options = {"min_count": 0.6, "kind": kind, "any_of": any_of, "max_len": max_len}
    assert_itemsets(UFGrowth(**options).fit(baskets).itemsets_, oracle.mine(baskets, **options))


@pytest.mark.parametrize("seed", range(20))
def test_top_k_needs_no_threshold(seed):
    baskets, min_len = make_baskets(seed, True), seed % 3 + 1
    best = sorted(oracle.mine(baskets, 1e-200, min_len=min_len).values())[-6:]
    for Miner in (UFGrowth, UApriori):
        assert sorted(Miner(top_k=6, min_len=min_len).fit(baskets).itemsets_.count) == pytest.approx(best)


@pytest.mark.parametrize("seed", range(4))
def test_tall_dense_bases_built_from_several_trees(seed, simd_path, small_batches):
    rng = np.random.default_rng(seed)
    X = rng.random((300, 8)) * (rng.random((300, 8)) < rng.uniform(0.6, 1, 8))
    expected = oracle.mine([{item: p for item, p in enumerate(row) if p} for row in X.tolist()], 4)
    best = dict(sorted(expected.items(), key=lambda pair: -pair[1])[:40])
    for split in [{"backend": "serial"}, {"n_jobs": 3, "n_groups": 2, "task_budget": 99}]:
        assert_itemsets(UFGrowth(min_count=4, **split).fit(X).itemsets_, expected)
        assert_itemsets(UFGrowth(top_k=40, **split).fit(X).itemsets_, best)


@pytest.mark.parametrize("n_rows", [40, 1000])
def test_probabilities_whose_squares_underflow(n_rows):
    for scale in np.geomspace(1e-155, 1e-165, 21):
        X = np.random.default_rng(0).uniform(0.9, 1, (n_rows, 4)) * [1, 1, 1, scale]
        assert len(UFGrowth(min_count=n_rows * scale / 2).fit(X).itemsets_) == 15


@pytest.mark.parametrize("Miner", [UFGrowth, UApriori])
@pytest.mark.parametrize("seed", range(12))
def test_min_probability_against_possible_worlds(Miner, seed, small_batches):
    rng = random.Random(seed)
    baskets = [{item: rng.choice([rng.random(), 0.9]) for item in "abc" if rng.random() < 0.8} for _ in range(4)]
    at_least, level, kind = rng.randint(1, 3), rng.choice([0.01, 0.2, 0.6]), rng.choice(["all", "all", "maximal"])
    tails = {itemset: oracle.tail_over_worlds(baskets, itemset, at_least) for itemset in oracle.subsets("abc")}
    expected = oracle.of_kind({itemset: tail for itemset, tail in tails.items() if tail >= level}, kind)
    itemsets = Miner(min_count=at_least - 0.5, min_probability=level, kind=kind, n_jobs=3).fit(baskets).itemsets_
    assert dict(zip(itemsets, itemsets.probability, strict=True)) == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("at_least", [100, 29_900, 30_000, 30_900])
def test_min_probability_keeps_far_tails_of_many_rows(at_least, simd_path):
    miner = UFGrowth(min_count=at_least, min_probability=1e-12, n_jobs=2).fit(np.full((100_000, 1), 0.3))
    assert miner.itemsets_.probability == pytest.approx([binom.sf(at_least - 1, 100_000, 0.3)], rel=1e-9, abs=0)


@pytest.mark.parametrize("Miner", miners_for(False))
def test_a_count_exactly_at_the_threshold_is_frequent(Miner):
    assert_itemsets(Miner(min_support=0.14).fit([["a"]] * 7 + [[]] * 43).itemsets_, named(a=7))


@pytest.mark.parametrize("Miner", [UFGrowth, UApriori])
@pytest.mark.parametrize("n_others", [1, 400])
def test_long_sums_stay_far_inside_the_tolerance(Miner, n_others):
    """Other items, of varied probability, keep the rows from merging; many of them keep the bases sparse."""
    n, rng = 1_000_000, np.random.default_rng(0)
    values = np.column_stack([np.full((n, 3), 0.1), rng.uniform(0.9, 1, n)])
    columns = np.column_stack([np.tile([0, 1, 2], (n, 1)), 3 + rng.integers(n_others, size=n)])
    X = sparse.csr_array((values.ravel(), columns.ravel(), np.arange(0, 4 * n + 1, 4)))
    counts = Miner(min_count=1000).fit(X).itemsets_.to_dict()
    assert [counts[frozenset(range(size))] for size in (1, 2, 3)] == pytest.approx([1e5, 1e4, 1e3], rel=2e-12)


@pytest.mark.parametrize("rows_differ", [False, True])
@pytest.mark.parametrize("weight", [0.1, 1e17 / 3], ids=["fractional", "huge"])
def test_the_weights_of_merged_rows_do_not_drift(weight, rows_differ):
    """Added one by one, these would be off by nearly 1e-12, and millions by more than the tolerance."""
    n = 200_000
    X = np.ones((n, 3))
    X[:, 2] = np.linspace(0.1, 0.2, n) if rows_differ else 0.1
    rare = sparse.eye_array(n, 50) * 0.9  # keeps the base sparse
    miner = UFGrowth(min_count=weight / 2, backend="serial", partition="items")
    counts = miner.fit(sparse.hstack([X, rare]), sample_weight=np.full(n, weight)).itemsets_.to_dict()
    assert counts[frozenset([0, 1])] == pytest.approx(n * weight, rel=1e-14)


@pytest.mark.parametrize("n_jobs", [2, 3, 8])
def test_threads_share_the_pairs_of_a_dense_root(n_jobs, simd_path):
    X = np.random.default_rng(0).random((530, 203))
    X[:, [7, 70, 140, 202]] **= 0.1  # so that there are triples too
    products = X.T @ X
    pairs = {frozenset(pair): products[pair] for pair in zip(*np.nonzero(np.triu(products, 1) >= 235), strict=True)}
    shared = UFGrowth(min_count=235, backend="threads", n_jobs=n_jobs, partition="items").fit(X).itemsets_
    assert {itemset: n for itemset, n in shared.to_dict().items() if len(itemset) == 2} == pytest.approx(pairs)
    assert_itemsets(shared, UFGrowth(min_count=235, backend="serial").fit(X).itemsets_.to_dict())


def test_min_probability_refuses_a_distribution_that_would_not_fit():
    X = np.array([[0.5]])
    with pytest.raises(ValueError, match="at most 100,000,000"):
        UFGrowth(0.5, min_probability=0.4).fit(X, sample_weight=[2e9])
    beyond_doubt = UFGrowth(0.4, min_probability=0.4).fit(X, sample_weight=[2e9])
    assert beyond_doubt.itemsets_.probability.tolist() == [1]


def test_rounding_is_opt_in_and_transform_follows_it():
    baskets = [{"a": 0.004, "b": 0.126}] * 1000
    assert_itemsets(UFGrowth(min_count=1).fit(baskets).itemsets_, named(a=4, b=126))
    miner = UFGrowth(min_count=1, decimals=2).fit(baskets)
    assert_itemsets(miner.itemsets_, named(b=130))
    assert miner.transform(baskets).sum() == pytest.approx(130)


@pytest.mark.parametrize("Miner", miners_for(False))
@pytest.mark.parametrize(
    ("options", "n_itemsets"),
    [({"kind": "closed"}, 1), ({"kind": "maximal"}, 1), ({"top_k": 50}, 50), ({"top_k_per_item": 1}, 70)],
)
def test_choosing_prunes_where_there_are_2_to_the_70_itemsets(Miner, options, n_itemsets):
    assert len(Miner(min_count=2, **options).fit([range(70)] * 3).itemsets_) == n_itemsets


def test_min_len_and_maximal_prune_too():
    assert len(FPGrowth(min_len=69).fit([range(70)]).itemsets_) == 71
    each_lacks_one = [set(range(70)) - {item} for item in range(70)]
    assert len(FPGrowth(min_count=2, kind="maximal").fit(each_lacks_one).itemsets_) == math.comb(70, 2)


def test_a_max_len_that_cuts_nothing_leaves_the_pruning_on():
    assert len(FPGrowth(kind="maximal", max_len=70).fit([range(70), [99]]).itemsets_) == 2


def test_min_len_holds_no_dead_ends(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ITEMSETS", 6000)
    assert len(FPGrowth(min_len=99, max_itemsets=101).fit([range(100)]).itemsets_) == 101


@pytest.mark.parametrize("miner", [UFGrowth(), UFGrowth(n_groups=4), UApriori()], ids=repr)
def test_a_chain_of_near_ties_is_cut_in_one_place(miner):
    baskets = [{"x": 1, item: 0.6 + step * 4e-11} for step, item in enumerate("abc")]
    assert list(miner.set_params(top_k=1, min_len=2).fit(baskets).itemsets_) == [frozenset("xb")]


def test_numpy_numbers_as_parameters():
    miner = FPGrowth(np.float32(0.28), top_k=np.uint8(1), n_groups=np.uint64(2), task_budget=np.int8(9))
    assert_itemsets(miner.fit([["a"]] * 7 + [[]] * 18).itemsets_, named(a=7))


@pytest.mark.parametrize(("name", "min_support"), [("mushroom", 0.3), ("chess", 0.85), ("retail", 0.002)])
def test_growth_and_levels_agree_on_public_data(public_data, name, min_support):
    X = as_transactions(public_data / f"{name}.dat*")
    assert_itemsets(FPGrowth(min_support).fit(X).itemsets_, UApriori(min_support).fit(X).itemsets_.to_dict())
