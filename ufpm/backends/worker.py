"""A stage in another process, where blocks come and go as bytes."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

from ufpm.backends.local import thread_count
from ufpm.backends.protocol import Block, Stage
from ufpm.pool import Pool

BLOCK_BYTES = 2**23
"""What a thread takes on at once: enough to outweigh a call's fixed costs, yet small compared with a task's memory."""

Packed = tuple[int, bytes]  # a block's part, and the whole block pickled
Sized = tuple[Block, int]  # a block, and roughly its bytes
Value = TypeVar("Value")


def pack(block: Block) -> Packed:
    return block.part, pickle.dumps(block, pickle.HIGHEST_PROTOCOL)


def unpack(payload: Any) -> Sized:
    return pickle.loads(payload), len(payload)


def batched(values: Iterable[Value], size_of: Callable[[Value], int], limit: float) -> Iterator[list[Value]]:
    """Runs of values that are just past the limit in size."""
    batch = []
    size = 0
    for value in values:
        batch.append(value)
        size += size_of(value)
        if size >= limit:
            yield batch
            batch = []
            size = 0
    if batch:
        yield batch


class Step(NamedTuple):
    """A stage as a mapper, which gets its task's blocks a few at a time, or as a reducer, which gets them all."""

    stage: Stage
    reduces: bool

    def run(self, payloads: Iterable[bytes], n_jobs: int) -> Iterator[Packed]:
        """For a third party's engine: run on pickled blocks, and yield the part and the pickle of each result."""
        return map(pack, self.run_on_blocks(map(unpack, payloads), n_jobs))

    def run_on_blocks(self, blocks: Iterable[Sized], n_jobs: int) -> Iterator[Block]:
        with Pool(thread_count(n_jobs)) as pool:
            limit = float("inf") if self.reduces else BLOCK_BYTES * pool.n_threads
            for batch in batched(blocks, lambda sized: sized[1], limit):
                in_order = sorted((block for block, _ in batch), key=Block.key)
                yield from self.stage(in_order, pool)
