"""Where a support, confidence or lift lies in the population that the rows were drawn from.

A support and a confidence are proportions, and get Clopper and Pearson's exact bounds. A lift is the ratio of two
proportions, whose bounds are combined by the method of variance estimates recovery (Zou and Donner). Counts need not be
whole numbers.
"""

import numpy as np
import pyarrow as pa

from ufpm.core.limits import TOLERANCE
from ufpm.results.sets import distinct_examples
from ufpm.results.trust.findings import LEFT, RIGHT, WHOLE

DEFAULT_LEVEL = 0.95
LOW, HIGH = -1, 1  # the ends of an interval, as directions from the estimate
_LEAST_APPROXIMATED = 10  # from here on, the formula is off by under 1% of the distance to a bound


def interval(
    measure: str, counts: np.ndarray, total: np.ndarray | float, level: float
) -> tuple[np.ndarray, np.ndarray]:
    """The low and high ends, from counts by role in so many rows."""
    risk = (1 - level) / 2
    return bound(measure, counts, total, risk, LOW), bound(measure, counts, total, risk, HIGH)


def bound(measure: str, counts: np.ndarray, total: np.ndarray | float, risk: float, end: int) -> np.ndarray:
    """One end, beyond which the true value lies with a probability of at most `risk`."""
    totals = np.broadcast_to(total, len(counts))
    if measure == "lift":
        return _lift_bound(counts, totals, risk, end)
    trials = totals if measure == "support" else counts[:, LEFT]
    return _proportion_bound(counts[:, WHOLE], trials, risk, end)


def _proportion_bound(successes: np.ndarray, trials: np.ndarray, risk: float, end: int) -> np.ndarray:
    failures = np.maximum(trials - successes, 0)
    if end == HIGH:
        return 1 - _proportion_bound(failures, trials, risk, LOW)
    return _beta_quantile(successes, failures + 1, risk)


def _beta_quantile(a: np.ndarray, b: np.ndarray, risk: float) -> np.ndarray:
    """It is 0 where `a` is. SciPy's search for a quantile would take most of an audit's time, so it is spared."""
    from scipy import special

    # Counts that are not whole have no exact bounds, so a close formula serves as well.
    is_whole = np.abs(a - a.round()) + np.abs(b - b.round()) <= TOLERANCE * (a + b)
    z = special.ndtri(risk)
    is_approximated = ~is_whole & (np.minimum(a, b) >= max(_LEAST_APPROXIMATED, z**2))
    quantiles = np.zeros(len(a))
    quantiles[is_approximated] = _paulson_quantile(a[is_approximated], b[is_approximated], z)
    # Small counts recur, so each pair of them is looked for once.
    is_searched = ~is_approximated & (a > 0)
    pairs, places = _distinct_rows(np.column_stack([a[is_searched], b[is_searched]]))
    quantiles[is_searched] = special.betaincinv(pairs[:, 0], pairs[:, 1], risk)[places]
    return quantiles


def _distinct_rows(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Those rows, and each row's position among them. Arrow hashes their bytes, where NumPy would sort them."""
    row_type = pa.binary(matrix.shape[1] * matrix.itemsize)
    rows = pa.Array.from_buffers(row_type, len(matrix), [None, pa.py_buffer(matrix.ravel())])
    examples, places = distinct_examples(rows)
    return matrix[examples], places


def _paulson_quantile(a: np.ndarray, b: np.ndarray, z: float) -> np.ndarray:
    """The odds are a ratio of two gamma variables, whose cube roots are nearly normal (Paulson, 1942)."""
    a_variance = 1 / (9 * a)
    b_variance = 1 / (9 * b)
    a_mean = 1 - a_variance
    b_mean = 1 - b_variance
    spread = np.sqrt(a_mean**2 * b_variance + b_mean**2 * a_variance - z**2 * a_variance * b_variance)
    root = (a_mean * b_mean + z * spread) / (b_mean**2 - z**2 * b_variance)
    scaled = a * root * root * root
    return scaled / (scaled + b)


def _lift_bound(counts: np.ndarray, total: np.ndarray, risk: float, end: int) -> np.ndarray:
    """The lift is the confidence of the rule from the rarer side to the commoner, over the commoner side's support."""
    both = counts[:, WHOLE]
    rarer = np.minimum(counts[:, LEFT], counts[:, RIGHT])
    commoner = np.maximum(counts[:, LEFT], counts[:, RIGHT])
    confidence_bound = _proportion_bound(both, rarer, risk, end)
    support_bound = _proportion_bound(commoner, total, risk, -end)

    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        confidence = np.minimum(both / rarer, 1)
        support = np.minimum(commoner / total, 1)
        # How far each could move the logarithm of the lift. Chance moves the two together, so part of that cancels.
        by_confidence = np.abs(np.log(confidence_bound / confidence))
        by_support = np.abs(np.log(support_bound / support))
        squared_correlation = np.nan_to_num(both * (1 - confidence) / (commoner * (1 - support)), posinf=0)
        correlation = np.sqrt(squared_correlation.clip(0, 1))
        # That reasoning is for normal errors. The fewer rows the confidence rests on, the more the two are just added.
        normality = 1 - 1 / (1 + np.minimum(both, np.maximum(rarer - both, 0)))
        correlation = (correlation + 1) * normality - 1
        squared = (by_confidence - by_support) ** 2 + 2 * (1 - correlation) * by_confidence * by_support
        combined = confidence / support * np.exp(end * np.sqrt(squared))
        # Where that has no value, as when the sides never meet, both proportions are put at their bounds at once.
        cautious = confidence_bound / support_bound
    return np.where(np.isfinite(combined), combined, cautious)
