"""A chart with a row for each rule or itemset, whose name stands on the left."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ufpm.plot.style import LABEL_POINTS, axes, caption, inches_wide
from ufpm.results.sets import Sets

_LINE_CHARACTERS = 72
_LINE_INCHES = 0.16
_GAP_LINES = 0.7
_MARGIN_INCHES = 1.1  # for the title and the axis


def named_rows(ax: Axes | None, sides: list[Sets], chart_inches: float) -> tuple[Axes, np.ndarray]:
    """The Axes, and the height of the middle of each row. `sides` are the itemsets, or the two sides of the rules."""
    names = []
    for first, *others in zip(*(side.lists() for side in sides), strict=True):
        names.append(_lines(first, "") + [line for labels in others for line in _lines(labels, "→ ")])
    heights = np.array([len(lines) + _GAP_LINES for lines in names])
    middles = np.cumsum(heights) - heights / 2
    names_inches = inches_wide(line for lines in names for line in lines)
    ax = axes(ax, names_inches + chart_inches, _LINE_INCHES * heights.sum() + _MARGIN_INCHES)
    ax.set_yticks(middles, ["\n".join(lines) for lines in names], parse_math=False, size=LABEL_POINTS)
    ax.set_ylim(heights.sum(), 0)
    ax.tick_params(axis="y", length=0)
    ax.tick_params(axis="x", labelsize=LABEL_POINTS)
    ax.spines[["top", "right"]].set_visible(False)
    return ax, middles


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


def add_column(ax: Axes, heading: str, cells: list[str], middles: np.ndarray, right_edge: float) -> None:
    """Figures that end so many points to the right of the chart."""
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
