"""Partition by rows over time: a stream's batches are the portions, and their summaries are kept between updates."""

from dataclasses import dataclass, replace

import numpy as np

from ufpm.core.goal import Found, Goal
from ufpm.core.limits import reaches
from ufpm.core.trie import Trie
from ufpm.mining.by_rows import frequent_part
from ufpm.mining.data import Data
from ufpm.mining.partitioning import Find
from ufpm.mining.ranking import FList
from ufpm.mining.row_plan import BETWEEN_UPDATES, slack_for, typical_term
from ufpm.mining.stream.window import Batch, Window
from ufpm.progress.events import Learned, PlanChanged, StageStarted
from ufpm.stages.match import count_nodes
from ufpm.stages.merge import Merged, Summary, merge_summaries, unite
from ufpm.stages.summarise import Summariser, tree_of

TOP_K_MARGIN = 0.9  # the k-th support seldom falls further than this from one update to the next
# Merging needs the summaries' thresholds to add up to less than the window's. Past this share, the highest are remade.
FULLEST = 0.99


@dataclass(frozen=True)
class Summaries:
    """The F-list changes from one update to the next, so summaries have an order of their own, which only grows."""

    ranks: np.ndarray
    """For each of the window's labels."""
    by_batch: tuple[Summary | None, ...] = ()
    """With the counts that each batch had before it faded. None for a batch that has no summary yet."""
    n_failures: int = 0
    """How many updates in a row failed to use summaries. Each failure doubles the wait until the next try."""
    updates_to_skip: int = 0

    @staticmethod
    def none() -> "Summaries":
        return Summaries(np.empty(0, np.int32))

    def following(self, window: Window) -> "Summaries":
        """The summaries after the window has gained a batch, and perhaps lost some. New items rank last."""
        assert window.heading is not None
        counts = np.zeros(len(window.heading.labels))
        for count in window.batches[-1].counts:
            counts[count.present] += count.sums.counts
        n_known = len(self.ranks)
        new_ranks = n_known + np.argsort(np.argsort(-counts[n_known:], kind="stable"))
        return replace(
            self,
            ranks=np.append(self.ranks, new_ranks).astype(np.int32),
            by_batch=(*self.by_batch, None)[-len(window.batches) :],
            updates_to_skip=max(self.updates_to_skip - 1, 0),
        )

    def discarded(self) -> "Summaries":
        """With none made, for a miner whose new parameters the old ones do not serve."""
        return Summaries(self.ranks, (None,) * len(self.by_batch))

    def with_labels(self, kept: np.ndarray) -> "Summaries":
        """For a window whose labels are those that were at these positions. The items keep their order."""
        kept_ranks = np.zeros(len(self.ranks), bool)
        kept_ranks[self.ranks[kept]] = True
        new_ranks = np.where(kept_ranks, np.cumsum(kept_ranks) - 1, -1).astype(np.int32)
        by_batch = tuple(
            None if summary is None else summary._replace(trie=_renumbered(summary.trie, new_ranks))
            for summary in self.by_batch
        )
        return replace(self, ranks=new_ranks[self.ranks[kept]], by_batch=by_batch)


