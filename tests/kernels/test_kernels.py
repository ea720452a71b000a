"""The kernels check what they are handed."""

import numpy as np
import pytest
from oracle import make_baskets

from ufpm import FPGrowth, Transactions, _kernels
from ufpm.core.rows import Rows
from ufpm.core.trie import Trie
from ufpm.tree import END, NODE, Tree


@pytest.mark.parametrize(
    ("indptr", "items", "probabilities"),
    [
        ([0, 3], [0, 1], None),
        ([1, 2], [0, 1], None),
        ([0, 2, 1, 2], [0, 1], None),
        ([0, 2], [0, 2], None),
        ([0, 2], [0, -1], None),
        ([0, 2], [1, 1], None),
        ([0, 200], [1] * 200, None),
        ([0, 2], [0, 1], [1.0]),
        ([0, 2], [0, 1], [1.0, np.nan]),
    ],
)
def test_malformed_rows(indptr, items, probabilities):
    X = Transactions(
        np.array(indptr), np.array(items, np.int32), probabilities and np.array(probabilities), np.arange(2)
    )
    with pytest.raises(ValueError):
        FPGrowth().fit(X)


@pytest.mark.parametrize(
    ("nodes", "end"),
    [
        ([(1, 0, 1)], 0),
        ([(0, 5, 1)], 0),
        ([(0, 1, 1), (1, 0, 1)], 1),
        ([(0, 0, 1), (0, 1, 1), (2, 2, 1)], 2),
        ([(0, 0, 1), (-2, 1, 1)], 1),
        ([(0, 0, 1)], 1),
    ],
)
def test_malformed_trees(nodes, end):
    with pytest.raises(ValueError):
        Tree(np.array(nodes, NODE), np.array([(end, 1)], END)).indexed(np.ones(3, bool), whole_rows=False)


@pytest.mark.parametrize(("lengths", "items"), [([2], [0]), ([1, 3], [1, 0]), ([0], [0]), ([1], [-1]), ([1, 2], [0])])
def test_malformed_tries(lengths, items):
    trie = Trie(np.array(lengths, np.int32), np.array(items, np.int32), np.ones(len(items)))
    rows = Rows(np.array([0, 1]), np.zeros(1, np.int32), None)
    with pytest.raises(ValueError):
        trie.query(rows, np.zeros(1, np.int32), np.ones(len(items), bool)).counts()
    with pytest.raises(ValueError):
        out = Trie.empty(0)
        _kernels.expand(trie.lengths, trie.items, trie.counts, np.ones(len(items), np.uint8), *vars(out).values())


@pytest.mark.parametrize("seed", range(10))
def test_merging_adds_the_weights_of_equal_paths(seed):
    tree = Tree.build(make_baskets(seed, uncertain=seed % 2), min_count=0.1)
    merged = Tree.merge([tree, tree, tree], len(tree.labels))
    assert (merged.nodes == tree.nodes).all() and (merged.weight == 3 * tree.weight).all()
