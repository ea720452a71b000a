"""Each subgroup's mean, with its interval, against the whole."""

import numpy as np
from matplotlib.axes import Axes

from ufpm.core.validation import check, whole
from ufpm.plot.style import ACCENT, FAINT, INK, LABEL_POINTS, axes, check_drawable, inches_wide, nothing
from ufpm.results.subgroup_table import SubgroupTable
from ufpm.results.wording import number, printable

_LINE_CHARACTERS = 45
_LONGEST_CONDITION = 70
_ROW_INCHES = 0.45
_AXES_INCHES = 4.8


def subgroups(subgroups: SubgroupTable, n: int = 20, level: float = 0.95, ax: Axes | None = None) -> Axes:
    """The mean of the target in each subgroup, with its interval, beside a line at the mean of all the rows.

    Parameters
    ----------
    subgroups : SubgroupTable
        The `subgroups_` of a fitted `SubgroupDiscovery`.
    n : int, default=20
        How many to draw, from the first.
    level : float, default=0.95
        That of the intervals.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes
    """
    check_drawable(subgroups, SubgroupTable)
    check("n", n, whole())
    shown = subgroups[:n]
    lows, highs = shown.interval(level)
    if len(shown) == 0:
        return nothing(ax, "subgroups")
    names = [_lines(phrase) for phrase in shown.subgroup]
    names_inches = inches_wide(line for lines in names for line in lines)
    ax = axes(ax, names_inches + _AXES_INCHES, _ROW_INCHES * len(shown) + 1.2)

    places = np.arange(len(shown))
    ax.hlines(places, shown.whole_mean, shown.mean, color=FAINT)
    ax.axvline(shown.whole_mean, color=INK, linewidth=1, linestyle="--")
    ax.hlines(places, lows, highs, color=ACCENT, linewidth=2.5)
    ax.plot(shown.mean, places, "o", color=ACCENT)
    ax.set_yticks(places, ["\n".join(lines) for lines in names], parse_math=False, size=LABEL_POINTS)
    sizes = ax.secondary_yaxis("right")
    sizes.set_yticks(places, [f"{support:.1%} of all" for support in shown.support], size=LABEL_POINTS)

    ax.set_title(f"The dashed line is the mean of all rows, {number(shown.whole_mean)}", size=LABEL_POINTS + 1)
    ax.set(xlabel=f"mean, with its {level * 100:g}% interval", ylim=(len(shown) - 0.5, -0.5))
    for part in (ax, sizes):
        part.tick_params(axis="y", length=0)
        part.spines[["top", "right", "left"]].set_visible(False)
    ax.tick_params(axis="x", labelsize=LABEL_POINTS)
    return ax


def _lines(phrase: str) -> list[str]:
    """Broken only between conditions."""
    first, *others = (printable(condition, _LONGEST_CONDITION) for condition in phrase.split(" and "))
    lines = [first]
    for condition in others:
        if len(lines[-1]) + len(condition) > _LINE_CHARACTERS:
            lines.append(f"and {condition}")
        else:
            lines[-1] += f" and {condition}"
    return lines
