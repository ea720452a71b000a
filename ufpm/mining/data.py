"""The first step of every fit: bring the transactions to an engine, and count their items."""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ufpm.backends import Backend, SerialBackend, SparkBackend, config
from ufpm.backends.local import thread_count
from ufpm.backends.protocol import Block, Engine, Input
from ufpm.core.alignment import check_order
from ufpm.core.goal import Goal
from ufpm.core.rows import Rows
from ufpm.core.spark_frames import is_spark_frame, weighted_frame
from ufpm.core.urls import is_url
from ufpm.io import as_transactions
from ufpm.io.transactions import Transactions
from ufpm.mining.census import Census, first_uncertain_label
from ufpm.mining.session import Dataset, Session
from ufpm.progress.events import Learned, Listener, StageStarted, discard
from ufpm.sampling import Sampler
from ufpm.stages.count import Count, ParseAndCount, SplitCount, heading_of
from ufpm.stages.receipts import KEPT, LABEL_SUMS, NamedStage
from ufpm.stages.source import Fetch, Order, Reader, blocks_of
from ufpm.stages.totals import AddUpLabels, DealLabels, Totals

# Of the labels of all splits, where a label counts once for each split that has it.
MOST_LABELS_FOR_DRIVER = 2**17  # it adds up so many in less time than reducers take to start, and in about 30 MB
LABELS_PER_REDUCER = 2**21


