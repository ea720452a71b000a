"""Looking at results and exporting them."""

import gc
import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from oracle import make_baskets, named

from ufpm import FPGrowth, Itemsets, UFGrowth
from ufpm.results import sets, table
from ufpm.results.wording import aligned_numbers


@pytest.fixture
def itemsets(monkeypatch):
    monkeypatch.setattr(table, "ROWS_PER_BATCH", 7)
    return UFGrowth(min_count=0.5).fit(make_baskets(3, True, n_items=8)).itemsets_


def test_filters(itemsets):
    sets, counts = list(itemsets), itemsets.to_dict()
    assert len(sets) > 30 and list(itemsets.length) == list(map(len, sets))
    assert list(itemsets[::-3][1:]) == sets[::-3][1:]
    assert list(itemsets[[5, 0]]) == [sets[5], sets[0]]
    assert list(itemsets[itemsets.length == 2]) == [some for some in sets if len(some) == 2]
    assert list(itemsets.containing(1, 4)) == [some for some in sets if {1, 4} <= some] != []
    assert list(itemsets.containing({1, 4})) == list(itemsets.containing(1, 4))
    assert not len(itemsets.containing(1, "never seen"))
    assert list(itemsets.top(9).count) == sorted(counts.values(), reverse=True)[:9]
    assert itemsets.top(9).to_dict().items() <= counts.items()
    with pytest.raises(TypeError, match="slice"):
        itemsets["count"]


def test_results_are_immutable(itemsets):
    for column in (itemsets.count, itemsets.length, pickle.loads(pickle.dumps(itemsets)).count):
        with pytest.raises(ValueError, match="read-only"):
            column[0] = 0
    frame = itemsets.to_pandas()
    frame.loc[0, "count"] = -1
    assert itemsets.count[0] > 0 and not hasattr(itemsets, "probability")


@pytest.mark.parametrize("enabled", [False, True])
def test_to_pandas_leaves_the_garbage_collector_as_it_was(itemsets, enabled):
    (gc.enable if enabled else gc.disable)()
    itemsets.to_pandas()
    assert gc.isenabled() == enabled
    gc.enable()


def test_exports_agree(itemsets):
    for result in (itemsets, itemsets.rules(0.3)):
        pandas, arrow = result.to_pandas(), result.to_arrow()
        assert list(pandas.columns) == arrow.column_names == result.to_polars().columns
        for name, cells in arrow.to_pydict().items():
            assert [frozenset(cell) if isinstance(cell, list) else cell for cell in cells] == list(pandas[name])


@pytest.mark.parametrize("labels", [[1, "1"], [("size", 4)], [2**70]])
def test_labels_that_arrow_cannot_hold_are_refused_not_changed(labels):
    with pytest.raises(TypeError, match="to_pandas"):
        FPGrowth().fit([labels]).itemsets_.to_arrow()


def test_tables_are_short_and_labels_stay_text():
    itemsets = FPGrowth().fit([["<b>$1</b>", "\x1b[2J", "x" * 10_000, *range(10)], ["<b>$1</b>", "\x1b[2J"]]).itemsets_
    for result in (itemsets, itemsets.top(100).rules()):
        page, text = result._repr_html_(), repr(result)
        assert "<b>" not in page and "\x1b" not in text and len(page) < 10_000 and len(text.splitlines()) == 13
    assert "&lt;b&gt;$1" in itemsets._repr_html_()


def test_lists_in_pandas_are_backed_by_arrow(itemsets):
    frame = itemsets.to_pandas(sets=list)
    assert frame.itemsets.dtype.pyarrow_dtype == pa.list_(pa.int64())
    assert list(map(frozenset, frame.itemsets)) == list(itemsets)
    frame.loc[0, "count"] = -1
    assert itemsets.count[0] > 0
    with pytest.raises(ValueError, match="frozenset or list"):
        itemsets.to_pandas(sets=tuple)


@pytest.mark.parametrize(("labels", "label_type"), [(["tea", "jam"], pa.string()), ([7, 8], pa.int64())])
@pytest.mark.parametrize("min_count", [1, 5])
def test_arrow_types_are_plain_even_when_empty(labels, label_type, min_count, tmp_path):
    itemsets = FPGrowth(min_count=min_count).fit([labels]).itemsets_
    itemsets.save(tmp_path / "saved.parquet")
    for result in (itemsets, itemsets.rules(), Itemsets.load(tmp_path / "saved.parquet")):
        assert set(result.to_arrow().schema.types) == {pa.list_(label_type), pa.float64()}


def test_arrow_columns_are_cut_before_their_offsets_overflow(monkeypatch):
    monkeypatch.setattr(sets, "MAX_CHUNK_SIZE", 20)
    itemsets = FPGrowth().fit([["tea", "milk", "bread", "jam"]]).itemsets_
    column = itemsets.to_arrow()["itemsets"]
    assert list(map(frozenset, column.to_pylist())) == list(itemsets)
    assert all(len("".join(chunk.flatten().to_pylist())) <= 20 for chunk in column.chunks)


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        ([1, 0.5, 2 / 3], ["1.000", "0.500", "0.667"]),
        ([0.25, 0.5], ["0.25", "0.50"]),
        ([12345, 2], ["12,345", "2"]),
        ([100, 200], ["100", "200"]),
        ([0.00123, np.inf, np.nan, 0], ["0.00123", "inf", "nan", "0.00000"]),
        ([1e-120, 0.01], ["1.0e-120", "1.0e-02 "]),
    ],
)
def test_decimals_line_up(values, texts):
    assert aligned_numbers(np.array(values, float)) == texts


