"""Synthetic transactions."""

from typing import Any

import numpy as np

from ufpm.core.rows import offsets, runs
from ufpm.core.validation import check, number, whole
from ufpm.io.transactions import Transactions

_N_PATTERNS = 2000
_PATTERN_LENGTH = 4
_MEAN_OVERLAP = 0.5  # the share of a pattern that it takes from the one before
_ENTRIES_AT_ONCE = 2**18


def make_quest(
    n_transactions: int,
    avg_length: float = 10,
    n_items: int = 1000,
    uncertain: bool = False,
    random_state: Any = None,
) -> Transactions:
    """Generate market baskets in the style of IBM's Quest generator.

    Baskets of Poisson length are filled from 2,000 overlapping patterns of about four items. Some patterns are far
    more popular than others, and each loses items at a rate of its own.

    Parameters
    ----------
    n_transactions : int
        The number of baskets.
    avg_length : float, default=10
        Their mean length. It falls short where it comes near `n_items`.
    n_items : int, default=1000
        The labels are the integers below this.
    uncertain : bool, default=False
        Give each item a probability from N(0.5, 0.2), clipped to [0.01, 1].
    random_state : int, Generator or None
        The seed.

    Returns
    -------
    Transactions

    Examples
    --------
    >>> len(make_quest(1000, uncertain=True, random_state=0))
    1000
    """
    check("n_transactions", n_transactions, whole())
    check("n_items", n_items, whole())
    check("avg_length", avg_length, number(lambda length: 1 <= length <= n_items, f"from 1 to n_items, {n_items}"))
    rng = np.random.default_rng(random_state)
    patterns = _Patterns(rng, n_items)
    sizes = 1 + rng.poisson(avg_length - 1, n_transactions)
    n_batches = min(int(sizes.sum()) // _ENTRIES_AT_ONCE + 1, n_transactions)
    lengths, batches = zip(*(patterns.fill(some) for some in np.array_split(sizes, n_batches)), strict=True)
    items = np.concatenate(batches)
    probabilities = rng.normal(0.5, 0.2, len(items)).clip(0.01, 1) if uncertain else None
    return Transactions(offsets(np.concatenate(lengths)), items, probabilities, np.arange(n_items))


class _Patterns:
    def __init__(self, rng: np.random.Generator, n_items: int) -> None:
        self.rng = rng
        self.n_items = n_items
        item_weights = np.cumsum(rng.exponential(size=n_items))
        patterns = [np.empty(0, np.int64)]
        for length in 1 + rng.poisson(_PATTERN_LENGTH - 1, _N_PATTERNS):
            previous = rng.permutation(patterns[-1])
            n_shared = round(length * min(rng.exponential(_MEAN_OVERLAP), 1))
            shared = previous[:n_shared]
            fresh = np.searchsorted(item_weights, rng.uniform(0, item_weights[-1], length - len(shared)))
            patterns.append(np.union1d(shared, fresh))
        self.items = np.concatenate(patterns)
        self.lengths = np.array([len(pattern) for pattern in patterns[1:]])
        self.popularity = rng.dirichlet(np.ones(_N_PATTERNS))
        self.kept_share = rng.normal(0.75, 0.1, _N_PATTERNS).clip(0.1, 1)

    def stream(self, size: int) -> np.ndarray:
        """The items of one pattern after another."""
        items = np.empty(0, np.int64)
        while len(items) < size:
            drawn = self.rng.choice(_N_PATTERNS, (size - len(items)) // 2 + 1, p=self.popularity)
            entries = runs(offsets(self.lengths)[drawn], self.lengths[drawn])
            kept = self.rng.random(len(entries)) < np.repeat(self.kept_share[drawn], self.lengths[drawn])
            items = np.append(items, self.items[entries[kept]])
        return items[:size]

    def fill(self, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The lengths and items of baskets. Each takes the first distinct items of a stretch of the stream."""
        stretches = sizes + sizes // 2 + 1
        basket = np.repeat(np.arange(len(sizes)), stretches)
        items = self.stream(len(basket))
        first = np.sort(np.unique(basket * self.n_items + items, return_index=True)[1])
        n_distinct = np.bincount(basket[first])
        lengths = np.minimum(sizes, n_distinct)
        taken = first[runs(offsets(n_distinct)[:-1], lengths)]
        return lengths, items[taken].astype(np.int32)
