"""Counting the trie of a result in data: in other data, or again in its own for the subsets that it lacks."""

from dataclasses import replace

import numpy as np

from ufpm.core.trie import Trie
from ufpm.mining.census import Census
from ufpm.mining.counting import count
from ufpm.mining.data import Data
from ufpm.results import tries
from ufpm.results.exclusion import is_impossible
from ufpm.results.matching import ranks_in
from ufpm.results.origin import Origin, census_facts
from ufpm.results.wording import number

_SAME_SUM = 1e-8  # the relative difference that two orders of adding may make


def recounted(trie: Trie, labels: np.ndarray, origin: Origin, data: Data) -> tuple[Trie, Origin]:
    """The trie with the counts of other data, and an origin that says so. The exclusive groups stay the origin's."""
    counts = count(data, ranks_in(labels, data.census.heading, origin.from_text), trie)
    counts[is_impossible(trie, labels, origin)] = 0
    unrounded = {name: value for name, value in origin.parameters.items() if name != "decimals"}
    return replace(trie, counts=counts), replace(counted_in(data.census, origin), parameters=unrounded)


def counted_in(census: Census, origin: Origin) -> Origin:
    return replace(origin, **census_facts(census), estimated=False)


class MinedData:
    """The transactions that a result was counted in. Counts from any others would make wrong rules, so it checks."""

    def __init__(self, data: Data, trie: Trie, labels: np.ndarray, origin: Origin) -> None:
        census = data.census
        self._data = data
        self._labels = labels
        self._origin = origin
        self.ranks = ranks_in(labels, census.heading, origin.from_text)

        if not np.isclose(census.total_weight, origin.total_weight, rtol=_SAME_SUM, atol=0):
            theirs = counted_in(census, origin)
            raise _other_data(f"it has {theirs.describe()}, and the itemsets come from {origin.describe()}")
        if origin.estimated:
            return
        is_known = self.ranks >= 0
        found = np.bincount(self.ranks[is_known], census.sums.counts[is_known], len(labels))
        expected = tries.item_counts(trie, len(labels))
        differs = ~np.isnan(expected) & ~np.isclose(found, expected, rtol=_SAME_SUM, atol=0)
        if differs.any():
            item = np.argmax(differs)
            label = labels.tolist()[item]
            raise _other_data(f"{label!r} has a count of {number(found[item])} there, not {number(expected[item])}")

    def fill_counts(self, trie: Trie) -> Trie:
        """The trie with a count in place of each NaN."""
        is_missing = np.isnan(trie.counts)
        counts = trie.counts.copy()
        counts[is_missing] = count(self._data, self.ranks, trie, is_missing)
        counts[is_impossible(trie, self._labels, self._origin)] = 0
        return replace(trie, counts=counts)


def _other_data(evidence: str) -> ValueError:
    return ValueError(
        f"data= must be the transactions that were mined, with their weights, but {evidence}. To measure rules on "
        "other data, make them first and call recount."
    )
