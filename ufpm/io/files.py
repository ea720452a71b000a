"""Finding files, and turning their bytes into lines."""

import glob
import io
import json
import os
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

STDIN = "-"

_BLOCK_CHARACTERS = 2**20


class Block(NamedTuple):
    """Consecutive lines of a file."""

    file: str
    lines_before: int
    lines: pa.Array


def is_data_file(path: str) -> bool:
    """Whether a file in a folder holds data, unlike ``_SUCCESS`` or ``.part-0.crc``. It may be a URL."""
    return not os.path.basename(path).startswith(("_", "."))


def list_files(path: str | os.PathLike[str]) -> list[str]:
    """List the files that a local path stands for.

    Parameters
    ----------
    path : str or path
        A file, a folder or a glob.

    Returns
    -------
    list of str
        In name order. A folder or a glob leaves out names that start with ``_`` or ``.``.

    Examples
    --------
    >>> list_files(__file__) == [__file__]
    True
    """
    path = os.path.expanduser(path)
    if os.path.exists(path) and not os.path.isdir(path):
        return [path]
    if "://" in path:
        raise ValueError(f"{path} is not a local path. Copy it here, or fit it with the Spark or Hadoop backend.")
    matches = [path] if os.path.isdir(path) else sorted(filter(is_data_file, glob.glob(path, recursive=True)))
    if not matches:
        raise FileNotFoundError(f"No file, folder or glob matches {path!r}.")
    files = dict.fromkeys(file for match in matches for file in _files_under(match))
    if not files:
        raise ValueError(f"{path} has no files to read, so there are no transactions.")
    return list(files)


def _files_under(path: str) -> list[str]:
    if not os.path.isdir(path):
        return [path]
    names = sorted(filter(is_data_file, os.listdir(path)))
    return [file for name in names for file in _files_under(os.path.join(path, name))]


def read_blocks(file: str, encoding: str | None) -> Iterator[Block]:
    """A text file's lines, decompressed and decoded, a few megabytes at a time."""
    name = "standard input" if file == STDIN else file
    lines_before = 0
    try:
        with io.BufferedReader(_open(file)) as data:
            text = io.TextIOWrapper(data, encoding or json.detect_encoding(data.peek(4)[:4]))
            while chunk := text.read(_BLOCK_CHARACTERS) + text.readline():
                lines = as_lines(chunk.encode()).view(pa.large_string())
                yield Block(name, lines_before, lines)
                lines_before += len(lines)
    except LookupError:
        raise ValueError(f"encoding={encoding!r} is unknown. Use a name such as 'utf-8' or 'cp1252'.") from None
    except UnicodeError as error:
        raise ValueError(
            f"{name} is not text in the expected encoding ({error}). Name its encoding, such as encoding='cp1252' for "
            "Western Windows. Save a workbook as CSV, and unpack an archive that is not .gz, .bz2, .zst or .lz4."
        ) from None
    except (FileNotFoundError, PermissionError):
        raise
    except OSError as error:
        raise ValueError(f"{name} is cut off or damaged, or not compressed as its name says ({error}).") from None


def _open(file: str) -> Any:
    if file == STDIN:
        return io.BytesIO(sys.stdin.buffer.read())
    return pa.input_stream(file) if os.path.isfile(file) else io.FileIO(file)  # Arrow cannot open a pipe


def as_lines(data: bytes) -> pa.Array:
    """The lines with their ends, as views of one buffer. Unlike pyarrow.array, this does not import pandas."""
    data = data if data.endswith(b"\n") else data + b"\n"
    bounds = np.append(0, np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1)
    return pa.Array.from_buffers(pa.large_binary(), len(bounds) - 1, [None, pa.py_buffer(bounds), pa.py_buffer(data)])
