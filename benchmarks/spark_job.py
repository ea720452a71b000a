"""A whole Spark job beside MLlib: fit, write the rules, and predict for every row. Only the import differs."""

import tempfile
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any

import ufpm
from benchmarks.suite import Suite, best_time

MIN_CONFIDENCE = 0.5


def _cases(suite: Suite) -> Iterator[tuple[str, ufpm.Transactions, float]]:
    """The name, the baskets and the least support."""
    if suite.data is None:
        yield "quest-sparse", ufpm.datasets.make_quest(suite.rows(200_000), random_state=0), suite.quest_support
        return
    yield "retail", ufpm.read_transactions(suite.data / "retail.dat*"), 0.0005
    sales = ufpm.read_transactions(suite.data / "online-retail.parquet", transaction="InvoiceNo", item="StockCode")
    yield "online-retail", sales, 0.01


def _job(estimator: Any, baskets: Any) -> tuple[int, int]:
    """Returns the numbers of rules and of predicted items."""
    with tempfile.TemporaryDirectory() as folder:
        model = estimator.fit(baskets)
        model.associationRules.write.parquet(f"{folder}/rules")
        [(n_predicted,)] = model.transform(baskets).selectExpr("sum(size(prediction))").collect()
        return baskets.sparkSession.read.parquet(f"{folder}/rules").count(), n_predicted


def spark_job(suite: Suite) -> None:
    if not suite.uses_clusters or not find_spec("pyspark"):
        print("skipped, since it needs Spark")
        return
    from pyspark.ml import fpm

    from ufpm import spark
    from ufpm.backends.spark.session import default_session

    session = default_session()
    rows = []
    for name, transactions, support in _cases(suite):
        baskets = session.createDataFrame([(list(basket),) for basket in transactions], ["items"]).repartition(4)
        baskets.cache().count()
        settings = {"minSupport": support, "minConfidence": MIN_CONFIDENCE}
        ours, answer = best_time(partial(_job, spark.FPGrowth(**settings), baskets), 3, suite.limit)
        theirs, their_answer = best_time(partial(_job, fpm.FPGrowth(**settings), baskets), 2, suite.limit / 2)
        if answer != their_answer:
            raise AssertionError(f"MLlib has {their_answer} rules and predictions, and ufpm {answer}")
        n_rules, _ = answer
        times = {"ufpm": ours, "MLlib": theirs, "MLlib / ufpm": theirs / ours}
        rows.append({"data": name, "support": support, "rules": n_rules} | times)
        baskets.unpersist()
    session.stop()
    suite.table("spark-job", rows)
