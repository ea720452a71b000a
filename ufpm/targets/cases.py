"""Cases: transactions that each have a target and a weight."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np

from ufpm.io.transactions import Transactions
from ufpm.mining.data import Data, read_data
from ufpm.mining.session import Session

Formula = Callable[[Any, Any], Any]
"""A number for each case, from its target and its weight. As plain arithmetic, it works on Spark's columns too."""


class Cases(Protocol):
    """What a search needs of its cases, wherever they lie. None has a weight of 0."""

    def extremes(self) -> tuple[float, float]:
        """The lowest and the highest target."""

    def total(self, formula: Formula) -> float: ...

    def totals_by_cell(self, cell: Formula, formulas: list[Formula], n_cells: int) -> np.ndarray:
        """A row of totals for each formula. A case's `cell` is rounded down."""

    def at_least_zero(self, numbers: Any) -> Any:
        """For use within a formula."""

    def data(self, session: Session, weigh: Formula) -> Data:
        """The transactions, under the weights that a formula gives them."""

    def unweighted(self) -> Self | None:
        """The same cases with a weight of 1 each, or None if they have no other."""


@dataclass(frozen=True)
class LocalCases:
    transactions: Transactions
    targets: np.ndarray
    weights: np.ndarray

    @staticmethod
    def of(transactions: Transactions, targets: np.ndarray, weights: np.ndarray) -> "LocalCases":
        """Without the rows that weigh nothing."""
        counted = weights > 0
        return LocalCases(_rows_of(transactions, counted), targets[counted], weights[counted])

    def extremes(self) -> tuple[float, float]:
        return float(self.targets.min()), float(self.targets.max())

    def total(self, formula: Formula) -> float:
        return float(formula(self.targets, self.weights).sum())

    def totals_by_cell(self, cell: Formula, formulas: list[Formula], n_cells: int) -> np.ndarray:
        cells = cell(self.targets, self.weights).astype(np.intp)
        return np.array([np.bincount(cells, formula(self.targets, self.weights), n_cells) for formula in formulas])

    def at_least_zero(self, numbers: np.ndarray) -> np.ndarray:
        return np.maximum(numbers, 0)

    def data(self, session: Session, weigh: Formula) -> Data:
        weights = weigh(self.targets, self.weights)
        counted = weights > 0
        weights = weights[counted]
        # Rows without weights are counted fastest, and a target of two values leaves only such rows.
        transactions = replace(_rows_of(self.transactions, counted), weights=None if (weights == 1).all() else weights)
        return read_data(session, transactions)

    def unweighted(self) -> Self | None:
        return None if (self.weights == 1).all() else replace(self, weights=np.ones(len(self.weights)))


def _rows_of(transactions: Transactions, mask: np.ndarray) -> Transactions:
    return transactions if mask.all() else transactions[mask]
