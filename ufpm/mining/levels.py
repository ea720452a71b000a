"""U-Apriori's loop: join siblings into candidates, prune those with an infrequent subset, count the rest."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ufpm.core.best import best_of_each
from ufpm.core.goal import Found, Goal
from ufpm.core.limits import reaches
from ufpm.core.rows import runs
from ufpm.core.trie import Level, LevelIndex, Trie
from ufpm.mining.counting import count
from ufpm.mining.data import Data
from ufpm.mining.partitioning import Partitioning, grow
from ufpm.mining.ranking import FList
from ufpm.progress.events import Advanced, Learned, PlanChanged, StageStarted, WorkPlanned

CANDIDATES_PER_BATCH = 2**22
MAX_SUBSETS = 2**26  # a level holds the position of each subset of each candidate, and so many take 256 MB


def search_by_level(data: Data, flist: FList, goal: Goal, partitioning: Partitioning) -> Found:
    """Pattern growth, under `partitioning`, finds the pairs of sparse data, and takes over if a level would not fit."""
    data.session.emit(StageStarted("levels"))
    data.session.emit(Learned({"partition": "rows"}))  # candidates go to the rows, which never move
    levels = _Levels(data, flist, goal)
    while not levels.is_done():
        if levels.most_pairs_never_occur():
            pairs = grow(data, flist, replace(goal.candidates(), min_len=1, max_len=2), partitioning)
            data.session.emit(StageStarted("levels"))
            levels.add_pairs(pairs)
        elif levels.next_level_fits():
            levels.add_level()
        else:
            del levels  # to free their memory
            data.session.emit(PlanChanged("The next level would not fit in memory, so pattern growth takes over."))
            return grow(data, flist, goal, partitioning)
    return levels.result()


class _Batch(NamedTuple):
    """Itemsets of one length."""

    level: Level
    subsets: np.ndarray
    """A row for each item that may be left out, with the position of each itemset without it in the level above."""

    def take(self, kept: np.ndarray) -> "_Batch":
        return _Batch(self.level.take(kept), self.subsets.compress(kept, axis=1))

    @staticmethod
    def concatenate(batches: list["_Batch"]) -> "_Batch":
        columns = zip(*(batch.level for batch in batches), strict=True)
        level = Level(*(np.concatenate(pieces) for pieces in columns))
        return _Batch(level, np.hstack([batch.subsets for batch in batches]))


class _Levels:
    """The levels that have been counted so far, and the way to the next.

    Under `top_k_per_item`, each item has a ranking of its own, whose itemsets all start with that item, their *anchor*.
    A candidate is then pruned only by its subsets that keep the anchor, since the others compete in other rankings.

    Apart from an anchor, an itemset lists its items from the highest rank down. The items of `any_of` have the highest
    ranks, so an itemset that does not start with one of them can never gain one, and is not extended.
    """

    def __init__(self, data: Data, flist: FList, goal: Goal) -> None:
        self.data = data
        self.flist = flist
        self.goal = goal
        self.anchored = goal.top_k_per_item is not None
        self.cutoffs = np.zeros(flist.n_items if self.anchored else 1)  # each ranking's k-th best count so far
        self.levels: list[Level] = []
        # For the last level: each itemset's subsets and ranking, and whether it meets `any_of`.
        self.subsets = np.empty((0, 1), np.int32)
        self.rankings = np.zeros(1, np.int64)
        self.meets_any_of = np.zeros(1, bool)

        parents = np.zeros(flist.n_items, np.int32)
        singles = _Batch(Level(parents, np.arange(flist.n_items, dtype=np.int32), flist.counts), parents[np.newaxis])
        self._append(singles.take(self._may_be_among_best(singles.level)))

    def is_done(self) -> bool:
        return not len(self.levels[-1].items) or len(self.levels) == self.goal.max_len

    def most_pairs_never_occur(self) -> bool:
        """Whether pairs are next, and outnumber the data's entries. Never under top-k, whose cutoffs prune them."""
        return len(self.levels) == 1 and not self.goal.k and self._n_siblings().sum() > self.flist.sizes.sum()

    def next_level_fits(self) -> bool:
        length = len(self.levels) + 1
        if self.goal.top_k and length >= self.goal.min_len:
            return True  # only k itemsets are kept
        return int(self._n_siblings().sum()) * length <= MAX_SUBSETS

    def add_pairs(self, found: Found) -> None:
        trie = found.trie
        nodes = np.flatnonzero(found.mask() & (trie.lengths == 2))
        singles = trie.parents[nodes]
        pairs = Level(trie.items[singles], trie.items[nodes], trie.counts[nodes])  # a single's position is its rank
        subsets = LevelIndex(self.levels[0]).subsets(self.subsets, pairs.parents, pairs.items)
        self._append(_Batch(pairs, subsets))

    def add_level(self) -> None:
        index = LevelIndex(self.levels[-1])
        nothing = np.empty(0, np.int32)
        kept = [self._candidates(index, nothing, nothing)]
        for parents, siblings in self._joins():
            kept.append(self._frequent(self._candidates(index, parents, siblings)))
            if self.goal.k:
                so_far = _Batch.concatenate(kept)
                kept = [so_far.take(self._may_be_among_best(so_far.level))]
            self._check_size([batch.level for batch in kept])
        self._append(_Batch.concatenate(kept))

    def result(self) -> Found:
        trie, _ = Trie.from_levels(self.levels)
        if not self.anchored:
            return Found(trie, self.goal.admits(trie))
        # An itemset may have been found from several anchors. In the usual order of items it is one node.
        nodes = np.flatnonzero((trie.lengths >= self.goal.min_len) | (trie.lengths == 1))
        trie, _ = Trie.from_rows(*trie.members(nodes), trie.counts[nodes])
        admitted = Found(trie, self.goal.admits(trie)).mask()
        return Found(trie, admitted & ~np.isnan(trie.counts))

    def _append(self, batch: _Batch) -> None:
        level = batch.level
        self._check_size([level])
        self.rankings = self._rankings_of(level)
        self.meets_any_of = self._meets_any_of(level)
        self.levels.append(level)
        # A subset without the anchor, or without the item that meets `any_of`, may be frequent and yet not have been
        # kept. So such subsets must not prune, and are not recorded.
        n_fixed_items = int(self.anchored) + int(self.goal.any_of_from > 0)
        self.subsets = batch.subsets[:0] if len(self.levels) <= n_fixed_items else batch.subsets
        if len(self.levels) > 1:
            self.data.session.emit(Advanced(0, len(level.items)))

    def _rankings_of(self, level: Level) -> np.ndarray:
        return level.items if self.anchored and not self.levels else self.rankings[level.parents]

    def _meets_any_of(self, level: Level) -> np.ndarray:
        return self.meets_any_of[level.parents] | (level.items >= self.goal.any_of_from)

    def _first_siblings(self) -> np.ndarray:
        parents = self.levels[-1].parents
        return np.searchsorted(parents, parents)

    def _n_siblings(self) -> np.ndarray:
        """With how many siblings, from the first, each itemset of the last level is joined."""
        n_itemsets = len(self.levels[-1].items)
        if self.anchored and len(self.levels) == 1:
            return np.full(n_itemsets, n_itemsets)
        n_earlier = np.arange(n_itemsets) - self._first_siblings()
        return np.where(self.meets_any_of, n_earlier, 0)

    def _joins(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Batches of each itemset of the last level with each of those siblings, as positions."""
        level = self.levels[-1]
        first_siblings = self._first_siblings()
        n_siblings = self._n_siblings()
        batch_numbers = np.cumsum(n_siblings) // CANDIDATES_PER_BATCH
        batch_starts = np.flatnonzero(np.diff(batch_numbers)) + 1
        self.data.session.emit(WorkPlanned(len(level.items)))
        for batch in np.split(np.arange(len(level.items), dtype=np.int32), batch_starts):
            promising = reaches(level.counts, self.cutoffs[self.rankings])  # the cutoffs rise from batch to batch
            joined = batch[promising[batch]]
            parents = np.repeat(joined, n_siblings[joined])
            siblings = runs(first_siblings[joined], n_siblings[joined])
            if self.goal.k:
                useful = promising[siblings] & (siblings != parents)
                parents, siblings = parents[useful], siblings[useful]
            if len(parents):
                yield parents, siblings
            self.data.session.emit(Advanced(len(batch)))

    def _candidates(self, index: LevelIndex, parents: np.ndarray, siblings: np.ndarray) -> _Batch:
        """The joins whose subsets were all kept, and that hold no two items of an exclusive group."""
        last_items = self.levels[-1].items
        items = last_items[siblings]
        subsets = index.subsets(self.subsets, parents, items)
        # Any other two items of the join are together in the parent or in the sibling.
        allowed = ~self.goal.excludes(last_items[parents], items)
        joins = _Batch(Level(parents, items, np.zeros(len(parents))), subsets)
        return joins.take(allowed & (subsets.min(axis=0) >= 0))

    def _frequent(self, candidates: _Batch) -> _Batch:
        trie, _ = Trie.from_levels([*self.levels, candidates.level])
        is_candidate = trie.lengths > len(self.levels)
        counts = candidates.level.counts
        counts[:] = count(self.data, self.flist.ranks, trie, is_candidate, stage_name="levels")
        return candidates.take(reaches(counts, self.goal.threshold))

    def _may_be_among_best(self, level: Level) -> np.ndarray:
        """False for the itemsets of the next level that are not in the top k so far, and so have no superset there."""
        if not self.goal.k or len(self.levels) + 1 < self.goal.min_len or not len(level.items):
            return np.ones(len(level.items), bool)
        trie, nodes = Trie.from_levels([*self.levels, level])
        first_items = np.cumsum(trie.lengths == 1) - 1
        rankings = first_items if self.anchored else np.zeros(len(trie), np.int64)
        competes = (trie.lengths >= self.goal.min_len) & trie.below(trie.items >= self.goal.any_of_from)
        best, kth = best_of_each(rankings[competes], trie.counts[competes], self.goal.k)
        self.cutoffs[: len(kth)] = kth
        stays = ~competes
        stays[competes] = best
        return stays[nodes[-1]]

    def _check_size(self, next_level: list[Level]) -> None:
        sizes = [len(level.items) for level in self.levels]
        sizes.append(sum(len(piece.items) for piece in next_level))
        n_itemsets = sum(sizes[self.goal.min_len - 1 :])
        if self.goal.min_len == 1:
            n_itemsets -= self.goal.any_of_from  # the singles that are only waypoints
        self.goal.check_size(n_itemsets, sum(sizes))
