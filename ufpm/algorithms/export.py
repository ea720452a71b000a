"""Itemsets as a folder of parts, which the workers write."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ufpm.algorithms.plan import DerivedColumns, Plan
from ufpm.backends.output import check_is_export, hidden_beside, replacing
from ufpm.backends.protocol import Block, Engine, Stage
from ufpm.core.goal import Found
from ufpm.core.trie import Trie
from ufpm.mining.by_items import count_by_items
from ufpm.mining.selection import choose
from ufpm.mining.session import Session
from ufpm.pool import Pool
from ufpm.progress.events import StageStarted
from ufpm.results.itemsets import Itemsets
from ufpm.results.origin import Origin
from ufpm.results.sets import ResultColumns, Sets
from ufpm.sampling import Sampler


class Destination(NamedTuple):
    """The arguments of `export` that say where to write."""

    folder: str
    overwrite: bool

    def replaces(self, engine: Engine) -> bool:
        return self.overwrite and engine.folders(self.folder).exists(self.folder)

    def check(self, engine: Engine) -> None:
        """Refuse a folder that cannot be written, before any work is spent."""
        if self.replaces(engine):
            folders = engine.folders(self.folder)
            check_is_export(folders, self.folder)
            engine.check_new(hidden_beside(folders, self.folder))
        else:
            engine.check_new(self.folder)


def write_itemsets(plan: Plan, destination: Destination) -> int:
    """Carry out the plan with the result going into a folder, and return the number of itemsets."""
    engine = plan.data.session.engine
    if not destination.replaces(engine):
        return _write_new(plan, destination.folder)
    with replacing(engine.folders(destination.folder), destination.folder) as new_folder:
        return _write_new(plan, new_folder)


def _write_new(plan: Plan, folder: str) -> int:
    if plan.keeps_all_it_finds and plan.flist.n_items:
        return _write_as_found(plan, folder)
    return _write_gathered(plan.data.session, plan.itemsets(), folder)


def _write_as_found(plan: Plan, folder: str) -> int:
    """Have each worker write its itemsets as it finds them."""
    data = plan.data
    flist = plan.flist
    partitioning = plan.partitioning
    goal = data.as_sampled(plan.search_goal)
    origin = replace(plan.origin, parameters={})  # they may hold a backend, which cannot be sent to a worker
    presenter = _Presenter(flist.labels, origin, data.sampler, plan.derived)
    # Partition by rows works only where the itemsets are few beside the rows, and there it saves a shuffle.
    if found := partitioning.try_rows(data, flist, goal):
        return _write_gathered(data.session, presenter.itemsets(choose(found, goal)), folder)
    schema = presenter.itemsets(Found(Trie.empty(), None)).to_arrow().schema
    counted = count_by_items(data, flist, goal, partitioning.items)
    n_itemsets = counted.n_itemsets
    spelling = counted.spelling()
    data.session.emit(StageStarted(_WriteGrown.name))
    data.session.engine.write(spelling.dataset, _WriteGrown(spelling.stage, presenter), folder, schema, n_itemsets)
    return n_itemsets


def _write_gathered(session: Session, itemsets: Itemsets, folder: str) -> int:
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
    sampler: Sampler | None
    derived: DerivedColumns

    def itemsets(self, found: Found) -> Itemsets:
        trie = found.trie
        if self.sampler is not None:
            trie = replace(trie, counts=self.sampler.estimates(trie.counts, self.origin.total_weight))
        columns = {name: of_counts(trie.counts) for name, of_counts in self.derived.items()}
        return Itemsets._from_fit(trie, found.chosen, self.labels, self.origin, **columns)


@dataclass(frozen=True)
class _WriteGrown:
    name = "write"
    spell: Stage
    presenter: _Presenter

    def __call__(self, blocks: list[Block], pool: Pool) -> Iterator[Block]:
        for block in self.spell(blocks, pool):
            yield from _as_blocks(block.order, self.presenter.itemsets(block.value)._columns())


class _WriteColumns:
    name = "write"

    def __call__(self, blocks: list[Block], pool: Pool) -> Iterator[Block]:
        for block in blocks:
            yield from _as_blocks(block.order, block.value)


def _as_blocks(order: tuple[int, ...], columns: ResultColumns) -> Iterator[Block]:
    table = pa.table({name: cells.to_arrow() if isinstance(cells, Sets) else cells for name, cells in columns.items()})
    for number, batch in enumerate(table.to_batches()):
        yield Block(0, (*order, number), batch)
