"""Aggregate: put the segments that tasks found in order, as one trie."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ufpm import _kernels
from ufpm.core.goal import Found, Goal
from ufpm.core.rows import offsets
from ufpm.core.trie import Trie
from ufpm.pool import Pool
from ufpm.stages.task import Segment

# The values of Role in kernels/search/segment.hpp.
ITEMSET = 1
PERFECT = 2

NODES_PER_THREAD = 2**16  # copying fewer takes less time than waking another thread


def aggregate(segments: list[Segment], n_nodes: float, goal: Goal, interleaved: bool, pool: Pool) -> Found:
    """The trie of all the segments, which has `n_nodes` once the perfect extensions are written out.

    The segments are `interleaved` if they come from several groups, whose items alternate in the F-list.
    """
    if interleaved:
        segments = [piece for segment in segments for piece in _by_first_item(segment)]
    segments.sort(key=lambda segment: segment.key)
    trie, roles = _concatenate(segments, pool)
    segments.clear()  # frees their memory before the trie is expanded

    if goal.kind != "all" or goal.k:
        return Found(trie, roles == ITEMSET, goal.kind)
    if roles.max(initial=0) == PERFECT:
        compact = trie
        trie = Trie.empty(int(n_nodes))
        _kernels.expand(compact.lengths, compact.items, compact.counts, roles, trie.lengths, trie.items, trie.counts)
    return Found(trie, goal.admits(trie))


def _by_first_item(segment: Segment) -> Iterator[Segment]:
    if len(segment.key) > 1:
        yield segment
        return
    starts = np.flatnonzero(segment.lengths == 1).tolist()
    for start, stop in pairwise([*starts, len(segment.items)]):
        key = (int(segment.items[start]),)
        yield Segment(key, *(column[start:stop] for column in segment.columns))


def _concatenate(segments: list[Segment], pool: Pool) -> tuple[Trie, np.ndarray]:
    """The segments end to end, as a trie and each node's role. Each thread copies a run of them."""
    starts = offsets([len(segment.items) for segment in segments])
    trie = Trie.empty(starts[-1])
    roles = np.empty(len(trie), np.uint8)

    def copy(run: tuple[int, int]) -> None:
        first, stop = run
        nodes = slice(starts[first], starts[stop])
        pieces_by_column = zip(*(segment.columns for segment in segments[first:stop]), strict=True)
        for column, pieces in zip((trie.lengths, trie.items, trie.counts, roles), pieces_by_column, strict=True):
            np.concatenate(pieces, out=column[nodes])

    n_runs = min(pool.n_threads, len(trie) // NODES_PER_THREAD + 1)
    firsts = np.searchsorted(starts, np.arange(n_runs) * len(trie) // n_runs)
    cuts = sorted({*firsts.tolist(), len(segments)})
    pool.map(copy, pairwise(cuts))
    return trie, roles
