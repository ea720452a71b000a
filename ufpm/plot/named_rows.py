"""A chart with a row for each rule, itemset or subgroup, whose name stands on the left."""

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
        names.append(_side_lines(first, "") + [line for labels in others for line in _side_lines(labels, "→ ")])
    return rows_with_names(ax, names, chart_inches)


def rows_with_names(ax: Axes | None, names: list[list[str]], chart_inches: float) -> tuple[Axes, np.ndarray]:
    """As `named_rows`, from the lines of each name."""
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


def _side_lines(labels: list[Any], start: str) -> list[str]:
    first, *others = map(caption, labels)
    return joined_lines([start + first, *others], "+")


def joined_lines(parts: list[str], joiner: str) -> list[str]:
    """Lines that are broken only between the parts."""
    lines = parts[:1]
    for part in parts[1:]:
        if len(lines[-1]) + len(part) > _LINE_CHARACTERS:
            lines.append(f"{joiner} {part}")
        else:
            lines[-1] += f" {joiner} {part}"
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
