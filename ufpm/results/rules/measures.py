"""What can be said of a rule from three counts. To add a measure, add it to `MEASURES`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ufpm.core.limits import reaches
from ufpm.core.validation import one_of
from ufpm.results.origin import Origin
from ufpm.results.rules.significance import log_p_values


@dataclass(frozen=True)
class RuleCounts:
    """The counts of some rules' two sides, together and apart.

    Sums of fractions that should be equal differ by rounding, and a measure would magnify the difference. So values
    within the tolerance of each other are made equal here, and no measure divides one rounding error by another.
    """

    count: np.ndarray
    left_count: np.ndarray
    right_count: np.ndarray
    origin: Origin

    @cached_property
    def support(self) -> np.ndarray:
        return self._as_support(self.count)

    @cached_property
    def left(self) -> np.ndarray:
        return self._side_support(self.left_count)

    @cached_property
    def right(self) -> np.ndarray:
        return self._side_support(self.right_count)

    @cached_property
    def confidence(self) -> np.ndarray:
        # From the counts, since 3 of 4 is then exactly 0.75, and a ratio of supports need not be.
        is_certain = (self.support == self.left) & (self.left > 0)
        return np.where(is_certain, 1.0, _divide(self.count, self.left_count))

    @cached_property
    def by_chance(self) -> np.ndarray:
        """The support that independent sides would have."""
        product = self.left * self.right
        is_same = reaches(product, self.support) & reaches(self.support, product)
        return np.where(is_same, self.support, product)

    @cached_property
    def leverage(self) -> np.ndarray:
        return self.support - self.by_chance

    @cached_property
    def log_p_value(self) -> np.ndarray:
        return log_p_values(self.count, self.left_count, self.right_count, self.origin)

    def _as_support(self, count: np.ndarray) -> np.ndarray:
        support = count / self.origin.total_weight
        support[reaches(support, 1)] = 1
        return support

    def _side_support(self, count: np.ndarray) -> np.ndarray:
        support = self._as_support(count)
        return np.where(reaches(self.support, support), self.support, support)


def _divide(top: np.ndarray, bottom: np.ndarray, by_zero: float = np.nan) -> np.ndarray:
    return np.divide(top, bottom, out=np.full(len(top), by_zero), where=bottom != 0)


def _conviction(rules: RuleCounts) -> np.ndarray:
    conviction = _divide(1 - rules.right, 1 - rules.confidence, by_zero=np.inf)
    is_independent = (rules.leverage == 0) & (rules.confidence < 1)
    return np.where(is_independent, 1.0, conviction)


def _zhangs_metric(rules: RuleCounts) -> np.ndarray:
    # The leverage is the difference of these two.
    agreeing = rules.support * (1 - rules.left)
    opposing = rules.left * (rules.right - rules.support)
    metric = _divide(agreeing - opposing, np.maximum(agreeing, opposing), by_zero=0.0)
    return np.where(rules.leverage == 0, 0.0, metric)


def _certainty(rules: RuleCounts) -> np.ndarray:
    certainty = _divide(rules.confidence - rules.right, 1 - rules.right, by_zero=0.0)
    certainty[rules.leverage == 0] = 0
    certainty[rules.left == 0] = np.nan
    return certainty


# In the order of mlxtend's columns, and then our own.
MEASURES: dict[str, Callable[[RuleCounts], np.ndarray]] = {
    "antecedent support": lambda rules: rules.left,
    "consequent support": lambda rules: rules.right,
    "support": lambda rules: rules.support,
    "confidence": lambda rules: rules.confidence,
    "lift": lambda rules: _divide(rules.support, rules.by_chance),
    "representativity": lambda rules: np.ones(len(rules.count)),  # the share of transactions with no missing value
    "leverage": lambda rules: rules.leverage,
    "conviction": _conviction,
    "zhangs_metric": _zhangs_metric,
    "jaccard": lambda rules: _divide(rules.support, rules.left + rules.right - rules.support),
    "certainty": _certainty,
    "kulczynski": lambda rules: (rules.confidence + _divide(rules.support, rules.right)) / 2,
    "count": lambda rules: rules.count,
    "p_value": lambda rules: np.exp(rules.log_p_value),
}
MEASURE = one_of(*MEASURES)

# Every other measure only falls as either side occurs more often without the other, which lets `top_k` skip itemsets.
_BETTER_WITH_COMMON_SIDES = ("antecedent support", "consequent support")


def merit(rules: RuleCounts, by: str) -> np.ndarray:
    """A measure as a key to sort by: higher is better, and NaN is worst."""
    if by == "p_value":
        return -rules.log_p_value  # many p-values are too small for a float
    values = MEASURES[by](rules)
    return np.where(np.isnan(values), -np.inf, values)


def highest_merit(counts: np.ndarray, origin: Origin, by: str, side_counts: np.ndarray | None = None) -> np.ndarray:
    """The most that any rule can have, for itemsets of these counts. One of its sides may be known to reach a count."""
    if by in _BETTER_WITH_COMMON_SIDES:
        return np.full(len(counts), np.inf)
    if side_counts is None:
        highest = merit(RuleCounts(counts, counts, counts, origin), by)
    else:
        on_the_left = merit(RuleCounts(counts, side_counts, counts, origin), by)
        on_the_right = merit(RuleCounts(counts, counts, side_counts, origin), by)
        highest = np.maximum(on_the_left, on_the_right)
    return np.where(counts > 0, highest, np.inf)
