"""An audit: the true measures of findings that were mined from scores, with intervals, from a few checked rows.

The estimate is turned into counts in an *effective* number of rows: as many as would have had to be checked to be as
precise without the scores. The intervals are those of such counts, so they widen as they should when cases are few.
"""

from dataclasses import replace
from statistics import NormalDist
from typing import Any

import numpy as np

from ufpm.results.page.outline import Outline
from ufpm.results.table import ColumnTable
from ufpm.results.trust.checked import checked_rows
from ufpm.results.trust.findings import LEFT, RIGHT, WHOLE, Findings, measured
from ufpm.results.trust.intervals import LOW, bound, interval
from ufpm.results.trust.regression import Estimate, estimate

# Scores that made no error in the checked rows may still make some in the others. An interval of z standard errors
# allows for this many times z² unseen errors of the worst kind, which is more than a Poisson count of 0 can hide.
_UNSEEN_ERRORS = 2


class Audit(ColumnTable):
    """What `audit` gives: a row for each itemset or rule, in order. Each column is an attribute too, as an array.

    Index it with a slice, a boolean mask or an array of positions to get some of the rows.

    Attributes
    ----------
    support, confidence, lift : ndarray
        The estimates for the truth of the whole data. Itemsets have only the first.
    support_low, support_high, confidence_low, confidence_high, lift_low, lift_high : ndarray
        The ends of their intervals.
    mined_lift, mined_support : ndarray
        What the scores gave: the first for rules, and the second for itemsets.
    confirmed : ndarray of bool
        For rules, whether the true lift is above 1. The chance that any is confirmed wrongly is at most 1 - `level`.
    level : float
        That of the intervals.
    """

    level: float

    def _outline(self) -> Outline:
        outline = super()._outline()
        # Printing has no room for a rule's support, but the page has.
        return replace(outline, shown=list(dict.fromkeys([*outline.shown, "support"])))


def audit(findings: Findings, X: Any, truth: Any, level: float) -> Audit:
    origin = findings.origin
    if origin.weighted or origin.estimated:
        counted = "were counted with weights" if origin.weighted else "have counts from samples"
        raise ValueError(
            f"An audit needs exact counts of unweighted transactions, and these {findings.noun}s {counted}. "
            "Call recount on all the transactions first, without weights."
        )
    checked = checked_rows(findings, X, truth)
    n_checked = checked.scores.n_rows
    estimated = estimate(findings, checked)
    is_regressed = estimated.plain_scatter[:, WHOLE, WHOLE] > 0
    regressed = Estimate(*(field[is_regressed] for field in estimated))

    def effective(measure: str, risk: float) -> tuple[np.ndarray, np.ndarray]:
        n_rows = np.full(len(findings), float(n_checked))
        n_rows[is_regressed] *= _gain(regressed, measure, risk)
        return estimated.supports * n_rows[:, None], n_rows

    columns = findings.naming_columns()
    names = list(columns)
    for measure in findings.measures:
        columns[measure] = measured(measure, estimated.supports, 1)
        ends = interval(measure, *effective(measure, (1 - level) / 2), level)
        columns[f"{measure}_low"], columns[f"{measure}_high"] = ends
    main = findings.measures[-1]
    columns[f"mined_{main}"] = measured(main, findings.counts, origin.total_weight)
    shown = [f"mined_{main}", main, f"{main}_low", f"{main}_high"]
    if findings.are_rules:
        # The risk of an interval's low end is shared among the rules, so only some with a `lift_low` above 1 pass.
        risk_of_each = (1 - level) / 2 / max(len(findings), 1)
        counts, n_rows = effective("lift", risk_of_each)
        confirmed = np.asarray(columns["lift_low"]) > 1
        confirmed[confirmed] = bound("lift", counts[confirmed], n_rows[confirmed], risk_of_each, LOW) > 1
        columns["confirmed"] = confirmed
        shown += ["confirmed", "confidence"]

    heading = f"{{rows}} audited on {n_checked:,} of {origin.describe()}, with {100 * level:g}% intervals"
    result = Audit(findings.noun, heading, columns, shown + names)
    result.level = level
    return result


def _gain(estimated: Estimate, measure: str, risk: float) -> np.ndarray:
    """How many times smaller the scores make the variance of a measure, by the delta method on its logarithm."""
    supports = estimated.supports
    inverses = 1 / np.where(supports > 0, supports, np.inf)
    slopes = np.zeros_like(supports)  # of the measure's logarithm, in each support
    slopes[:, WHOLE] = inverses[:, WHOLE]
    for role in {"support": [], "confidence": [LEFT], "lift": [LEFT, RIGHT]}[measure]:
        slopes[:, role] = -inverses[:, role]

    # The most by which the truth of one row can move the logarithm. A row pulls it down most by holding only the rarer
    # side, and up most by holding both sides or neither.
    side_slopes = slopes[:, LEFT:]
    worst_error = np.maximum(slopes.sum(axis=1), 0) - side_slopes.min(axis=1, initial=0)
    unseen = _UNSEEN_ERRORS * max(NormalDist().inv_cdf(risk) ** 2, 1) * worst_error**2

    slope_products = np.einsum("fs,ft->fst", slopes, slopes)

    def variance(scatter: np.ndarray) -> np.ndarray:
        return np.einsum("fst,fst->f", slope_products, scatter).clip(min=0) + unseen

    # A few rows of high scores may decide the slopes, so their errors are taken to vary as much as they can.
    from_slopes = estimated.leverage * (worst_error / 2) ** 2
    with_scores = variance(estimated.scatter) + from_slopes
    return np.divide(variance(estimated.plain_scatter), with_scores, np.ones(len(unseen)), where=unseen > 0)
