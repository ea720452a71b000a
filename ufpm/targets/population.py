"""A population: cases whose target is scaled from 0 to 1, with the sums of any conjunctions in them.

A sum over the rows of a conjunction is its count under suitable weights, so all the sums come from `mining.counting`.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ufpm.core.flist import ranks_by_position
from ufpm.core.labels import find_labels
from ufpm.core.rows import offsets
from ufpm.core.trie import Trie
from ufpm.mining.counting import count
from ufpm.mining.data import Data
from ufpm.mining.session import Session
from ufpm.targets.cases import Cases, Formula
from ufpm.targets.chance import N_CELLS, Chance


class Weighting(NamedTuple):
    """The transactions under some weights."""

    data: Data
    items: np.ndarray
    """The population's item for each of the data's labels. Workers that read the data may number them otherwise."""

    @property
    def total(self) -> float:
        return self.data.census.total_weight


class Conjunctions(NamedTuple):
    """The nodes of a trie, whose own items are positions in `items`."""

    trie: Trie
    items: np.ndarray


class Population:
    """Its items are positions in `labels`. The scaled target is 1 at the end that is sought, and 0 at the other."""

    def __init__(self, session: Session, cases: Cases, direction: str, labels: np.ndarray | None = None) -> None:
        self.session = session
        self.cases = cases
        self.direction = direction
        lowest, highest = cases.extremes()
        if lowest == highest:
            raise ValueError(f"The target is {lowest:g} in every row, so no subgroup can differ from the whole.")
        self.start, self.end = (lowest, highest) if direction == "high" else (highest, lowest)

        data = cases.data(session, lambda _, weight: weight)
        self.labels = data.census.labels if labels is None else labels
        self.by_weight = self._weighting(data)
        self.by_target = self.weighted(lambda target, weight: weight * self.scaled(target))
        self.mean = self.by_target.total / self.by_weight.total

    def scaled(self, target: Any) -> Any:
        return (target - self.start) / (self.end - self.start)

    def unscaled(self, scaled: Any) -> Any:
        return self.start + scaled * (self.end - self.start)

    def weighted(self, weigh: Formula) -> Weighting:
        return self._weighting(self.cases.data(self.session, weigh))

    def _weighting(self, data: Data) -> Weighting:
        own = data.census.labels
        items = np.arange(len(own)) if own is self.labels else find_labels(own.tolist(), self.labels, from_text=False)
        return Weighting(data, items)

    def sums(self, weighting: Weighting, conjunctions: Conjunctions, wanted: np.ndarray | None = None) -> np.ndarray:
        """The weight of the rows of each conjunction, or of those in a mask."""
        ranks = ranks_by_position(conjunctions.items, len(self.labels))
        return count(weighting.data, ranks[weighting.items], conjunctions.trie, wanted)

    def sums_of_members(self, weighting: Weighting, members: np.ndarray) -> np.ndarray:
        """The same for conjunctions that are given as rows of items, which may repeat and are padded with -1."""
        members = np.sort(members, axis=1)
        is_member = np.diff(members, axis=1, prepend=-1) > 0
        items, own_items = np.unique(members[is_member], return_inverse=True)
        indptr = offsets(is_member.sum(axis=1))
        trie, nodes = Trie.from_rows(indptr, own_items.astype(np.int32), np.zeros(len(members)))
        wanted = trie.mask_of(nodes)
        trie.counts[wanted] = self.sums(weighting, Conjunctions(trie, items), wanted)
        return trie.counts[nodes]

    @cached_property
    def has_two_values(self) -> bool:
        return self.cases.total(lambda target, _: self.scaled(target) * (1 - self.scaled(target))) == 0

    @cached_property
    def chance(self) -> Chance:
        """It takes the weights for numbers of rows."""
        counts, sums = self.cases.totals_by_cell(
            lambda target, _: self.scaled(target) * N_CELLS,
            [lambda _, weight: weight, lambda target, weight: weight * self.scaled(target)],
            N_CELLS + 1,
        )
        return Chance(counts, sums)
