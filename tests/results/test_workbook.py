import csv
import sys

import numpy as np
import openpyxl
import pytest

from ufpm import FPGrowth
from ufpm.results import table
from ufpm.results.files import workbook
from ufpm.results.table import ColumnTable

BASKETS = [["tea", "=1+1", "牛奶"], ["tea", "牛奶"], ["tea"], ["salt, coarse"]]


def sheet_of(result, tmp_path):
    result.to_excel(tmp_path / "result.xlsx")
    return openpyxl.load_workbook(tmp_path / "result.xlsx").active


def test_it_has_the_cells_of_the_csv_file(tmp_path, monkeypatch):
    monkeypatch.setattr(table, "ROWS_PER_BATCH", 4)
    itemsets = FPGrowth(min_count=1).fit(BASKETS).itemsets_
    for result in (itemsets, itemsets.rules(0), itemsets.rules()[:0]):
        result.to_csv(tmp_path / "result.csv")
        with open(tmp_path / "result.csv", encoding="utf-8", newline="") as file:
            lines = list(csv.reader(file))
        sheet = sheet_of(result, tmp_path)
        assert sheet.auto_filter.ref == sheet.dimensions and sheet.freeze_panes == "A2"
        for cells, texts in zip(sheet.values, lines, strict=True):
            for cell, text in zip(cells, texts, strict=True):
                assert cell == (text if isinstance(cell, str) else pytest.approx(float(text)))


def test_numbers_have_formats_that_suit_them(tmp_path):
    header, first, *_ = sheet_of(FPGrowth(min_count=1).fit(BASKETS).itemsets_.rules(0), tmp_path)
    formats = {name.value: cell.number_format for name, cell in zip(header, first, strict=True)}
    assert formats["count"] == "#,##0" and formats["lift"] == "#,##0.000" and formats["support"].endswith(";0.0000")


def test_text_stays_text(tmp_path):
    texts = ["=1+1", "{=SUM(A1)}", "+1", "@A1", "https://example.org", "<r><t>x</t></r>", "007"]
    columns = {"=name": np.array(texts), "value": np.array([np.nan, np.inf, -np.inf, 1, 2, 3, 4])}
    columns |= {"is_good": np.arange(7) > 0, "id": 10**17 + np.arange(7)}
    sheet = sheet_of(ColumnTable("row", "{rows}", columns), tmp_path)
    assert [cell.value for cell in sheet["A"]] == ["=name", *texts]
    assert all(cell.data_type == "s" and cell.hyperlink is None for cell in sheet["A"])
    assert [cell.value for cell in sheet["B"]][1:5] == [None, "inf", "-inf", 1]
    assert sheet["C2"].value is False and sheet["D3"].value == str(10**17 + 1)


def test_refusals_leave_the_old_file(tmp_path, monkeypatch):
    path = tmp_path / "old.xlsx"
    path.write_text("old")
    itemsets = FPGrowth().fit([["a" * 40_000, "b"]]).itemsets_
    with pytest.raises(ValueError, match="A cell holds at most 32,767 characters"):
        itemsets.to_excel(path)
    with pytest.raises(ValueError, match=r"End it in \.xlsx"):
        itemsets.to_excel(tmp_path / "old.xls")
    monkeypatch.setattr(workbook, "MAX_SHEET_ROWS", 2)
    with pytest.raises(ValueError, match="at most 2 rows, and this result has 3"):
        itemsets.to_excel(path)
    monkeypatch.setitem(sys.modules, "xlsxwriter", None)
    with pytest.raises(ImportError, match=r"\[excel\]"):
        itemsets.to_excel(path)
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]
