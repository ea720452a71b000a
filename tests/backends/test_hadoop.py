"""mrjob's own runners, and Apache Hadoop where HADOOP_HOME is set."""

import errno
import gzip
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import faults
import pytest
from engine_contract import BLOCKS, SCHEMA, EngineContract, as_table, read_folder
from oracle import assert_itemsets

from ufpm import FPGrowth, UApriori, UFGrowth, UFPGrowth
from ufpm.backends import HadoopBackend
from ufpm.backends.hadoop.engine import HadoopEngine
from ufpm.backends.hadoop.files import HadoopFiles
from ufpm.backends.hadoop.job import StageJob
from ufpm.backends.hadoop.records import to_pair
from ufpm.cli import reading
from ufpm.datasets import make_quest
from ufpm.testing import BackendConformance, assert_as_serial

VISITS = make_quest(3000, n_items=40, uncertain=True, random_state=0)
SEEING_THE_TESTS = HadoopBackend(options=["--cmdenv", f"PYTHONPATH={Path(__file__).parents[1]}"])


@pytest.fixture(autouse=True)
def scratch(tmp_path_factory, monkeypatch):
    """Whatever happens, a fit leaves nothing behind."""
    folder = tmp_path_factory.mktemp("scratch")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield folder
    assert not list(folder.iterdir())


class TestInline(BackendConformance, EngineContract):
    @pytest.fixture
    def backend(self):
        return HadoopBackend("inline")


def test_ctrl_c_finds_private_scratch_and_removes_it(scratch, monkeypatch):
    def interrupt(*arguments, **options):
        assert [folder.stat().st_mode & 0o777 for folder in scratch.iterdir()] == [0o700]
        raise KeyboardInterrupt

    monkeypatch.setattr(StageJob, "reduce_pairs", interrupt)
    with pytest.raises(KeyboardInterrupt):
        FPGrowth(backend=HadoopBackend("inline"), n_groups=1).fit([["a"]])


@pytest.mark.parametrize("job_survives", [False, True])
def test_a_failed_kill_is_an_error_only_if_the_job_survives(job_survives):
    killed = []

    def hadoop(_, action, *arguments):
        if action == "-kill":
            killed.extend(arguments)
            raise OSError("could not kill")
        return "job_1 another\n" + ("job_2 ufpm-fit\n" if job_survives or not killed else "")

    files = HadoopFiles(SimpleNamespace(fs=None, get_hadoop_bin=lambda: [sys.executable]), "/tmp", "ufpm-fit")
    files._hadoop = hadoop
    with pytest.raises(OSError, match="could not kill") if job_survives else nullcontext():
        files.kill_jobs()
    assert killed == ["job_2"]


def test_a_long_table_by_url_reads_as_it_does_locally(monkeypatch, tmp_path):
    (path := tmp_path / "sales.csv").write_text('o,i,note\n1,tea,"ring\nFlat 2, High St"\n1,jam\n2,tea,\n')
    files = HadoopFiles(SimpleNamespace(fs=None, get_hadoop_bin=lambda: [sys.executable]), "/tmp", "ufpm-fit")
    files._fs = SimpleNamespace(ls=lambda url: [url])
    files._lines = lambda url: path.read_bytes().splitlines(keepends=True)
    monkeypatch.setattr("ufpm.backends.hadoop.engine.HadoopEngine.cluster_files", lambda engine, url: files)
    found = reading.read("hdfs:///sales.csv", {"transaction": "o", "item": "i"}, HadoopBackend("inline"))
    assert list(found) == [{"tea": 1, "jam": 1}, {"tea": 1}]


def test_workers_without_ufpm_and_shipping_it(bare_python, ufpm_archive):
    options = ["--python-bin", bare_python]
    with pytest.raises(ImportError, match=r"^A Hadoop worker needs ufpm.*No module named 'ufpm'.*--setup"):
        FPGrowth(backend=HadoopBackend("local", options)).fit([["a"]])
    shipping = HadoopBackend("local", [*options, "--setup", f"export PYTHONPATH={ufpm_archive}#/"])
    assert_as_serial(UFGrowth(min_count=30), VISITS, shipping)


