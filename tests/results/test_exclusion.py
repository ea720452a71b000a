"""Exclusive classes after a fit."""

import math
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from ufpm import Itemsets, Rules, UFGrowth

PETS = ["cat", "dog", "fish"]
SETS = [set(some) for size in (1, 2, 3) for some in combinations([*PETS, "indoors", "toy"], size)]


@pytest.fixture
def scores():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.dirichlet([1, 1, 1], 40), columns=PETS)
    return frame.assign(indoors=rng.random(40), toy=rng.random(40))


def cells(frame, sets):
    def holds(row, some):
        return 0 if len(some & set(PETS)) > 1 else math.prod(row[label] for label in some)

    return np.array([[holds(row, some) for some in sets] for row in frame.to_dict("records")])


def test_two_classes_never_occur_together(scores):
    expected = cells(scores, SETS)
    counted = Itemsets.of(SETS, scores)
    assert counted.count == pytest.approx(expected.sum(axis=0))
    # Three rows are too few to show the classes, which are remembered.
    assert counted.recount(scores[:3]).count == pytest.approx(expected[:3].sum(axis=0))
    assert counted.matches(scores[:3]).toarray() == pytest.approx(expected[:3])


@pytest.mark.parametrize("has_classes_when_fitted", [False, True])
def test_transform_matches_and_recount_all_follow_the_groups_of_the_fit(scores, has_classes_when_fitted):
    without_classes = scores.assign(cat=scores.toy)
    fitted, other = (scores, without_classes) if has_classes_when_fitted else (without_classes, scores)
    miner = UFGrowth(min_count=1).fit(fitted)
    assert bool(len(miner.itemsets_.containing("cat", "dog"))) != has_classes_when_fitted
    expected = np.array([other[list(itemset)].prod(axis=1) for itemset in miner.itemsets_]).T
    assert miner.transform(other).toarray() == pytest.approx(expected)
    assert miner.itemsets_.matches(other).toarray() == pytest.approx(expected)
    assert miner.itemsets_.recount(other).count == pytest.approx(expected.sum(axis=0))


def test_subsets_that_are_counted_later_respect_the_classes(scores):
    rules = Itemsets.of([{"cat", "dog", "toy"}], scores).rules(0, data=scores)
    # Nothing follows from what never occurs, but the rules with less on the left remain.
    assert len(rules) == 5 and ({"cat", "dog"}, {"toy"}) not in list(rules)
    assert not rules.confidence.any()


def test_a_fit_that_took_classes_as_independent_goes_on_doing_so(scores):
    itemsets = UFGrowth(min_count=1, exclusive=[]).fit(scores).itemsets_
    assert len(itemsets.containing("cat", "dog"))
    assert itemsets.recount(scores).count == pytest.approx(itemsets.count)
    assert itemsets.matches(scores).sum(axis=0) == pytest.approx(itemsets.count)


def test_no_class_is_recommended_that_the_basket_rules_out(scores, tmp_path):
    rules = Itemsets.of(SETS, scores).rules(0.01)
    baskets = [
        {"cat": 1, "toy": 1},
        {"cat": 0.6, "dog": 0.4, "toy": 1},
        {"cat": 0.6, "toy": 1},
        {"toy": 1},
        {},
    ]
    expected = [{"indoors"}, {"cat", "dog", "indoors"}, {*PETS, "indoors"}, {*PETS, "indoors"}, set()]
    rules.save(tmp_path / "rules.parquet")
    for same in (rules, Rules.load(tmp_path / "rules.parquet")):
        assert list(map(set, same.recommend(baskets))) == expected
        assert same.recommend(baskets, k=1) == [labels[:1] for labels in same.recommend(baskets)]
    assert rules.rename({"cat": "Katze"}).recommend([["Katze", "toy"]]) == [["indoors"]]


def test_a_class_that_no_rule_holds_still_rules_out_the_others(scores, tmp_path):
    rules = Itemsets.of([{"toy", "cat"}], scores).rules(0.01)
    assert rules.recommend([["toy"], ["toy", "fish"]]) == [["cat"], []]
    assert rules.rename({"fish": "Fisch"}).recommend([["toy", "Fisch"]]) == [[]]
    rules.save(tmp_path / "rules.parquet")
    assert Rules.load(tmp_path / "rules.parquet").recommend([["toy"], ["toy", "fish"]]) == [["cat"], []]


def test_a_file_holds_the_groups_that_touch_its_labels_and_no_others(scores, tmp_path):
    itemsets = UFGrowth(min_count=1, exclusive=[PETS, ["indoors", "toy"]]).fit(scores).itemsets_
    itemsets[[list(itemsets).index({"cat"})]].save(tmp_path / "cat.parquet")
    assert Itemsets.load(tmp_path / "cat.parquet").origin.exclusive == [PETS]
    assert b"indoors" not in (tmp_path / "cat.parquet").read_bytes()
