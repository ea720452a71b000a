"""Hadoop Streaming, through mrjob. A dataset is a folder, and each run is one job."""

import logging
import os
import pickle
import secrets
import shlex
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
from mrjob.step import StepFailedException

import ufpm
from ufpm.backends import splits
from ufpm.backends.hadoop import records
from ufpm.backends.hadoop.files import HadoopFiles, LocalFiles, filling
from ufpm.backends.hadoop.job import LOSSLESS_SETTINGS, ROWS_COUNTER, JobPlan, StageJob, Text
from ufpm.backends.output import ArrowFolders, Folders, check_row_count, creating, creating_beside
from ufpm.backends.protocol import Block, Engine, Input, Stage
from ufpm.backends.worker import pack
from ufpm.core.urls import full_url, is_url, local_path
from ufpm.pool import Pool

MAX_FILTERED_BYTES = 2**29
"""The driver filters a dataset of up to this size itself, which takes about as long as a job would."""

_SETTINGS = LOSSLESS_SETTINGS | {
    "mapreduce.input.fileinputformat.input.dir.recursive": "true",
    "stream.jobconf.truncate.limit": "20000",  # each setting becomes an environment variable, and Linux caps those
}
_TABLE_SETTINGS = {
    "stream.map.output": "keyonlytext",  # or every line would end in a tab
    "mapreduce.output.fileoutputformat.compress": "false",
    "mapreduce.fileoutputcommitter.marksuccessfuljobs": "false",  # the driver does, once it has counted the rows
}
_BYTES_COUNTER = ("File Output Format Counters", "Bytes Written")
_CAUSE_CHARACTERS = 3000

Counters = dict[tuple[str, str], int]

# Without a handler, Python would print mrjob's warning that it has no configuration file before every job.
logging.getLogger("mrjob").addHandler(logging.NullHandler())


class BlockFolder(NamedTuple):
    path: str
    text: Text | None = None
    n_bytes: int = 0
    """Its size, or 0 if Hadoop has not reported it."""


@contextmanager
def start(runner: str, options: Sequence[str], n_workers: int, n_jobs: int) -> Iterator[Engine]:
    # Of two options that disagree, mrjob takes the later. So the user's override the defaults, but not _SETTINGS.
    defaults = ["--no-bootstrap-mrjob", "-D", "mapreduce.task.timeout=0"]
    arguments = [*defaults, *options, *_as_options(_SETTINGS), "-r", runner]
    try:
        probe = StageJob(arguments).make_runner()
    except SystemExit:
        raise ValueError(f"mrjob does not take the options {list(options)}.") from None
    settings = probe._opts  # with those of mrjob.conf; mrjob has no public view of them
    if runner != "inline" and not settings["python_bin"]:
        arguments += ["--python-bin", shlex.quote(sys.executable)]

    name = f"ufpm-{secrets.token_hex(6)}"
    with tempfile.TemporaryDirectory(prefix="ufpm-", dir=settings["local_tmp_dir"] or None) as folder:
        scratch = Path(folder).resolve()
        arguments += ["--local-tmp-dir", str(scratch), "-D", f"mapreduce.job.name={name}"]
        if runner != "hadoop":
            yield HadoopEngine(arguments, scratch, LocalFiles(scratch), n_workers, n_jobs)
            return
        files = HadoopFiles(probe, settings["hadoop_tmp_dir"], name)
        try:
            files.create()
            yield HadoopEngine([*arguments, "--hadoop-tmp-dir", files.root], scratch, files, n_workers, n_jobs)
        finally:
            files.remove(files.root)


