"""Itemsets or rules, in the one form that intervals, comparisons and audits take."""

from dataclasses import dataclass, replace

import numpy as np

from ufpm.core.trie import Trie
from ufpm.results.origin import Origin
from ufpm.results.sets import ResultColumns, Sets

WHOLE, LEFT, RIGHT = range(3)  # the roles of a rule's three itemsets


@dataclass(frozen=True, eq=False)
class Findings:
    labels: np.ndarray
    origin: Origin
    trie: Trie
    nodes: np.ndarray
    """A row for each finding, and a column for each role. An itemset has only `WHOLE`."""

    def __len__(self) -> int:
        return len(self.nodes)

    @property
    def are_rules(self) -> bool:
        return self.nodes.shape[1] > 1

    @property
    def noun(self) -> str:
        return "rule" if self.are_rules else "itemset"

    @property
    def measures(self) -> tuple[str, ...]:
        """Those that have intervals."""
        return ("support", "confidence", "lift") if self.are_rules else ("support",)

    @property
    def counts(self) -> np.ndarray:
        return self.trie.counts[self.nodes]

    def take(self, rows: np.ndarray | slice) -> "Findings":
        return replace(self, nodes=self.nodes[rows])

    def sets(self, role: int) -> Sets:
        nodes = self.nodes[:, role]
        return Sets(*self.trie.members(nodes), self.labels, nodes)

    def naming_columns(self) -> ResultColumns:
        """The columns that say which finding a row is about."""
        if self.are_rules:
            return {"antecedents": self.sets(LEFT), "consequents": self.sets(RIGHT)}
        return {"itemsets": self.sets(WHOLE)}


def measured(measure: str, counts: np.ndarray, total: np.ndarray | float) -> np.ndarray:
    """The support, confidence or lift, from counts by role in so many rows. It is NaN where it divides by 0."""
    with np.errstate(invalid="ignore", divide="ignore"):
        if measure == "support":
            return counts[:, WHOLE] / total
        confidence = counts[:, WHOLE] / counts[:, LEFT]
        return confidence if measure == "confidence" else confidence * total / counts[:, RIGHT]
