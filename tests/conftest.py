import os
import shutil
import sys
import tarfile
import venv
from importlib.util import find_spec
from pathlib import Path

import matplotlib
import pytest

import ufpm
from ufpm import _kernels

matplotlib.use("agg")
pytest.register_assert_rewrite("oracle", "ufpm.testing")


def pytest_collection_modifyitems(items):
    for item in items:
        if {"java", "hadoop_home"} & set(item.fixturenames) or "clusters.md" in item.name:
            item.add_marker(pytest.mark.cluster)


def require(available, what):
    if not available:
        (pytest.fail if os.environ.get("UFPM_REQUIRE_CLUSTERS") else pytest.skip)(f"needs {what}")


@pytest.fixture(params=_kernels.simd_paths())
def simd_path(request):
    before = _kernels.simd_path()
    _kernels.use_simd_path(request.param)
    yield request.param
    _kernels.use_simd_path(before)


@pytest.fixture
def public_data():
    if "UFPM_DATA" not in os.environ:
        pytest.skip("needs the public data sets in the folder UFPM_DATA")
    return Path(os.environ["UFPM_DATA"])


@pytest.fixture(scope="session")
def java():
    """The environment for a JVM too short-lived to gain from the optimising compiler."""
    require(shutil.which("java") and find_spec("pyspark"), "Java and the spark extra")
    return {"JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1"}


@pytest.fixture(scope="session")
def spark(java):
    """One session for all the tests. By default it has two executors, each a process of its own.

    With UFPM_TEST_SPARK=connect it goes through Spark Connect, and with UFPM_TEST_SPARK=local it is one process.
    """
    from pyspark.sql import SparkSession

    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "OFF",
        "spark.sql.shuffle.partitions": "3",
        "spark.sql.files.maxPartitionBytes": "200k",  # so that small files have several splits
    }
    builder = SparkSession.builder.config(map=settings)
    match os.environ.get("UFPM_TEST_SPARK"):
        case "connect":
            builder = builder.remote("local[2]")
        case "local":
            builder = builder.master("local[2]")
        case _:
            builder = builder.master("local-cluster[2,1,1024]")
    search_path = os.pathsep.join([str(Path(__file__).parent), *filter(None, [os.environ.get("PYTHONPATH")])])
    environment = {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1", "PYTHONPATH": search_path}
    with pytest.MonkeyPatch.context() as patch:
        for name, value in (java | environment).items():
            patch.setenv(name, value)
        session = builder.config("spark.executorEnv.PYTHONPATH", search_path).getOrCreate()
    yield session
    session.stop()


@pytest.fixture
def spark_context(spark):
    """For what only classic Spark can show."""
    if os.environ.get("UFPM_TEST_SPARK") == "connect":
        pytest.skip("Spark Connect has no context")
    return spark.sparkContext


@pytest.fixture(scope="session")
def bare_python(tmp_path_factory):
    """A Python with all that this one has, apart from ufpm."""
    folder = tmp_path_factory.mktemp("bare")
    venv.create(folder, symlinks=True)
    [packages] = folder.glob("lib/*/site-packages")
    for entry in Path(matplotlib.__file__).parents[1].iterdir():
        if "ufpm" not in entry.name:
            (packages / entry.name).symlink_to(entry)
    return str(folder / "bin" / "python")


@pytest.fixture(scope="session")
def ufpm_archive(tmp_path_factory):
    """What the manual has users make with pip install --target and tar."""
    path = tmp_path_factory.mktemp("archive") / "ufpm.tar.gz"
    with tarfile.open(path, "w:gz") as archive:
        archive.add(Path(ufpm.__file__).parent, "ufpm")
        archive.add(_kernels.__file__, f"ufpm/{Path(_kernels.__file__).name}")
    return str(path)


@pytest.fixture
def hadoop_home():
    require("HADOOP_HOME" in os.environ, 'Hadoop: eval "$(scripts/hadoop-sandbox start)"')
    return Path(os.environ["HADOOP_HOME"])
