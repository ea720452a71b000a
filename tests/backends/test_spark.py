"""Spark with two executors, each a process of its own."""

import gzip
import sys
from pathlib import Path

import faults
import pytest
from oracle import make_baskets

from ufpm import FPGrowth, TooManyItemsetsError, UApriori, UFGrowth, UFPGrowth
from ufpm.backends import SparkBackend
from ufpm.backends.spark import rows
from ufpm.datasets import make_quest
from ufpm.testing import BackendConformance, assert_as_serial


@pytest.fixture(scope="module")
def spark(java):
    from pyspark.sql import SparkSession

    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
        "spark.sql.files.maxPartitionBytes": "200k",  # so that small files have several splits
        "spark.executorEnv.PYTHONPATH": str(Path(__file__).parents[1]),
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in (java | {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}).items():
            patch.setenv(name, value)
        session = SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings).getOrCreate()
    yield session
    session.stop()


@pytest.fixture
def backend(spark):
    yield SparkBackend(spark)
    assert spark._jsparkSession.sharedState().cacheManager().isEmpty()


class TestSpark(BackendConformance):
    pass


def test_a_data_frame_is_evaluated_once(spark, backend):
    baskets, seen = make_baskets(3, uncertain=True, n_items=5), spark.sparkContext.accumulator(0)

    def counted(batches):
        for batch in batches:
            seen.add(len(batch))
            yield batch

    rows = [(row, {item: float(p) for item, p in basket.items()}) for row, basket in enumerate(baskets)]
    frame = spark.createDataFrame(rows, "id int, items map<int,double>")
    assert_as_serial(UApriori(min_count=1, max_len=3), frame.mapInArrow(counted, frame.schema), "spark", local=baskets)
    assert seen.value == len(baskets)


def test_arrays_with_nulls_repeats_and_empty_partitions(spark, backend):
    baskets = [["a", None, "b", "a"], None, [], ["b"]]
    frame = spark.createDataFrame([(basket,) for basket in baskets], "items array<string>").repartition(7)
    assert_as_serial(FPGrowth(min_count=1), frame, backend, local=[basket or [] for basket in baskets])


def test_bad_data_frames(spark, backend):
    with pytest.raises(ValueError, match="one column of arrays or maps"):
        FPGrowth(backend=backend).fit(spark.range(3))
    with pytest.raises(ValueError, match=r"row 2: .*'b' is 1\.5"):
        UFGrowth(backend=backend).fit(spark.createDataFrame([({"a": 0.5},), ({},), ({"b": 1.5},)]))
    with pytest.raises(ValueError, match="no transactions"):
        UFGrowth(backend=backend).fit(spark.createDataFrame([], "items array<int>"))
    with pytest.raises(TypeError, match='backend="spark"'):
        UFGrowth(backend="serial").fit(spark.createDataFrame([], "items array<int>"))


def test_urls(spark, backend, tmp_path):
    text, parquet = tmp_path / "some text", tmp_path / "parquet"
    text.mkdir()
    (text / "a [1].txt").write_text("# short\na:0.5\n")
    (text / "b.txt").write_text("a:0.5 b:0.25\nb:1\n" * 20_000)
    assert_as_serial(UFPGrowth(n_samples=2, random_state=0), f"file://{text}", backend, local=text)
    spark.createDataFrame([([1, 2],), ([2],)]).write.parquet(str(parquet))
    assert_as_serial(FPGrowth(), f"file://{parquet}", backend, local=parquet)
    with pytest.raises(FileNotFoundError, match="missing"):
        FPGrowth(backend=backend).fit(f"file://{tmp_path}/missing")


def test_a_cut_off_file_is_an_error(backend, tmp_path):
    whole = gzip.compress("".join(f"{row} {row % 7}\n" for row in range(400_000)).encode())
    (tmp_path / "cut.gz").write_bytes(whole[:-1000])
    with pytest.raises(ValueError, match=r"cut\.gz"):
        FPGrowth(backend=backend).fit(tmp_path / "cut.gz")


def test_large_results_come_in_pieces_and_are_counted_as_they_come(backend, monkeypatch):
    monkeypatch.setattr("ufpm.backends.spark.engine.BYTES_PER_FETCH", 10_000)
    X = make_quest(2000, n_items=50, random_state=0)
    n_itemsets = len(assert_as_serial(FPGrowth(min_count=10), X, backend).itemsets_)
    with pytest.raises(TooManyItemsetsError):
        FPGrowth(min_count=10, max_itemsets=n_itemsets - 1, backend=backend).fit(X)


def test_another_version_on_the_workers(backend, monkeypatch):
    monkeypatch.setattr("ufpm.__version__", "99")
    with pytest.raises(ImportError, match=r"^A Spark worker needs ufpm 99, but has version .*archives\.$"):
        FPGrowth(backend=backend).fit([["a"]])


def test_an_executor_dies_in_mid_growth(spark, backend, tmp_path):
    X = make_quest(3000, n_items=50, random_state=0)
    frame = spark.createDataFrame([(list(basket),) for basket in X], "items array<int>")
    faulty = faults.Faulty(backend, faults.kill_the_executor, str(tmp_path / "struck"), round=2)
    assert_as_serial(FPGrowth(min_count=5, task_budget=200_000), frame, faulty, local=X)
    assert (tmp_path / "struck").exists()


def test_large_blocks_survive_being_cut_into_rows_and_shuffled():
    blocks = [(0, b"a" * 10 + b"b" * 15), (1, b"c")]
    pieces = [*rows.to_rows(blocks, 0, 10), *rows.to_rows(blocks, 1, 4)]
    assert sorted(rows.to_payloads(pieces[::2] + pieces[1::2])) == sorted(payload for _, payload in blocks * 2)
