"""The Spark engine, on the shared session."""

import gzip
import math
import os
import pickle
import signal
import threading
import time
from types import SimpleNamespace

import faults
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from engine_contract import (
    BLOCKS,
    SCHEMA,
    EngineContract,
    as_table,
    endless,
    fail,
    read_folder,
    tell_partition,
    unchanged,
)
from oracle import make_baskets, named

import ufpm
from ufpm import FPGrowth, TooManyItemsetsError, UApriori, UFGrowth, UFPGrowth
from ufpm.backends import Block, SerialBackend, SparkBackend, config
from ufpm.datasets import make_quest
from ufpm.testing import BackendConformance, assert_as_serial

pytest.importorskip("pyspark")
from ufpm.backends.spark import rows, session


@pytest.fixture
def backend(spark):
    yield SparkBackend(spark)
    if session.context_of(spark):
        assert spark._jsparkSession.sharedState().cacheManager().isEmpty()


class TestSpark(BackendConformance, EngineContract):
    pass


def test_a_data_frame_selects_spark_unless_a_backend_was_chosen(spark, monkeypatch):
    frame = spark.range(1)
    assert config.resolve(None, None, frame)[0] == SparkBackend(frame.sparkSession)
    assert config.resolve(SparkBackend(n_workers=9), None, frame)[0] == SparkBackend(frame.sparkSession, 9)
    with ufpm.config_context(backend="serial"):
        assert config.resolve(None, None, frame)[0] == SerialBackend()
    monkeypatch.setenv("UFPM_BACKEND", "serial")
    assert config.resolve(None, None, frame)[0] == SerialBackend()


def test_each_part_gets_a_task_of_its_own(spark):
    with SparkBackend(spark, n_workers=5).start(1) as engine:
        assert engine.n_workers == 5
        dataset = engine.place([Block(part, (), None) for part in range(5)])
        tasks = engine.collect(engine.run(dataset, unchanged, tell_partition, 5))
        assert sorted((block.part, block.value) for block in tasks) == [(part, part) for part in range(5)]


def test_n_workers_is_checked_and_pickled():
    assert pickle.loads(pickle.dumps(SparkBackend(n_workers=7))).n_workers == 7
    with pytest.raises(ValueError, match="n_workers is 0"):
        SparkBackend(n_workers=0)


def test_an_old_spark_is_refused():
    session.check_version("3.5.0-amzn-1")
    with pytest.raises(RuntimeError, match=r"^ufpm needs Spark 3\.5 or later, but this is 3\.4\.4\.$"):
        session.check_version("3.4.4")


def test_tasks_with_a_fraction_of_a_core(spark, monkeypatch):
    whole = session.count_slots(spark)
    monkeypatch.setattr(session, "_setting", lambda _, name: "0.5")
    assert session.count_slots(spark) == 2 * whole


def test_jobs_are_named_after_their_stage(spark_context, backend):
    spark_context.setJobGroup("named", "the user's own")
    FPGrowth(backend=backend, n_groups=1).fit([["a"]])
    assert spark_context.getLocalProperty("spark.job.description") == "the user's own"
    spark_context._jsc.clearJobGroup()
    spark_context._jsc.sc().listenerBus().waitUntilEmpty()
    store = spark_context._jsc.sc().statusStore()
    names = {store.job(job).description().get() for job in spark_context.statusTracker().getJobIdsForGroup("named")}
    assert {"ufpm: count", "ufpm: grow"} <= names and all(name.startswith("ufpm: ") for name in names)


