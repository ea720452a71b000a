"""The labels that `any_of`, `ignore` and `exclusive` name, and the classes that are found without being named."""

import numpy as np
import oracle
import pandas as pd
import pytest
from engines import Remote
from scipy import sparse

from ufpm import FPGrowth, UApriori, UFGrowth, UFPGrowth
from ufpm.stages import source


def scores(seed, n_rows=60):
    """Two classifiers' classes, with a free column between them and another at the end."""
    rng = np.random.default_rng(seed)
    return np.c_[
        rng.dirichlet([1, 2], n_rows), rng.random(n_rows), rng.dirichlet([1, 1, 3], n_rows), rng.random(n_rows)
    ]


@pytest.mark.parametrize("backend", ["serial", Remote(3)], ids=["serial", "remote"])
@pytest.mark.parametrize("seed", range(5))
def test_classes_are_found_in_every_form_and_never_combined(seed, backend, monkeypatch):
    monkeypatch.setattr(source, "MIN_BLOCK_ENTRIES", 8)
    X = scores(seed)
    baskets = [dict(enumerate(row)) for row in X.tolist()]
    right = oracle.mine(baskets, 1, exclusive=[[0, 1], [3, 4, 5]])
    for form in (X, sparse.csr_array(X), pd.DataFrame(X), baskets):
        miner = UFGrowth(min_count=1, backend=backend).fit(form)
        assert miner.exclusive_ == [[0, 1], [3, 4, 5]]
        oracle.assert_itemsets(miner.itemsets_, right)


@pytest.mark.parametrize(
    "miner", [UApriori(0.01), UFPGrowth(0.01, random_state=0, n_samples=3), UFGrowth(0.01, decimals=1)], ids=repr
)
def test_every_miner_respects_the_classes(miner):
    assert miner.fit(scores(0).astype(np.float32)).exclusive_ == [[0, 1], [3, 4, 5]]
    assert len(miner.itemsets_.containing(0, 2)) and not len(miner.itemsets_.containing(0, 1))


def test_a_very_rare_class_stays_with_its_own_classifier():
    rng = np.random.default_rng(0)
    X = np.c_[rng.dirichlet([1, 1], 50), rng.dirichlet([1, 9000, 9000], 50), rng.dirichlet([9000, 9000, 1], 50)]
    assert UFGrowth().fit(X).exclusive_ == [[0, 1], [2, 3, 4], [5, 6, 7]]


def test_rows_that_weigh_nothing_do_not_make_columns_vary():
    X = np.r_[np.full((50, 2), 0.5), [[0.1, 0.9]]]
    assert UFGrowth().fit(X).exclusive_ == [[0, 1]]
    assert UFGrowth().fit(X, sample_weight=[1] * 50 + [0]).exclusive_ == []


def test_what_is_not_a_set_of_classes():
    one_row_is_off = scores(0)
    one_row_is_off[37, 0] += 0.002
    one_row_is_off[38, 0] -= 0.002
    assert UFGrowth().fit(one_row_is_off).exclusive_ == [[3, 4, 5]]
    assert UFGrowth().fit(scores(0, n_rows=19)).exclusive_ == []
    assert UFGrowth().fit(np.full((50, 2), 0.5)).exclusive_ == []
    assert UFGrowth().fit(np.eye(2)[[0, 1] * 20]).exclusive_ == []
    assert UFGrowth(exclusive=[]).fit(scores(0)).exclusive_ == []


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
