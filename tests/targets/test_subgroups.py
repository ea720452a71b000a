"""SubgroupDiscovery against brute force, and on tables as people have them."""

import pickle
from dataclasses import fields

import numpy as np
import pandas as pd
import polars as pl
import pytest
from engines import Remote
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from subgroup_oracle import best_subgroups

from ufpm import SubgroupDiscovery, TooManyItemsetsError, Transactions
from ufpm.stages import source
from ufpm.targets import overlap, subgroups
from ufpm.targets.discovery import SubgroupMiner


def customers(n_rows=20_000, seed=0):
    """Those from 34 to 47 in town c leave far more often than the others."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"age": rng.integers(18, 90, n_rows), "town": rng.choice(list("abcd"), n_rows)})
    X = X.assign(spent=rng.lognormal(3, 1, n_rows), member=rng.random(n_rows) < 0.3)
    return X, rng.random(n_rows) < np.where(X.age.between(34, 47) & (X.town == "c"), 0.6, 0.1)


@pytest.mark.parametrize("seed", range(40))
def test_against_brute_force(seed, monkeypatch):
    monkeypatch.setattr(source, "MIN_BLOCK_ENTRIES", 64)
    monkeypatch.setattr(overlap, "SUBGROUPS_PER_PASS", 5)
    rng = np.random.default_rng(seed)
    shape = (120, 7)
    X = (rng.random(shape) < rng.uniform(0.2, 0.95, 7)) * (rng.random(shape) if seed % 2 else 1.0)
    X[:, 6] = 1
    y = rng.lognormal(size=120) + 2 * X[:, 0] * X[:, 1] - X[:, 2]
    y = y > np.median(y) if seed % 3 == 0 else y
    weights = rng.uniform(0, 2, 120) * (rng.random(120) < 0.9) if seed % 4 < 2 or y.dtype == bool else np.ones(120)
    options = {
        "top_k": rng.choice([1, 4, 200]),
        "max_len": rng.integers(1, 5),
        "size_exponent": rng.choice([0.05, 0.5, 1]),
        "direction": rng.choice(["high", "low"]),
        "max_overlap": rng.choice([0.1, 0.5, 1]),
        "min_support": rng.choice([None, 0.1]),
    }
    backend = ["serial", "threads", Remote(3)][seed % 5 % 3]
    finder = SubgroupDiscovery(**options, alpha=None, layout="matrix", backend=backend).fit(X, y, weights)
    right = best_subgroups(X, y, weights, **options)

    found = finder.subgroups_
    assert found.quality == pytest.approx([quality for _, _, quality in right])
    assert found.mean == pytest.approx([mean for _, mean, _ in right])
    cells = [X[:, list(map(int, phrase.split(" and ")))].prod(axis=1) for phrase in found.subgroup]
    assert pytest.approx(np.reshape(cells, (-1, 120))) == finder.transform(X).toarray().T
    assert found.count == pytest.approx([weights @ own for own in cells])


@pytest.mark.parametrize("form", [lambda X: X, pl.from_pandas, lambda X: X.astype({"town": object})])
def test_a_planted_range_reads_as_it_was_planted(form):
    X, left = customers()
    finder = SubgroupDiscovery().fit(form(X), left)
    assert finder.subgroups_.subgroup[0] == "33 < age ≤ 47 and town = c"
    assert not any("spent" in phrase or "member" in phrase for phrase in finder.subgroups_.subgroup)
    assert (finder.transform(form(X)).toarray()[:, 0] == (X.age.between(34, 47) & (X.town == "c"))).all()


def test_new_rows_may_have_gaps_strangers_and_another_order_of_columns():
    finder = pickle.loads(pickle.dumps(SubgroupDiscovery(top_k=1).fit(*customers())))
    new = pd.DataFrame({"town": ["c", "z", None, "c"], "age": [40, 40, 40, None], "member": None, "spent": np.nan})
    assert finder.transform(new).toarray().ravel().tolist() == [1, 0, 0, 0]
    with pytest.raises(ValueError, match=r"lacks the columns \['age'\]"):
        finder.transform(new.drop(columns="age"))
    with pytest.raises(ValueError, match="'age' was fitted as numbers"):
        finder.transform(new.assign(age="?"))


def test_ids_and_free_text_are_passed_over():
    X, left = customers(2000)
    order = np.argsort(left, kind="stable")  # so that a row's number gives its target away
    X = X.iloc[order].assign(number=np.arange(2000), note=[f"call {row}" for row in range(2000)])
    finder = SubgroupDiscovery().fit(X, left[order])
    assert finder.passed_over_ == ["number", "note"]
    assert len(finder.subgroups_) and not any("number" in phrase for phrase in finder.subgroups_.subgroup)
    with pytest.raises(ValueError, match="ids or free text"):
        SubgroupDiscovery().fit(X[["number", "note"]], left)


def test_hundreds_of_columns_of_numbers(monkeypatch):
    monkeypatch.setattr(subgroups, "MOST_CANDIDATES", 20_000)
    monkeypatch.setattr(subgroups, "MOST_EXACT_CANDIDATES", 20_000)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 300))
    inside = (X[:, [7, 150, 299]] > 0).all(axis=1)
    y = rng.normal(size=2000) + 2 * inside
    assert np.mean(SubgroupDiscovery().fit(X, y).transform(X).toarray()[:, 0] == inside) > 0.98
    with pytest.raises(TooManyItemsetsError, match="Lower max_len"):
        SubgroupDiscovery(max_overlap=1, alpha=None).fit(X, y)


def test_two_classes_of_one_classifier_are_never_combined():
    rng = np.random.default_rng(0)
    scores = pd.DataFrame(rng.dirichlet([1, 1, 1], 500), columns=["cat", "dog", "fox"])
    finder = SubgroupDiscovery(max_overlap=1, alpha=None, layout="matrix").fit(scores, scores.cat * scores.dog)
    assert sorted(finder.subgroups_.subgroup) == ["cat", "dog"]


def test_a_series_of_targets_follows_the_ids():
    sales = pd.DataFrame({"order": [2, 2, 1], "goods": ["caviar", "tea", "tea"], "paid": [50, 40, 1]})
    orders = Transactions.from_long(sales, transaction="order", item="goods")
    found = SubgroupDiscovery(alpha=None).fit(orders, sales.groupby("order").paid.sum()).subgroups_
    assert (found.subgroup.tolist(), found.mean.tolist()) == (["caviar"], [90])


def test_whole_weights_that_are_rows_repeat_them():
    X, left = customers(1500)
    weights = np.random.default_rng(0).integers(0, 4, 1500)
    weighted = SubgroupDiscovery(weights_are_rows=True).fit(X, left, weights).subgroups_
    repeated = SubgroupDiscovery().fit(X.loc[X.index.repeat(weights)], left.repeat(weights)).subgroups_
    assert len(weighted)
    pd.testing.assert_frame_equal(weighted.to_pandas(), repeated.to_pandas())


def test_a_search_over_a_pipeline():
    X, left = customers(8000)
    pipeline = make_pipeline(SubgroupDiscovery(top_k=1), LogisticRegression())
    search = GridSearchCV(pipeline, {"subgroupdiscovery__max_len": [1, 3]}, scoring="neg_log_loss", cv=2).fit(X, left)
    assert search.best_params_ == {"subgroupdiscovery__max_len": 3}
    frame = clone(pipeline[0].set_output(transform="pandas")).fit_transform(X[::-1], left[::-1])
    assert "town = c" in frame.columns[0] and frame.index[0] == 7999


@parametrize_with_checks([SubgroupDiscovery(alpha=None, weights_are_rows=True)])
def test_common_checks(estimator, check):
    check(estimator)


def test_the_command_has_the_same_defaults():
    assert SubgroupDiscovery().get_params() == {field.name: field.default for field in fields(SubgroupMiner)}


@pytest.mark.parametrize(
    ("options", "y", "message"),
    [
        ({}, [1, 1, 1], "1 in every row"),
        ({}, [1, np.nan, 0], "missing .* in 1 of the rows"),
        ({}, pd.array([True, None, False]), "missing"),
        ({}, None, "target y is None"),
        ({}, ["no", "yes", "no"], "holds 'no'"),
        ({}, [1, np.inf, 0], "finite numbers"),
        ({}, [1, 0], "each of the 3"),
        ({"size_exponent": 0}, [1, 0, 0], "size_exponent is 0"),
        ({"direction": "up"}, [1, 0, 0], "'high', 'low'"),
        ({"layout": "wide"}, [1, 0, 0], "layout is 'wide'"),
    ],
    ids=str,
)
def test_bad_input_is_named(options, y, message):
    with pytest.raises(ValueError, match=message):
        SubgroupDiscovery(**options).fit(pd.DataFrame({"town": list("aab")}), y)


def test_a_table_on_spark_gives_what_it_gives_here(spark):
    X, left = customers(12_000)
    X = X.rename(columns={"spent": "spent.total"}).assign(age=X.age.where(X.index % 50 > 0))
    y = left + np.random.default_rng(0).random(12_000)
    visits = np.arange(12_000) % 3
    frame = spark.createDataFrame(X.assign(left=y, visits=visits)).coalesce(2)
    there = SubgroupDiscovery(top_k=2, max_len=2).fit(frame, "left", "visits")
    here = SubgroupDiscovery(top_k=2, max_len=2).fit(X, y, visits)
    assert len(here.subgroups_)
    pd.testing.assert_frame_equal(there.subgroups_.to_pandas(), here.subgroups_.to_pandas())
    assert (there.transform(X) != here.transform(X)).nnz == 0


def test_baskets_and_bad_targets_on_spark(spark):
    rows = [({"flu": 0.9, "fever": 0.5}, True, "a"), ({"flu": 0.2}, False, "b"), ({"cough": 1.0}, None, "c")]
    frame = spark.createDataFrame(rows, "findings map<string, double>, ill boolean, name string").coalesce(1)
    found = SubgroupDiscovery(alpha=None, max_len=1).fit(frame.dropna(), "ill").subgroups_
    assert dict(zip(found.subgroup, found.mean, strict=True)) == pytest.approx({"fever": 1, "flu": 0.9 / 1.1})
    for y, message in [("ill", "missing"), ("name", "of the type string"), ("sick", "names a column")]:
        with pytest.raises(ValueError, match=message):
            SubgroupDiscovery().fit(frame, y)


def test_the_unit_of_the_weights_changes_no_finding():
    rng = np.random.default_rng(0)
    X = rng.integers(18, 90, (1500, 2))
    y = rng.random(1500) < np.where(X[:, 0] > 50, 0.6, 0.1)
    euros = rng.lognormal(0, 0.5, 1500)
    in_euros, in_cents = (SubgroupDiscovery(alpha=None).fit(X, y, euros * unit).subgroups_ for unit in (1, 100))
    assert in_euros.subgroup.tolist() == in_cents.subgroup.tolist()
