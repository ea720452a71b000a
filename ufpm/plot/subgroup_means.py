"""Each subgroup's mean, with its interval, against the whole."""

from matplotlib.axes import Axes

from ufpm.core.validation import check, whole
from ufpm.plot.named_rows import add_column, joined_lines, rows_with_names
from ufpm.plot.style import ACCENT, FAINT, INK, LABEL_POINTS, check_drawable, nothing
from ufpm.results.subgroup_table import SubgroupTable
from ufpm.results.trust.intervals import DEFAULT_LEVEL
from ufpm.results.wording import number, printable

_LONGEST_CONDITION = 70
_CHART_INCHES = 4.8


def subgroups(subgroups: SubgroupTable, n: int = 20, level: float = DEFAULT_LEVEL, ax: Axes | None = None) -> Axes:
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
    ax, middles = rows_with_names(ax, [_lines(phrase) for phrase in shown.subgroup], _CHART_INCHES)

    ax.hlines(middles, shown.whole_mean, shown.mean, color=FAINT)
    ax.axvline(shown.whole_mean, color=INK, linewidth=1, linestyle="--")
    ax.hlines(middles, lows, highs, color=ACCENT, linewidth=2.5)
    ax.plot(shown.mean, middles, "o", color=ACCENT)
    add_column(ax, "support", [f"{support:.1%}" for support in shown.support], middles, right_edge=45)
    ax.set_title(f"The dashed line is the mean of all rows, {number(shown.whole_mean)}", size=LABEL_POINTS + 1, pad=16)
    ax.set_xlabel(f"mean, with its {level * 100:g}% interval")
    return ax


def _lines(phrase: str) -> list[str]:
    return joined_lines([printable(condition, _LONGEST_CONDITION) for condition in phrase.split(" and ")], "and")