def test_the_local_runner_does_not_run_an_unguarded_script_again(tmp_path):
    """Python 3.14 starts its processes by forkserver, and those import the main module."""
    (tmp_path / "job.py").write_text(
        "import multiprocessing, ufpm\n"
        "print('ran', flush=True)\n"
        "multiprocessing.set_start_method('forkserver', force=True)\n"
        "print(len(ufpm.FPGrowth(backend=ufpm.backends.HadoopBackend('local')).fit([['a']]).itemsets_))\n"
    )
    done = subprocess.run([sys.executable, "job.py"], cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert done.stdout == "ran\n1\n", done.stderr


def test_a_full_scratch_folder_is_named(scratch, monkeypatch):
    def write_to_a_full_disk(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", write_to_a_full_disk)
    with pytest.raises(OSError, match=f"{re.escape(str(scratch))} is full. Set TMPDIR"):
        FPGrowth(backend=HadoopBackend("inline")).fit([["a"]])


def test_another_version_on_the_workers(monkeypatch):
    monkeypatch.setattr("ufpm.__version__", "99")
    with pytest.raises(ImportError, match=r"needs ufpm 99 .* but has version"):
        FPGrowth(backend=HadoopBackend("local")).fit([["a"]])


def test_every_member_of_a_gzip_file_is_read_and_a_cut_off_one_refused(tmp_path):
    miner = FPGrowth(backend=HadoopBackend("inline"))
    path = tmp_path / "baskets.txt.gz"
    path.write_bytes(gzip.compress(b"a b\n" * 100) + gzip.compress(b"a c\n" * 300))
    assert miner.fit(path).n_transactions_ == 400
    whole = gzip.compress(b"tea jam bun\njam\nbun tea\n" * 750_000, 1)
    path.write_bytes(whole[:-1000])
    with pytest.raises(ValueError, match=r"baskets\.txt\.gz is cut off"):
        miner.fit(path)


def test_a_task_refuses_a_cluster_that_would_skip_its_lines(monkeypatch):
    monkeypatch.setenv("mapreduce_input_linerecordreader_line_maxlength", "1000")
    with pytest.raises(RuntimeError, match=r"line\.maxlength at 1000"):
        StageJob([]).map_pairs([])


def test_nothing_falls_back_when_hadoop_is_missing(monkeypatch):
    for name in [name for name in os.environ if name.startswith("HADOOP")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", "/nowhere")
    with pytest.raises(RuntimeError, match='runner="local"'):
        FPGrowth(backend="hadoop").fit([["a"]])


def test_bad_settings_are_named():
    with pytest.raises(ValueError, match="'inline'"):
        HadoopBackend("yarn")
    with pytest.raises(ValueError, match="--no-such-option"):
        FPGrowth(backend=HadoopBackend("inline", ["--no-such-option"])).fit([["a"]])


def test_each_part_gets_a_reducer_of_its_own():
    def partition(key, n_reducers):
        total = 1
        for byte in key:
            total = (31 * total + byte) % 2**32
        return total % 2**31 % n_reducers

    for n_parts in (2, 31, 160, 961):
        assert [partition(to_pair((part, b""), n_parts)[0], n_parts) for part in range(n_parts)] == list(range(n_parts))


def test_a_folder_of_thousands_of_files_is_one_input(monkeypatch, tmp_path):
    """Hadoop Streaming puts its list of inputs into one environment variable, which Linux caps."""
    files = HadoopFiles(SimpleNamespace(fs=None, get_hadoop_bin=lambda: [sys.executable]), "/tmp", "ufpm-fit")
    files._fs = SimpleNamespace(ls=lambda url: [f"{url}/part-{number}" for number in range(5000)])
    monkeypatch.setattr(files, "head", lambda names: [b"a b"])
    engine = HadoopEngine([], tmp_path, files, n_workers=2, n_jobs=1)
    for url in ("hdfs:///baskets", "hdfs:/baskets"):
        assert engine.read(url).splits.path == "hdfs:///baskets"


def test_a_table_with_a_log_is_refused():
    listing = SimpleNamespace(ls=lambda url: [f"{url}/part-0", f"{url}/_spark_metadata/0"])
    files = HadoopFiles(SimpleNamespace(fs=listing, get_hadoop_bin=lambda: [sys.executable]), "/tmp", "ufpm-fit")
    with pytest.raises(ValueError, match="deleted rows"):
        files.data_files("hdfs:///baskets")


@pytest.mark.parametrize(
    ("taken_during", "job_fails"), [(None, False), (None, True), ("job", False), ("job", True), ("-mv", False)]
)
def test_an_export_removes_only_what_it_made(taken_during, job_fails, tmp_path):
    """The cluster's file system is a folder here, in which another program takes the export's name."""

    def here(url):
        return tmp_path / url.removeprefix("hdfs:///")

    def take_the_name():
        (tmp_path / "itemsets").mkdir()
        (tmp_path / "itemsets" / "theirs").touch()

    def job(dataset, mapper, output, n_rows):
        if taken_during == "job":
            take_the_name()
        if here(output).exists():
            raise RuntimeError("A Hadoop job failed.")
        here(output).mkdir()
        (here(output) / "part-00000").touch()
        if job_fails:
            raise RuntimeError("A Hadoop job failed.")

    def hadoop(_, action, *arguments):
        if action == taken_during:
            take_the_name()
        match action:
            case "-mv":
                shutil.move(*map(here, arguments))
            case "-put":
                (here(arguments[-1]) / "_SUCCESS").touch()
            case "-rm":
                shutil.rmtree(here(arguments[-1]), ignore_errors=True)

    cluster = SimpleNamespace(exists=lambda url: here(url).exists())
    files = HadoopFiles(SimpleNamespace(fs=cluster, get_hadoop_bin=lambda: [sys.executable]), "/tmp", "ufpm-fit")
    files._hadoop = hadoop
    engine = HadoopEngine([], tmp_path, files, n_workers=2, n_jobs=1)
    engine._write_table = job
    error = RuntimeError if job_fails else FileExistsError
    with pytest.raises(error) if job_fails or taken_during else nullcontext():
        engine.write(None, as_table, "hdfs:/itemsets/", SCHEMA, 1)

    left = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*")}
    if taken_during:
        assert left == {"itemsets", "itemsets/theirs"}
    else:
        assert left == (set() if job_fails else {"itemsets", "itemsets/part-00000", "itemsets/_SUCCESS"})


class TestApacheHadoop:
    @pytest.fixture
    def hadoop(self, hadoop_home):
        def hadoop(*arguments):
            command = [hadoop_home / "bin" / "hadoop", *arguments]
            return subprocess.run(command, check=True, capture_output=True, text=True).stdout

        yield hadoop
        assert "ufpm-" not in hadoop("fs", "-ls", "-R", "tmp")

    def test_fp_growth_on_hdfs(self, hadoop, tmp_path):
        lines = [" ".join(map(str, basket)) + "\n" for basket in VISITS]
        (tmp_path / "a.txt").write_text("# first\n" + "".join(lines[:100]).rstrip())
        (tmp_path / "b, [c]").mkdir()
        (tmp_path / "b, [c]" / "b.txt").write_text("".join(lines[100:]))
        (tmp_path / "_log").write_text("not data")
        remote = f"/tmp/baskets-{time.time_ns()}"
        hadoop("fs", "-mkdir", "-p", "/tmp")
        hadoop("fs", "-put", tmp_path, remote)
        skipping = HadoopBackend(options=["-D", "mapreduce.input.linerecordreader.line.maxlength=20"])
        assert_as_serial(FPGrowth(min_count=60, task_budget=2**17), f"hdfs://{remote}", skipping, local=tmp_path)
        hadoop("fs", "-rm", "-r", remote)

    def test_exporting_to_hdfs_with_a_failed_attempt_by_items(self, hadoop, tmp_path):
        remote = f"hdfs:///tmp/itemsets-{time.time_ns()}"
        faulty = faults.Faulty(SEEING_THE_TESTS, faults.fail_the_attempt, str(tmp_path / "struck"), "shard")
        miner = UFGrowth(min_count=10, n_groups=2, backend=faulty)
        right = UFGrowth(min_count=10).fit(VISITS).itemsets_
        assert miner.export(VISITS, remote) == len(right)
        assert (tmp_path / "struck").exists()
        with pytest.raises(FileExistsError, match="itemsets-"):
            miner.export(VISITS, remote)
        *lines, end = hadoop("fs", "-cat", f"{remote}/part-*", f"{remote}/_SUCCESS").split("\n")
        assert end == "" and all(line.endswith("}") for line in lines)
        assert_itemsets(right, {frozenset(row["itemsets"]): row["count"] for row in map(json.loads, lines)})
        assert len(lines) == len(right)
        assert FPGrowth(backend="hadoop").export([["a"]], remote.replace("///", "/"), overwrite=True) == 1
        assert hadoop("fs", "-cat", f"{remote}/part-*", f"{remote}/_SUCCESS").count("\n") == 1
        assert ".itemsets-" not in hadoop("fs", "-ls", "/tmp")
        hadoop("fs", "-rm", "-r", remote)

    def test_writing_to_this_machine(self, hadoop, tmp_path):
        with SEEING_THE_TESTS.start(1) as engine:
            engine.write(engine.place(BLOCKS[:1]), as_table, tmp_path / "a table", SCHEMA, 1)
        assert read_folder(tmp_path / "a table") == [{"labels": [BLOCKS[0].value], "count": 0.5}]

    def test_a_local_file_with_a_failed_attempt_by_rows(self, hadoop, tmp_path):
        lines = [" ".join(f"{item}:{p}" for item, p in basket.items()) + "\n" for basket in VISITS]
        (tmp_path / "my visits.txt").write_text("".join(lines))
        faulty = faults.Faulty(SEEING_THE_TESTS, faults.fail_the_attempt, str(tmp_path / "struck"), "merge")
        miner = UFPGrowth(min_count=100, n_samples=2, random_state=0, partition="rows")
        assert assert_as_serial(miner, tmp_path / "my visits.txt", faulty).report_.partition == "rows"
        assert (tmp_path / "struck").exists()

    def test_u_apriori(self, hadoop):
        assert_as_serial(UApriori(min_count=30, max_len=2), VISITS, "hadoop")

    def test_ctrl_c_kills_the_job(self, hadoop):
        def interrupt_once_running():
            for _ in range(60):
                if re.search(r"ufpm-\w+\s+RUNNING", hadoop("job", "-list")):
                    break
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

        handler = signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=interrupt_once_running).start()
        with pytest.raises(KeyboardInterrupt):
            FPGrowth(backend=HadoopBackend(options=["--python-bin", "sh -c 'sleep 300'"])).fit([["a"]])
        signal.signal(signal.SIGINT, handler)
        assert "ufpm-" not in hadoop("job", "-list")
