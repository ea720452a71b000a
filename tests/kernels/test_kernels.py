"""The kernels check what they are handed."""

import numpy as np
import pytest
from oracle import make_baskets

from ufpm import FPGrowth, Transactions, UFGrowth, _kernels
from ufpm.bitmap import Bitmap
from ufpm.core.rows import Rows
from ufpm.core.trie import Trie
from ufpm.io import as_transactions
from ufpm.stages.aggregate import ITEMSET, PERFECT
from ufpm.tree import END, NODE, Tree, build_trees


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
    with pytest.raises(ValueError, match=r"depth-first|out of range|differ in size"):
        expanded(lengths, items, [ITEMSET] * len(items), capacity=len(items))


@pytest.mark.parametrize(("n_cells", "weights"), [(5, []), (3, [1.0]), (3, [np.nan] * 64), (3, [-1.0] * 64)])
def test_malformed_bitmaps(n_cells, weights):
    with pytest.raises(ValueError):
        Bitmap(np.ones(n_cells, np.uint64), np.array(weights)).indexed(np.ones(3, bool), whole_rows=False)


def expanded(lengths, items, roles, capacity):
    out = Trie.empty(capacity)
    compact = np.array(lengths, np.int32), np.array(items, np.int32), np.ones(len(items)), np.array(roles, np.uint8)
    _kernels.expand(*compact, out.lengths, out.items, out.counts)
    return out


def test_expansion_fills_exactly_its_capacity():
    compact = [1, 2, 2], [2, 0, 1], [ITEMSET, PERFECT, PERFECT]
    trie = expanded(*compact, capacity=4)
    assert (trie.lengths.tolist(), trie.items.tolist()) == ([1, 2, 2, 3], [2, 0, 1, 0])
    for capacity, complaint in [(3, "more itemsets"), (5, "fewer itemsets")]:
        with pytest.raises(ValueError, match=complaint):
            expanded(*compact, capacity)


@pytest.mark.parametrize("n_items", [100, 300, 9000])
def test_every_way_of_sorting_a_row(n_items):
    rng = np.random.default_rng(0)
    items = rng.permutation(n_items)[:200].astype(np.int32)
    rows = Rows(np.array([0, len(items)]), items, (items + 1) / n_items)
    ranks = np.arange(n_items, dtype=np.int32)
    [tree] = build_trees([rows], ranks, 0 * ranks)
    assert (tree.item == np.sort(items)).all() and (tree.probability == (tree.item + 1) / n_items).all()
    items[0] = items[1]
    with pytest.raises(ValueError, match="twice"):
        build_trees([rows], ranks, 0 * ranks)


@pytest.mark.parametrize("weights", [[1.0], [1.0, -1.0], [1.0, np.nan], [1.0, np.inf]])
def test_malformed_weights(weights):
    with pytest.raises(ValueError, match="weight"):
        _kernels.count_items(Rows(np.arange(3), np.zeros(2, np.int32), None, np.array(weights)), 1)


@pytest.mark.parametrize("seed", range(10))
def test_merging_adds_the_weights_of_equal_paths(seed):
    tree = Tree.build(make_baskets(seed, uncertain=seed % 2), min_count=0.1)
    merged = Tree.merge([tree, tree, tree], len(tree.labels))
    assert (merged.nodes == tree.nodes).all() and (merged.weight == 3 * tree.weight).all()


@pytest.mark.parametrize("decimals", [0, 6])
def test_rows_that_share_little_are_left_apart_with_the_same_counts(decimals):
    scores = np.random.default_rng(0).uniform(0.3, 1, (5000, 5)).round(decimals)
    X = np.vstack([scores, scores])
    [for_search] = build_trees([as_transactions(X).rows], np.arange(5, dtype=np.int32), np.zeros(5, np.int32))
    assert len(Tree.build(X)) == len(Tree.build(scores))
    assert (len(for_search.ends) == len(X)) == (decimals == 6)
    found = UFGrowth(min_count=1, backend="serial").fit(X).itemsets_.to_dict()
    assert len(found) == 31
    assert found == pytest.approx({itemset: X[:, list(itemset)].prod(axis=1).sum() for itemset in found})
