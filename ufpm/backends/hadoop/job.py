"""One mrjob job for any stage. A stored block is a line: a key, a tab, and the block in base64."""

import base64
import pickle
import posixpath
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

from mrjob.compat import jobconf_from_env
from mrjob.job import MRJob
from mrjob.protocol import BytesProtocol, BytesValueProtocol
from mrjob.step import MRStep

from ufpm.backends import splits
from ufpm.backends.hadoop import task
from ufpm.backends.protocol import Stage
from ufpm.backends.worker import Packed, Step, pack
from ufpm.io import as_lines

Pair = tuple[bytes, bytes]


class Plan(NamedTuple):
    """All that the tasks of one job need to know."""

    mapper: Stage
    reducer: Stage | None
    n_parts: int
    n_jobs: int
    sources: dict[str, str] | None
    """If the input is text: the user's name for each file that was copied, by the name of its copy."""
    format: Any


def as_pair(packed: Packed, n_parts: int = 1) -> Pair:
    return _key(packed[0], n_parts), base64.b64encode(packed[1])


def _key(part: int, n_parts: int) -> bytes:
    """A key that Hadoop sends to the reducer of that number, so that no two parts share one.

    Hadoop's hash reads the bytes as digits in base 31 after a leading 1, and takes the remainder.
    """
    powers = [31**3, 31**2, 31, 1]
    above_least = (part - 31**4 - ord("A") * sum(powers)) % n_parts
    return bytes(ord("A") + above_least // power % 31 for power in powers)


class StageJob(MRJob):
    INPUT_PROTOCOL = BytesValueProtocol
    INTERNAL_PROTOCOL = OUTPUT_PROTOCOL = BytesProtocol

    @classmethod
    def mr_job_script(cls) -> str:
        return task.__file__

    def configure_args(self) -> None:
        super().configure_args()
        self.add_file_arg("--plan")
        self.add_passthru_arg("--reduces", action="store_true")

    def steps(self) -> list[MRStep]:
        # map_pairs and reduce_pairs do the work, a whole task at a time; these only declare that there is some.
        return [MRStep(mapper=self.map_pairs, reducer=self.reduce_pairs if self.options.reduces else None)]

    @cached_property
    def plan(self) -> Plan:
        with open(self.options.plan, "rb") as file:
            return pickle.load(file)

    def map_pairs(self, pairs: Iterable[tuple[Any, bytes]], step_num: int = 0) -> Iterator[Pair]:
        lines, step = (line for _, line in pairs), Step(self.plan.mapper, reduces=False)
        if self.plan.sources is None:
            return self._run_on_stored(step, (line.partition(b"\t")[::2] for line in lines))
        return self._run(step, self._text_blocks(lines))

    def reduce_pairs(self, pairs: Iterable[Pair], step_num: int = 0) -> Iterator[Pair]:
        assert self.plan.reducer is not None
        for _, part in groupby(pairs, lambda pair: pair[0]):
            yield from self._run_on_stored(Step(self.plan.reducer, reduces=True), part)

    def _run(self, step: Step, payloads: Iterable[bytes]) -> Iterator[Pair]:
        return (as_pair(packed, self.plan.n_parts) for packed in step.run(payloads, self.plan.n_jobs))

    def _run_on_stored(self, step: Step, pairs: Iterable[Pair]) -> Iterator[Pair]:
        for is_problem, run in groupby(pairs, lambda pair: pair[0] == task.PROBLEM):
            if is_problem:  # from a worker of an earlier step, and meant for the driver
                yield from run
            else:
                yield from self._run(step, (base64.b64decode(value) for _, value in run))

    def _text_blocks(self, lines: Iterable[bytes]) -> Iterator[bytes]:
        uri, start = jobconf_from_env("mapreduce.map.input.file"), int(jobconf_from_env("mapreduce.map.input.start"))
        source = (self.plan.sources or {}).get(posixpath.basename(uri), uri)
        batches = splits.batched(lines, lambda line: len(line) + 8)
        # Hadoop ends lines at a lone CR, but mrjob's runners don't.
        pieces = (as_lines(b"\n".join([*batch, b""]).replace(b"\r", b"\n")) for batch in batches)
        return (
            pack(block)[1]
            for block in splits.split_blocks(source, tuple(uri.split("/")), start, pieces, self.plan.format)
        )