class Update:
    """Finds a window's itemsets from the summaries of its batches. Afterwards `summaries` has all that it learned."""

    def __init__(self, window: Window, summaries: Summaries, max_len: int | None, kth_support: float | None) -> None:
        self.summaries = summaries
        self._window = window
        self._max_len = max_len
        self._kth_support = kth_support

    def find(self, data: Data, flist: FList, goal: Goal, search_window: Find) -> Found:
        found = self._from_summaries(data, flist, goal)
        return search_window(data, flist, goal) if found is None else found

    def _from_summaries(self, data: Data, flist: FList, goal: Goal) -> Found | None:
        """None where a search of the whole window is cheaper, or has to take over."""
        threshold = goal.threshold
        if goal.top_k and goal.kind == "all" and self._kth_support:
            threshold = max(threshold, TOP_K_MARGIN * self._kth_support * data.census.total_weight)
        if not flist.n_items or self.summaries.updates_to_skip:
            return None
        mean_weight = np.mean([batch.weight for batch in self._window.batches])
        mean_share = threshold * mean_weight / data.census.total_weight
        n_terms = mean_share / typical_term(data, self._row_weight())
        n_entries = flist.sizes.sum() / len(self._window.batches)
        if n_terms < BETWEEN_UPDATES.least_terms or n_entries < BETWEEN_UPDATES.least_entries:
            return None

        trie = self._count_all_frequent(data, threshold, slack_for(n_terms))
        if trie is None:
            n_failures = self.summaries.n_failures + 1
            self.summaries = replace(self.summaries, n_failures=n_failures, updates_to_skip=2**n_failures)
            data.session.emit(PlanChanged("The batches find far more alone than together, so the window is mined."))
            return None
        data.session.emit(StageStarted("aggregate"))
        found = frequent_part(self._in_flist_order(trie, flist, goal), replace(goal, threshold=threshold))
        if threshold > goal.threshold and not _has_top_k(found, threshold, goal.top_k or 0):
            return None
        data.session.emit(Learned({"partition": "rows"}))
        return found

    def _row_weight(self) -> float:
        """The mean weight of a row before it fades."""
        batches = self._window.batches
        return sum(batch.weight for batch in batches) / sum(batch.rows.n_rows for batch in batches)

    def _count_all_frequent(self, data: Data, threshold: float, slack: float) -> Trie | None:
        data.session.emit(StageStarted("summarise"))
        summaries = self._complete(data, threshold, slack)
        if summaries is None:
            return None
        data.session.emit(StageStarted("merge"))
        faded = [summary.scaled(fading) for summary, fading in zip(summaries, self._window.fadings, strict=True)]
        merged = merge_summaries(faded, threshold)
        if merged is None:
            return None
        data.session.emit(StageStarted("recount"))
        summaries = self._recount(data, merged, summaries)
        self.summaries = replace(self.summaries, by_batch=tuple(summaries), n_failures=0)
        return merged.trie.subtrie(reaches(merged.trie.counts, threshold)).trie

    def _complete(self, data: Data, threshold: float, slack: float) -> list[Summary] | None:
        """A summary of each batch. An old one is used again unless the thresholds of all add up to too much."""
        window = self._window
        shares = [slack * threshold * batch.weight / data.census.total_weight for batch in window.batches]
        kept = self.summaries.by_batch
        thresholds = [share if own is None else own.threshold for own, share in zip(kept, shares, strict=True)]
        is_crowded = np.dot(thresholds, window.fadings) > FULLEST * threshold
        summaries = []
        for batch, share, summary in zip(window.batches, shares, kept, strict=True):
            if summary is None or (is_crowded and summary.threshold > share):
                summary = self._summarise(data, batch, share, room=threshold * (1 - slack))
            if summary is None:
                return None
            summaries.append(summary)
        return summaries

    def _summarise(self, data: Data, batch: Batch, share: float, room: float) -> Summary | None:
        """An item that is rare in the window today may not be tomorrow, so a summary has all the batch's items."""
        pool = data.session.engine.pool
        ranks = self.summaries.ranks
        summariser = Summariser(
            n_items=len(ranks),
            goal=Goal(share, max_len=self._max_len),
            precise=data.precise,
            room=room,
            itemsets_per_entry=BETWEEN_UPDATES.itemsets_per_entry,
            least_max_itemsets=BETWEEN_UPDATES.least_max_itemsets,
        )
        trees = pool.map(lambda run: tree_of([run.rows.rounded(data.decimals)], ranks, len(ranks)), batch.runs)
        return summariser.summarise(trees, len(batch.rows.items), share, pool.n_threads)

    def _recount(self, data: Data, merged: Merged, summaries: list[Summary]) -> list[Summary]:
        """Make the merged counts exact. The summaries that are returned remember what was counted for them."""

        def recount(number: int) -> tuple[np.ndarray, Summary]:
            nodes = merged.unreported[number]
            rows = self._window.batches[number].rows.rounded(data.decimals)
            counted = count_nodes(merged.trie, nodes, [rows], self.summaries.ranks)
            summary = summaries[number]
            with_counted, _ = unite([summary.trie, _only(merged.trie, nodes, counted)])
            return counted, summary._replace(trie=with_counted)

        lacking = [number for number, nodes in enumerate(merged.unreported) if len(nodes)]
        completed = list(summaries)
        for number, (counted, summary) in zip(lacking, data.session.engine.pool.map(recount, lacking), strict=True):
            merged.trie.counts[merged.unreported[number]] += counted * self._window.fadings[number]
            completed[number] = summary
        return completed

    def _in_flist_order(self, trie: Trie, flist: FList, goal: Goal) -> Trie:
        """The trie as a search would have given it, without what the F-list and the exclusive groups rule out."""
        flist_ranks = np.empty_like(flist.ranks)
        flist_ranks[self.summaries.ranks] = flist.ranks
        trie = _renumbered(trie, flist_ranks)
        for group in goal.exclusive:
            in_group = np.isin(trie.items, group)
            follows_one = np.append(trie.below(in_group), False)[trie.parents]  # the last cell is the root's
            trie = trie.take(~trie.below(in_group & follows_one))
        return Trie.from_rows(*trie.members(np.arange(len(trie))), trie.counts)[0]


def _has_top_k(found: Found, threshold: float, k: int) -> bool:
    """Whether k itemsets lie so clearly above a guessed threshold that nothing below it could tie with them."""
    return int(np.count_nonzero(~reaches(threshold, found.trie.counts[found.mask()]))) >= k


def _renumbered(trie: Trie, new_items: np.ndarray) -> Trie:
    """With new numbers for the items, and without the itemsets that hold one numbered -1."""
    trie = Trie(trie.lengths, new_items[trie.items], trie.counts)
    return trie.take(~trie.below(trie.items < 0))


def _only(trie: Trie, nodes: np.ndarray, counts: np.ndarray) -> Trie:
    """The trie of just these nodes and counts. The nodes on the way to them count 0."""
    part = trie.subtrie(trie.mask_of(nodes))
    part.trie.counts[:] = 0
    part.trie.counts[part.wanted] = counts
    return part.trie
