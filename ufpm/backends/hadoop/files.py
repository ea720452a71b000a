"""A fit's private scratch folder, on this machine for mrjob's own runners and on HDFS for Hadoop."""

import errno
import os
import posixpath
import shutil
import subprocess
import tempfile
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
from mrjob.hadoop import fully_qualify_hdfs_path

from ufpm.backends.output import SUCCESS, json_columns
from ufpm.backends.splits import literal
from ufpm.core.urls import full_url
from ufpm.io import HEAD_LINES, compression_of, is_data_file, refuse_table_formats

_ERROR_CHARACTERS = 1000  # the end of a command's errors, where the cause is


@contextmanager
def filling(scratch: Path) -> Iterator[None]:
    """For a block that writes to the local scratch folder. The error of a full disk names no file."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        advice = "Set TMPDIR, or mrjob's local_tmp_dir, to a folder with more room."
        raise OSError(error.errno, f"The scratch folder in {scratch.parent} is full. {advice}") from None


class LocalFiles:
    def __init__(self, folder: Path) -> None:
        self.root = str(folder)

    def add_input(self, file: str, copy: Path) -> Path:
        """Make a user's file appear under another name, to which this adds the ending."""
        copy = copy.with_suffix(".txt")
        if compression_of(file) is None:
            copy.symlink_to(os.path.abspath(file))
            return copy
        # mrjob would read only the first member, and would not notice a file that is cut off.
        with pa.input_stream(file) as text, copy.open("wb") as plain:
            while chunk := _read_some(text, file):
                plain.write(chunk)
        return copy

    def share(self, folder: Path) -> str:
        """Where tasks find a folder of the local scratch."""
        return str(folder)

    def output_lines(self, folder: str) -> Iterator[bytes]:
        for part in sorted(Path(folder).glob("part-*")):
            with part.open("rb") as lines:
                yield from lines

    def bring_parts(self, folder: str, destination: Path) -> None:
        """Put a job's output into a folder of this machine."""
        for part in Path(folder).glob("part-*"):
            shutil.move(part, destination)


def _read_some(text: pa.NativeFile, file: str) -> bytes:
    try:
        return text.read(2**20)
    except OSError as error:
        raise ValueError(f"{file} is cut off or damaged, or not compressed as its name says ({error}).") from None


class HadoopFiles:
    """Works through the ``hadoop`` command that mrjob finds. The folder's name is also the name of the fit's jobs."""

    def __init__(self, runner: Any, tmp_dir: str, name: str) -> None:
        self._fs = runner.fs
        self._command = runner.get_hadoop_bin()
        self._name = name
        if not shutil.which(self._command[0]):
            raise RuntimeError(
                'Hadoop was not found. Set HADOOP_HOME, or use HadoopBackend(runner="local") to run the same jobs '
                "on this machine without it."
            )
        self.root = fully_qualify_hdfs_path(posixpath.join(tmp_dir, name))

    def create(self) -> None:
        self._hadoop("fs", "-mkdir", "-p", self.root)
        self._hadoop("fs", "-chmod", "700", self.root)

    def add_input(self, file: str, copy: Path) -> Path:
        copy = copy.with_suffix(".txt" if compression_of(file) is None else ".gz")
        copy.symlink_to(os.path.abspath(file))
        return copy

    def share(self, folder: Path) -> str:
        self._hadoop("fs", "-put", folder.as_uri(), self.root)
        return f"{self.root}/{folder.name}"

    def output_lines(self, folder: str) -> Iterator[bytes]:
        return self._lines(f"{folder}/part-*")

    def bring_parts(self, folder: str, destination: Path) -> None:
        self._hadoop("fs", "-get", f"{folder}/part-*", destination.as_uri())

    def exists(self, url: str) -> bool:
        return self._fs.exists(literal(full_url(url)))

    def resolved(self, url: str) -> str:
        return url.rstrip("/")

    def names(self, url: str) -> list[str]:
        paths = self._hadoop("fs", "-ls", "-C", literal(url)).splitlines()
        return [posixpath.basename(path) for path in paths]

    def columns(self, part: str) -> list[str] | None:
        with closing(self._lines(literal(part))) as lines:
            return json_columns(next(lines, b""))

    def rename(self, url: str, new_url: str) -> None:
        self._hadoop("fs", "-mv", literal(url), new_url)

    def mark_finished(self, url: str) -> None:
        """By ``-put``: ``-touchz`` would keep the escapes of a path that does not exist yet."""
        with tempfile.TemporaryDirectory() as folder:
            mark = Path(folder, SUCCESS)
            mark.touch()
            self._hadoop("fs", "-put", "-f", mark.as_uri(), literal(url))

    def remove(self, url: str) -> None:
        self._hadoop("fs", "-rm", "-r", "-f", "-skipTrash", literal(url))

    def data_files(self, url: str) -> list[str]:
        """The data files of a file, folder or glob, in name order."""
        everything = list(self._fs.ls(url))
        refuse_table_formats([url, *everything], url)
        depth = url.rstrip("/").count("/")
        files = [file for file in everything if all(map(is_data_file, file.split("/")[depth:]))]
        if not files:
            raise FileNotFoundError(f"No file with data matches {url!r}.")
        return sorted(files, key=lambda file: file.split("/"))

    def head(self, files: list[str]) -> list[bytes]:
        """The first lines of the files, from one command, since each command takes seconds to start."""
        with tempfile.NamedTemporaryFile(buffering=0) as line_end:  # for files that lack their last one
            line_end.write(b"\n")
            paths = [path for file in files[:HEAD_LINES] for path in (literal(file), Path(line_end.name).as_uri())]
            with closing(self._lines(*paths)) as lines:
                return [line for chunk in islice(lines, HEAD_LINES) for line in chunk.splitlines()]

    def content(self, file: str) -> bytes:
        """A whole file, decompressed."""
        return b"".join(self._lines(literal(file)))

    def kill_jobs(self) -> None:
        """A job outlives its client, and would write to its folder again."""
        for job in self._unfinished_jobs():
            try:
                self._hadoop("job", "-kill", job)
            except OSError:
                # The command also fails if the job has just ended, or, without a history server, after a good kill.
                if job in self._unfinished_jobs():
                    raise

    def _unfinished_jobs(self) -> list[str]:
        listing = self._hadoop("job", "-list")
        return [line.split()[0] for line in listing.splitlines() if self._name in line]

    def _lines(self, *paths: str) -> Generator[bytes, None, None]:
        command = [*self._command, "fs", "-text", *paths]
        with tempfile.TemporaryFile() as errors:
            with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors) as process:
                try:
                    yield from process.stdout or ()
                except BaseException:
                    process.kill()
                    raise
            errors.seek(0)
            _check_status([*self._command, "fs", "-text", paths[0]], process.returncode, errors.read())

    def _hadoop(self, *arguments: str) -> str:
        command = [*self._command, *arguments]
        done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL)
        _check_status(command, done.returncode, done.stderr)
        return done.stdout.decode(errors="replace")


def _check_status(command: list[str], status: int, errors: bytes) -> None:
    if status:
        cause = errors.decode(errors="replace").strip()[-_ERROR_CHARACTERS:]
        raise OSError(f"`{' '.join(command)}` failed: {cause}")
