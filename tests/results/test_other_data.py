"""Recounting, matching and recommending."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest
from oracle import make_baskets

from ufpm import FPGrowth, Itemsets, Rules, UFGrowth
from ufpm.core import limits
from ufpm.io import as_transactions
from ufpm.results.rules.measures import MEASURES


def holds(basket, itemset):
    return math.prod(basket.get(item, 0) for item in itemset)


def cells(baskets, sets):
    return np.array([[holds(basket, itemset) for itemset in sets] for basket in baskets])


@pytest.mark.parametrize("kind", ["all", "closed"])
@pytest.mark.parametrize("seed", range(6))
def test_recounts_and_matches_against_brute_force(seed, kind):
    old = [*make_baskets(seed, seed % 2, n_items=6), dict.fromkeys(range(6), 1)]
    new = [*make_baskets(seed + 50, seed % 3, n_items=5), {0: 1}]
    weights = np.random.default_rng(seed).random(len(new))
    itemsets = UFGrowth(min_count=1, kind=kind).fit(old).itemsets_[::-2]
    rules = itemsets.rules(0.2, data=old)
    for result, sets in [(itemsets, list(itemsets)), (rules, [left | right for left, right in rules])]:
        expected = cells(new, sets)
        assert result.matches(new).toarray() == pytest.approx(expected)
        again = result.recount(new, sample_weight=weights)
        assert list(again) == list(result)
        assert again.support == pytest.approx(weights @ expected / weights.sum())
        assert (again.n_transactions, again.total_weight) == (len(new), pytest.approx(weights.sum()))
    antecedents = cells(new, [left for left, _ in rules]).mean(axis=0)
    assert rules.recount(new).measure("antecedent support") == pytest.approx(antecedents)


@pytest.mark.parametrize(
    ("baskets", "undefined"),
    [
        ([["a"], ["b"]], set()),
        ([["a"], []], {"lift", "kulczynski"}),
        ([["b"], []], {"confidence", "lift", "conviction", "certainty", "kulczynski"}),
        ([["b"]], {"confidence", "lift", "conviction", "certainty", "kulczynski"}),
    ],
)
def test_a_measure_is_nan_only_where_it_divides_by_no_count(baskets, undefined):
    rules = FPGrowth().fit([["a", "b"]]).itemsets_.rules(consequent=["b"]).recount(baskets)
    assert {name for name in MEASURES if np.isnan(rules.measure(name)[0])} == undefined


def test_undefined_rules_come_last_and_recommend_nothing():
    rules = FPGrowth().fit([["a", "b"], ["c", "d"]]).itemsets_.rules().recount([["c", "d"]])
    assert list(rules.top(3).lift) == pytest.approx([1, 1, np.nan], nan_ok=True)
    assert rules.recommend([["a"], ["c"]]) == [[], ["d"]]


def test_given_sets():
    baskets = [{"a": 0.5, "b": 0.5, "c": 1}, {"a": 1}]
    itemsets = Itemsets.of([("b", "a"), ["unseen"], {"a"}, ["a", "b", "a"]], baskets)
    assert list(itemsets) == [{"a", "b"}, {"unseen"}, {"a"}, {"a", "b"}]
    assert list(itemsets.count) == [0.25, 0, 1.5, 0.25]
    assert sorted(itemsets.rules(0).confidence) == pytest.approx([1 / 6, 1 / 2])
    assert len(Itemsets.of([], baskets)) == 0
    for slip in (["tea"], [[]], [7]):
        with pytest.raises(ValueError, match="collection"):
            Itemsets.of(slip, baskets)


def test_a_table_of_other_columns_is_refused():
    rules = FPGrowth().fit([["Coffee", "Cake"]]).itemsets_.rules()
    for use in (rules.recount, rules.matches, rules.recommend):
        with pytest.raises(ValueError, match="Coffee"):
            use(pd.DataFrame({"COFFEE": [True], "CAKE": [True]}))


def test_too_many_matches_are_refused(monkeypatch):
    baskets = [list("abc")] * 10
    monkeypatch.setattr(limits, "MAX_TRANSFORM_CELLS", 100)
    with pytest.raises(ValueError, match="batches"):
        FPGrowth().fit(baskets).itemsets_.rules().matches(baskets)


@pytest.mark.parametrize("seed", range(10))
def test_recommend_against_brute_force(seed):
    rules = UFGrowth(min_count=1).fit(make_baskets(seed, True, n_items=6)).itemsets_.rules(0.2)
    listed = list(zip(rules, rules.confidence, strict=True))
    baskets = make_baskets(seed + 99, uncertain=seed % 2, n_items=8)
    explained = rules.recommend(baskets, k=3, explain=True)
    assert rules.recommend(baskets, k=3) == [[hint.label for hint in hints] for hints in explained]
    for basket, hints in zip(baskets, explained, strict=True):
        by_rule = [
            {label: confidence * holds(basket, left) * (1 - basket.get(label, 0)) for label in right}
            for (left, right), confidence in listed
        ]
        best = [max((scores.get(label, 0) for scores in by_rule), default=0) for label in range(6)]
        assert [hint.score for hint in hints] == pytest.approx(sorted(filter(None, best), reverse=True)[:3])
        for label, score, rule in hints:
            assert score == pytest.approx(best[label]) == by_rule[rule][label]


def test_a_basket_of_the_item_1_is_not_taken_for_a_matrix():
    assert FPGrowth().fit([{1, 2}] * 3).itemsets_.rules().recommend([[1]]) == [[2]]


def test_the_index_travels_to_workers():
    rules = FPGrowth().fit([list("abcdefgh")]).itemsets_.rules()
    assert rules.recommend([["a"]], k=2) == [["b", "c"]]
    recommender = pickle.loads(pickle.dumps(rules._recommender))
    found = recommender.recommend(as_transactions([["h"], ["unknown"]]))
    assert found.sets.to_arrow().to_pylist() == [list("abcdefg"), []]


def test_labels_from_text_match_however_they_are_typed(tmp_path):
    (tmp_path / "baskets.txt").write_text("7 8 A9\n7 8\n")
    itemsets = FPGrowth(min_count=2).fit(tmp_path / "baskets.txt").itemsets_
    itemsets.rules(consequent=[8]).save(tmp_path / "rules.parquet")
    rules = Rules.load(tmp_path / "rules.parquet")
    assert rules.recommend([[7], ["7"]]) == [["8"], ["8"]]
    assert list(rules.recount([[7, 8], [7]]).confidence) == [0.5]
    assert len(itemsets.containing(7)) == 2
