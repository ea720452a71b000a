"""A picture of an FP- or UF-tree, as the papers draw it."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.text import Text

from ufpm.plot.style import ACCENT, INK, LABEL_POINTS, axes, caption, inches_wide, nothing
from ufpm.results.wording import number
from ufpm.tree import Tree

MOST_NODES_DRAWN = 200
_HEADER_COLUMN = -1.5  # the leaves are in columns 0, 1, 2 and so on
_LEVEL_INCHES = 0.7
_HEADER_ROW_INCHES = 0.33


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
    if len(built) > MOST_NODES_DRAWN:
        raise ValueError(
            f"The tree has {len(built):,} nodes, and a picture holds {MOST_NODES_DRAWN}. Pass fewer transactions, "
            "or raise min_count."
        )
    if len(built) == 0:
        return nothing(ax, "frequent items")

    names = [caption(label) for label in built.item_labels()]
    texts = [*_node_texts(built, names), "root"]
    places = _places(built)
    n_leaves = places[:, 0].max() + 1
    depth = -places[:, 1].min()
    column_inches = inches_wide(texts) + 0.55
    height = max(_LEVEL_INCHES * (depth + 1), _HEADER_ROW_INCHES * len(np.unique(built.item)))
    ax = axes(ax, (n_leaves - _HEADER_COLUMN) * column_inches, height)

    boxes = [_box(ax, text, place, "round", "white") for text, place in zip(texts, places, strict=True)]
    for node, parent in enumerate(built.parent):
        ax.plot(*places[[node, parent]].T, color=INK, linewidth=1)
    _draw_header(ax, built, names, boxes, depth)
    ax.set(xlim=(_HEADER_COLUMN - 0.6, n_leaves - 0.4), ylim=(-depth - 0.4, 0.4))
    ax.set_axis_off()
    return ax


def _node_texts(tree: Tree, names: list[str]) -> list[str]:
    nodes = zip(tree.item, tree.probability, tree.weight, strict=True)
    if np.all(tree.probability == 1):
        return [f"{names[item]}:{number(weight)}" for item, _, weight in nodes]
    return [f"({names[item]}:{probability:.3g}):{number(weight)}" for item, probability, weight in nodes]


def _places(tree: Tree) -> np.ndarray:
    """Leaves side by side, and each parent over the middle of its children. The last row is the root's."""
    children = tree.children()
    places = np.zeros((len(tree) + 1, 2))
    n_leaves = 0

    def place(node: int, depth: int) -> None:
        nonlocal n_leaves
        for child in children[node]:
            place(child, depth + 1)
        if children[node]:
            places[node] = places[children[node], 0].mean(), -depth
        else:
            places[node] = n_leaves, -depth
            n_leaves += 1

    place(-1, 0)
    return places


def _box(ax: Axes, text: str, place: Any, shape: str, colour: str) -> Text:
    frame = {"boxstyle": f"{shape},pad=0.35", "facecolor": colour, "edgecolor": INK, "linewidth": 0.8}
    x, y = place
    return ax.text(x, y, text, ha="center", va="center", bbox=frame, size=LABEL_POINTS, parse_math=False, zorder=3)


def _draw_header(ax: Axes, tree: Tree, names: list[str], boxes: list[Text], depth: float) -> None:
    """Each item with its count, and a chain of links through its nodes from left to right."""
    items = np.unique(tree.item)
    counts = np.bincount(tree.item, tree.weight * tree.probability)
    title_height, *heights = np.linspace(0, -depth, len(items) + 1)
    ax.text(_HEADER_COLUMN, title_height, "header table", ha="center", va="center", size=LABEL_POINTS, style="italic")
    for item, height in zip(items, heights, strict=True):
        previous = _box(ax, f"{names[item]}  {number(counts[item])}", (_HEADER_COLUMN, height), "square", "#e8f0f6")
        own_boxes = [boxes[node] for node in np.flatnonzero(tree.item == item)]
        for box in sorted(own_boxes, key=Text.get_position):
            _link(ax, previous, box)
            previous = box


def _link(ax: Axes, start: Text, end: Text) -> None:
    arrow = {
        "patchA": start.get_bbox_patch(),
        "patchB": end.get_bbox_patch(),
        "arrowstyle": "-|>",
        "linestyle": (0, (3, 2)),
        "color": ACCENT,
        "linewidth": 0.7,
        "connectionstyle": "arc3,rad=-0.12",
    }
    ax.annotate("", end.get_position(), start.get_position(), arrowprops=arrow, zorder=2)