def test_a_table_says_what_it_is_sorted_by(itemsets):
    rules = itemsets.rules(0.3, by="leverage")
    title, header, *_ = repr(rules).splitlines()
    assert title.endswith("sorted by leverage") and {"leverage", "count"} <= set(header.split())
    assert rules[::2].sorted_by == "leverage"
    assert repr(rules[::-1]).splitlines()[0].endswith("in the order given")
    assert repr(itemsets).splitlines()[0].endswith("showing the most frequent")


def test_labels_that_match_nothing_show_the_nearest():
    itemsets = FPGrowth().fit([["Coffee", "Cake"]]).itemsets_
    slips = [
        lambda: itemsets.containing("coffee"),
        lambda: itemsets.rules().containing("coffee"),
        lambda: itemsets.rules(consequent=["coffee"]),
        lambda: itemsets.rules(antecedent="coffee"),
        lambda: itemsets.rename({"coffee": "Kaffee"}),
    ]
    for slip in slips:
        with pytest.raises(ValueError, match="'Coffee'"):
            slip()
    assert len(itemsets[:0].containing("coffee")) == len(itemsets[:0].rules(consequent=["coffee"])) == 0


def test_no_row_contains_a_label_that_is_not_frequent():
    itemsets = FPGrowth(min_count=2).fit([["tea 1", 7], ["tea 1", 7, "tea 2", 8]]).itemsets_
    for result in (itemsets, itemsets.rules()):
        assert [len(result.containing(label)) for label in ("tea 2", 8, "never seen")] == [0, 0, 0]
        for slip in ("7", "tea 1 "):
            with pytest.raises(ValueError, match="nearest"):
                result.containing("tea 1", slip)
    with pytest.raises(ValueError, match="lower threshold"):
        itemsets.rules(consequent=["tea 2"])


def test_rename_takes_a_series_that_repeats_its_keys():
    itemsets = FPGrowth().fit([[1, 2]]).itemsets_
    assert itemsets.rename(pd.Series(["a", "b", "a"], [1, 2, 1])).to_dict() == named(a=1, b=1, ab=1)
    with pytest.raises(ValueError, match="1 is given two names, 'a' and 'c'"):
        itemsets.rename(pd.Series(["a", "b", "c"], [1, 2, 1]))


def test_rename_reaches_the_parameters_and_works_on_nothing():
    rules = FPGrowth(any_of=["a"]).fit([["a", "b"]]).itemsets_.rules(consequent=["a"], data=[["a", "b"]])
    origin = rules.rename({"a": "b", "b": "a"}).origin
    assert origin.parameters["any_of"] == origin.rule_parameters["consequent"] == ["b"]
    assert len(rules[:0].rename({"unknown": "c"})) == 0


def test_rename():
    itemsets = FPGrowth().fit(np.array([[0, 1, 1], [0, 1, 0]], bool)).itemsets_
    assert itemsets.rename(["a", "b", "c"]).to_dict() == named(b=2, c=1, bc=1)
    assert list(itemsets.rules(1).rename({2: "two", 9: "nine"})) == [({"two"}, {1})]
    assert list(itemsets.rename({1: 2, 2: 1}).top(1)) == [{2}]
    with pytest.raises(ValueError, match="both be 2"):
        itemsets.rename({1: 2})
    with pytest.raises(ValueError, match="among 2 names"):
        itemsets.rename(["a", "b"])


@pytest.mark.parametrize("options", [{}, {"kind": "closed"}, {"top_k_per_item": 2}, {"min_probability": 0.5}])
def test_an_empty_result_works_everywhere(options, tmp_path):
    miner = UFGrowth(min_count=2, **options).fit([{"a": 0.5}, {"b": 0.5}, {}])
    miner.itemsets_.save(tmp_path / "none.parquet")
    itemsets = Itemsets.load(tmp_path / "none.parquet")
    for result in (miner.itemsets_, itemsets.top(3).containing("a"), itemsets.rules(top_k=2, redundant=False)):
        assert len(result) == len(result.to_pandas()) == len(result.to_arrow()) == len(result.to_polars()) == 0
        assert repr(result).startswith("0 ") and "<table" in result._repr_html_()
    assert itemsets.rules().recommend([["a"]]) == [[]]
    assert miner.transform([["a"]]).shape == (1, 0) and np.size(miner.get_feature_names_out()) == 0


def test_the_collector_watches_only_sets_that_could_be_in_a_cycle():
    class Product:
        pass

    [of_strings] = FPGrowth().fit([["tea"]]).itemsets_.to_pandas().itemsets
    [of_objects] = FPGrowth().fit([[Product()]]).itemsets_.to_pandas().itemsets
    assert not gc.is_tracked(of_strings)
    assert gc.is_tracked(of_objects)
