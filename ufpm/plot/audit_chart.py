"""What the scores gave, beside what an audit found."""

import numpy as np
from matplotlib.axes import Axes

from ufpm.core.validation import check, whole
from ufpm.plot.named_rows import add_column, named_rows
from ufpm.plot.style import ACCENT, FAINT, INK, LABEL_POINTS, check_drawable, make_logarithmic, nothing
from ufpm.results.sets import Sets
from ufpm.results.trust.auditing import Audit

_CHART_INCHES = 5.2
_MARGIN = 1.3  # the ratio of each end of the axis to the furthest value
_WIDEST_REACH = 4  # how many times further than the estimates an interval may stretch the axis


def audit(audit: Audit, n: int = 20, ax: Axes | None = None) -> Axes:
    """The mined lift of each rule, or support of each itemset, beside the audited one and its interval.

    Parameters
    ----------
    audit : Audit
        From `Rules.audit` or `Itemsets.audit`.
    n : int, default=20
        How many of its first rows to draw.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes
    """
    check_drawable(audit, Audit)
    check("n", n, whole(least=0))
    shown = audit[:n]
    if len(shown) == 0:
        return nothing(ax, "audited rows")
    columns = shown._columns()
    measure = "lift" if "lift" in columns else "support"
    names = (f"mined_{measure}", measure, f"{measure}_low", f"{measure}_high")
    mined, true, low, high = (getattr(shown, name) for name in names)
    ax, middles = named_rows(ax, [cells for cells in columns.values() if isinstance(cells, Sets)], _CHART_INCHES)

    # The axis is logarithmic, so an estimate of 0, and an interval without an end, are drawn at its edge.
    values = np.concatenate([mined, true, high[true == 0], [1] if measure == "lift" else []])
    values = values[np.isfinite(values) & (values > 0)]
    if len(values) == 0:
        values = np.ones(1)
    left = max(min(low.min(), values.min()), values.min() / _WIDEST_REACH) / _MARGIN
    right = min(max(high.max(), values.max()), values.max() * _WIDEST_REACH) * _MARGIN
    ax.hlines(middles, low.clip(left, right), high.clip(left, right), color=ACCENT, linewidth=1.5)
    label = f"audited, with a {100 * audit.level:g}% interval"
    ax.scatter(true.clip(left, right), middles, 28, ACCENT, zorder=3, clip_on=False, label=label)
    ax.scatter(mined.clip(left, right), middles, 28, "white", edgecolors=INK, marker="D", zorder=2, label="mined")
    if measure == "lift":
        ax.axvline(1, color=FAINT, zorder=0)
        add_column(ax, "confirmed", ["yes" if each else "no" for each in shown.confirmed], middles, right_edge=50)

    make_logarithmic(ax)
    ax.set(xlim=(left, right), xlabel=measure)
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False, fontsize=LABEL_POINTS, borderaxespad=0)
    return ax
