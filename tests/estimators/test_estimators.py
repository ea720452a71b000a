"""The miners as scikit-learn estimators."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from oracle import make_baskets
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import estimator_checks

from ufpm import FPGrowth, StreamMiner, UApriori, UFGrowth, UFPGrowth, read_transactions
from ufpm.core import limits

BASKETS = [["tea", "jam"], ["tea"], ["jam", "tea", "egg"], []]
TABLE = pd.DataFrame(
    {item: [item in basket for basket in BASKETS] for item in ["egg", "jam", "tea"]}, index=list("wxyz")
)


# The common checks that the real classes cannot pass. These fit numbers above 1, which are no probabilities:
FEED_NUMBERS_ABOVE_ONE = """
    all_zero_sample_weights_error dict_unchanged dont_overwrite_parameters estimators_dtypes
    estimators_fit_returns_self estimators_overwrite_params estimators_pickle f_contiguous_array_estimator
    fit2d_1feature fit2d_1sample fit2d_predict1d fit_check_is_fitted fit_idempotent methods_sample_order_invariance
    methods_subset_invariance n_features_in n_features_in_after_fitting pipeline_consistency
    positive_only_tag_during_fit readonly_memmap_input sample_weights_not_an_array sample_weights_not_overwritten
    sample_weights_pandas_series sample_weights_shape transformer_data_not_an_array transformer_general
    transformer_preserve_dtypes
"""
# These fit fractions, which FPGrowth refuses too:
FEED_FRACTIONS = """
    dtype_object estimator_sparse_array estimator_sparse_matrix estimator_sparse_tag estimators_nan_inf
    fit_score_takes_y sample_weight_equivalence_on_dense_data sample_weight_equivalence_on_sparse_data
    sample_weights_list
