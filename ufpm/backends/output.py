"""The folder that an export writes: how it is made or replaced, and how workers write Parquet parts into it."""

import json
import os
import re
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Protocol

import pyarrow as pa

from ufpm.core.urls import full_url, local_path

SUCCESS = "_SUCCESS"
_DRAFTS = "_temporary"  # as in Hadoop; readers pass over names that start with an underscore
_EXPORTED_COLUMNS = {"support", "itemsets", "count"}
_OPTIONAL_COLUMNS = {"probability", "std_error"}
_PART_NAME = re.compile(r"part-\d{5,}(?P<ending>.*)")  # Spark puts the id of its job into the ending
_LONGEST_FIRST_LINE = 2**24
_TRIES_TO_REMOVE = 10


class Folders(Protocol):
    """What the driver does with the file system that an export goes to. Each method takes local paths or URLs."""

    def exists(self, path: str) -> bool: ...

    def resolved(self, folder: str) -> str:
        """The name without a slash at its end and, on this machine's disk, with every link followed."""

    def names(self, folder: str) -> list[str]:
        """What lies directly in the folder. A file holds nothing."""

    def columns(self, part: str) -> list[str] | None:
        """The columns of a part, or None for an empty file. The list is empty for a format that no export has."""

    def mark_finished(self, folder: str) -> None:
        """Write ``_SUCCESS``."""

    def rename(self, folder: str, new_name: str) -> None: ...

    def remove(self, folder: str) -> None:
        """Remove the folder, if it is there, with all that it holds."""


def check_absent(folders: Folders, folder: str) -> None:
    if folders.exists(folder):
        raise folder_exists_error(folder)


def folder_exists_error(folder: str) -> FileExistsError:
    # No advice to remove it: if the arguments were swapped, it is the user's data.
    return FileExistsError(
        f"{folder} exists already. export takes the data first, and then a folder that is new. To replace an earlier "
        "export, pass overwrite=True."
    )


def check_row_count(n_due: int, n_written: int) -> None:
    """A table has no place for receipts, so lost work shows only in the number of its rows."""
    if n_written != n_due:
        raise RuntimeError(
            f"The backend lost or repeated part of the work: {n_due} rows were due, but it wrote {n_written}. "
            "Check that the input stayed the same, and look in the cluster's logs for skipped records."
        )


@contextmanager
def creating(folders: Folders, folder: str) -> Iterator[None]:
    """For a block that starts by making the folder, and raises FileExistsError if that is there.

    Afterwards mark the folder as finished or, on any other failure, remove it.
    """
    check_absent(folders, folder)
    try:
        yield
        folders.mark_finished(folder)
    except FileExistsError:  # another program has made the folder since the check
        raise
    except BaseException:
        with suppress(Exception):  # the first error is the one to see
            folders.remove(folder)
        raise


@contextmanager
def creating_beside(folders: Folders, folder: str) -> Iterator[str]:
    """As `creating`, for a job that makes its folder late, and whose failure does not tell whether it has.

    By then the name may be another program's. So the block is given a hidden name to write to, which is moved later.
    """
    check_absent(folders, folder)
    folder = folders.resolved(folder)
    made = hidden_beside(folders, folder)  # what a failure removes
    try:
        yield made
        check_absent(folders, folder)
        folders.rename(made, folder)
        # If the folder has appeared since even that check, Hadoop has moved ours into it.
        inside = f"{folder}/{os.path.basename(made)}"
        if folders.exists(inside):
            made = inside
            raise folder_exists_error(folder)
        made = folder
        folders.mark_finished(folder)
    except BaseException:
        with suppress(Exception):  # the first error is the one to see
            folders.remove(made)
        raise


@contextmanager
def replacing(folders: Folders, folder: str) -> Iterator[str]:
    """Give a hidden name beside an earlier export, for the block to write to. Afterwards that takes its place."""
    folder = folders.resolved(folder)  # a link must go on leading to the export, so its target is replaced
    new = hidden_beside(folders, folder)
    old = hidden_beside(folders, folder)
    try:
        yield new
        check_is_export(folders, folder)  # as late as can be, since files may have been put there meanwhile
        folders.rename(folder, old)
        folders.rename(new, folder)
    except BaseException:
        with suppress(Exception):  # the first error is the one to see
            _undo_replacing(folders, folder, old, new)
        raise
    folders.remove(old)


def _undo_replacing(folders: Folders, folder: str, old: str, new: str) -> None:
    """Leave one whole export under the folder's name, and none beside it. If that cannot be done, remove nothing."""
    if folders.exists(old) and not folders.exists(folder):
        folders.rename(old, folder)
    if not folders.exists(old):
        folders.remove(new)
    elif not folders.exists(new):  # the new one has taken its place already
        check_is_export(folders, folder)
        folders.remove(old)


def hidden_beside(folders: Folders, folder: str) -> str:
    """A new name in the same parent folder, which readers of that pass over."""
    folder = folders.resolved(folder)
    name = os.path.basename(folder)
    return f"{folder.removesuffix(name)}.{name}.{secrets.token_hex(4)}"


def check_is_export(folders: Folders, folder: str) -> None:
    if not _is_export(folders, folder):
        raise FileExistsError(
            f"{folder} exists already, and holds something other than a finished export. overwrite=True replaces only "
            "that."
        )


