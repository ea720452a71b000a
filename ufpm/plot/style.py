"""What the pictures share."""

from typing import Any

from matplotlib import pyplot as plt
from matplotlib.axes import Axes

from ufpm.results.table import printable

INK, ACCENT, FAINT = "#263238", "#2f6f9f", "#dde2e6"


def axes(ax: Axes | None, width: float, height: float) -> Axes:
    return ax or plt.subplots(figsize=(width, height), layout="constrained")[1]


def caption(label: Any) -> str:
    """A label as short text. Draw it with ``parse_math=False``, or dollar signs would start a formula."""
    return printable(str(label), 30)


def nothing(ax: Axes, what: str) -> Axes:
    ax.set_axis_off()
    ax.text(0.5, 0.5, f"No {what}", ha="center", va="center", color=INK, transform=ax.transAxes)
    return ax
