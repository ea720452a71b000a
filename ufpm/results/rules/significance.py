"""Whether a rule could be chance: Fisher's exact test, and a correction for all the rules that might have been found.

Correcting only for the rules that were found is too lenient, since they were chosen for looking good. These are
Webb's layered critical values: each size of rule gets an equal share of `alpha`, which is divided among all the rules
of that size that the frequent items could form.

A rule makes several claims, which ``kernels/rules/claims.hpp`` lists, and each must pass at the rule's critical value.
That needs no further correction: if any one claim is false, the rule passes no more often than that one does.
"""

import math

import numpy as np

from ufpm import _kernels
from ufpm.core.limits import TOLERANCE
from ufpm.results.origin import Origin
from ufpm.results.trust.testability import check_testable


def log_p_values(count: np.ndarray, left_count: np.ndarray, right_count: np.ndarray, origin: Origin) -> np.ndarray:
    """Fisher's one-sided test that the two sides go together. Expected counts are rounded against the rule."""
    check_testable(origin)
    return _kernels.log_fisher(count, left_count, right_count, np.full(len(count), origin.total_weight), TOLERANCE)


def log_critical_value(alpha: float, size: int, origin: Origin) -> float:
    """The logarithm of the highest p-value that passes, for a rule of so many items."""
    n_items = origin.n_frequent_items
    assert n_items is not None
    limits = (n_items, origin.longest_transaction, origin.parameters.get("max_len"))
    longest = min(limit for limit in limits if limit is not None)
    n_sizes = max(longest, size) - 1  # from 2 up
    n_rules = math.comb(n_items, size) * (2**size - 2)
    return math.log(alpha) - math.log(n_sizes) - math.log(n_rules)