def test_ctrl_c(spark_context, backend, tmp_path):
    def interrupt_once_running():
        while not (tmp_path / "running").exists():
            time.sleep(0.05)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    give_up = time.monotonic() + 200
    threading.Thread(target=interrupt_once_running, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        FPGrowth(backend=faults.Faulty(backend, faults.hang, str(tmp_path / "running"), "count")).fit([["a"]])
    while spark_context.statusTracker().getActiveJobsIds():  # the task would hang for five minutes
        time.sleep(0.05)
        assert time.monotonic() < give_up


def test_ctrl_c_is_not_hidden_by_an_error_in_tidying_up(spark, spark_context):
    from ufpm.backends.spark.jobs import running_jobs

    with pytest.raises(KeyboardInterrupt), running_jobs(spark, "count"):
        try:
            raise KeyboardInterrupt
        finally:
            raise ConnectionError


def test_each_partition_of_local_rows_is_sampled_afresh(spark, backend):
    frame = spark.sql("VALUES " + ", ".join(["(map('a', 0.5D, 'b', 0.5D))"] * 200))
    miner = UFPGrowth(min_count=1, n_samples=2, random_state=0)
    assert_as_serial(miner, frame, backend, local=[{"a": 0.5, "b": 0.5}] * 200)


def test_many_partitions_share_few_tasks_and_keep_their_order(spark, backend):
    frame = spark.range(0, 600, 1, 50).selectExpr("map(id % 3, 0.5D, 3 + id % 5, (id + 1) / 600) AS items")
    with backend.start(1) as engine:
        tasks = engine.collect(engine.run(engine.read(frame).splits, tell_partition))
        assert len({block.value for block in tasks}) <= 2 * engine.n_workers
    miner = UFPGrowth(min_count=1, n_samples=2, random_state=0)
    assert_as_serial(miner, frame, backend, local=[row["items"] for row in frame.collect()])


def test_a_stream_is_sent_to_foreach_batch(spark, backend):
    stream = spark.readStream.format("rate").load().selectExpr("array(value)")
    with pytest.raises(ValueError, match="foreachBatch"):
        FPGrowth(backend=backend).fit(stream)


@pytest.mark.parametrize("as_url", [False, True])
def test_unlike_parquet_parts_are_refused(backend, tmp_path, as_url):
    pq.write_table(pa.table({"items": [["a", "b"]] * 10}), tmp_path / "0.parquet")
    pq.write_table(pa.table({"basket": [["a", "b"]] * 30}), tmp_path / "1.parquet")
    with pytest.raises(ValueError, match="basket"):
        FPGrowth(backend=backend).fit(tmp_path.as_uri() if as_url else tmp_path)


def test_a_part_without_the_baskets_is_refused_but_one_of_null_baskets_is_not(backend, tmp_path):
    pq.write_table(pa.table({"items": [["a"]]}), tmp_path / "0.parquet")
    pq.write_table(pa.table({"items": pa.nulls(2, pa.list_(pa.string()))}), tmp_path / "1.parquet")
    assert FPGrowth(backend=backend).fit(tmp_path.as_uri()).n_transactions_ == 3
    pq.write_table(pa.table({"id": [1]}), tmp_path / "part 2.parquet")
    with pytest.raises(ValueError, match=r"part 2\.parquet has the columns \['id'\]"):
        FPGrowth(backend=backend).fit(tmp_path.as_uri())


def test_writing_to_a_url(backend, tmp_path):
    folder = tmp_path / "a [new] table"
    with backend.start(1) as engine:
        dataset = engine.place(BLOCKS)
        with pytest.raises(Exception, match="no table"):
            engine.write(dataset, fail, f"file://{tmp_path}/failed", SCHEMA, len(BLOCKS))
        with pytest.raises(RuntimeError, match="lost or repeated"):
            engine.write(dataset, as_table, f"file://{tmp_path}/short", SCHEMA, len(BLOCKS) + 1)
        engine.write(dataset, as_table, f"file://{folder}", SCHEMA, len(BLOCKS))
        for existing in (folder, tmp_path):
            with pytest.raises(FileExistsError):
                engine.write(dataset, as_table, f"file://{existing}", SCHEMA, len(BLOCKS))
    assert len(read_folder(folder)) == len(BLOCKS)
    assert [mark.parent for mark in tmp_path.glob("*/_SUCCESS")] == [folder]


def test_one_job_writes_the_folder(spark, spark_context, backend, tmp_path, monkeypatch):
    """A committer may let a second job delete what the first one wrote."""
    writer = type(spark.range(1).write)
    write = writer.parquet
    paths = []
    monkeypatch.setattr(writer, "parquet", lambda self, path, **how: paths.append(path) or write(self, path, **how))
    with backend.start(1) as engine:
        engine.write(engine.place(BLOCKS), as_table, f"file://{tmp_path}/new", SCHEMA, len(BLOCKS))
    assert len(paths) == 1 and len(read_folder(tmp_path / "new")) == len(BLOCKS)


@pytest.mark.parametrize("scheme", ["", "file:"])
def test_ctrl_c_leaves_no_folder(spark_context, backend, tmp_path, scheme):
    def interrupt_once_writing():
        while not any(files for _, _, files in os.walk(tmp_path)):
            time.sleep(0.02)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    threading.Thread(target=interrupt_once_writing, daemon=True).start()
    with pytest.raises(KeyboardInterrupt), backend.start(1) as engine:
        engine.write(engine.place(BLOCKS), endless, f"{scheme}{tmp_path}/new", SCHEMA, 1)
    assert len(FPGrowth(backend=backend).fit([["a"]]).itemsets_) == 1  # which waits for the stopped tasks' slots
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("settings", "n_slots"),
    [
        ({"spark.master": "spark://first:7077", "spark.cores.max": "16", "spark.task.cpus": "2"}, 8),
        ({"spark.master": "yarn", "spark.executor.instances": "4", "spark.executor.cores": "2"}, 8),
        ({"spark.master": "yarn", "spark.executor.instances": "4", "spark.dynamicAllocation.enabled": "true"}, 0),
        ({"spark.master": "local[2]", "spark.executor.instances": "4"}, 0),
    ],
)
def test_executors_that_are_still_to_come_count(settings, n_slots):
    assert session.count_requested_slots(SimpleNamespace(conf=settings)) == n_slots


