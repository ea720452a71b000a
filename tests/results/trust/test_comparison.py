import datetime
import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ufpm import FPGrowth, Itemsets, Transactions, UFGrowth
from ufpm.datasets import make_quest
from ufpm.mining import counting
from ufpm.results.files.export import write_json_lines
from ufpm.results.trust import comparison

TEA = FPGrowth().fit([["tea"]]).itemsets_


@pytest.mark.parametrize("uncertain", [False, True])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_each_group_is_as_its_recount(uncertain, is_weighted, monkeypatch):
    monkeypatch.setattr(counting, "CELLS_PER_BATCH", 50)
    rng = np.random.default_rng(0)
    X = make_quest(300, avg_length=4, n_items=12, uncertain=uncertain, random_state=0)
    shops = rng.choice(["west", "east", "tiny"], len(X), p=[0.5, 0.49, 0.01])
    weights = rng.uniform(0.5, 2, len(X)) if is_weighted else None
    itemsets = UFGrowth(min_count=8).fit(X).itemsets_
    for result in (itemsets, itemsets.rules(0.1)[::-1]):
        compared = result.compare(X, shops, sample_weight=weights)
        assert list(compared.group) == ["east", "tiny", "west"] * len(result)
        assert ("p_value" in compared.to_pandas()) != is_weighted
        for shop in ("east", "tiny", "west"):
            here = shops == shop
            found = compared[compared.group == shop].to_pandas()
            expected = result.recount(X[here], weights[here] if is_weighted else None).to_pandas()
            shared = [name for name in found if name in expected]
            pd.testing.assert_frame_equal(found[shared], expected[shared])
            assert len(shared) >= 3 and set(found.transactions) == {here.sum()}


def test_p_values_are_scipys():
    X = np.random.default_rng(0).random((200, 4)) < 0.5
    groups = np.minimum(np.arange(200), X[:, 0] + X[:, 1] * 2)
    itemsets = FPGrowth(0.05).fit(X).itemsets_
    for result in (itemsets, itemsets.rules(0)):
        for row in result.compare(X, groups).to_arrow().to_pylist():
            tried = X[:, row.get("antecedents", [])].all(axis=1)
            held = X[:, row.get("consequents") or row["itemsets"]].all(axis=1)
            here = groups == row["group"]
            table = [[np.sum(rows & tried & held), np.sum(rows & tried & ~held)] for rows in (here, ~here)]
            assert row["p_value"] == pytest.approx(stats.fisher_exact(table).pvalue)


@pytest.mark.parametrize("faintness", [0.02, 0.3, 0.98], ids=["nearly certain", "uncertain", "faint"])
@pytest.mark.parametrize("n_groups", [2, 40, 400])
def test_groups_that_do_not_differ_rarely_seem_to(faintness, n_groups):
    rng = np.random.default_rng(0)
    X = (rng.random((1200, 14)) < np.geomspace(0.02, 0.6, 14)) * rng.uniform(1 - faintness, 1, (1200, 14))
    itemsets = UFGrowth(min_count=1, max_len=3).fit(X).itemsets_
    for result in (itemsets, itemsets.rules(0)):
        p_values = result.compare(X, rng.integers(n_groups, size=len(X))).p_value
        assert np.mean(p_values <= 0.05) <= 0.05 and np.mean(p_values <= 0.001) <= 0.002


def test_what_is_new_or_gone_stands_out():
    baskets = [{"ice": 0.9, "cones": 0.8}] * 30 + [["leeks", "stock"]] * 30
    seasons = ["summer"] * 30 + ["autumn"] * 30
    pairs = UFGrowth(min_len=2).fit(baskets).itemsets_.compare(baskets, seasons)
    absent = pairs[pairs.count == 0]
    assert list(absent.group) == ["summer", "autumn"] and np.all(absent.p_value < 1e-6)
    assert repr(absent).splitlines()[0] == "2 rows comparing 2 itemsets in 2 groups"
    assert not hasattr(pairs, "lift")


def test_two_classes_occur_together_in_no_group():
    scores = np.random.default_rng(0).dirichlet([1, 1, 1], 60)
    assert Itemsets.of([{0, 1}], scores).compare(scores, np.arange(60) % 2).count.tolist() == [0, 0]


MARCH, MAY = datetime.datetime(2020, 3, 1), datetime.datetime(2020, 5, 1)


@pytest.mark.parametrize(
    ("by", "groups", "sizes"),
    [
        ([10, 9, 10], [9, 10], [1, 2]),
        (np.array([True, False, True]), [False, True], [1, 2]),
        (["b", None, np.nan], ["b", None], [1, 2]),
        ([None] * 3, [None], [3]),
        ([1, "1", "1"], [1, "1"], [1, 2]),
        (pd.Series([MAY, MARCH, pd.NaT]), [MARCH, MAY, None], [1, 1, 1]),
        (pd.Series([MAY, MARCH, MAY]).dt.to_period("M"), [pd.Period("2020-03"), pd.Period("2020-05")], [1, 2]),
        (pd.Series(["x", pd.NA, "x"], dtype="string"), ["x", None], [2, 1]),
        ("size", [1, 13], [1, 2]),
        ([["x", "y", "x"], "size"], [("x", 1), ("x", 13), ("y", 13)], [1, 1, 1]),
        ([("x", 10), ("x", 9), ("x", 10)], [("x", 9), ("x", 10)], [1, 2]),
        ([("x", 1, 2), ("y", None, 2), ("x", 1, 2)], [("x", 1, 2), ("y", None, 2)], [2, 1]),
        ([("x", "x", "x"), (10, 9, 10)], [("x", 9), ("x", 10)], [1, 2]),
    ],
)
def test_groups_of_any_type(by, groups, sizes, tmp_path):
    compared = TEA.compare([["tea"], list("abcdefghijklm"), list("abcdefghijklmn")], by)
    assert list(compared.group) == groups and list(compared.transactions) == sizes
    compared.to_csv(tmp_path / "compared.csv")
    assert len(pd.read_csv(tmp_path / "compared.csv")) == len(compared.to_arrow()) == len(groups)


