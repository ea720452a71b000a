"""ufpm.spark beside MLlib, and beside brute force where MLlib has no counterpart."""

import datetime
import json

import pytest
from oracle import make_baskets, mine

pytest.importorskip("pyspark")
from pyspark.ml import Pipeline, PipelineModel, fpm
from pyspark.ml.linalg import Vectors

from ufpm.spark import FPGrowth, FPGrowthModel, UFGrowth, UFGrowthModel

SETTINGS = {"itemsCol": "goods", "minSupport": 0.2, "minConfidence": 0.6}


@pytest.fixture(scope="module")
def sales(spark):
    baskets = [[f"item {item}" for item in basket] for basket in make_baskets(0, uncertain=False, n_items=6)]
    return spark.createDataFrame(list(enumerate([*baskets, None, [], None])), "id int, goods array<string>")


@pytest.fixture(scope="module")
def model(sales):
    return FPGrowth(**SETTINGS).fit(sales)


@pytest.fixture
def mllib(spark, spark_context):
    return fpm.FPGrowth


def itemsets(model):
    return {frozenset(row["items"]): row.freq for row in model.freqItemsets.collect()}


def rules(model):
    rows = model.associationRules.collect()
    measures = ("confidence", "lift", "support")
    return {(frozenset(row.antecedent), *row.consequent, name): row[name] for row in rows for name in measures}


def predictions(model, frame):
    return {row.id: sorted(row.prediction) for row in model.transform(frame).collect()}


def assert_alike(ours, theirs, frame):
    assert itemsets(ours) == itemsets(theirs)
    assert rules(ours) == pytest.approx(rules(theirs))
    expected = predictions(theirs, frame)
    assert any(expected.values())
    assert predictions(ours, frame) == expected
    assert ours.freqItemsets.dtypes == theirs.freqItemsets.dtypes
    assert ours.associationRules.dtypes == theirs.associationRules.dtypes
    assert ours.transform(frame).dtypes == theirs.transform(frame).dtypes


def test_a_rule_at_exactly_the_least_confidence_is_kept(spark):
    # As a ratio of supports, 0.6 / 0.8, this confidence is just below 0.75.
    frame = spark.createDataFrame([([1, 2],)] * 3 + [([2],), ([],)], "items array<int>")
    found = rules(FPGrowth(minConfidence=0.75).fit(frame))
    assert found[frozenset([2]), 1, "confidence"] == pytest.approx(0.75)


def test_the_results_are_mllibs(mllib, model, sales):
    theirs = mllib(**SETTINGS).fit(sales)
    assert_alike(model, theirs, sales)
    stricter = model.copy().setMinConfidence(1.0)
    assert rules(stricter) == pytest.approx(rules(mllib(**SETTINGS).setMinConfidence(1.0).fit(sales)))
    assert len(rules(stricter)) < len(rules(model))


def test_the_parameters_are_mllibs(mllib):
    def defaults(estimator):
        return {param.name: value for param, value in estimator.extractParamMap().items()}

    def members(kind):
        return {name for name in dir(kind) if not name.startswith("_")}

    assert defaults(FPGrowth()) == defaults(mllib())
    assert members(FPGrowth) >= members(mllib)
    assert members(FPGrowthModel) >= members(fpm.FPGrowthModel)
    with pytest.raises((TypeError, ValueError), match=r"minSupport is 3\.0"):
        FPGrowth(minSupport=3)


def test_the_threshold_is_rounded_as_in_mllib(spark):
    frame = spark.range(100).selectExpr("filter(array(7, 8), n -> id < n) AS items")
    assert itemsets(FPGrowth(minSupport=0.07).fit(frame)) == {frozenset([8]): 8}


def test_items_of_any_type(mllib, spark, tmp_path):
    early = (0.5, datetime.datetime(2020, 1, 1, microsecond=1))
    late = (0.5, datetime.datetime(2020, 1, 1, microsecond=2))
    baskets = [(0, [early, late]), (1, [early, late]), (2, [early])]
    frame = spark.createDataFrame(baskets, "id int, items array<struct<size: double, sold: timestamp>>")
    FPGrowth(minConfidence=0.5).fit(frame).save(str(tmp_path / "model"))
    assert_alike(FPGrowthModel.load(str(tmp_path / "model")), mllib(minConfidence=0.5).fit(frame), frame)


def test_other_columns_pass_through(spark, model):
    columns = ["a.b", "features", "goods"]
    frame = spark.createDataFrame([(1, Vectors.sparse(9, {3: 1.0}), ["new"])], columns)
    scored = model.transform(frame.withMetadata("features", {"note": "kept"}))
    assert scored.columns == [*columns, "prediction"]
    assert scored.schema["features"].metadata == {"note": "kept"}
    assert scored.collect() == [(*frame.first(), [])]
    with pytest.raises(ValueError, match="'prediction' exists already"):
        model.transform(scored)
    with pytest.raises(ValueError, match=r"'a\.b' must be of type array"):
        FPGrowth(itemsCol="a.b").fit(frame)


def test_no_baskets(sales):
    model = FPGrowth(**SETTINGS).fit(sales.where("goods IS NULL"))
    assert itemsets(model) == rules(model) == {}
    assert not any(predictions(model, sales).values())


def test_a_pipeline_is_saved_and_loaded(model, sales, tmp_path):
    Pipeline(stages=[FPGrowth(**SETTINGS)]).save(str(tmp_path / "pipeline"))
    Pipeline.load(str(tmp_path / "pipeline")).fit(sales).save(str(tmp_path / "model"))
    [loaded] = PipelineModel.load(str(tmp_path / "model")).stages
    assert_alike(loaded, model, sales)


def test_loading_the_wrong_thing(model, tmp_path):
    path = tmp_path / "model"
    model.save(str(path))
    with pytest.raises(ValueError, match=r"holds a .*FPGrowthModel"):
        UFGrowthModel.load(str(path))
    [metadata] = path.glob("metadata/part-*")
    about = json.loads(metadata.read_text())
    about["ufpm"]["version"] += 1
    metadata.write_text(json.dumps(about))
    for checksum in path.glob("metadata/.*.crc"):
        checksum.unlink()
    with pytest.raises(ValueError, match="Upgrade"):
        FPGrowthModel.load(str(path))


def test_uncertain_baskets(spark):
    baskets = make_baskets(0, uncertain=True, n_items=5)
    rows = [({item: float(p) for item, p in basket.items()},) for basket in baskets]
    frame = spark.createDataFrame([*rows, (None,)], "items map<int,double>")
    model = UFGrowth(minSupport=0.05, minConfidence=0.1, maxLen=2, numPartitions=3).fit(frame)
    counts = mine(baskets, 0.05 * len(baskets), max_len=2)
    assert model.freqItemsets.dtypes == [("items", "array<int>"), ("freq", "double")]
    assert itemsets(model) == pytest.approx(counts)

    def confidence(item):
        return counts.get(frozenset([0, item]), 0) / counts[frozenset([0])]

    expected = sorted((item for item in range(1, 5) if confidence(item) >= 0.1), key=confidence, reverse=True)
    [row] = model.transform(spark.sql("SELECT map(0, 1D) AS items")).collect()
    assert len(expected) > 1 and row.prediction == expected
