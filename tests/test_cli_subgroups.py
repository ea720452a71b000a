"""``ufpm subgroups``."""

import csv
import io

import numpy as np
import pandas as pd
import pytest

from ufpm import SubgroupDiscovery
from ufpm.cli import main


@pytest.fixture
def customers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"age": rng.integers(18, 90, 2000), "town": rng.choice(["Ely", "Rye"], 2000)})
    left = rng.random(2000) < np.where((table.age > 60) & (table.town == "Rye"), 0.7, 0.1)
    return table, left


@pytest.fixture
def run(capfd):
    def run(*arguments):
        status = main(["subgroups", *arguments])
        out, errors = capfd.readouterr()
        return status, list(csv.DictReader(io.StringIO(out))), errors

    return run


@pytest.mark.parametrize(
    ("cells", "target", "style"),
    [
        ((False, True), "left", {}),
        ((0, 1), "left", {"sep": ";"}),
        ((0, 1), "left=1", {}),
        ((0.0, 1.0), "left=1.0", {}),
        (("FALSE", "TRUE"), "left=TRUE", {}),
        ((0.5, 1.5), "left", {"sep": ";", "decimal": ","}),
        (("stays", ">=gone"), "left=>=gone", {}),
    ],
)
def test_it_finds_what_the_estimator_finds(customers, run, cells, target, style):
    table, left = customers
    table.assign(left=np.array(cells)[left.astype(int)]).to_csv("customers.csv", index=False, **style)
    status, rows, errors = run("customers.csv", "--target", target)
    right = SubgroupDiscovery().fit(table, left).subgroups_
    assert (status, errors, rows[0]["subgroup"]) == (0, "", "age > 60 and town = Rye")
    assert [float(row["quality"]) for row in rows] == pytest.approx(right.quality)


def test_options_weights_and_a_picture(customers, run, tmp_path):
    table, left = customers
    visits = np.arange(2000) % 5
    table.assign(left=left, visits=visits).to_parquet("customers.parquet")
    flags = "--target left --weight visits --direction low --no-alpha --top-k 3 --drop town --plot low.png"
    _, rows, _ = run("customers.parquet", *flags.split())
    right = SubgroupDiscovery(3, direction="low", alpha=None).fit(table[["age"]], left, visits).subgroups_
    assert [row["subgroup"] for row in rows] == right.subgroup.tolist()
    assert (tmp_path / "low.png").read_bytes().startswith(b"\x89PNG")


def test_a_matrix_of_probabilities(customers, run):
    table, left = customers
    pd.DataFrame({"old": table.age / 100, "left": left}).to_csv("scores.csv", index=False)
    _, [row], _ = run("scores.csv", "--target", "left", "--layout", "matrix", "--no-alpha")
    assert (row["subgroup"], float(row["count"])) == ("old", pytest.approx(table.age.sum() / 100))


def test_it_says_why_there_are_none(customers, run):
    table, left = customers
    table.assign(left=np.random.default_rng(0).permutation(left)).to_csv("noise.csv", index=False)
    status, rows, errors = run("noise.csv", "--target", "left")
    assert (status, rows) == (0, []) and "No subgroup has a higher mean of left than chance explains" in errors


@pytest.mark.parametrize(
    ("target", "message"), [("town", "--target town=VALUE"), ("town=Hull", "'Rye'"), ("city=Ely", "among the columns")]
)
def test_a_target_that_cannot_be_explained(customers, run, target, message):
    customers[0].to_csv("customers.csv", index=False)
    status, _, errors = run("customers.csv", "--target", target)
    assert status == 1 and message in errors


def test_a_target_alone(customers, run):
    pd.DataFrame({"left": customers[1]}).to_csv("left.csv", index=False)
    status, _, errors = run("left.csv", "--target", "left")
    assert status == 1 and "no other column" in errors


@pytest.mark.parametrize(("column", "gap"), [("age", "-"), ("left", "")])
def test_the_advice_on_missing_cells_can_be_followed(customers, run, column, gap):
    table = customers[0].assign(left=customers[1] * 1)
    table.loc[::20, column] = np.nan
    table.to_csv("gaps.csv", index=False, na_rep=gap)
    status, _, errors = run("gaps.csv", "--target", "left")
    assert status == 1 and "--missing skip" in errors

    _, rows, _ = run("gaps.csv", "--target", "left", "--missing", "skip")
    known = table.dropna(subset="left")
    right = SubgroupDiscovery().fit(known[["age", "town"]], known.left).subgroups_
    assert len(rows) and [float(row["quality"]) for row in rows] == pytest.approx(right.quality)


def test_codes_may_be_categories(customers, run):
    table, left = customers
    table.assign(town=np.where(table.town == "Rye", 31, table.index % 2 * 50), left=left).to_csv(
        "codes.csv", index=False
    )
    _, rows, _ = run("codes.csv", "--target", "left", "--bins", "town=none")
    assert rows[0]["subgroup"] == "age > 60 and town = 31"
