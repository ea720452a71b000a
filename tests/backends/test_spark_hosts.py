"""Spark on three hosts, which share one folder and nothing else. One cluster and one driver serve all the tests."""

import json
import os
import select
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

import ufpm

TESTS = Path(__file__).parents[1]
SCRIPT = TESTS.parent / "scripts" / "spark-hosts"
MOST_SECONDS = 300  # for one check


class Cluster:
    def __init__(self, folder, driver):
        self.folder = folder
        self.driver = driver

    def begin(self, check):
        print(check, file=self.driver.stdin, flush=True)

    def has_answered(self, seconds):
        return bool(select.select([self.driver.stdout], [], [], seconds)[0])

    def finish(self):
        answer = self.driver.stdout.readline() if self.has_answered(MOST_SECONDS) else ""
        assert answer, f"The driver gave no answer:\n{(self.folder / 'driver.log').read_text()[-5000:]}"
        problem = json.loads(answer)
        assert problem is None, problem


def can_make_hosts():
    if not shutil.which("ip") or not shutil.which("unshare"):
        return False
    trial = ["unshare", "--net", "--uts", "--mount", "--pid", "--fork", "ip", "link", "add", "trial", "type", "bridge"]
    return subprocess.run(trial, capture_output=True).returncode == 0


@pytest.fixture(scope="module")
def cluster(java, bare_python, ufpm_archive, tmp_path_factory):
    if not can_make_hosts():
        pytest.skip("needs root on Linux, and iproute2, to give each host its namespaces")
    import pyspark

    folder = tmp_path_factory.mktemp("spark") / "hosts"
    spark_home = Path(pyspark.__file__).parent
    needed = [sys.prefix, sys.base_prefix, spark_home.parent, Path(bare_python).parents[1], Path(ufpm_archive).parent]
    needed += [TESTS, Path(ufpm.__file__).parent]
    environment = {name: value for name, value in os.environ.items() if "SPARK" not in name and "HADOOP" not in name}
    environment |= java | {"SPARK_HOME": str(spark_home), "PYSPARK_PYTHON": bare_python}
    subprocess.run([SCRIPT, "start", folder, *needed], env=environment, check=True)

    program = [sys.executable, TESTS / "backends" / "on_hosts.py", folder / "shared", ufpm_archive]
    command = [SCRIPT, "run", folder, "host-1", "env", f"PYTHONPATH={TESTS}", *program]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        (folder / "driver.log").open("w") as log,
        subprocess.Popen(command, env=environment, stderr=log, **pipes) as driver,
    ):
        try:
            yield Cluster(folder, driver)
        finally:
            subprocess.run([SCRIPT, "stop", folder], check=True)


def test_a_host_has_its_own_name_and_tmp_and_no_route_out(cluster):
    def run(host, command):
        return subprocess.check_output([SCRIPT, "run", cluster.folder, host, "sh", "-c", command], text=True).split()

    assert run("host-2", "hostname; touch /tmp/mine") == ["host-2"]
    assert "mine" not in run("host-3", "ls /tmp")
    assert run("host-3", "ip route | cut -d ' ' -f 1") == ["10.77.0.0/24"]


@pytest.mark.parametrize(
    "check",
    ["a_data_frame_by_rows", "a_local_file_by_items", "children_on_a_shipped_tree", "an_export", "a_saved_model"],
)
def test_on_three_hosts(cluster, check):
    cluster.begin(check)
    cluster.finish()


def test_a_host_is_killed_in_mid_fit(cluster):
    """This comes last, since the host stays down."""
    marker = cluster.folder / "shared" / "struck"
    cluster.begin("a_killed_host")
    give_up = time.monotonic() + MOST_SECONDS
    while not (marker.exists() and marker.read_text()):
        if cluster.has_answered(0.1) or time.monotonic() > give_up:
            cluster.finish()
            pytest.fail("The fit ended before a host could be killed.")
    subprocess.run([SCRIPT, "kill", cluster.folder, marker.read_text()], check=True)
    cluster.finish()
