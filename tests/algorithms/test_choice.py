"""The labels that `any_of`, `ignore` and `exclusive` name."""

import oracle
import pytest

from ufpm import FPGrowth, UFGrowth
from ufpm.core.labels import LabelIndex


@pytest.mark.parametrize("seed", range(10))
def test_ignored_labels_are_left_out_before_anything_is_judged(seed):
    baskets = [*oracle.make_baskets(seed, seed % 2, n_items=6), {2: 1}]
    without = [{item: p for item, p in basket.items() if item != 2} for basket in baskets]
    for kind in ("all", "closed", "maximal"):
        itemsets = UFGrowth(min_count=2, kind=kind, ignore=[2]).fit(baskets).itemsets_
        oracle.assert_itemsets(itemsets, oracle.mine(without, 2, kind))


@pytest.mark.parametrize("options", [{"any_of": ["coffee"]}, {"ignore": "coffee"}, {"exclusive": [["coffee", "TEA"]]}])
def test_labels_that_match_nothing_show_the_nearest(options):
    with pytest.raises(ValueError, match=f"{next(iter(options))}.*'Coffee'"):
        FPGrowth(**options).fit([["Coffee", "Tea"]])


def test_labels_of_a_text_file_match_however_they_are_typed(tmp_path):
    (tmp_path / "baskets.txt").write_text("7 8\n7 9\n")
    assert FPGrowth(any_of=["8"], ignore=["7"]).fit(tmp_path / "baskets.txt").itemsets_.to_dict() == {frozenset([8]): 1}


@pytest.mark.parametrize("exclusive", [["m", "f"], "sex", None])
def test_exclusive_needs_groups(exclusive):
    with pytest.raises(ValueError, match="a list of lists of labels"):
        FPGrowth(exclusive=exclusive).fit([["m"], ["f"]])


def test_rules_remember_the_groups():
    rules = FPGrowth(exclusive=[["cat", "dog"]]).fit([["cat", "toy"], ["dog", "toy"]]).itemsets_.rules()
    assert rules.recommend([["cat", "toy"], ["toy"]]) == [[], ["cat", "dog"]]


def test_the_labels_are_indexed_once_for_all_exclusive_groups(monkeypatch):
    indexes = []
    initialise = LabelIndex.__init__
    monkeypatch.setattr(LabelIndex, "__init__", lambda self, labels: indexes.append(1) or initialise(self, labels))
    baskets = [[f"a{i}", f"a{i + 1}", "b"] for i in range(0, 100, 2)]
    itemsets = UFGrowth(min_count=1, exclusive=[basket[:2] for basket in baskets]).fit(baskets).itemsets_
    assert len(itemsets) == 1 + 100 + 100 and len(indexes) < 5
