"""Look for given itemsets in every block: for U-Apriori's candidates, exact recounts and probabilities."""

import math
from dataclasses import dataclass
from functools import reduce
from itertools import groupby

import numpy as np

from ufpm import _kernels
from ufpm.backends.protocol import Block
from ufpm.core.trie import Trie
from ufpm.pool import Pool
from ufpm.stages.source import Reader


class Counts:
    """Each itemset's expected count."""

    cells = 1

    def of(self, query: _kernels.Query) -> np.ndarray:
        return query.counts()

    def combine(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return a + b

    def finish(self, total: np.ndarray) -> np.ndarray:
        return total


@dataclass(frozen=True)
class Tails:
    """The probability that each itemset occurs at least `at_least` times, for comparing with `level`."""

    at_least: int
    level: float

    @property
    def cells(self) -> int:
        return self.at_least + 1

    def of(self, query: _kernels.Query) -> np.ndarray:
        return query.distributions(self.at_least, max(self.level * 1e-24, 1e-300))

    def combine(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return _kernels.convolve(a, b, self.at_least)

    def finish(self, total: np.ndarray) -> np.ndarray:
        return np.minimum(total[self.at_least :: self.cells], 1)

    def least_count(self) -> float:
        """An expected count below which the probability cannot reach the level, by Chernoff and by Markov."""
        low, high = self.level * self.at_least, float(self.at_least)
        for _ in range(60):
            mean = (low + high) / 2
            log_bound = self.at_least - mean + self.at_least * math.log(mean / self.at_least)
            low, high = (mean, high) if log_bound < math.log(self.level) else (low, mean)
        return low * (1 - 1e-4)  # the level itself is compared with a tolerance

    def certain(self, counts: np.ndarray) -> np.ndarray:
        """Where Chernoff's bound on falling short is too small for a float to tell the probability from 1."""
        return (counts > self.at_least) & ((counts - self.at_least) ** 2 > 2 * 40 * counts)


Measure = Counts | Tails


@dataclass(frozen=True)
class Match:
    reader: Reader
    trie: Trie
    wanted: np.ndarray
    measure: Measure
    n_parts: int

    def __call__(self, blocks: list[Block], pool: Pool) -> list[Block]:
        total: list[np.ndarray] = []
        for first in range(0, len(blocks), pool.n_threads):  # in waves, since each block's result may be large
            results = pool.map(self._match, blocks[first : first + pool.n_threads])
            total = [reduce(self.measure.combine, total + results)]
        # Each reducer adds up a share of the itemsets, so none has to hold every block's whole result.
        shares = np.array_split(total[0].reshape(-1, self.measure.cells), self.n_parts)
        return [Block(part, blocks[0].order, share.ravel()) for part, share in enumerate(shares)]

    def _match(self, block: Block) -> np.ndarray:
        return self.measure.of(self.trie.query(*self.reader.read_ranked(block), self.wanted))


@dataclass(frozen=True)
class Total:
    measure: Measure

    def __call__(self, blocks: list[Block], pool: Pool) -> list[Block]:
        return [
            Block(part, (), self.measure.finish(reduce(self.measure.combine, (block.value for block in share))))
            for part, share in groupby(blocks, lambda block: block.part)
        ]
