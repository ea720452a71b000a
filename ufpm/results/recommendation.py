"""The items that rules point to, for new baskets."""

from typing import Any

import numpy as np

from ufpm.core.rows import offsets, runs
from ufpm.core.trie import Trie
from ufpm.io.matching import ranks_in
from ufpm.io.transactions import Transactions
from ufpm.results.table import Sets

BASKETS_PER_BATCH = 256


def recommend(
    trie: Trie, labels: np.ndarray, sides: np.ndarray, confidence: np.ndarray, transactions: Transactions, k: int
) -> list[list[Any]]:
    """`Rules.recommend`. `sides` has two rows of nodes: the antecedents and the consequents."""
    ranks = ranks_in(labels, transactions)
    indptr, items = trie.members(sides[1])
    rule = np.repeat(np.arange(len(confidence)), np.diff(indptr))
    antecedents, items, confidences = _best_of_pairs(sides[0, rule], items, confidence[rule])
    antecedents, starts, sizes = np.unique(antecedents, return_index=True, return_counts=True)

    lists = []
    for rows in transactions.rows.split(len(transactions) // BASKETS_PER_BATCH):
        fired = trie.containment(antecedents, rows, ranks).tocoo()
        n_hints, hints = sizes[fired.col], runs(starts[fired.col], sizes[fired.col])
        scores = np.repeat(fired.data, n_hints) * confidences[hints]
        row, item, scores = _best_of_pairs(np.repeat(fired.row, n_hints), items[hints], scores)
        held = np.repeat(np.arange(rows.n_rows), np.diff(rows.indptr)) << 32 | ranks[rows.items]
        lacking = np.flatnonzero(~np.isin(row << 32 | item, held))
        lacking = lacking[np.lexsort((-scores[lacking], row[lacking]))]
        found = Sets(offsets(np.bincount(row[lacking], minlength=rows.n_rows)), item[lacking], labels)
        lists += [best[:k] for best in found.lists()]
    return lists


def _best_of_pairs(owners: np.ndarray, items: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each distinct (owner, item) in order, with its highest score."""
    keys, pair = np.unique(owners.astype(np.int64) << 32 | items, return_inverse=True)
    best = np.zeros(len(keys))
    np.maximum.at(best, pair, scores)
    return keys >> 32, keys & 0xFFFFFFFF, best
