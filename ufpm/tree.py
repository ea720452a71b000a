"""The prefix tree that FP-, UF- and UFP-growth share."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ufpm import _kernels
from ufpm.core.flist import frequency_order, ranks_by_position
from ufpm.core.limits import reaches
from ufpm.core.rows import Rows
from ufpm.io import as_transactions

# The layouts of Node and End in kernels/tree.hpp.
NODE = np.dtype([("link", np.int32), ("item", np.int32), ("probability", np.float64)])
END = np.dtype([("node", np.int64), ("weight", np.float64)])


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """A UF-tree, whose nodes merge on equal item and probability. If all probabilities are 1 it is an FP-tree.

    Items are numbered from the most frequent, and rise along every path. A parent comes before its children.

    Examples
    --------
    >>> tree = Tree.build([["tea", "jam"], ["tea", "jam", "egg"], ["tea"], ["egg", "nut"]], min_count=2)
    >>> tree
    tea ×3
    ├─ jam ×1
    └─ egg ×1
       └─ jam ×1
    egg ×1
    >>> tree.conditional("jam", min_count=2)
    tea ×2
    """

    nodes: np.ndarray
    ends: np.ndarray
    """The nodes where transactions end, with their weights."""
    labels: np.ndarray | None = None

    @staticmethod
    def build(X: Any, min_count: float = 1) -> "Tree":
        """The tree of the items of `X` whose count reaches `min_count`. `X` is anything that a miner takes."""
        transactions = as_transactions(X)
        rows, labels = transactions.rows, transactions.labels
        counts, keys, _ = _kernels.count_items(rows, len(labels))
        frequent = frequency_order(keys, labels, reaches(counts, min_count))
        ranks = ranks_by_position(frequent, len(labels))
        [tree] = build_trees([rows], ranks, np.zeros(len(frequent), np.int32))
        return replace(tree, labels=labels[frequent])

    @staticmethod
    def merge(trees: Iterable["Tree"], n_items: int) -> "Tree":
        """One tree of the transactions of all."""
        batches = (tree.paths(tree.ends["node"])._replace(weights=tree.ends["weight"]) for tree in trees)
        return build_trees(batches, np.arange(n_items, dtype=np.int32), np.zeros(n_items, np.int32))[0]

    def __len__(self) -> int:
        return len(self.nodes)

    @property
    def item(self) -> np.ndarray:
        """Each node's item, as a position in `labels`."""
        return self.nodes["item"]

    @property
    def probability(self) -> np.ndarray:
        """Each node's probability."""
        return self.nodes["probability"]

    @property
    def parent(self) -> np.ndarray:
        """Each node's parent, or -1."""
        link = self.nodes["link"]
        return np.where(link == 0, -1, np.arange(len(link), dtype=np.int32) + np.minimum(link, -1))

    @property
    def weight(self) -> np.ndarray:
        """The weight of the transactions through each node: their number, unless the tree is conditional."""
        starts, members = _kernels.lineages(self.parent, self.ends["node"])
        return np.bincount(members, np.repeat(self.ends["weight"], np.diff(starts)), len(self))

    def paths(self, nodes: np.ndarray) -> Rows:
        """The path from the root to each of the nodes, as rows."""
        starts, members = _kernels.lineages(self.parent, nodes)
        return Rows(starts, self.item[members], self.probability[members])

    def conditional(self, label: Any, min_count: float = 1) -> "Tree":
        """The tree of the paths above an item, built directly from the items that are frequent together with it."""
        labels = self.item_labels()
        if label not in labels:
            raise ValueError(f"{label!r} is not an item of the tree.")
        own = np.flatnonzero((self.item == labels.index(label)) & (self.parent >= 0))
        weights = (self.weight * self.probability)[own]
        base = self.paths(self.parent[own])
        counts = np.bincount(base.items, np.repeat(weights, np.diff(base.indptr)) * base.probabilities, len(labels))
        ranks = np.where(reaches(counts, min_count), np.arange(len(labels)), -1)
        [tree] = build_trees([base._replace(weights=weights)], ranks, np.zeros(len(labels), np.int32))
        return replace(tree, labels=self.labels)

    def indexed(self, in_group: np.ndarray, whole_rows: bool) -> _kernels.IndexedTree:
        """The tree with a header table for the items of a mask, for the search."""
        return _kernels.IndexedTree(self.nodes.view(np.uint8), self.ends.view(np.uint8), in_group, whole_rows)

    def children(self) -> dict[int, list[int]]:
        """The children of each node, and of the root as -1."""
        children: dict[int, list[int]] = {node: [] for node in range(-1, len(self))}
        for node, parent in enumerate(self.parent.tolist()):
            children[parent].append(node)
        return children

    def item_labels(self) -> list[Any]:
        """The label of each item, or its number if the tree has no labels."""
        return list(range(self.item.max(initial=-1) + 1)) if self.labels is None else self.labels.tolist()

    def __repr__(self) -> str:
        if not 0 < len(self) <= 1000:
            return f"<Tree of {len(self):,} nodes>"
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        children, labels, weights = self.children(), self.item_labels(), self.weight
        precise = (self.probability == 1).all()
        captions = [f"{labels[item]}" if precise else f"{labels[item]}:{p:g}" for _, item, p in self.nodes.tolist()]
        stack = [(node, "", "") for node in reversed(children[-1])]
        while stack:
            node, lead, indent = stack.pop()
            yield f"{lead}{captions[node]} ×{weights[node]:g}"
            for child in reversed(children[node]):
                last = child == children[node][-1]
                stack.append((child, indent + ("└─ " if last else "├─ "), indent + ("   " if last else "│  ")))


def build_trees(
    batches: Iterable[Rows], ranks: np.ndarray, group_of: np.ndarray, whole_rows: bool = False
) -> list[Tree]:
    """Pack batches of rows into one tree for each group of items.

    A group gets each row once: its longest prefix that ends in one of the group's items, or the whole of it.
    """
    n_groups = int(group_of.max(initial=0)) + 1
    sharder = _kernels.Sharder(group_of, n_groups, whole_rows)
    for rows in batches:
        sharder.add(rows, ranks)
    return [Tree(nodes.view(NODE), ends.view(END)) for nodes, ends in map(sharder.take, range(n_groups))]
