"""Python's garbage collector, which searches new containers for cycles again and again as they pile up."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_lock = threading.Lock()


@contextmanager
def collector_paused() -> Iterator[None]:
    """For code that makes millions of sets or lists, and no cycles. The first thread to pause it also resumes it."""
    with _lock:
        was_enabled = gc.isenabled()
        gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            with _lock:
                gc.enable()
