import csv
import io
import json
import subprocess
import sys
from datetime import date

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ufpm import Itemsets, Rules
from ufpm.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shop.txt").write_text("1 2 3\n1 2\n1\n3\n")

    def run(line):
        status = main(line.split())
        return status, *capfd.readouterr()

    return run


def test_a_pipe_gets_csv(run):
    status, out, errors = run("mine shop.txt --min-count 2")
    assert (status, errors) == (0, "")
    assert out.splitlines() == [
        "support,itemsets,count",
        '0.75,"{1}",3',
        '0.5,"{2}",2',
        '0.5,"{1, 2}",2',
        '0.5,"{3}",2',
    ]


def test_a_page_and_a_workbook(run, tmp_path):
    assert run(f"rules {tmp_path}/shop.txt -o rules.HTML") == (0, "", "")
    page = (tmp_path / "rules.HTML").read_text("utf-8")
    assert "<h1>Patterns in shop.txt</h1>" in page and str(tmp_path) not in page
    assert run("mine shop.txt --min-count 3 -o itemsets.xlsx") == (0, "", "")
    rows = list(openpyxl.load_workbook("itemsets.xlsx").active.values)
    assert rows == [("support", "itemsets", "count"), (0.75, "{1}", 3)]


def test_a_terminal_gets_a_table(run, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert (
        run("mine shop.txt --top-k 1")[1]
        == "1 itemset in 4 transactions\nsupport  count  itemsets\n   0.75      3  {1}\n"
    )


def test_rules(run):
    out = run("rules shop.txt --min-count 1 --min-confidence 1 --consequent 1 --no-redundant --algorithm uapriori")[1]
    assert [(row["antecedents"], row["conviction"]) for row in csv.DictReader(io.StringIO(out))] == [("{2}", "inf")]


def test_files_by_extension(run, tmp_path):
    for name in ("out.parquet", "out.jsonl"):
        assert run(f"mine shop.txt --min-count 3 -o {name}") == (0, "", "")
        assert run(f"rules shop.txt --min-count 2 --min-confidence 1 -o rules.{name}") == (0, "", "")
    assert Itemsets.load("out.parquet").to_dict() == {frozenset([1]): 3}
    assert json.loads((tmp_path / "out.jsonl").read_text()) == {"support": 0.75, "itemsets": [1], "count": 3}
    assert json.loads((tmp_path / "rules.out.jsonl").read_text())["conviction"] is None
    assert pq.read_table("rules.out.parquet")["antecedents"].to_pylist() == [[2]]
    assert list(Rules.load("rules.out.parquet")) == [({2}, {1})]


def test_awkward_labels_survive_csv_and_stay_text(run, tmp_path):
    labels = ["=1+1", "+1", "-x", "@sum", "salt, coarse", '5" disk', '"a", "b"', "{x}"]
    with open("awkward.csv", "w", newline="") as file:
        csv.writer(file).writerow(labels)
    assert run("mine awkward.csv --layout labels --max-len 2 -o out.csv")[0] == 0
    cells = [row["itemsets"] for row in csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text()))]
    assert all(cell.startswith("{") for cell in cells)
    itemsets = {frozenset(next(csv.reader([cell[1:-1]], skipinitialspace=True))) for cell in cells}
    assert itemsets == {frozenset([a, b]) for a in labels for b in labels}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("mine missing.txt", "missing.txt"),
        ("mine shop.txt --min-support 5", "--min-count"),
        ("rules shop.txt --min-len 0", "--min-len"),
        ("mine shop.txt --recount", "--recount does not apply"),
        ("mine shop.txt -o out.ods", ".csv"),
        ("mine shop.txt -o nowhere/out.csv", "folder"),
        ("mine shop.txt --max-itemsets 2", "max_itemsets"),
        ("rules shop.txt --by luck", "luck"),
        ("rules shop.txt --consequent 11", "nearest labels are [1]"),
        ("rules shop.txt --data shop.txt", "saved itemsets"),
        ("rules shop.txt --plot rules.doc", ".png"),
    ],
)
def test_bad_input_gets_one_line(run, line, message):
    status, out, errors = run(line)
    assert (status, out, errors.count("\n")) == (1, "", 1) and message in errors


def test_the_input_is_never_overwritten(run, tmp_path):
    (tmp_path / "shop.csv").write_text("a,b\n")
    assert run("mine shop.csv -o ./shop.csv")[0] == 1
    assert (tmp_path / "shop.csv").read_text() == "a,b\n"


def test_standard_input_and_a_reader_that_stops_early():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-m", "ufpm", "mine", "-"], **pipes) as process:
        process.stdin.write(" ".join("abcdefghijklmnopq").encode())
        process.stdin.close()
        assert process.stdout.readline() == b"support,itemsets,count\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_dates_as_labels(run, tmp_path):
    pq.write_table(pa.table({"days": [[date(2024, 2, 29)]]}), "days.parquet")
    assert run("mine days.parquet -o out.jsonl")[0] == run("mine days.parquet -o out.parquet")[0] == 0
    assert json.loads((tmp_path / "out.jsonl").read_text())["itemsets"] == ["2024-02-29"]
    assert pq.read_table("out.parquet")["itemsets"].to_pylist() == [[date(2024, 2, 29)]]


