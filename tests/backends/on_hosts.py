"""The driver of test_spark_hosts.py, on host-1. It runs the checks whose names it reads, and answers each in a line."""

import json
import sys
import traceback
from pathlib import Path

import faults
import pyarrow.parquet as pq
import pytest
from pyspark.sql import SparkSession

import ufpm.spark
from ufpm import FPGrowth, UFGrowth
from ufpm.backends import SparkBackend
from ufpm.datasets import make_quest
from ufpm.mining import data
from ufpm.testing import assert_as_serial

SHARED, ARCHIVE = map(Path, sys.argv[1:])
BASKETS = [list(basket) for basket in make_quest(3000, n_items=50, random_state=0)]
WORKERS = {"host-2", "host-3"}

settings = {
    "spark.archives": f"{ARCHIVE}#ufpm_lib",  # these two are the manual's way to ship ufpm
    "spark.executorEnv.PYTHONPATH": "ufpm_lib",
    "spark.cores.max": "2",
    "spark.driver.host": "host-1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.shuffle.io.maxRetries": "0",  # a killed host does not come back
    "spark.shuffle.io.connectionCreationTimeout": "5s",
    "spark.shuffle.io.connectionTimeout": "20s",
    "spark.locality.wait": "0",
}
spark = SparkSession.builder.master("spark://host-1:7077").config(map=settings).getOrCreate()
spark.sparkContext.addPyFile(faults.__file__)
frame = spark.createDataFrame([(basket,) for basket in BASKETS], "items array<int>")


def hosts_of(report):
    return {task.worker.partition(":")[0] for task in report.tasks}


def a_data_frame_by_rows():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(data, "MOST_LABELS_FOR_DRIVER", 1)
        report = assert_as_serial(FPGrowth(min_count=300, partition="rows"), frame, "spark", local=BASKETS).report_
    assert report.partition == "rows" and "totals" in report.stages
    assert hosts_of(report) and hosts_of(report) <= WORKERS


def a_local_file_by_items():
    Path("/tmp/baskets.txt").write_text("".join(" ".join(map(str, basket)) + "\n" for basket in BASKETS))
    report = assert_as_serial(FPGrowth(min_count=30, n_groups=2), "/tmp/baskets.txt", "spark").report_
    assert report.shuffled_bytes > 0


def children_on_a_shipped_tree():
    X = make_quest(20_000, n_items=50, uncertain=True, random_state=0)
    report = assert_as_serial(UFGrowth(min_count=20, task_budget=2**22), X, "spark").report_
    assert report.shipped_bytes > 2**20 and report.n_children > 0
    assert hosts_of(report) == WORKERS


def an_export():
    miner = FPGrowth(min_count=30, task_budget=2**22)
    with pytest.raises(ValueError, match=r"disk of host-1, and the executors on host-[23].* do not share it"):
        miner.export(frame, "file:/tmp/itemsets")
    assert miner.export(frame, f"file:{SHARED}/itemsets") == pq.read_table(SHARED / "itemsets").num_rows
    rows = pq.read_table(SHARED / "itemsets").to_pylist()
    assert {frozenset(row["itemsets"]): row["count"] for row in rows} == miner.fit(BASKETS).itemsets_.to_dict()


def a_saved_model():
    model = ufpm.spark.FPGrowth(minSupport=0.01, minConfidence=0.3).fit(frame)
    with pytest.raises(ValueError, match="do not share it"):
        model.save("/tmp/model")
    assert not Path("/tmp/model").exists()
    model.save(f"{SHARED}/model")
    predicted = ufpm.spark.FPGrowthModel.load(f"{SHARED}/model").transform(frame).collect()
    right = model.itemsets.rules(0.3, max_consequent_len=1).recommend(BASKETS, k=50)
    assert any(right) and [set(row.prediction) for row in predicted] == list(map(set, right))


def a_killed_host():
    """The test kills the host that the marker names, while its task hangs."""
    faulty = faults.Faulty(SparkBackend(spark), faults.hang, f"{SHARED}/struck")
    assert_as_serial(FPGrowth(min_count=10, n_groups=2, task_budget=2**20), frame, faulty, local=BASKETS)


for line in sys.stdin:
    try:
        globals()[line.strip()]()
        problem = None
    except BaseException:
        problem = traceback.format_exc()
    print(json.dumps(problem), flush=True)
