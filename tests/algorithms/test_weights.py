"""Weighted transactions, as the estimators take them."""

import random

import numpy as np
import oracle
import pytest
from engines import Remote
from sklearn.base import clone

from ufpm import FPGrowth, UApriori, UFGrowth, UFPGrowth
from ufpm.stages import source


@pytest.mark.parametrize("backend", ["serial", Remote(3)], ids=["serial", "remote"])
@pytest.mark.parametrize(
    "miner", [UFGrowth(0.1), UApriori(0.1), UFGrowth(0.1, min_probability=0.4), UFGrowth(top_k=9)], ids=repr
)
@pytest.mark.parametrize("seed", range(6))
def test_whole_weights_equal_repeated_rows(seed, miner, backend, monkeypatch):
    monkeypatch.setattr(source, "MIN_BLOCK_ENTRIES", 8)
    baskets = oracle.make_baskets(seed, seed % 2, n_items=6)
    weights = [1, *random.Random(seed).choices(range(4), k=len(baskets) - 1)]
    repeated = clone(miner).fit([basket for basket, n in zip(baskets, weights, strict=True) for _ in range(n)])
    weighted = clone(miner).set_params(backend=backend).fit(baskets, sample_weight=weights)
    assert list(weighted.itemsets_) == list(repeated.itemsets_)
    assert (weighted.n_transactions_, weighted.itemsets_.total_weight) == (len(baskets), sum(weights))
    for column in ("count", "support", "probability"):
        found, right = (getattr(fitted.itemsets_, column, 0) for fitted in (weighted, repeated))
        np.testing.assert_allclose(found, right, rtol=1e-9)


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_the_unit_of_the_weights_changes_no_support_and_no_error_bound(scale):
    rng = np.random.default_rng(0)
    X, weights = rng.random((300, 5)), rng.random(300)
    plain, scaled = (UFPGrowth(random_state=0).fit(X, sample_weight=weights * unit) for unit in (1, scale))
    assert scaled.n_samples_ == plain.n_samples_ and list(scaled.itemsets_) == list(plain.itemsets_)
    np.testing.assert_allclose(scaled.itemsets_.support, plain.itemsets_.support)
    np.testing.assert_allclose(scaled.itemsets_.std_error, plain.itemsets_.std_error * scale)


def test_a_file_takes_weights(tmp_path):
    (tmp_path / "baskets.txt").write_text("a b\na\n")
    itemsets = FPGrowth(0.5).fit(tmp_path / "baskets.txt", sample_weight=[0.5, 2]).itemsets_
    assert itemsets.to_dict() == oracle.named(a=2.5)


@pytest.mark.parametrize("weights", [[1, -1], [1, np.nan], [1, np.inf], [1], [0, 0], "price"])
def test_bad_weights(weights):
    with pytest.raises(ValueError, match="weight"):
        FPGrowth().fit([["a"], ["b"]], sample_weight=weights)


def test_a_probability_of_reaching_a_count_needs_whole_weights():
    with pytest.raises(ValueError, match=r"min_probability.*whole"):
        UFGrowth(min_probability=0.5).fit([{"a": 0.5}] * 2, sample_weight=[1, 1.5])


@pytest.mark.filterwarnings("ignore:overflow")
def test_weights_whose_sum_overflows_are_refused():
    with pytest.raises(ValueError, match="more than a float can hold"):
        FPGrowth().fit([["tea"], ["tea"]], sample_weight=[1e308, 1e308])
