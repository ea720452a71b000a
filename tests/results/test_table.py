"""What all result tables share: printing, order, exports and where they may be written."""

import csv
import io
import json
import os
import pickle
import pydoc
import re
import stat
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from ufpm import FPGrowth, Itemsets, Rules
from ufpm.datasets import make_quest
from ufpm.results.files import export
from ufpm.results.table import ColumnTable

BASKETS = make_quest(300, n_items=20, random_state=0)
SHOPS = ["=1+1", 'the "big", new one', "two\nlines", "=1+1"]


@pytest.fixture(scope="module")
def itemsets():
    return FPGrowth(0.15).fit(BASKETS).itemsets_


@pytest.fixture
def shops(itemsets):
    columns = {
        "itemsets": itemsets[:4]._sets(),
        "shop": np.array(SHOPS, object),
        "visits": np.array([3, 1000, 0, 7]),
        "gain, net": np.array([0.5, -1, np.inf, 2]),
        "open": np.array([True, False, True, True]),
    }
    return ColumnTable("visit", "{rows} in town", columns, shown=["visits", "open", "shop"])


def test_a_table_of_columns(shops, itemsets):
    frame = shops.to_pandas()
    assert list(frame.itemsets) == list(itemsets[:4]) and list(frame.shop) == SHOPS
    assert (frame.visits.dtype, frame.open.dtype) == (np.int64, bool)
    assert shops.to_polars().to_dicts() == shops.to_arrow().to_pylist()
    assert len(shops) == 4 and list(shops[shops.open][::-1].visits) == [7, 0, 3]
    assert pickle.loads(pickle.dumps(shops)).to_arrow() == shops.to_arrow()
    assert shops[:0].to_arrow().schema == shops.to_arrow().schema
    assert shops.to_string(1).splitlines() == [
        "4 visits in town",
        "visits  open  shop",
        "     3  True  =1+1",
        "… and 3 more",
    ]


def test_text_in_a_file_stays_text(shops, tmp_path, monkeypatch):
    monkeypatch.setattr(export, "_LINES_PER_BATCH", 3)
    shops.to_csv(tmp_path / "shops.csv")
    with (tmp_path / "shops.csv").open(newline="") as file:
        assert [row["shop"] for row in csv.DictReader(file)] == ["'=1+1", *SHOPS[1:3], "'=1+1"]
    numbers = ["visits", "gain, net", "open"]
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "shops.csv")[numbers], shops.to_pandas()[numbers])
    lines = io.BytesIO()
    export.write_json_lines(shops[:2], lines)
    assert list(map(json.loads, lines.getvalue().splitlines())) == shops[:2].to_arrow().to_pylist()


def printed_counts(result):
    return [float(line.split()[1]) for line in result.to_string(5).splitlines()[2:7]]


@pytest.mark.parametrize("kind", [Itemsets, Rules])
def test_an_order_that_was_given_is_printed(itemsets, kind, tmp_path):
    result = itemsets if kind is Itemsets else itemsets.rules(0)
    assert "sorted by" not in repr(result) and "showing the" in repr(result[result.count > 0][1:])
    assert printed_counts(result) == list(result.top(5).count)
    for ordered in (result[np.argsort(result.count)], result[::-1], result[np.arange(len(result))], result.top(20)):
        ordered.save(tmp_path / "ordered.parquet")
        later = ordered.recount(BASKETS[:100])
        for same in (ordered, ordered[ordered.count > 0][1:], later, kind.load(tmp_path / "ordered.parquet")):
            assert printed_counts(same) == list(same.count[:5]) and "showing the" not in repr(same)
        assert "sorted by" not in repr(later)


@pytest.mark.parametrize("name", ["x.html", "x.XLSX", "x.tsv", "x.pkl", "x.csv.gz", "x.feather"])
def test_a_name_may_not_promise_another_format(itemsets, tmp_path, name):
    for write in (itemsets.save, itemsets.rules().save, itemsets.to_csv):
        with pytest.raises(ValueError, match="would mislead"):
            write(tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("method", ["save", "to_csv"])
def test_a_pipe_or_a_device_is_written_to_and_not_replaced(itemsets, tmp_path, method):
    write = getattr(itemsets, method)
    write(tmp_path / "file")
    os.mkfifo(tmp_path / "pipe")
    with ThreadPoolExecutor(1) as reader:
        received = reader.submit((tmp_path / "pipe").read_bytes)
        write(tmp_path / "pipe")
        assert received.result() == (tmp_path / "file").read_bytes()
    assert stat.S_ISFIFO((tmp_path / "pipe").stat().st_mode)

    terminal, device = os.openpty()
    getattr(itemsets[:0], method)(os.ttyname(device))
    assert os.read(terminal, 4) in (b"PAR1", b"supp")
    os.close(terminal)
    os.close(device)


@pytest.mark.parametrize("kind", [Itemsets, Rules])
def test_help_lists_only_what_users_may_call(kind):
    listed = set(re.findall(r"^ \|  ([a-z]\w*)(?:\(|$)", pydoc.plain(pydoc.render_doc(kind)), re.MULTILINE))
    internal = {"wholes", "take", "columns", "preview", "batches", "containment", "sets", "counts", "recommender"}
    assert {"top", "to_csv", "support"} <= listed and not listed & internal
