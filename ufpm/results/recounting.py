"""Counting the trie of a result in data: in other data, or again in its own for the subsets that it lacks."""

import os
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ufpm.core.trie import Trie
from ufpm.io import as_transactions
from ufpm.io.matching import ranks_in
from ufpm.results.origin import Origin
from ufpm.results.wording import number

_SAME_SUM = 1e-8  # the relative difference that two orders of adding may make


class _Counted(NamedTuple):
    counts: np.ndarray
    n_rows: int
    total_weight: float
    whole_weights: bool
    from_text: bool


def count_itemsets(
    X: Any, trie: Trie, labels: np.ndarray, *, from_text: bool, sample_weight: Any, decimals: int | None = None
) -> _Counted:
    transactions = as_transactions(X).weighted(sample_weight)
    weights = transactions.weights
    rows = transactions.rows._replace(weights=weights).rounded(decimals)
    counts = trie.query(rows, ranks_in(labels, transactions, from_text), np.ones(len(trie), bool)).counts()
    are_whole = weights is None or bool(np.all(weights % 1 == 0))
    return _Counted(counts, rows.n_rows, rows.total_weight, are_whole, transactions.from_text)


def recounted(trie: Trie, labels: np.ndarray, origin: Origin, X: Any, sample_weight: Any) -> tuple[Trie, Origin]:
    """The trie with the counts of other data, and an origin that says so."""
    counted = count_itemsets(X, trie, labels, from_text=origin.from_text, sample_weight=sample_weight)
    origin = replace(
        origin,
        n_transactions=int(counted.n_rows),
        total_weight=float(counted.total_weight),
        whole_weights=counted.whole_weights,
        estimated=False,
        parameters={name: value for name, value in origin.parameters.items() if name != "decimals"},
    )
    return replace(trie, counts=counted.counts), origin


class MinedData:
    """The transactions that a result was counted in. Counts from any others would make wrong rules, so it checks."""

    def __init__(self, X: Any, sample_weight: Any, labels: np.ndarray, origin: Origin) -> None:
        # There may be several passes. Workers read a path or a DataFrame where it lies; all else is converted once.
        stays_put = isinstance(X, str | os.PathLike) or type(X).__module__.startswith("pyspark.sql")
        self._X = X if stays_put else as_transactions(X)
        self._sample_weight = sample_weight
        self._labels = labels
        self._origin = origin

    def fill_counts(self, trie: Trie) -> Trie:
        """The trie with a count in place of each NaN."""
        origin = self._origin
        kept = trie.with_ancestors(np.isnan(trie.counts)) | (trie.lengths == 1)
        counted = count_itemsets(
            self._X,
            trie.take(kept),
            self._labels,
            from_text=origin.from_text,
            sample_weight=self._sample_weight,
            decimals=origin.parameters.get("decimals"),
        )
        if not np.isclose(counted.total_weight, origin.total_weight, rtol=_SAME_SUM, atol=0):
            theirs = replace(origin, n_transactions=counted.n_rows, total_weight=counted.total_weight)
            raise _other_data(f"it has {theirs.describe()}, and the itemsets come from {origin.describe()}")

        known = trie.counts[kept]
        differs = ~np.isnan(known) & ~np.isclose(counted.counts, known, rtol=_SAME_SUM, atol=0)
        for node in np.flatnonzero(differs):
            raise _other_data(f"an itemset has a count of {number(counted.counts[node])}, not {number(known[node])}")
        counts = trie.counts.copy()
        counts[kept] = np.where(np.isnan(known), counted.counts, known)
        return replace(trie, counts=counts)


def _other_data(evidence: str) -> ValueError:
    return ValueError(
        f"data= must be the transactions that were mined, with their weights, but {evidence}. To measure rules on "
        "other data, make them first and call recount."
    )
