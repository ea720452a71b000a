"""The labels that rules point to, for new baskets."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ufpm import _kernels
from ufpm.core.labels import LabelIndex
from ufpm.core.trie import Trie
from ufpm.io.matching import ranks_in
from ufpm.io.transactions import Transactions
from ufpm.results.sets import Sets


class Recommendation(NamedTuple):
    """A label for a basket, its score, and the position of the rule behind it."""

    label: Any
    score: float
    rule: int


class Recommendations(NamedTuple):
    """Those of many baskets, best first. `scores` and `rules` have a value for each entry of `sets`."""

    sets: Sets
    scores: np.ndarray
    rules: np.ndarray

    def explained(self) -> list[list[Recommendation]]:
        labels = self.sets.labels[self.sets.items].tolist()
        every = map(Recommendation, labels, self.scores.tolist(), self.rules.tolist())
        return [list(islice(every, size)) for size in np.diff(self.sets.indptr).tolist()]


@dataclass(frozen=True, eq=False, repr=False)
class Recommender:
    """Rules, indexed by antecedent on first use. It can be pickled for workers, and shared by threads."""

    known: LabelIndex
    from_text: bool
    trie: Trie
    antecedents: np.ndarray  # a node for each rule
    consequents: np.ndarray
    confidence: np.ndarray

    def recommend(self, transactions: Transactions, k: int | None = None) -> Recommendations:
        """For each transaction, the k best labels that its rules point to and that it may lack; or all of them."""
        ranks = ranks_in(self.known, transactions, self.from_text)
        labels = self.known.labels
        most = len(labels) if k is None else min(k, len(labels))
        indptr, items, scores, rules = self._index.recommend(transactions.rows, ranks, most)
        return Recommendations(Sets(indptr, items, labels), scores, rules)

    @cached_property
    def _index(self) -> _kernels.Recommender:
        trie = self.trie
        return _kernels.Recommender(
            trie.parents, trie.items, len(self.known.labels), self.antecedents, self.consequents, self.confidence
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_index"}
