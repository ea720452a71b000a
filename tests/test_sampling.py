import numpy as np
import oracle
import pytest

from ufpm import UFGrowth, UFPGrowth, sampling
from ufpm.datasets import make_quest
from ufpm.stages import source

BASKETS = [{"a": 0.9, "b": 0.3, "c": 0.05}, {"a": 0.2, "b": 1.0}, {"b": 0.6, "c": 0.7}] * 40


def test_samples_are_unbiased_and_within_their_standard_error():
    exact = oracle.all_counts(BASKETS)
    fits = [UFPGrowth(min_count=0.01, n_samples=20, random_state=seed).fit(BASKETS).itemsets_ for seed in range(200)]
    for itemset, count in exact.items():
        estimates = np.array([itemsets.to_dict()[itemset] for itemsets in fits])
        variance = sum(p * (1 - p) for p in (np.prod([b.get(i, 0) for i in itemset]) for b in BASKETS)) / 20
        assert abs(estimates.mean() - count) < 4 * np.sqrt(variance / len(fits))
        assert estimates.var() == pytest.approx(variance, rel=0.35)
    assert fits[0].std_error == pytest.approx(np.sqrt(fits[0].count / 20))


def test_the_automatic_number_of_samples_keeps_the_bound_at_the_threshold():
    """Small probabilities are the worst case. Each of the 400 columns is one trial."""
    X = np.full((1000, 400), 0.02)
    miner = UFPGrowth(min_count=20, epsilon=0.3, delta=0.05, max_len=1, random_state=0).fit(X)
    assert miner.n_samples_ == 7
    counts = UFPGrowth(min_count=1, n_samples=7, max_len=1, random_state=0).fit(X).itemsets_.count
    assert len(counts) == 400 and np.mean(abs(counts / 20 - 1) > 0.3) <= 0.05


def test_samples_depend_on_the_seed_but_not_on_blocks_or_batches(monkeypatch):
    def counts(seed=0, **options):
        return UFPGrowth(min_count=1, n_samples=9, random_state=seed, **options).fit(BASKETS).itemsets_.to_dict()

    whole = counts()
    assert counts(seed=1) != whole
    monkeypatch.setattr(source, "MIN_BLOCK_ENTRIES", 10)
    monkeypatch.setattr(sampling, "DRAWS_AT_ONCE", 16)
    assert counts(n_jobs=3, n_groups=2) == whole


@pytest.mark.parametrize("options", [{}, {"kind": "maximal"}, {"top_k": 30, "min_len": 2}])
def test_a_recount_gives_exact_counts(options):
    X = make_quest(2000, n_items=30, uncertain=True, random_state=0)
    itemsets = UFPGrowth(min_count=40, recount=True, random_state=0, **options).fit(X).itemsets_
    oracle.assert_itemsets(itemsets, UFGrowth(min_count=40, **options).fit(X).itemsets_.to_dict())
    assert not itemsets.std_error.any()


def test_too_many_samples_are_refused():
    with pytest.raises(ValueError, match="Use UFGrowth"):
        UFPGrowth(n_samples=10**9).fit(BASKETS)


@pytest.mark.parametrize("options", [{}, {"recount": True}, {"kind": "closed"}, {"top_k": 3}])
def test_where_auto_would_need_many_samples_the_counts_are_exact(options):
    miner = UFPGrowth(min_count=0.01, **options).fit(BASKETS)
    expected = oracle.all_counts(BASKETS)
    if "top_k" in options:
        expected = dict(sorted(expected.items(), key=lambda pair: -pair[1])[:3])
    oracle.assert_itemsets(miner.itemsets_, expected)
    assert miner.n_samples_ == 0
    assert not miner.itemsets_.std_error.any()
    assert not miner.itemsets_.origin.estimated


def test_many_samples_are_still_drawn_from_few_rows_or_on_request():
    assert UFPGrowth(min_count=10).fit(BASKETS).n_samples_ == 159
    miner = UFPGrowth(min_count=0.01, n_samples=10_000, random_state=0).fit(BASKETS)
    assert miner.n_samples_ == 10_000
    assert miner.itemsets_.std_error.all()
