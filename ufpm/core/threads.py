"""Converting blocks on several threads, while this one reads the next or writes the last."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import chain, islice
from typing import TypeVar

import pyarrow as pa

Given = TypeVar("Given")
Made = TypeVar("Made")

_MOST_THREADS = 8  # more would only wait for the one that reads or writes, and hold more blocks in memory
_limit: ContextVar[int | None] = ContextVar("limit", default=None)


@contextmanager
def limited_to(n_threads: int | None) -> Iterator[None]:
    """Have a block of code read and write on at most so many threads."""
    token = _limit.set(n_threads)
    try:
        yield
    finally:
        _limit.reset(token)


def allowed_threads() -> int:
    """With no limit it is Arrow's number, which obeys ``OMP_NUM_THREADS``, as joblib sets it."""
    return min(_limit.get() or pa.cpu_count(), _MOST_THREADS)


def in_order(function: Callable[[Given], Made], inputs: Iterable[Given]) -> Iterator[Made]:
    """``map(function, inputs)``, a few inputs ahead."""
    n_threads = allowed_threads()
    inputs = iter(inputs)
    first = list(islice(inputs, 2))
    if n_threads == 1 or len(first) < 2:
        yield from map(function, chain(first, inputs))
        return
    # These threads start none of their own.
    with ThreadPoolExecutor(n_threads, "ufpm-blocks", initializer=_limit.set, initargs=(1,)) as threads:
        running: deque[Future[Made]] = deque()
        for given in chain(first, inputs):
            running.append(threads.submit(function, given))
            if len(running) > n_threads + 1:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