def _is_export(folders: Folders, folder: str) -> bool:
    """Any job's output has parts and ``_SUCCESS``, and may be the user's data. So the columns must tell.

    On a cluster it takes seconds to open a part. So of the parts with one ending, only the first and the last that are
    not empty are opened. Those that someone has added have another ending, or later numbers.
    """
    names = set(folders.names(folder))
    checksums = {f".{name}.crc" for name in names}  # Hadoop's local file system writes one beside each file
    parts_by_ending: dict[str, list[str]] = {}
    for name in sorted(names - checksums - {SUCCESS}):
        part = _PART_NAME.fullmatch(name)
        if part is None:
            return False
        parts_by_ending.setdefault(part["ending"], []).append(f"{folder.rstrip('/')}/{name}")
    if SUCCESS not in names or not parts_by_ending:
        return False
    return all(
        _first_is_exported(folders, parts) and _first_is_exported(folders, reversed(parts))
        for parts in parts_by_ending.values()
    )


def _first_is_exported(folders: Folders, parts: Iterable[str]) -> bool:
    """Whether the first part that is not empty has an export's columns. A further column is the user's own work."""
    for part in parts:
        columns = folders.columns(part)
        if columns is not None:
            return set(columns) - _OPTIONAL_COLUMNS == _EXPORTED_COLUMNS
    return True  # as when Hadoop has exported no itemsets


def json_columns(first_line: bytes) -> list[str] | None:
    """`Folders.columns` of a part in JSON Lines. The line has its line end, so that a blank one is no empty file."""
    if not first_line:
        return None
    try:
        row = json.loads(first_line)
    except ValueError:
        return []
    return list(row) if isinstance(row, dict) else []


def _locate(name: str) -> tuple["pa.fs.FileSystem", str]:
    from pyarrow import fs

    path = local_path(name)
    if path is None:
        return fs.FileSystem.from_uri(full_url(name))
    return fs.LocalFileSystem(), os.path.realpath(path)


class ArrowFolders:
    """The `Folders` of this machine, and of any other file system that pyarrow has."""

    def exists(self, path: str) -> bool:
        files, path = _locate(path)
        return files.get_file_info(path).type != pa.fs.FileType.NotFound

    def resolved(self, folder: str) -> str:
        path = local_path(folder)
        return folder.rstrip("/") if path is None else os.path.realpath(path)

    def names(self, folder: str) -> list[str]:
        files, path = _locate(folder)
        if files.get_file_info(path).is_file:
            return []
        return [entry.base_name for entry in files.get_file_info(pa.fs.FileSelector(path))]

    def columns(self, part: str) -> list[str] | None:
        import pyarrow.parquet as pq

        files, path = _locate(part)
        try:
            if path.endswith(".parquet"):
                return pq.read_schema(path, filesystem=files).names
            with files.open_input_stream(path) as stream:
                first_line, line_end, _ = stream.read(_LONGEST_FIRST_LINE).partition(b"\n")
        except (OSError, pa.ArrowInvalid):
            return []
        return json_columns(first_line + line_end)

    def mark_finished(self, folder: str) -> None:
        files, path = _locate(folder)
        files.open_output_stream(f"{path}/{SUCCESS}").close()

    def rename(self, folder: str, new_name: str) -> None:
        files, path = _locate(folder)
        _, new_path = _locate(new_name)
        if files.type_name in ("local", "hdfs"):
            files.move(path, new_path)
            return
        # An object store moves only files. A folder has its _SUCCESS only while it has all its parts.
        parts = [name for name in self.names(folder) if name != SUCCESS]
        files.delete_file(f"{path}/{SUCCESS}")
        for part in parts:
            files.move(f"{path}/{part}", f"{new_path}/{part}")
        self.mark_finished(new_name)
        self.remove(folder)

    def remove(self, folder: str) -> None:
        """A worker that has not stopped yet may add a draft meanwhile, and then it takes another try."""
        files, path = _locate(folder)
        for _ in range(_TRIES_TO_REMOVE):
            with suppress(OSError):
                files.delete_dir(path)
            if not self.exists(folder):
                return
        files.delete_dir(path)


class PartsFolder:
    """Workers write drafts, and the driver keeps those that it is told of. So a retried task adds nothing twice."""

    def __init__(self, folder: str, schema: pa.Schema) -> None:
        self._name = folder
        self._schema = schema
        self._files, self._path = _locate(folder)

    @contextmanager
    def creating(self) -> Iterator[None]:
        with creating(ArrowFolders(), self._name):
            if self._files.type_name == "local":
                os.makedirs(self._path)  # which, unlike Arrow, refuses a folder that is there
            self._files.create_dir(f"{self._path}/{_DRAFTS}")
            yield
            self._files.delete_dir(f"{self._path}/{_DRAFTS}")

    def write_draft(self, batches: Iterable[pa.RecordBatch]) -> tuple[str, int]:
        """Write each batch as it comes. Returns the draft's path and its number of rows."""
        import pyarrow.parquet as pq

        draft = f"{self._path}/{_DRAFTS}/{secrets.token_hex(16)}"
        n_rows = 0
        with pq.ParquetWriter(draft, self._schema, filesystem=self._files) as writer:
            for batch in batches:
                writer.write_batch(batch)
                n_rows += batch.num_rows
        return draft, n_rows

    def keep(self, drafts: list[str]) -> None:
        """Turn the drafts into parts. A folder with no rows still gets one, which tells readers the columns."""
        if not drafts:
            empty, _ = self.write_draft([])
            drafts = [empty]
        for number, draft in enumerate(drafts):
            self._files.move(draft, f"{self._path}/part-{number:05}.parquet")
