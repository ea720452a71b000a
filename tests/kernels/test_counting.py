"""Counts of items and of given itemsets under weights, and the distributions of those counts."""

import math

import numpy as np
import oracle
import pytest
from scipy.stats import binom

from ufpm import _kernels
from ufpm.core import limits
from ufpm.core.flist import frequency_order
from ufpm.core.rows import Rows, offsets
from ufpm.core.trie import Trie
from ufpm.io import as_transactions
from ufpm.sampling import Sampler


def item_order(rows, labels, n_pieces=1):
    keys = sum(_kernels.count_items(piece, len(labels))[1] for piece in rows.split(n_pieces))
    return labels[frequency_order(keys, labels, keys > 0)].tolist()


@pytest.mark.parametrize("uncertain", [False, True])
@pytest.mark.parametrize("seed", range(15))
def test_the_order_of_items_ignores_splits_and_the_scale_of_weights(seed, uncertain):
    baskets = oracle.make_baskets(seed, uncertain, n_items=9)
    repeats = np.random.default_rng(seed).integers(1, 4, len(baskets))
    repeated = as_transactions(np.repeat(baskets, repeats).tolist())
    expected = item_order(repeated.rows, repeated.labels)
    X = as_transactions(baskets)
    for scale, n_pieces in [(1, 1), (0.1, 1), (0.1, 7), (1e-200, 3), (1e200, 4)]:
        assert item_order(X.rows._replace(weights=repeats * scale), X.labels, n_pieces) == expected


