"""Itemsets as a folder of parts, which the workers write."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ufpm.backends.protocol import Block
from ufpm.core.goal import Found, Goal
from ufpm.core.trie import Trie
from ufpm.mining.by_items import keep_groups
from ufpm.mining.data import Data
from ufpm.mining.partitioning import Partitioning
from ufpm.mining.ranking import FList
from ufpm.mining.selection import choose
from ufpm.mining.session import Session
from ufpm.pool import Pool
from ufpm.progress.events import StageStarted
from ufpm.results.itemsets import Itemsets
from ufpm.results.origin import Origin
from ufpm.results.sets import ResultColumns, Sets
from ufpm.stages.growth import GrowthPlan
from ufpm.stages.receipts import KEPT
from ufpm.stages.spell import spell_out
from ufpm.stages.wire import unwrap


class OneSearch(NamedTuple):
    """A fit whose result is all that one search finds, so that no later step needs to see it whole."""

    data: Data
    flist: FList
    goal: Goal
    std_error: Callable[[np.ndarray], np.ndarray] | None = None
    """From the counts, if they are sampled."""


def write_search(search: OneSearch, partitioning: Partitioning, origin: Origin, folder: str | os.PathLike[str]) -> int:
    """Have each worker write its itemsets as it finds them, and return how many there were."""
    data, flist, goal, std_error = search
    goal = data.as_sampled(goal)
    presenter = _Presenter(flist.labels, replace(origin, parameters={}), data.n_samples, std_error)
    # Partition by rows works only where the itemsets are few beside the rows, and there it saves a shuffle.
    if found := partitioning.try_rows(data, flist, goal):
        return write_gathered(data.session, presenter.itemsets(choose(found, goal)), folder)
    schema = presenter.itemsets(Found(Trie.empty(), None)).to_arrow().schema
    groups = keep_groups(data, flist, goal, partitioning.items)
    data.session.emit(StageStarted(_WriteGrown.name))
    writer = _WriteGrown(groups.plan, presenter)
    data.session.engine.write(groups.trees.handle, writer, folder, schema, groups.n_itemsets)
    return groups.n_itemsets


def write_gathered(session: Session, itemsets: Itemsets, folder: str | os.PathLike[str]) -> int:
    """Have the workers write itemsets that the driver holds."""
    schema = itemsets[:0].to_arrow().schema
    session.emit(StageStarted(_WriteColumns.name))
    blocks = [Block(0, (number,), batch._columns()) for number, batch in enumerate(itemsets._batches())]
    session.engine.write(session.engine.place(blocks), _WriteColumns(), folder, schema, len(itemsets))
    return len(itemsets)


class _Presenter(NamedTuple):
    """What it takes to turn a search's output into itemsets."""

    labels: np.ndarray
    origin: Origin
    n_samples: int
    std_error: Callable[[np.ndarray], np.ndarray] | None

    def itemsets(self, found: Found) -> Itemsets:
        trie = replace(found.trie, counts=found.trie.counts / self.n_samples)
        extras = {} if self.std_error is None else {"std_error": self.std_error(trie.counts)}
        return Itemsets._from_fit(trie, found.chosen, self.labels, self.origin, **extras)


@dataclass(frozen=True)
class _WriteGrown:
    name = "write"
    search: GrowthPlan
    presenter: _Presenter

    def __call__(self, blocks: list[Block], pool: Pool) -> Iterator[Block]:
        for block in blocks:
            if block.part == KEPT:
                [group] = block.order
                for number, found in enumerate(spell_out(self.search, group, unwrap(block.value), pool)):
                    yield from _as_blocks((group, number), self.presenter.itemsets(found)._columns())


class _WriteColumns:
    name = "write"

    def __call__(self, blocks: list[Block], pool: Pool) -> Iterator[Block]:
        for block in blocks:
            yield from _as_blocks(block.order, block.value)


def _as_blocks(order: tuple[int, ...], columns: ResultColumns) -> Iterator[Block]:
    table = pa.table({name: cells.to_arrow() if isinstance(cells, Sets) else cells for name, cells in columns.items()})
    for number, batch in enumerate(table.to_batches()):
        yield Block(0, (*order, number), batch)
