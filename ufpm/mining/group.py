"""Group: share the items out so that groups carry equal estimated load."""

import heapq
import math

import numpy as np

ENTRIES_PER_GROUP = 2**25  # about 1 GB: the trees, their index, and the pickles in which they arrive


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
    """A bin for each load, so that the bins get about equally much."""
    if n_bins == 1:
        return np.zeros(len(loads), np.int32)
    return fill(loads, np.ones(min(n_bins, len(loads))))


def fill(loads: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """A bin for each load, in proportion to the bins' sizes: heaviest first, each to the bin with the most room."""
    bin_of = np.zeros(len(loads), np.int32)
    rooms = sizes / sizes.sum() * loads.sum()
    bins = sorted((-room, 0, number) for number, room in enumerate(rooms.tolist()))  # sorted, and so a heap
    heaviest_first = np.argsort(-loads, kind="stable")
    for index, load in zip(heaviest_first.tolist(), loads[heaviest_first].tolist(), strict=True):
        negated_room, n_loads, number = bins[0]
        bin_of[index] = number
        heapq.heapreplace(bins, (negated_room + load, n_loads + 1, number))
    return bin_of
