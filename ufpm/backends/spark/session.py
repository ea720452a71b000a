"""The session to use when the user passes none."""

import atexit
import os
import shutil
import sys
import tempfile

from pyspark.errors import PySparkRuntimeError
from pyspark.sql import SparkSession


def default_session() -> SparkSession:
    """The active session, else a local one on loopback, which stays up for later fits until Python exits."""
    try:
        return SparkSession.active()
    except PySparkRuntimeError:
        pass
    if "PYSPARK_GATEWAY_PORT" in os.environ or "SPARK_REMOTE" in os.environ:  # spark-submit or Connect has chosen
        return SparkSession.builder.getOrCreate()
    if not shutil.which("java", path=os.path.join(home, "bin") if (home := os.environ.get("JAVA_HOME")) else None):
        raise RuntimeError("Spark needs Java 17 or later. Install it, and set JAVA_HOME if it is not on the PATH.")

    scratch = tempfile.mkdtemp(prefix="ufpm-spark-")
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": "4g",
        "spark.local.dir": scratch,
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
    }
    return SparkSession.builder.master("local[*]").appName("ufpm").config(map=dict(settings)).getOrCreate()
