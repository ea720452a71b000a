"""Exclusive groups after a fit: two labels of one group never occur together, whatever their probabilities."""

from typing import Any

import numpy as np

from ufpm.core.labels import LabelIndex, label_array
from ufpm.core.trie import Trie
from ufpm.io.transactions import Transactions
from ufpm.mining.class_candidates import SUM_TOLERANCE
from ufpm.results import tries
from ufpm.results.origin import Origin
from ufpm.results.sets import Sets


def is_impossible(trie: Trie, labels: np.ndarray, origin: Origin) -> np.ndarray:
    """A mask of the nodes whose itemsets hold two labels of one of the origin's groups."""
    known = LabelIndex(labels)
    impossible = np.zeros(len(trie), bool)
    for group in origin.exclusive:
        items = known.find(group, origin.from_text)
        impossible |= tries.n_among(trie, items) > 1
    return impossible


def is_ruled_out(transactions: Transactions, candidates: Sets, groups: list[list[Any]], from_text: bool) -> np.ndarray:
    """A mask of the candidates, a set for each transaction, whose group's other labels add up to 1 there."""
    rows = transactions.rows
    probabilities = np.ones(len(rows.items)) if rows.probabilities is None else rows.probabilities
    entry_rows = rows.entry_rows
    candidate_rows = candidates.rows.entry_rows

    ruled_out = np.zeros(len(candidates.items), bool)
    for members in groups:
        group = LabelIndex(label_array(members))
        # Each label's place in the group, or -1.
        entry_places = group.find(transactions.labels.tolist(), from_text)[rows.items]
        candidate_places = group.find(candidates.labels.tolist(), from_text)[candidates.items]
        is_member = entry_places >= 0
        totals = np.bincount(entry_rows[is_member], probabilities[is_member], rows.n_rows)
        has_share = np.zeros((rows.n_rows, len(group.labels)), bool)
        has_share[entry_rows[is_member], entry_places[is_member]] = True

        is_full = totals[candidate_rows] >= 1 - SUM_TOLERANCE
        ruled_out |= (candidate_places >= 0) & is_full & ~has_share[candidate_rows, candidate_places]
    return ruled_out
