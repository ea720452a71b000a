"""ufpm.spark beside MLlib, and beside brute force where MLlib has no counterpart."""

import datetime
import gc
import json
import socket
from pathlib import Path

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


def test_transform_only_adds_a_column(spark, model, sales):
    scored = model.transform(sales)
    assert scored.where(sales.id == 3).select(sales.id).collect() == [(3,)]
    assert model.transform(sales.alias("s")).select("s.id").count() == sales.count()
    waits = model.transform(sales.selectExpr("*", "make_ym_interval(1, id) AS wait"))
    assert waits.where("wait > INTERVAL 1 YEAR").select("prediction").count() == sales.count() - 1


def test_filters_are_pushed_below_transform(spark, model, sales, tmp_path, capsys):
    sales.write.parquet(str(tmp_path / "sales"))
    model.transform(spark.read.parquet(str(tmp_path / "sales"))).where("id = 3").explain("formatted")
    assert "EqualTo(id,3)" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("estimator", "baskets"),
    [
        (FPGrowth, "array(9007199254740993, 2), array(9007199254740993, NULL), array(), NULL"),
        (FPGrowth, "array('a', 'b'), array('a', NULL), array(), NULL"),
        (UFGrowth, "map('a', 1D, 'b', 0.9D), map('a', 0.5D), map(), NULL"),
    ],
)
def test_a_spark_without_arrow_udfs_predicts_the_same(spark, monkeypatch, estimator, baskets):
    frame = spark.sql(f"SELECT explode(array({baskets})) AS items")
    model = estimator(minSupport=0.2, minConfidence=0.4).fit(frame)
    right = model.transform(frame).collect()
    assert right[1].prediction and right[3].prediction == []
    monkeypatch.setattr("ufpm.backends.spark.tasks._has_arrow_udfs", lambda session: False)
    assert model.transform(frame).collect() == right


def test_a_model_is_shipped_once_and_takes_no_room_on_the_drivers_disk(spark, spark_context):
    folder = Path(spark_context._temp_dir)
    before = set(folder.iterdir())
    frame = spark.sql("SELECT sequence(1, 14) AS items")
    model = FPGrowth().fit(frame)
    scored = [model.transform(frame.selectExpr("slice(items, 1, 13) AS items")) for _ in range(2)]
    [file] = set(folder.iterdir()) - before
    assert file.stat().st_size == 0 or spark_context.master == "local[2]"
    del model
    gc.collect()
    assert [each.first().prediction for each in scored] == [[14], [14]]


def test_the_input_is_read_once_and_the_model_keeps_the_report(spark_context, sales):
    seen = spark_context.accumulator(0)

    def counted(batches):
        for batch in batches:
            seen.add(len(batch))
            yield batch

    model = FPGrowth(**SETTINGS).fit(sales.mapInArrow(counted, sales.schema))
    assert seen.value == sales.count()
    assert model.report.n_transactions == sales.where("goods IS NOT NULL").count()
    assert all(task.worker.startswith(f"{socket.gethostname()}:") for task in model.report.tasks)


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
