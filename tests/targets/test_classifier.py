"""RuleClassifier."""

import numpy as np
import pandas as pd
import pytest
from engines import Remote
from scipy import special
from sklearn.datasets import load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from ufpm import RuleClassifier, SubgroupDiscovery, TableEncoder
from ufpm.results.wording import number
from ufpm.targets import boosting, logistic


def patients(n_rows=6000, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"age": rng.integers(18, 90, n_rows), "ward": rng.choice(list("abc"), n_rows)})
    X = X.assign(smoker=rng.random(n_rows) < 0.4, weight=rng.normal(75, 12, n_rows))
    scores = -1 + 3 * ((X.age > 60) & X.smoker) - 2 * (X.ward == "b")
    return X, rng.random(n_rows) < special.expit(scores)


@parametrize_with_checks([RuleClassifier(backend="serial")])
def test_common_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("most_rows", [30_000, 3000])
def test_planted_rules_are_recovered_and_come_first(most_rows, monkeypatch):
    monkeypatch.setattr(boosting, "MOST_ROWS_TO_CHOOSE_BY", most_rows)
    rules = RuleClassifier().fit(*patients()).rules_
    assert rules.rule[:2].tolist() == ["age > 60 and smoker = True", "ward = b"]
    assert rules.coefficient[:2] == pytest.approx([3, -2], abs=0.4)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_model_is_the_logistic_regression_on_its_rules(n_classes):
    X, ill = patients(1500)
    y = np.array(["a", "b", "c", "d"])[ill + (n_classes - 2) * (X.weight > 80)]
    weights = np.arange(1500) % 3 + 1
    model = RuleClassifier(max_rules=5).fit(X, y, weights)
    features = model.transform(X).toarray()
    right = LogisticRegression(tol=1e-10, max_iter=1000).fit(features, y, weights / logistic.RIDGE)

    table = model.rules_.to_pandas()
    assert 2 <= len(table) <= 5 and table.support.tolist() == pytest.approx(weights @ features / weights.sum())
    assert model.predict_proba(X) == pytest.approx(right.predict_proba(features), abs=1e-4)
    scores = features @ table.filter(like="coefficient").to_numpy() + model.intercept_
    assert model.decision_function(X) == pytest.approx(scores.squeeze())


def test_every_backend_gives_the_same_model():
    X, ill = patients(800)
    here, there = (RuleClassifier(4, backend=backend).fit(X, ill).rules_ for backend in ("serial", Remote(3)))
    pd.testing.assert_frame_equal(here.to_pandas(), there.to_pandas())


def test_a_pattern_that_no_single_condition_shows():
    X = np.random.default_rng(0).choice(["x", "o"], (1000, 8))
    y = (X[:, 1] == "x") ^ (X[:, 4] == "x") ^ (X[:, 6] == "x")
    assert RuleClassifier().fit(X[:500], y[:500]).score(X[500:], y[500:]) == 1


def test_uncertain_baskets():
    rng = np.random.default_rng(0)
    chances = rng.beta(0.3, 0.3, (2000, 4))
    held = rng.random((2000, 4)) < chances
    visits = [dict(zip("abcd", row, strict=True)) for row in chances.tolist()]
    model = RuleClassifier(max_rules=1).fit(visits, held[:, 0] & held[:, 2])
    assert set(model.rules_.rule[0].split(" and ")) == {"a", "c"}
    assert model.transform([{"a": 0.5, "c": 0.4, "new": 1}]).toarray() == pytest.approx(0.2)


def test_several_classes_of_real_data():
    assert cross_val_score(RuleClassifier(), *load_wine(return_X_y=True), cv=3, scoring="roc_auc_ovr").mean() > 0.95


def test_a_model_without_rules_predicts_the_shares_of_the_classes():
    model = RuleClassifier().fit([["tea"]] * 8, list("aaaabbbc"))
    assert len(model.rules_) == 0
    assert model.predict_proba([["jam"]]) == pytest.approx(np.array([[4, 3, 1]]) / 8)


@pytest.mark.parametrize(("y", "message"), [(["a", "a"], "one class"), (["a", None], "missing"), ([0.5, 1], "Unknown")])
def test_bad_targets_are_named(y, message):
    with pytest.raises(ValueError, match=message):
        RuleClassifier().fit([["tea"], ["jam"]], y)


@pytest.mark.parametrize(("fitted", "later"), [(bool, int), (bool, float), (int, bool)])
def test_truth_values_may_come_back_as_numbers(fitted, later):
    X, ill = patients(1000)
    X = X.astype({"smoker": fitted})
    model = RuleClassifier(2).fit(X, ill)
    assert any("smoker" in rule for rule in model.rules_.rule)
    assert model.predict_proba(X.astype({"smoker": later})) == pytest.approx(model.predict_proba(X))


def test_columns_called_x0_and_x1_are_matched_by_name():
    X = pd.DataFrame(np.random.default_rng(0).random((200, 2)), columns=["x0", "x1"])
    assert RuleClassifier(1).fit(X, X.x0 > 0.5).score(X[["x1", "x0"]], X.x0 > 0.5) > 0.95


@pytest.mark.parametrize("estimator", [RuleClassifier(1), SubgroupDiscovery(1), TableEncoder()], ids=str)
def test_a_series_in_another_order_than_the_table_is_refused(estimator):
    X, ill = patients(200)
    with pytest.raises(ValueError, match=r"y\.loc\[X\.index\]"):
        estimator.fit(X.sort_values("age"), ill)
    with pytest.raises(ValueError, match="sample_weight has the index of X"):
        estimator.fit(X, ill, X.weight.sort_values())
    with pytest.raises(ValueError, match="Only for a Spark DataFrame"):
        estimator.fit(X, "smoker")


@pytest.mark.parametrize(("target", "words"), [("smoker", "the log-odds of True"), ("ward", "the score of c")])
def test_the_page_explains_each_coefficient_and_gives_its_intercept(target, words, tmp_path):
    X, _ = patients(200)
    model = RuleClassifier(2).fit(X, X[target])
    model.rules_.to_html(tmp_path / "rules.html")
    meaning = f"{words} where it applies. With no rule, that is {number(model.intercept_[-1])}."
    assert meaning in (tmp_path / "rules.html").read_text("utf-8")
