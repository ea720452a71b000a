"""The definitions of the manual, by brute force."""

import math
import random
from itertools import combinations, product

import numpy as np


def reaches(value, threshold):
    return value >= threshold * (1 - 1e-10)


def make_baskets(seed, uncertain, n_items=None):
    """Small random baskets, often with repeated rows, tied counts and items that always go together."""
    rng = random.Random(seed)
    n_items = n_items or rng.randint(1, 9)
    shares = [rng.choice([rng.random(), rng.random(), 0.9, 1]) for _ in range(n_items)]
    values = rng.choice([[1, 0.5], [1, 1, 0.25], [rng.random() for _ in range(50)]]) if uncertain else [1]
    baskets = [
        {item: rng.choice(values) for item, share in enumerate(shares) if rng.random() < share}
        for _ in range(rng.randint(1, 40))
    ]
    if n_items > 2 and rng.random() < 0.5:
        baskets = [{**basket, 1: 1} if 0 in basket else basket for basket in baskets]
    return baskets + rng.choices(baskets, k=rng.randint(0, 10))


def wide_baskets(shape, n_values):
    """The tree and flat forms need hundreds of items, and pairs are counted early only in tall bases."""
    rng = random.Random(0)
    values = [*np.linspace(1, 0.1, n_values).tolist(), 1, 1]
    n_rows, n_items, length = {"sparse": (500, 400, 7), "shared prefixes": (200, 150, 4), "tall": (3000, 90, 4)}[shape]
    shares = [1 / (item + 5) for item in range(n_items)]
    baskets = [
        {item: rng.choice(values) for item in rng.choices(range(n_items), shares, k=length)} for _ in range(n_rows)
    ]
    if shape == "shared prefixes":  # the rarest items end every long row, below prefixes that repeat
        baskets = [{**basket, -last: 1} for basket in baskets for last in range(1, 7)]
        baskets += [{item: 1} for item in range(n_items)] * 210
    return baskets


def subsets(items):
    return (frozenset(some) for size in range(1, len(items) + 1) for some in combinations(items, size))


def all_counts(baskets, max_len=None, weights=None):
    terms = {}
    for basket, weight in zip(baskets, [1] * len(baskets) if weights is None else weights, strict=True):
        for size in range(1, min(max_len or len(basket), len(basket)) + 1):
            for some in combinations(basket, size):
                terms.setdefault(frozenset(some), []).append(weight * math.prod(basket[item] for item in some))
    return {itemset: math.fsum(values) for itemset, values in terms.items()}


def is_allowed(itemset, any_of=None, exclusive=()):
    holds_one = any_of is None or not itemset.isdisjoint(any_of)
    return holds_one and all(len(itemset.intersection(group)) < 2 for group in exclusive)


def of_kind(counts, kind="all", min_len=1):
    """`counts` has every allowed superset of its itemsets that is frequent, so one item more tells."""
    spoiled = set()
    for larger, count in counts.items() if kind != "all" else ():
        for itemset in (larger - {item} for item in larger):
            if itemset in counts and (kind == "maximal" or reaches(count, counts[itemset])):
                spoiled.add(itemset)
    return {itemset: count for itemset, count in counts.items() if len(itemset) >= min_len and itemset not in spoiled}


def mine(baskets, min_count, kind="all", min_len=1, max_len=None, weights=None, any_of=None, exclusive=()):
    counts = {
        itemset: count
        for itemset, count in all_counts(baskets, max_len, weights).items()
        if reaches(count, min_count) and is_allowed(itemset, any_of, exclusive)
    }
    return of_kind(counts, kind, min_len)


def best_of(counts, k, per_item):
    """The top k of itemsets that come in the order of the result, where ties go to the earliest."""
    best = set()
    for shared in [{item} for item in set().union(*counts)] if per_item else [set()]:
        ranking = [itemset for itemset in counts if shared <= itemset]
        kth = sorted(counts[itemset] for itemset in ranking)[-k:][:1]
        above = [itemset for itemset in ranking if not reaches(kth[0], counts[itemset])]
        tied = [itemset for itemset in ranking if itemset not in above and reaches(counts[itemset], kth[0])]
        best.update((above + tied)[:k])
    return {itemset: count for itemset, count in counts.items() if itemset in best}


def tail_over_worlds(baskets, itemset, at_least):
    """Adds up the probabilities of all the possible worlds of the itemset's items in which it is frequent."""
    rows = [[basket[item] for item in itemset] for basket in baskets if itemset <= basket.keys()]
    cells, total = [p for row in rows for p in row], 0
    for world in product([False, True], repeat=len(cells)):
        held = sum(all(world[first : first + len(itemset)]) for first in range(0, len(cells), len(itemset)))
        if held >= at_least:
            total += math.prod(p if present else 1 - p for p, present in zip(cells, world, strict=True))
    return total


def assert_itemsets(itemsets, expected):
    assert len(itemsets) == len(expected)
    found = itemsets.to_dict()
    assert found.keys() == expected.keys()
    np.testing.assert_allclose([found[itemset] for itemset in expected], list(expected.values()), rtol=1e-10)


def named(**counts):
    """Itemsets of one-letter items."""
    return {frozenset(letters): count for letters, count in counts.items()}
