"""Check, in every row, whether runs of columns add up to 1, as the classes of one classifier do."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ufpm.backends.protocol import Block
from ufpm.pool import Pool
from ufpm.stages.receipts import FOR_DRIVER
from ufpm.stages.source import Reader


class RunSums(NamedTuple):
    """What a block shows."""

    furthest_from_one: np.ndarray
    """For each run: how far its sum strays in any row."""
    lowest: np.ndarray
    """For each column: its least and greatest probability."""
    highest: np.ndarray


@dataclass(frozen=True)
class SumRuns:
    name = "classes"
    reader: Reader
    """It ranks the columns of the runs, in order."""
    run_of_column: np.ndarray

    def __call__(self, blocks: list[Block], pool: Pool) -> list[Block]:
        return pool.map(self._sum, blocks)

    def _sum(self, block: Block) -> Block:
        ranks = self.reader.ranks_of(block.value)
        rows = block.value.rows
        if rows.weights is not None:
            rows = rows.take(np.flatnonzero(rows.weights))
        rows = rows.filter(ranks[rows.items] >= 0)
        columns = ranks[rows.items]
        values = np.ones(len(columns)) if rows.probabilities is None else rows.probabilities
        n_columns = len(self.run_of_column)
        n_runs = int(self.run_of_column[-1]) + 1

        cells = np.repeat(np.arange(rows.n_rows) * n_runs, np.diff(rows.indptr)) + self.run_of_column[columns]
        sums = np.bincount(cells, values, rows.n_rows * n_runs).reshape(rows.n_rows, n_runs)

        lowest = np.ones(n_columns)
        highest = np.zeros(n_columns)
        np.minimum.at(lowest, columns, values)
        np.maximum.at(highest, columns, values)
        lowest[np.bincount(columns, minlength=n_columns) < rows.n_rows] = 0
        return Block(FOR_DRIVER, block.order, RunSums(np.abs(sums - 1).max(axis=0, initial=0), lowest, highest))
