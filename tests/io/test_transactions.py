"""Transactions keep their ids and weights however they are made, cut and joined."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.model_selection import train_test_split

from ufpm import FPGrowth, Transactions, read_transactions
from ufpm.io import as_transactions
from ufpm.results.matching import find_named

SALES = {"no": [9, 4, 9, 6], "goods": ["tea", "jam", "jam", "tea"], "times": [2, 1, 2, 0.5]}
TABLES = [pd.DataFrame, pl.DataFrame, pa.table]


def sales(Table=pa.table, **changes):
    return Transactions.from_long(Table(SALES | changes), transaction="no", item="goods", weight="times")


def test_ids_and_weights_follow_every_choice():
    whole = sales()
    for chosen in [whole[::2], whole[[0, -1]], whole[np.array([True, False, True])]]:
        assert (chosen.ids.tolist(), chosen.weights.tolist()) == ([9, 6], [2, 0.5])
        assert list(chosen) == [whole[0], whole[-1]] == [{"tea": 1, "jam": 1}, {"tea": 1}]
    joined = Transactions.concatenate(train_test_split(whole, test_size=1, shuffle=False))
    assert (list(joined), joined.ids.tolist(), joined.weights.tolist()) == (list(whole), [9, 4, 6], [2, 1, 0.5])
    assert Transactions.concatenate([whole, as_transactions([["tea"]])]).weights.tolist() == [2, 1, 0.5, 1]
    assert "total weight 3.5>\n  9: {'tea', 'jam'}" in repr(whole)


def test_ids_index_the_features():
    features = FPGrowth().set_output(transform="pandas").fit_transform(sales())
    assert features["tea"].to_dict() == {9: 1, 4: 0, 6: 1}


@pytest.mark.parametrize("Table", TABLES)
def test_the_rows_of_a_transaction_agree_on_its_weight(Table):
    with pytest.raises(ValueError, match=r"Row 2.*weight is 3"):
        sales(Table, times=[2, 1, 3, 1])
    with pytest.raises(ValueError, match=r"Row 1.*weight"):
        sales(Table, times=[2, -1, 2, 1])


@pytest.mark.parametrize("bad", [[1, -1, 1], [1, np.nan, 1], [1, 1], [0, 0, 0], ["a"] * 3, [[1, 1, 1]]])
def test_sample_weights_are_checked_and_multiply(bad):
    assert sales().weighted([1, 2, 4]).weights.tolist() == [2, 2, 2]
    with pytest.raises(ValueError, match="weight"):
        sales().weighted(bad)


@pytest.mark.parametrize("Table", TABLES)
def test_long_tables_against_brute_force(Table):
    rng = np.random.default_rng(0)
    columns = {
        "card": [None if card == 0 else card for card in rng.integers(0, 6, 200).tolist()],
        "day": rng.choice(["mon", "tue"], 200).tolist(),
        "goods": rng.choice(["tea", "tea ", "jam", "egg"], 200).tolist(),
        "p": rng.random(200).tolist(),
    }
    seen = {}
    for card, day, goods, p in zip(*columns.values(), strict=True):
        if card is not None:
            seen.setdefault((card, day), {}).setdefault(goods.strip(), []).append(p)
    for repeats, combine in [("max", max), ("any", lambda ps: 1 - np.prod(1 - np.array(ps)))]:
        found = Transactions.from_long(
            Table(columns), transaction=["card", "day"], item="goods", probability="p", missing="skip", repeats=repeats
        )
        assert found.ids.tolist() == list(seen)
        assert list(found) == [pytest.approx({k: combine(ps) for k, ps in row.items()}) for row in seen.values()]


@pytest.mark.parametrize("Table", TABLES)
def test_categories_and_numbers(Table):
    columns = {"size": ["S", None, "S"] * 2, "paid": [True, False, True] * 2, "kids": [0, 2, 2] * 2, "age": range(6)}
    found = Transactions.from_table(Table({name: list(values) for name, values in columns.items()}))
    assert [set(row) for row in found][1:3] == [{"kids=2", "age=[-inf, 2)"}, {"size=S", "paid", "kids=2", "age=[2, 4)"}]
    later = Transactions.from_table(Table({"kids": [0, 1, 2, 3], "age": [3, 99, 3, -5]}), bins=found.bins)
    assert [set(row) for row in later][1::2] == [{"kids=1", "age=[4, inf)"}, {"kids=3", "age=[-inf, 2)"}]


def test_a_column_that_is_mostly_one_number_is_still_cut():
    found = Transactions.from_table(pa.table({"gain": [0] * 20 + [5, 6, 7]}))
    assert found.labels.tolist() == ["gain=[-inf, 5)", "gain=[5, inf)"]
    with pytest.raises(ValueError, match="rising edges"):
        Transactions.from_table(pa.table({"gain": [1]}), bins={"gain": [3, 2]})


def test_a_label_from_text_is_one_label_however_it_is_typed(tmp_path):
    (tmp_path / "monday").write_text("7 8\n7 8\n")
    (tmp_path / "tuesday").write_text("7 8 A9\n7 8\n")
    monday, tuesday = read_transactions(tmp_path / "monday"), read_transactions(tmp_path / "tuesday")
    assert Transactions.concatenate([monday, tuesday]).labels.tolist() == ["7", "8", "A9"]
    assert Transactions.concatenate([monday, monday]).labels.tolist() == [7, 8]
    assert Transactions.concatenate([tuesday, as_transactions([[7]])]).labels.tolist() == [7, "8", "A9"]
    assert FPGrowth(min_count=2).fit(tuesday).transform([[7, 8]]).sum() == 3
    assert FPGrowth(min_count=2).fit(monday).transform([["7", "8"]]).sum() == 3
    assert FPGrowth().fit([[7, 8]]).transform([["7", "8"]]).sum() == 0


def test_names_that_match_nothing_show_the_nearest():
    known = np.array(["Coffee", "Cake"], object)
    assert find_named("any_of", ["Cake", "figs"], known, False).tolist() == [1, -1]
    assert find_named("any_of", "figs", known[:0], False).tolist() == [-1]
    with pytest.raises(ValueError, match=r"any_of.*'coffee'.*nearest.*'Coffee'"):
        find_named("any_of", "coffee", known, False)
    with pytest.raises(ValueError, match=r"'TEA'.*nearest.*'tea'"):
        FPGrowth().fit(pd.DataFrame({"tea": [True]})).transform(pd.DataFrame({"TEA": [True]}))
