"""The backends of one process, a third party's, and the configuration."""

import math
import pickle
import sys
import threading
from contextlib import contextmanager

import joblib
import pyarrow as pa
import pytest
from engine_contract import BLOCKS, SCHEMA, EngineContract, as_table, read_folder
from oracle import assert_itemsets, make_baskets, mine

import ufpm
from ufpm import FPGrowth, UFGrowth, backends
from ufpm.backends import Block, Engine, HadoopBackend, SerialBackend, ThreadBackend, config
from ufpm.datasets import make_quest
from ufpm.pool import Pool
from ufpm.testing import BackendConformance


@pytest.mark.parametrize("uncertain", [False, True])
def test_the_serial_backend_agrees_with_brute_force(uncertain):
    """Every other backend is compared with this one."""
    baskets = make_baskets(0, uncertain=uncertain, n_items=8)
    found = UFGrowth(min_count=2, backend="serial").fit(baskets).itemsets_
    assert len(found) > 20
    assert_itemsets(found, mine(baskets, 2))


def test_the_serial_backend_stays_on_the_calling_thread():
    report = FPGrowth(min_count=5, n_jobs=4, backend="serial").fit(make_quest(8000, random_state=0)).report_
    assert len({task.worker for task in report.tasks}) == 1


class TestThreads(BackendConformance, EngineContract):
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


class TestAThirdPartysBackend(BackendConformance, EngineContract):
    @pytest.fixture
    def backend(self):
        return CopyingBackend()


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


def test_workers_of_joblib_keep_to_their_share_of_the_cores(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert config.resolve(None, None)[1] == -1
    with joblib.parallel_config("loky", inner_max_num_threads=3):
        [settings] = joblib.Parallel(2)([joblib.delayed(ufpm.get_config)()])
    assert settings["n_jobs"] == 3
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    assert config.resolve(None, -1)[1] == -1


def test_each_batch_is_written_before_the_next_is_made(tmp_path):
    def mapper(blocks, pool):
        before = pa.total_allocated_bytes()
        for _ in range(20):
            assert pa.total_allocated_bytes() - before < 5_000_000
            yield Block(0, (), pa.record_batch({"n": pa.repeat(7, 125_000)}))

    with SerialBackend().start(1) as engine:
        dataset = engine.place([Block(0, (), None)])
        engine.write(dataset, mapper, tmp_path / "new", pa.schema({"n": pa.int64()}), 2_500_000)


def test_a_retried_task_writes_nothing_twice(tmp_path):
    class Retrying(CopyingBackend):
        def run(self, *arguments):
            super().run(*arguments)
            return super().run(*arguments)

    with Retrying().start(1) as engine:
        engine.write(engine.place(BLOCKS), as_table, tmp_path / "new", SCHEMA, len(BLOCKS))
    assert len(read_folder(tmp_path / "new")) == len(BLOCKS)


def test_a_registered_backend_goes_by_name(monkeypatch):
    monkeypatch.setattr(backends, "_factories", dict(backends._factories))
    backends.register_backend("copying", CopyingBackend)
    assert FPGrowth(backend="copying", task_budget=math.inf).fit([["a", "b"]]).report_.n_groups == 2


@pytest.mark.parametrize(("backend", "module"), [("spark", "pyspark.sql"), (HadoopBackend("inline"), "mrjob.step")])
def test_a_missing_extra_names_the_cure(monkeypatch, backend, module):
    for name in ("ufpm.backends.spark.engine", "ufpm.backends.hadoop.engine"):
        monkeypatch.delitem(sys.modules, name, raising=False)
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match="pip install"):
        FPGrowth(backend=backend).fit([["a"]])
