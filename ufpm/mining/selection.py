"""Choosing the results among the itemsets that a search reached: the closed or maximal ones, and the top k."""

from itertools import pairwise

import numpy as np

from ufpm.core.best import best_of_each
from ufpm.core.goal import Found, Goal
from ufpm.core.limits import reaches
from ufpm.core.trie import Trie

NODES_PER_BATCH = 2**16


def choose(found: Found, goal: Goal) -> Found:
    """Apply what of the goal's kind and top k the search could not."""
    if found.kind != goal.kind:
        found = Found(found.trie, found.mask() & ~_subsumed(found, goal.kind), goal.kind)
    if goal.k:
        best = _top_nodes(found, goal.k, per_item=goal.top_k is None)
        chosen = np.zeros(len(found.trie), bool)
        chosen[best] = True
        found = found._replace(chosen=chosen)
    goal.check_size(len(found.trie) if found.chosen is None else int(np.count_nonzero(found.chosen)))
    return found


def _top_nodes(found: Found, k: int, per_item: bool) -> np.ndarray:
    """Goes through the nodes in batches, and keeps only those that may still be among a ranking's best."""
    trie = found.trie
    candidates = np.flatnonzero(found.mask())
    cutoffs = np.zeros(trie.items.max(initial=0) + 1)
    kept = np.empty(0, np.int32)  # a node for each time that it is in a ranking
    rankings = np.empty(0, np.int32)
    best = np.empty(0, bool)
    while len(candidates):
        batch, candidates = np.split(candidates, [max(NODES_PER_BATCH, len(kept))])
        nodes, their_rankings = _entries(trie, batch, per_item)
        better = trie.counts[nodes] > cutoffs[their_rankings]
        kept = np.append(kept, nodes[better])
        rankings = np.append(rankings, their_rankings[better])

        best, kth = best_of_each(rankings, trie.counts[kept], k)
        cutoffs[: len(kth)] = kth
        close = reaches(trie.counts[kept], cutoffs[rankings])
        kept, rankings, best = kept[close], rankings[close], best[close]
    return kept[best]


def _entries(trie: Trie, nodes: np.ndarray, per_item: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each node with each ranking that it competes in: those of its items, or the only one."""
    if not per_item:
        return nodes, np.zeros(len(nodes), np.int32)
    indptr, items = trie.members(nodes)
    return np.repeat(nodes, np.diff(indptr)), items


def _subsumed(found: Found, kind: str) -> np.ndarray:
    """Whether each itemset has a chosen superset, of the same count if `kind` is closed.

    If it has any, it has one with just one item more, so only those are looked at.
    """
    chosen = found.mask()
    counts = found.trie.counts
    subsumed = np.zeros(len(chosen), bool)
    for (shorter, _), (nodes, subsets) in pairwise(found.trie.subsets()):
        for places in subsets:
            has_subset = chosen[nodes] & (places >= 0)
            larger = nodes[has_subset]
            subset_places = places[has_subset]
            smaller = shorter[subset_places]
            if kind == "closed":
                same_count = reaches(counts[larger], counts[smaller])
                smaller = smaller[same_count]
            subsumed[smaller] = True
    return subsumed
