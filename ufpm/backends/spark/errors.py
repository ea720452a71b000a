"""Spark's errors are pages of Java. Those whose cause is known become a line that names it."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from ufpm.core.spark_frames import BAD_DATA

_SET_PYTHON = f"The driver runs {sys.executable}. Set PYSPARK_PYTHON to a Python like it before Spark starts."
_INSTALL = "Install it for that Python, or point PYSPARK_PYTHON at another, or ship it with spark.archives."
_UNREADABLE = "Spark could not read the input; it may be missing or cut off."

# What to look for, the error to raise, and its message, in which {} is the pattern's group.
_KNOWN: list[tuple[str, type[Exception], str]] = [
    (r"ImportError: (A Spark worker .*)", ImportError, "{} " + _INSTALL),
    (re.escape(BAD_DATA) + r"(.*?)" + re.escape(BAD_DATA), ValueError, "{}"),
    (r"Python in worker has different version:? (.*?) than", RuntimeError, "Workers run Python {}. " + _SET_PYTHON),
    (r'Cannot run program (".*?")', RuntimeError, "Workers cannot start the Python {}. " + _SET_PYTHON),
    (r"No module named '(pyarrow|pandas|numpy|ufpm)'", ImportError, "The workers' Python lacks {}. " + _SET_PYTHON),
    (r"\[PATH_NOT_FOUND\] (.*)", FileNotFoundError, _UNREADABLE + " {}"),
    (r"(Encountered error while reading file .*)", ValueError, _UNREADABLE + " {}"),
    (r"\[FAILED_READ_FILE[\w.]*\] (.*)", ValueError, _UNREADABLE + " {}"),
    (r"EOFException: (Unexpected end of input stream)", ValueError, _UNREADABLE + " {}."),  # Spark 3.5 names no file
    (r"\[CANNOT_MERGE_SCHEMAS\] ((?s:.*?)root\n(?s:.*?)root\n.*)", ValueError, "The parts' columns differ. {}"),
]


@contextmanager
def explaining() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if type(error).__module__.startswith(("pyspark", "py4j")):
            _raise_if_known(error)
        raise


def _raise_if_known(error: Exception) -> None:
    text = str(error)
    for pattern, kind, message in _KNOWN:
        if found := re.search(pattern, text):
            raise kind(message.replace("{}", found[1], 1)) from None
