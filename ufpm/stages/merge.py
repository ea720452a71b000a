"""Merge, under partition by rows: what the portions found becomes the itemsets that may be frequent in the whole."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from ufpm import _kernels
from ufpm.backends.protocol import Block
from ufpm.core.limits import TOLERANCE, reaches
from ufpm.core.rows import offsets
from ufpm.core.trie import Trie
from ufpm.pool import Pool
from ufpm.stages.receipts import FOR_DRIVER
from ufpm.stages.source import Order


class Summary(NamedTuple):
    """Exact counts in one portion of the rows. Any itemset that it lacks counts less than `threshold` there."""

    trie: Trie
    threshold: float

    def scaled(self, factor: float) -> "Summary":
        """The summary of the same rows, with their weights multiplied."""
        if factor == 1:
            return self
        return Summary(replace(self.trie, counts=self.trie.counts * factor), self.threshold * factor)


class Merged(NamedTuple):
    trie: Trie
    """The itemsets that may be frequent, each with the sum of the counts that were reported."""
    unreported: list[np.ndarray]
    """For each summary, the nodes whose counts it did not give."""


def unite(tries: Sequence[Trie]) -> tuple[Trie, list[np.ndarray]]:
    """The union of the tries, with their counts added up; and for each trie, where its nodes lie in that."""
    joined = Trie.concatenate(tries)
    starts = offsets([len(trie) for trie in tries])
    lengths, items, places = _kernels.unite(joined.lengths, joined.items, starts)
    counts = np.bincount(places, joined.counts, len(items)).astype(float, copy=False)
    return Trie(lengths, items, counts), [places[start:stop] for start, stop in pairwise(starts.tolist())]


def merge_summaries(summaries: Sequence[Summary], threshold: float) -> Merged | None:
    """None if the summaries' thresholds add up to so much that a frequent itemset could be in none of them."""
    all_thresholds = sum(summary.threshold for summary in summaries)
    if reaches(all_thresholds, threshold):
        return None
    union, places = unite([summary.trie for summary in summaries])
    most_unreported = np.full(len(union), all_thresholds)
    for summary, reported in zip(summaries, places, strict=True):
        most_unreported[reported] -= summary.threshold
    # The tolerance is applied twice, here and in `reaches`, since the subtractions have rounded too.
    upper_bounds = union.counts + np.maximum(most_unreported, 0)
    possible = union.with_ancestors(reaches(upper_bounds, threshold * (1 - TOLERANCE)))

    possible_nodes = np.flatnonzero(possible)
    unreported = []
    for reported in places:
        is_lacking = possible.copy()
        is_lacking[reported] = False
        unreported.append(np.flatnonzero(is_lacking[possible_nodes]))
    return Merged(union.take(possible), unreported)


class Portion(NamedTuple):
    """Blocks that were mined as one, and their summary, or None if their search found too many itemsets."""

    blocks: list[Order]
    summary: Summary | None


class MergedPart(NamedTuple):
    trie: Trie
    unreported: dict[Order, np.ndarray]
    """For each block that left some unreported: those nodes."""


@dataclass(frozen=True)
class Merge:
    """Each part has the itemsets of a run of first items. It gives a `MergedPart`, or None if rows cannot work."""

    name = "merge"
    threshold: float

    def __call__(self, blocks: list[Block], pool: Pool) -> list[Block]:
        parts = {part: [block.value for block in own] for part, own in groupby(blocks, lambda block: block.part)}
        merged = pool.map(self._merge, parts.values())
        return [Block(FOR_DRIVER, (part,), value) for part, value in zip(parts, merged, strict=True)]

    def _merge(self, portions: list[Portion]) -> MergedPart | None:
        summaries = [portion.summary for portion in portions if portion.summary is not None]
        merged = merge_summaries(summaries, self.threshold) if len(summaries) == len(portions) else None
        if merged is None:
            return None
        unreported: dict[Order, np.ndarray] = {}
        for portion, nodes in zip(portions, merged.unreported, strict=True):
            if len(nodes):
                unreported |= dict.fromkeys(portion.blocks, nodes)
        return MergedPart(merged.trie, unreported)