def test_a_new_session_on_a_cluster_keeps_the_partitions_of_its_input(spark, spark_context, monkeypatch):
    """Its executors may be still to come."""
    monkeypatch.setattr(session, "_setting", lambda _, name: "yarn" if name == "spark.master" else "")
    monkeypatch.setattr(session, "_SECONDS_FOR_EXECUTORS_TO_COME", math.inf)
    with SparkBackend(spark).start(1) as engine:
        splits = engine.read(spark.range(0, 16, 1, 16).selectExpr("array(id)")).splits
        assert splits.frame.rdd.getNumPartitions() == 16


def test_each_scattered_block_gets_a_task_of_its_own(backend):
    with backend.start(1) as engine:
        tasks = engine.collect(engine.run(engine.scatter([Block(0, (n,), None) for n in range(5)]), tell_partition))
        assert sorted((*block.order, block.value) for block in tasks) == [(n, n) for n in range(5)]


def test_a_large_tree_is_broadcast_and_then_freed(spark_context, backend):
    before = set(os.listdir(spark_context._temp_dir))
    X = make_quest(20_000, n_items=50, uncertain=True, random_state=0)
    report = assert_as_serial(UFGrowth(min_count=20, task_budget=2**22), X, backend).report_
    assert report.shipped_bytes > 2**20 and not report.shuffled_bytes
    assert set(os.listdir(spark_context._temp_dir)) <= before


def test_no_fetch_is_much_larger_than_its_bound(backend, monkeypatch):
    monkeypatch.setattr("ufpm.backends.spark.engine.BYTES_PER_FETCH", 100_000)
    fetches = []
    with backend.start(1) as engine:
        fetch = engine._pieces

        def measured(*arguments):
            pieces = fetch(*arguments)
            fetches.append(sum(len(piece.content or b"") for _, piece in pieces))
            return pieces

        engine._pieces = measured
        dataset = engine.place([Block(number % 6, (number,), os.urandom(1000)) for number in range(600)])
        assert len(list(engine.collect(engine.run(dataset, unchanged, unchanged, 6)))) == 600
    assert fetches[0] <= 100_000 and max(fetches) < 200_000