@pytest.mark.parametrize(
    ("source", "output", "is_refused"),
    [
        ("days", "days/out.csv", True),
        ("days/", "./days/late/../late/out.csv", True),
        ("days/*.csv", "days/out.csv", True),
        ("**/*.csv", "days/late/out.csv", True),
        ("d*", "days/late/out.csv", True),
        ("days/*.csv", "days/out.jsonl", False),
        ("days/*.csv", "days/late/out.csv", False),
        ("days/monday.csv", "days/out.csv", False),
        ("days", "days.csv", False),
    ],
)
def test_output_never_becomes_the_next_input(run, tmp_path, source, output, is_refused):
    (tmp_path / "days" / "late").mkdir(parents=True)
    (tmp_path / "days" / "monday.csv").write_text("tea,jam\ntea\n")
    status, _, errors = run(f"mine {source} -o {output}")
    assert (status == 1, "next run" in errors, not (tmp_path / output).exists()) == (is_refused,) * 3


def test_a_terminal_shows_all_of_top_k(run, tmp_path, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    (tmp_path / "long.txt").write_text("a b c d e f\n")
    for command in ("mine", "rules"):
        assert len(run(f"{command} long.txt --top-k 30")[1].splitlines()) == 32


@pytest.mark.parametrize(
    ("line", "remark"),
    [
        ("mine shop.txt --min-support 0.9", "--min-support 0.9. The highest support of any item is 0.75"),
        ("rules shop.txt --min-count 3", "--min-count 3. The highest support of any pair of items is 0.5"),
        ("mine rare.txt", "--min-support 0.1 (the default). The highest support of any item is 0.05"),
        ("rules shop.txt --max-len 1", "--min-support 0.1 (the default) --max-len 1."),
        ("rules shop.txt --min-len 4", "No rules of 4 or more items. The longest itemset has 3 items."),
        ("rules shop.txt --min-count 2 --any-of 3", "The highest support of any allowed pair of items is 0.25"),
        ("rules shop.txt --min-lift 9", "--min-confidence 0.5 --min-lift 9. The highest confidence is 1"),
    ],
)
def test_an_empty_result_says_why(run, tmp_path, line, remark):
    (tmp_path / "rare.txt").write_text("".join(f"item{n}\n" for n in range(20)))
    status, out, errors = run(line)
    assert (status, len(out.splitlines())) == (0, 1) and remark in errors


def test_rules_from_maximal_and_from_saved_itemsets(run, monkeypatch):
    expected = run("rules shop.txt --min-len 3 --by confidence")
    assert len(expected[1].splitlines()) == 6
    assert run("rules shop.txt --kind maximal --by confidence") == expected
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"1 2 3\n1 2\n1\n3\n")))
    assert run("rules - --kind maximal --by confidence") == expected

    run("mine shop.txt --kind maximal -o saved.parquet")
    assert "--data" in run("rules saved.parquet")[2]
    assert "does not apply" in run("rules saved.parquet --min-count 2")[2]
    assert run("rules saved.parquet --data shop.txt --by confidence") == expected


@pytest.mark.parametrize("line", ["mine shop.txt", "rules shop.txt --top-k 2 --diverse", "rules shop.txt --min-lift 9"])
def test_a_picture(run, tmp_path, line):
    assert run(f"{line} --plot out.png")[0] == 0
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")


def test_labels_as_flags_take_the_type_of_the_data(run):
    pq.write_table(pa.table({"items": [[1, 2, 3], [1, 2, 3], [1]]}), "numbers.parquet")

    def column(line, name):
        status, out, errors = run(line)
        assert (status, errors) == (0, "")
        return [row[name] for row in csv.DictReader(io.StringIO(out))]

    assert column("mine numbers.parquet --any-of 2 --ignore 3 --partition items", "itemsets") == ["{2}", "{1, 2}"]
    assert column("mine numbers.parquet --exclusive 2 3 --min-len 2", "itemsets") == ["{1, 2}", "{1, 3}"]
    assert column("mine numbers.parquet --no-exclusive --min-len 3", "count") == ["2"]
    assert column("rules numbers.parquet --any-of 2 --antecedent 1 --consequent 2", "count") == ["2"]


def test_saved_itemsets_are_not_taken_for_transactions(run):
    assert run("mine shop.txt -o saved.parquet")[0] == 0
    status, _, errors = run("mine saved.parquet")
    assert status == 1 and "saved.parquet is a saved result" in errors
    status, _, errors = run("rules saved.parquet --item product")
    assert status == 1 and "--item does not apply to saved itemsets" in errors


@pytest.mark.parametrize(("command", "algorithm"), [("mine", "ufpgrowth"), ("rules", "ufgrowth")])
def test_the_command_loads_no_library_that_takes_longer_than_its_work(tmp_path, command, algorithm):
    (tmp_path / "shop.txt").write_text("tea:0.9 jam:0.8\ntea:0.7\n")
    program = f"""
import sys
from ufpm.cli import main
main([{command!r}, "shop.txt", "--algorithm", {algorithm!r}, "-o", "out.csv"])
print(sorted({{"sklearn", "scipy", "pandas"}} & set(sys.modules)))
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout == "[]\n"
    assert "tea" in (tmp_path / "out.csv").read_text()
