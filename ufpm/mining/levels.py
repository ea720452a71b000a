"""U-Apriori's loop: join siblings into candidates, prune those with an infrequent subset, count the rest."""

from collections.abc import Iterator

import numpy as np

from ufpm.core import limits
from ufpm.core.best import best_of_each
from ufpm.core.goal import Found, Goal
from ufpm.core.rows import runs
from ufpm.core.trie import Level, LevelIndex, Trie
from ufpm.mining.counting import count
from ufpm.mining.data import Data
from ufpm.mining.ranking import FList
from ufpm.progress.events import Advanced, Learned, StageStarted, WorkPlanned

CANDIDATES_PER_BATCH = 2**22


def search_by_level(data: Data, flist: FList, goal: Goal) -> Found:
    data.session.emit(StageStarted("levels"))
    data.session.emit(Learned({"partition": "rows"}))  # candidates go to the rows, which never move
    search = _Search(data, flist, goal)
    while len(search.levels[-1].items) and len(search.levels) != goal.max_len:
        search.add_level()
    return search.result()


class _Search:
    """For `top_k_per_item`, each item anchors a search of its own, as the first of all its itemsets: only the
    subsets that keep the anchor are sure to be among its best.
    """

    def __init__(self, data: Data, flist: FList, goal: Goal) -> None:
        self.data = data
        self.flist = flist
        self.goal = goal
        self.anchored = goal.top_k_per_item is not None
        self.levels: list[Level] = []
        n_items = flist.n_items
        self.bars = np.zeros(n_items if self.anchored else 1)  # the k-th best count so far, of each owner
        singles = Level(np.zeros(n_items, np.int32), np.arange(n_items, dtype=np.int32), flist.counts)
        self.levels.append(singles.take(self._among_best(singles)))
        n_items = len(self.levels[0].items)
        self.subsets = np.zeros((0 if self.anchored else 1, n_items), np.int32)
        self.owners = np.arange(n_items) if self.anchored else np.zeros(n_items, np.int64)
        self._check_size(0)

    def add_level(self) -> None:
        above, index = self.levels[-1], LevelIndex(self.levels[-1])
        kept = [(above.take(np.empty(0, np.intp)), np.empty((len(self.subsets) + 1, 0), np.int32))]
        for parents, siblings in self._pairs():
            subsets = index.subsets(self.subsets, parents, above.items[siblings])
            survives = subsets.min(axis=0) >= 0
            candidates = Level(parents, above.items[siblings], np.zeros(len(parents))).take(survives)
            trie, _ = Trie.from_levels([*self.levels, candidates])
            is_candidate = trie.lengths > len(self.levels)
            candidates.counts[:] = count(self.data, self.flist.ranks, trie, is_candidate, stage_name="levels")
            frequent = limits.reaches(candidates.counts, self.goal.threshold)
            kept.append((candidates.take(frequent), subsets.compress(survives, axis=1).compress(frequent, axis=1)))
            if self.goal.k:
                level, subsets = _joined(kept)
                best = self._among_best(level)
                kept = [(level.take(best), subsets[:, best])]
            self._check_size(sum(len(level.items) for level, _ in kept))
        level, self.subsets = _joined(kept)
        self.levels.append(level)
        self.data.session.emit(Advanced(0, len(level.items)))
        self.owners = self.owners[level.parents]

    def result(self) -> Found:
        trie, _ = Trie.from_levels(self.levels)
        chosen = trie.lengths >= self.goal.min_len
        if not self.anchored:
            return Found(trie, None if self.goal.min_len == 1 else chosen)
        nodes = np.flatnonzero(chosen | (trie.lengths == 1))
        trie, _ = Trie.from_rows(*trie.members(nodes), trie.counts[nodes])
        return Found(trie, (trie.lengths >= self.goal.min_len) & ~np.isnan(trie.counts))

    def _pairs(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Batches of each itemset of the last level with each earlier sibling, as positions."""
        level = self.levels[-1]
        own = np.arange(len(level.items), dtype=np.int32)
        first = np.searchsorted(level.parents, level.parents)
        n_siblings = np.full(len(own), len(own)) if self.anchored and len(self.levels) == 1 else own - first
        ends = np.cumsum(n_siblings)
        if ends[-1] > limits.MAX_CANDIDATES and not self.goal.top_k:
            raise limits.TooManyItemsetsError(
                f"U-Apriori would count {ends[-1]:,} candidates of length {len(self.levels) + 1}, and the limit is "
                f"{limits.MAX_CANDIDATES:,} whatever max_itemsets is. Use UFGrowth, or raise min_support or min_count."
            )
        self.data.session.emit(WorkPlanned(len(own)))
        for batch in np.split(own, np.flatnonzero(np.diff(ends // CANDIDATES_PER_BATCH)) + 1):
            promising = limits.reaches(level.counts, self.bars[self.owners]) if self.goal.k else None
            joined = batch if promising is None else batch[promising[batch]]
            parents, siblings = np.repeat(joined, n_siblings[joined]), runs(first[joined], n_siblings[joined])
            if promising is not None:
                useful = promising[siblings] & (siblings != parents)
                parents, siblings = parents[useful], siblings[useful]
            if len(parents):
                yield parents, siblings
            self.data.session.emit(Advanced(len(batch)))

    def _among_best(self, level: Level) -> np.ndarray:
        """Which itemsets of the next level are in the top k so far. The others have no superset there either."""
        if not self.goal.k or len(self.levels) + 1 < self.goal.min_len or not len(level.items):
            return np.ones(len(level.items), bool)
        trie, nodes = Trie.from_levels([*self.levels, level])
        owners = np.cumsum(trie.lengths == 1) - 1 if self.anchored else np.zeros(len(trie), np.int64)
        best = trie.lengths >= self.goal.min_len
        best[best], bars = best_of_each(owners[best], trie.counts[best], self.goal.k)
        self.bars[: len(bars)] = bars
        return best[nodes[-1]]

    def _check_size(self, n_new: int) -> None:
        sizes = [*(len(level.items) for level in self.levels), n_new]
        n_itemsets = sum(sizes[self.goal.min_len - 1 :])
        self.goal.check_size(n_itemsets, sum(sizes))


def _joined(batches: list[tuple[Level, np.ndarray]]) -> tuple[Level, np.ndarray]:
    levels, subsets = zip(*batches, strict=True)
    return Level(*map(np.concatenate, zip(*levels, strict=True))), np.hstack(subsets)
