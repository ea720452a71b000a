"""All the rules as points, and the best of them by name."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator

from ufpm.plot.style import ACCENT, INK, LABEL_POINTS, LIFT_COLOURS, axes, caption, check_drawable, inches_wide, nothing
from ufpm.results.rules import LEFT, RIGHT, Rules
from ufpm.results.wording import aligned_numbers, plural

_MOST_VECTOR_POINTS = 5000
_WIDEST_LINEAR_RANGE = 20  # the ratio of supports past which their axis is logarithmic
_LINE_CHARACTERS = 72
_LINE_INCHES = 0.16
_GAP_LINES = 0.7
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
        ax.set_xscale("log")
        ax.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter="{x:g}", minor_formatter="")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def top_rules(rules: Rules, n: int = 20, by: str = "lift", ax: Axes | None = None) -> Axes:
    """The best rules by name, each with a bar for the measure, and its confidence and count.

    Parameters
    ----------
    rules : Rules
        For rules about different items, pass ``rules.top(n, diverse=True)``.
    n : int, default=20
        How many to draw.
    by : str, default="lift"
        The measure.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes
    """
    check_drawable(rules, Rules)
    best = rules.top(n, by)
    if len(best) == 0:
        return nothing(ax, "rules")
    sides = zip(best._sets(LEFT).lists(), best._sets(RIGHT).lists(), strict=True)
    names = [_lines(left, "") + _lines(right, "→ ") for left, right in sides]
    heights = np.array([len(lines) + _GAP_LINES for lines in names])
    middles = np.cumsum(heights) - heights / 2
    names_inches = inches_wide(line for lines in names for line in lines)
    ax = axes(ax, names_inches + _BAR_INCHES, _LINE_INCHES * heights.sum() + 1)

    values, axis_name = _bar_values(best, by)
    # An infinite conviction gets the longest bar, and NaN gets none.
    longest = np.abs(values[np.isfinite(values)]).max(initial=0) or 1.0
    bars = ax.barh(middles, np.nan_to_num(values, posinf=longest * 1.1), height=1.4, color=ACCENT)
    ax.bar_label(bars, aligned_numbers(values), padding=3, size=LABEL_POINTS, color=INK)
    ax.set_yticks(middles, ["\n".join(lines) for lines in names], parse_math=False, size=LABEL_POINTS)
    _add_column(ax, "confidence", [f"{value:.0%}" for value in best.confidence], middles, right_edge=50)
    _add_column(ax, "count", aligned_numbers(best.count), middles, right_edge=95)

    title = f"{plural(len(best), 'rule')} by {by}, from {best.origin.describe()}"
    ax.set_title(title, loc="right", size=LABEL_POINTS + 1, pad=16)
    ax.margins(x=0.15)
    ax.set(xlabel=axis_name, ylim=(heights.sum(), 0))
    ax.tick_params(axis="y", length=0)
    ax.tick_params(axis="x", labelsize=LABEL_POINTS)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _lines(labels: list[Any], start: str) -> list[str]:
    """One side of a rule, broken only between its labels."""
    first, *others = map(caption, labels)
    lines = [start + first]
    for name in others:
        if len(lines[-1]) + len(name) > _LINE_CHARACTERS:
            lines.append(f"+ {name}")
        else:
            lines[-1] += f" + {name}"
    return lines


def _bar_values(rules: Rules, by: str) -> tuple[np.ndarray, str]:
    if by == "p_value":
        return -rules._counts().log_p_value / math.log(10), "-log10 of the p-value"
    return rules.measure(by), by


def _add_column(ax: Axes, heading: str, cells: list[str], middles: np.ndarray, right_edge: float) -> None:
    """Figures that end so many points to the right of the bars."""
    place: dict[str, Any] = {
        "xycoords": ax.get_yaxis_transform(),
        "xytext": (right_edge, 0),
        "textcoords": "offset points",
        "ha": "right",
        "size": LABEL_POINTS,
        "annotation_clip": False,
    }
    ax.annotate(heading, (1, 0), va="bottom", style="italic", **place)
    for cell, middle in zip(cells, middles, strict=True):
        ax.annotate(cell, (1, middle), va="center", **place)
