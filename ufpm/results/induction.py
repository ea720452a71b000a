"""Splits itemsets into antecedents and consequents, a whole batch at each step."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ufpm.core.limits import reaches
from ufpm.core.rows import runs
from ufpm.core.trie import LevelIndex, Trie

SPLITS_PER_BATCH = 2**21

_MISSING = (
    "Rules need the count of every subset, and this fit left some out. Mine with kind='all' and min_len=1, without "
    "top_k_per_item, and filter afterwards, as in itemsets[itemsets.length >= 3].rules(). A filter keeps the counts "
    "until it is saved."
)


class _Level(NamedTuple):
    nodes: np.ndarray
    counts: np.ndarray
    items: np.ndarray  # row j has each itemset's j-th item
    subsets: np.ndarray  # and the position, in the level above, of the itemset without it
    finder: LevelIndex


class Lattice:
    """The itemsets of a trie by length, each linked to its subsets. Within it an itemset is a position in its level."""

    def __init__(self, trie: Trie, itemsets: np.ndarray) -> None:
        self._wanted = np.zeros(len(trie), bool)
        self._wanted[itemsets] = True
        # A subset is neither longer nor rarer than its superset.
        too_rare = trie.counts < trie.counts[itemsets].min(initial=np.inf) * (1 - 1e-9)
        needed = ~too_rare & (trie.lengths <= trie.lengths[itemsets].max(initial=0))
        kept = np.flatnonzero(trie.with_ancestors(needed))
        trie = trie.take(kept)
        self._levels: dict[int, _Level] = {}
        items = np.empty((0, 1), np.int32)
        for length, (nodes, subsets, finder) in enumerate(trie.subsets(), 1):
            items = np.vstack([items[:, subsets[-1]], trie.items[nodes]])
            self._levels[length] = _Level(kept[nodes], trie.counts[nodes], items, subsets, finder)

    def rules(self, min_confidence: float, allowed: np.ndarray | None, redundant: bool) -> Iterator[np.ndarray]:
        """Batches of rules as three rows of trie nodes: the whole, the antecedent and the consequent."""
        for length, level in self._levels.items():
            wholes = np.flatnonzero(self._wanted[level.nodes])
            size = max(SPLITS_PER_BATCH >> length, 64)
            for first in range(0, len(wholes), size):
                yield from self._split(length, wholes[first : first + size], min_confidence, allowed, redundant)

    def _split(
        self, length: int, whole: np.ndarray, min_confidence: float, allowed: np.ndarray | None, redundant: bool
    ) -> Iterator[np.ndarray]:
        """Move items to the consequent one at a time. Confidence only falls, so a rule that fails ends its line."""
        left, right, start = whole, np.zeros_like(whole), np.zeros_like(whole)
        for n_left in range(length - 1, 0, -1):
            rule, start = _choices(start, n_left + 1)
            item = self._levels[n_left + 1].items[start, left[rule]]
            if allowed is not None:
                rule, start, item = (column[allowed[item]] for column in (rule, start, item))
            whole, left = whole[rule], self._levels[n_left + 1].subsets[start, left[rule]]
            confidence = self._counts(length, whole) / self._counts(n_left, left)
            holds = reaches(confidence, min_confidence)
            rule, start, item, whole, left = (column[holds] for column in (rule, start, item, whole, left))
            if not len(rule):
                return
            right = self._levels[length - n_left].finder.find(right[rule], item)
            self._counts(length - n_left, right)
            kept = slice(None) if redundant else ~self._redundant(length, whole, n_left, left, confidence[holds])
            sides = [(length, whole), (n_left, left), (length - n_left, right)]
            yield np.array([self._levels[n].nodes[places[kept]] for n, places in sides], np.int32)

    def _redundant(
        self, length: int, whole: np.ndarray, n_left: int, left: np.ndarray, confidence: np.ndarray
    ) -> np.ndarray:
        """Whether any part of the antecedent is at least as confident of the same consequent."""
        redundant = np.zeros(len(whole), bool)
        rule, start = np.arange(len(whole)), np.zeros_like(whole)
        for n_dropped in range(n_left - 1):
            wholes, lefts = self._levels[length - n_dropped], self._levels[n_left - n_dropped]
            chosen, start = _choices(start, n_left - n_dropped)
            rule, whole, left = rule[chosen], whole[chosen], left[chosen]
            place_in_whole = (wholes.items[:, whole] == lefts.items[start, left]).argmax(axis=0)
            whole, left = wholes.subsets[place_in_whole, whole], lefts.subsets[start, left]
            general = self._counts(length - n_dropped - 1, whole) / self._counts(n_left - n_dropped - 1, left)
            redundant[rule[reaches(general, confidence[rule])]] = True
            undecided = ~redundant[rule]
            rule, start, whole, left = (column[undecided] for column in (rule, start, whole, left))
        return redundant

    def _counts(self, length: int, places: np.ndarray) -> np.ndarray:
        if (places < 0).any() or np.isnan(counts := self._levels[length].counts[places]).any():
            raise ValueError(_MISSING)
        return counts


def _choices(start: np.ndarray, n_items: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row with each position from its `start` on, so that no set of items is taken out twice."""
    return np.repeat(np.arange(len(start)), n_items - start), runs(start, n_items - start)
