"""Select: choose among the itemsets that a search reached."""

import numpy as np

from ufpm.core.best import best_of_each
from ufpm.core.goal import Found, Goal
from ufpm.core.limits import reaches

NODES_PER_BATCH = 2**16


def choose(found: Found, goal: Goal) -> Found:
    """Apply what of the goal's kind and top k the search could not."""
    if found.kind != goal.kind:
        found = Found(found.trie, found.mask() & ~_subsumed(found, goal.kind), goal.kind)
    if goal.k:
        chosen = np.zeros(len(found.trie), bool)
        chosen[_top_nodes(found, goal.k, per_item=goal.top_k is None)] = True
        found = found._replace(chosen=chosen)
    goal.check_size(len(found.trie) if found.chosen is None else int(np.count_nonzero(found.chosen)))
    return found


def _top_nodes(found: Found, k: int, per_item: bool) -> np.ndarray:
    """Goes through the nodes in batches, and keeps only those that may still be among an owner's best."""
    trie, candidates = found.trie, np.flatnonzero(found.mask())
    kept = owners = np.empty(0, np.int32)
    best, bars = np.empty(0, bool), np.zeros(trie.items.max(initial=0) + 1)
    while len(candidates):
        nodes, candidates = np.split(candidates, [max(NODES_PER_BATCH, len(kept))])
        indptr, items = trie.members(nodes) if per_item else (np.arange(len(nodes) + 1), np.zeros(len(nodes), np.int32))
        nodes = np.repeat(nodes, np.diff(indptr))
        better = trie.counts[nodes] > bars[items]
        kept, owners = np.append(kept, nodes[better]), np.append(owners, items[better])
        best, kth = best_of_each(owners, trie.counts[kept], k)
        bars[: len(kth)] = kth
        close = reaches(trie.counts[kept], bars[owners])
        kept, owners, best = kept[close], owners[close], best[close]
    return kept[best]


def _subsumed(found: Found, kind: str) -> np.ndarray:
    """Whether each itemset has a chosen superset, of the same count if `kind` is closed. One item more suffices."""
    chosen, counts = found.mask(), found.trie.counts
    subsumed = np.zeros(len(chosen), bool)
    above = np.empty(0, np.intp)
    for nodes, subsets, _ in found.trie.subsets():
        for places in subsets if len(above) else ():
            supersets = chosen[nodes] & (places >= 0)
            smaller = above[places[supersets]]
            subsumed[smaller[reaches(counts[nodes[supersets]], counts[smaller])] if kind == "closed" else smaller] = (
                True
            )
        above = nodes
    return subsumed