def test_a_combination_is_written_plainly(tmp_path):
    compared = TEA.compare([["tea"]], [pd.Series([MAY]).dt.date, ["north"], "size"])
    compared.to_csv(tmp_path / "compared.csv")
    compared.to_excel(tmp_path / "compared.xlsx")
    written = f"{MAY:%Y-%m-%d}, north, 1"
    assert written in repr(compared) and pd.read_csv(tmp_path / "compared.csv").group[0] == written
    assert pd.read_excel(tmp_path / "compared.xlsx", engine="openpyxl").group[0] == written


def test_the_number_of_transactions_is_an_integer_everywhere():
    compared = TEA.compare([["tea"]] * 1200, ["north"] * 1200)
    write_json_lines(compared, file := io.BytesIO())
    assert repr(json.loads(file.getvalue())["transactions"]) == "1200"
    assert compared.to_pandas().transactions.dtype == np.int64 and compared.to_arrow()["transactions"].type == "int64"
    assert compared._outline().columns["transactions"].tolist() == [1200]
    assert repr(compared).splitlines()[2].split()[:2] == ["north", "1,200"]


def test_ordered_categories_keep_their_order():
    X = [["a"]] * 4
    itemsets = FPGrowth(min_count=1).fit(X).itemsets_
    months = pd.Categorical(["Feb", None, "Jan", "Mar"], ["Jan", "Feb", "Mar"], ordered=True)
    assert itemsets.compare(X, months).group.tolist() == ["Jan", "Feb", "Mar", None]
    ages = pd.cut(pd.Series([15, 1, 5, 5]), [0, 2, 10, 20])
    assert [(age.left, size) for age, size in itemsets.compare(X, [ages, "size"]).group] == [(0, 1), (2, 1), (10, 1)]


def test_a_series_follows_the_ids():
    sales = pd.DataFrame({"order": [2, 1], "goods": ["tea", "jam"], "shop": ["Ely", "Bath"]})
    orders = Transactions.from_long(sales, transaction="order", item="goods")
    matrix = pd.crosstab(sales.order, sales.goods)[::-1] > 0
    for X in (orders, matrix):
        compared = TEA.compare(X, sales.groupby("order").shop.first())
        assert dict(zip(compared.group, compared.count, strict=True)) == {"Bath": 0, "Ely": 1}
    with pytest.raises(ValueError, match="ids"):
        TEA.compare(orders, sales.shop)


def test_weights_in_another_order_are_refused_beside_a_series_of_groups():
    table = pd.DataFrame({"tea": [True, False, True]}, index=[7, 8, 9])
    groups = pd.Series(["a", "a", "b"], index=table.index)
    weights = pd.Series([1, 5, 200], index=table.index)[::-1]
    with pytest.raises(ValueError, match="in another order"):
        FPGrowth(min_count=1).fit(table).itemsets_.compare(table, groups, sample_weight=weights)


def test_bad_groups_are_refused(monkeypatch):
    with pytest.raises(ValueError, match="each of the 2 transactions"):
        TEA.compare([["tea"], []], [1, 2, 3])
    with pytest.raises(ValueError, match="Only for a Spark DataFrame"):
        TEA.compare([["tea"], []], "shop")
    assert len(TEA[:0].compare([["tea"], []], [1, 2]).to_pandas()) == 0
    monkeypatch.setattr(comparison, "MAX_ROWS", 1)
    with pytest.raises(ValueError, match="fewer groups"):
        TEA.compare([["tea"], []], [1, 2])


@pytest.mark.cluster
def test_columns_of_a_spark_frame(spark):
    rng = np.random.default_rng(0)
    shops = rng.choice(["east", "west", None], 600)
    X = rng.random((600, 3)) < np.where(shops == "east", 0.7, 0.2)[:, None]
    X[:, 2] |= X[:, 1] & (rng.random(600) < 0.7)
    weights = rng.integers(1, 3, 600)
    rows = [
        (np.flatnonzero(row).tolist(), *row.tolist(), shop, int(n))
        for row, shop, n in zip(X, shops, weights, strict=True)
    ]
    frame = spark.createDataFrame(rows, "items array<int>, a boolean, b boolean, c boolean, `the.shop` string, n int")
    itemsets = FPGrowth(0.01).fit(X).itemsets_
    rules = itemsets.rules(0)

    found = rules.compare(frame.repartition(3), ["the.shop", "a", "size"], sample_weight="n")
    expected = rules.compare(X, [shops, X[:, 0], "size"], sample_weight=weights)
    pd.testing.assert_frame_equal(found.to_pandas(), expected.to_pandas())

    wide = frame.select("a", "b", "c", "`the.shop`")
    found = itemsets.rename(["a", "b", "c"]).compare(wide, ["the.shop", "a"])
    assert found.count == pytest.approx(itemsets.compare(X, [shops, X[:, 0]]).count)

    within_shops = itemsets.rules(0, alpha=0.05, given="the.shop", data=frame)
    assert {left | right for left, right in within_shops} == {frozenset([1, 2])}
    with pytest.raises(ValueError, match="name a column"):
        rules.compare(frame, [shops])