def test_a_data_frame_is_evaluated_once(spark, spark_context, backend):
    baskets, seen = make_baskets(3, uncertain=True, n_items=5), spark_context.accumulator(0)

    def counted(batches):
        for batch in batches:
            seen.add(len(batch))
            yield batch

    rows = [(row, {item: float(p) for item, p in basket.items()}) for row, basket in enumerate(baskets)]
    frame = spark.createDataFrame(rows, "id int, items map<int,double>")
    assert_as_serial(UApriori(min_count=1, max_len=3), frame.mapInArrow(counted, frame.schema), "spark", local=baskets)
    assert seen.value == len(baskets)


def test_arrays_with_nulls_repeats_and_empty_partitions(spark, backend):
    baskets = [["a", None, "b", "a"], None, [], ["b"]]
    frame = spark.createDataFrame([(basket,) for basket in baskets], "items array<string>").repartition(7)
    assert_as_serial(FPGrowth(min_count=1), frame, backend, local=[basket or [] for basket in baskets])


def test_bad_data_frames(spark, backend):
    with pytest.raises(ValueError, match="one column of arrays, maps or vectors"):
        FPGrowth(backend=backend).fit(spark.sql("SELECT 'tea' AS item"))
    with pytest.raises(ValueError, match=r"row 2: .*'b' is 1\.5"):
        UFGrowth(backend=backend).fit(spark.createDataFrame([({"a": 0.5},), ({},), ({"b": 1.5},)]))
    with pytest.raises(ValueError, match="no transactions"):
        UFGrowth(backend=backend).fit(spark.createDataFrame([], "items array<int>"))
    with pytest.raises(TypeError, match="A Spark DataFrame"):
        UFGrowth(backend="serial").fit(spark.createDataFrame([], "items array<int>"))


def test_urls(spark, backend, tmp_path):
    text, parquet = tmp_path / "some text", tmp_path / "parquet"
    text.mkdir()
    (text / "a [1].txt").write_text("# short\na:0.5\n")
    (text / "b.txt").write_text("a:0.5 b:0.25\nb:1\n" * 20_000)
    assert_as_serial(UFPGrowth(n_samples=2, random_state=0), f"file://{text}", backend, local=text)
    spark.createDataFrame([([1, 2],), ([2],)]).write.parquet(str(parquet))
    assert_as_serial(FPGrowth(), f"file://{parquet}", backend, local=parquet)
    with pytest.raises(FileNotFoundError, match="missing"):
        FPGrowth(backend=backend).fit(f"file://{tmp_path}/missing")


def test_a_cut_off_file_is_an_error(spark, backend, tmp_path):
    whole = gzip.compress("".join(f"{row} {row % 7}\n" for row in range(400_000)).encode())
    (tmp_path / "cut.gz").write_bytes(whole[:-1000])
    with pytest.raises(ValueError, match="cut off") as caught:
        FPGrowth(backend=backend).fit(tmp_path / "cut.gz")
    spark_names_the_file = not spark.version.startswith("3.")
    assert ("cut.gz" in str(caught.value)) == spark_names_the_file


def test_large_results_come_in_pieces_and_are_counted_as_they_come(backend, monkeypatch):
    monkeypatch.setattr("ufpm.backends.spark.engine.BYTES_PER_FETCH", 10_000)
    X = make_quest(2000, n_items=50, random_state=0)
    n_itemsets = len(assert_as_serial(FPGrowth(min_count=10), X, backend).itemsets_)
    with pytest.raises(TooManyItemsetsError):
        FPGrowth(min_count=10, max_itemsets=n_itemsets - 1, backend=backend).fit(X)


