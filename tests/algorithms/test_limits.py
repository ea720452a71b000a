"""Extreme input gets an answer or a clear refusal, and leaves the process usable."""

import os
import signal
import subprocess
import sys
import textwrap
import threading

import numpy as np
import pytest

from ufpm import FPGrowth, TooManyItemsetsError, UApriori, UFGrowth, UFPGrowth
from ufpm.core import limits
from ufpm.datasets import make_quest

EVERY_MINER = pytest.mark.parametrize("Miner", [FPGrowth, UFGrowth, UApriori, UFPGrowth])


def python(program, **environment):
    command = [sys.executable, "-c", textwrap.dedent(program)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, env=os.environ | environment)


@EVERY_MINER
@pytest.mark.parametrize(
    ("options", "n_itemsets"), [({}, 31), ({"min_len": 4}, 6), ({"top_k": 9}, 9), ({"kind": "closed"}, 1)]
)
def test_max_itemsets_is_exact(Miner, options, n_itemsets):
    baskets = [range(5), range(5), [7], [7]]
    n_itemsets += not options.keys() & {"min_len", "top_k"}
    assert len(Miner(min_count=2, max_itemsets=n_itemsets, **options).fit(baskets).itemsets_) == n_itemsets
    with pytest.raises(TooManyItemsetsError, match="max_itemsets"):
        Miner(min_count=2, max_itemsets=n_itemsets - 1, **options).fit(baskets)


@EVERY_MINER
def test_long_baskets_explode_unless_max_len_bounds_them(Miner):
    assert len(Miner(max_len=2).fit([range(1100)] * 2).itemsets_) == 1100 * 1101 // 2
    with pytest.raises(TooManyItemsetsError):
        Miner(max_itemsets=1_000_000).fit([range(1100)] * 2)


@pytest.mark.parametrize(
    "miner",
    [UFGrowth(), UFGrowth(min_len=3), UFGrowth(min_count=1, kind="closed"), UFPGrowth(n_samples=3, random_state=0)],
    ids=repr,
)
def test_a_top_k_that_fits_the_limit_is_not_refused(miner, monkeypatch, caplog):
    X = np.random.default_rng(0).uniform(0.6, 1, (200, 16))
    right = miner.set_params(top_k=1000).fit(X).itemsets_.to_dict()
    monkeypatch.setattr(limits, "MAX_ITEMSETS", 1300)
    with caplog.at_level("INFO", "ufpm"):
        assert miner.set_params(max_itemsets=1300).fit(X).itemsets_.to_dict() == pytest.approx(right)
    assert "starts from a threshold" in caplog.text


def test_a_top_k_that_cannot_fit_is_not_advised_to_use_top_k(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ITEMSETS", 1000)
    with pytest.raises(TooManyItemsetsError, match="Lower top_k"):
        UFGrowth(top_k=1000, min_len=8, max_itemsets=1000).fit(np.random.default_rng(0).uniform(0.9, 1, (50, 16)))


@pytest.mark.parametrize("Miner", [FPGrowth, UApriori])
def test_billions_of_pairs_that_never_occur_cost_nothing(Miner):
    assert len(Miner(min_count=1).fit([[item] for item in range(100_000)]).itemsets_) == 100_000


def test_depth_and_row_length_do_not_touch_the_call_stack():
    """A thread with a small stack stands in for a far deeper search."""
    lengths = []

    def fit():
        for miner, n_items in [(FPGrowth(min_len=1500, backend="serial"), 1500), (FPGrowth(kind="closed"), 20_000)]:
            assert miner.fit_transform([range(n_items)]).sum() == 1
            lengths.extend(map(len, miner.itemsets_))

    before = threading.stack_size(256 * 1024)
    thread = threading.Thread(target=fit)
    thread.start()
    threading.stack_size(before)
    thread.join()
    assert lengths == [1500, 20_000]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_DATA")
def test_running_out_of_memory_leaves_the_process_usable():
    result = python("""
        import re, resource, numpy as np, ufpm
        X = np.full((2, 60), 0.99)
        ufpm.UFGrowth(max_len=2).fit(X)
        used = int(re.search(r"VmData:\\s+(\\d+)", open("/proc/self/status").read())[1]) * 1024
        resource.setrlimit(resource.RLIMIT_DATA, (used + 2**28, used + 2**28))
        try:
            ufpm.UFGrowth(n_jobs=2).fit(X)
        except MemoryError as error:
            print("refused" if "Raise min_support" in str(error) else error)
        print(len(ufpm.UFGrowth(max_len=1).fit(X).itemsets_))
    """)
    assert result.stdout.split() == ["refused", "60"], result.stderr


@pytest.mark.parametrize(
    "miner",
    [
        UFGrowth(min_count=30, backend="serial"),
        UFGrowth(min_count=30, n_jobs=3, task_budget=np.inf, n_groups=3),
        UApriori(min_count=30, n_jobs=3),
    ],
    ids=repr,
)
def test_ctrl_c_stops_a_fit_and_its_threads(miner):
    X, before = np.random.default_rng(0).random((40_000, 50)), set(threading.enumerate())
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.3, signal.pthread_kill, [threading.main_thread().ident, signal.SIGINT])
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        miner.fit(X)
    signal.signal(signal.SIGINT, handler)
    for thread in set(threading.enumerate()) - before:
        thread.join(30)
        assert not thread.is_alive()
    assert not hasattr(miner, "itemsets_")


def test_mining_loads_no_optional_library():
    result = python("""
        import sys, ufpm
        light = "sklearn" not in sys.modules
        ufpm.FPGrowth().fit(ufpm.datasets.make_quest(10)), ufpm.backends.SparkBackend(), ufpm.backends.HadoopBackend()
        print(light, {"pyspark", "mrjob", "matplotlib"} & sys.modules.keys())
    """)
    assert result.stdout == "True set()\n", result.stderr


def test_an_environment_variable_forces_the_kernel_path():
    program = "from ufpm import _kernels; print(_kernels.simd_path())"
    assert python(program, UFPM_SIMD="portable").stdout == "portable\n"
    assert "UFPM_SIMD is 'avx9'" in python(program, UFPM_SIMD="avx9").stderr


def test_make_quest():
    X = make_quest(5000, avg_length=8, n_items=200, uncertain=True, random_state=1)
    assert (len(X), len(X.items) / len(X), X.probabilities.mean()) == pytest.approx((5000, 8, 0.5), rel=0.03)
    assert sum(map(len, X)) == len(X.items) and 0 <= X.items.min() <= X.items.max() < 200
    assert list(X) == list(make_quest(5000, avg_length=8, n_items=200, uncertain=True, random_state=1))
