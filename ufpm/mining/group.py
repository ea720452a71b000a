"""Group: share the items out so that groups carry equal estimated load."""

import heapq
import math

import numpy as np

ENTRIES_PER_GROUP = 2**23  # 128 MB of tree nodes


def item_loads(sizes: np.ndarray, n_rows: int) -> np.ndarray:
    """The expected number of entries in each item's conditional base, from how many rows hold each item."""
    return sizes * np.cumsum(sizes / n_rows)


def groups_needed(sizes: np.ndarray, n_rows: int, whole_rows: bool, n_workers: int) -> int:
    """Enough groups that every worker has one, and that each tree fits a worker's memory."""
    n_entries = float(sizes.sum())
    if n_entries <= ENTRIES_PER_GROUP:
        return n_workers
    all_bases = n_entries**2 / n_rows if whole_rows else item_loads(sizes, n_rows).sum()
    return n_workers * math.ceil(max(all_bases, n_entries) / ENTRIES_PER_GROUP / n_workers)


def balance(loads: np.ndarray, n_bins: int) -> np.ndarray:
    """A bin for each load: heaviest first, each to the lightest bin so far."""
    bin_of = np.zeros(len(loads), np.int32)
    if n_bins > 1:
        bins = [(0.0, 0, number) for number in range(min(n_bins, len(loads)))]
        order = np.argsort(-loads, kind="stable")
        for index, load in zip(order.tolist(), loads[order].tolist(), strict=True):
            total, size, number = bins[0]
            bin_of[index] = number
            heapq.heapreplace(bins, (total + load, size + 1, number))
    return bin_of
