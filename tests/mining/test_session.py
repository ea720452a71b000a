"""What the driver learns of its workers, and that it notices work that went missing."""

import gc
import logging
import pickle
import weakref
from types import SimpleNamespace

import numpy as np
import pytest
from engines import Remote

import ufpm
from ufpm import FPGrowth, UApriori, UFGrowth, UFPGrowth
from ufpm.backends.protocol import Block, Input, Split
from ufpm.datasets import make_quest
from ufpm.io import as_transactions
from ufpm.mining import by_items, data
from ufpm.stages import source
from ufpm.stages.wire import Parcel, unwrap
from ufpm.testing import assert_as_serial
from ufpm.tree import NODE

DATA = make_quest(12_000, n_items=40, random_state=0)


def run_on_workers(session, blocks, at_hand, stage):
    return session.collect(session.run(blocks, stage))


class Lossy(Remote):
    """Loses, or repeats, the output of the n-th call that has any."""

    def __init__(self, n_calls_before, copies, max_shared_entries=Remote.max_shared_entries):
        super().__init__(3)
        self.n_calls_before = n_calls_before
        self.copies = copies
        self.max_shared_entries = max_shared_entries

    def call(self, stage, blocks):
        output = super().call(stage, blocks)
        self.n_calls_before -= bool(output)
        return output * self.copies if output and self.n_calls_before == -1 else output


@pytest.mark.parametrize("copies", [0, 2])
@pytest.mark.parametrize(
    "miner",
    [
        FPGrowth(0.1, task_budget=100),
        FPGrowth(0.1, task_budget=100, n_groups=3),
        FPGrowth(0.1, partition="rows"),
        UApriori(0.1),
    ],
    ids=repr,
)
def test_no_task_can_be_lost_or_repeated_unnoticed(miner, copies, monkeypatch):
    monkeypatch.setattr(source, "MIN_BLOCK_ENTRIES", 8)
    monkeypatch.setattr(by_items, "MAX_ROUNDS", 3)
    monkeypatch.setattr("ufpm.mining.data._run_light", run_on_workers)  # so that the count's tasks can be lost too
    X = np.random.default_rng(0).random((60, 6)) < 0.6
    faultless = Lossy(10_000, copies)
    report = miner.set_params(backend=faultless).fit(X).report_
    assert report.n_rounds > 1 or not miner.task_budget
    n_calls = 10_000 - faultless.n_calls_before
    assert n_calls > 6
    for n_calls_before in range(n_calls):
        with pytest.raises(RuntimeError, match="lost or repeated"):
            miner.set_params(backend=Lossy(n_calls_before, copies)).fit(X)


@pytest.mark.parametrize("copies", [0, 2])
def test_nor_can_a_task_of_the_count(copies):
    with pytest.raises(RuntimeError, match="lost or repeated"):
        FPGrowth(0.1, backend=Lossy(0, copies, max_shared_entries=0)).fit(DATA)


@pytest.mark.parametrize("partition", ["items", "rows"])
def test_empty_splits_change_no_sample(partition):
    class Reads(Remote):
        def read(self, X):
            pieces = np.split(np.arange(len(X)), [0, 150, 150])
            return Input([Block(0, (n,), Split("file", piece, X.__getitem__)) for n, piece in enumerate(pieces)])

    X = make_quest(400, n_items=30, uncertain=True, random_state=0)
    miner = UFPGrowth(0.02, n_samples=3, random_state=0, partition=partition)
    right = miner.fit(X).itemsets_.to_dict()
    assert miner.set_params(backend=Reads()).fit(X).itemsets_.to_dict() == right


class ReadsAgain(Remote):
    """Loses what it has kept, and computes that from another source, as Spark may after the loss of a host."""

    def __init__(self, later):
        super().__init__(2)
        self.later = later

    def read(self, X):
        return Input(SimpleNamespace(splits=[Block(0, (0,), Split("file", X, as_transactions))]))

    def run(self, dataset, mapper, reducer=None, n_parts=1):
        if not isinstance(dataset, SimpleNamespace):
            return super().run(dataset, mapper, reducer, n_parts)
        self.first_output = super().run(dataset.splits, mapper)
        self.second_output = super().run([Block(0, (0,), Split("file", self.later, as_transactions))], mapper)
        return self.second_output

    def select(self, dataset, part):
        selected = self.first_output if dataset is self.second_output else dataset
        return (block for block in selected if block.part == part)


SOURCE = [{"a": 1, "b": 0.5}, {"a": 1, "c": 1}, {}, {"b": 1}]


