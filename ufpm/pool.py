"""joblib threads that serve one fit, and steal work from each other. They end a moment after it."""

import os
import socket
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import CancelledError
from typing import Any, NamedTuple, Self, TypeVar

from ufpm import _kernels

T = TypeVar("T")
R = TypeVar("R")


class _ThisThread(threading.local):
    pools: tuple["Pool", ...] = ()
    """The pools that this thread is working for: a task of one pool may run a pool of its own."""


_this_thread = _ThisThread()


def stop_if_cancelled() -> None:
    """Called by the kernels now and then. On the main thread, running any Python also lets Ctrl-C through."""
    if any(pool.failure is not None for pool in _this_thread.pools):
        raise CancelledError


_kernels.set_cancellation_check(stop_if_cancelled)


class Timing(NamedTuple):
    worker: str
    start: float
    seconds: float


class Pool:
    """The calling thread and ``n_threads - 1`` more, which start when there is first work for two.

    joblib cannot add tasks to a running ``Parallel``, so its jobs here are loops that serve the pool's queues.
    """

    def __init__(self, n_threads: int) -> None:
        self.n_threads = n_threads
        self.timings: list[Timing] = []
        self.failure: BaseException | None = None
        self._host = socket.gethostname()
        self._queues: list[deque[Any]] = [deque() for _ in range(n_threads)]
        self._changed = threading.Condition()
        self._work: Callable[[Any], Sequence[Any]] | None = None
        self._unfinished = 0
        self._helpers: set[int] = set()  # the further threads that are still running
        self._closed = False
        self._last_run_failed = False

    def run(self, work: Callable[[T], Sequence[T]], tasks: Sequence[T]) -> None:
        """Call `work` on each task, and on each task that it returns. A thread takes its own in order."""
        if self._last_run_failed:
            self._recover()
        self._work = work
        try:
            self._finish_and_add(0, 0, tasks)
            self._serve(0, lambda: not self._unfinished)
        except BaseException as error:
            self._fail(error)
        self._work = None
        if self.failure is not None:
            self._last_run_failed = True
            raise self._take_failure()

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """``[function(item) for item in items]``, on all the threads."""
        results: dict[int, R] = {}

        def work(task: tuple[int, T]) -> list[tuple[int, T]]:
            index, item = task
            results[index] = function(item)
            return []

        self.run(work, list(enumerate(items)))
        return [results[index] for index in range(len(results))]

    @property
    def has_spare_tasks(self) -> bool:
        """Whether every other thread could take a task now."""
        return sum(map(len, self._queues)) >= self.n_threads - 1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
            self._changed.wait_for(lambda: not self._helpers or sys.is_finalizing())  # at exit, they never return

    def _recover(self) -> None:
        """Wait until the tasks of the run that failed have stopped, and drop those that never started."""
        with self._changed:
            self._changed.wait_for(lambda: not self._helpers)
            for queue in self._queues:
                queue.clear()
            self._unfinished = 0
            self.failure = None
            self._last_run_failed = False

    def _run_helpers(self) -> None:
        threads = range(1, self.n_threads)
        try:
            from joblib import Parallel, delayed

            Parallel(len(threads), "threading", require="sharedmem")(map(delayed(self._help), threads))
        except BaseException as error:
            self._fail(error)
            self._dismiss(threads)

    def _help(self, thread: int) -> None:
        try:
            self._serve(thread, lambda: self._closed)
        except BaseException as error:
            self._fail(error)
        self._dismiss([thread])

    def _dismiss(self, threads: Iterable[int]) -> None:
        with self._changed:
            self._helpers.difference_update(threads)
            self._changed.notify_all()

    def _serve(self, thread: int, done: Callable[[], bool]) -> None:
        worker = f"{self._host}:{os.getpid()}:{thread}"
        own = self._queues[thread]
        outer_pools = _this_thread.pools
        _this_thread.pools = (*outer_pools, self)
        try:
            while True:
                with self._changed:
                    self._changed.wait_for(lambda: self.failure is not None or done() or any(self._queues))
                    if self.failure is not None or done() or self._work is None:
                        return
                    # From another thread's queue, take the task that it would reach last: usually the largest.
                    task = own.popleft() if own else max(self._queues, key=len).pop()
                    work = self._work
                start = time.time()
                children = work(task)
                self.timings.append(Timing(worker, start, time.time() - start))
                self._finish_and_add(thread, 1, children)
                del task, work, children
        finally:
            _this_thread.pools = outer_pools

    def _finish_and_add(self, thread: int, n_finished: int, tasks: Sequence[Any]) -> None:
        with self._changed:
            if len(tasks) > 1 and self.n_threads > 1 and not self._helpers and self.failure is None:
                # Starting and ending a Parallel takes milliseconds, which the calling thread should not wait for.
                threading.Thread(target=self._run_helpers, name="ufpm", daemon=True).start()
                self._helpers.update(range(1, self.n_threads))
            self._queues[thread].extendleft(reversed(tasks))
            self._unfinished += len(tasks) - n_finished
            self._changed.notify_all()

    def _fail(self, error: BaseException) -> None:
        with self._changed:
            self.failure = self.failure or error
            self._changed.notify_all()

    def _take_failure(self) -> BaseException:
        """Hand the error over. Its traceback leads to this pool, and that cycle would hold the failed fit's memory."""
        failure = self.failure
        self.failure = CancelledError()
        assert failure is not None
        return failure
