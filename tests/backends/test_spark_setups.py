"""Ways to set Spark up. Each needs a Java process of its own, so each is a program."""

import os
import subprocess
import sys
import textwrap
import venv
from pathlib import Path

import pytest

PRELUDE = """
import sys
import ufpm
from pyspark.sql import SparkSession
from ufpm.testing import assert_as_serial
builder = SparkSession.builder.config("spark.driver.host", "127.0.0.1").config("spark.ui.enabled", "false")
baskets = [["a", "b"], ["a"]]
"""

JOB = """
from pyspark.sql import SparkSession
from ufpm.spark import FPGrowth, FPGrowthModel
frame = SparkSession.builder.getOrCreate().createDataFrame([(["a", "b"],), (["a"],)], ["items"])
FPGrowth(minConfidence=0.5).fit(frame).save("model")
print("predicted", [row.prediction for row in FPGrowthModel.load("model").transform(frame).collect()])
"""


@pytest.fixture
def run(java, tmp_path):
    def run(program, **environment):
        inherited = {name: value for name, value in os.environ.items() if "SPARK" not in name} | java
        command = [sys.executable, "-c", PRELUDE + textwrap.dedent(program)]
        done = subprocess.run(
            command, capture_output=True, text=True, cwd=tmp_path, env=inherited | environment, timeout=300
        )
        return done.stdout + (done.stderr if done.returncode else "")

    return run


def test_a_session_of_its_own_is_on_loopback_and_private(run):
    output = run("""
        import os, psutil
        assert_as_serial(ufpm.FPGrowth(), baskets, "spark")
        sockets = [s for p in [psutil.Process(), *psutil.Process().children(True)] for s in p.net_connections()]
        print({s.laddr.ip.removeprefix("::ffff:") for s in sockets if s.status == "LISTEN"})
        print(oct(os.stat(SparkSession.active().conf.get("spark.local.dir")).st_mode)[-3:], os.listdir())
    """)
    assert output == "{'127.0.0.1'}\n700 []\n"


def test_a_configured_master_is_followed(run, tmp_path):
    settings = "spark.master local[3]\nspark.driver.host 127.0.0.1\nspark.ui.enabled false\n"
    (tmp_path / "spark-defaults.conf").write_text(settings)
    program = """
        assert_as_serial(ufpm.FPGrowth(), baskets, "spark")
        print(SparkSession.active().conf.get("spark.master"))
    """
    assert run(program, SPARK_CONF_DIR=str(tmp_path), SPARK_LOCAL_IP="127.0.0.1") == "local[3]\n"


@pytest.mark.parametrize(
    ("defaults", "arguments", "master"),
    [
        ("# spark.master yarn\nspark.master.rest.enabled true", "pyspark-shell", None),
        ("spark.eventLog.enabled\n spark.master = yarn \n", "pyspark-shell", "yarn"),
        ("spark.master yarn", "--master local[3] pyspark-shell", "local[3]"),
        ("", "--master=yarn pyspark-shell", "yarn"),
        ("", "--conf 'spark.master=yarn' pyspark-shell", "yarn"),
        ("spark.master yarn", "--properties-file other.conf pyspark-shell", "local[5]"),
    ],
)
def test_where_a_master_may_be_configured(defaults, arguments, master, tmp_path, monkeypatch):
    session = pytest.importorskip("ufpm.backends.spark.session")
    (tmp_path / "spark-defaults.conf").write_text(defaults)
    (tmp_path / "other.conf").write_text("spark.master\tlocal[5]")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SPARK_CONF_DIR", str(tmp_path))
    monkeypatch.setenv("PYSPARK_SUBMIT_ARGS", arguments)
    assert session._launch_settings().get("spark.master") == master


def test_without_java(run):
    assert "RuntimeError: Spark needs Java" in run("ufpm.FPGrowth(backend='spark').fit(baskets)", PATH="", JAVA_HOME="")


def test_spark_connect(run, tmp_path):
    (tmp_path / "baskets.txt").write_text("a b\na\n")
    program = """
        session = builder.remote("local[2]").config("spark.connect.grpc.binding.address", "127.0.0.1").getOrCreate()
        for X in (baskets, "baskets.txt", session.createDataFrame([(basket,) for basket in baskets])):
            assert_as_serial(ufpm.FPGrowth(), X, "spark", local=baskets)
        with ufpm.backends.SparkBackend().start(1) as engine:
            print(engine.n_workers, engine.read("baskets.txt"))  # the server is not sent the client's path
        print(ufpm.FPGrowth().export(X, "itemsets"))

        from ufpm.spark import FPGrowth
        print(FPGrowth(minConfidence=0.5).fit(X.toDF("items")).transform(X.toDF("items")).collect()[1].prediction)
    """
    assert run(program, PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1") == "2 None\n3\n['b']\n"


def test_spark_submit(java, tmp_path):
    (tmp_path / "job.py").write_text(JOB)
    settings = ["--conf", "spark.driver.host=127.0.0.1", "--conf", "spark.ui.enabled=false"]
    command = [Path(sys.executable).with_name("spark-submit"), "--master", "local[2]", *settings, "job.py"]
    environment = os.environ | java | {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, env=environment, timeout=300)
    assert "predicted [[], ['b']]" in done.stdout, done.stdout + done.stderr


def test_workers_that_run_another_python(run, tmp_path):
    venv.create(tmp_path / "empty", symlinks=True)
    program = """
        session = builder.master("local[1]").getOrCreate()
        for python in ("empty/bin/python", "missing/bin/python"):
            session.sparkContext.pythonExec = python
            try:
                ufpm.FPGrowth().fit(session.sql("SELECT array(1)"))
            except (ImportError, RuntimeError) as error:
                print(error)
        session.sparkContext.pythonExec, session.sparkContext.pythonVer = sys.executable, "3.4"
        try:
            ufpm.FPGrowth().fit(session.sql("SELECT array(1)"))
        except RuntimeError as error:
            print(error)
    """
    lacking, missing, other_version = run(program, SPARK_LOCAL_IP="127.0.0.1").splitlines()
    assert lacking.startswith("The workers' Python lacks")
    assert missing.startswith('Workers cannot start the Python "missing/bin/python"')
    assert other_version.startswith("Workers run Python 3.") and "PYSPARK_PYTHON" in other_version


def test_workers_without_ufpm_and_shipping_it(run, bare_python, ufpm_archive):
    program = f"""
        session = builder.master("local[1]").getOrCreate()
        try:
            ufpm.FPGrowth(backend="spark").fit(baskets)
        except ImportError as error:
            print(error)
        session.stop()
        builder.config("spark.archives", "{ufpm_archive}#ufpm_lib").config("spark.executorEnv.PYTHONPATH", "ufpm_lib")
        builder.master("local-cluster[1,1,1024]").getOrCreate()
        print(len(assert_as_serial(ufpm.FPGrowth(), baskets, "spark").itemsets_))
    """
    output = run(program, PYSPARK_PYTHON=bare_python, SPARK_LOCAL_IP="127.0.0.1")
    assert output.startswith("A Spark worker needs ufpm") and output.endswith("spark.archives.\n3\n"), output
