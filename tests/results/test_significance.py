import itertools
import math

import numpy as np
import pytest
from scipy import stats

from ufpm import FPGrowth, UFGrowth, UFPGrowth, _kernels
from ufpm.datasets import make_quest


def test_every_small_table_against_scipy():
    n = 12
    tables = [
        (shared, left, right)
        for shared, left, right in itertools.product(range(n + 1), repeat=3)
        if shared <= min(left, right)
    ]
    shared, left, right = np.array(tables, float).T.copy()
    expected = stats.hypergeom.sf(shared - 1, n, left, right)
    assert np.exp(_kernels.log_fisher(shared, left, right, n)) == pytest.approx(expected, rel=1e-10)


def test_p_values_too_small_for_a_float_are_still_in_order():
    rules = FPGrowth().fit([["a", "b"]] * 2000 + [["c", "d"]] * 5000 + [[]] * 3000).itemsets_.rules(by="p_value")
    assert list(rules.count) == [5000, 5000, 2000, 2000] and not rules.p_value.any()
    assert rules._counts().log_p_value[0] == pytest.approx(-math.log(math.comb(10_000, 5000)))


def test_expected_counts_are_rounded_against_the_rule():
    rules = UFGrowth().fit([{"a": 0.9, "b": 0.8}] * 8 + [{}] * 12).itemsets_.rules()
    assert rules.p_value == pytest.approx([stats.hypergeom.sf(5 - 1, 20, 8, 7)] * 2)


@pytest.mark.parametrize("max_len", [None, 3])
def test_alpha_is_shared_among_all_the_rules_that_could_be_formed(max_len):
    baskets = list(make_quest(3000, n_items=40, random_state=0))
    itemsets = FPGrowth(0.03, max_len=max_len).fit(baskets).itemsets_
    n_items = len(itemsets.labels)
    n_sizes = min(n_items, max_len or max(map(len, baskets))) - 1
    rules = itemsets.rules(0.6)

    def passes(left, right, p_value):
        size = len(left | right)
        return p_value <= 0.05 / n_sizes / (math.comb(n_items, size) * (2**size - 2))

    expected = [rule for rule, p_value in zip(rules, rules.p_value, strict=True) if passes(*rule, p_value)]
    significant = itemsets.rules(0.6, alpha=0.05)
    assert list(significant) == expected and 0 < len(expected) < len(rules)
    assert "p_value" in significant.to_arrow().column_names and "p_value" not in rules.to_arrow().column_names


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
