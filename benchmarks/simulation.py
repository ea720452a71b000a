"""A backend that pretends to have many workers: it runs their tasks one after another, and times each."""

import heapq
import pickle
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from ufpm.backends import Block, Engine, Stage
from ufpm.backends.worker import Packed, Step, pack, unpack
from ufpm.pool import Pool

BYTES_PER_SECOND = 125e6  # a gigabit for each machine, as in the R-PFP paper
WORK_PER_SECOND = 1e9
WAVES_PER_ROUND = 2


class TimedWave(NamedTuple):
    """Tasks that start together and end at a barrier."""

    stage: str
    seconds: float
    """Until the last worker is done, where each task goes to the first that is free."""


class SimulatedCluster(Engine):
    """The input lies with the workers from the start. A task pays for pickling, and its bytes for the network.

    Tasks share nothing, so each unpickles its stage and builds its own root. Each wave also takes `start_up` seconds.
    """

    def __init__(self, n_workers: int, start_up: float = 0) -> None:
        self.pool = Pool(1)
        self.n_workers = n_workers
        self._start_up = start_up
        if start_up:
            self.round_cost = WAVES_PER_ROUND * start_up * WORK_PER_SECOND
        self.waves: list[TimedWave] = []
        self._bytes_on_one_link = 0.0  # what the driver sends and takes, and one worker's share of each shuffle
        self._seconds_of_tasks = 0.0
        self._seconds_of_driver = 0.0

    @contextmanager
    def start(self, n_jobs: int) -> Iterator[Engine]:
        start = time.perf_counter()
        yield self
        self._seconds_of_driver = time.perf_counter() - start - self._seconds_of_tasks

    def place(self, blocks: list[Block]) -> list[tuple[int, Any]]:
        return [(block.part, block) for block in blocks]

    def run(self, dataset: list[Any], mapper: Stage, reducer: Stage | None = None, n_parts: int = 1) -> list[Packed]:
        output = self._wave(Step(mapper, reduces=False), [[stored] for _, stored in dataset])
        if reducer is None:
            return output
        parts = defaultdict(list)
        for part, payload in output:
            parts[part].append(payload)
            self._bytes_on_one_link += len(payload) / self.n_workers
        return self._wave(Step(reducer, reduces=True), list(parts.values()))

    def collect(self, dataset: list[Packed]) -> Iterator[Block]:
        for _, payload in dataset:
            self._bytes_on_one_link += len(payload)
            yield pickle.loads(payload)

    def select(self, dataset: list[Packed], part: int) -> Iterator[Block]:
        return self.collect([packed for packed in dataset if packed[0] == part])

    def seconds(self) -> float:
        """The time of the whole fit."""
        network = self._bytes_on_one_link / BYTES_PER_SECOND
        return self._seconds_of_driver + network + sum(self._start_up + wave.seconds for wave in self.waves)

    def _wave(self, step: Any, tasks: list[list[Any]]) -> list[Packed]:
        sent = pickle.dumps(step, pickle.HIGHEST_PROTOCOL)
        self._bytes_on_one_link += len(sent)
        output: list[Packed] = []
        free_at = [0.0] * self.n_workers
        for task in tasks:
            start = time.perf_counter()
            blocks = ((stored, 0) if isinstance(stored, Block) else unpack(stored) for stored in task)
            output += map(pack, pickle.loads(sent).run_on_blocks(blocks, 1))
            heapq.heapreplace(free_at, free_at[0] + time.perf_counter() - start)
        self._seconds_of_tasks += sum(free_at)
        self.waves.append(TimedWave(step.stage.name, max(free_at)))
        return output
