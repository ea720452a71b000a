"""Pictures of itemsets and rules."""

from itertools import combinations

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.ticker import LogLocator, MaxNLocator

from ufpm.plot.style import ACCENT, FAINT, INK, axes, caption, nothing
from ufpm.results.itemsets import Itemsets
from ufpm.results.rules import Rules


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
    top = itemsets.top(n)
    sets = top._sets()
    items, rows = np.unique(sets.items, return_inverse=True)
    ax = axes(ax, max(5, 2.5 + 0.36 * len(top)), 2.8 + 0.24 * len(items))
    if not len(top):
        return nothing(ax, "itemsets")

    x, errors = np.arange(len(top)), getattr(top, "std_error", np.zeros(len(top))) / top.n_transactions
    ax.bar(x, top.support, 0.7, yerr=errors if errors.any() else None, color=ACCENT, ecolor=INK, capsize=2)
    # The dots share the bars' axis, below zero.
    height = float((top.support + errors).max())
    step = height / 10
    y = -step * (np.arange(len(items)) + 1)
    for stripe in y[::2]:
        ax.axhspan(stripe - step / 2, stripe + step / 2, color="#f4f6f7", linewidth=0, zorder=0)
    ax.scatter(np.tile(x, len(y)), np.repeat(y, len(x)), s=45, color=FAINT, linewidths=0)
    ax.scatter(np.repeat(x, top.length), y[rows], s=55, color=INK, linewidths=0, zorder=3)
    ax.vlines(x, y[rows[sets.indptr[:-1]]], y[rows[sets.indptr[1:] - 1]], color=INK, linewidth=1.6)

    ticks = [tick for tick in MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(0, height) if tick <= height * 1.05]
    names = [*(f"{tick:g}" for tick in ticks), *map(caption, sets.labels[items])]
    ax.set_yticks([*ticks, *y], names, parse_math=False)
    ax.hlines(ticks, -0.6, len(top) - 0.4, color=FAINT, linewidth=0.8, zorder=0)
    ax.set(xticks=[], xlim=(-0.6, len(top) - 0.4), ylim=(y[-1] - step / 2, height * 1.06))
    ax.annotate("support", (-0.6, height / 2), (-48, 0), textcoords="offset points", rotation=90, va="center")
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    return ax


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
    ax = axes(ax, 6.5, 4.5)
    if not len(rules):
        return nothing(ax, "rules")
    rules = rules[np.argsort(rules.lift)]
    size = float(np.clip(1200 / np.sqrt(len(rules)), 4, 40))
    colours = ListedColormap(colormaps["plasma"](np.linspace(0.85, 0, 256)))  # its yellow end is lost on white
    points = ax.scatter(
        rules.support, rules.confidence, size, rules.lift, cmap=colours, linewidths=0, rasterized=len(rules) > 5000
    )
    ax.figure.colorbar(points, ax=ax, label="lift")
    ax.set(xlabel="support", ylabel="confidence")
    if rules.support.max() > 20 * rules.support.min():
        ax.set_xscale("log")
        ax.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter="{x:g}", minor_formatter="")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def network(itemsets: Itemsets, n: int = 40, ax: Axes | None = None) -> Axes:
    """Items on a circle, joined where they share one of the most frequent itemsets. A wider line is more support.

    Parameters
    ----------
    itemsets : Itemsets
        Those of two or more items are used.
    n : int, default=40
        How many of them.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes
    """
    ax = axes(ax, 7, 7)
    top = itemsets[itemsets.length > 1].top(n)
    if not len(top):
        return nothing(ax, "itemsets of two or more items")
    sets = top._sets()
    items, places = np.unique(sets.items, return_inverse=True)
    links: dict[tuple[int, int], float] = {}
    for members, support in zip(np.split(places, sets.indptr[1:-1]), top.support, strict=True):
        for pair in combinations(members.tolist(), 2):
            links.setdefault(pair, support)

    angles = np.pi / 2 - 2 * np.pi * np.arange(len(items)) / len(items)
    points = np.column_stack([np.cos(angles), np.sin(angles)])
    strengths = np.zeros(len(items))
    for (a, b), support in reversed(links.items()):
        share = support / top.support[0]
        curve = Path([points[a], (points[a] + points[b]) / 5, points[b]], [Path.MOVETO, Path.CURVE3, Path.CURVE3])
        ax.add_patch(PathPatch(curve, fill=False, color=ACCENT, linewidth=5 * share, alpha=0.15 + 0.6 * share))
        strengths[[a, b]] += support
    ax.scatter(points[:, 0], points[:, 1], 30 + 270 * strengths / strengths.max(), INK, edgecolors="white", zorder=3)
    for label, (x, y), angle in zip(sets.labels[items], points * 1.1, np.degrees(angles), strict=True):
        rotation, side = (angle + 180, "right") if x < -1e-9 else (angle, "left")
        ax.text(x, y, caption(label), rotation=rotation, rotation_mode="anchor", ha=side, va="center", parse_math=False)
    ax.set(xlim=(-1.75, 1.75), ylim=(-1.75, 1.75), aspect="equal")
    ax.set_axis_off()
    return ax
