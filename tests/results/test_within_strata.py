"""`given`: rules that must hold within groups of transactions."""

from functools import reduce

import numpy as np
import pytest
from rule_oracle import claims, critical_value, crosstab, linked_items
from scipy import stats
from statsmodels.stats.contingency_tables import StratifiedTable

from ufpm import FPGrowth, Rules, UFGrowth, UFPGrowth
from ufpm.results.rules import within_strata
from ufpm.results.rules.within_strata import excess_and_variance, upper_tail


def statistic(tables):
    (a, b), (c, d) = np.transpose(tables, (1, 2, 0)).astype(float)[:, :, None]
    return excess_and_variance(a + b + c + d, a + b, a + c, a)


def wholes(rules):
    return {left | right for left, right in rules}


def test_the_statistic_is_statsmodels_and_so_is_the_p_value_of_large_counts():
    rng = np.random.default_rng(0)
    for scale in (2, 30, 300_000):
        tables = 1 + rng.poisson(scale * np.array([[1 + 2 / np.sqrt(scale), 2], [3, 6]]), (5, 2, 2))
        theirs = StratifiedTable(list(tables.astype(float)))
        excess, variance = statistic(tables)
        assert excess**2 / variance == pytest.approx(theirs.test_null_odds().statistic, rel=1e-5)
    assert upper_tail(excess, variance) == pytest.approx(theirs.test_null_odds(correction=True).pvalue / 2, rel=0.03)


def test_the_tail_is_safe_beside_the_exact_one_where_the_normal_is_not():
    """A rule and its reverse are one test but get two shares of alpha, so half of the exact tail would be safe."""
    rng = np.random.default_rng(0)
    least_ratio = least_normal_ratio = 1
    for _ in range(150):
        totals = rng.integers(2, rng.choice([3, 8, 100, 2000]), rng.choice([1, 3, 40]))
        left, right = rng.binomial(totals, rng.beta(0.5, 2, (2, 1)) * rng.uniform(0.2, 1, (2, len(totals))))
        pmfs = [
            stats.hypergeom.pmf(np.arange(min(a, b) + 1), n, a, b) for n, a, b in zip(totals, left, right, strict=True)
        ]
        exact = np.cumsum(reduce(np.convolve, pmfs)[::-1])[::-1]
        [below_zero], [variance] = excess_and_variance(totals[None], left[None], right[None], np.zeros((1, 1)))
        shared = np.flatnonzero((exact > 1e-30) & (exact < 0.05))
        excess = shared + below_zero
        least_ratio = (upper_tail(excess, variance) / exact[shared]).min(initial=least_ratio)
        normal = stats.norm.sf((excess - 0.5) / np.sqrt(variance))
        least_normal_ratio = (normal / exact[shared]).min(initial=least_normal_ratio)
    assert least_ratio > 0.85 and least_normal_ratio < 1e-6


@pytest.mark.parametrize("kind", ["all", "closed"])
@pytest.mark.parametrize("limit", ["CLAIMS_PER_PASS", "CELLS_PER_BATCH", None])
def test_every_claim_must_pass_within_the_groups(kind, limit, monkeypatch):
    if limit:
        monkeypatch.setattr(within_strata, limit, 40)
    rng = np.random.default_rng(0)
    X = linked_items(rng, 4000)
    groups = np.where(rng.random(4000) < 0.9, X[:, :4].sum(axis=1) > 2, 2)
    itemsets = FPGrowth(0.02, kind=kind).fit(X).itemsets_
    significant = itemsets.rules(0.2, alpha=0.05, data=X)

    def passes(left, right):
        by_claim = ([crosstab(X[groups == group], *claim) for group in range(3)] for claim in claims(left, right))
        return all(upper_tail(*statistic(tables)) <= critical_value(0.05, len(left | right), X) for tables in by_claim)

    found = itemsets.rules(0.2, alpha=0.05, given=groups, data=X)
    assert list(found) == [rule for rule in significant if passes(*rule)] and 0 < len(found) < len(significant)
    best = itemsets.rules(0.2, alpha=0.05, given=groups, data=X, top_k=2, diverse=True)
    assert list(best) == list(found.top(2, diverse=True)) and best.sorted_by == "lift"


