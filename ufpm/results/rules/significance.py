"""Whether a rule could be chance: Fisher's exact test, and a correction for all the rules that might have been found.

Correcting only for the rules that were found is too lenient, since they were chosen for looking good. These are
Webb's layered critical values: each size of rule gets an equal share of `alpha`, which is divided among all the rules
of that size that the frequent items could form.
"""

import math

import numpy as np

from ufpm import _kernels
from ufpm.core.limits import TOLERANCE
from ufpm.results.origin import Origin
from ufpm.results.testability import check_testable


def log_p_values(count: np.ndarray, left_count: np.ndarray, right_count: np.ndarray, origin: Origin) -> np.ndarray:
    """Expected counts are rounded against the rule. That is safe: a sum of probabilities varies less than a count."""
    check_testable(origin)
    total = float(round(origin.total_weight))
    left = np.ceil(left_count * (1 - TOLERANCE)).clip(max=total)
    right = np.ceil(right_count * (1 - TOLERANCE)).clip(max=total)
    shared = np.floor(count * (1 + TOLERANCE)).clip(max=np.minimum(left, right))
    return _kernels.log_fisher(shared, left, right, total)


def log_critical_value(alpha: float, size: int, origin: Origin) -> float:
    """The logarithm of the highest p-value that passes, for a rule of so many items."""
    n_items = origin.n_frequent_items
    assert n_items is not None
    limits = (n_items, origin.longest_transaction, origin.parameters.get("max_len"))
    longest = min(limit for limit in limits if limit is not None)
    n_sizes = max(longest, size) - 1  # from 2 up
    n_rules = math.comb(n_items, size) * (2**size - 2)
    return math.log(alpha) - math.log(n_sizes) - math.log(n_rules)
