"""Shops' and spreadsheets' exports give the clean file's result, or advice whose first offer does."""

import json
import random
import shlex
import uuid

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ufpm import LayoutError, Transactions, read_transactions
from ufpm.cli import main
from ufpm.io import as_transactions, from_arrow, list_files, read_columns, table_columns

GOODS = ["tea", "jam", "oat milk", "egg", "rye", "figs", "soda", "salt", "rice"]
_rng = random.Random(0)
BASKETS = [_rng.sample(GOODS, _rng.randint(1, 4)) for _ in range(60)]
RIGHT = [set(basket) for basket in BASKETS]
LONG = {"transaction": "order", "item": "goods"}


@pytest.fixture
def write(tmp_path):
    def write(text, name="data.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return write


def sets(transactions):
    return [set(basket) for basket in transactions]


def read(path, **options):
    return sets(read_transactions(path, **options))


def offers(path, **options):
    with pytest.raises(LayoutError) as doubt:
        read_transactions(path, **options)
    return doubt.value.options


def each_basket(line, header=None):
    return "".join(row + "\n" for row in [*([header] if header else []), *map(line, range(1, 61), BASKETS)])


def each_item(line, header="order,goods,n"):
    return each_basket(lambda n, basket: "\n".join(line(n, item, place) for place, item in enumerate(basket)), header)


def matrix(yes, no):
    return each_basket(lambda n, basket: ",".join(yes(n) if g in basket else no for g in GOODS), ",".join(GOODS))


PURCHASES = each_item(lambda n, item, _: f"{n},{item},{1 + n % 3}")
N_BOUGHT = sum((1 + n % 3) * len(basket) for n, basket in enumerate(BASKETS, 1))
EXPORTS = {
    "id on the first row only": each_item(lambda n, item, place: f"{'' if place else n},{item},1"),
    "a discount": each_item(lambda n, item, place: f"{n},{item},0.{1 + (n + place) % 3}", "order,goods,discount"),
    "a day before the id": each_item(lambda n, item, _: f"2024-03-{1 + n // 4:02},{n},{item}", "day,order,goods"),
    "a line number": each_item(lambda n, item, place: f"{n},{place + 1},{item}", "order,line,goods"),
    "a day beside whole baskets": each_basket(lambda n, b: f'2024-03-{1 + n // 9:02},"{", ".join(b)}"', "day,goods"),
    "one quoted column": each_basket(lambda n, b: f'"{",".join(b)}"' if len(b) > 1 else b[0], "Basket"),
    "words for yes and no": matrix(lambda n: "ja", "nein"),
    "crosses": matrix(lambda n: "x", ""),
    "counts": matrix(lambda n: str(1 + n % 4), "0"),
    "rare counts as floats": each_basket(
        lambda n, b: ",".join([*(f"{(g in b) * (1 + n % 4):.1f}" for g in GOODS), "0.0"]), ",".join([*GOODS, "caviar"])
    ),
    "each name in its own column": each_basket(lambda n, b: ",".join(g * (g in b) for g in GOODS), ",".join(GOODS)),
    "counts among gaps": matrix(lambda n: str(2 + n % 4), ""),
    "wide commas": each_basket(lambda n, b: "\uff0c".join(b)),
    "commas of lists": each_basket(lambda n, b: "\u3001".join(b)),
    "two kinds of commas": each_basket(lambda n, b: (",", "\uff0c")[n % 5 == 0].join(b)),
    "totals": PURCHASES + f"Total,,{N_BOUGHT}\n",
    "totals of a matrix": matrix(lambda n: "1", "0") + ",".join(str(sum(g in b for b in BASKETS)) for g in GOODS),
    "units": PURCHASES.replace("\n", "\nno.,name,pcs\n", 1),
    "a remark beyond the header": PURCHASES.replace(",2\n", ",2,ring first\n", 1),
    "remarks": each_basket(lambda n, b: ",".join([*b, *[""] * (4 - len(b)), f"leave it at {n}b today" * (n % 6 == 0)])),
    "one-word remarks": each_basket(lambda n, b: ",".join([*b, *[""] * (4 - len(b)), "checked" * (n % 9 == 0)])),
    "UUIDs": each_basket(lambda n, b: ",".join([str(uuid.UUID(int=7 ** (n + 40) % 2**128)), *b])),
    "a remark on every row": each_basket(lambda n, b: ",".join([*b, *[""] * (4 - len(b)), "checked"])),
    "one remark": "".join(",".join(b) + ",,,,,paid" * (n == 7) + "\n" for n, b in enumerate(BASKETS)),
    "remarks on purchases": each_item(lambda n, item, _: f"{n},{item},{'checked' * (n % 5 == 0)}", None),
    "returns": each_item(lambda n, item, _: f"{n},{item},1" + f"\n{n},caviar,2\n{n},caviar,-2" * (n % 9 == 0)),
    "a repeated name": each_item(lambda n, item, _: f"{n},{item},1,2", "order,goods,n,n"),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_the_first_offer_is_right(name, write):
    path = write(EXPORTS[name])
    assert read(path, **offers(path)[0]) == RIGHT


def test_most_purchases_are_never_offered_to_be_skipped(write):
    assert offers(write(EXPORTS["id on the first row only"]), **LONG) == [LONG | {"missing": "above"}]
    assert offers(write("order,goods\n1,tea\n1,jam\n,egg\n2,tea\n"), **LONG) == [LONG | {"missing": "skip"}]


def test_no_offer_leaves_no_items_or_only_unique_ones(write):
    path = write("order,goods,p\n" + "".join(f"{n},tea,\n" for n in range(30)))
    with pytest.raises(ValueError, match="probability") as error:
        read_transactions(path, **LONG, probability="p")
    assert not isinstance(error.value, LayoutError)
    with pytest.raises(ValueError, match="header") as error:
        read_transactions(write("code\n" + "".join(f"{n}\n" for n in range(30))))
    assert not isinstance(error.value, LayoutError)


def test_a_key_whose_rows_are_scattered(write):
    rng = random.Random(1)
    orders = {n: rng.sample(range(300), rng.randint(2, 6)) for n in range(2000)}
    rows = [
        f"{rng.choice('NS')},{n},2024-{1 + n % 12:02}-01,sku{item},{rng.randint(1, 3)},{rng.random():.2f}\n"
        for n, basket in orders.items()
        for item in basket
    ]
    rng.shuffle(rows)
    first = offers(write("till,order,month,goods,n,paid\n" + "".join(rows)))[0]
    assert (first["transaction"], first["item"]) == ("order", "goods")


def test_a_postcode_may_be_an_item(write):
    path = write(each_basket(lambda n, b: ",".join([f"{33 + n / 97:.4f}", *b, str(10_000 + n * n % 97)])))
    assert [offer["drop"] for offer in offers(path)] == [[0, -1], [0]]
    path = write(each_basket(lambda n, b: ",".join([*b, str(10_000 + n * n % 97), f"T{n}"])))
    assert all(len(set(offer["drop"])) == len(offer["drop"]) for offer in offers(path))


def test_a_count_that_equals_those_above_it_is_not_a_total(write):
    text = "tea,jam,egg,rye\n" + "1,2,2,2\n" * 5 + "5,1,0,1\n"
    assert len(read(write(text), layout="quantities")) == 6


def test_subtotals_are_not_orders(write):
    path = write(each_basket(lambda n, b: "".join(f"{n},{g},1\n" for g in b) + f"{n} Total,,{len(b)}", "order,goods,n"))
    with pytest.raises(ValueError, match="like a subtotal"):
        read_transactions(path, **LONG)
    assert read(path, **LONG, quantity="n", drop_lines=[]) == RIGHT


@pytest.mark.parametrize("subtotal", ["{} Suma", "Razem"])
def test_the_first_offer_leaves_subtotals_out(write, subtotal):
    def order(n, basket):
        return "".join(f"{n},{goods},2\n" for goods in basket) + f"{subtotal.format(n)},,{2 * len(basket)}"

    path = write(each_basket(order, "order,goods,n"))
    for given in ({}, LONG, LONG | {"drop_lines": [-1]}):
        assert read(path, **offers(path, **given)[0]) == RIGHT


def test_a_subtotal_with_its_order_s_id_is_not_an_item(write):
    def orders(last):
        return each_basket(lambda n, b: "".join(f"{n},{g},2\n" for g in b) + f"{n},Razem,{last(b)}", "order,goods,n")

    with pytest.raises(LayoutError, match="'Razem' adds up the rows above"):
        read_transactions(write(orders(lambda basket: 2 * len(basket))), **LONG)
    assert read(write(orders(lambda basket: 2)), **LONG) == [basket | {"Razem"} for basket in RIGHT]


@pytest.mark.parametrize("title", ["Sales report\n", "Sales report,,\nNorth shop,,\n", "Sales report\n\n"])
@pytest.mark.parametrize("repeats_header", [True, False])
def test_a_title_on_each_page_is_passed_over(title, repeats_header, write):
    def pages(text, has_header=True):
        lines = text.splitlines(keepends=True)
        header = lines[:1] if has_header and repeats_header else []
        return write("".join([title, *lines[:40], title, *header, *lines[40:]]))

    assert read(pages(PURCHASES), **LONG) == read(pages(matrix(lambda n: "1", "0"))) == RIGHT
    path = pages(each_basket(lambda n, basket: ",".join(basket)), has_header=False)
    assert read(path, **offers(path)[0]) == RIGHT
    path = pages(PURCHASES)
    assert read(path, **offers(path)[0]) == RIGHT


def test_skipped_rows_of_data_are_not_titles(write):
    assert read(write("caviar\n" + "tea,jam,egg\n" * 30 + "caviar\n"), skip_rows=1)[-1] == {"caviar"}
    assert read(write("order,goods\n1,tea\norder,goods\n1,tea\n2,jam\n"), **LONG, skip_rows=2) == [{"tea"}, {"jam"}]


def test_a_remark_beside_a_table_without_a_header(write):
    def table(remark):
        return write("".join(f"{'NS'[n % 2]},{20 + n}{remark(n)}\n" for n in range(30)))

    clean = read(table(lambda n: ""), layout="table")
    path = table(lambda n: ",checked" if n == 9 else ",")
    assert read(path, **offers(path, layout="table")[0]) == clean


def test_a_last_column_after_missing_values_is_no_remark(write):
    path = write("".join(f"{'NS'[n % 2]},{20 + n},{'Ely' * (n % 4 > 0)},{'ab'[n % 3 > 0]}\n" for n in range(30)))
    assert read(path, layout="table")[0] == {"0=N", "1=[-inf, 30)", "3=a"}


def test_a_rare_last_item_is_no_remark(write):
    lines = each_basket(lambda n, b: ",".join([*b, *[""] * (5 - len(b))])) + "tea,jam,egg,rye,caviar\n"
    assert read(write(lines)) == [*RIGHT, {"tea", "jam", "egg", "rye", "caviar"}]


def test_a_loss_is_not_a_return(write):
    path = write(each_item(lambda n, item, place: f"{n},{item},{(n + place) % 7 - 1.5}", "order,goods,profit"))
    assert not any("quantity" in offer for offer in offers(path))


@pytest.mark.parametrize("money", ["${:,}", "{:,}.00 €", "£ {}"])
def test_amounts_of_money_are_numbers(money, write):
    def table(cells):
        return write("town,paid\n" + "".join(f'Ely,"{cell}"\n' for cell in cells))

    amounts = range(600, 2400, 100)
    clean = read(table(amounts), layout="table")
    assert read(table(map(money.format, amounts)), layout="table") == clean
    with pytest.raises(LayoutError, match="'¥900' among numbers"):
        read(table([*map(money.format, amounts), "¥900"]), layout="table")


@pytest.mark.parametrize(
    "cells, odd",
    [([21, 34, "?", 45, 52], r"\?"), (["21", "34", "?", "45", "52"], r"\?"), (["$1", "$1,800", "$3", "$4"], r"\$1")],
)
def test_numbers_that_a_frame_holds_as_text_are_not_silently_categories(cells, odd):
    people = pd.DataFrame({"paid": cells})
    with pytest.raises(ValueError, match=f"'paid' is mostly numbers.*'{odd}'"):
        Transactions.from_table(people)
    assert sets(Transactions.from_table(people, bins={"paid": None})) == [{f"paid={cell}"} for cell in cells]


@pytest.mark.parametrize("codes", [["10115", "10117", "20095", "80331"], ["2", "3", "4", "5", "more"]])
def test_codes_that_a_frame_holds_as_text_are_categories(codes):
    assert sets(Transactions.from_table(pd.DataFrame({"a": codes}))) == [{f"a={code}"} for code in codes]


def test_of_two_unknown_words_either_may_mean_yes(write):
    path = write(matrix(lambda n: "hapana", "ndiyo"))
    assert [offer["present"] for offer in offers(path)[:2]] == ["hapana", "ndiyo"]


def test_a_word_for_no_is_not_offered_for_yes_though_it_is_rarer(write):
    path = write(matrix(lambda n: "nem", "igen"))
    assert [offer["present"] for offer in offers(path) if "present" in offer] == ["igen"]


def test_lines_parted_by_arabic_commas(write):
    path = write(each_basket(lambda n, basket: "\N{ARABIC COMMA}".join(basket)))
    assert read(path, **offers(path)[0]) == RIGHT


def test_ids_before_equally_long_rows_of_integers(write):
    path = write("".join(f"{n} {100 + n % 3} {200 + n % 5}\n" for n in range(40)))
    assert read(path, **offers(path)[0]) == [{100 + n % 3, 200 + n % 5} for n in range(40)]


def test_uuids_before_integers_that_seldom_recur(write):
    path = write("".join(f"{uuid.UUID(int=7 ** (n + 50) % 2**128)},{n}{',1000' * (n % 2)}\n" for n in range(30)))
    assert read(path, **offers(path)[0]) == [{n, 1000} if n % 2 else {n} for n in range(30)]


def test_a_tab_among_spaces(write):
    path = write("rye oat fig\noat fig\nrye fig\n" * 9 + "fig\toat\n")
    assert offers(path)[0] == {"sep": " "}


@pytest.mark.parametrize(
    "text, options, right",
    [
        ('tea,"oat\nmilk"\ntea,jam\n', {}, [{"tea", "oat\nmilk"}, {"tea", "jam"}]),
        ('order,goods,note\n1,tea,"see\n```\n# a\n```"\n1,jam,\n', LONG, [{"tea", "jam"}]),
        (
            'order,goods\n1,"12\\" pizza, thin"\n1,"a \\"b\\""\n2,"c:\\"\n',
            LONG,
            [{'12" pizza, thin', 'a "b"'}, {"c:\\"}],
        ),
        ('tea\uff0c"a\uff0cb"\ntea\n', {"sep": "\uff0c"}, [{"tea", "a\uff0cb"}, {"tea"}]),
        ("tea,jam,tea\n1,0,0\n0,1,1\n1,0,1\n", {}, [{"tea"}, {"tea", "jam"}, {"tea"}]),
        ("a,a\nx,y\nx,z\n", {"layout": "table"}, [{"a=x", "a.1=y"}, {"a=x", "a.1=z"}]),
        ("order,goods,goods\n1,tea,jam\n2,egg\n", LONG, [{"tea", "jam"}, {"egg"}]),
        ("tea,jam\nX,\n,\nja,x\n", {"present": ["x", "ja"]}, [{"tea"}, set(), {"tea", "jam"}]),
        ('tea,jam\n"1,200",-1\n0.5,\n', {"layout": "quantities"}, [{"tea"}, {"tea"}]),
        ("a|b\nb | c||\n", {"sep": ";", "item_sep": "|", "header": False}, [{"a", "b"}, {"b", "c"}]),
        ("title\ntea\n\njam\negg\nend\n\n", {"drop_lines": [1, 4, -1]}, [{"tea"}, {"egg"}]),
    ],
)
def test_dialects_and_options(text, options, right, write):
    assert read(write(text), **options) == right


def test_items_in_a_cell_may_have_probabilities(write, tmp_path):
    table = pd.DataFrame({"order": [1, 2], "goods": ["flu:0.5|ache:1", "ache:0.25"]})
    table.to_parquet(tmp_path / "visits.parquet")
    for path in [write(table.to_csv(index=False)), tmp_path / "visits.parquet"]:
        assert list(read_transactions(path, **LONG, item_sep="|")) == [{"flu": 0.5, "ache": 1}, {"ache": 0.25}]


def test_returns_are_taken_off(write):
    path = write("order,goods,n\n1,tea,1\n1,jam,0.1\n1,jam,0.2\n1,jam,-0.3\n3,tea,-1\n2,egg,3\n2,egg,\u22121\n")
    for found in [
        read_transactions(path, **LONG, quantity="n"),
        Transactions.from_long(pd.read_csv(path), **LONG, quantity="n"),
        Transactions.from_long(pd.read_csv(path).astype(object), **LONG, quantity="n"),
    ]:
        assert (found.ids.tolist(), sets(found)) == ([1, 2], [{"tea"}, {"egg"}])
    with pytest.raises(LayoutError, match=r"line 3.*quantity 'n' is missing"):
        read_transactions(write("order,goods,n\n1,tea,1\n1,jam,\n"), **LONG, quantity="n")


def test_an_empty_key_repeats_the_one_above(write, tmp_path):
    table = pd.DataFrame({"order": ["a", None, "b", " "], "goods": list("wxyz"), "paid": [5, None, 7, None]})
    for form in (table, table.astype(object)):
        found = Transactions.from_long(form, **LONG, weight="paid", missing="above")
        assert (found.ids.tolist(), found.weights.tolist()) == (["a", "b"], [5, 7])
        assert sets(found) == [{"w", "x"}, {"y", "z"}]
    with pytest.raises(ValueError, match="weight"):
        Transactions.from_long(table.assign(paid=[5, None, None, None]), **LONG, weight="paid", missing="above")
    write("order,goods\n1,tea\n", "1.csv"), write("order,goods\n,jam\n", "2.csv")
    with pytest.raises(ValueError, match=r"2\.csv, line 2.*no row is above"):
        read_transactions(tmp_path, **LONG, missing="above")


def test_the_file_shows_its_decimal_mark_or_is_asked_for_it(write):
    def weights(*cells, sep=";", **options):
        rows = "".join(f'{n}{sep}tea{sep}"{cell}"\n' for n, cell in enumerate(cells))
        return read_transactions(
            write(f"order{sep}goods{sep}w\n{rows}"), **LONG, weight="w", **options
        ).weights.tolist()

    assert weights("1.200", "2,5") == weights("1,200", "2.5") == weights("1,200", "2.5", sep=",") == [1200, 2.5]
    assert weights("1.200", "1.000.000") == [1200, 10**6]
    assert weights("1.200", "950", sep=",") == weights("1.200", "950", decimal=".") == [1.2, 950]
    with pytest.raises(LayoutError, match=r"(?s)line 2.*'1\.200'.*decimal=','"):
        weights("1.200", "950")


def test_slips_in_a_table(write):
    ages = "age,town\n21,Ely\n34,Ely\n45,Bath\n52,Bath\n"
    clean = read(write(ages + "67,Ely\n"), layout="table")
    path = write(ages + "-,Ely\n67,Ely\n")
    assert read(path, **offers(path, layout="table")[0]) == [*clean[:4], {"town=Ely"}, clean[4]]
    path = write(ages + "67,Ely\n219,\n")
    assert read(path, **offers(path, layout="table")[0]) == clean
    path = write("age,note\n21,wants to pay by card\n34,\n45,will come back in May\n")
    assert offers(path, layout="table")[0]["drop"] == ["note"]
    assert offers(write("age,Remarks\n21,checked\n34,checked\n"), layout="table")[0]["drop"] == ["Remarks"]


@pytest.mark.parametrize(
    "text, encoding", [("牛奶,面包", "gb18030"), ("хлеб,чай", "cp1251"), ("yoğurt,şeker", "cp1254")]
)
def test_an_unknown_encoding_shows_the_line_in_several(text, encoding, tmp_path):
    (tmp_path / "data.csv").write_bytes(f"tea\n{text}\n".encode(encoding))
    with pytest.raises(ValueError, match=f"(?s)line 2.*encoding='{encoding}' [^\n]*{text}"):
        read_transactions(tmp_path / "data.csv")


def workbook(path, rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(path)
    return path


def test_merged_cells(tmp_path):
    rows = [["Sales"], ["order", "goods"], [1, "tea"], [None, "jam"], [2, "egg"]]
    assert read(workbook(tmp_path / "a.xlsx", rows, ["A1:B1", "A3:A4"]), **LONG) == [{"tea", "jam"}, {"egg"}]


@pytest.mark.parametrize("cell, shown", [("#N/A", "#N/A"), ("=B2", "#UNCALCULATED!")])
def test_a_failed_formula_does_not_vanish(cell, shown, tmp_path):
    path = workbook(tmp_path / "a.xlsx", [["order", "goods", "note"], [1, "tea", cell], [1, cell], [2, "jam"]])
    with pytest.raises(LayoutError, match=f"line 3.*{shown}.*formula"):
        read_transactions(path, **LONG)
    assert read(path, **LONG, missing="skip") == [{"tea"}, {"jam"}]


@pytest.mark.parametrize("goods", [["7", "8 "], ["[0, 25]", "[25, 45]"], ["(0, 25]", "(25, 45]", "(0, 45]"]])
def test_strings_in_a_typed_source_stay_labels(goods, tmp_path):
    sales = pd.DataFrame({"order": 1, "goods": goods})
    sales.to_parquet(tmp_path / "sales.parquet")
    right = [{label.strip() for label in goods}]
    assert read(tmp_path / "sales.parquet", **LONG) == sets(Transactions.from_long(sales, **LONG)) == right


def test_lists_in_strings_are_split_only_when_asked(write, tmp_path):
    pd.DataFrame({"order": [1], "goods": ["['tea', 'jam']"]}).to_parquet(path := tmp_path / "sales.parquet")
    assert read(path, **offers(path, **LONG)[0]) == [{"tea", "jam"}]
    pd.DataFrame({"order": range(60), "goods": map(";".join, BASKETS)}).to_parquet(path)
    assert read(path, **offers(path, **LONG)[0]) == RIGHT
    path = write('order,goods\n1,"[0, 25]"\n1,"[25, 45]"\n')
    assert [read(path, **offer) for offer in offers(path, **LONG)] == [[{"[0, 25]", "[25, 45]"}], [{0, 25, 45}]]


def test_parts_whose_labels_differ_in_type(tmp_path):
    pq.write_table(pa.table({"order": [1], "goods": [7]}), tmp_path / "0.parquet")
    pq.write_table(pa.table({"order": [2, 2], "goods": ["7", "x"]}), tmp_path / "1.parquet")
    assert read(tmp_path, **LONG) == [{"7"}, {"7", "x"}]


def test_records_are_not_probabilities():
    with pytest.raises(TypeError, match="returned"):
        as_transactions(pa.array([[{"sku": "tea", "returned": False}]]))


def test_frames_are_not_baskets_of_their_columns(write):
    sales = pd.read_csv(path := write(PURCHASES))
    with pd.read_csv(path, chunksize=50) as chunks:
        for X in [sales.groupby("order"), chunks, [sales], pl.read_csv(path).group_by("order"), [pa.table(sales)]]:
            with pytest.raises(TypeError, match="from_long"):
                as_transactions(X)


def test_categorical_and_extension_columns(tmp_path):
    table = pd.DataFrame(
        {"store": pd.Categorical([101, 102, 205, 307]), "month": pd.period_range("2024-01", periods=4, freq="M")}
    )
    table.to_parquet(tmp_path / "table.parquet")
    assert read(tmp_path / "table.parquet", layout="table")[0] == {"store=101", "month=2024-01"}
    found = Transactions.from_table(table.assign(age=pd.cut([1, 2, 3, np.nan], [0, 2, 4])))
    assert sets(found)[::3] == [{"store=101", "month=2024-01", "age=(0, 2]"}, {"store=307", "month=2024-04"}]
    assert len(Transactions.from_table(table[["store"]], bins={"store": 2}).labels) == 2

    keys = [uuid.UUID(int=n) for n in (1, 1, 2)]
    sales = pa.table({"order": pa.array([key.bytes for key in keys], pa.uuid()), "goods": ["tea", "jam", "tea"]})
    assert Transactions.from_long(sales.to_reader(), **LONG).ids.tolist() == [str(key) for key in keys[1:]]


def test_a_column_of_empty_lists_keeps_its_type():
    assert from_arrow(pa.array([[], None], pa.list_(pa.string()))).labels.dtype == object


def test_hidden_folders_under_a_glob(write, tmp_path):
    kept = [write("tea\n", "_day=1/a.csv"), write("jam\n", "b/a.csv")]
    hidden = write("egg\n", "b/_temporary/0/a.csv")
    assert list_files(tmp_path / "**" / "*.csv") == list_files(tmp_path) == list(map(str, kept))
    assert list_files(hidden.parent / "*.csv") == [str(hidden)]


@pytest.mark.parametrize("orient", ["columns", "index"])
def test_a_wide_frame_in_json_is_not_baskets(orient, write):
    frame = pd.DataFrame(np.eye(2, 5, dtype=bool), index=["a", "b"], columns=list("vwxyz"))
    with pytest.raises(ValueError, match="parts of a table"):
        read_transactions(write(frame.to_json(orient=orient), "hot.json"))


def test_a_part_of_one_json_line(write, tmp_path):
    write('{"goods":["tea"]}\n{"goods":["jam"]}\n', "part-0.json"), write('{"goods":["egg"]}\n', "part-1.json")
    assert read(tmp_path) == [{"tea"}, {"jam"}, {"egg"}]


@pytest.mark.parametrize("last", [["tea"], [7, "tea"], [2**70], None])
@pytest.mark.parametrize("first", [["2024-01-01", " tea "], [7, 8]])
def test_json_lines_whose_types_change_late(first, last, write):
    baskets = [first] * 9000 + [last]
    right = [{label.strip() if isinstance(label, str) else label for label in basket or []} for basket in baskets]
    for rows in [baskets, [{"goods": basket} for basket in baskets]]:
        assert read(write("\n".join(map(json.dumps, rows)), "data.jsonl")) == right


def test_arff_as_weka_reads_it(write):
    header = "@RELATION r\n@attribute\tsize integer [1,10] % a {remark}\n@attribute 'the kind' {a, 'b%, c'}\n"
    rows = "@attribute day date 'yyyy MM'\n@data\n1\ta\t'2024 01'\n2,'b%, c',? % a remark\n{0 2}, {5}\n"
    found = read_transactions(write(header + rows, "r.arff"))
    assert sets(found) == [
        {"size=1", "the kind=a", "day=2024 01"},
        {"size=2", "the kind=b%, c"},
        {"size=2", "the kind=a"},
    ]
    assert found.weights.tolist() == [1, 1, 5]
    with pytest.raises(ValueError, match=r"line 9.*'z' is not among"):
        read_transactions(write(header + rows + "1,z,?\n", "r.arff"))


@pytest.mark.parametrize("name", ["crosses", "counts", "totals", "id on the first row only", "wide commas"])
def test_the_command_follows_its_own_advice(name, write, capfd, tmp_path):
    path = str(write(EXPORTS[name]))
    assert main(["mine", path])
    for line in [line for line in capfd.readouterr().err.splitlines() if line.startswith("  --")][::-1]:
        assert not main(["mine", path, "--max-len", "1", "--output", str(tmp_path / "out.csv"), *shlex.split(line)])
    assert sorted(pd.read_csv(tmp_path / "out.csv")["count"]) == sorted(sum(g in b for b in BASKETS) for g in GOODS)


def test_a_closed_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", None)
    with pytest.raises(ValueError, match="Standard input is closed"):
        read_transactions("-")


def test_a_full_folder_is_named(write, monkeypatch):
    def full(**_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("ufpm.io.convert.joining.SPILL_BYTES", 1)
    monkeypatch.setattr("tempfile.TemporaryFile", full)
    with pytest.raises(OSError, match=r"No space left.*kept in .*TMPDIR"):
        as_transactions(write("1 2\n2 3\n"), spill=True)


def test_the_typed_columns_of_a_table(write):
    columns = read_columns(write("id;age;town\n1;20,5;Ely\n2;30;Bath\n"), drop="id")
    assert {name: column.to_pylist() for name, column in columns.items()} == {
        "age": [20.5, 30],
        "town": ["Ely", "Bath"],
    }
    assert list(table_columns(pd.DataFrame([[1, 2]], columns=["a", "a"]))) == ["a", "a.1"]
    assert table_columns(pl.Series([1])) is table_columns([[1]]) is None
