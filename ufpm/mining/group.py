"""Group: share the items out so that groups carry equal estimated load."""

import heapq
import math

import numpy as np

ENTRIES_PER_GROUP = 2**25  # about 1 GB as trees, their index and the bytes that they came in


def item_loads(sizes: np.ndarray, n_rows: int) -> np.ndarray:
    """The expected number of entries in each item's conditional base, from how many rows hold each item."""
    return sizes * np.cumsum(sizes / n_rows)


def groups_needed(sizes: np.ndarray, n_rows: int, whole_rows: bool, n_workers: int) -> int:
    """The fewest groups that give every worker one, and whose trees fit a worker's memory.

    Each further group is a further copy of many transactions.
    """
    n_entries = float(sizes.sum())
    if n_entries <= ENTRIES_PER_GROUP:  # no tree is larger than the data
        return n_workers
    # Nor is a tree larger than the bases of its items together.
    all_bases = n_entries**2 / n_rows if whole_rows else item_loads(sizes, n_rows).sum()
    n_groups = max(all_bases, n_entries) / ENTRIES_PER_GROUP
    return n_workers * math.ceil(n_groups / n_workers)


def balance(loads: np.ndarray, n_bins: int) -> np.ndarray:
    """A bin for each load: heaviest first, each to the lightest bin so far."""
    bin_of = np.zeros(len(loads), np.int32)
    if n_bins == 1:
        return bin_of
    bins = [(0.0, 0, number) for number in range(min(n_bins, len(loads)))]
    heaviest_first = np.argsort(-loads, kind="stable")
    for index, load in zip(heaviest_first.tolist(), loads[heaviest_first].tolist(), strict=True):
        total, size, number = bins[0]
        bin_of[index] = number
        heapq.heapreplace(bins, (total + load, size + 1, number))
    return bin_of
