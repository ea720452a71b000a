"""The threads of a fit."""

import subprocess
import sys
import threading
import time
from concurrent.futures import CancelledError

import joblib
import pytest

from ufpm import FPGrowth
from ufpm.pool import Pool, stop_if_cancelled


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


def test_a_pool_within_a_task_stops_when_the_outer_one_fails():
    started = threading.Barrier(2, timeout=30)
    stopped = []

    def inner(_):
        started.wait()
        while outer.failure is None:
            time.sleep(0.001)
        try:
            stop_if_cancelled()
        except CancelledError:
            stopped.append(True)

    def work(fails):
        if fails:
            started.wait()
            raise KeyError
        Pool(1).map(inner, [None])

    with pytest.raises(KeyError), Pool(2) as outer:
        outer.map(work, [False, True])
    assert stopped


@pytest.mark.parametrize("n_threads", [1, 3])
def test_a_pool_works_again_after_a_failure(n_threads):
    with Pool(n_threads) as pool:
        for _ in range(20):
            with pytest.raises(ZeroDivisionError):
                pool.map(lambda number: 1 / number, range(50))
            assert pool.map(abs, range(-50, 0)) == list(range(50, 0, -1))
