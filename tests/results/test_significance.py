import itertools
import math

import numpy as np
import pytest
from rule_oracle import claims, critical_value, crosstab, linked_items
from scipy import stats

from ufpm import FPGrowth, UFGrowth, UFPGrowth, _kernels


def test_every_small_table_against_scipy():
    n = 12
    tables = [
        (shared, left, right)
        for shared, left, right in itertools.product(range(n + 1), repeat=3)
        if shared <= min(left, right)
    ]
    shared, left, right = np.array(tables, float).T.copy()
    expected = stats.hypergeom.sf(shared - 1, n, left, right)
    assert np.exp(_kernels.log_fisher(shared, left, right, np.full(len(left), float(n)), 0)) == pytest.approx(
        expected, rel=1e-10
    )


def test_both_tests_against_scipy_in_tables_of_any_size():
    rng = np.random.default_rng(0)
    scales = rng.choice([1, 4, 50, 3000, 200_000], (300, 1))
    tables = rng.poisson(scales * np.outer([0.2, 1], [0.5, 1]).ravel() * rng.choice([1, 1, 1.05], (300, 4)))
    tables[:20] = tables[:20, [0, 1, 1, 0]]  # whose two tails are equally likely
    a, b, c, d = tables.T.astype(float)
    margins = (a.copy(), a + b, a + c, a + b + c + d)
    for found, alternative in [
        (np.exp(_kernels.log_fisher(*margins, 0)), "greater"),
        (_kernels.two_sided_fisher(*margins), "two-sided"),
    ]:
        expected = [stats.fisher_exact(table.reshape(2, 2), alternative).pvalue for table in tables]
        assert found == pytest.approx(expected, rel=1e-7, abs=1e-300)


def test_p_values_too_small_for_a_float_are_still_in_order():
    rules = FPGrowth().fit([["a", "b"]] * 2000 + [["c", "d"]] * 5000 + [[]] * 3000).itemsets_.rules(by="p_value")
    assert list(rules.count) == [5000, 5000, 2000, 2000] and not rules.p_value.any()
    assert rules._counts().log_p_value[0] == pytest.approx(-math.log(math.comb(10_000, 5000)))


def test_expected_counts_are_rounded_against_the_rule():
    rules = UFGrowth().fit([{"a": 0.9, "b": 0.8}] * 8 + [{}] * 12).itemsets_.rules()
    assert rules.p_value == pytest.approx([stats.hypergeom.sf(5 - 1, 20, 8, 7)] * 2)


@pytest.mark.parametrize("max_len", [None, 3])
@pytest.mark.parametrize("kind", ["all", "closed", "maximal"])
def test_every_claim_must_pass_at_the_share_of_alpha_of_one_possible_rule(max_len, kind):
    X = linked_items(np.random.default_rng(0), 4000)
    itemsets = FPGrowth(0.02, max_len=max_len, kind=kind).fit(X).itemsets_
    rules = itemsets.rules(0.2, data=X)

    def passes(left, right):
        level = critical_value(0.05, len(left | right), X, max_len)
        tables = (crosstab(X, *claim) for claim in claims(left, right))
        return all(stats.hypergeom.sf(a - 1, a + b + c + d, a + b, a + c) <= level for (a, b), (c, d) in tables)

    expected = [rule for rule in rules if passes(*rule)]
    significant = itemsets.rules(0.2, alpha=0.05, data=X)
    assert list(significant) == expected and len(expected) < len(rules) / 2
    assert kind == "maximal" or max(len(left | right) for left, right in expected) == (max_len or 4)
    assert list(itemsets.rules(0.2, alpha=0.05, data=X, top_k=5)) == list(significant.top(5))
    assert "p_value" in significant.to_arrow().column_names and "p_value" not in rules.to_arrow().column_names


@pytest.mark.parametrize("uncertain", [False, True])
@pytest.mark.parametrize("rates", [(0.4, 0.3), (0.05, 0.02)], ids=["common", "rare"])
def test_padding_and_unions_of_real_rules_rarely_pass(uncertain, rates):
    rng = np.random.default_rng(0)
    n_fooled = 0
    for _ in range(60):
        X = rng.random((2000, 8)) < np.resize(rates, 8)
        for cause, effect in [(0, 1), (2, 3)]:
            X[:, effect] |= X[:, cause] & (rng.random(2000) < 0.8)
        scores = X * rng.uniform(0.7, 1, X.shape) if uncertain else X
        rules = UFGrowth(min_count=2, max_len=4).fit(scores).itemsets_.rules(0, alpha=0.05)
        found = {left | right for left, right in rules}
        real = {frozenset([0, 1]), frozenset([2, 3])}
        assert found >= real
        n_fooled += found != real
    assert n_fooled <= 3


def test_copies_of_one_item_need_no_count_of_all_their_subsets():
    baskets = [range(40)] * 200 + [[]] * 200
    itemsets = FPGrowth(kind="maximal").fit(baskets).itemsets_
    assert len(itemsets.rules(alpha=0.05, max_consequent_len=1, data=baskets)) == 0


@pytest.mark.parametrize("uncertain", [False, True])
def test_independent_items_rarely_give_a_rule(uncertain):
    rng = np.random.default_rng(0)
    n_fooled = 0
    for _ in range(40):
        X = (rng.random((200, 12)) < 0.3) * (rng.uniform(0.7, 1, (200, 12)) if uncertain else 1.0)
        itemsets = UFGrowth(0.01).fit(X).itemsets_
        assert len(itemsets.rules(0.1, min_lift=1.5)) > 10
        n_fooled += len(itemsets.rules(0.1, alpha=0.05)) > 0
    assert n_fooled <= 2


def test_sampled_counts_are_not_tested():
    baskets = [{"a": 0.9, "b": 0.9}] * 50 + [{}] * 50
    itemsets = UFPGrowth(random_state=0).fit(baskets).itemsets_
    with pytest.raises(ValueError, match="samples"):
        itemsets.rules(alpha=0.05)
    assert itemsets.rules(alpha=0.05, data=baskets).count == pytest.approx([40.5, 40.5])
