"""What the pictures share."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.font_manager import FontProperties
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.textpath import text_to_path
from matplotlib.ticker import LogLocator

from ufpm.core.validation import Allowed, check
from ufpm.results.wording import printable

INK = "#263238"
ACCENT = "#2f6f9f"
FAINT = "#dde2e6"
LIFT_COLOURS = ListedColormap(colormaps["plasma"](np.linspace(0.85, 0, 256)))  # its yellow end is lost on white
LABEL_POINTS = 9
POINTS_PER_INCH = 72
_MARGIN_INCHES = 0.12
_LABEL_GAP_POINTS = 10
_LONGEST_CAPTION = 50  # shops' product names fit


def check_drawable(result: Any, *kinds: type) -> None:
    """Only the type is shown, since a result prints as a table."""
    allowed = Allowed(lambda kind: issubclass(kind, kinds), " or ".join(kind.__name__ for kind in kinds))
    check("The type of the result", type(result), allowed, "A miner has itemsets_, and they have rules().")


def axes(ax: Axes | None, width: float, height: float) -> Axes:
    """The Axes given, or a new one in a figure of so many inches."""
    if ax is None:
        layout = ConstrainedLayoutEngine(w_pad=_MARGIN_INCHES, h_pad=_MARGIN_INCHES)
        _, ax = plt.subplots(figsize=(width, height), layout=layout)
    return ax


def make_logarithmic(ax: Axes) -> None:
    """The x axis, with plain numbers such as 0.2 and 0.5 for its ticks."""
    ax.set_xscale("log")
    ax.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter="{x:g}", minor_formatter="")


def caption(label: Any) -> str:
    """A label as short text. Draw it with ``parse_math=False``, or dollar signs would start a formula."""
    return printable(str(label), _LONGEST_CAPTION)


def inches_wide(lines: Iterable[str]) -> float:
    """The room that the widest of some labels needs."""
    font = FontProperties(size=LABEL_POINTS)
    widths = (text_to_path.get_text_width_height_descent(line, font, ismath=False)[0] for line in lines)
    return max(widths, default=0) / POINTS_PER_INCH


def name_point(ax: Axes, name: str, x: float, y: float) -> None:
    """Write a name beside a point, on the side away from x = 0."""
    is_on_right = x > 0
    offset = _LABEL_GAP_POINTS if is_on_right else -_LABEL_GAP_POINTS
    place: dict[str, Any] = {"textcoords": "offset points", "ha": "left" if is_on_right else "right", "va": "center"}
    ax.annotate(name, (x, y), (offset, 0), size=LABEL_POINTS, parse_math=False, **place)


def nothing(ax: Axes | None, what: str) -> Axes:
    ax = axes(ax, 4, 3)
    ax.set_axis_off()
    ax.text(0.5, 0.5, f"No {what}", ha="center", va="center", color=INK, transform=ax.transAxes)
    return ax
