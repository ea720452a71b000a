"""One mrjob job for any stage."""

import os
import pickle
import posixpath
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from mrjob.compat import jobconf_from_env
from mrjob.job import MRJob
from mrjob.local import LocalMRJobRunner
from mrjob.protocol import BytesProtocol, BytesValueProtocol
from mrjob.step import MRStep

from ufpm.backends import splits, version_check
from ufpm.backends.hadoop import records
from ufpm.backends.hadoop.records import Pair
from ufpm.backends.protocol import Block, Stage
from ufpm.backends.worker import BLOCK_BYTES, Sized, Step, batched, pack, unpack
from ufpm.io import ReadingPlan, as_lines

LOSSLESS_SETTINGS = {
    "mapreduce.input.linerecordreader.line.maxlength": str(2**31 - 1),
    "mapreduce.map.failures.maxpercent": "0",
    "mapreduce.reduce.failures.maxpercent": "0",
    "mapreduce.map.skip.maxrecords": "0",
    "mapreduce.reduce.skip.maxgroups": "0",
    "stream.non.zero.exit.is.failure": "true",
}
"""With other values, Hadoop drops lines or whole tasks, and still reports success."""

ROWS_COUNTER = ("ufpm", "Rows written")

_OFFSET_BYTES = 8  # Arrow's memory for each line, even an empty one


class Text(NamedTuple):
    """Input that is the user's lines, and not stored blocks."""

    format: ReadingPlan
    sources: dict[str, str]
    """The user's name for each file that was copied, by the name of its copy."""


class JobPlan(NamedTuple):
    """All that the tasks of one job need to know."""

    mapper: Stage
    reducer: Stage | None
    n_parts: int
    n_jobs: int
    text: Text | None


class _LocalRunner(LocalMRJobRunner):
    """Waits for the tasks, which are processes of their own, in threads.

    mrjob waits in a pool of processes. On macOS, and from Python 3.14, each of those runs the user's script again.
    """

    def _run_multiple(self, funcs: Iterable[Callable[[], None]], num_processes: int | None = None) -> None:
        threads = ThreadPoolExecutor(self._opts["num_cores"] or os.cpu_count())
        try:
            for task in [threads.submit(func) for func in funcs]:
                task.result()
        finally:
            threads.shutdown(cancel_futures=True)


class StageJob(MRJob):
    INPUT_PROTOCOL = BytesValueProtocol
    INTERNAL_PROTOCOL = BytesProtocol
    FILES: ClassVar[list[str]] = [version_check.__file__]

    @classmethod
    def mr_job_script(cls) -> str:
        return str(Path(__file__).with_name("task.py"))

    def _runner_class(self) -> type:
        return _LocalRunner if self.options.runner == "local" else super()._runner_class()

    def configure_args(self) -> None:
        super().configure_args()
        self.add_file_arg("--plan")
        self.add_passthru_arg("--reduces", action="store_true")
        self.add_passthru_arg("--writes-table", action="store_true")

    def output_protocol(self) -> Any:
        return BytesValueProtocol() if self.options.writes_table else BytesProtocol()

    def steps(self) -> list[MRStep]:
        # mrjob calls map_pairs and reduce_pairs with a whole task's input. This step only tells it which there are.
        return [MRStep(mapper=self.map_pairs, reducer=self.reduce_pairs if self.options.reduces else None)]

    @cached_property
    def plan(self) -> JobPlan:
        with open(self.options.plan, "rb") as file:
            return pickle.load(file)

    def map_pairs(self, pairs: Iterable[tuple[None, bytes]], step_num: int = 0) -> Iterator[tuple[Any, bytes]]:
        _check_settings()
        step = Step(self.plan.mapper, reduces=False)
        input_lines = (line for _, line in pairs)
        if self.plan.text is not None:
            blocks = _text_blocks(input_lines, self.plan.text)
        else:
            blocks = map(unpack, records.payloads(map(records.split_line, input_lines)))
        output = step.run_on_blocks(blocks, self.plan.n_jobs)
        return self._as_json(output) if self.options.writes_table else self._as_pairs(output)

    def reduce_pairs(self, pairs: Iterable[Pair], step_num: int = 0) -> Iterator[Pair]:
        assert self.plan.reducer is not None
        step = Step(self.plan.reducer, reduces=True)
        for _, part in groupby(pairs, lambda pair: pair[0]):
            blocks = map(unpack, records.payloads(part))
            yield from self._as_pairs(step.run_on_blocks(blocks, self.plan.n_jobs))

    def _as_pairs(self, blocks: Iterator[Block]) -> Iterator[Pair]:
        try:
            for block in blocks:
                yield records.to_pair(pack(block), self.plan.n_parts)
        except records.WorkerProblem as problem:  # from an earlier step, and meant for the driver
            for _ in self.stdin:  # Hadoop fails a task that leaves its input unread
                pass
            yield records.PROBLEM_KEY, str(problem).encode()

    def _as_json(self, blocks: Iterator[Block]) -> Iterator[tuple[None, bytes]]:
        for block in blocks:
            if text := records.json_lines(block.value):
                yield None, text.removesuffix(b"\n")  # mrjob adds the last line end itself
            self.increment_counter(*ROWS_COUNTER, block.value.num_rows)


def _check_settings() -> None:
    """The job asks for these settings, but a cluster that marks its own as final overrides them."""
    for name, needed in LOSSLESS_SETTINGS.items():
        value = jobconf_from_env(name, needed)
        if value != needed:
            raise RuntimeError(f"The cluster fixes {name} at {value}, which may lose data. ufpm needs {needed}.")


def _text_blocks(input_lines: Iterable[bytes], text: Text) -> Iterator[Sized]:
    uri = jobconf_from_env("mapreduce.map.input.file")
    start = int(jobconf_from_env("mapreduce.map.input.start"))
    source = text.sources.get(posixpath.basename(uri), uri)
    batches = batched(input_lines, lambda line: len(line) + _OFFSET_BYTES, BLOCK_BYTES)
    return splits.text_blocks(source, tuple(uri.split("/")), start, map(_as_column, batches), text.format)


def _as_column(batch: list[bytes]) -> Any:
    joined = b"\n".join([*batch, b""])
    return as_lines(joined.replace(b"\r", b"\n"))  # Hadoop ends lines at a lone CR, but mrjob's runners don't
