"""The first step of every fit: bring the transactions to an engine, and count their items."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ufpm.backends import Backend, SerialBackend, SparkBackend, config
from ufpm.backends.local import thread_count
from ufpm.backends.protocol import Block, Input
from ufpm.core.goal import Goal
from ufpm.core.rows import Rows
from ufpm.core.urls import is_url
from ufpm.io import as_transactions
from ufpm.io.spark_frames import is_spark_frame, with_weights
from ufpm.io.transactions import Transactions
from ufpm.mining.census import Census
from ufpm.mining.session import Dataset, Session
from ufpm.progress.events import Learned, Listener, StageStarted, discard
from ufpm.sampling import Sampler
from ufpm.stages.count import Count, ParseAndCount, heading_of
from ufpm.stages.source import Fetch, Reader, blocks_of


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

    @property
    def precise(self) -> bool:
        """Whether every probability that the stages see is 1."""
        return self.sampler is not None or self.census.precise

    @property
    def n_samples(self) -> int:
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
    new_folder: str | os.PathLike[str] | None = None,
) -> Iterator[Data]:
    """Start the backend, and give `X` as counted blocks until the backend is released.

    If there is to be a `new_folder`, one that exists is refused before the workers read anything.
    """
    chosen_backend, chosen_n_jobs = config.resolve(backend, n_jobs, X)
    n_threads = 1 if isinstance(chosen_backend, SerialBackend) else thread_count(chosen_n_jobs)
    emit(StageStarted("read"))
    X = _prepared(X, sample_weight, n_threads)
    with chosen_backend.start(chosen_n_jobs) as engine:
        if new_folder is not None:
            engine.check_new(new_folder)
        session = Session(engine, emit)
        if splits := engine.read(X):
            data = _count_splits(session, splits, decimals)
        else:
            transactions = as_transactions(X, spill=True, n_threads=n_threads).weighted(None)
            data = _count_transactions(session, transactions, decimals)
        emit(Learned({"n_transactions": data.census.n_rows}))
        yield data


def fetch(X: Any, sample_weight: Any, backend: str | Backend | None, n_threads: int) -> Transactions:
    """Bring to this process anything that a fit takes. What lies on a cluster is read there."""
    if not is_spark_frame(X) and not is_url(X):
        return as_transactions(X, n_threads=n_threads).weighted(sample_weight)
    with open_data(X, sample_weight, backend=SparkBackend(X.sparkSession) if is_spark_frame(X) else backend) as data:
        heading = data.census.heading
        reader = data.reader(np.arange(len(heading.labels), dtype=np.int32))
        blocks = data.session.collect(data.session.run(data.blocks, Fetch(reader)))
    return replace(heading, **Rows.concatenate([block.value for block in blocks])._asdict())


def _count_transactions(session: Session, transactions: Transactions, decimals: int | None) -> Data:
    blocks = session.place(blocks_of(transactions.rows, session.n_slots))
    counted = session.collect(session.run(blocks, Count(len(transactions.labels), decimals)))
    census = Census(heading_of(transactions), {block.order: block.value for block in counted})
    return Data(session, blocks, census, decimals)


def _count_splits(session: Session, splits: Input, decimals: int | None) -> Data:
    counted: list[Block] = []
    blocks = session.keep(session.run(Dataset(splits.splits, None), ParseAndCount(decimals)), counted.append)
    counted.sort(key=Block.key)
    census = Census.of_splits({block.order: block.value for block in counted}, from_text=splits.format is not None)
    return Data(session, blocks, census, decimals)


def _prepared(X: Any, sample_weight: Any, n_threads: int) -> Any:
    """`X` with its weights. What only the driver can read is read now, so that bad input starts no cluster."""
    if is_spark_frame(X):
        return X if sample_weight is None else with_weights(X, sample_weight)
    if sample_weight is not None or _is_in_memory(X):
        return as_transactions(X, spill=True, n_threads=n_threads).weighted(sample_weight)
    return X


def _is_in_memory(X: Any) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return isinstance(X, list | tuple | np.ndarray) or (sparse is not None and sparse.issparse(X))
