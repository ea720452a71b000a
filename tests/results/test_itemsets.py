"""Looking at results, exporting them and keeping them."""

import gc
import json
import pickle

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from oracle import make_baskets

from ufpm import FPGrowth, Itemsets, UFGrowth, UFPGrowth
from ufpm.results import export, table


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
    assert not len(itemsets.containing("never seen"))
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


@pytest.mark.parametrize("miner", [UFGrowth(min_count=1, min_probability=0.2), UFPGrowth(min_count=1, kind="closed")])
def test_save_and_load(miner, tmp_path, monkeypatch):
    monkeypatch.setattr(table, "ROWS_PER_BATCH", 7)
    labels = [1, "1", "寿司", " ", -5, "a,b"]
    baskets = [{labels[item]: p for item, p in basket.items()} for basket in make_baskets(1, True, n_items=6)]
    saved = miner.fit(baskets).itemsets_.top(40)
    saved.save(tmp_path / "itemsets.parquet")
    loaded = Itemsets.load(tmp_path / "itemsets.parquet")
    assert len(loaded) > 7 and loaded.n_transactions == len(baskets) and loaded.to_pandas().equals(saved.to_pandas())


def write_version(path, version):
    about = {"version": version, "n_transactions": 4, "labels": ["tea", 7], "item_counts": [3.0, None]}
    columns = {
        "support": [0.5],
        "itemsets": pa.array([["tea", "7"]], pa.large_list(pa.string())),
        "count": [2.0],
        "items": pa.array([[0, 1]], pa.large_list(pa.int32())),
    }
    pq.write_table(pa.table(columns, metadata={"ufpm": json.dumps(about)}), path)
    return path


def test_format_version_1_loads(tmp_path):
    itemsets = Itemsets.load(write_version(tmp_path / "one.parquet", 1))
    assert (itemsets.to_dict(), list(itemsets.support)) == ({frozenset(["tea", 7]): 2}, [0.5])


def test_other_files_are_refused(tmp_path):
    with pytest.raises(ValueError, match="Upgrade"):
        Itemsets.load(write_version(tmp_path / "two.parquet", 2))
    pq.write_table(pa.table({"a": [1]}), tmp_path / "foreign.parquet")
    (tmp_path / "cut.parquet").write_bytes((tmp_path / "two.parquet").read_bytes()[:100])
    for name in ("foreign.parquet", "cut.parquet"):
        with pytest.raises(ValueError, match=name):
            Itemsets.load(tmp_path / name)


def test_a_failed_write_loses_nothing(tmp_path):
    path = tmp_path / "kept.parquet"
    path.write_text("before")
    with pytest.raises(TypeError, match=r"\(1, 2\)"):
        FPGrowth().fit([[(1, 2)]]).itemsets_.save(path)
    with pytest.raises(KeyboardInterrupt), export.replacing(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["before"]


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