@dataclass(frozen=True)
class Data:
    """Transactions that lie in blocks with an engine."""

    session: Session
    blocks: Dataset
    census: Census
    decimals: int | None = None
    sampler: Sampler | None = None
    """With one, the stages see samples of each row in place of the row."""
    is_window: bool = False
    """Whether these are the batches that a stream holds now, in which any label may be absent for a while."""
    at_hand: list[Block] | None = None
    """The same blocks, if the driver read them and so still has them."""

    @property
    def precise(self) -> bool:
        """Whether every probability that the stages see is 1."""
        return self.sampler is not None or self.census.precise

    @property
    def n_samples(self) -> float:
        return 1 if self.sampler is None else self.sampler.n_samples

    def as_sampled(self, goal: Goal) -> Goal:
        """The goal for the stages, which count each sample of a row as a row."""
        return replace(goal, threshold=goal.threshold * self.n_samples)

    def tree_sizes(self, counts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """How many of the rows that the stages see hold each of some items, given their sums in the census."""
        if self.sampler is None:
            return sizes
        mean_weight = self.census.total_weight / self.census.n_rows
        return counts / mean_weight * self.n_samples

    def run_light(self, stage: NamedStage) -> list[Block]:
        """The output of a stage that only passes over the rows. The driver runs it on small data that it has."""
        return _run_light(self.session, self.blocks, self.at_hand, stage)

    def reader(self, ranks: np.ndarray) -> Reader:
        """The reader of the blocks, given the rank of each of the census's labels or -1."""
        first_rows = {} if self.sampler is None else self.census.first_rows
        if self.census.block_labels is None:
            return Reader(ranks, self.decimals, self.sampler, first_rows)
        ranked = ranks >= 0
        by_label = dict(zip(self.census.block_labels[ranked].tolist(), ranks[ranked].tolist(), strict=True))
        return Reader(by_label, self.decimals, self.sampler, first_rows)


@contextmanager
def open_data(
    X: Any,
    sample_weight: Any = None,
    *,
    decimals: int | None = None,
    backend: str | Backend | None = None,
    n_jobs: int | None = None,
    emit: Listener = discard,
    before_reading: Callable[[Engine], None] | None = None,
    least_count: Callable[[Data], float] = lambda data: 0,
) -> Iterator[Data]:
    """Start the backend, and give `X` as counted blocks until the backend is released.

    `before_reading` may refuse what it finds on the engine, such as a folder that exists, before any work is spent.
    Workers that read `X` keep to themselves the labels below `least_count`, which gets the data without any labels.
    """
    chosen_backend, chosen_n_jobs = config.resolve(backend, n_jobs, X)
    n_threads = 1 if isinstance(chosen_backend, SerialBackend) else thread_count(chosen_n_jobs)
    emit(StageStarted("read"))
    X = _prepared(X, sample_weight, n_threads)
    with open_session(X, backend, n_jobs, emit) as session:
        if before_reading is not None:
            before_reading(session.engine)
        data = read_data(session, X, decimals, least_count, n_threads)
        emit(Learned({"n_transactions": data.census.n_rows}))
        yield data


@contextmanager
def open_session(X: Any, backend: str | Backend | None, n_jobs: int | None, emit: Listener) -> Iterator[Session]:
    """Start the backend. A Spark DataFrame as `X` chooses it, unless the user has."""
    chosen_backend, chosen_n_jobs = config.resolve(backend, n_jobs, X)
    with chosen_backend.start(chosen_n_jobs) as engine:
        yield Session(engine, emit)


def read_data(
    session: Session,
    X: Any,
    decimals: int | None = None,
    least_count: Callable[[Data], float] = lambda data: 0,
    n_threads: int | None = None,
) -> Data:
    """`X` as counted blocks with the session's engine. The workers read it if they can, and otherwise the driver."""
    if splits := session.engine.read(X):
        return _count_splits(session, splits, decimals, least_count)
    transactions = as_transactions(X, spill=True, n_threads=n_threads).weighted(None)
    return _count_transactions(session, transactions, decimals)


def fetch(X: Any, sample_weight: Any, backend: str | Backend | None, n_threads: int) -> Transactions:
    """Bring to this process anything that a fit takes. What lies on a cluster is read there."""
    check_order(X, sample_weight=sample_weight)
    if not is_spark_frame(X) and not is_url(X):
        return as_transactions(X, n_threads=n_threads).weighted(sample_weight)
    with open_data(X, sample_weight, backend=SparkBackend(X.sparkSession) if is_spark_frame(X) else backend) as data:
        heading = data.census.heading
        reader = data.reader(np.arange(len(heading.labels), dtype=np.int32))
        blocks = data.session.collect(data.session.run(data.blocks, Fetch(reader)))
    return replace(heading, **Rows.concatenate([block.value for block in blocks])._asdict())


def _count_transactions(session: Session, transactions: Transactions, decimals: int | None) -> Data:
    at_hand = blocks_of(transactions.rows, session.n_slots)
    blocks = session.place(at_hand)
    counted = _run_light(session, blocks, at_hand, Count(len(transactions.labels), decimals))
    census = Census(heading_of(transactions), {block.order: block.value for block in counted})
    return Data(session, blocks, census, decimals, at_hand=at_hand)


def _run_light(session: Session, blocks: Dataset, at_hand: list[Block] | None, stage: NamedStage) -> list[Block]:
    """A single block goes to the workers all the same, so that a small trial shows whether the cluster works."""
    engine = session.engine
    if engine.remote and at_hand is not None and len(at_hand) > 1:
        n_entries = sum(block.value.n_entries for block in at_hand)
        if n_entries <= engine.max_shared_entries:
            session.emit(StageStarted(stage.name))
            return list(stage(at_hand, engine.pool))
    return session.collect(session.run(blocks, stage))


def _count_splits(session: Session, source: Input, decimals: int | None, least_count: Callable[[Data], float]) -> Data:
    counted: list[Block] = []
    parsed = session.run(Dataset(source.splits, None), ParseAndCount(decimals))
    blocks, label_sums = session.keep_parts(parsed, counted.append, [KEPT, LABEL_SUMS])
    splits = {block.order: block.value for block in sorted(counted, key=Block.key)}
    census = Census.of_splits(splits, from_text=source.format is not None)
    data = Data(session, blocks, census, decimals)

    is_table = census.heading.n_columns is not None  # a fit remembers all of its columns
    named = list(first_uncertain_label(splits).values())
    add_up = AddUpLabels(0 if is_table else least_count(data), named, census.heading.from_text)
    totals = _add_up_labels(session, label_sums, splits, add_up)
    return replace(data, census=census.with_totals(totals, splits))


def _add_up_labels(
    session: Session, label_sums: Dataset, splits: dict[Order, SplitCount], add_up: AddUpLabels
) -> list[Totals]:
    """Every split may hold most of the labels, so their sums grow with the data. Many are added up by the workers."""
    block_numbers = {order: number for number, order in enumerate(splits)}
    n_labels = sum(split.n_labels for split in splits.values())
    if n_labels <= MOST_LABELS_FOR_DRIVER:
        pool = session.engine.pool
        parts = add_up(DealLabels(block_numbers, 1)(session.fetch(label_sums), pool), pool)
    else:
        n_workers_of_use = min(session.engine.n_workers, math.ceil(n_labels / MOST_LABELS_FOR_DRIVER))
        n_parts = max(n_workers_of_use, math.ceil(n_labels / LABELS_PER_REDUCER))
        parts = session.collect(session.run(label_sums, DealLabels(block_numbers, n_parts), add_up, n_parts))
    return [part.value for part in parts]


def _prepared(X: Any, sample_weight: Any, n_threads: int) -> Any:
    """`X` with its weights. What only the driver can read is read now, so that bad input starts no cluster."""
    if is_spark_frame(X):
        return X if sample_weight is None else weighted_frame(X, sample_weight)
    check_order(X, sample_weight=sample_weight)
    if sample_weight is not None or _is_in_memory(X):
        return as_transactions(X, spill=True, n_threads=n_threads).weighted(sample_weight)
    return X


def _is_in_memory(X: Any) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return isinstance(X, list | tuple | np.ndarray) or (sparse is not None and sparse.issparse(X))
