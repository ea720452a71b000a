"""Which itemsets a search is to find."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ufpm.core import limits
from ufpm.core.rows import offsets
from ufpm.core.trie import Trie

ANY_COUNT = 1e-300  # the threshold of a top-k search that has no other


@dataclass(frozen=True)
class Goal:
    """The estimators' parameters of these names, with the threshold as a count."""

    threshold: float
    min_len: int = 1
    max_len: int | None = None
    kind: str = "all"
    top_k: int | None = None
    top_k_per_item: int | None = None
    max_itemsets: float = limits.MAX_ITEMSETS
    any_of_from: int = 0
    """A result holds an item of this rank or a later one. The F-list puts the labels of `any_of` last."""
    exclusive: tuple[tuple[int, ...], ...] = ()
    """Groups of ranks, of each of which an itemset holds at most one."""
    spelled_out: bool = False
    """Make every itemset a node of its segment, so that a segment can be written out by itself and need not be held."""

    @property
    def k(self) -> int | None:
        """The length of each ranking, in either kind of top-k search."""
        return self.top_k or self.top_k_per_item

    @property
    def whole_rows(self) -> bool:
        """Whether a search needs the rarer items of each row too, to tell which itemsets are closed or maximal."""
        return self.kind != "all"

    def least_item_count(self, counts: np.ndarray) -> float:
        """The count that an item needs to be in any result, given the counts of the items that `any_of` allows."""
        singles_compete = self.kind == "all" and self.min_len == 1
        if singles_compete and self.top_k and self.top_k <= len(counts):
            return max(self.threshold, np.partition(counts, -self.top_k)[-self.top_k])
        return self.threshold

    def candidates(self, threshold: float | None = None, kind: str = "all") -> "Goal":
        """The goal of a search whose results a later filter will thin out to this one's."""
        unranked = replace(self, top_k=None, top_k_per_item=None, max_itemsets=self.max_nodes)
        return replace(unranked, threshold=threshold or self.threshold, kind=kind)

    def admits(self, trie: Trie) -> np.ndarray | None:
        """A mask of the nodes that meet `min_len` and `any_of`, or None if all do."""
        if self.min_len == 1 and not self.any_of_from:
            return None
        admitted = trie.lengths >= self.min_len
        if self.any_of_from:
            # An itemset's first item has its highest rank, and each first item heads a run of nodes.
            firsts = np.flatnonzero(trie.lengths == 1)
            admitted &= np.repeat(trie.items[firsts] >= self.any_of_from, np.diff(firsts, append=len(trie)))
        return admitted

    def excludes(self, items: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Whether each item is in an exclusive group with its counterpart."""
        if not self.exclusive:
            return np.zeros(len(items), bool)
        from scipy import sparse

        ranks = np.concatenate(self.exclusive).astype(np.int32)
        indptr = offsets([len(group) for group in self.exclusive])
        n_items = max(ranks.max(initial=0), items.max(initial=0), others.max(initial=0)) + 1
        members = sparse.csc_array((np.ones(len(ranks), bool), ranks, indptr), (n_items, len(self.exclusive))).tocsr()
        shared_groups = members[items] * members[others]
        return np.diff(shared_groups.indptr) > 0

    def searchable(self, precise: bool) -> "Goal":
        """As much of the goal as a search can prune by. The rest is left to `selection.choose`."""
        if self.kind == "all":
            return replace(self, max_itemsets=self.max_nodes) if self.k else self
        if not precise:
            return self.candidates()
        return self.candidates(kind=self.kind) if self.k else self

    @property
    def max_nodes(self) -> float:
        """The limit on all that a search holds, including what is only on the way to results."""
        return min(max(self.max_itemsets, limits.MAX_ITEMSETS), limits.MAX_NODES)

    def check_size(self, n_itemsets: float, n_nodes: float = 0) -> None:
        if n_itemsets > self.max_itemsets:
            raise _too_many(self.max_itemsets)
        if n_nodes > self.max_nodes and not self.spelled_out:
            raise _too_many(self.max_nodes)


def _too_many(limit: float) -> limits.TooManyItemsetsError:
    return limits.TooManyItemsetsError(
        f"The search reached over {limit:,.0f} itemsets, which is past max_itemsets. Raise min_support or min_count, "
        'set max_len, ask for fewer with top_k, or raise max_itemsets if memory allows. On precise data, kind="closed" '
        'or "maximal" also helps.'
    )


class Found(NamedTuple):
    """The itemsets that a search reached."""

    trie: Trie
    chosen: np.ndarray | None
    """A mask of those that are results, or None for all."""
    kind: str = "all"

    def mask(self) -> np.ndarray:
        return np.ones(len(self.trie), bool) if self.chosen is None else self.chosen
