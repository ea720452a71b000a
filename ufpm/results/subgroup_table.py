"""The result of subgroup discovery."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from ufpm.core.validation import OPEN_FRACTION, check
from ufpm.results.page.outline import Outline
from ufpm.results.sets import ResultColumns
from ufpm.results.table import ColumnTable
from ufpm.results.trust.intervals import DEFAULT_LEVEL
from ufpm.results.wording import number

_SHOWN = ("count", "support", "mean", "quality", "p_value", "subgroup")


class SubgroupTable(ColumnTable):
    """A result table with a row for each subgroup, best first.

    Its columns are ``subgroup``, ``count``, ``support``, ``mean``, ``std_error``, ``quality`` and ``p_value``.

    Attributes
    ----------
    whole_mean : float
        The mean of the target in all the rows.
    """

    def __init__(self, subject: str, columns: ResultColumns, whole_mean: float, extremes: Sequence[float]) -> None:
        super().__init__("subgroup", subject, columns, _SHOWN)
        self.whole_mean = whole_mean
        self._extremes = extremes

    def interval(self, level: float = DEFAULT_LEVEL) -> tuple[np.ndarray, np.ndarray]:
        """Low and high bounds on each subgroup's mean in the population that the rows come from.

        They rest on the normal approximation, and do not allow for the search: the best of many subgroups is
        partly lucky, so its mean in new data tends to lie nearer to the whole mean.

        Parameters
        ----------
        level : float, default=0.95
            The probability that an interval holds the mean of a subgroup that was named beforehand.
        """
        check("level", level, OPEN_FRACTION)
        reach = NormalDist().inv_cdf((1 + level) / 2) * self.std_error
        return np.maximum(self.mean - reach, min(self._extremes)), np.minimum(self.mean + reach, max(self._extremes))

    def _outline(self) -> Outline:
        outline = super()._outline()
        low, high = self.interval()
        sentence = (
            "Where {subgroup}, the mean is {mean}{mean:interval}, against " + number(self.whole_mean) + " in all the "
            "rows. The subgroup is {support} of them, a count of {count}."
        )
        return replace(
            outline,
            columns=outline.columns | {"mean_low": low, "mean_high": high},
            sentence=sentence,
            interval_name=f"{DEFAULT_LEVEL:.0%} interval",
            axes=["support", "mean", "quality"],
        )
