"""The labels that rules point to, for new baskets."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ufpm import _kernels
from ufpm.core.labels import LabelIndex
from ufpm.core.rows import offsets, runs
from ufpm.core.trie import Trie
from ufpm.io.transactions import Transactions
from ufpm.results.exclusion import is_ruled_out
from ufpm.results.matching import ranks_in
from ufpm.results.recommendation import Recommendation
from ufpm.results.sets import Sets


class Recommendations(NamedTuple):
    """The recommendations for many baskets, best first. `scores` and `rules` have a value for each entry of `sets`."""

    sets: Sets
    scores: np.ndarray
    rules: np.ndarray

    def first(self, k: int, among: np.ndarray) -> "Recommendations":
        """For each basket, the first k of the entries in a mask."""
        n_before = offsets(among)[self.sets.indptr]  # for each basket, how many earlier entries are in the mask
        sizes = np.diff(n_before).clip(max=k)
        entries = np.flatnonzero(among)[runs(n_before[:-1], sizes)]
        sets = Sets(offsets(sizes), self.sets.items[entries], self.sets.labels)
        return Recommendations(sets, self.scores[entries], self.rules[entries])

    def explained(self) -> list[list[Recommendation]]:
        labels = self.sets.labels[self.sets.items].tolist()
        every = map(Recommendation, labels, self.scores.tolist(), self.rules.tolist())
        return [list(islice(every, size)) for size in np.diff(self.sets.indptr).tolist()]


@dataclass(frozen=True, eq=False, repr=False)
class Recommender:
    """Rules, indexed by antecedent on first use. It can be pickled for workers, and shared by threads."""

    known: LabelIndex
    from_text: bool
    exclusive: list[list[Any]]
    trie: Trie
    antecedents: np.ndarray  # a node for each rule
    consequents: np.ndarray
    confidence: np.ndarray

    def recommend(self, transactions: Transactions, k: int | None = None) -> Recommendations:
        """For each transaction, the k best labels that its rules point to and that it may lack; or all of them."""
        ranks = ranks_in(self.known, transactions, self.from_text)
        labels = self.known.labels
        most = len(labels) if k is None else min(k, len(labels))
        n_spare = sum(map(len, self.exclusive))  # extra candidates, since exclusive groups may rule some out
        indptr, items, scores, rules = self._index.recommend(transactions.rows, ranks, most + n_spare)
        found = Recommendations(Sets(indptr, items, labels), scores, rules)
        if not self.exclusive:
            return found
        ruled_out = is_ruled_out(transactions, found.sets, self.exclusive, self.from_text or transactions.from_text)
        return found.first(most, among=~ruled_out)

    @cached_property
    def _index(self) -> _kernels.Recommender:
        trie = self.trie
        return _kernels.Recommender(
            trie.parents, trie.items, len(self.known.labels), self.antecedents, self.consequents, self.confidence
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_index"}
