"""Faults that strike once, on a worker, when a task has done its work but not yet handed it in."""

import os
import socket
import time
from contextlib import contextmanager
from dataclasses import dataclass

import psutil


def kill_the_executor():
    next(parent for parent in psutil.Process().parents() if parent.name() == "java").kill()
    os._exit(1)


def fail_the_attempt():
    os._exit(1)


def hang():
    time.sleep(300)


@dataclass
class Faulty:
    """Wraps a backend. The marker file shows that the fault struck, and on which host."""

    backend: object
    fault: object
    marker: str
    stage_name: str = "grow"
    round: int = 1

    @contextmanager
    def start(self, n_jobs):
        with self.backend.start(n_jobs) as engine:
            run = engine.run

            def faulty(stage):
                due = stage and (stage.name, stage.round) == (self.stage_name, self.round)
                return Striking(stage, self.fault, self.marker) if due else stage

            def faulty_run(dataset, mapper, reducer=None, n_parts=1):
                return run(dataset, faulty(mapper), faulty(reducer), n_parts)

            engine.run = faulty_run
            yield engine


@dataclass
class Striking:
    stage: object
    fault: object
    marker: str

    @property
    def name(self):
        return self.stage.name

    def __call__(self, blocks, pool):
        yield from self.stage(blocks, pool)
        try:
            with open(self.marker, "x") as marker:
                marker.write(socket.gethostname())
        except FileExistsError:
            return
        self.fault()
