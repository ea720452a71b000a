"""Subgroups by their definition: every conjunction of a matrix's columns is looked at."""

from itertools import combinations

import numpy as np


def best_subgroups(X, y, weights, top_k, max_len, size_exponent, direction, max_overlap, min_support=None):
    """The columns, the mean and the quality of each, for a search without alpha."""
    sign = 1 if direction == "high" else -1

    def count(columns):
        return weights @ X[:, list(columns)].prod(axis=1)

    def mean(columns):
        return (weights * y) @ X[:, list(columns)].prod(axis=1) / count(columns)

    def quality(columns):
        return (count(columns) / count(())) ** size_exponent * sign * (mean(columns) - mean(()))

    def is_idle(columns, column):
        without = [other for other in columns if other != column]
        if np.isclose(count(columns), count(without), rtol=1e-11, atol=0):
            return True
        return max_overlap < 1 and sign * (mean(columns) - mean(without)) <= 1e-11

    def jaccard(first, second):
        shared = count({*first, *second})
        return shared / (count(first) + count(second) - shared)

    eligible = [
        columns
        for length in range(1, max_len + 1)
        for columns in combinations(range(X.shape[1]), length)
        if count(columns) > (min_support or 0) * count(()) * (1 - 1e-10)
        and quality(columns) > 1e-11
        and not any(is_idle(columns, column) for column in columns)
    ]
    chosen = []
    for columns in sorted(eligible, key=quality, reverse=True):
        if len(chosen) < top_k and all(jaccard(columns, better) <= max_overlap + 1e-10 for better in chosen):
            chosen.append(columns)
    return [(set(columns), mean(columns), quality(columns)) for columns in chosen]
