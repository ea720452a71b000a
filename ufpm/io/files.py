"""Finding the files that a path stands for."""

import glob
import os
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote

# Each of these keeps a log, without which its files hold rows that were deleted or never committed.
_TABLE_FORMATS = {
    "a Delta table": r"_delta_log(/|$)",
    "an Iceberg table": r"metadata/[^/]*\.metadata\.json",
    "a Hudi table": r"\.hoodie(/|$)",
    "a Paimon table": r"snapshot/snapshot-\d+$",
    "a transactional Hive table": r"(delete_)?delta_\d{7,}_\d{7,}",
    "the output of a Spark stream": r"_spark_metadata(/|$)",
}
_LOGS = ("_delta_log", ".hoodie", "_spark_metadata", "metadata/*.metadata.json", "snapshot/snapshot-*")
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def is_data_file(path: str) -> bool:
    """Whether a file in a folder holds data, unlike ``_SUCCESS``, ``.part-0.crc`` or Excel's lock. It may be a URL."""
    return not os.path.basename(path).startswith(("_", ".", "~$"))


def list_files(path: Any) -> list[str]:
    """List the files that a local path stands for.

    Parameters
    ----------
    path : str, path or list of them
        Files, folders or globs.

    Returns
    -------
    list of str
        A folder or a glob gives its files in name order, without names that start with ``_`` or ``.``.

    Examples
    --------
    >>> list_files(__file__) == [__file__]
    True
    """
    if not isinstance(path, str | os.PathLike):
        return [file for one in path for file in list_files(os.fspath(one))]
    path = os.path.expanduser(path)
    if os.path.exists(path) and not os.path.isdir(path):
        return [path]
    if "://" in path:
        raise ValueError(f"{path} is not a local path. Copy it here, or fit it with the Spark or Hadoop backend.")
    matches = [path] if os.path.isdir(path) else sorted(filter(is_data_file, glob.glob(path, recursive=True)))
    if not matches:
        raise FileNotFoundError(f"No file, folder or glob matches {path!r}.")
    files = list(dict.fromkeys(file for match in matches for file in _files_under(match)))
    refuse_table_formats([*files, *_logs_around(matches, files)], path)
    if not files:
        raise ValueError(f"{path} has no files to read, so there are no transactions.")
    return files


def _files_under(path: str) -> list[str]:
    if not os.path.isdir(path):
        return [path]
    names = sorted(filter(is_data_file, os.listdir(path)))
    return [file for name in names for file in _files_under(os.path.join(path, name))]


def _logs_around(matches: list[str], files: list[str]) -> list[str]:
    """The logs of any table that holds the files. It may lie above the folder that was named, as for a partition."""
    folders = {os.path.abspath(match) for match in matches if os.path.isdir(match)}
    folders.update(os.path.dirname(os.path.abspath(file)) for file in files)
    for folder in list(folders):
        while re.fullmatch(r".+=.*|data|bucket-\d+|\d+", os.path.basename(folder)):
            folder = os.path.dirname(folder)
            folders.add(folder)
    return [found for folder in folders for log in _LOGS for found in glob.glob(f"{glob.escape(folder)}/{log}")]


def refuse_table_formats(paths: Iterable[str], name: str) -> None:
    """Refuse a table whose files mean nothing without its log. Only the paths' text is looked at.

    Parameters
    ----------
    paths : iterable of str
        The paths or URLs of its files and folders, hidden ones too.
    name : str
        What the error calls it.
    """
    listing = "\n".join(paths).replace("\\", "/")
    for kind, log in _TABLE_FORMATS.items():
        if re.search(f"(^|/){log}", listing, re.MULTILINE):
            raise ValueError(
                f"{name} is {kind}, whose files may hold deleted rows that only its log tells apart. Load it with "
                "its own library, and pass the table: for example spark.read.table(name), "
                'spark.read.format("delta").load(path) or deltalake.DeltaTable(path).to_pyarrow_table().'
            )


def partition_values(file: str) -> dict[str, str]:
    """The columns that a file's folders give it, as ``store=3/`` does."""
    folders = os.path.dirname(file).replace("\\", "/").split("/")
    pairs = [folder.split("=", 1) for folder in folders if "=" in folder]
    return {unquote(name): "" if value == _NULL_PARTITION else unquote(value) for name, value in pairs}
