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

# The layouts of Node and End in kernels/tree/tree.hpp.
NODE = np.dtype([("link", np.int32), ("item", np.int32), ("probability", np.float64)])
END = np.dtype([("node", np.int64), ("weight", np.float64)])

MAX_NODES_SHOWN = 1000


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
        rows = transactions.rows
        labels = transactions.labels
        counts, keys, _ = _kernels.count_items(rows, len(labels))
        frequent = frequency_order(keys, labels, reaches(counts, min_count))
        ranks = ranks_by_position(frequent, len(labels))
        [tree] = build_trees([rows], ranks, np.zeros(len(frequent), np.int32), always_merges=True)
        return replace(tree, labels=labels[frequent])

    @staticmethod
    def merge(trees: Iterable["Tree"], n_items: int) -> "Tree":
        """One tree of the transactions of all."""
        ranks = np.arange(n_items, dtype=np.int32)
        [merged] = build_trees((tree.rows() for tree in trees), ranks, np.zeros(n_items, np.int32), always_merges=True)
        return merged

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
        to_parent = np.where(link > 0, -1, link)
        return np.where(link == 0, -1, np.arange(len(link), dtype=np.int32) + to_parent)

    @property
    def weight(self) -> np.ndarray:
        """The weight of the transactions through each node: their number, unless weighted or conditional."""
        starts, members = _kernels.lineages(self.parent, self.ends["node"])
        return np.bincount(members, np.repeat(self.ends["weight"], np.diff(starts)), len(self))

    def paths(self, nodes: np.ndarray) -> Rows:
        """The path from the root to each of the nodes, as rows."""
        starts, members = _kernels.lineages(self.parent, nodes)
        return Rows(starts, self.item[members], self.probability[members])

    def rows(self) -> Rows:
        """The distinct transactions, with their weights."""
        return self.paths(self.ends["node"])._replace(weights=self.ends["weight"])

    def conditional(self, label: Any, min_count: float = 1) -> "Tree":
        """The tree of the paths above an item, built directly from the items that are frequent together with it."""
        labels = self.item_labels()
        if label not in labels:
            raise ValueError(f"{label!r} is not an item of the tree.")
        own = np.flatnonzero((self.item == labels.index(label)) & (self.parent >= 0))
        weights = (self.weight * self.probability)[own]
        base = self.paths(self.parent[own])._replace(weights=weights)
        counts, _, _ = _kernels.count_items(base, len(labels))
        ranks = np.where(reaches(counts, min_count), np.arange(len(labels)), -1)
        [tree] = build_trees([base], ranks, np.zeros(len(labels), np.int32), always_merges=True)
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
        if not 0 < len(self) <= MAX_NODES_SHOWN:
            return f"<Tree of {len(self):,} nodes>"
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        children = self.children()
        captions = self._captions()
        stack = [(node, "", "") for node in reversed(children[-1])]
        while stack:
            node, lead, indent = stack.pop()
            yield lead + captions[node]
            for child in reversed(children[node]):
                is_last = child == children[node][-1]
                branch, below_branch = ("└─ ", "   ") if is_last else ("├─ ", "│  ")
                stack.append((child, indent + branch, indent + below_branch))

    def _captions(self) -> list[str]:
        labels = self.item_labels()
        names = [str(labels[item]) for item in self.item.tolist()]
        if (self.probability != 1).any():
            names = [f"{name}:{probability:g}" for name, probability in zip(names, self.probability, strict=True)]
        return [f"{name} ×{weight:g}" for name, weight in zip(names, self.weight, strict=True)]


def build_trees(
    batches: Iterable[Rows],
    ranks: np.ndarray,
    group_of: np.ndarray,
    whole_rows: bool = False,
    always_merges: bool = False,
) -> list[Tree]:
    """Pack batches of rows into one tree for each group of items.

    A group gets each row once: its longest prefix that ends in one of the group's items, or the whole of it.
    Unless it `always_merges`, uncertain rows get paths of their own once the first thousands have shared little.
    """
    n_groups = int(group_of.max(initial=0)) + 1
    sharder = _kernels.Sharder(group_of, n_groups, whole_rows, always_merges)
    for rows in batches:
        sharder.add(rows, ranks)
    return [Tree(nodes.view(NODE), ends.view(END)) for nodes, ends in map(sharder.take, range(n_groups))]
