import random

import numpy as np
import oracle
import pandas as pd
import pytest
from mlxtend.frequent_patterns import association_rules

from ufpm import FPGrowth, Itemsets, TooManyItemsetsError, UFGrowth
from ufpm.datasets import make_quest
from ufpm.results.rules import diversity, induction
from ufpm.results.rules.measures import MEASURES


def confidences(rules):
    frame = rules.to_pandas()
    assert not frame.isna().any(axis=None)
    found = dict(zip(zip(frame.antecedents, frame.consequents, strict=True), frame.confidence, strict=True))
    assert len(found) == len(rules)
    return found


def brute_force(counts, wholes, min_confidence):
    rules = {(a, whole - a): counts[whole] / counts[a] for whole in wholes for a in oracle.subsets(whole) if a != whole}
    return {rule: confidence for rule, confidence in rules.items() if oracle.reaches(confidence, min_confidence)}


def draw_options(rng):
    choices = {
        "min_confidence": [0, 0, 0.25, 0.5, 1],
        "min_lift": [None, None, 1, 1.1],
        "antecedent": [None, None, [0, 1, 2, 3], [0, 2, 4, 5, 6]],
        "consequent": [None, None, [0], [1, 2, 3]],
        "max_consequent_len": [None, 1, 2],
        "min_improvement": [None, None, 0, 0.0123],
        "redundant": [True, True, False],
    }
    return {name: rng.choice(values) for name, values in choices.items()}


def expected_rules(counts, n, wholes, options):
    def is_wanted(a, c, confidence):
        simpler = [counts[part | c] / counts[part] for part in oracle.subsets(a) if part != a]
        gain = options["min_improvement"]
        return (
            oracle.reaches(confidence * n / counts[c], options["min_lift"] or 0)
            and a <= set(options["antecedent"] or a)
            and c <= set(options["consequent"] or c)
            and len(c) <= (options["max_consequent_len"] or len(c))
            and (options["redundant"] or not any(oracle.reaches(other, confidence) for other in simpler))
            and (gain is None or all(oracle.reaches(confidence, other + gain) for other in [*simpler, counts[c] / n]))
        )

    confident = brute_force(counts, wholes, options["min_confidence"])
    return {rule: confidence for rule, confidence in confident.items() if is_wanted(*rule, confidence)}


def baskets_of_seven_items(seed):
    return oracle.make_baskets(seed, uncertain=seed % 2, n_items=7) + [{item: 1} for item in range(7)]


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(induction, "RULES_PER_BATCH", 3)
    monkeypatch.setattr(induction, "ITEMSETS_PER_BATCH", 5)
    monkeypatch.setattr(diversity, "CANDIDATES_PER_ROUND", 4)


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("seed", range(80))
def test_options_against_brute_force(seed):
    rng = random.Random(seed)
    baskets = baskets_of_seven_items(seed)
    itemsets = UFGrowth(min_count=1).fit(baskets).itemsets_
    itemsets = rng.choice([itemsets, itemsets[::2], itemsets.containing(2), itemsets.top(20)])
    options = draw_options(rng)
    expected = expected_rules(oracle.mine(baskets, 1), len(baskets), itemsets, options)
    assert confidences(itemsets.rules(**options)) == pytest.approx(expected)


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("seed", range(40))
def test_options_with_subsets_counted_in_the_data(seed):
    rng = random.Random(seed)
    baskets = baskets_of_seven_items(seed)
    choice = rng.choice(
        [{"kind": "closed"}, {"kind": "maximal"}, {"min_len": 3}, {"top_k_per_item": 4}, {"any_of": [1, 5]}]
    )
    itemsets = UFGrowth(min_count=1, **choice).fit(baskets).itemsets_
    options = draw_options(rng)
    expected = expected_rules(oracle.mine(baskets, 1), len(baskets), itemsets, options)
    assert confidences(itemsets.rules(**options, data=iter(baskets))) == pytest.approx(expected)
    best = itemsets.rules(**options, data=baskets, top_k=3, by="confidence")
    assert list(best.confidence) == pytest.approx(sorted(expected.values(), reverse=True)[:3])


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("by", MEASURES)
@pytest.mark.parametrize("seed", range(6))
def test_pruning_for_the_best_rules_changes_nothing(seed, by):
    rng = random.Random(f"{seed} {by}")
    itemsets = UFGrowth(min_count=10).fit(baskets_of_seven_items(seed) * 10).itemsets_
    options = draw_options(rng) | {"alpha": rng.choice([None, None, 0.5])}
    rules = itemsets.rules(**options)
    ranked = itemsets.rules(**options, by=by)
    assert list(ranked.measure(by)) == sorted(rules.measure(by), reverse=by != "p_value")
    assert list(itemsets.rules(**options, by=by, top_k=4)) == list(rules.top(4, by)) == list(ranked)[:4]

    diverse = []
    seen = set()
    for left, right in ranked:
        if 2 * len((left | right) & seen) <= len(left | right):
            diverse.append((left, right))
            seen |= left | right
    assert list(rules.top(3, by, diverse=True)) == diverse[:3]
    assert list(itemsets.rules(**options, by=by, diverse=True)) == diverse


