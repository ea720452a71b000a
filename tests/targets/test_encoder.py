"""TableEncoder, and the cuts that it learns."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from ufpm import FPGrowth, RuleClassifier, SubgroupDiscovery, TableEncoder, Transactions
from ufpm.targets import encoding
from ufpm.targets.cuts import possible_cuts


@pytest.fixture
def people():
    rng = np.random.default_rng(0)
    gain = np.where(rng.random(2000) < 0.06, rng.integers(1, 200, 2000) * 97, 0)
    town = rng.choice(["Ely", "Rye", None], 2000)
    return pd.DataFrame(
        {"age": rng.integers(18, 90, 2000), "gain": gain, "town": town, "kids": rng.integers(0, 2, 2000)}
    )


@pytest.mark.parametrize("bins", [{}, {"bins": 5}, {"bins": {"age": [0, 30, 100], "gain": None}}], ids=str)
def test_without_a_target_the_items_are_those_of_from_table(people, bins):
    right = list(Transactions.from_table(people, **bins))
    encoder = TableEncoder(**bins).fit(people)
    assert list(encoder.transform(people)) == right
    assert list(encoder.transform(people[-3:][people.columns[::-1]])) == right[-3:]


@pytest.mark.parametrize("has_target", [False, True])
def test_gaps_and_strangers_give_no_item(people, has_target):
    encoder = TableEncoder().fit(people, people.age > 40 if has_target else None)
    new = pd.DataFrame({"age": [np.nan] * 2, "gain": None, "town": ["Hull", "Ely"], "kids": [1.0, 7.0]})
    assert list(encoder.transform(new)) == [{"kids=1": 1}, {"town=Ely": 1}]
    with pytest.raises(ValueError, match="'age' was fitted as numbers"):
        encoder.transform(new.assign(age="old"))


@pytest.mark.parametrize("as_classes", [False, True])
def test_cuts_follow_the_target_where_no_quantile_would(people, as_classes):
    y = np.select([people.gain > 7000, people.age > 30], [2, 1], 0)
    encoder = TableEncoder().fit(people, np.array(["c", "a", "b"])[y] if as_classes else y * 1.5)
    [row] = encoder.transform(pd.DataFrame({"age": [30], "gain": [7500], "town": ["Ely"], "kids": [0]}))
    assert {"age ≤ 30", "gain > 7000", "town=Ely", "kids=0"} <= row.keys()


def test_bins_hold_with_a_target_too(people):
    encoder = TableEncoder({"age": 2, "gain": [100, 200]}).fit(people, people.age > 60)
    assert encoder.bins_ == {"age": [60], "gain": [100, 200]}
    for bins, message in [({"height": 3}, "'height'"), (0, "bins is 0"), ({"age": [5, 1]}, "rising edges")]:
        with pytest.raises(ValueError, match=message):
            TableEncoder(bins).fit(people, people.age > 60)


@pytest.mark.parametrize("bins", ["auto", {"x0": None}], ids=str)
def test_a_wide_table_keeps_the_cuts_that_matter(bins, monkeypatch):
    monkeypatch.setattr(encoding, "MOST_CUTS_IN_ALL", 10)
    X = np.random.default_rng(0).random((1000, 40))
    cuts = TableEncoder(bins).fit(X, X[:, 39] > 0.7).bins_
    assert sum(map(len, cuts.values())) == 10 and 0.7 in cuts["x39"]


@pytest.mark.parametrize("seed", range(20))
def test_a_cut_lies_between_any_two_of_few_values(seed):
    rng = np.random.default_rng(seed)
    numbers = rng.normal(size=50) * 10.0 ** rng.choice([-300, -8, 0, 3, 300], 50 if seed % 2 else 1)
    numbers = np.unique([*numbers, np.nextafter(numbers[0], np.inf), 0])
    cuts = possible_cuts(numbers, np.ones(len(numbers)))
    assert ((numbers[:-1] <= cuts) & (cuts < numbers[1:])).all()


def test_cuts_are_round():
    numbers = np.array([-0.31, 0.25, 0.3001, 0.7, 6849, 7298])
    assert possible_cuts(numbers, np.ones(6)).tolist() == [0, 0.3, 0.4, 1000, 7000]


def test_a_pipeline_cuts_new_rows_where_it_cut_the_old(people):
    y = (people.age > 50) & (people.town == "Ely")
    model = make_pipeline(TableEncoder(), FPGrowth(0.05, max_len=2), LogisticRegression()).fit(people, y)
    old = people.age > 60
    assert model.score(people[old], y[old]) == 1
    assert any(name in ("town=Ely & age > 50", "age > 50 & town=Ely") for name in model[:2].get_feature_names_out())


def test_a_frame_of_booleans_for_any_model(people):
    frame = clone(TableEncoder().set_output(transform="pandas")).fit_transform(people[::-1], people.age[::-1] > 50)
    assert frame["age > 50"].equals(people.age[::-1] > 50)


def test_a_miner_that_gets_a_raw_table_points_here(people):
    for columns in (["age"], ["town"]):
        with pytest.raises(ValueError, match="TableEncoder"):
            FPGrowth().fit(people[columns])


@pytest.mark.parametrize("infinity", [np.inf, -np.inf])
def test_an_infinity_can_be_cut_off(people, infinity):
    is_odd = people.kids == 1
    ratios = people[["age"]].astype(float).mask(is_odd, infinity)
    frame = TableEncoder(2).set_output(transform="pandas").fit_transform(ratios, is_odd)
    assert any(frame[item].equals(is_odd) for item in frame)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_the_unit_of_the_target_moves_no_cut(people, unit):
    y = (people.age > 30) * 1.0
    assert TableEncoder().fit(people, y * unit).bins_ == TableEncoder().fit(people, y).bins_


def test_two_columns_may_not_get_one_name(people):
    with pytest.raises(ValueError, match="another has that name"):
        TableEncoder().fit(people.rename(columns={"age": 0, "gain": "x0"}))


def test_booleans_may_come_back_as_numbers_without_a_target_too(people):
    encoder = TableEncoder().fit(people.astype({"kids": bool}))
    assert ["kids" in row for row in encoder.transform(people)] == (people.kids == 1).tolist()


def test_row_numbers_with_a_gap_are_passed_over(people):
    numbered = people.assign(number=people.index.where(people.index != 5))
    assert TableEncoder().fit(numbered, people.age > 40).passed_over_ == ["number"]


@pytest.mark.parametrize("estimator", [TableEncoder, SubgroupDiscovery, RuleClassifier])
@pytest.mark.parametrize(
    "cells, odd",
    [([21, 34, "?", 45, 52], r"\?"), (["21", "34", "?", "45", "52"], r"\?"), (["$1", "$1,800", "$3", "$4"], r"\$1")],
)
def test_numbers_held_as_text_are_refused_with_remedies_that_work(estimator, cells, odd):
    paid = pd.DataFrame({"paid": cells * 20})
    y = (paid["paid"] == cells[0]).astype(int)
    with pytest.raises(ValueError, match=f"'paid' is mostly numbers.*'{odd}'.*categorical or put a letter"):
        estimator().fit(paid, y)
    text = paid.astype(str)
    for mended, first in [(text.astype("category"), str(cells[0])), ("c" + text, f"c{cells[0]}")]:
        names = estimator().fit(mended, y).get_feature_names_out()
        assert f"paid={first}" in [name.replace(" ", "") for name in names]


def test_measurements_held_as_text_are_not_passed_over_as_ids():
    people = pd.DataFrame({"height": [*np.linspace(1.5, 2, 39), "?"], "town": ["Ely", "Rye"] * 20})
    with pytest.raises(ValueError, match="Row 39: column 'height' is mostly numbers"):
        TableEncoder().fit(people, [0, 1] * 20)
    assert TableEncoder(bins={"height": None}).fit(people, [0, 1] * 20).passed_over_ == ["height"]
