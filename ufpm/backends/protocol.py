"""What a backend does: place blocks, run a stage over them with a shuffle, and collect them."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar, runtime_checkable

import pyarrow as pa

from ufpm.backends.output import ArrowFolders, Folders, PartsFolder, check_absent, check_row_count
from ufpm.core.strata import Strata
from ufpm.io.transactions import Transactions
from ufpm.pool import Pool

Value_co = TypeVar("Value_co", covariant=True)


class Block(NamedTuple):
    """A piece of data. A shuffle brings blocks of equal `part` together, sorted by `order`."""

    part: int
    order: tuple[Any, ...]
    value: Any

    def key(self) -> tuple[int, tuple[Any, ...]]:
        return self.part, self.order


# A pure, picklable function from blocks to blocks, which may use the pool's threads.
Stage = Callable[[list[Block], Pool], Iterable[Block]]


class Split(NamedTuple):
    """The value of a block that a worker read itself."""

    source: str
    """The file, for messages. Blocks of one source are consecutive in order."""
    column: Any
    """Arrow data with one row for each line of text, or else for each transaction."""
    convert: Callable[[Any], Transactions]
    strata: Strata | None = None
    """Of its transactions, if the source has a column of them."""

    def transactions(self) -> Transactions:
        """Parse the split. Its labels are its own, and its weights are in its rows."""
        return self.convert(self.column)


class Input(NamedTuple):
    """Data that workers read."""

    splits: Any
    """A dataset of `Split` blocks. Every run on it reads the source again, so make one, and keep its output."""
    format: Any = None
    """The format of the lines, if the splits hold text."""


class Shared(Protocol[Value_co]):
    """Stands, inside a stage, for a large value that all the stage's tasks need."""

    @property
    def value(self) -> Value_co: ...


class _Inside(NamedTuple):
    value: Any


class Engine(ABC):
    """A backend during one fit. A *dataset* is whatever the engine uses to stand for a collection of blocks."""

    pool: Pool
    """The driver's threads."""
    n_workers: int = 1
    """How many tasks can run at once, each with a pool of its own."""
    remote: bool = True
    """Whether stages run in other processes, where they can neither take on new tasks nor call back."""
    round_cost: float = 2**29
    """The work that one thread could do in the time that a remote engine takes to start and finish a round."""
    max_shared_entries: float = 2**23
    """A tree of up to so many entries, which take about 10 bytes each, is given to `share`. A larger one is sharded."""

    def read(self, X: Any) -> Input | None:
        """Have the workers read `X`, or return None to have the driver read and place it."""
        return None

    @abstractmethod
    def place(self, blocks: list[Block]) -> Any:
        """Make a dataset of the blocks."""

    def scatter(self, blocks: list[Block]) -> Any:
        """`place`, for a few small blocks that each stand for much work. At best each gets a task, in this order."""
        return self.place(blocks)

    def share(self, value: Any) -> Shared[Any]:
        """Get a value to every worker, until the fit ends. By default it travels inside each stage that holds it."""
        return _Inside(value)

    @abstractmethod
    def run(self, dataset: Any, mapper: Stage, reducer: Stage | None = None, n_parts: int = 1) -> Any:
        """Make a dataset, which may be used many times, by calling `mapper` on the blocks in any batches.

        If there is a `reducer`, call it on the mapper's output: all the blocks of one or more parts at a time,
        sorted by key. Parts are numbered below `n_parts`.
        """

    @abstractmethod
    def collect(self, dataset: Any) -> Iterator[Block]:
        """Yield the blocks in any order, a few at a time, for the driver may stop early. It is their last use."""

    def select(self, dataset: Any, part: int) -> Iterator[Block]:
        """Yield the blocks of one part, as `collect` does, but leave the dataset usable."""
        return self.collect(self.run(dataset, _KeepPart(part)))

    def release(self, dataset: Any) -> None:  # noqa: B027, since an engine may leave this out
        """Free a dataset that no later call will name. Those that were made from it stay usable."""

    def folders(self, folder: str) -> Folders:
        """The file system on which `write` would make that folder."""
        return ArrowFolders()

    def check_new(self, folder: str | os.PathLike[str]) -> None:
        """Raise an error if `write` could not make that folder, so that no work is spent first."""
        name = os.fspath(folder)
        check_absent(self.folders(name), name)

    def write(
        self, dataset: Any, mapper: Stage, folder: str | os.PathLike[str], schema: pa.Schema, n_rows: int
    ) -> None:
        """Have the workers write a table of `n_rows` rows into a new folder or URL.

        `mapper` is called as in `run`. It yields blocks whose values are record batches of that schema, and each is
        written as it comes. ``_SUCCESS`` is written last, and only if just so many rows were. Any other number is a
        RuntimeError, and a failure removes the folder.
        """
        parts = PartsFolder(os.fspath(folder), schema)
        with parts.creating():
            written = self.collect(self.run(dataset, _WriteDraft(mapper, parts)))
            drafts = [block.value for block in sorted(written, key=Block.key)]
            check_row_count(n_rows, sum(length for _, length in drafts))
            parts.keep([path for path, length in drafts if length])


@dataclass(frozen=True)
class _KeepPart:
    part: int

    def __call__(self, blocks: list[Block], pool: Pool) -> list[Block]:
        return [block for block in blocks if block.part == self.part]


@dataclass(frozen=True)
class _WriteDraft:
    mapper: Stage
    parts: PartsFolder

    def __call__(self, blocks: list[Block], pool: Pool) -> list[Block]:
        if not blocks:
            return []
        batches = (block.value for block in self.mapper(blocks, pool))
        return [blocks[0]._replace(value=self.parts.write_draft(batches))]


@runtime_checkable
class Backend(Protocol):
    """Settings that can be cloned and pickled, and that start an engine for each fit."""

    def start(self, n_jobs: int) -> AbstractContextManager[Engine]:
        """Give an engine, and release all that it holds afterwards. `n_jobs` is as in joblib: -1 is all cores."""
        ...