def test_top_k_does_not_split_the_itemsets_that_cannot_win(monkeypatch):
    n_split = []
    split = induction._Induction._split

    def counting_split(*arguments):
        nodes, n = split(*arguments)
        n_split.append(n)
        return nodes, n

    monkeypatch.setattr(induction._Induction, "_split", counting_split)
    itemsets = FPGrowth().fit([range(12), []]).itemsets_
    assert list(itemsets.rules(top_k=10).lift) == [2] * 10
    assert sum(n_split) == 66  # the pairs, of 4,095 itemsets


@pytest.mark.parametrize("options", [{"kind": "closed"}, {"kind": "maximal"}, {"min_len": 4}])
def test_missing_subsets_name_the_cure(options, tmp_path):
    baskets = [list("abcd")] * 2 + [["a"]]
    FPGrowth(min_count=2, **options).fit(baskets).itemsets_.save(tmp_path / "saved.parquet")
    itemsets = Itemsets.load(tmp_path / "saved.parquet")
    with pytest.raises(ValueError, match="data="):
        itemsets.rules(0)
    assert len(itemsets.rules(0, data=baskets)) == 14


def test_only_the_subsets_that_rules_need_are_counted(monkeypatch):
    monkeypatch.setattr(induction, "MAX_SUBSETS_COUNTED", 10_000)
    baskets = [range(70)] * 3
    itemsets = FPGrowth(kind="maximal").fit(baskets).itemsets_
    assert len(itemsets.rules(max_consequent_len=1, data=baskets)) == 70
    with pytest.raises(TooManyItemsetsError, match="max_consequent_len"):
        itemsets.rules(data=baskets)


@pytest.mark.parametrize("other", [[list("abc")] * 3, [list("abc"), ["a"]]])
def test_data_must_be_what_was_mined(other):
    for kind in ("all", "maximal"):
        itemsets = FPGrowth(kind=kind).fit([list("abc")] * 2).itemsets_
        with pytest.raises(ValueError, match="recount"):
            itemsets.rules(data=other)


def test_data_is_rounded_as_in_the_fit():
    baskets = [{"a": 0.94, "b": 0.52, "c": 0.76}] * 5
    every, maximal = (UFGrowth(decimals=1, kind=kind).fit(baskets).itemsets_ for kind in ("all", "maximal"))
    expected = confidences(every[every.length == 3].rules(0))
    assert confidences(maximal.rules(0, data=baskets)) == pytest.approx(expected)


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
    assert list(ours.columns) == ["antecedents", "consequents", *MEASURES][:-1] and len(ours) > 100
    pd.testing.assert_frame_equal(by_rule(ours.drop(columns="count")), by_rule(theirs), rtol=1e-9)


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


@pytest.mark.parametrize(
    "options",
    [
        {"min_confidence": 50},
        {"min_lift": "high"},
        {"top_k": 0},
        {"by": "luck"},
        {"alpha": 5},
        {"min_improvement": -1},
        {"max_consequent_len": 0},
    ],
)
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=repr(*options.values())):
        FPGrowth().fit([["a", "b"]]).itemsets_.rules(**options)


def test_rounding_noise_is_not_taken_for_dependence():
    rng = np.random.default_rng(0)
    for _ in range(20):
        X = np.c_[np.ones(500), np.full(500, 0.7), rng.random(500)]
        frame = UFGrowth(exclusive=[]).fit(X).itemsets_.rules(0).to_pandas()
        assert len(frame) == 12 and (frame.lift == 1).all()
        assert (frame[["leverage", "zhangs_metric", "certainty"]] == 0).all(axis=None)
        assert set(frame.conviction) == {1, np.inf}


def test_a_tuple_may_be_one_consequent_or_several():
    itemsets = FPGrowth().fit([[("size", 4), "size", "red"]]).itemsets_
    assert {right for _, right in itemsets.rules(consequent=("size", 4))} == {frozenset([("size", 4)])}
    assert len({right for _, right in itemsets.rules(consequent=("size", "red"))}) == 3


def test_confidence_is_the_exact_ratio_of_whole_counts():
    rules = FPGrowth().fit([[1, 2]] * 3 + [[2], []]).itemsets_.rules(consequent=[1])
    assert rules.confidence.tolist() == [0.75]


def test_a_frame_of_rules_shares_its_equal_sides():
    rules = FPGrowth(min_count=1).fit([list("abcd"), list("abe")]).itemsets_.rules(0)
    frame = rules.to_pandas()
    for side in ("antecedents", "consequents"):
        assert frame[side].tolist() == [frozenset(labels) for labels in rules.to_arrow()[side].to_pylist()]
        assert len(set(map(id, frame[side]))) == len(set(frame[side])) < len(rules)
