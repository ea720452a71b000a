"""The backends of one process, where a dataset is a list and nothing is copied."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

from ufpm.backends.protocol import Block, Engine, Stage
from ufpm.pool import Pool


@cache
def thread_count(n_jobs: int) -> int:
    """The threads that `n_jobs` means on this machine."""
    if n_jobs > 0:
        return n_jobs
    from joblib import cpu_count

    return max(cpu_count() + 1 + n_jobs, 1)


class LocalEngine(Engine):
    remote = False

    def __init__(self, pool: Pool) -> None:
        self.pool = pool

    def place(self, blocks: list[Block]) -> list[Block]:
        return list(blocks)

    def run(self, dataset: list[Block], mapper: Stage, reducer: Stage | None = None, n_parts: int = 1) -> list[Block]:
        mapped = list(mapper(dataset, self.pool))
        if reducer is None:
            return mapped
        mapped.sort(key=Block.key)
        return list(reducer(mapped, self.pool))

    def collect(self, dataset: list[Block]) -> Iterator[Block]:
        return iter(dataset)

    def release(self, dataset: list[Block]) -> None:
        dataset.clear()


@dataclass(frozen=True)
class ThreadBackend:
    """Run on `n_jobs` joblib threads that steal work from each other. This is the default."""

    @contextmanager
    def start(self, n_jobs: int) -> Iterator[Engine]:
        with Pool(thread_count(n_jobs)) as pool:
            yield LocalEngine(pool)


@dataclass(frozen=True)
class SerialBackend:
    """Run on the calling thread alone, whatever `n_jobs` is."""

    @contextmanager
    def start(self, n_jobs: int) -> Iterator[Engine]:
        yield LocalEngine(Pool(1))
