import numpy as np
import pandas as pd
import pytest
from oracle import make_baskets

from ufpm import FPGrowth, Itemsets, Rules, UFGrowth


@pytest.mark.parametrize("kind", ["all", "maximal"])
@pytest.mark.parametrize("seed", range(4))
def test_whole_weights_give_the_rules_of_repeated_rows(seed, kind):
    baskets = [*make_baskets(seed, seed % 2, n_items=5), dict.fromkeys(range(5), 1)]
    weights = np.random.default_rng(seed).integers(1, 9, len(baskets))
    repeated = np.repeat(baskets, weights).tolist()
    miner = UFGrowth(0.005, kind=kind)
    itemsets = miner.fit(baskets, sample_weight=weights).itemsets_
    weighted = itemsets.rules(0.1, weights_are_rows=True, data=baskets, sample_weight=weights)
    expected = miner.fit(repeated).itemsets_.rules(0.1, data=repeated)
    pd.testing.assert_frame_equal(weighted.to_pandas(), expected.to_pandas())
    assert len(expected) and weighted.p_value == pytest.approx(expected.p_value)


def test_the_total_weight_is_shown_and_saved(tmp_path):
    itemsets = FPGrowth().fit([["a", "b"], ["a"]], sample_weight=[1.5, 6]).itemsets_
    for kind, result in [(Itemsets, itemsets), (Rules, itemsets.rules())]:
        result.save(tmp_path / "saved.parquet")
        loaded = kind.load(tmp_path / "saved.parquet")
        assert (loaded.n_transactions, loaded.total_weight, loaded.support[-1]) == (2, 7.5, 0.2)
        assert "2 transactions of total weight 7.5" in repr(loaded)


def test_fractional_weights_have_no_significance():
    baskets = [["a", "b"]] * 30 + [["c"]] * 30
    weights = np.full(60, 0.5)
    itemsets = FPGrowth().fit(baskets, sample_weight=weights).itemsets_
    for untestable in (lambda: itemsets.rules(alpha=0.05), lambda: itemsets.rules().p_value):
        with pytest.raises(ValueError, match="fractional weights"):
            untestable()
    tested = FPGrowth().fit(baskets).itemsets_.rules(alpha=0.05)
    assert "p_value" in tested.recount(baskets).to_pandas()
    assert "p_value" not in tested.recount(baskets, sample_weight=weights).to_pandas()


@pytest.mark.parametrize("weights", [[90, 4] * 30, [2, 0] * 30], ids=["revenue", "adding up to the rows"])
def test_whole_weights_are_evidence_only_if_they_are_said_to_be_rows(weights, tmp_path):
    baskets = [["a", "b"]] * 30 + [["c"]] * 30
    itemsets = FPGrowth().fit(baskets, sample_weight=weights).itemsets_
    recounted = FPGrowth().fit(baskets).itemsets_.rules(alpha=0.05).recount(baskets, sample_weight=weights)
    itemsets.save(tmp_path / "itemsets.parquet")
    for untestable in (
        lambda: itemsets.rules(alpha=0.05),
        lambda: itemsets.rules(by="p_value"),
        lambda: itemsets.rules().p_value,
        lambda: recounted.p_value,
        lambda: Itemsets.load(tmp_path / "itemsets.parquet").rules(alpha=0.05),
    ):
        with pytest.raises(ValueError, match="weights_are_rows"):
            untestable()
    itemsets.rules(weights_are_rows=True).save(tmp_path / "rules.parquet")
    repeated = FPGrowth().fit([basket for basket, n in zip(baskets, weights, strict=True) for _ in range(n)])
    assert Rules.load(tmp_path / "rules.parquet").p_value == pytest.approx(repeated.itemsets_.rules().p_value)


def test_no_message_advises_whole_weights():
    with pytest.raises(ValueError, match="min_probability or the weights") as refusal:
        UFGrowth(min_probability=0.5).fit([{"a": 0.5}], sample_weight=[2.5])
    assert "whole weights" not in str(refusal.value)


def test_data_without_its_weights_is_refused():
    baskets = [list("abc"), ["a"]]
    itemsets = FPGrowth(kind="maximal").fit(baskets, sample_weight=[3, 1]).itemsets_
    with pytest.raises(ValueError, match="with their weights"):
        itemsets.rules(data=baskets)
