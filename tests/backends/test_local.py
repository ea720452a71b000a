"""The backends of one process, the configuration, and the driver's rounds."""

import gc
import pickle
import subprocess
import sys
import threading
import time
import weakref
from contextlib import contextmanager

import joblib
import numpy as np
import pytest

import ufpm
from ufpm import FPGrowth, UFGrowth, backends, progress
from ufpm.backends import Block, Engine, HadoopBackend, SerialBackend, ThreadBackend, config
from ufpm.datasets import make_quest
from ufpm.mining import group
from ufpm.pool import Pool
from ufpm.testing import BackendConformance, assert_as_serial


class TestSerial(BackendConformance):
    @pytest.fixture
    def backend(self):
        return SerialBackend()


class TestThreads(BackendConformance):
    @pytest.fixture
    def backend(self):
        with ufpm.config_context(n_jobs=3):
            yield ThreadBackend()


class CopyingBackend(Engine):
    """A cluster in all but name: everything is pickled, each task is alone, and results come in reverse."""

    n_workers = 20

    @contextmanager
    def start(self, n_jobs):
        self.pool = Pool(1)
        yield self

    def place(self, blocks):
        return blocks

    def run(self, dataset, mapper, reducer=None, n_parts=1):
        def call(stage, blocks):
            stage, blocks = pickle.loads(pickle.dumps((stage, blocks)))
            with Pool(2) as pool:
                return list(stage(blocks, pool))

        mapped = sorted((block for source in dataset for block in call(mapper, [source])), key=Block.key)
        if reducer is None:
            return mapped
        return [block for part in range(n_parts) for block in call(reducer, [b for b in mapped if b.part == part])]

    def collect(self, dataset):
        return reversed(dataset)


class TestAThirdPartysBackend(BackendConformance):
    @pytest.fixture
    def backend(self):
        return CopyingBackend()


def test_groups_follow_the_size_of_the_data(monkeypatch):
    X = make_quest(20_000, n_items=300, random_state=0)
    assert assert_as_serial(FPGrowth(min_count=200), X, CopyingBackend()).report_.n_groups == 20
    monkeypatch.setattr(group, "ENTRIES_PER_GROUP", 20_000)
    assert assert_as_serial(FPGrowth(min_count=200), X, CopyingBackend()).report_.n_groups == 60


def test_many_small_trees_are_merged(monkeypatch):
    monkeypatch.setattr(ufpm.stages.source, "MIN_BLOCK_ENTRIES", 10)
    assert_as_serial(
        UFGrowth(min_count=1), make_quest(200, n_items=30, uncertain=True, random_state=0), CopyingBackend()
    )


def test_groups_carry_equal_load():
    loads = np.random.default_rng(0).exponential(size=300) ** 2
    totals = np.bincount(group.balance(loads, 7), loads)
    assert totals.max() < 1.01 * totals.mean()


def test_an_idle_thread_steals_the_children_of_a_busy_one():
    both = threading.Barrier(2, timeout=30)

    def work(task):
        if task == "parent":
            return ["child", "child"]
        both.wait()
        return []

    with Pool(2) as pool:
        pool.run(work, ["parent"])
    assert len({timing.worker for timing in pool.timings}) == 2


def test_a_helper_threads_error_reaches_the_caller():
    def work(number):
        while threading.current_thread() is threading.main_thread() and pool.failure is None:
            time.sleep(0.001)
        raise KeyError(threading.current_thread() is threading.main_thread())

    with pytest.raises(KeyError, match="False"), Pool(2) as pool:
        pool.map(work, range(2))


def test_a_failure_to_start_the_helpers_reaches_the_caller(monkeypatch):
    def refuse(*arguments, **options):
        raise RuntimeError("can't start new thread")

    def work(number):
        while pool.failure is None:
            time.sleep(0.001)

    monkeypatch.setattr(joblib, "Parallel", refuse)
    with pytest.raises(RuntimeError, match="can't start"), Pool(3) as pool:
        pool.map(work, range(3))


@pytest.mark.parametrize("backend", ["serial", "threads", CopyingBackend()], ids=["serial", "threads", "remote"])
def test_a_failed_fit_frees_its_memory_without_the_collector(backend):
    miner = UFGrowth(backend=backend, n_jobs=2, max_itemsets=100_000)
    held_by_the_frames_of_fit = weakref.ref(miner)
    gc.disable()
    try:
        with pytest.raises(ufpm.TooManyItemsetsError):
            miner.fit([range(60)])
        del miner
        assert held_by_the_frames_of_fit() is None
    finally:
        gc.enable()


def test_a_pool_that_is_left_open_lets_the_process_end():
    script = """
import threading
from ufpm.pool import Pool

def stage():
    with Pool(2) as pool:
        both = threading.Barrier(2)
        yield pool.map(lambda number: both.wait(), range(2))

next(suspended := stage())
"""
    assert subprocess.run([sys.executable, "-c", script], timeout=60, check=False).returncode == 0


def test_threads_whatever_joblib_is_told_to_prefer():
    with joblib.parallel_config(prefer="processes"):
        assert len(FPGrowth(n_jobs=2, n_groups=2).fit([["a", "b"]]).itemsets_) == 3


def test_configuration_order(monkeypatch):
    monkeypatch.setattr(config, "_global", {})
    monkeypatch.setenv("UFPM_BACKEND", "serial")
    monkeypatch.setenv("UFPM_N_JOBS", "5")
    assert ufpm.get_config() == {"backend": "serial", "n_jobs": 5}
    ufpm.set_config(n_jobs=4)
    elsewhere = []
    with ufpm.config_context(n_jobs=3), ufpm.config_context(backend="threads"):
        assert ufpm.get_config() == {"backend": "threads", "n_jobs": 3}
        assert config.resolve("serial", 2) == (SerialBackend(), 2)
        thread = threading.Thread(target=lambda: elsewhere.append(ufpm.get_config()))
        thread.start()
        thread.join()
    assert elsewhere == [ufpm.get_config()] == [{"backend": "serial", "n_jobs": 4}]
    monkeypatch.setenv("UFPM_N_JOBS", "many")
    with pytest.raises(ValueError, match="UFPM_N_JOBS is 'many'"):
        ufpm.get_config()


def test_a_registered_backend_goes_by_name(monkeypatch):
    monkeypatch.setattr(backends, "_factories", dict(backends._factories))
    backends.register_backend("copying", CopyingBackend)
    assert FPGrowth(backend="copying").fit([["a", "b"]]).report_.n_groups == 2


@pytest.mark.parametrize(("backend", "module"), [("spark", "pyspark.sql"), (HadoopBackend("inline"), "mrjob.step")])
def test_a_missing_extra_names_the_cure(monkeypatch, backend, module):
    for name in ("ufpm.backends.spark.engine", "ufpm.backends.hadoop.engine"):
        monkeypatch.delitem(sys.modules, name, raising=False)
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match="pip install"):
        FPGrowth(backend=backend).fit([["a"]])


@pytest.mark.parametrize(
    ("terminal", "verbose", "shown"),
    [(False, None, False), (True, None, True), (True, False, False), (False, True, True)],
)
def test_the_progress_bar_shows_on_a_terminal(monkeypatch, capsys, terminal, verbose, shown):
    monkeypatch.setattr(progress, "DELAY_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    FPGrowth(verbose=verbose).fit([["a"]])
    assert ("ufpm" in capsys.readouterr().err) == shown
