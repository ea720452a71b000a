"""Hadoop Streaming, through mrjob. A dataset is a folder, and each run is one job."""

import base64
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

from mrjob.step import StepFailedException

import ufpm
from ufpm.backends import splits
from ufpm.backends.hadoop import task
from ufpm.backends.hadoop.files import HadoopFiles, LocalFiles
from ufpm.backends.hadoop.job import Plan, StageJob, as_pair
from ufpm.backends.protocol import Block, Engine, Input, Stage
from ufpm.backends.worker import pack
from ufpm.pool import Pool

# Without a handler, Python would print mrjob's warning that it has no configuration file before every job.
logging.getLogger("mrjob").addHandler(logging.NullHandler())


class Dataset(NamedTuple):
    paths: list[str]
    sources: dict[str, str] | None = None  # as in Plan
    format: Any = None


@contextmanager
def start(runner: str, options: Sequence[str], n_workers: int, n_jobs: int) -> Iterator[Engine]:
    # The user's options come after these, and win.
    arguments = ["--no-bootstrap-mrjob", "-D", "mapreduce.task.timeout=0", *options, "-r", runner]
    try:
        probe = StageJob(arguments).make_runner()
    except SystemExit:
        raise ValueError(f"mrjob does not take the options {list(options)}.") from None
    settings = probe._opts  # with those of mrjob.conf; mrjob has no public view of them
    if runner != "inline" and not settings["python_bin"]:
        arguments += ["--python-bin", shlex.quote(sys.executable)]
    with tempfile.TemporaryDirectory(prefix="ufpm-", dir=settings["local_tmp_dir"] or None) as folder:
        scratch, name = Path(folder).resolve(), f"ufpm-{secrets.token_hex(6)}"
        arguments += ["--local-tmp-dir", str(scratch), "-D", f"mapreduce.job.name={name}"]
        if runner != "hadoop":
            yield HadoopEngine(arguments, scratch, LocalFiles(scratch), n_workers, n_jobs)
            return
        files = HadoopFiles(probe, settings["hadoop_tmp_dir"], name)
        engine = HadoopEngine([*arguments, "--hadoop-tmp-dir", files.root], scratch, files, n_workers, n_jobs)
        try:
            files.create()
            yield engine
        finally:
            files.clean_up(stop_jobs=engine.in_job)


class HadoopEngine(Engine):
    round_cost = 2**33

    def __init__(
        self, arguments: list[str], scratch: Path, files: LocalFiles | HadoopFiles, n_workers: int, n_jobs: int
    ) -> None:
        self.pool, self.n_workers, self.in_job = Pool(1), n_workers, False
        self._arguments, self._scratch, self._files, self._n_jobs = arguments, scratch, files, n_jobs
        self._names = map("data-{}".format, count())

    def read(self, X: Any) -> Input | None:
        if splits.is_remote(X):
            if not isinstance(self._files, HadoopFiles):
                raise ValueError(f'{X} is not a local path, and only runner="hadoop" reads those.')
            files = self._files.data_files(X)
            remote = splits.remote_format(map(self._files.head, files), X)
            return Input(Dataset(files, {}, remote), remote)
        files = splits.local_files(X)
        if not (format := splits.local_format(files, os.fspath(X) if files else "")):
            return None
        # Links with plain names keep the order, and keep Hadoop from reading anything into the user's names.
        folder = self._new_folder()
        sources = {f"{n:09}.{'gz' if file.endswith('.gz') else 'txt'}": file for n, file in enumerate(files)}
        for link, file in sources.items():
            (folder / link).symlink_to(os.path.abspath(file))
        return Input(Dataset([self._files.share(folder)], sources, format), format)

    def place(self, blocks: list[Block]) -> Dataset:
        folder = self._new_folder()
        for number, block in enumerate(blocks):
            (folder / f"part-{number:05}").write_bytes(b"\t".join(as_pair(pack(block))) + b"\n")
        return Dataset([self._files.share(folder)])

    def run(self, dataset: Dataset, mapper: Stage, reducer: Stage | None = None, n_parts: int = 1) -> Dataset:
        name = next(self._names)
        plan, output = self._scratch / f"{name}.plan", f"{self._files.root}/{name}"
        plan.write_bytes(pickle.dumps(Plan(mapper, reducer, n_parts, self._n_jobs, dataset.sources, dataset.format)))
        arguments = [*self._arguments, "--plan", str(plan), "--output-dir", output, "--no-check-input-paths"]
        arguments += ["--cmdenv", f"UFPM_DRIVER_VERSION={ufpm.__version__}", "--cleanup", "LOCAL_TMP"]
        if reducer is not None:
            arguments += ["--reduces", "-D", f"mapreduce.job.reduces={n_parts}"]
        self.in_job = True
        with _reporting_failure(), StageJob([*arguments, "--", *dataset.paths]).make_runner() as runner:
            runner.run()
        self.in_job = False
        plan.unlink()
        return Dataset([output])

    def collect(self, dataset: Dataset) -> Iterator[Block]:
        for line in self._files.output_lines(dataset.paths[0]):
            key, _, value = line.rstrip().partition(b"\t")
            if key == task.PROBLEM:
                raise ImportError(value.decode())
            yield pickle.loads(base64.b64decode(value))

    def _new_folder(self) -> Path:
        folder = self._scratch / next(self._names)
        folder.mkdir()
        return folder


@contextmanager
def _reporting_failure() -> Iterator[None]:
    """mrjob logs the cause of a failure, and raises without it."""
    handler = BufferingHandler(sys.maxsize)
    handler.setLevel(logging.ERROR)
    logging.getLogger("mrjob").addHandler(handler)
    try:
        yield
    except StepFailedException as error:
        cause = "\n".join(record.getMessage().strip() for record in handler.buffer)[-3000:]
        raise RuntimeError(
            "A Hadoop job failed. Check that the input is whole, and that mrjob's python_bin (by default "
            f"{sys.executable}) exists on the workers.\n{cause}"
        ) from error
    finally:
        logging.getLogger("mrjob").removeHandler(handler)