def test_another_version_on_the_workers(backend, monkeypatch):
    monkeypatch.setattr("ufpm.__version__", "99")
    with pytest.raises(ImportError, match=r"^A Spark worker needs ufpm 99 for .*, but has version .*archives\.$"):
        FPGrowth(backend=backend).fit([["a"]])


@pytest.mark.parametrize(
    ("options", "stage_name", "round"),
    [
        ({"min_count": 5, "task_budget": 200_000, "n_groups": 2}, "children", 1),
        ({"min_count": 300, "partition": "rows"}, "merge", 1),
    ],
    ids=["items", "rows"],
)
def test_an_executor_dies(spark, spark_context, backend, tmp_path, options, stage_name, round):
    if session.is_one_process(spark):
        pytest.skip("the executor is the driver")
    X = make_quest(3000, n_items=50, random_state=0)
    frame = spark.createDataFrame([(list(basket),) for basket in X], "items array<int>")
    faulty = faults.Faulty(backend, faults.kill_the_executor, str(tmp_path / "struck"), stage_name, round)
    report = assert_as_serial(FPGrowth(**options), frame, faulty, local=X).report_
    assert (tmp_path / "struck").exists()
    assert report.partition == options.get("partition", "items")


def test_exporting_a_data_frame_to_a_url(spark, backend, tmp_path):
    frame = spark.createDataFrame([(["a", "b"],), (["a"],)], ["items"])
    assert FPGrowth(partition="items").export(frame, f"file://{tmp_path}/new") == 3
    found = {frozenset(row["itemsets"]): row["count"] for row in read_folder(tmp_path / "new")}
    assert found == named(a=2, b=1, ab=1)


def test_replacing_an_export_by_url(spark, spark_context, backend, tmp_path):
    frame = spark.createDataFrame([(["a", "b"],)], ["items"])
    frame.write.parquet(str(tmp_path / "sales"))
    with pytest.raises(FileExistsError, match="other than a finished export"):
        FPGrowth().export(frame, f"file:{tmp_path}/sales", overwrite=True)
    assert FPGrowth().export([["c"]], tmp_path / "itemsets") == 1
    assert FPGrowth().export(frame, f"file:{tmp_path}/itemsets", overwrite=True) == 3
    (tmp_path / "latest").symlink_to(tmp_path / "itemsets")
    assert FPGrowth(max_len=1).export(frame, f"file:{tmp_path}/latest", overwrite=True) == 2
    assert len(read_folder(tmp_path / "itemsets")) == 2
    assert sorted(path.name for path in tmp_path.iterdir()) == ["itemsets", "latest", "sales"]


def test_a_stream_of_micro_batches(spark, spark_context, backend, tmp_path):
    for day, basket in enumerate([["a"], ["a", "b"], ["b"]]):
        pq.write_table(pa.table({"items": [basket]}), tmp_path / f"{day}.parquet")
    stream = ufpm.StreamMiner(FPGrowth(min_count=1))
    arrivals = spark.readStream.schema("items array<string>").option("maxFilesPerTrigger", 2).parquet(str(tmp_path))
    writer = arrivals.writeStream.foreachBatch(lambda batch, _: stream.partial_fit(batch))
    writer.trigger(availableNow=True).start().awaitTermination()
    assert stream.itemsets_.to_dict() == named(a=2, b=2, ab=1)


def test_large_blocks_survive_being_cut_into_rows_and_shuffled():
    blocks = [(0, b"a" * 10 + b"b" * 15), (1, b"c")]
    pieces = [*rows.cut(blocks, 0, 10), *rows.cut(blocks, 1, 4)]
    shuffled = rows.from_batches(rows.to_batches(pieces[::2] + pieces[1::2]))
    assert sorted(rows.join(shuffled)) == sorted(payload for _, payload in blocks * 2)
    with pytest.raises(OSError, match="part of a block"):
        list(rows.join(pieces[1:]))
