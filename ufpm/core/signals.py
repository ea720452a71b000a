"""SIGTERM, which by default ends Python at once and so leaves half-written files behind."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Terminated(KeyboardInterrupt):
    """SIGTERM as an exception. Code that tidies up after Ctrl-C does so after this too."""


@contextmanager
def unwinding_on_sigterm() -> Iterator[None]:
    """Have SIGTERM raise inside the block, and end the process only when the block has been left.

    Put it outside the ``try`` or ``with`` that tidies up. It does nothing where the program has a handler of its own,
    or on another thread than the main one, which alone may set handlers.
    """
    is_main_thread = threading.current_thread() is threading.main_thread()
    if not is_main_thread or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    has_come = False

    def unwind(*_: object) -> None:
        nonlocal has_come
        if not has_come:  # a second signal must not cut the tidying short
            has_come = True
            raise Terminated

    signal.signal(signal.SIGTERM, unwind)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if has_come:
            signal.raise_signal(signal.SIGTERM)
