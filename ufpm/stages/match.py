"""Look for given itemsets in every block: for U-Apriori's candidates, recounts, counts by stratum and probabilities."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce
from itertools import groupby
from typing import Self

import numpy as np

from ufpm import _kernels
from ufpm.backends.protocol import Block
from ufpm.core.rows import Rows
from ufpm.core.strata import Key
from ufpm.core.trie import Trie
from ufpm.pool import Pool
from ufpm.stages.receipts import FOR_DRIVER
from ufpm.stages.source import Order, Reader
from ufpm.stages.strata import Stratifier

_BISECTIONS = 60  # more halvings than a float has bits
_NEGLIGIBLE_SHARE = 1e-24  # probabilities below this share of the level cannot add up to a visible error
_LEAST_NORMAL = 1e-300  # arithmetic on smaller numbers is very slow
_CERTAIN_EXPONENT = 40  # 1 - exp(-40) is 1 as a float
_LEVEL_MARGIN = 1e-4  # keeps the bound safe, since a probability just under the level also passes


class Counts:
    """Each itemset's expected count."""

    @property
    def cells(self) -> int:
        """How many numbers a block gives for each itemset."""
        return 1

    def in_block(self, block: Block) -> Self:
        return self

    def of(self, query: _kernels.Query) -> np.ndarray:
        return query.counts()

    def combine(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return a + b

    def finish(self, total: np.ndarray) -> np.ndarray:
        return total


@dataclass(frozen=True)
class CountsByStratum(Counts):
    """Each itemset's expected count in each stratum."""

    stratifier: Stratifier
    numbers: dict[Key, int]
    """Of every stratum that has rows."""
    row_strata: np.ndarray | None = None
    """Once it is `in_block`, the number of the stratum of each of that block's rows."""

    @property
    def cells(self) -> int:
        return len(self.numbers)

    def in_block(self, block: Block) -> Self:
        positions, keys = self.stratifier.of(block)
        numbers = np.array([self.numbers.get(key, -1) for key in keys], np.int32)
        return replace(self, row_strata=numbers[positions])

    def of(self, query: _kernels.Query) -> np.ndarray:
        assert self.row_strata is not None
        return query.counts_by_group(self.row_strata, self.cells)


@dataclass(frozen=True)
class Tails:
    """The probability that each itemset occurs at least `at_least` times, for comparing with `level`."""

    at_least: int
    level: float

    @property
    def cells(self) -> int:
        return self.at_least + 1

    def in_block(self, block: Block) -> Self:
        return self

    def of(self, query: _kernels.Query) -> np.ndarray:
        return query.distributions(self.at_least, max(self.level * _NEGLIGIBLE_SHARE, _LEAST_NORMAL))

    def combine(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return _kernels.convolve(a, b, self.at_least)

    def finish(self, total: np.ndarray) -> np.ndarray:
        return np.minimum(total[self.at_least :: self.cells], 1)

    def least_count(self) -> float:
        """An expected count below which the probability cannot reach the level, by Chernoff and by Markov."""
        low = self.level * self.at_least
        high = float(self.at_least)
        for _ in range(_BISECTIONS):
            mean = (low + high) / 2
            log_bound = self.at_least - mean + self.at_least * math.log(mean / self.at_least)
            if log_bound < math.log(self.level):
                low = mean
            else:
                high = mean
        if self.level > 1 / 2 + _LEVEL_MARGIN:  # by Jogdeo and Samuels, the median is at most the mean rounded up
            low = max(low, self.at_least - 1)
        return low * (1 - _LEVEL_MARGIN)

    def certain(self, counts: np.ndarray) -> np.ndarray:
        """Where Chernoff's bound on falling short is too small for a float to tell the probability from 1."""
        surplus = counts - self.at_least
        return (surplus > 0) & (surplus**2 > 2 * _CERTAIN_EXPONENT * counts)


Statistic = Counts | Tails


@dataclass(frozen=True)
class Match:
    name: str
    reader: Reader
    trie: Trie
    wanted: np.ndarray
    """A mask of the trie's nodes."""
    statistic: Statistic
    n_parts: int = 1

    def __call__(self, blocks: list[Block], pool: Pool) -> list[Block]:
        total: list[np.ndarray] = []
        for first in range(0, len(blocks), pool.n_threads):  # a few at a time, since each block's result may be large
            results = pool.map(self._match, blocks[first : first + pool.n_threads])
            total = [reduce(self.statistic.combine, total + results)]
        # Each reducer adds up a share of the itemsets, so none has to hold every block's whole result.
        shares = np.array_split(total[0].reshape(-1, self.statistic.cells), self.n_parts)
        return [Block(part, blocks[0].order, share.ravel()) for part, share in enumerate(shares)]

    def _match(self, block: Block) -> np.ndarray:
        return _measure(self.trie, self.wanted, *self.reader.read(block), self.statistic.in_block(block))


@dataclass(frozen=True)
class Total:
    name: str
    statistic: Statistic

    def __call__(self, blocks: list[Block], pool: Pool) -> list[Block]:
        by_part = groupby(blocks, lambda block: block.part)
        return [Block(FOR_DRIVER, (part,), self.of(block.value for block in share)) for part, share in by_part]

    def of(self, results: Iterable[np.ndarray]) -> np.ndarray:
        return self.statistic.finish(reduce(self.statistic.combine, results))


@dataclass(frozen=True)
class Recount:
    """Counts in each block only the nodes that are listed for it."""

    name = "recount"
    reader: Reader
    trie: Trie
    nodes: dict[Order, np.ndarray]

    def __call__(self, blocks: list[Block], pool: Pool) -> list[Block]:
        return pool.map(self._recount, [block for block in blocks if block.order in self.nodes])

    def _recount(self, block: Block) -> Block:
        return Block(FOR_DRIVER, block.order, count_nodes(self.trie, self.nodes[block.order], *self.reader.read(block)))


def count_nodes(trie: Trie, nodes: np.ndarray, batches: Iterable[Rows], ranks: np.ndarray) -> np.ndarray:
    """The counts of a few nodes, which must be in rising order."""
    part = trie.subtrie(trie.mask_of(nodes))
    needed_ranks = np.where(np.isin(ranks, part.trie.items), ranks, -1)  # so the kernel prepares for no other item
    return _measure(part.trie, part.wanted, batches, needed_ranks, Counts())


def _measure(
    trie: Trie, wanted: np.ndarray, batches: Iterable[Rows], ranks: np.ndarray, statistic: Statistic
) -> np.ndarray:
    results = (statistic.of(trie.query(rows, ranks, wanted)) for rows in batches)
    first = next(results, None)
    if first is None:  # a sampler gives no rows for a block that has no frequent item
        return np.zeros(np.count_nonzero(wanted))
    return reduce(statistic.combine, results, first)