class HadoopEngine(Engine):
    round_cost = 2**33

    def __init__(
        self, arguments: list[str], scratch: Path, files: LocalFiles | HadoopFiles, n_workers: int, n_jobs: int
    ) -> None:
        self.pool = Pool(1)
        self.n_workers = n_workers
        self._arguments = arguments
        self._scratch = scratch
        self._files = files
        self._n_jobs = n_jobs
        self._names = map("data-{}".format, count())

    def read(self, X: Any) -> Input | None:
        if is_url(X):
            url = full_url(X)
            cluster = self.cluster_files(url)
            format = splits.remote_format(cluster.head(cluster.data_files(url)), X)
            return Input(BlockFolder(url, Text(format, sources={})), format)
        files = splits.local_files(X)
        local_format = splits.local_format(files, os.fspath(X)) if files else None
        if local_format is None:
            return None
        # Numbered names keep the files' order, and Hadoop cannot take them for globs or hidden files.
        folder = self._new_folder()
        sources = {}
        for number, file in enumerate(files):
            with filling(self._scratch):
                copy = self._files.add_input(file, folder / f"{number:09}")
            sources[copy.name] = file
        return Input(BlockFolder(self._files.share(folder), Text(local_format, sources)), local_format)

    def place(self, blocks: list[Block]) -> BlockFolder:
        folder = self._new_folder()
        # Each file costs every job a task of its own, and some seconds to start it. Hadoop splits the large ones.
        n_files = max(min(self.n_workers, len(blocks)), 1)  # a job needs one, even if there are no blocks
        for number in range(n_files):
            with filling(self._scratch), open(folder / f"part-{number:05}", "wb") as file:
                for block in blocks[number::n_files]:
                    file.write(b"%b\t%b\n" % records.to_pair(pack(block)))
        return BlockFolder(self._files.share(folder))

    def run(self, dataset: BlockFolder, mapper: Stage, reducer: Stage | None = None, n_parts: int = 1) -> BlockFolder:
        options = ["--cmdenv", f"UFPM_PROBLEM_KEY={records.PROBLEM_KEY.decode()}"]
        if reducer is not None:
            options += ["--reduces", "-D", f"mapreduce.job.reduces={n_parts}"]
        output = self._new_output()
        plan = JobPlan(mapper, reducer, n_parts, self._n_jobs, dataset.text)
        counters = self._run_job(plan, dataset.path, output, options)
        return BlockFolder(output, n_bytes=counters.get(_BYTES_COUNTER, 0))

    def collect(self, dataset: BlockFolder) -> Iterator[Block]:
        return self._blocks(dataset, only_part=None)

    def select(self, dataset: BlockFolder, part: int) -> Iterator[Block]:
        if dataset.n_bytes > MAX_FILTERED_BYTES:
            return super().select(dataset, part)
        return self._blocks(dataset, only_part=part)

    def folders(self, folder: str) -> Folders:
        return self.cluster_files(folder) if local_path(folder) is None else ArrowFolders()

    def write(
        self, dataset: BlockFolder, mapper: Stage, folder: str | os.PathLike[str], schema: pa.Schema, n_rows: int
    ) -> None:
        """As JSON Lines, which are a job's own output: Hadoop's committer keeps one attempt at each part."""
        name = os.fspath(folder)
        folders = self.folders(name)
        if local_path(name) is None:
            with creating_beside(folders, full_url(name)) as output:
                self._write_table(dataset, mapper, output, n_rows)
            return
        # A folder of this machine gets its parts through the driver: other hosts would write them to their own disks.
        destination = Path(folders.resolved(name))
        with creating(folders, name):
            destination.mkdir(parents=True)
            output = self._new_output()
            self._write_table(dataset, mapper, output, n_rows)
            self._files.bring_parts(output, destination)

    def _write_table(self, dataset: BlockFolder, mapper: Stage, output: str, n_rows: int) -> None:
        plan = JobPlan(mapper, None, 1, self._n_jobs, dataset.text)
        counters = self._run_job(plan, dataset.path, output, ["--writes-table", *_as_options(_TABLE_SETTINGS)])
        check_row_count(n_rows, counters.get(ROWS_COUNTER, 0))

    def _run_job(self, plan: JobPlan, input: str, output: str, options: list[str]) -> Counters:
        plan_file = self._scratch / f"{next(self._names)}.plan"
        with filling(self._scratch):
            plan_file.write_bytes(pickle.dumps(plan, pickle.HIGHEST_PROTOCOL))
        arguments = [*self._arguments, *options, "--plan", str(plan_file), "--output-dir", output]
        arguments += ["--cmdenv", f"UFPM_DRIVER_VERSION={ufpm.__version__}"]
        arguments += ["--no-check-input-paths", "--cleanup", "LOCAL_TMP"]
        try:
            with _reporting_failure(), StageJob([*arguments, "--", input]).make_runner() as runner:
                runner.run()
                [groups] = runner.counters()
        except BaseException:
            if isinstance(self._files, HadoopFiles):
                self._files.kill_jobs()
            raise
        plan_file.unlink()
        return {(group, name): value for group, named in groups.items() for name, value in named.items()}

    def _blocks(self, dataset: BlockFolder, only_part: int | None) -> Iterator[Block]:
        pairs = map(records.split_line, self._files.output_lines(dataset.path))
        return map(pickle.loads, records.payloads(pairs, only_part))

    def cluster_files(self, url: str) -> HadoopFiles:
        if not isinstance(self._files, HadoopFiles):
            raise ValueError(f'{url} is not a local path, and only runner="hadoop" takes those.')
        return self._files

    def _new_folder(self) -> Path:
        folder = self._scratch / next(self._names)
        folder.mkdir()
        return folder

    def _new_output(self) -> str:
        return f"{self._files.root}/{next(self._names)}"


def _as_options(settings: dict[str, str]) -> list[str]:
    return [word for name, value in settings.items() for word in ("-D", f"{name}={value}")]


@contextmanager
def _reporting_failure() -> Iterator[None]:
    """mrjob logs the cause of a failure, and raises without it."""
    handler = BufferingHandler(sys.maxsize)
    handler.setLevel(logging.ERROR)
    logging.getLogger("mrjob").addHandler(handler)
    try:
        yield
    except StepFailedException as error:
        cause = "\n".join(record.getMessage().strip() for record in handler.buffer)
        raise RuntimeError(
            "A Hadoop job failed. Check that the input is whole, and that mrjob's python_bin (by default "
            f"{sys.executable}) exists on the workers.\n{cause[-_CAUSE_CHARACTERS:]}"
        ) from error
    finally:
        logging.getLogger("mrjob").removeHandler(handler)
