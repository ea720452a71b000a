"""Rules as a network in three columns: the items of antecedents, a dot for each rule, and the items of consequents."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from ufpm.plot.style import INK, LABEL_POINTS, LIFT_COLOURS, axes, caption, inches_wide, name_point, nothing
from ufpm.results.rules import LEFT, RIGHT, Rules
from ufpm.results.sets import Sets

_LINKS_INCHES = 4.6
_DOT_INCHES = 0.17
_NAME_INCHES = 0.22
_FRAME_INCHES = 1.4  # for the headings and the colour bar
_N_SWEEPS = 6


def draw_rules(rules: Rules, ax: Axes | None) -> Axes:
    if len(rules) == 0:
        return nothing(ax, "rules")
    sides = [rules._sets(role).with_own_labels() for role in (LEFT, RIGHT)]
    names = [[caption(label) for label in side.labels] for side in sides]
    height = max(_DOT_INCHES * len(rules), _NAME_INCHES * max(map(len, names)), 1)
    ax = axes(ax, _LINKS_INCHES + sum(map(inches_wide, names)), height + _FRAME_INCHES)
    rule_heights, item_heights = _untangled(sides)

    areas = 30 + 70 * rules.support / (rules.support.max() or 1)
    dots = ax.scatter(np.zeros(len(rules)), rule_heights, areas, rules.lift, cmap=LIFT_COLOURS, zorder=3)
    ax.figure.colorbar(dots, ax=ax, label="lift", location="bottom", shrink=0.7, aspect=30, pad=0.02)
    # A line has the colour of its rule, so that the eye can follow it through the others.
    colours = dots.to_rgba(rules.lift)
    for x, side, side_names, heights in zip((-1, 1), sides, names, item_heights, strict=True):
        for rule, item in zip(side.rows.entry_rows, side.items, strict=True):
            start, end = rule_heights[rule], heights[item]
            points = [(0, start), (x / 2, start), (x / 2, end), (x, end)]
            curve = Path(points, [Path.MOVETO, Path.CURVE4, Path.CURVE4, Path.CURVE4])
            ax.add_patch(PathPatch(curve, fill=False, color=colours[rule], linewidth=1, alpha=0.7))
        ax.scatter(np.full(len(heights), x), heights, 22, INK, marker="o" if x < 0 else ">", zorder=3)
        for name, y in zip(side_names, heights, strict=True):
            name_point(ax, name, x, y)

    for place, heading in [("left", "if"), ("center", "rule"), ("right", "then")]:
        ax.set_title(heading, loc=place, size=LABEL_POINTS, style="italic")  # type: ignore[arg-type]
    ax.set(xlim=(-1.04, 1.04), ylim=(1.01, -0.01))
    ax.set_axis_off()
    return ax


def _untangled(sides: list[Sets]) -> tuple[np.ndarray, list[np.ndarray]]:
    """The heights of the rules, and of each side's items, from 0 at the top to 1.

    Each column in turn is ordered by the mean height of what it is joined to, so that few lines cross.
    """
    joined_rules = [side.rows.entry_rows for side in sides]
    rule_heights = _spread(np.arange(sides[0].rows.n_rows))
    for _ in range(_N_SWEEPS):
        item_heights = [
            _spread(_means(side.items, rule_heights[rules])) for side, rules in zip(sides, joined_rules, strict=True)
        ]
        pulls = [heights[side.items] for side, heights in zip(sides, item_heights, strict=True)]
        rule_heights = _spread(_means(np.concatenate(joined_rules), np.concatenate(pulls)))
    return rule_heights, item_heights


def _means(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.bincount(groups, values) / np.bincount(groups)


def _spread(values: np.ndarray) -> np.ndarray:
    """Evenly spaced heights, in the order of the values."""
    ranks = np.argsort(np.argsort(values, kind="stable"))
    return (ranks + 0.5) / len(values)
