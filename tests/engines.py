"""Backends that behave like a cluster, in this process."""

import pickle
from contextlib import contextmanager

from ufpm.backends import Block, Engine
from ufpm.pool import Pool


class Remote(Engine):
    """Everything is pickled, each task is alone, and results come in reverse. `stages` lists what ran."""

    def __init__(self, n_workers=5):
        self.n_workers = n_workers
        self.pool = Pool(1)
        self.stages = []

    def __deepcopy__(self, memo):
        return self

    @contextmanager
    def start(self, n_jobs):
        yield self

    def place(self, blocks):
        return blocks

    def run(self, dataset, mapper, reducer=None, n_parts=1):
        mapped = [output for block in dataset for output in self.call(mapper, [block])]
        self.stages.append(getattr(mapper, "name", None))
        if reducer is None:
            return mapped
        self.stages.append(reducer.name)
        mapped = sorted(self.shuffle(mapped), key=Block.key)
        parts = ([block for block in mapped if block.part == part] for part in range(n_parts))
        return [output for blocks in parts for output in self.call(reducer, blocks)]

    def call(self, stage, blocks):
        stage, blocks = pickle.loads(pickle.dumps((stage, blocks)))
        return list(stage(blocks, Pool(1)))

    def shuffle(self, blocks):
        return blocks

    def collect(self, dataset):
        return reversed(pickle.loads(pickle.dumps(dataset)))
