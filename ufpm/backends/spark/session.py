"""The session to use when the user passes none, and what a session tells of its cluster."""

import atexit
import os
import re
import shlex
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import pyspark
from pyspark.errors import PySparkException
from pyspark.find_spark_home import _find_spark_home
from pyspark.sql import SparkSession

OLDEST_SPARK = (3, 5)

_MORE_THAN_ANY_CLUSTERS_CORES = 2**16
_SECONDS_FOR_EXECUTORS_TO_COME = 30  # the longest that Spark's own scheduler waits for them
_MAY_MERGE_WHEN_CACHED = "spark.sql.optimizer.canChangeCachedPlanOutputPartitioning"
_PROPERTY = re.compile(r"^[ \t]*(spark\.[^\s=:]+)[ \t]*[=:]?[ \t]*(.*?)[ \t\r]*$", re.MULTILINE)


def version_of(text: str) -> tuple[int, int]:
    major, minor = map(int, re.findall(r"\d+", text)[:2])
    return major, minor


def check_version(version: str) -> None:
    if version_of(version) < OLDEST_SPARK:
        raise RuntimeError(f"ufpm needs Spark {OLDEST_SPARK[0]}.{OLDEST_SPARK[1]} or later, but this is {version}.")


def default_session() -> SparkSession:
    """The active session, else a new one, which stays up for later fits until Python exits.

    It goes to the master that the user has configured. Without one, it is local and on loopback.
    """
    check_version(pyspark.__version__)
    try:
        return SparkSession.active()
    except PySparkException:
        pass
    if "PYSPARK_GATEWAY_PORT" in os.environ or "SPARK_REMOTE" in os.environ:  # spark-submit or Connect has chosen
        return SparkSession.builder.getOrCreate()
    _check_java()
    configured = _launch_settings()
    os.environ.setdefault("PYSPARK_PYTHON", configured.get("spark.pyspark.python", sys.executable))
    if configured.get("spark.master"):
        return SparkSession.builder.appName(configured.get("spark.app.name", "ufpm")).getOrCreate()
    scratch = tempfile.mkdtemp(prefix="ufpm-spark-")
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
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


def _launch_settings() -> dict[str, str]:
    """What spark-submit, through which PySpark starts Java, will find in its file of defaults and its arguments."""
    options = []
    for word, following in pairwise([*shlex.split(os.environ.get("PYSPARK_SUBMIT_ARGS", "")), ""]):
        option, is_joined, value = word.partition("=")
        options.append((option, value if is_joined else following))

    folder = os.environ.get("SPARK_CONF_DIR") or os.path.join(_find_spark_home(), "conf")
    file = Path(dict(options).get("--properties-file") or Path(folder, "spark-defaults.conf"))
    settings = dict(_PROPERTY.findall(file.read_text(errors="replace"))) if file.is_file() else {}
    for option, value in options:
        if option in ("--conf", "-c"):
            name, _, setting = value.partition("=")
            settings[name] = setting
        elif option == "--master":
            settings["spark.master"] = value
        elif option == "--name":
            settings["spark.app.name"] = value
    return settings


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
    return max(int(_count_cores(session) / _cores_per_task(session)), 1)


def count_requested_slots(session: SparkSession) -> int:
    """How many tasks the executors that the settings ask for will run at once, or 0 if the settings do not say."""
    master = _setting(session, "spark.master")
    if master.startswith("local") or _grows_on_demand(session):
        return 0
    if master.startswith("spark://"):
        n_cores = int(_setting(session, "spark.cores.max") or 0)
    else:
        n_executors = int(_setting(session, "spark.executor.instances") or 0)
        n_cores = n_executors * int(_setting(session, "spark.executor.cores") or 1)
    return int(n_cores / _cores_per_task(session))


def has_known_size(session: SparkSession) -> bool:
    """Whether the settings, or the executors that are up, tell how large the cluster will be."""
    if _grows_on_demand(session):
        return False
    context = context_of(session)
    if context is None or shares_files(session) or count_requested_slots(session):
        return True
    age = time.time() - context.startTime / 1000
    has_executors = len(context._jsc.sc().statusTracker().getExecutorInfos()) > 1  # the driver is listed too
    return has_executors and age > _SECONDS_FOR_EXECUTORS_TO_COME


def _cores_per_task(session: SparkSession) -> float:
    return float(_setting(session, "spark.task.cpus") or 1)


def _count_cores(session: SparkSession) -> int:
    if context := context_of(session):
        return context.defaultParallelism
    # Spark Connect has no context, but a range has one partition for each core.
    numbers = session.range(_MORE_THAN_ANY_CLUSTERS_CORES).selectExpr("id", "spark_partition_id() AS partition")
    [last] = numbers.where(f"id = {_MORE_THAN_ANY_CLUSTERS_CORES - 1}").collect()
    return last.partition + 1


def _grows_on_demand(session: SparkSession) -> bool:
    return _setting(session, "spark.dynamicAllocation.enabled").lower() == "true"


def is_one_process(session: SparkSession) -> bool:
    return bool(re.fullmatch(r"local(\[.*])?", _setting(session, "spark.master")))


def shares_files(session: SparkSession) -> bool:
    """Whether the executors see this machine's files. Over Connect, the master is the server's, and says nothing."""
    return context_of(session) is not None and _setting(session, "spark.master").startswith("local")


@contextmanager
def merging_small_partitions(session: SparkSession) -> Iterator[None]:
    """Have a query that is cached meanwhile merge the small partitions of its last shuffle, as any other query does.

    Otherwise Spark 4 keeps all 200 of a `groupBy`, and each costs a call of Python and becomes a block of its own.
    """
    with ExitStack() as afterwards:
        if not _setting(session, _MAY_MERGE_WHEN_CACHED):  # or else the user has chosen
            with suppress(PySparkException):  # a managed server may refuse, which costs only time
                session.conf.set(_MAY_MERGE_WHEN_CACHED, "true")
                afterwards.callback(session.conf.unset, _MAY_MERGE_WHEN_CACHED)
        yield


def _setting(session: SparkSession, name: str) -> str:
    try:
        return session.conf.get(name, None) or ""
    except PySparkException:  # a managed server may keep its settings to itself
        return ""