@pytest.mark.parametrize("uncertain", [False, True])
@pytest.mark.parametrize("group_size", [2, 10, 1000])
@pytest.mark.parametrize("rate", [0.02, 0.2], ids=["rare", "common"])
def test_busy_groups_rarely_give_a_rule_or_pad_one(uncertain, group_size, rate):
    rng = np.random.default_rng(0)
    n_rows = 6000
    groups = np.arange(n_rows) // group_size
    busyness = np.where(groups % 6 == 0, 4.5, 0.3)
    n_fooled = n_fooled_without = 0
    for _ in range(20):
        X = rng.random((n_rows, 6)) < rate * busyness[:, None]
        X[:, 1] |= X[:, 0] & (rng.random(n_rows) < 0.9)
        scores = X * rng.uniform(0.8, 1, X.shape) if uncertain else X
        itemsets = UFGrowth(min_count=2, max_len=3).fit(scores).itemsets_
        found = wholes(itemsets.rules(0, alpha=0.05, given=groups, data=scores))
        assert frozenset([0, 1]) in found
        n_fooled += len(found) > 1
        n_fooled_without += len(wholes(itemsets.rules(0, alpha=0.05))) > 1
    assert n_fooled <= 1 and n_fooled_without >= 5


@pytest.mark.parametrize("uncertain", [False, True])
def test_large_baskets_rarely_give_a_rule(uncertain):
    rng = np.random.default_rng(0)
    n_fooled = 0
    for _ in range(10):
        appetite = rng.lognormal(0, 1, (3000, 1))
        X = rng.random((3000, 80)) < -np.expm1(-appetite * np.geomspace(0.005, 0.3, 80))
        X[:, 41] |= X[:, 40] & (rng.random(3000) < 0.8)
        scores = X * rng.uniform(0.7, 1, X.shape) if uncertain else X
        itemsets = UFGrowth(min_count=5, max_len=2).fit(scores).itemsets_
        assert len(itemsets.rules(0, alpha=0.05)) > 1000
        found = wholes(itemsets.rules(0, alpha=0.05, given="size", data=scores))
        assert frozenset([40, 41]) in found
        n_fooled += len(found) > 1
    assert n_fooled <= 1


def test_weights_samples_and_saving(tmp_path):
    rng = np.random.default_rng(0)
    X = linked_items(rng, 1000)
    shops = rng.choice(["Ely", "Bath"], 1000)
    weights = rng.integers(0, 4, 1000)
    options = {"alpha": 0.05, "weights_are_rows": True, "min_confidence": 0}
    weighted = FPGrowth().fit(X, sample_weight=weights).itemsets_
    found = weighted.rules(**options, given=[shops, "size"], data=X, sample_weight=weights)
    repeated = X.repeat(weights, axis=0)
    expected = FPGrowth().fit(repeated).itemsets_.rules(**options, given=[shops.repeat(weights), "size"], data=repeated)
    assert list(found) == list(expected) != []
    found.save(tmp_path / "rules.parquet")
    assert Rules.load(tmp_path / "rules.parquet").origin.rule_parameters["given"].endswith("groups>")

    sampled, exact = (miner.fit(X * 0.9).itemsets_ for miner in (UFPGrowth(0.02, random_state=0), UFGrowth(0.02)))
    rules = sampled.rules(**options, given=shops, data=X * 0.9)
    assert set(rules) == set(exact.rules(**options, given=shops, data=X * 0.9)) != set()
    assert exact.rules(**options, given="size", data=X * 0.9).origin.rule_parameters["given"] == "size"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": None}, "needs alpha="),
        ({"data": None}, "as data="),
        ({"given": [1, 2]}, "each of the 3 transactions"),
        ({"given": "month"}, '"size" or a value for each'),
        ({"given": [0.1, 0.2, 0.3]}, "group of its own"),
        ({"data": [["a"], ["a"], []]}, "must be the transactions that were mined"),
    ],
)
def test_bad_input(options, message):
    baskets = [["a", "b"], ["a"], []]
    with pytest.raises(ValueError, match=message):
        FPGrowth().fit(baskets).itemsets_.rules(**{"alpha": 0.05, "given": "size", "data": baskets} | options)
