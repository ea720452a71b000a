import csv
import io
import json
import math
from dataclasses import replace

import numpy as np
import pytest

from ufpm import FPGrowth, UFGrowth
from ufpm.datasets import make_quest
from ufpm.results.files import export


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(export, "_LINES_PER_BATCH", 7)


def written(write, table):
    file = io.BytesIO()
    write(table, file)
    return file.getvalue().decode()


def csv_rows(table):
    def value(cell):
        if cell.startswith("{"):
            return next(csv.reader([cell[1:-1]], skipinitialspace=True))
        return float(cell)

    rows = csv.DictReader(io.StringIO(written(export.write_csv, table), newline=""))
    return [{name: value(cell) for name, cell in row.items()} for row in rows]


def json_rows(table):
    return [json.loads(line) for line in written(export.write_json_lines, table).split("\n")[:-1]]


@pytest.mark.parametrize("read_back", [csv_rows, json_rows])
def test_text_reads_back_as_the_same_rows_to_the_last_digit(read_back):
    names = ["tea", "salt, coarse", '5" disk', "two\nlines", "café", "back\\slash", "=1+1", "nul\0"]
    data = make_quest(300, avg_length=4, n_items=len(names), uncertain=True, random_state=0)
    itemsets = UFGrowth(min_count=1).fit(data).itemsets_.rename(names)
    for table in (itemsets, itemsets.rules(0.1), itemsets[:0]):
        assert read_back(table) == table.to_arrow().to_pylist()
    assert len(itemsets) > 30


@pytest.mark.parametrize("read_back", [csv_rows, json_rows])
def test_numbers_of_any_size_read_back(read_back):
    itemsets = FPGrowth(min_count=1).fit([list("abcdefghij")]).itemsets_
    rng = np.random.default_rng(0)
    counts = rng.normal(size=len(itemsets)) * 10.0 ** rng.integers(-20, 20, len(itemsets))
    counts[:8] = [0, 5e-324, -1.7976931348623157e308, 2.0**53, 2.0**63, 100_000, -1.2345678901234567e-6, 1e-7]
    changed = replace(itemsets, trie=replace(itemsets.trie, counts=counts))
    read = [row["count"] for row in read_back(changed)]
    assert read == counts.tolist()
    assert {type(count) for count in read} == {float}


def test_a_measure_that_is_not_finite_is_named_in_csv_and_null_in_json():
    rules = FPGrowth(min_count=1).fit([["tea", "jam"], ["bread"]]).itemsets_.rules()
    unseen = rules.recount([["tea"]])
    assert [row["conviction"] for row in csv_rows(rules)] == [math.inf, math.inf]
    assert all(math.isnan(row["lift"]) for row in csv_rows(unseen))
    assert [row["conviction"] for row in json_rows(rules)] == [None, None]
    assert [row["lift"] for row in json_rows(unseen)] == [None, None]
