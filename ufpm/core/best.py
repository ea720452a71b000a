"""The k highest counts, with ties broken the same way whatever the rounding."""

import numpy as np

from ufpm.core.limits import reaches
from ufpm.core.rows import offsets


def best_of_each(rankings: np.ndarray, counts: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """A mask of the k highest counts of each ranking, where ties go to the earliest; and each k-th count, or 0.

    `rankings` has the number of the ranking that each count is in.
    """
    k = min(k, len(counts) + 1)  # so that it fits NumPy's integers
    sizes = np.bincount(rankings, minlength=1)
    starts = offsets(sizes)[:-1]
    falling = np.lexsort((-counts, rankings))
    full = sizes >= k
    kth_places = falling[starts[full] + k - 1]
    kth = np.zeros(len(sizes))
    kth[full] = counts[kth_places]

    # Those clearly above the k-th come first, and then those tied with it, in their own order.
    cutoffs = kth[rankings]
    above = ~reaches(cutoffs, counts)
    tied = reaches(counts, cutoffs)
    order = np.lexsort((~tied, ~above, rankings))
    places_in_ranking = np.arange(len(counts)) - np.repeat(starts, sizes)
    best = np.empty(len(counts), bool)
    best[order] = places_in_ranking < k
    return best, kth
