"""The passes that find a classifier's classes: one picks a sample of the rows, and one checks sums in all of them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ufpm.backends.protocol import Block
from ufpm.core.rows import Rows, offsets
from ufpm.pool import Pool
from ufpm.stages.receipts import FOR_DRIVER
from ufpm.stages.source import Order, Reader

MOST_COUNTEREXAMPLES = 256


class ClassGroup(NamedTuple):
    """Items whose probabilities seem to add up to 1."""

    items: np.ndarray
    tolerance: float
    """How far their sum may be from 1."""


class SumCheck(NamedTuple):
    """What a block shows."""

    holds: np.ndarray
    """For each group: whether it adds up to 1 in every row."""
    counterexamples: Rows
    """The first rows in which some group does not."""


@dataclass(frozen=True)
class PickRows:
    """Sends the driver the rows of these rising numbers, apart from those that count for nothing."""

    name = "classes"
    reader: Reader
    first_rows: dict[Order, int]
    numbers: np.ndarray

    def __call__(self, blocks: list[Block], pool: Pool) -> list[Block]:
        return [self._pick(block) for block in blocks]

    def _pick(self, block: Block) -> Block:
        rows = block.value.rows
        positions = self.numbers - self.first_rows[block.order]
        positions = positions[(positions >= 0) & (positions < rows.n_rows)]
        picked = rows.take(positions)
        picked = picked.take(np.flatnonzero(counts_for_something(picked)))
        return Block(FOR_DRIVER, block.order, _ranked(picked, self.reader.ranks_of(block.value)))


@dataclass(frozen=True)
class CheckSums:
    name = "classes"
    reader: Reader
    groups: list[ClassGroup]

    def __call__(self, blocks: list[Block], pool: Pool) -> list[Block]:
        return pool.map(self._check, blocks)

    def _check(self, block: Block) -> Block:
        rows = _ranked(block.value.rows, self.reader.ranks_of(block.value))
        tolerances = [group.tolerance for group in self.groups]
        fails = np.abs(self._sums(rows) - 1) > tolerances
        fails[~counts_for_something(rows)] = False
        counterexamples = np.flatnonzero(fails.any(axis=1))[:MOST_COUNTEREXAMPLES]
        return Block(FOR_DRIVER, block.order, SumCheck(~fails.any(axis=0), rows.take(counterexamples)))

    def _sums(self, rows: Rows) -> np.ndarray:
        """For each row and group."""
        from scipy import sparse

        members = np.concatenate([group.items for group in self.groups])
        n_items = max(members.max(), rows.items.max(initial=0)) + 1
        group_starts = offsets([len(group.items) for group in self.groups])
        membership = sparse.csc_array((np.ones(len(members)), members, group_starts), (n_items, len(self.groups)))
        probabilities = np.ones(len(rows.items)) if rows.probabilities is None else rows.probabilities
        matrix = sparse.csr_array((probabilities, rows.items, rows.indptr), (rows.n_rows, n_items))
        return (matrix @ membership).toarray()


def counts_for_something(rows: Rows) -> np.ndarray:
    """A mask of the rows that have an item and a weight."""
    has_items = np.diff(rows.indptr) > 0
    return has_items if rows.weights is None else has_items & (rows.weights > 0)


def _ranked(rows: Rows, ranks: np.ndarray) -> Rows:
    return rows._replace(items=ranks[rows.items])
