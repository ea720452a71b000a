"""The rules of a classifier."""

from dataclasses import replace

import numpy as np

from ufpm.results.page.outline import Outline
from ufpm.results.table import ColumnTable
from ufpm.results.wording import number


class CoefficientTable(ColumnTable):
    """A result table with each ``rule``, its ``support`` and its ``coefficient``, or one for each class."""

    def __init__(
        self,
        rules: np.ndarray,
        supports: np.ndarray,
        coefficients: np.ndarray,
        intercepts: np.ndarray,
        classes: np.ndarray,
    ) -> None:
        if len(classes) == 2:
            subject = f"{{rows}} for {classes[1]}"
            scores = {"coefficient": f"the log-odds of {classes[1]}"}
        else:
            subject = f"{{rows}} for {len(classes)} classes"
            scores = {f"coefficient_{name}": f"the score of {name}" for name in classes}
        columns = {"rule": rules, "support": supports, **dict(zip(scores, coefficients.T, strict=True))}
        super().__init__("rule", subject, columns, shown=["support", *scores, "rule"])
        self._meanings = {
            column: f"What the rule adds to {score} where it applies. With no rule, that is {number(intercept)}."
            for (column, score), intercept in zip(scores.items(), intercepts, strict=True)
        }

    def _outline(self) -> Outline:
        return replace(super()._outline(), meanings=self._meanings)