@pytest.mark.parametrize("partition", ["items", "rows"])
@pytest.mark.parametrize(
    "later",
    [
        SOURCE[:2] + SOURCE[3:],
        [{"a": 1, "b": 0.6}, *SOURCE[1:]],
        [{"a": 1, "b": 0.5}, {"a": 1}, {}, {"b": 1, "c": 1}],
        [{"a": 1, "b": 0.5}, {"a": 1, "d": 1}, {}, {"b": 1}],
    ],
    ids=["a row fewer", "a probability", "an item moved", "a label"],
)
def test_a_source_that_changed_is_an_error(later, partition):
    with pytest.raises(RuntimeError, match="The input changed during the fit"):
        UFGrowth(backend=ReadsAgain(later), partition=partition).fit(SOURCE)


def test_a_source_may_come_in_another_order():
    later = [dict(reversed(basket.items())) for basket in reversed(SOURCE)]
    assert_as_serial(UFGrowth(), SOURCE, ReadsAgain(later))


def test_a_block_that_is_lost_in_a_shuffle_is_noticed():
    class SkipsOne(Remote):
        def shuffle(self, blocks):
            return blocks[1:]

    with pytest.raises(RuntimeError, match="due at the grow stage"):
        FPGrowth(backend=SkipsOne(), n_groups=5).fit(DATA)


@pytest.mark.parametrize("backend", ["serial", "threads", Remote()], ids=["serial", "threads", "remote"])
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


def test_the_report_and_the_log_say_how_a_fit_ran(caplog):
    with caplog.at_level(logging.INFO, "ufpm"):
        report = FPGrowth(0.02, backend=Remote(3), partition="rows").fit(DATA).report_
    assert (report.partition, report.n_transactions, report.threshold) == ("rows", 12_000, 240)
    assert report.shuffled_bytes > 0
    facts = {"partition: rows", "n_transactions: 12000", "threshold: 240.0", f"shuffled_bytes: {report.shuffled_bytes}"}
    assert facts | {"stage: count", "stage: merge"} <= set(caplog.messages)
    assert FPGrowth(0.02, partition="rows").fit(DATA).report_.shuffled_bytes == 0


@pytest.mark.parametrize("protocol", [4, 5])
@pytest.mark.parametrize(
    ("values", "most_bytes"),
    [
        (np.arange(1000) % 200, 1),
        (np.arange(1000, dtype=np.int32) % 256 - 128, 1),
        (np.arange(1000, dtype=np.int32) % 256 - 127, 2),
        (np.arange(1000.0), 2),
        (np.ones(1000), 0),
        (np.append(np.ones(999), 0.5), 1),
        (np.random.default_rng(0).random(1000).round(2), 1),
        (np.random.default_rng(0).random(1000).round(4), 2),
        (np.append(np.full(999, 0.25), 0.1 + 0.2), 8),
        (np.append(np.full(999, 0.25), 1e308), 8),
        (np.append(np.ones(999), np.nan), 8),
        (np.append(np.ones(999), np.inf), 8),
        (np.append(np.ones(999), -1e300), 8),
        (np.full(1000, 1e300), 0),
        (np.arange(1000) * 2**53, 8),
        (np.array([(node % 3 - 1, node % 7, 1) for node in range(1000)], NODE), 2),
    ],
)
def test_arrays_cross_in_the_narrowest_type_and_arrive_unchanged(values, most_bytes, protocol):
    parcel = Parcel.wrap({"values": values})
    arrived = unwrap(pickle.loads(pickle.dumps(parcel, protocol)))["values"]
    assert (arrived.dtype, arrived.tobytes()) == (values.dtype, values.tobytes())
    assert parcel.n_bytes < len(values) * most_bytes + 600


@pytest.mark.parametrize(("backend", "n_threads"), [("serial", 1), ("threads", 3)])
def test_a_file_is_read_on_the_threads_of_the_fit(backend, n_threads, tmp_path, monkeypatch):
    allowed = set()

    def watched(X, **options):
        allowed.add(options.get("n_threads"))
        return as_transactions(X, **options)

    monkeypatch.setattr(data, "as_transactions", watched)
    path = tmp_path / "baskets.txt"
    path.write_text("7 8\n7 9\n")
    miner = FPGrowth(backend=backend, n_jobs=3)
    miner.fit(path)
    miner.fit(path, sample_weight=[1, 2])
    ufpm.StreamMiner(miner).partial_fit(path)
    assert allowed == {n_threads}
