"""Converting blocks on several threads while the next ones are read."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

import pyarrow as pa

Given = TypeVar("Given")
Made = TypeVar("Made")

_MOST_THREADS = 8  # more would only wait for the one that reads, and hold more blocks in memory


def in_order(function: Callable[[Given], Made], inputs: Iterable[Given]) -> Iterator[Made]:
    """``map(function, inputs)``, a few inputs ahead. Like Arrow, it obeys ``OMP_NUM_THREADS``, which joblib sets."""
    n_threads = min(pa.cpu_count(), _MOST_THREADS)
    inputs = iter(inputs)
    first = list(islice(inputs, 2))
    if n_threads == 1 or len(first) < 2:
        yield from map(function, chain(first, inputs))
        return
    with ThreadPoolExecutor(n_threads, "ufpm-input") as threads:
        running: deque[Future[Made]] = deque()
        for given in chain(first, inputs):
            running.append(threads.submit(function, given))
            if len(running) > n_threads + 1:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
