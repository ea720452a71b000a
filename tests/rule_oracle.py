"""What a significant rule claims, by brute force, for a boolean matrix whose columns are the items."""

import math
from itertools import combinations

import numpy as np


def linked_items(rng, n_rows):
    """Items 0 to 3 have one cause, 4 goes with 5, and 6 goes with nothing."""
    X = rng.random((n_rows, 7)) < 0.25
    X[:, :4] |= (rng.random((n_rows, 1)) < 0.15) & (rng.random((n_rows, 4)) < 0.8)
    X[:, 5] |= X[:, 4] & (rng.random(n_rows) < 0.5)
    return X


def claims(left, right):
    """Each as the items that the rows must hold, and two sets that must go together in those rows."""
    for side, other in [(left, right), (right, left)]:
        for item in side:
            yield side - {item}, {item}, other
    whole = left | right
    for size in range(1, len(whole)):
        for part in combinations(whole, size):
            yield set(), set(part), whole - set(part)


def crosstab(X, among, one, other):
    rows = X[X[:, list(among)].all(axis=1)]
    a, b = (rows[:, list(items)].all(axis=1) for items in (one, other))
    return np.array([[np.sum(a & b), np.sum(a & ~b)], [np.sum(~a & b), np.sum(~a & ~b)]])


def critical_value(alpha, size, X, max_len=None):
    """Where every item is frequent."""
    n_sizes = min(X.sum(axis=1).max(), max_len or math.inf) - 1
    return alpha / n_sizes / (math.comb(X.shape[1], size) * (2**size - 2))
