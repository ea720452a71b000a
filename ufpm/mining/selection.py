"""Aggregate: put the tasks' results in order, and choose among them."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ufpm import _kernels
from ufpm.core.best import best_of_each
from ufpm.core.goal import Found, Goal
from ufpm.core.limits import reaches
from ufpm.core.rows import offsets
from ufpm.core.trie import Trie
from ufpm.pool import Pool
from ufpm.stages.task import Segment

ITEMSET, PERFECT = 1, 2  # of Role in kernels/found.hpp
NODES_PER_BATCH = 2**16


def assemble(segments: list[Segment], n_nodes: float, goal: Goal, interleaved: bool, pool: Pool) -> Found:
    """The trie of all the segments, which stand for `n_nodes` in all. Several groups' items are `interleaved`."""
    if interleaved:
        segments = [piece for segment in segments for piece in _by_first_item(segment)]
    segments.sort(key=lambda segment: segment.key)
    starts = offsets([len(segment.items) for segment in segments])
    trie, roles = Trie.empty(starts[-1]), np.empty(starts[-1], np.uint8)

    def copy(run: tuple[int, int]) -> None:
        parts = zip(*(segment[1:] for segment in segments[run[0] : run[1]]), strict=True)
        for column, part in zip((trie.lengths, trie.items, trie.counts, roles), parts, strict=True):
            np.concatenate(part, out=column[starts[run[0]] : starts[run[1]]])

    n_runs = min(pool.n_threads, len(trie) // NODES_PER_BATCH + 1)
    cuts = np.searchsorted(starts, np.arange(n_runs) * len(trie) // n_runs)
    pool.map(copy, pairwise(sorted({*cuts.tolist(), len(segments)})))
    segments.clear()

    if goal.kind != "all" or goal.k:
        return Found(trie, roles == ITEMSET, goal.kind)
    if roles.max(initial=0) == PERFECT:
        compact, trie = trie, Trie.empty(int(n_nodes))
        _kernels.expand(compact.lengths, compact.items, compact.counts, roles, trie.lengths, trie.items, trie.counts)
    return Found(trie, None if goal.min_len == 1 else trie.lengths >= goal.min_len)


def _by_first_item(segment: Segment) -> Iterator[Segment]:
    if len(segment.key) > 1:
        yield segment
        return
    starts = np.flatnonzero(segment.lengths == 1)
    for item, (start, stop) in zip(segment.items[starts].tolist(), pairwise([*starts.tolist(), None]), strict=True):
        yield Segment((item,), *(column[start:stop] for column in segment[1:]))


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
