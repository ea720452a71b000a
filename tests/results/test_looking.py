"""A data frame's habits, and what an empty result says."""

import pickle

import numpy as np
import pytest

from ufpm import FPGrowth, TooManyItemsetsError, UFGrowth
from ufpm.results.table import ColumnTable

BASKETS = [["coffee", "milk"], ["coffee", "milk", "jam"], ["coffee"], ["bread", "jam"], ["milk"]]


@pytest.fixture(scope="module")
def itemsets():
    return FPGrowth(min_count=1).fit(BASKETS).itemsets_


def test_a_position_gives_what_iteration_does(itemsets):
    table = ColumnTable("row", "{rows}", {"name": np.array(["a", "b", "c"]), "size": np.arange(3)})
    assert table[1] == {"name": "b", "size": 1}
    for result in (itemsets, itemsets.rules(), table, itemsets.compare(BASKETS, by=[0, 0, 1, 1, 1])):
        rows = list(result)
        assert len(rows) == len(result)
        assert [result[position] for position in range(-len(rows), len(rows))] == rows + rows
        assert result[np.uint8(1)] == rows[1]
        assert list(result.head(2)) == rows[:2] and list(result.head(999)) == rows and len(result.head(0)) == 0
        for position in (len(rows), -len(rows) - 1):
            with pytest.raises(IndexError):
                result[position]
        with pytest.raises(TypeError):
            result[True]
        with pytest.raises(ValueError, match="n is -1"):
            result.head(-1)


def test_a_head_prints_in_its_order(itemsets):
    printed = [line[line.index("{") :] for line in repr(itemsets.head(5)).splitlines()[2:]]
    assert [set(text[1:-1].split(", ")) for text in printed] == list(itemsets)[:5]


def test_each_side_of_a_rule(itemsets):
    rules = itemsets.rules(0)
    frame = rules.to_pandas()
    assert list(rules.antecedents) == list(frame.antecedents) and list(rules.consequents) == list(frame.consequents)
    visits = [{"coffee": 0.5, "milk": 0.8}, {"jam": 0.3, "bread": 1, "coffee": 0.1}, {}]
    wholes = rules.antecedents | rules.consequents
    for side, sets in [("antecedent", rules.antecedents), ("consequent", rules.consequents), ("both", wholes)]:
        expected = [[np.prod([visit.get(label, 0) for label in labels]) for labels in sets] for visit in visits]
        assert rules.matches(visits, side=side).toarray() == pytest.approx(np.array(expected))
    with pytest.raises(ValueError, match="side"):
        rules.matches(visits, side="left")


@pytest.mark.parametrize(
    ("parameters", "rule_parameters", "reason"),
    [
        ({"min_support": 0.9}, None, "min_support=0.9. The highest support of any item is 0.6, a count of 3."),
        ({"min_support": 0.9}, {}, "min_support=0.9. The highest support of any item is 0.6, a count of 3."),
        ({"min_len": 4}, None, "No itemsets at min_support=0.1 (the default), min_len=4."),
        ({"min_count": 3}, {}, "No rules of 2 or more items. The longest itemset has 1 item."),
        (
            {"min_count": 2},
            {"min_confidence": 0.9},
            "No rules at min_confidence=0.9. The highest confidence is 0.6667, and the highest support 0.4.",
        ),
        ({}, {"antecedent": ["bread"], "consequent": ["milk"]}, "No itemset splits into the sides that are allowed."),
        ({}, {"alpha": 0.01, "given": [0, 0, 0, 1, 1], "data": BASKETS}, "alpha=0.01 within the given groups. The"),
    ],
)
def test_an_empty_result_says_why(parameters, rule_parameters, reason):
    result = FPGrowth(**parameters).fit(BASKETS).itemsets_
    if rule_parameters is not None:
        result = result.rules(**rule_parameters)
    assert len(result) == 0 and reason in repr(result)
    assert reason in result._repr_html_() and reason in result.to_html()
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)


def test_a_reason_leaves_out_what_it_cannot_know():
    ignoring = FPGrowth(min_count=3, ignore=["milk", "coffee"]).fit(BASKETS).itemsets_
    assert repr(ignoring).endswith("No itemsets at min_count=3.")
    baskets = [list("abcd"), list("ab"), list("cd"), list("ac"), list("bd")]
    maximal = FPGrowth(kind="maximal").fit(baskets).itemsets_
    assert repr(maximal.rules(min_lift=9, data=baskets)).endswith("No rules at min_confidence=0.5, min_lift=9.")


def test_a_result_that_a_filter_emptied_blames_no_threshold(itemsets):
    assert repr(itemsets.rules()[:0]) == "0 rules from 5 transactions"


@pytest.mark.parametrize("typed", ["cofee", "cofffee", "coffea", "Cofefe", "offee"])
def test_containing_suggests_a_label_that_is_one_letter_off(itemsets, typed):
    for result in (itemsets.containing("milk", typed), itemsets.rules().containing(typed)):
        assert len(result) == 0 and repr(result).endswith("Did you mean 'coffee'?")
        assert "coffee" not in result.to_html()


def test_containing_suggests_nothing_that_is_farther_off(itemsets):
    assert repr(itemsets.containing("cafe")).endswith("'cafe' is not among the frequent items.")


def test_too_many_itemsets_at_a_threshold_below_one_transaction():
    rows = [list(range(12))] * 2
    for miner, weights in [(FPGrowth(min_count=0.05), None), (UFGrowth(0.01), None), (FPGrowth(min_count=9), [50, 50])]:
        with pytest.raises(TooManyItemsetsError, match=r"less than one transaction.*max_itemsets"):
            miner.set_params(max_itemsets=100).fit(rows, sample_weight=weights)
    with pytest.raises(TooManyItemsetsError, match=r"^The search reached"):
        FPGrowth(min_count=2, max_itemsets=100).fit(rows)
