"""The k highest counts, with ties broken the same way whatever the rounding."""

import numpy as np

from ufpm.core.limits import reaches
from ufpm.core.rows import offsets


def best_of_each(owners: np.ndarray, counts: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """A mask of each owner's k highest counts, where ties go to the earliest; and each owner's k-th count, or 0."""
    k = min(k, len(counts) + 1)
    sizes = np.bincount(owners, minlength=1)
    starts = offsets(sizes)[:-1]
    kth = np.zeros(len(sizes))
    kth[sizes >= k] = counts[np.lexsort((-counts, owners))[starts[sizes >= k] + k - 1]]
    above, tied = ~reaches(kth[owners], counts), reaches(counts, kth[owners])
    order = np.lexsort((~tied, ~above, owners))
    best = np.empty(len(counts), bool)
    best[order] = np.arange(len(counts)) - starts[owners[order]] < k
    return best, kth
