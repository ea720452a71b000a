"""Whether more machines, larger files and streams pay. All use the workload of the thesis's experiment 5.3."""

import os
from functools import partial
from importlib.util import find_spec
from statistics import median
from typing import Any

from benchmarks.simulation import SimulatedCluster
from benchmarks.suite import Suite, best_time, check_agree, make_workload, summary, time_fit
from ufpm import FPGrowth, StreamMiner, Transactions, UFGrowth
from ufpm.backends import HadoopBackend

PARTITIONS = ("rows", "items")
BYTES_PER_ENTRY = 12
N_UPDATES = 5


def workers(suite: Suite) -> None:
    """The speed-up over the serial backend, simulated."""
    X = suite.quest(5_000_000)
    serial = UFGrowth(suite.quest_support, backend="serial")
    alone, reference = time_fit(serial, X, repeats=2, enough=20)
    rows = []
    for n_workers in (1, 2, 11, 32, 160):
        row: dict[str, Any] = {"simulated workers": n_workers}
        for partition in PARTITIONS:
            cluster = SimulatedCluster(n_workers)
            miner = UFGrowth(suite.quest_support, backend=cluster, partition=partition).fit(X)
            check_agree(partition, summary(miner.itemsets_), reference)
            row[f"speed-up by {partition}"] = alone / cluster.seconds()
            row[f"shuffled by {partition}"] = f"{miner.report_.shuffled_bytes / BYTES_PER_ENTRY / len(X.items):.2f}"
        rows.append(row)
    suite.table("workers", rows)


def engines(suite: Suite) -> None:
    """Real engines on this machine, from the driver's memory."""
    backends: dict[str, Any] = {"serial": "serial", "threads": "threads"}
    if suite.uses_clusters and find_spec("pyspark"):
        backends["Spark, local"] = "spark"
        FPGrowth(backend="spark").fit([range(9)])  # starts the session
    if suite.uses_clusters and "HADOOP_HOME" in os.environ:
        backends["Hadoop, YARN"] = HadoopBackend()
    rows = []
    for n_transactions in (200_000, 2_000_000):
        X = suite.quest(n_transactions)
        reference = UFGrowth(suite.quest_support).fit(X).itemsets_
        for partition in PARTITIONS:
            row: dict[str, Any] = {"transactions": len(X), "partition": partition}
            for name, backend in backends.items():
                miner = UFGrowth(suite.quest_support, backend=backend, partition=partition)
                row[name], itemsets = time_fit(miner, X, repeats=2, enough=8)
                check_agree(name, summary(itemsets), reference)
            rows.append(row)
    suite.table("engines", rows)


def streams(suite: Suite) -> None:
    """One more batch, against a new fit of the whole window: for large batches, and for small ones."""
    shapes = [(suite.rows(100_000), 20, suite.quest_support), (100, 20, 0.02), (100, 30 if suite.tiny else 500, 0.02)]
    suite.table("streams", [_slide(*shape) for shape in shapes])


def _slide(batch_rows: int, n_held: int, support: float) -> dict[str, Any]:
    X = make_workload((n_held + N_UPDATES) * batch_rows)
    batches = [X[first : first + batch_rows] for first in range(0, len(X), batch_rows)]
    miner = UFGrowth(support)
    stream = StreamMiner(miner, window=n_held)
    for batch in batches[:n_held]:
        stream.partial_fit(batch)
    update = median(best_time(partial(stream.partial_fit, batch), 1)[0] for batch in batches[n_held:])
    refit, itemsets = time_fit(miner, Transactions.concatenate(batches[-n_held:]))
    check_agree("the stream", summary(stream.itemsets_), itemsets)
    row = {"rows in a batch": batch_rows, "batches held": n_held, "itemsets": len(itemsets)}
    return row | {"update": update, "new fit": refit, "new fit / update": refit / update}
