"""Finding the files that a path stands for."""

import glob
import os
import re
from collections.abc import Iterable
from pathlib import PurePath
from typing import Any
from urllib.parse import unquote

from ufpm.core.urls import is_url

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
    name = os.path.basename(path)
    is_partition = name.startswith("_") and "=" in name
    return is_partition or not name.startswith(("_", ".", "~$"))


def list_files(path: Any) -> list[str]:
    """The files of a local file, folder or glob, or of a list of them. A folder or glob gives them in name order."""
    if not isinstance(path, str | os.PathLike):
        return [file for one in path for file in list_files(os.fspath(one))]
    path = os.path.expanduser(path)
    if os.path.exists(path) and not os.path.isdir(path):
        return [path]
    if is_url(path):
        raise ValueError(f"{path} is not a local path. Copy it here, or fit it with the Spark or Hadoop backend.")
    matches = [path] if os.path.isdir(path) else _glob_matches(path)
    if not matches:
        raise FileNotFoundError(f"No file, folder or glob matches {path!r}.")
    files = list(dict.fromkeys(file for match in matches for file in _files_under(match)))
    refuse_table_formats([*files, *_logs_around(matches, files)], path)
    if not files:
        raise ValueError(f"{path} has no files to read, so there are no transactions.")
    return files


def _glob_matches(pattern: str) -> list[str]:
    """The matches, but for those in a folder such as ``_temporary/`` that only a wildcard led to."""
    spelled_out = set(PurePath(pattern).parent.parts)
    matches = sorted(glob.glob(pattern, recursive=True))
    return [match for match in matches if all(map(is_data_file, set(PurePath(match).parts) - spelled_out))]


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
    """Refuse a table whose files mean nothing without its log, given its paths or URLs, hidden ones too."""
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
