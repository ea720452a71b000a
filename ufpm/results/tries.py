"""Helpers for the trie behind a result. One that makes a new trie also returns the new numbers of the old nodes."""

import numpy as np
from numpy.typing import ArrayLike

from ufpm import _kernels
from ufpm.core.trie import Level, Trie


def item_counts(trie: Trie, n_items: int) -> np.ndarray:
    """The count of each single item, or NaN."""
    singles = np.flatnonzero(trie.lengths == 1)
    counts = np.full(n_items, np.nan)
    counts[trie.items[singles]] = trie.counts[singles]
    return counts


def n_among(trie: Trie, items: ArrayLike) -> np.ndarray:
    """How many of these items each node's itemset holds."""
    is_among = np.isin(np.arange(trie.items.max(initial=-1) + 1), items)
    return _kernels.count_flagged(trie.parents, trie.items, is_among)


def trimmed(trie: Trie, nodes: np.ndarray) -> tuple[Trie, np.ndarray]:
    """Only these nodes, the single items and all on the way to them."""
    part = trie.subtrie(trie.mask_of(nodes) | (trie.lengths == 1))
    return part.trie, part.numbers[nodes]


def with_falling_paths(trie: Trie, nodes: np.ndarray) -> tuple[Trie, np.ndarray]:
    """A trie whose items fall along each path, as look-ups need. Those of closed and maximal itemsets may not."""
    is_single = trie.lengths == 1
    if np.all(is_single | (trie.items < trie.items[trie.parents])):
        return trie, nodes
    counted = np.flatnonzero(~np.isnan(trie.counts))
    ordered, numbers = Trie.from_rows(*trie.members(counted), trie.counts[counted])
    return ordered, numbers[np.searchsorted(counted, nodes)]


def extended(trie: Trie, parents: np.ndarray, items: np.ndarray) -> tuple[Trie, np.ndarray]:
    """The trie with more nodes, which have no counts. A parent may be one of them, numbered after the trie's own."""
    counts = np.append(trie.counts, np.full(len(items), np.nan))
    parents = np.append(trie.parents, parents)
    items = np.append(trie.items, items)

    # In these two arrays the last cell stands for the root, -1.
    places = np.zeros(len(items) + 1, np.int64)  # within a node's level
    is_above = np.append(np.zeros(len(items), bool), True)
    levels = []
    old_numbers = []
    while len(nodes := np.flatnonzero(is_above[parents])):
        nodes = nodes[np.lexsort((items[nodes], places[parents[nodes]]))]
        levels.append(Level(places[parents[nodes]], items[nodes], counts[nodes]))
        old_numbers.append(nodes)
        places[nodes] = np.arange(len(nodes))
        is_above[:] = False
        is_above[nodes] = True

    larger, new_numbers = Trie.from_levels(levels)
    numbers = np.empty(len(items), np.int64)
    numbers[np.concatenate(old_numbers)] = np.concatenate(new_numbers)
    return larger, numbers
