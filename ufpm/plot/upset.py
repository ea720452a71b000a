"""The most frequent itemsets, as bars above a grid of their items."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ufpm.plot.style import ACCENT, FAINT, INK, LABEL_POINTS, axes, caption, check_drawable, inches_wide, nothing
from ufpm.results.itemsets import Itemsets
from ufpm.results.sets import Sets

_COLUMN_INCHES = 0.36
_ROW_INCHES = 0.24
_ROWS_PER_BAR = 10  # the height of the tallest bar


def itemsets(itemsets: Itemsets, n: int = 15, ax: Axes | None = None) -> Axes:
    """The most frequent itemsets in UpSet style: a bar for the support, above dots for the items.

    Sampled counts get error bars of one `std_error`.

    Parameters
    ----------
    itemsets : Itemsets
        To leave out single items, pass ``itemsets[itemsets.length > 1]``.
    n : int, default=15
        How many to draw.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes
    """
    check_drawable(itemsets, Itemsets)
    top = itemsets.top(n)
    if len(top) == 0:
        return nothing(ax, "itemsets")
    sets = top._sets().with_own_labels()
    names = [caption(label) for label in sets.labels]
    width = max(inches_wide(names), 1) + _COLUMN_INCHES * max(len(top) + 1, 10)
    ax = axes(ax, width, _ROW_INCHES * (_ROWS_PER_BAR + len(names) + 2))

    errors = top.std_error / top.total_weight if top.origin.estimated else None
    ax.bar(np.arange(len(top)), top.support, 0.7, yerr=errors, color=ACCENT, ecolor=INK, capsize=2)
    tops = top.support if errors is None else top.support + errors
    height = float(tops.max()) or 1.0

    # The dots share the bars' axis, below zero.
    row_height = height / _ROWS_PER_BAR
    rows = -row_height * np.arange(1, len(names) + 1)
    _draw_dots(ax, sets, rows, row_height)

    ceiling = height * 1.06
    left, right = -0.6, len(top) - 0.4
    ticks = [tick for tick in MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(0, height) if tick < ceiling]
    ax.set_yticks([*ticks, *rows], [*(f"{tick:g}" for tick in ticks), *names], parse_math=False, size=LABEL_POINTS)
    ax.hlines(ticks, left, right, color=FAINT, linewidth=0.8, zorder=0)
    ax.set(xticks=[], xlim=(left, right), ylim=(rows[-1] - row_height / 2, ceiling))
    ax.annotate("support", (left, height / 2), (-48, 0), textcoords="offset points", rotation=90, va="center")
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    return ax


def _draw_dots(ax: Axes, sets: Sets, rows: np.ndarray, row_height: float) -> None:
    columns = np.arange(len(sets.indptr) - 1)
    for stripe in rows[::2]:
        ax.axhspan(stripe - row_height / 2, stripe + row_height / 2, color="#f4f6f7", linewidth=0, zorder=0)
    grid_x, grid_y = np.meshgrid(columns, rows)
    ax.scatter(grid_x, grid_y, s=45, color=FAINT, linewidths=0)
    held = rows[sets.items]
    ax.scatter(sets.rows.entry_rows, held, s=55, color=INK, linewidths=0, zorder=3)
    firsts = held[sets.indptr[:-1]]
    lasts = held[sets.indptr[1:] - 1]
    ax.vlines(columns, firsts, lasts, color=INK, linewidth=1.6)
