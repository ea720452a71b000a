"""Large values that every task needs, sent to each executor once."""

import os
import pickle
import weakref
from typing import Any

from pyspark.sql import SparkSession

from ufpm.backends.spark.session import context_of, is_one_process

LARGEST_INSIDE_A_TASK = 2**19
"""From twice this size, PySpark would broadcast the task itself, anew for every job, with a new file each time."""

_shipped: dict[int, tuple[Any, "Shipment"]] = {}  # by the id of a value: its context, and its shipment


class Shipment:
    """A value as a broadcast. One that is small, or goes over Connect, travels inside each task instead."""

    def __init__(self, session: SparkSession, value: Any) -> None:
        self._pickled = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
        self._broadcast = None
        context = context_of(session)
        if context is not None and len(self._pickled) > LARGEST_INSIDE_A_TASK:
            self._broadcast = context.broadcast(self._pickled)
            self._pickled = b""
            if not is_one_process(session):
                # Java has read PySpark's file, and serves executors from its own blocks. Spark expects it to exist.
                os.truncate(self._broadcast._path, 0)

    @property
    def value(self) -> Any:
        return pickle.loads(self._pickled if self._broadcast is None else self._broadcast.value)

    def destroy(self) -> None:
        """Free it on the executors, and remove the driver's file of it."""
        if self._broadcast is not None:
            self._broadcast.destroy()


def ship_once(session: SparkSession, value: Any) -> Shipment:
    """The one shipment of a value that never changes.

    Lazy DataFrames may outlive the value, so it is left to Spark to free the shipment when the last of them has gone.
    """
    context = context_of(session)
    key = id(value)
    if key not in _shipped:
        weakref.finalize(value, _shipped.pop, key, None)
    if key not in _shipped or _shipped[key][0] is not context:
        _shipped[key] = context, Shipment(session, value)
    return _shipped[key][1]
