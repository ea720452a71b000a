"""Subgroups or a classifier's rules: conjunctions that can be put into words, and looked for in new data."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ufpm.core.labels import find_labels
from ufpm.core.rows import Rows, offsets
from ufpm.core.trie import Trie
from ufpm.io.transactions import Transactions
from ufpm.mining.classes import find_classes
from ufpm.results.matching import ranks_in
from ufpm.targets.conditions import Conditions
from ufpm.targets.population import Population


@dataclass(frozen=True, eq=False)
class TargetFindings:
    members: np.ndarray
    """A row for each finding, with positions in `labels`, padded with -1."""
    labels: np.ndarray
    from_text: bool
    conditions: Conditions | None
    """If the findings are about a table. The labels are then positions among these."""

    @staticmethod
    def of(members: np.ndarray, heading: Transactions, conditions: Conditions | None) -> "TargetFindings":
        """From items of some data. Only the labels that the findings hold are kept."""
        items = np.unique(members[members >= 0])
        own_members = np.where(members < 0, -1, np.searchsorted(items, members))
        return TargetFindings(own_members, heading.labels[items], heading.from_text, conditions)

    def phrases(self) -> np.ndarray:
        """Each as a person would write it."""
        sets = [self.labels[row[row >= 0]].tolist() for row in self.members]
        if self.conditions is not None:
            return np.array([self.conditions.phrase(positions) for positions in sets], object)
        return np.array([" and ".join(map(str, labels)) for labels in sets], object)

    @property
    def passed_over(self) -> list[Any]:
        return [] if self.conditions is None else self.conditions.passed_over

    def matrix(self, transactions: Transactions) -> Any:
        """The probability that each of the transactions meets each finding."""
        return containment(self.members, transactions.rows, ranks_in(self.labels, transactions, self.from_text))


def containment(members: np.ndarray, rows: Rows, ranks: np.ndarray) -> Any:
    """A sparse matrix of rows by conjunctions. `ranks` has the item of `members` for each label of the rows, or -1."""
    is_member = members >= 0
    items = members[is_member].astype(np.int32)
    trie, nodes = Trie.from_rows(offsets(is_member.sum(axis=1)), items, np.zeros(len(members)))
    return trie.matrix(nodes, rows._replace(weights=None), ranks)


def exclusive_items(population: Population, conditions: Conditions | None) -> list[np.ndarray]:
    """The groups of the population's items of which a conjunction is to hold at most one."""
    if conditions is None:
        return find_classes(population.by_weight.data)
    items = find_labels(range(len(conditions.each)), population.labels, from_text=False)
    return [items[group][items[group] >= 0] for group in conditions.exclusive]
