"""A picture of an FP- or UF-tree, as the papers draw it."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ufpm.plot.style import ACCENT, INK, axes, caption, nothing
from ufpm.results.table import number
from ufpm.tree import Tree

MAX_NODES = 200


def tree(X: Any, min_count: float = 1, ax: Axes | None = None) -> Axes:
    """The tree of a small data set, with its header table. Dashed links join the nodes of each item.

    Parameters
    ----------
    X : Tree, or anything that a miner takes
        At most 200 nodes' worth.
    min_count : float, default=1
        The least count of an item, if `X` is data.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes
    """
    built = X if isinstance(X, Tree) else Tree.build(X, min_count)
    if len(built) > MAX_NODES:
        raise ValueError(
            f"The tree has {len(built):,} nodes, and a picture holds {MAX_NODES}. Pass fewer transactions, or raise "
            "min_count."
        )
    if not len(built):
        return nothing(axes(ax, 4, 3), "frequent items")
    weights, items, places = built.weight, np.unique(built.item), _places(built)
    counts = np.bincount(built.item, weights * built.probability)
    labels = [caption(label) for label in built.item_labels()]
    precise = (built.probability == 1).all()
    texts = [
        f"{labels[item]}:{number(weight)}" if precise else f"({labels[item]}:{p:.3g}):{number(weight)}"
        for item, p, weight in zip(built.item, built.probability, weights, strict=True)
    ]
    width, depth = places[:, 0].max() + 1, -places[:, 1].min()
    column_inches = 0.45 + 0.085 * max(map(len, texts))
    ax = axes(ax, (width + 1.6) * column_inches, max(0.7 * (depth + 1), 0.33 * len(items)))

    def box(text: str, place: np.ndarray, shape: str, colour: str) -> Any:
        frame = {"boxstyle": f"{shape},pad=0.35", "facecolor": colour, "edgecolor": INK, "linewidth": 0.8}
        return ax.text(
            place[0], place[1], text, ha="center", va="center", bbox=frame, fontsize=9, parse_math=False, zorder=3
        )

    boxes = [box(text, place, "round", "white") for text, place in zip([*texts, "root"], places, strict=True)]
    for node, parent in enumerate(built.parent):
        ax.plot(*places[[node, parent]].T, color=INK, linewidth=1)
    header = [np.array([-1.5, y]) for y in np.linspace(0, -depth, len(items) + 1)]
    ax.text(-1.5, 0, "header table", ha="center", va="center", fontsize=9, style="italic")
    for item, start in zip(items, header[1:], strict=True):
        before = box(f"{labels[item]}  {number(counts[item])}", start, "square", "#e8f0f6")
        for node in sorted(np.flatnonzero(built.item == item).tolist(), key=lambda node: places[node, 0]):
            ends = {"patchA": before.get_bbox_patch(), "patchB": boxes[node].get_bbox_patch()}
            line = {"arrowstyle": "-|>", "linestyle": (0, (3, 2)), "color": ACCENT, "linewidth": 0.7}
            arrow = {**ends, **line, "connectionstyle": "arc3,rad=-0.12"}
            ax.annotate("", places[node], before.get_position(), arrowprops=arrow, zorder=2)
            before = boxes[node]
    ax.set(xlim=(-2.1, width - 0.4), ylim=(-depth - 0.4, 0.4))
    ax.set_axis_off()
    return ax


def _places(tree: Tree) -> np.ndarray:
    """Leaves side by side, and each parent over the middle of its children. The last row is the root's."""
    children, places, n_leaves = tree.children(), np.zeros((len(tree) + 1, 2)), 0

    def place(node: int, depth: int) -> None:
        nonlocal n_leaves
        for child in children[node]:
            place(child, depth + 1)
        places[node] = places[children[node], 0].mean() if children[node] else n_leaves, -depth
        n_leaves += not children[node]

    place(-1, 0)
    return places
