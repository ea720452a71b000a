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


@pytest.mark.parametrize("n_samples", [0.37, 1, 3, 9, 64])
@pytest.mark.parametrize("weights", [None, np.tile([1, 0.5, 0, 2], 30)], ids=["plain", "weighted"])
def test_samples_depend_on_the_seed_but_not_on_blocks_batches_or_forms(n_samples, weights, monkeypatch):
    """One group gets its samples as bits, and several get them as rows."""

    def counts(seed=0, **options):
        miner = UFPGrowth(min_count=1, n_samples=n_samples, random_state=seed, **options)
        return miner.fit(BASKETS, sample_weight=weights).itemsets_.to_dict()

    whole = counts()
    assert counts(seed=1) != whole
    monkeypatch.setattr(source, "MIN_BLOCK_ENTRIES", 10)
    monkeypatch.setattr(sampling, "DRAWS_AT_ONCE", 16)
    assert counts(n_jobs=3) == whole
    assert counts(n_jobs=3, n_groups=2) == whole
    assert counts(n_jobs=3, partition="rows") == whole


@pytest.mark.parametrize("n_samples", [1, 5, 64])
def test_any_probability_is_drawn_without_bias_and_independently(n_samples):
    """Below 1 / 128, and between its multiples, a second draw decides."""
    probabilities = np.array([1e-3, 1 / 128, 0.012, 0.5, 0.503, 127.5 / 128, 1])
    n_trials = 1_920_000
    X = np.tile(probabilities, (n_trials // n_samples, 1))
    miner = UFPGrowth(min_count=1e-3, max_len=2, n_samples=n_samples, exclusive=[], random_state=0)
    found = miner.fit(X).itemsets_.to_dict()
    for itemset in filter(lambda some: len(some) <= 2, oracle.subsets(range(7))):
        chance = probabilities[list(itemset)].prod()
        successes = found.get(itemset, 0) * n_samples
        assert abs(successes - chance * n_trials) <= 4.5 * np.sqrt(n_trials * chance * (1 - chance))


def test_a_fraction_keeps_the_bound_and_the_standard_error_on_skewed_rows():
    """Each item's count is at the threshold, and comes from a few likely rows that lie together and many faint ones."""
    n_rows, n_items = 4000, 300
    X = np.full((n_rows, n_items), 0.01)
    for item in range(n_items):
        X[item * 10 : item * 10 + 400, item] = 0.91
    options = {"max_len": 1, "exclusive": [], "random_state": 0}
    n_samples = UFPGrowth(min_count=400, epsilon=0.3, delta=0.05, **options).fit(X).n_samples_
    assert n_samples == pytest.approx(3 * np.log(2 / 0.05) / 0.3**2 / 400)

    fits = [
        UFPGrowth(min_count=1, n_samples=n_samples, **options | {"random_state": seed}).fit(X) for seed in range(12)
    ]
    errors = np.concatenate([miner.itemsets_.count - 400 for miner in fits])
    std_errors = np.concatenate([miner.itemsets_.std_error for miner in fits])
    assert len(errors) == 12 * n_items and np.mean(abs(errors) > 0.3 * 400) <= 0.05
    assert abs(errors.mean()) < 0.5 * std_errors.mean()
    assert 0.7 < errors.std() / std_errors.mean() < 1.1


@pytest.mark.parametrize("seed", range(4))
def test_a_fraction_gives_no_support_above_one(seed):
    baskets = [{"always": 1, "often": 0.9}] * 1000
    itemsets = UFPGrowth(0.1, n_samples=0.05, random_state=seed).fit(baskets).itemsets_
    assert len(itemsets) == 3 and itemsets.support.max() <= 1
    assert (itemsets.rules(min_confidence=0.1).confidence <= 1).all()


def test_precise_data_is_sampled_only_on_request():
    baskets = [["tea", "jam"], ["tea"], ["egg"], ["egg"]] * 5000
    exact = UFGrowth(0.2).fit(baskets).itemsets_.to_dict()
    miner = UFPGrowth(0.2).fit(baskets)
    assert miner.n_samples_ == 1 and miner.itemsets_.to_dict() == exact
    for n_groups in (1, 2):
        sampled = UFPGrowth(0.2, n_samples=0.3, random_state=0, n_groups=n_groups).fit(baskets).itemsets_.to_dict()
        assert sampled != exact and sampled == pytest.approx(exact, rel=0.1)


@pytest.mark.parametrize("n_groups", [1, 2])
def test_a_fraction_that_draws_no_row_finds_nothing(n_groups):
    assert not len(UFPGrowth(0.1, n_samples=1e-9, random_state=0, n_groups=n_groups).fit(BASKETS).itemsets_)


def test_a_sweep_of_fractions_may_end_at_one():
    fits = [UFPGrowth(0.1, n_samples=one, random_state=0).fit(BASKETS) for one in (np.linspace(0.5, 1, 2)[-1], 1)]
    assert len(fits[0].itemsets_) and fits[0].itemsets_.to_dict() == fits[1].itemsets_.to_dict()


@pytest.mark.parametrize("n_samples", [0, 1.5, -0.5, True, "all"])
def test_other_numbers_of_samples_are_refused(n_samples):
    with pytest.raises(ValueError, match="or a fraction below 1"):
        UFPGrowth(n_samples=n_samples).fit(BASKETS)


@pytest.mark.parametrize(
    "options", [{}, {"kind": "maximal"}, {"top_k": 30, "min_len": 2}, {"n_samples": 0.9, "epsilon": 0.6}]
)
def test_a_recount_gives_exact_counts(options):
    X = make_quest(2000, n_items=30, uncertain=True, random_state=0)
    itemsets = UFPGrowth(min_count=40, recount=True, random_state=0, **options).fit(X).itemsets_
    options = {} if "n_samples" in options else options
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
