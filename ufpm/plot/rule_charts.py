"""All the rules as points, and the best of them by name."""

import math

import numpy as np
from matplotlib.axes import Axes

from ufpm.core.validation import check, whole
from ufpm.plot.named_rows import add_column, named_rows
from ufpm.plot.style import ACCENT, INK, LABEL_POINTS, LIFT_COLOURS, axes, check_drawable, make_logarithmic, nothing
from ufpm.results.rules import LEFT, RIGHT, Rules
from ufpm.results.trust.intervals import DEFAULT_LEVEL
from ufpm.results.trust.testability import is_testable
from ufpm.results.wording import aligned_numbers, plural

_MOST_VECTOR_POINTS = 5000
_WIDEST_LINEAR_RANGE = 20  # the ratio of supports past which their axis is logarithmic
_LONGEST_INTERVAL = 2  # times the longest bar; an interval may have no upper end
_BAR_INCHES = 4.6  # with the two columns of figures


def rules(rules: Rules, ax: Axes | None = None) -> Axes:
    """Each rule as a point of support and confidence, coloured by lift.

    Parameters
    ----------
    rules : Rules
        All are drawn, those of the highest lift on top.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes
    """
    check_drawable(rules, Rules)
    if len(rules) == 0:
        return nothing(ax, "rules")
    ax = axes(ax, 6.5, 4.5)
    rules = rules[np.argsort(rules.lift)]
    support = rules.support
    area = float(np.clip(1200 / np.sqrt(len(rules)), 4, 40))  # smaller as they crowd
    is_crowded = len(rules) > _MOST_VECTOR_POINTS
    dots = ax.scatter(
        support, rules.confidence, area, rules.lift, cmap=LIFT_COLOURS, linewidths=0, rasterized=is_crowded
    )
    ax.figure.colorbar(dots, ax=ax, label="lift")
    ax.set(xlabel="support", ylabel="confidence")
    if support.max() > _WIDEST_LINEAR_RANGE * support.min() > 0:
        make_logarithmic(ax)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def top_rules(rules: Rules, n: int = 20, by: str = "lift", ax: Axes | None = None) -> Axes:
    """The best rules by name, each with a bar for the measure, and its confidence and count.

    A support, confidence or lift also gets its 95% `interval`, unless the counts are sampled or weighted.

    Parameters
    ----------
    rules : Rules
        For rules about different items, pass ``rules.top(n, diverse=True)``.
    n : int, default=20
        How many to draw. Of a rule and its mirror image, only the better is drawn, or else the more confident.
    by : str, default="lift"
        The measure.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes
    """
    check_drawable(rules, Rules)
    check("n", n, whole(least=0))
    best = _without_mirrors(rules.top(2 * n, by))[:n]
    if len(best) == 0:
        return nothing(ax, "rules")
    ax, middles = named_rows(ax, [best._sets(LEFT), best._sets(RIGHT)], _BAR_INCHES)

    values, axis_name = _bar_values(best, by)
    # An infinite conviction gets the longest bar, and NaN gets none.
    longest = np.abs(values[np.isfinite(values)]).max(initial=0) or 1.0
    ends = np.nan_to_num(values, posinf=longest * 1.1)
    ax.barh(middles, ends, height=1.4, color=ACCENT)
    if best.origin.uncertain and by != "p_value":
        axis_name = f"expected {axis_name}"
    if by in best._findings().measures and is_testable(best.origin):
        low, high = best.interval(by)
        ends = np.minimum(high, longest * _LONGEST_INTERVAL)
        ax.hlines(middles, low, ends, color=INK, linewidth=1.2)
        axis_name += f", with a {DEFAULT_LEVEL:.0%} interval"
    for figure, end, middle in zip(aligned_numbers(values), ends, middles, strict=True):
        offset = (3, 0) if end >= 0 else (-3, 0)
        side = "left" if end >= 0 else "right"
        ax.annotate(figure, (end, middle), offset, textcoords="offset points", ha=side, va="center", size=LABEL_POINTS)
    add_column(ax, "confidence", [f"{value:.0%}" for value in best.confidence], middles, right_edge=50)
    count_name = "expected\ncount" if best.origin.uncertain else "count"
    add_column(ax, count_name, aligned_numbers(best.count), middles, right_edge=100)

    title = f"{plural(len(best), 'rule')} by {by}, from {best.origin.describe()}"
    ax.set_title(title, loc="right", size=LABEL_POINTS + 1, pad=16)
    ax.margins(x=0.15)
    ax.set_xlabel(axis_name)
    return ax


def _without_mirrors(rules: Rules) -> Rules:
    """Of A → C and C → A, only the one that comes first."""
    firsts: dict[frozenset[int], int] = {}
    for position, sides in enumerate(rules.nodes[:, LEFT:].tolist()):
        firsts.setdefault(frozenset(sides), position)
    return rules[list(firsts.values())]


def _bar_values(rules: Rules, by: str) -> tuple[np.ndarray, str]:
    if by == "p_value":
        return -rules._counts().log_p_value / math.log(10), "-log10 of the p-value"
    return rules.measure(by), by
