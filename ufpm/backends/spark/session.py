"""The session to use when the user passes none, and what a session tells of its cluster."""

import atexit
import os
import re
import shutil
import sys
import tempfile
from typing import Any

import pyspark
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

OLDEST_SPARK = (3, 5)

_MORE_THAN_ANY_CLUSTERS_CORES = 2**16


def check_version(version: str) -> None:
    major, minor = map(int, re.findall(r"\d+", version)[:2])
    if (major, minor) < OLDEST_SPARK:
        raise RuntimeError(f"ufpm needs Spark {OLDEST_SPARK[0]}.{OLDEST_SPARK[1]} or later, but this is {version}.")


def default_session() -> SparkSession:
    """The active session, else a local one on loopback, which stays up for later fits until Python exits."""
    check_version(pyspark.__version__)
    try:
        return SparkSession.active()
    except PySparkException:
        pass
    if "PYSPARK_GATEWAY_PORT" in os.environ or "SPARK_REMOTE" in os.environ:  # spark-submit or Connect has chosen
        return SparkSession.builder.getOrCreate()
    _check_java()
    scratch = tempfile.mkdtemp(prefix="ufpm-spark-")
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    settings: dict[str, Any] = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": "4g",
        "spark.local.dir": scratch,
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
    }
    return SparkSession.builder.master("local[*]").appName("ufpm").config(map=settings).getOrCreate()


def _check_java() -> None:
    home = os.environ.get("JAVA_HOME")
    folder = os.path.join(home, "bin") if home else None
    if not shutil.which("java", path=folder):
        raise RuntimeError("Spark needs Java 17 or later. Install it, and set JAVA_HOME if it is not on the PATH.")


def context_of(session: SparkSession) -> Any:
    """The SparkContext, or None over Connect."""
    try:
        return session.sparkContext
    except (AttributeError, NotImplementedError):  # the second is Spark 3.5's
        return None


def count_slots(session: SparkSession) -> int:
    """How many tasks the executors that are up can run at once."""
    cores_per_task = float(_setting(session, "spark.task.cpus") or 1)
    return max(int(_count_cores(session) / cores_per_task), 1)


def _count_cores(session: SparkSession) -> int:
    if context := context_of(session):
        return context.defaultParallelism
    # Spark Connect has no context, but a range has one partition for each core.
    numbers = session.range(_MORE_THAN_ANY_CLUSTERS_CORES).selectExpr("id", "spark_partition_id() AS partition")
    [last] = numbers.where(f"id = {_MORE_THAN_ANY_CLUSTERS_CORES - 1}").collect()
    return last.partition + 1


def grows_on_demand(session: SparkSession) -> bool:
    return _setting(session, "spark.dynamicAllocation.enabled").lower() == "true"


def is_one_process(session: SparkSession) -> bool:
    return bool(re.fullmatch(r"local(\[.*])?", _setting(session, "spark.master")))


def shares_files(session: SparkSession) -> bool:
    """Whether the executors see this machine's files. Over Connect, the master is the server's, and says nothing."""
    return context_of(session) is not None and _setting(session, "spark.master").startswith("local")


def _setting(session: SparkSession, name: str) -> str:
    try:
        return session.conf.get(name, None) or ""
    except PySparkException:  # a managed server may keep its settings to itself
        return ""
