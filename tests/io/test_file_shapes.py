"""Random baskets are written in every shape that people use, and read back with options or by the error's advice."""

import csv
import io
import json
import random
import shlex
import subprocess
import sys
import unicodedata

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ufpm import LayoutError, _kernels, read_transactions
from ufpm.io import as_transactions, refuse_table_formats

LABELS = ["black tea", "jam", "oats", "thé", "rye bread", "egg", "figs", "soda", "茶"]
WIDTH = 5


def random_baskets(rng):
    return [rng.sample(LABELS, rng.randint(1, WIDTH)) for _ in range(rng.randint(40, 70))]


def padded(basket):
    return basket + [""] * (WIDTH - len(basket))


def each(row, header=None):
    return lambda baskets: [*([header] if header else []), *(row(n, basket) for n, basket in enumerate(baskets, 1))]


def each_item(row, header=None):
    def rows(baskets):
        return [*([header] if header else []), *(row(n, item) for n, b in enumerate(baskets, 1) for item in b)]

    return rows


SHAPES = {
    "id first": (each(lambda n, b: [n, *b]), {"transaction": 0}),
    "name first": (each(lambda n, b: ["".join(chr(97 + int(d)) for d in str(n)), *b]), {"transaction": 0}),
    "id last": (each(lambda n, b: [*b, f"T{n}"]), {"drop": -1}),
    "length first": (each(lambda n, b: [len(b), *padded(b)], ["n", *"abcde"]), {"drop": "n"}),
    "time first": (each(lambda n, b: [f"2024-03-01 {n // 60}:{n % 60:02}", *b]), {"drop": 0}),
    "place first": (each(lambda n, b: [33 + n / 97, -118 - n / 89, *b]), {"drop": [0, 1]}),
    "header": (each(lambda n, b: padded(b), [f"Item {n}" for n in range(1, 6)]), {"header": True}),
    "title": (lambda baskets: [["Sales"], ["north shop"], *baskets], {"skip_rows": 2}),
    "padded with NA": (each(lambda n, b: [cell or "NA" for cell in padded(b)]), {"missing": "skip"}),
    "in a cell": (each(lambda n, b: [f"R{n}", "|".join(b)], ["no", "goods"]), {"item": "goods", "item_sep": "|"}),
    "Python list": (each(lambda n, b: [n, b], ["no", "goods"]), {"item": "goods"}),
    "JSON list": (each(lambda n, b: [n, json.dumps(b)], ["no", "goods"]), {"item": "goods"}),
    "NumPy list": (each(lambda n, b: [n, np.array(b)], ["no", "goods"]), {"item": "goods"}),
    "long": (each_item(lambda n, i: [i, 3, n], ["goods", "qty", "no"]), {"transaction": "no", "item": "goods"}),
    "long, no header": (each_item(lambda n, i: [f"v{n}", i]), {"transaction": 0, "item": 1}),
    "item columns": (each(lambda n, b: [n, *padded(b)], ["no", *"abcde"]), {"transaction": "no", "item": [*"abcde"]}),
    "matrix with ids": (
        each(lambda n, b: [f"R{n}", *(int(label in b) for label in LABELS)], ["no", *LABELS]),
        {"transaction": "no"},
    ),
}