@pytest.mark.parametrize("uncertain", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_weighted_counts(seed, uncertain):
    baskets = oracle.make_baskets(seed, uncertain, n_items=6)
    weights = np.random.default_rng(seed).choice([0, 0.3, 2.5], len(baskets))
    expected = oracle.all_counts(baskets, weights=weights)
    X = as_transactions(baskets)
    rows = X.rows._replace(weights=weights)

    counts, _, sizes = _kernels.count_items(rows, len(X.labels))
    assert counts == pytest.approx([expected[frozenset([label])] for label in X.labels])
    assert sizes.tolist() == [sum(label in baskets[row] for row in weights.nonzero()[0]) for label in X.labels]

    items = np.array([item for itemset in expected for item in itemset], np.int32)
    trie, nodes = Trie.from_rows(offsets([len(itemset) for itemset in expected]), items, np.zeros(len(expected)))
    ranks = X.labels.astype(np.int32)
    totals = sum(trie.query(piece, ranks, np.ones(len(trie), bool)).counts() for piece in rows.split(3))
    assert totals[nodes] == pytest.approx(list(expected.values()))


@pytest.mark.parametrize("weights", [None, [0, 1, 5], [0, 0.3, 2.5]], ids=str)
@pytest.mark.parametrize("n_rows", [1, 200, 9000])
def test_counts_in_bits_whole_and_by_group(n_rows, weights, simd_path):
    """The rare items leave so few rows that those are listed."""
    rng = np.random.default_rng(n_rows)
    X = rng.random((n_rows, 8)) < [0.9, 0.8, 0.6, 0.5, 0.1, 0.02, 0.003, 0.5]
    X[0] = True
    weights = None if weights is None else rng.choice(weights, n_rows).astype(float)
    rows = as_transactions(X).rows._replace(weights=weights)
    itemsets = list(oracle.subsets(range(7)))
    items = np.array([item for itemset in itemsets for item in itemset], np.int32)
    trie, nodes = Trie.from_rows(offsets([len(itemset) for itemset in itemsets]), items, np.zeros(len(itemsets)))
    terms = np.array([X[:, list(itemset)].all(axis=1) for itemset in itemsets]) * (1 if weights is None else weights)
    expected = np.empty((len(trie), n_rows))
    expected[nodes] = terms

    wanted = rng.random(len(trie)) < 0.8
    query = trie.query(rows, np.array([*range(7), -1], np.int32), wanted)
    np.testing.assert_allclose(query.counts(), expected[wanted].sum(axis=1), 1e-12)
    groups = rng.choice(np.array([0, 1, 3], np.int32), n_rows, p=[0.9, 0.01, 0.09])
    by_group = expected[wanted] @ (groups[:, None] == np.arange(4))
    np.testing.assert_allclose(query.counts_by_group(groups, 4), by_group.ravel(), 1e-12)


@pytest.mark.parametrize("seed", range(6))
def test_the_matrix_of_nodes_in_any_order_up_to_its_limit(seed, monkeypatch):
    baskets = oracle.make_baskets(seed, uncertain=True, n_items=5)
    itemsets = list(oracle.subsets(range(5)))
    items = np.array([item for itemset in itemsets for item in itemset], np.int32)
    trie, nodes = Trie.from_rows(offsets([len(itemset) for itemset in itemsets]), items, np.zeros(len(itemsets)))
    asked = np.random.default_rng(seed).integers(len(itemsets), size=20)
    expected = [[math.prod(basket.get(item, 0) for item in itemsets[at]) for at in asked] for basket in baskets]
    X = as_transactions(baskets)
    rows = X.rows._replace(weights=np.zeros(len(baskets)))

    monkeypatch.setattr(limits, "MAX_TRANSFORM_CELLS", np.count_nonzero(expected))
    matrix = trie.matrix(nodes[asked], rows, X.labels.astype(np.int32))
    np.testing.assert_allclose(matrix.toarray(), expected)
    assert matrix.format == "csr" and matrix.has_canonical_format
    monkeypatch.setattr(limits, "MAX_TRANSFORM_CELLS", matrix.nnz - 1)
    with pytest.raises(OverflowError):
        trie.matrix(nodes[asked], rows, X.labels.astype(np.int32))


@pytest.mark.parametrize("seed", range(4))
def test_the_highest_count_with_one_item_dropped(seed):
    counts = oracle.all_counts(oracle.make_baskets(seed, uncertain=True, n_items=6))
    known = dict(list(counts.items())[:: seed % 2 + 1])
    items = np.array([item for itemset in known for item in itemset], np.int32)
    trie, nodes = Trie.from_rows(offsets([len(itemset) for itemset in known]), items, np.array([*known.values()]))
    expected = [max(count, *(known.get(itemset - {item}, 0) for item in itemset)) for itemset, count in known.items()]
    assert _kernels.highest_subset_counts(trie.lengths, trie.items, trie.counts)[nodes].tolist() == expected


def column(probabilities, weights=None):
    return Rows(np.arange(len(probabilities) + 1), np.zeros(len(probabilities), np.int32), probabilities, weights)


def distribution(rows, cap):
    single = Trie(np.ones(1, np.int32), np.zeros(1, np.int32), np.zeros(1))
    return single.query(rows, np.zeros(1, np.int32), np.ones(1, bool)).distributions(cap, 1e-40)


@pytest.mark.parametrize("cap", [1, 5, 40, 700, 5000])
@pytest.mark.parametrize("n_rows", [0, 3, 100, 1500])
def test_a_whole_weight_is_so_many_independent_rows(n_rows, cap, simd_path):
    rng = np.random.default_rng(0)
    rows = column(rng.choice([1, 0.001, *rng.random(9)], n_rows), rng.integers(0, 4, n_rows).astype(float))
    whole = np.ones(1)
    for probability, repeats in zip(rows.probabilities, rows.weights, strict=True):
        whole = np.convolve(whole, binom.pmf(np.arange(repeats + 1), repeats, probability))
    whole = np.append(whole, np.zeros(cap))
    expected = [*whole[:cap], whole[cap:].sum()]
    np.testing.assert_allclose(distribution(rows, cap), expected, rtol=1e-9, atol=1e-35)
    halves = [distribution(rows.between(*run), cap) for run in [(0, n_rows // 2), (n_rows // 2, n_rows)]]
    np.testing.assert_allclose(_kernels.convolve(*halves, cap), expected, rtol=1e-9, atol=1e-35)


def test_a_distribution_needs_whole_weights():
    with pytest.raises(ValueError, match="whole weights"):
        distribution(column(np.ones(2), np.array([1, 2.5])), 2)


@pytest.mark.parametrize("probabilities", [None, np.array([1, 1, 1e-300])])
def test_each_sampled_copy_has_the_weight_of_its_row(probabilities):
    rows = Rows(np.array([0, 1, 1, 3]), np.arange(3, dtype=np.int32), probabilities, np.array([0.5, 9, 2]))
    worlds = Sampler(seed=0, n_samples=7).worlds(rows, np.arange(3, dtype=np.int32), first_row=0)
    counts = sum(_kernels.count_items(world, 3)[0] for world in worlds)
    assert counts.tolist() == [3.5, 14, 14 if probabilities is None else 0]
