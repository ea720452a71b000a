"""A fit's private scratch folder, on this machine for mrjob's own runners and on HDFS for Hadoop."""

import posixpath
import shutil
import subprocess
import tempfile
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from mrjob.hadoop import fully_qualify_hdfs_path

from ufpm.io import HEAD_LINES, is_data_file


class LocalFiles:
    def __init__(self, folder: Path) -> None:
        self.root = str(folder)

    def share(self, folder: Path) -> str:
        """Where tasks find a folder of the local scratch."""
        return str(folder)

    def output_lines(self, folder: str) -> Iterator[bytes]:
        for part in sorted(Path(folder).glob("part-*")):
            with part.open("rb") as lines:
                yield from lines


class HadoopFiles:
    """Works through the ``hadoop`` command that mrjob finds. The folder's name is also the name of the fit's jobs."""

    def __init__(self, runner: Any, tmp_dir: str, name: str) -> None:
        self._fs, self._command, self._name = runner.fs, runner.get_hadoop_bin(), name
        if not shutil.which(self._command[0]):
            raise RuntimeError(
                'Hadoop was not found. Set HADOOP_HOME, or use HadoopBackend(runner="local") to run the same jobs '
                "on this machine without it."
            )
        self.root = fully_qualify_hdfs_path(posixpath.join(tmp_dir, name))

    def create(self) -> None:
        self._hadoop("fs", "-mkdir", "-p", self.root)
        self._hadoop("fs", "-chmod", "700", self.root)

    def share(self, folder: Path) -> str:
        self._hadoop("fs", "-put", folder.as_uri(), self.root)
        return f"{self.root}/{folder.name}"

    def output_lines(self, folder: str) -> Iterator[bytes]:
        return self._lines(f"{folder}/part-*")

    def data_files(self, path: str) -> list[str]:
        """The data files of a file, folder or glob, in name order."""
        depth = path.rstrip("/").count("/")
        files = [file for file in self._fs.ls(path) if all(map(is_data_file, file.split("/")[depth:]))]
        if not files:
            raise FileNotFoundError(f"No file with data matches {path!r}.")
        return sorted(files, key=lambda file: file.split("/"))

    def head(self, file: str) -> Sequence[bytes]:
        with closing(self._lines(file)) as lines:
            return [line for chunk in islice(lines, HEAD_LINES) for line in chunk.splitlines()]

    def _lines(self, path: str) -> Generator[bytes, None, None]:
        with tempfile.TemporaryFile() as errors:
            command = [*self._command, "fs", "-text", path]
            with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors) as process:
                try:
                    yield from process.stdout or ()
                except BaseException:
                    process.kill()
                    raise
            errors.seek(0)
            self._check(command, process.returncode, errors.read())

    def clean_up(self, stop_jobs: bool) -> None:
        """A job outlives its client, and would write to the folder again."""
        try:
            for job in self._unfinished_jobs() if stop_jobs else ():
                self._kill(job)
        finally:
            self._hadoop("fs", "-rm", "-r", "-f", "-skipTrash", self.root)

    def _unfinished_jobs(self) -> list[str]:
        return [line.split()[0] for line in self._hadoop("job", "-list").splitlines() if self._name in line]

    def _kill(self, job: str) -> None:
        try:
            self._hadoop("job", "-kill", job)
        except OSError:
            # The command also fails if the job has just ended, or, without a history server, after a good kill.
            if job in self._unfinished_jobs():
                raise

    def _hadoop(self, *arguments: str) -> str:
        done = subprocess.run([*self._command, *arguments], capture_output=True, stdin=subprocess.DEVNULL)
        self._check(done.args, done.returncode, done.stderr)
        return done.stdout.decode(errors="replace")

    @staticmethod
    def _check(command: Any, status: int, errors: bytes) -> None:
        if status:
            raise OSError(f"`{' '.join(command)}` failed: {errors.decode(errors='replace').strip()[-1000:]}")