def save(rng, rows, path):
    text = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(
        text, delimiter=rng.choice(",;\t"), lineterminator=rng.choice(["\n", "\r\n"]), quoting=quoting
    ).writerows(rows)
    written = unicodedata.normalize(rng.choice(["NFC", "NFD"]), text.getvalue())
    path.write_bytes(written.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"])))
    return path


def read(path, **options):
    return [set(basket) for basket in read_transactions(path, **options)]


def readings(path, **options):
    try:
        return [read(path, **options)]
    except LayoutError as error:
        assert 1 <= len(error.options) <= 3
        return [read(path, **offered) for offered in error.options]


@pytest.mark.parametrize("shape", SHAPES)
def test_a_shape_is_read_with_its_options_and_never_misread_without(shape, tmp_path, monkeypatch):
    write, options = SHAPES[shape]
    for seed in range(6):
        rng = random.Random(seed)
        baskets = random_baskets(rng)
        right = [set(basket) for basket in baskets]
        path = save(rng, write(baskets), tmp_path / "data.csv")
        assert read(path, **options) == right, seed
        assert right in readings(path), seed
    monkeypatch.setattr("ufpm.io.files.sources._FIRST_CHUNK_BYTES", 700)
    assert read(path, **options) == right


def test_ordinary_baskets_are_not_doubted(tmp_path):
    for seed in range(60):
        rng = random.Random(seed)
        baskets = random_baskets(rng)[: rng.choice([8, 70])]
        assert read(save(rng, baskets, tmp_path / "data.csv")) == [set(basket) for basket in baskets], seed


def test_other_formats(tmp_path):
    baskets = random_baskets(random.Random(0))
    attributes = "".join(f'@attribute "{label}" {{ t}} % sold\n' for label in LABELS)
    texts = {
        "a.json": json.dumps(baskets, indent=2),
        "b.json": json.dumps({"count": len(baskets), "rows": [{"no": n, "goods": b} for n, b in enumerate(baskets)]}),
        "c.json": json.dumps({f"R{n}": basket for n, basket in enumerate(baskets)}),
        "d.jsonl": "\n".join(json.dumps(dict.fromkeys(basket, 0.5)) for basket in baskets),
        "array.jsonl": json.dumps([{"no": n, "goods": b} for n, b in enumerate(baskets)]),
        "e.arff": f"@relation shop\n{attributes}@data\n"
        + "\n".join(",".join("t" if label in basket else "?" for label in LABELS) for basket in baskets),
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text, "utf-8")
        assert read(tmp_path / name) == [set(basket) for basket in baskets], name


def test_workbooks(tmp_path):
    path = tmp_path / "sales.xlsx"
    with pd.ExcelWriter(path) as workbook:
        for sheet, rows in {"May": [(1, 70), (1, 80)], "June": [(2, 70)]}.items():
            pd.DataFrame(rows, columns=["no", "sku"]).to_excel(workbook, sheet_name=sheet, index=False, startcol=1)
    assert readings(path, transaction="no", item="sku") == [[{70, 80}, {70}], [{70, 80}], [{70}]]


def test_ids_in_several_files(tmp_path):
    for store, text in {1: "no,goods\n1,tea\n2,jam\n", 2: "no,goods\n2,egg\n3,tea\n", 3: "no,goods\n1,figs\n"}.items():
        (tmp_path / f"store={store}").mkdir()
        (tmp_path / f"store={store}" / "sales.csv").write_text(text)
    columns = {"transaction": "no", "item": "goods"}
    assert read([tmp_path / "store=1", tmp_path / "store=2"], **columns) == [{"tea"}, {"jam", "egg"}, {"tea"}]
    apart = [{"tea"}, {"jam"}, {"egg"}, {"tea"}, {"figs"}]
    assert readings(tmp_path, **columns) == [apart, [{"tea", "figs"}, {"jam", "egg"}, {"tea"}]]
    assert read_transactions(tmp_path, transaction=["store", "no"], item="goods").ids[2] == (2, 2)
    assert read(tmp_path, layout="table", drop="no")[-1] == {"goods=figs", "store=3"}


def test_a_table_of_categories_and_weights(tmp_path):
    path = tmp_path / "people.csv"
    path.write_text("zip;age;paid;n\n01;20,5;TRUE;2\n02;NA;false;1\n01;50;true;0,5\n")
    found = read_transactions(path, layout="table", bins={"age": [0, 30, 99]}, weight="n")
    assert [set(row) for row in found] == [
        {"zip=01", "age=[0, 30)", "paid"},
        {"zip=02"},
        {"zip=01", "age=[30, 99)", "paid"},
    ]
    assert found.weights.tolist() == [2, 1, 0.5]


@pytest.mark.parametrize(
    "text, right",
    [
        ("flu,ache\n0.9,0.8\n,\n,\n0.7,\n", [{"flu", "ache"}, set(), set(), {"flu"}]),
        ("#first\n1 2\n# later\n2 3\n%end\n", [{1, 2}, {2, 3}]),
        ("5,6.0,7.0\n6,5.0,\n7,,\n", [{5, 6, 7}, {5, 6}, {7}]),
        ("tea,jam\u3000\n\u2009jam\n", [{"tea", "jam"}, {"jam"}]),
    ],
)
def test_what_was_once_misread(text, right, tmp_path):
    (tmp_path / "data.csv").write_text(text, "utf-8")
    assert read(tmp_path / "data.csv") == right


def test_a_quoted_cell_may_cross_chunks_and_the_bad_line_is_still_named(tmp_path, monkeypatch):
    monkeypatch.setattr("ufpm.io.files.sources._FIRST_CHUNK_BYTES", 100)
    rows = "no,note,goods,p\n" + "".join(f'{n},"a\n""b""\nc",12" pizza,0.5\n' for n in range(100))
    columns = {"transaction": "no", "item": "goods", "probability": "p"}
    (tmp_path / "data.csv").write_text(rows)
    assert list(read_transactions(tmp_path / "data.csv", **columns)) == [{'12" pizza': 0.5}] * 100
    (tmp_path / "data.csv").write_text(rows + '3,,12" pizza,0.25\n')
    with pytest.raises(LayoutError, match=r"line 302.*two probabilities"):
        read_transactions(tmp_path / "data.csv", **columns)


def test_numbers_are_parsed_exactly():
    rng = random.Random(0)
    for _ in range(5000):
        text = f"{rng.random() * 10 ** rng.randint(-30, 3):.{rng.randint(0, 20)}{rng.choice('ef')}}"
        assert _kernels.parse_number(text) == _kernels.parse_number(text.replace(".", ",")) == float(text)
    assert [_kernels.parse_number(text, True) for text in ["1,000", "0,125", ".", "1e", "5 %"]] == [
        None,
        0.125,
        None,
        None,
        0.05,
    ]


@pytest.mark.parametrize(
    "log, kind", [("_delta_log/0.json", "Delta"), (".hoodie/x", "Hudi"), ("metadata/v1.metadata.json", "Iceberg")]
)
def test_a_table_with_a_log_is_refused(log, kind, tmp_path):
    for folder in [tmp_path / "day=1", (tmp_path / log).parent]:
        folder.mkdir()
    (tmp_path / log).write_text("{}")
    pq.write_table(pa.table({"items": [["tea"]]}), tmp_path / "day=1" / "0.parquet")
    for path in [tmp_path, tmp_path / "day=1", tmp_path / "*" / "*.parquet"]:
        with pytest.raises(ValueError, match=f"{kind}.*pass the table"):
            read_transactions(path)
    with pytest.raises(ValueError, match=kind):
        refuse_table_formats([f"s3://shop/sales/{log}"], "sales")


def test_parquet_parts_must_agree(tmp_path):
    pq.write_table(pa.table({"items": [[0.5, 0.0]]}), tmp_path / "0.parquet")
    assert list(read_transactions(tmp_path)) == [{0: 0.5}]
    pq.write_table(pa.table({"basket": [[0.5, 0.0]]}), tmp_path / "1.parquet")
    with pytest.raises(ValueError, match=r"1\.parquet.*'basket'.*'items'"):
        read_transactions(tmp_path)


def test_spilled_transactions_are_the_same_and_mapped(tmp_path, monkeypatch):
    monkeypatch.setattr("ufpm.io.convert.joining.SPILL_BYTES", 100)
    monkeypatch.setattr("ufpm.io.files.sources._FIRST_CHUNK_BYTES", 200)
    path = tmp_path / "visits.txt"
    path.write_text("flu:1 ache:1\n" * 50 + "rash:0.5\n" * 50 + "flu:1\n" * 150)
    spilled = as_transactions(path, spill=True)
    assert list(spilled) == [{"flu": 1, "ache": 1}] * 50 + [{"rash": 0.5}] * 50 + [{"flu": 1}] * 150
    assert all(isinstance(array.base, np.memmap) for array in spilled.rows[:3])


def test_the_command_shows_flags_that_work(tmp_path):
    def mine(*flags):
        return subprocess.run([sys.executable, "-m", "ufpm", "mine", path, *flags], capture_output=True, text=True)

    path = tmp_path / "sales.csv"
    path.write_text("order no,goods\n" + "".join(f"{n},tea\n{n},jam\n" for n in range(30)))
    flags = next(line for line in mine().stderr.splitlines() if line.startswith("  --"))
    assert shlex.split(flags) == ["--header", "--transaction", "order no", "--item", "goods"]
    assert len(mine(*shlex.split(flags)).stdout.splitlines()) == 4


@pytest.mark.parametrize("sep, thousands, point", [(",", ",", "."), (";", ".", ","), (";", " ", ","), (";", "", ",")])
def test_measurements_are_numbers_however_they_are_written(sep, thousands, point, tmp_path):
    path = tmp_path / "people.csv"
    incomes = [f"{income + 0.125:,}".translate({44: thousands, 46: point}) for income in range(500, 2000, 100)]
    path.write_text(f"town{sep}income\n" + "".join(f'Ely{sep}"{income}"\n' for income in incomes))
    assert read_transactions(path, layout="table").bins == {"income": [-np.inf, 1000.125, 1500.125, np.inf]}
    path.write_text(path.read_text() + f"Ely{sep}#DIV/0!\n")
    with pytest.raises(LayoutError, match=r"line 17.*among numbers") as caught:
        read_transactions(path, layout="table")
    assert [read(path, **options)[-1] for options in caught.value.options] == [
        {"town=Ely"},
        {"town=Ely", "income=#DIV/0!"},
    ]


def test_categories_that_share_some_values_are_not_baskets(tmp_path):
    rng = random.Random(0)
    rows = [
        [rng.choice(["low", "med", "high"]), rng.choice(["low", "med", "high"]), rng.choice("24")] for _ in range(90)
    ]
    right = [{f"{position}={cell}" for position, cell in enumerate(row)} for row in rows]
    assert readings(save(rng, rows, tmp_path / "cars.csv"))[0] == right


def test_an_id_and_a_colon_before_each_basket(tmp_path):
    baskets = random_baskets(random.Random(0))
    (tmp_path / "data.txt").write_text("".join(f"T{n}: {','.join(b)}\n" for n, b in enumerate(baskets)), "utf-8")
    assert readings(tmp_path / "data.txt") == [[set(basket) for basket in baskets]]


def test_names_that_share_words_are_not_split(tmp_path):
    names = ["black tea", "green tea", "black bread", "green beans", "rye bread"] * 20
    path = save(random.Random(0), [["no", "goods"], *enumerate(names)], tmp_path / "sales.csv")
    assert read(path, transaction="no", item="goods") == [{name} for name in names]


def test_one_json_line_of_pairs_is_not_taken_for_several_baskets(tmp_path):
    (tmp_path / "pairs.jsonl").write_text('[["flu", 0.5], ["fever", 0.7]]')
    with pytest.raises((TypeError, ValueError), match="hashable"):
        read_transactions(tmp_path / "pairs.jsonl")
