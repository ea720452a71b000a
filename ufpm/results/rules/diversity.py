"""The best rules that are not about the same items."""

from collections.abc import Callable

import numpy as np

from ufpm.core.trie import Trie
from ufpm.results.tries import n_among

CANDIDATES_PER_ROUND = 2048  # at most
CANDIDATES_PER_RULE = 8  # for each rule that the last round took: where it took few, the best rules are all alike


def diverse_rules(trie: Trie, n: int, best_among: Callable[[np.ndarray, int], np.ndarray]) -> np.ndarray:
    """The nodes of up to n rules, best first, passing over each that has more than half of its items in those before.

    ``best_among(mask, k)`` gives the nodes of the k best rules whose whole itemsets are in a mask of the trie. The
    items already taken only grow, so an itemset that is passed over once need not be looked at in later rounds.
    """
    taken: list[np.ndarray] = []
    seen: set[int] = set()
    n_new = 1
    while len(taken) < n:
        n_before = len(taken)
        n_candidates = min(CANDIDATES_PER_RULE * n_new, CANDIDATES_PER_ROUND)
        is_fresh = 2 * n_among(trie, list(seen)) <= trie.lengths
        candidates = best_among(is_fresh, n_candidates)
        indptr, members = trie.members(candidates[:, 0])
        for row, rule in enumerate(candidates):
            items = set(members[indptr[row] : indptr[row + 1]].tolist())
            if 2 * len(items & seen) <= len(items):
                taken.append(rule)
                seen |= items
        if len(candidates) < n_candidates:
            break
        n_new = len(taken) - n_before
    return np.array(taken[:n], np.int32).reshape(-1, 3)
