"""The command's flags for groups, intervals and audits give what the library does."""

import io

import numpy as np
import pandas as pd
import pytest

from ufpm import FPGrowth, UFGrowth, read_transactions
from ufpm.cli import main

SALES = "sales.csv --transaction order --item goods --min-support 0.01"
SCORES = "scores.csv --transaction image --min-support 0.01"


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    is_winter = rng.random(1500) < 0.5
    X = pd.DataFrame(rng.random((1500, 4)) < np.where(is_winter, 0.6, 0.15)[:, None], columns=list("abcd"))
    X["d"] |= X.c & (rng.random(1500) < 0.8)
    sales = X.assign(bag=True, season=np.where(is_winter, "winter", "summer"), n=2).reset_index(names="order")
    sales = sales.melt(["order", "season", "n"], var_name="goods").query("value").drop(columns="value")
    sales.sample(frac=1, random_state=0).to_csv("sales.csv", index=False)
    X.index = pd.Index([f"image{number}" for number in X.index], name="image")
    (0.5 * X + rng.uniform(0.01, 0.4, X.shape)).to_csv("scores.csv")
    X.sample(400, random_state=0).astype(int).to_csv("truth.csv")

    def run(line):
        status = main(line.split())
        out, errors = capfd.readouterr()
        return pd.read_csv(io.StringIO(out)) if status == 0 and out else errors

    return run


def assert_same_numbers(found, expected):
    numbers = expected.to_pandas().select_dtypes(["number", "bool"])
    assert len(found) == len(numbers) > 0
    pd.testing.assert_frame_equal(found[list(numbers)], numbers, check_dtype=False)


def test_an_input_that_is_named_by_url_is_not_overwritten(run, tmp_path):
    assert "is the input" in run(f"mine file://{tmp_path}/sales.csv --backend spark --output sales.csv")


def test_given_a_column(run):
    rules = f"rules {SALES} --min-confidence 0 --alpha 0.05"
    assert len(run(rules)) > 6
    assert set(run(f"{rules} --given season").antecedents) == {"{c}", "{d}"}
    run(f"mine {SALES} --output saved.parquet")
    saved = "rules saved.parquet --alpha 0.05 --given season --transaction order --item goods"
    assert len(run(f"{saved} --data sales.csv")) == 2 and "--data" in run(saved)


def test_compare_and_intervals(run):
    sales = read_transactions("sales.csv", transaction="order", item="goods")
    seasons = pd.read_csv("sales.csv").groupby("order").season.first()
    itemsets = FPGrowth(0.01).fit(sales).itemsets_
    assert_same_numbers(run(f"mine {SALES} --compare season"), itemsets.compare(sales, seasons))
    compared = itemsets.rules().compare(sales, [seasons, "size"])
    assert_same_numbers(run(f"rules {SALES} --compare season --compare size"), compared)
    found = run(f"rules {SALES} --intervals --level 0.8")
    assert found[["lift_low", "lift_high"]].to_numpy() == pytest.approx(
        np.transpose(itemsets.rules().interval("lift", 0.8))
    )


def test_weights_are_rows(run):
    for line in (f"rules {SALES} --weight n --alpha 0.05", f"mine {SALES} --weight n --intervals"):
        assert "--weights-are-rows" in run(line)
        assert len(run(f"{line} --weights-are-rows").support) > 0


def test_truth(run, tmp_path):
    scores, truth = (pd.read_csv(name, index_col="image") for name in ("scores.csv", "truth.csv"))
    itemsets = UFGrowth(0.01).fit(scores).itemsets_
    checked = scores.loc[truth.index]
    assert_same_numbers(run(f"mine {SCORES} --truth truth.csv"), itemsets.audit(checked, truth))
    found = run(f"rules {SCORES} --top-k 5 --truth truth.csv --level 0.9 --plot audit.svg")
    assert_same_numbers(found, itemsets.rules(top_k=5).audit(checked, truth, 0.9))
    assert "audited" in (tmp_path / "audit.svg").read_text()
    run(f"rules {SCORES} --truth truth.csv --output audit.parquet")
    assert "confirmed" in pd.read_parquet("audit.parquet")

    truth.rename(lambda image: image.replace("image1", "picture1")).to_csv("other.csv")
    assert "which the input lacks" in run(f"rules {SCORES} --truth other.csv")


def test_a_long_truth_must_list_the_transactions_that_held_nothing(run):
    scores, truth = (pd.read_csv(name).melt("image") for name in ("scores.csv", "truth.csv"))
    scores.to_csv("long.csv", index=False)
    line = "mine long.csv --transaction image --item variable --probability value --min-support 0.01 --truth some.csv"
    is_empty = truth.groupby("image").value.transform("sum") == 0
    truth[truth.value == 1].to_csv("some.csv", index=False)
    assert "transactions that held nothing" in run(line)

    expected = sorted(run(f"mine {SCORES} --truth truth.csv").support)
    for listed in (truth, truth[(truth.value == 1) | (is_empty & (truth.variable == "a"))]):
        listed.to_csv("some.csv", index=False)
        assert sorted(run(line).support) == pytest.approx(expected)
    # A line with a 0 shows that absence was written down, so a sample with no empty transaction is believed.
    truth[truth.image.isin(truth.image[~is_empty][:20])].to_csv("some.csv", index=False)
    assert len(run(line).support) == len(expected)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"rules {SALES} --given size", "needs --alpha"),
        (f"rules {SALES} --alpha 0.05 --given goods", "one value in each transaction"),
        (f"rules {SALES} --compare seasons", "Cannot group by 'seasons': sales.csv: it must name"),
        ("rules sales.csv --compare season", "--transaction"),
        (f"rules {SALES} --compare size --intervals", "Choose one"),
        (f"rules {SALES} --compare size --plot x.png", "cannot draw"),
        (f"rules {SALES} --level 0.9", "goes with"),
        (f"rules {SCORES} --truth scores.csv", "probabilit"),
        (f"rules {SCORES} --truth truth.csv --output truth.csv", "is the input"),
        ("rules scores.csv --drop image --truth truth.csv", "which transactions were checked"),
    ],
)
def test_what_cannot_be_done_is_refused(run, line, message):
    errors = run(line)
    assert isinstance(errors, str) and message in errors
