"""Items on a ring, joined by the itemsets that they share."""

from itertools import combinations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee

from ufpm.plot.rule_network import draw_rules
from ufpm.plot.style import ACCENT, INK, axes, caption, check_drawable, inches_wide, name_point, nothing
from ufpm.results.itemsets import Itemsets
from ufpm.results.rules import DEFAULT_MEASURE, Rules
from ufpm.results.sets import Sets

_RING_INCHES = 5.5
_ROW_INCHES = 0.3
_FLATTENING = 0.85  # below 1, it keeps the two halves of the ring apart at the top and the bottom


def network(itemsets: Itemsets | Rules, n: int = 40, ax: Axes | None = None) -> Axes:
    """Items, joined by the itemsets or rules that they share.

    Itemsets join their items on a ring, by lines that are wider with more support. Rules read from left to right: each
    is a dot between the items of its antecedent and of its consequent, coloured by lift and larger with more support.

    Parameters
    ----------
    itemsets : Itemsets or Rules
        The most frequent itemsets of two or more items are used, or the best rules: by lift, unless they are sorted.
    n : int, default=40
        How many of them.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes
    """
    check_drawable(itemsets, Itemsets, Rules)
    if isinstance(itemsets, Rules):
        return draw_rules(itemsets.top(n, itemsets.sorted_by or DEFAULT_MEASURE), ax)
    top = itemsets[itemsets.length > 1].top(n)
    if len(top) == 0:
        return nothing(ax, "itemsets of two or more items")

    sets = top._sets().with_own_labels()
    names = [caption(label) for label in sets.labels]
    height = max(_RING_INCHES, _ROW_INCHES * len(names) / 2)
    ax = axes(ax, _RING_INCHES + 2 * inches_wide(names), height + 1)
    points = _ring(sets)
    shares = top.support / (top.support.max() or 1)
    _draw_links(ax, points, np.split(sets.items, sets.indptr[1:-1]), shares)

    strengths = np.bincount(sets.items, shares[sets.rows.entry_rows])
    areas = 30 + 170 * strengths / (strengths.max() or 1)
    ax.scatter(points[:, 0], points[:, 1], areas, INK, edgecolors="white", zorder=3)
    for name, (x, y) in zip(names, points, strict=True):
        name_point(ax, name, x, y)
    ax.set(xlim=(-1.05, 1.05), ylim=(-1.05, 1.05))
    ax.set_axis_off()
    return ax


def _ring(sets: Sets) -> np.ndarray:
    """A point for each item, down the right and up the left. Even steps in height leave room for level labels."""
    n_items = len(sets.labels)
    holds = sparse.csr_array((np.ones(len(sets.items)), sets.items, sets.indptr))
    order = reverse_cuthill_mckee(sparse.csr_array(holds.T @ holds), symmetric_mode=True)
    n_right = (n_items + 1) // 2
    n_left = n_items - n_right
    downward = 1 - (2 * np.arange(n_right) + 1) / n_right
    upward = (2 * np.arange(n_left) + 1) / n_left - 1
    y = np.concatenate([downward, upward])
    x = np.sqrt(1 - _FLATTENING * y**2)
    x[n_right:] *= -1
    points = np.empty((n_items, 2))
    points[order] = np.column_stack([x, y])
    return points


def _drawn_inward(ends: np.ndarray) -> np.ndarray:
    """A point between some on the ring, and off it: the farther apart they are, the nearer the centre."""
    spread = np.ptp(ends, axis=0).max()
    return ends.mean(axis=0) * max(0.85 - 0.7 * spread, 0.25)


def _draw_links(ax: Axes, points: np.ndarray, members: list[np.ndarray], shares: np.ndarray) -> None:
    links: dict[tuple[int, int], float] = {}
    for items, share in zip(members, shares, strict=True):
        for pair in combinations(items.tolist(), 2):
            links.setdefault(pair, share)
    for (a, b), share in reversed(links.items()):  # the widest on top
        bend = _drawn_inward(points[[a, b]])
        curve = Path([points[a], bend, points[b]], [Path.MOVETO, Path.CURVE3, Path.CURVE3])
        ax.add_patch(PathPatch(curve, fill=False, color=ACCENT, linewidth=5 * share, alpha=0.15 + 0.6 * share))
