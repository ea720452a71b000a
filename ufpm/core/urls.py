"""Telling a URL from a local path."""

import re
from typing import TypeGuard
from urllib.parse import unquote, urlsplit

# Hadoop writes file:/x and hdfs:/x with one slash. A scheme of one letter would be a drive of Windows.
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:(?=/)")


def is_url(path: object) -> TypeGuard[str]:
    return isinstance(path, str) and _SCHEME.match(path) is not None


def local_path(name: str) -> str | None:
    """The path on this machine that a plain path or a ``file:`` URL names. None for any other URL."""
    if not is_url(name):
        return name
    url = urlsplit(name)
    is_here = url.scheme == "file" and url.netloc in ("", "localhost")
    return unquote(url.path) if is_here else None


def full_url(path: str) -> str:
    """``hdfs:/x`` as ``hdfs:///x``, the only form that some libraries take. Anything else stays as it is."""
    scheme, _, rest = path.partition(":")
    if not is_url(path) or rest.startswith("//"):
        return path
    return f"{scheme}://{rest}"
