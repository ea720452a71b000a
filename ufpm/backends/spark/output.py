"""Writing by URL, on whatever file system Spark has."""

import os
import socket
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, DataFrameWriter, SparkSession

from ufpm.backends.output import SUCCESS, Folders, check_absent, check_row_count, creating, folder_exists_error
from ufpm.backends.spark.files import listing, reader
from ufpm.backends.spark.jobs import run_stoppably, running_jobs
from ufpm.backends.spark.session import context_of, count_slots, shares_files
from ufpm.backends.splits import literal

_MARK_SUCCESS = "mapreduce.fileoutputcommitter.marksuccessfuljobs"
_PROBES_PER_SLOT = 2  # so that every executor is likely to get one


class SparkFolders:
    """The `Folders` that the driver's Java process reaches, through Hadoop's file systems."""

    def __init__(self, session: SparkSession) -> None:
        self._session = session

    def exists(self, path: str) -> bool:
        try:
            listing(self._session, literal(path))
        except AnalysisException as error:
            if "PATH_NOT_FOUND" in str(error):
                return False
            raise
        return True

    def resolved(self, folder: str) -> str:
        path = self.local_path(folder)
        return folder.rstrip("/") if path is None else f"file:{path.resolve()}"

    def names(self, folder: str) -> list[str]:
        files, path = self._locate(folder)
        if not files.getFileStatus(path).isDirectory():
            return []
        return [entry.getPath().getName() for entry in files.listStatus(path)]

    def columns(self, part: str) -> list[str] | None:
        return self._session.read.parquet(literal(part)).columns if part.endswith(".parquet") else []

    def mark_finished(self, folder: str) -> None:
        files, path = self._locate(f"{folder}/{SUCCESS}")
        files.create(path).close()

    def rename(self, folder: str, new_name: str) -> None:
        files, path = self._locate(folder)
        _, new_path = self._locate(new_name)
        if not files.rename(path, new_path):
            raise OSError(f"Spark could not rename {folder} to {new_name}.")

    def remove(self, folder: str) -> None:
        files, path = self._locate(folder)
        files.delete(path, True)

    def local_path(self, name: str) -> Path | None:
        """Where a name leads, if Spark takes it for a path on each host's own disk."""
        files, path = self._locate(name)
        uri = files.makeQualified(path).toUri()
        return Path(uri.getPath()) if uri.getScheme() == "file" else None

    def _locate(self, name: str) -> tuple[Any, Any]:
        context = context_of(self._session)
        if context is None:
            raise ValueError(f"{name} exists already, and Spark Connect cannot replace a folder. Export to a new one.")
        path = context._jvm.org.apache.hadoop.fs.Path(name)
        session: Any = self._session
        return path.getFileSystem(session._jsparkSession.sessionState().newHadoopConf()), path


def check_shared(session: SparkSession, name: str) -> None:
    """Refuse a folder on the driver's own disk. Executors would write to theirs, and Spark would report success."""
    context = context_of(session)
    if context is None or shares_files(session):
        return
    path = SparkFolders(session).local_path(name)
    if path is None:
        return
    nearest_folder = next(folder for folder in path.parents if folder.is_dir())
    with tempfile.NamedTemporaryFile(prefix=".ufpm-", dir=nearest_folder) as probe, running_jobs(session, "probe"):
        probe_path = probe.name

        def host_if_blind(_: Iterable[int]) -> list[str]:  # travels by value, and so needs no ufpm
            return [] if os.path.exists(probe_path) else [socket.gethostname()]

        n_probes = _PROBES_PER_SLOT * count_slots(session)
        hosts = set(context.range(n_probes, numSlices=n_probes).mapPartitions(host_if_blind).collect())
    if hosts:
        raise ValueError(
            f"{name} is on the disk of {socket.gethostname()}, and the executors on {', '.join(sorted(hosts))} do not "
            "share it. Give a folder that all the hosts share, or a URL such as hdfs:///... or s3a://..."
        )


def write_parquet(session: SparkSession, table: DataFrame, url: str, n_rows: int, stage_name: str) -> None:
    """Write a new folder, which must come to so many rows. Spark's committer keeps one attempt at each part.

    One job writes it all: some committers let a second job, even an empty one, delete the first one's parts.
    """
    folders: Folders = SparkFolders(session)
    if context_of(session) is None:
        check_absent(folders, url)
        _write_over_connect(session, table, url, n_rows)
        return
    with creating(folders, url):
        run_stoppably(session, stage_name, partial(_save, table.write.option(_MARK_SUCCESS, "false"), url))
        with running_jobs(session, stage_name):
            check_row_count(n_rows, _count_rows(session, table, url))


def _write_over_connect(session: SparkSession, table: DataFrame, url: str, n_rows: int) -> None:
    """Connect has no file system to call. So the job writes ``_SUCCESS``, and a wrong folder is emptied by another."""
    _save(table.write.option(_MARK_SUCCESS, "true"), url)
    try:
        check_row_count(n_rows, _count_rows(session, table, url))
    except BaseException:
        with suppress(Exception):  # the first error is the one to see
            table.limit(0).write.option(_MARK_SUCCESS, "false").parquet(url, mode="overwrite")
        raise


def _save(writer: DataFrameWriter, url: str) -> None:
    try:
        writer.parquet(url)
    except AnalysisException as error:
        if "PATH_ALREADY_EXISTS" in str(error):
            raise folder_exists_error(url) from None
        raise


def _count_rows(session: SparkSession, table: DataFrame, url: str) -> int:
    return reader(session).schema(table.schema).parquet(literal(url)).count()