"""


class Squashing:
    """Turns any numbers into probabilities, so that the checks above can run on a subclass."""

    def squash(self, X):
        if sparse.issparse(X):
            X = X.tocsr().astype(float)
            X.data = self.squash(X.data)
            return X
        cells = np.asarray(X)
        if cells.dtype.kind not in "fiuO":
            return X
        cells = cells.astype(float)
        squashed = cells > 1 if isinstance(self, FPGrowth) else 1 - np.exp(-abs(cells))
        squashed = np.where(np.isfinite(cells) & (cells >= 0), squashed, cells)
        return pd.DataFrame(squashed, X.index, X.columns) if isinstance(X, pd.DataFrame) else squashed

    def fit(self, X, y=None, sample_weight=None):
        return super().fit(X if hasattr(X, "n_columns") else self.squash(X), sample_weight=sample_weight)

    def transform(self, X):
        return super().transform(self.squash(X))

    def fit_transform(self, X, y=None, sample_weight=None):
        return super().fit_transform(self.squash(X), sample_weight=sample_weight)


class SquashingFPGrowth(Squashing, FPGrowth): ...


class SquashingUFGrowth(Squashing, UFGrowth): ...


class SquashingUApriori(Squashing, UApriori): ...


class SquashingUFPGrowth(Squashing, UFPGrowth): ...


CHECKED = [SquashingFPGrowth(), SquashingUFGrowth(), SquashingUApriori(), SquashingUFPGrowth(random_state=0)]


def expected_failures(miner):
    if not isinstance(miner, UFPGrowth):
        return {}
    reason = "these checks shuffle the rows, and a row's samples depend on its place"
    return {f"check_sample_weight_equivalence_on_{form}_data": reason for form in ("dense", "sparse")}


@estimator_checks.parametrize_with_checks(CHECKED, expected_failed_checks=expected_failures)
def test_common_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("miner", [FPGrowth(), UFGrowth(), UApriori(), UFPGrowth(random_state=0)], ids=repr)
def test_the_real_classes_pass_every_check_whose_data_they_take(miner):
    refused = FEED_NUMBERS_ABOVE_ONE + (FEED_FRACTIONS if isinstance(miner, FPGrowth) else "")
    cannot_pass = {f"check_{name}" for name in refused.split()} | expected_failures(miner).keys()
    results = estimator_checks.check_estimator(miner, on_fail=None)
    assert {result["check_name"] for result in results if result["status"] == "failed"} <= cannot_pass


@pytest.mark.parametrize("miner", CHECKED, ids=repr)
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_set_output_transform,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_global_output_transform_pandas,
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
    ],
)
def test_output_checks(miner, check):
    check(type(miner).__name__, clone(miner).set_params(sparse_output=False))


@pytest.mark.parametrize("seed", range(10))
def test_transform_is_the_product_of_probabilities(seed):
    train, test = make_baskets(seed, True), make_baskets(seed + 50, True, n_items=10)
    miner = UFGrowth(min_count=1, kind=["all", "closed"][seed % 2], min_len=seed % 3 + 1).fit(train)
    expected = [[np.prod([basket.get(item, 0) for item in itemset]) for itemset in miner.itemsets_] for basket in test]
    assert miner.transform(test).toarray() == pytest.approx(np.array(expected))
    assert miner.transform(train).sum(axis=0) == pytest.approx(miner.itemsets_.count)


def test_transform_matches_by_label_whichever_form_was_fitted(tmp_path):
    expected = FPGrowth(min_count=2).fit_transform(iter(BASKETS)).toarray()
    assert expected.tolist() == [[1, 1, 1], [1, 0, 0], [1, 1, 1], [0, 0, 0]]
    for fitted in (BASKETS, TABLE):
        miner = FPGrowth(min_count=2, sparse_output=False).fit(fitted)
        for X in ([[*basket, "new"] for basket in BASKETS], TABLE[["tea", "jam"]].assign(new=True)):
            assert (miner.transform(X) == expected).all()
    assert (miner.transform(TABLE.to_numpy()) == expected).all()
    assert (FPGrowth(min_count=2).fit(TABLE.to_numpy()).transform(TABLE) == expected).all()
    with pytest.raises(ValueError, match="without labels"):
        FPGrowth().fit(BASKETS).transform(TABLE.to_numpy())
    with pytest.raises(ValueError, match="without labels"):
        miner.itemsets_.rules().recommend(TABLE.to_numpy())


def test_transform_matches_a_file_of_integers_with_one_of_text(tmp_path):
    (tmp_path / "train.txt").write_text("7 x9\n7\n")
    (tmp_path / "test.txt").write_text("7\n8\n")
    miner = FPGrowth(min_count=1).fit(tmp_path / "train.txt")
    for X in (tmp_path / "test.txt", read_transactions(tmp_path / "test.txt", sep=" ")):
        assert miner.transform(X).sum() == 1
        assert miner.itemsets_.rules().recommend(X) == [["x9"], []]


def test_data_frames_out():
    frame = clone(FPGrowth(min_count=2).set_output(transform="pandas")).fit_transform(TABLE)
    assert (list(frame.columns), list(frame.index)) == (["tea", "jam", "tea & jam"], list("wxyz"))
    with sklearn.config_context(transform_output="polars"):
        assert isinstance(FPGrowth().fit_transform(BASKETS), pl.DataFrame)


def test_feature_names_are_distinct():
    names = FPGrowth().fit([[1, "1"], ["a", "b"], ["a & b"]]).get_feature_names_out()
    assert len(set(names)) == len(names) == 7


def test_a_search_over_a_pipeline_of_baskets():
    baskets = [[item for item in "abc" if np.random.default_rng([row, ord(item)]).random() < 0.5] for row in range(200)]
    y = ["a" in basket and "b" in basket for basket in baskets]
    pipeline = make_pipeline(FPGrowth(), DecisionTreeClassifier(max_depth=1))
    search = GridSearchCV(pipeline, {"fpgrowth__max_len": [1, 2]}).fit(baskets, y)
    assert (search.best_params_, search.best_score_) == ({"fpgrowth__max_len": 2}, 1)
    assert (pickle.loads(pickle.dumps(search)).predict(baskets) == y).all()


@pytest.mark.parametrize("sparse_output", [False, True])
def test_too_many_cells_are_refused(monkeypatch, sparse_output):
    monkeypatch.setattr(limits, "MAX_TRANSFORM_CELLS", 6)
    with pytest.raises(ValueError, match="top_k"):
        FPGrowth(min_count=2, sparse_output=sparse_output).fit_transform(BASKETS)


@pytest.mark.parametrize(
    ("miner", "message"),
    [
        (FPGrowth(min_support=0), "min_support is 0"),
        (FPGrowth(min_support=10), "min_support is 10.*min_count"),
        (FPGrowth(min_support="0.1"), "min_support is '0.1'"),
        (FPGrowth(min_count=float("nan")), "min_count is nan"),
        (FPGrowth(min_support=0.1, min_count=2), "exclude each other"),
        (FPGrowth(min_len=3, max_len=2), "above max_len"),
        (FPGrowth(max_len=2.5), "max_len is 2.5"),
        (FPGrowth(kind="max"), "'maximal'"),
        (FPGrowth(top_k=5, kind="closed"), "needs a threshold"),
        (FPGrowth(n_jobs=0), "n_jobs is 0"),
        (FPGrowth(backend="sprak"), "'spark'"),
        (UFGrowth(top_k=5, min_probability=0.5), "exclude each other"),
        (UFPGrowth(top_k=5), "needs a threshold"),
        (UFPGrowth(epsilon=1), "epsilon is 1"),
    ],
    ids=str,
)
def test_bad_parameters_are_named(miner, message):
    with pytest.raises(ValueError, match=message):
        miner.fit(BASKETS)


def test_a_failed_fit_leaves_the_estimator_unfitted():
    miner = FPGrowth().fit(TABLE)
    with pytest.raises(ValueError, match=r"'b' has the probability 0\.5 in transaction 1\. Use UFGrowth"):
        miner.fit([{"a": 1}, {"a": 1, "b": 0.5}])
    assert vars(miner) == vars(FPGrowth())


def test_the_report_has_every_stage_and_task():
    report = FPGrowth(min_count=1, n_groups=2, task_budget=1).fit(BASKETS).report_
    assert list(report.stages) == ["read", "count", "group", "shard", "grow", "aggregate"]
    assert {task.stage for task in report.tasks} == {"count", "shard", "grow"}
    assert report.n_tasks == 2 + report.n_children > 2 and "children" in repr(report)


@pytest.mark.parametrize("X", [TABLE, pd.Series(BASKETS, TABLE.index)], ids=["frame", "series"])
def test_weights_with_the_index_of_the_rows_in_another_order_are_refused(X):
    weights = pd.Series([1, 2, 3, 4], TABLE.index)
    itemsets = FPGrowth().fit(X, sample_weight=weights).itemsets_
    stream = StreamMiner(FPGrowth())
    for call in (FPGrowth().fit, FPGrowth().fit_transform, stream.partial_fit, stream.fit_transform, itemsets.recount):
        with pytest.raises(ValueError, match="in another order"):
            call(X, sample_weight=weights[::-1])
