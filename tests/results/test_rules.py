import random

import numpy as np
import oracle
import pandas as pd
import pytest
from mlxtend.frequent_patterns import association_rules

from ufpm import FPGrowth, TooManyItemsetsError, UFGrowth
from ufpm.datasets import make_quest
from ufpm.results import induction
from ufpm.results.rules import MEASURES


def confidences(rules):
    frame = rules.to_pandas()
    assert not frame.isna().any(axis=None)
    found = dict(zip(zip(frame.antecedents, frame.consequents, strict=True), frame.confidence, strict=True))
    assert len(found) == len(rules)
    return found


def brute_force(counts, wholes, min_confidence):
    rules = {(a, whole - a): counts[whole] / counts[a] for whole in wholes for a in oracle.subsets(whole) if a != whole}
    return {rule: confidence for rule, confidence in rules.items() if oracle.reaches(confidence, min_confidence)}


@pytest.mark.parametrize("seed", range(60))
def test_options_against_brute_force(seed, monkeypatch):
    monkeypatch.setattr(induction, "SPLITS_PER_BATCH", 1)
    rng = random.Random(seed)
    baskets = oracle.make_baskets(seed, uncertain=seed % 2, n_items=7)
    counts, itemsets = oracle.mine(baskets, 1), UFGrowth(min_count=1).fit(baskets).itemsets_
    itemsets = rng.choice([itemsets, itemsets[::2], itemsets.containing(2), itemsets.top(20)])
    min_confidence, min_lift = rng.choice([0, 0.25, 0.5, 1]), rng.choice([None, 1, 1.1])
    consequent, redundant = rng.choice([None, [0], [1, 2, 3]]), rng.random() < 0.5

    def wanted(a, c, confidence):
        general = (counts[part | c] / counts[part] for part in oracle.subsets(a) if part != a)
        return (
            oracle.reaches(confidence * len(baskets) / counts[c], min_lift or 0)
            and c <= set(consequent or c)
            and (redundant or not any(oracle.reaches(other, confidence) for other in general))
        )

    expected = {rule: c for rule, c in brute_force(counts, itemsets, min_confidence).items() if wanted(*rule, c)}
    rules = itemsets.rules(min_confidence, min_lift, consequent, redundant=redundant)
    assert confidences(rules) == pytest.approx(expected)
    best = itemsets.rules(min_confidence, min_lift, consequent, top_k=5, by="leverage", redundant=redundant)
    assert list(best.measure("leverage")) == sorted(rules.measure("leverage"), reverse=True)[:5]


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize("options", [{"kind": "closed"}, {"kind": "maximal"}, {"min_len": 3}, {"top_k_per_item": 4}])
def test_rules_without_every_subset_are_right_or_name_the_cure(seed, options):
    baskets = oracle.make_baskets(seed, uncertain=seed % 2, n_items=5)
    itemsets = UFGrowth(min_count=1, **options).fit(baskets).itemsets_
    try:
        found = confidences(itemsets.rules(0.3))
    except ValueError as error:
        assert "kind='all'" in str(error)
    else:
        assert found == pytest.approx(brute_force(oracle.mine(baskets, 1), itemsets, 0.3))


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("options", [{"min_len": 2}, {"top_k": 9}, {"top_k": 9, "min_len": 2}])
def test_rules_of_top_k_and_of_pairs_and_longer_always_work(seed, options, tmp_path):
    baskets = oracle.make_baskets(seed, uncertain=seed % 2, n_items=5)
    itemsets = UFGrowth(min_count=1, **options).fit(baskets).itemsets_
    itemsets.save(tmp_path / "saved.parquet")
    expected = brute_force(oracle.mine(baskets, 1), itemsets, 0.3)
    for some in (itemsets, itemsets.load(tmp_path / "saved.parquet")):
        assert confidences(some.rules(0.3)) == pytest.approx(expected)


def assert_measures_as_mlxtend(miner, min_confidence):
    def by_rule(frame):
        names = [f"{sorted(a)} {sorted(c)}" for a, c in zip(frame.antecedents, frame.consequents, strict=True)]
        return frame.set_axis(names).sort_index()

    theirs = association_rules(miner.itemsets_.to_pandas(), miner.n_transactions_, min_threshold=min_confidence)
    ours = miner.itemsets_.rules(min_confidence).to_pandas()
    assert list(ours.columns) == ["antecedents", "consequents", *MEASURES] and len(ours) > 100
    pd.testing.assert_frame_equal(by_rule(ours), by_rule(theirs), rtol=1e-9)


def test_measures_are_mlxtends():
    baskets = [[*basket, -1] for basket in make_quest(500, n_items=25, random_state=0)]
    assert_measures_as_mlxtend(FPGrowth(min_support=0.15).fit(baskets), 0.4001)


def test_measures_are_mlxtends_on_groceries(public_data):
    assert_measures_as_mlxtend(FPGrowth(min_support=0.002).fit(public_data / "groceries.csv"), 0.30001)


def test_a_rule_exactly_at_the_minimum_confidence_is_kept():
    itemsets = UFGrowth(min_count=0.1).fit([{"a": 0.1, "b": 0.7}] * 3).itemsets_
    assert list(confidences(itemsets.rules(min_confidence=0.7))) == [(frozenset("a"), frozenset("b"))]


def test_an_explosion_of_rules_is_refused_unless_top_k_bounds_it():
    itemsets = FPGrowth().fit([range(9)]).itemsets_
    with pytest.raises(TooManyItemsetsError, match="max_rules"):
        itemsets.rules(max_rules=1000)
    assert len(itemsets.rules(max_rules=1000, top_k=7)) == 7


@pytest.mark.parametrize("options", [{"min_confidence": 50}, {"min_lift": "high"}, {"top_k": 0}, {"by": "luck"}])
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=repr(*options.values())):
        FPGrowth().fit([["a", "b"]]).itemsets_.rules(**options)


@pytest.mark.parametrize("seed", range(10))
def test_recommend_against_brute_force(seed):
    rules = UFGrowth(min_count=1).fit(oracle.make_baskets(seed, True, n_items=6)).itemsets_.rules(0.2)
    baskets = oracle.make_baskets(seed + 99, uncertain=seed % 2, n_items=8) * 20
    table = confidences(rules)
    for basket, labels in list(zip(baskets, rules.recommend(baskets, k=3), strict=True))[::23]:
        scores = {}
        for (a, c), confidence in table.items():
            for item in c - basket.keys() if a <= basket.keys() else ():
                scores[item] = max(scores.get(item, 0), confidence * np.prod([basket[held] for held in a]))
        assert [scores[label] for label in labels] == pytest.approx(sorted(scores.values(), reverse=True)[:3])


def test_a_tuple_may_be_one_consequent_or_several():
    itemsets = FPGrowth().fit([[("size", 4), "size", "red"]]).itemsets_
    assert {right for _, right in itemsets.rules(consequent=("size", 4))} == {frozenset([("size", 4)])}
    assert len({right for _, right in itemsets.rules(consequent=("size", "red"))}) == 3
