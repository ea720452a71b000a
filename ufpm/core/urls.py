"""Telling a URL from a local path."""

import re
from typing import TypeGuard

# Hadoop writes file:/x and hdfs:/x with one slash. A scheme of one letter would be a drive of Windows.
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:(?=/)")


def is_url(path: object) -> TypeGuard[str]:
    return isinstance(path, str) and _SCHEME.match(path) is not None


def full_url(path: str) -> str:
    """``hdfs:/x`` as ``hdfs:///x``, the only form that some libraries take. Anything else stays as it is."""
    scheme, _, rest = path.partition(":")
    if not is_url(path) or rest.startswith("//"):
        return path
    return f"{scheme}://{rest}"
