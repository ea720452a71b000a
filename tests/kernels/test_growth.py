"""Pattern growth by itself, from rows to chosen itemsets: weights, constraints and the forms of bases."""

import math
import random
from functools import cache

import numpy as np
import oracle
import pytest

from ufpm import _kernels
from ufpm.bitmap import Bitmap
from ufpm.core.flist import frequency_order, ranks_by_position
from ufpm.core.goal import Goal
from ufpm.core.limits import reaches
from ufpm.io import as_transactions
from ufpm.mining.selection import choose
from ufpm.pool import Pool
from ufpm.stages.aggregate import aggregate
from ufpm.stages.roots import build_roots
from ufpm.stages.task import Growth, Task, TaskRunner
from ufpm.tree import build_trees

KINDS = ["all", "closed", "maximal"]


class Grown:
    """Takes the oracle's options, and has the itemsets in the order of the result.

    Each base takes the `form` if it can. With `bitmaps`, the rows reach the search as those and not as trees.
    """

    def __init__(
        self,
        baskets,
        min_count,
        weights=None,
        any_of=None,
        exclusive=(),
        split=(1, 1, math.inf),
        form=None,
        bitmaps=False,
        **options,
    ):
        self._form = form and _kernels.Form[form]
        self._bitmaps = bitmaps
        transactions = as_transactions(baskets)
        labels = transactions.labels
        rows = transactions.rows._replace(weights=None if weights is None else np.array(weights, float))
        counts, keys, _ = _kernels.count_items(rows, len(labels))
        required = np.isin(labels, labels if any_of is None else list(any_of))
        order = frequency_order(keys, labels, reaches(counts, min_count), required)
        flist = labels[order].tolist()
        groups = tuple(tuple(flist.index(label) for label in group if label in flist) for group in exclusive)
        goal = Goal(min_count, any_of_from=int((~required[order]).sum()), exclusive=groups, **options)

        self._roots = []
        self._n_items = len(flist)
        self.growth = Growth()
        self.itemsets = {}
        if flist:
            found = choose(self._grow(rows, ranks_by_position(order, len(labels)), goal, *split), goal)
            nodes = np.flatnonzero(found.mask())
            indptr, items = found.trie.members(nodes)
            for node, ranks in zip(nodes, np.split(items, indptr[1:-1]), strict=False):
                self.itemsets[frozenset(flist[rank] for rank in ranks)] = found.trie.counts[node]
            assert len(self.itemsets) == len(nodes)

    def _grow(self, rows, ranks, goal, n_blocks, n_groups, budget):
        precise = rows.probabilities is None or bool((rows.probabilities == 1).all())
        goal = goal.searchable(precise)
        group_of = np.arange(ranks.max() + 1, dtype=np.int32) % n_groups
        blocks = rows.split(n_blocks)
        if self._bitmaps:
            by_block = [[Bitmap.pack(block, ranks, len(group_of))] * (group_of.max() + 1) for block in blocks]
        else:
            by_block = [build_trees([block], ranks, group_of, goal.whole_rows) for block in blocks]
        trees = dict(enumerate(map(list, zip(*by_block, strict=True))))
        for group, root in build_roots(trees, group_of, goal, precise, Pool(1), self._form).items():
            searcher = TaskRunner(root, goal)
            tasks = [Task(group, (), np.flatnonzero(group_of == group))]
            while tasks:
                growth, children = searcher.grow(tasks.pop(), budget)
                self.growth.add(growth)
                assert self.growth.n_nodes < 10**6, "the search does not prune"
                tasks += reversed(children)
            self._roots.append(root)
        return aggregate(list(self.growth.segments), self.growth.n_nodes, goal, n_groups > 1, Pool(1))

    @property
    def forms(self):
        """Those of the bases of prefixes of up to two items."""
        prefixes = [(), *((item,) for item in range(self._n_items))]
        prefixes += [(item, other) for item in range(self._n_items) for other in range(max(item - 9, 0), item)]
        searches = map(_kernels.Search, self._roots)
        forms = {search.form_at(prefix) for search in searches for prefix in prefixes}
        return {form.name for form in forms - {None}}

    def assert_finds(self, expected):
        assert self.itemsets.keys() == expected.keys()
        np.testing.assert_allclose([self.itemsets[itemset] for itemset in expected], list(expected.values()), 1e-10)


def random_weights(rng, n):
    """None, whole, fractional at any scale, and so uneven that some rows do not show in the counts of others."""
    scale = rng.choice([1e-30, 1, 1e30])
    return rng.choice(
        [
            None,
            [1] + [rng.choice([0, 1, 2, 7]) for _ in range(n - 1)],
            [0.9**row * scale for row in range(n)],
            [rng.choice([0.1, 0.2, 0.3]) * scale for _ in range(n)],
            [rng.choice([1, 1.3e-5, 1.7e-13, 1.1e-19]) for _ in range(n)],
        ]
    )


def random_case(rng, uncertain):
    baskets = oracle.make_baskets(rng.random(), uncertain)
    weights = random_weights(rng, len(baskets))
    max_len = rng.choice([None, None, 1, 2, 3, 5])
    some_weight = 1 if weights is None else rng.choice([weight for weight in weights if weight])
    return baskets, {
        "min_count": some_weight * rng.choice([0.3, 1, 2, 5]),
        "weights": weights,
        "kind": rng.choice(KINDS),
        "min_len": min(rng.choice([1, 1, 2, 3]), max_len or 9),
        "max_len": max_len,
        "any_of": rng.choice([None, rng.sample(range(9), rng.randint(1, 4))]),
        "exclusive": [rng.sample(range(9), rng.randint(2, 4)) for _ in range(rng.randint(0, 3))],
    }


PRECISE_WAYS = [
    {},
    {"form": "flat"},
    {"form": "masks"},
    {"form": "bits"},
    {"form": "bits", "bitmaps": True},
    {"form": "masks", "bitmaps": True},
]


@pytest.mark.parametrize(
    ("uncertain", "way"), [*((False, way) for way in PRECISE_WAYS), (True, {}), (True, {"form": "flat"})], ids=str
)
def test_options_in_combination(uncertain, way, simd_path, request):
    rng = random.Random(request.node.name)
    for _ in range(40):
        baskets, options = random_case(rng, uncertain)
        expected = oracle.mine(baskets, **options)
        options |= way
        whole = Grown(baskets, **options)
        whole.assert_finds(expected)

        split = rng.randint(1, 3), rng.randint(1, 3), rng.choice([1, 60, 500])
        assert list(Grown(baskets, split=split, **options).itemsets) == list(whole.itemsets)

        k, per_item = rng.choice([1, 2, 5, 20]), rng.choice([False, True])
        best = Grown(baskets, split=split, **options, **{"top_k_per_item" if per_item else "top_k": k})
        best.assert_finds(oracle.best_of(whole.itemsets, k, per_item))


@cache
def wide_case(shape, n_values, constrained):
    baskets = oracle.wide_baskets(shape, n_values)
    options = {"min_count": 2 if n_values == 1 else 0.7}
    if constrained:
        weights = np.random.default_rng(0).choice([1.1, 0.7, 1.3e-13], len(baskets), p=[0.45, 0.45, 0.1])
        options |= {"weights": weights, "exclusive": [range(first, first + 3) for first in range(0, 90, 2)]}
    return as_transactions(baskets), options, oracle.mine(baskets, **options)


@pytest.mark.parametrize("constrained", [False, True])
@pytest.mark.parametrize(
    ("shape", "n_values", "form", "forms"),
    [
        ("sparse", 1, None, {"flat"}),
        ("sparse", 1, "masks", {"flat", "masks"}),
        ("sparse", 2, None, {"flat", "dense"}),
        ("sparse", 20, None, {"flat", "dense"}),
        ("shared prefixes", 1, None, set()),
        ("shared prefixes", 1, "masks", {"tree", "masks"}),
        ("shared prefixes", 2, None, {"tree", "dense"}),
        ("tall", 1, "bits", {"bits"}),
        ("tall", 1, "masks", {"flat", "masks"}),
        ("tall", 20, None, {"flat", "dense"}),
    ],
)
def test_every_form(shape, n_values, form, forms, constrained, simd_path):
    X, options, frequent = wide_case(shape, n_values, constrained)
    for kind, split in zip(KINDS, [(1, 5, 999), (2, 2, math.inf), (1, 1, math.inf)], strict=True):
        grown = Grown(X, kind=kind, split=split, form=form, **options)
        grown.assert_finds(oracle.of_kind(frequent, kind))
        assert grown.forms >= forms


def test_sparse_rows_stay_in_paths_and_their_small_bases_become_bits():
    X, options, _ = wide_case("sparse", 1, False)
    assert Grown(X, **options).forms >= {"flat", "bits"}


@pytest.mark.parametrize("kind", ["closed", "maximal"])
@pytest.mark.parametrize("form", ["masks", "flat", "bits"])
@pytest.mark.parametrize("decay", [0.9, 1e-9])
def test_kinds_prune_under_any_weights(kind, form, decay):
    baskets = [{*range(60), 100 + row} for row in range(3)]
    weights = [decay**row for row in range(3)]
    grown = Grown(baskets, weights[2] / 2, weights, kind=kind, split=(1, 1, 10**4), form=form)
    assert {frozenset(basket) for basket in baskets} <= grown.itemsets.keys()
    assert len(grown.itemsets) == (4 if kind == "closed" else 3)


def test_perfect_extensions_are_set_aside_under_fractional_weights_unless_spelled_out():
    def n_written(**options):
        grown = Grown([range(10), [*range(10), 99], [99]], 0.15, [0.1, 0.1, 0.001], **options)
        assert len(grown.itemsets) == 2**10 - 1
        return sum(len(segment.items) for segment in grown.growth.segments)

    assert n_written() == 10 + 45
    assert n_written(spelled_out=True) == 2**10 - 1


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("probability", [1, 0.99])
def test_constraints_prune(kind, probability):
    baskets = [dict.fromkeys(range(60), probability)] * 3 + [{99: 1, 1: 1}] * 9
    options = {"kind": kind, "split": (1, 1, 10**4)}
    assert frozenset([99, 1]) in Grown(baskets, 1, any_of=[99], **options).itemsets
    pairs = Grown(baskets[:3], 1, exclusive=[range(30), range(30, 60)], **options).itemsets
    assert sum(len(itemset) == 2 for itemset in pairs) == 30 * 30 and max(map(len, pairs)) == 2


def test_single_items_keep_their_counts_under_any_of():
    [segment] = Grown([[0, 1], [0]], 1, any_of=[1]).growth.segments
    assert segment.counts[segment.lengths == 1].tolist() == [2, 1]


def test_a_max_len_leaves_the_pruning_on_where_it_cannot_cut():
    baskets = [{*range(40), *range(100 * row, 100 * row + 30)} for row in (1, 2)]
    assert list(Grown(baskets, 2, kind="maximal", max_len=50, split=(1, 1, 10**4)).itemsets) == [frozenset(range(40))]


def counts_by_products(X, threshold, weights=None):
    """The frequent itemsets of a matrix that is too wide for the oracle."""
    found = {}
    stack = [((), np.ones(len(X)) if weights is None else weights)]
    while stack:
        prefix, weights = stack.pop()
        counts = weights @ X[:, : min(prefix, default=None)]
        for item in np.flatnonzero(reaches(counts, threshold)).tolist():
            found[frozenset((*prefix, item))] = counts[item]
            stack.append(((*prefix, item), weights * X[:, item]))
    return found


WEIGHTS = {
    "none": lambda rng, n: np.ones(n),
    "few repeats": lambda rng, n: rng.integers(0, 3, n),
    "planes": lambda rng, n: rng.choice([0, 1, 6, 1000], n),
    "too heavy for planes": lambda rng, n: rng.choice([1, 3, 2**17], n),
    "fractions": lambda rng, n: rng.random(n),
}


@cache
def answers(n_rows, n_items, weighing):
    """Well-filled rows with a rare item that is also a perfect extension, and an item that only the last rows hold."""
    rng = np.random.default_rng(n_rows)
    X = rng.random((n_rows, n_items)) < rng.uniform(0.3, 1.7, (n_rows, 1)) * np.linspace(0.35, 0.03, n_items)
    X[:, 3] |= X[:, 9]
    X[:, 5] = np.arange(n_rows) > 0.9 * n_rows
    weights = WEIGHTS[weighing](rng, n_rows).astype(float)
    threshold = max(0.03 * weights.sum(), 4.5 * weights.max())
    return X, weights, threshold, counts_by_products(X, threshold, weights)


@pytest.mark.parametrize("weighing", WEIGHTS)
@pytest.mark.parametrize(("n_rows", "n_items"), [(64, 30), (450, 70), (1100, 67), (17_000, 30)])
def test_bits_in_columns_of_any_length(n_rows, n_items, weighing, simd_path):
    X, weights, threshold, frequent = answers(n_rows, n_items, weighing)
    weights = None if weighing == "none" else weights
    for kind, bitmaps, split in zip(
        KINDS, [True, False, True], [(3, 1, 9999), (2, 2, math.inf), (1, 1, math.inf)], strict=True
    ):
        grown = Grown(X, threshold, weights, kind=kind, split=split, form="bits", bitmaps=bitmaps)
        grown.assert_finds(oracle.of_kind(frequent, kind))
    assert grown.forms == {"bits"}


@cache
def deep_among_shallow():
    X = np.random.default_rng(0).random((4000, 70)) < np.where(np.arange(70) < 10, 0.95, 0.39)
    return X, counts_by_products(X, 1500)


@pytest.mark.parametrize("kind", KINDS)
def test_bits_become_masks_where_a_search_is_deep(kind, simd_path):
    X, frequent = deep_among_shallow()
    grown = Grown(X, 1500, kind=kind, bitmaps=True)
    grown.assert_finds(oracle.of_kind(frequent, kind))
    assert grown.forms == ({"bits"} if kind == "maximal" else {"bits", "masks"})


def test_rows_that_do_not_merge_stay_in_bits():
    X = np.random.default_rng(0).random((12_000, 40)) < 0.65
    assert Grown(X, 3000, bitmaps=True).forms == {"bits"}


@pytest.mark.parametrize("kind", ["closed", "maximal"])
@pytest.mark.parametrize("form", ["flat", "bits"])
def test_a_long_row_takes_work_in_proportion_to_its_length(kind, form):
    grown = Grown([range(3000)] * 3 + [[1, 2]], 2, kind=kind, form=form)
    assert frozenset(range(3000)) in grown.itemsets
    assert grown.growth.work < 100 * 3000


def test_a_dense_base_of_many_panels(simd_path):
    X = np.random.default_rng(0).random((530, 301)) ** 2
    grown = Grown(X, 68, split=(2, 1, math.inf))
    grown.assert_finds(counts_by_products(X, 68))
    assert grown.forms == {"dense"} and len(grown.itemsets) > 600


def test_a_dense_base_too_wide_for_a_table_of_pairs(simd_path):
    """With `any_of`, the certain column comes last, and its base is too wide as well."""
    rng = np.random.default_rng(0)
    X = rng.uniform(0.44, 0.48, (12, 2200))
    X[:, 0] = 1
    X[:, 1:4] = rng.uniform(0.5, 0.9, (12, 3))
    expected = counts_by_products(X, 2.8)
    for any_of in (None, [0]):
        grown = Grown(X, 2.8, any_of=any_of, split=(1, 1, 10**5))
        grown.assert_finds({itemset: count for itemset, count in expected.items() if not any_of or 0 in itemset})
        assert _kernels.Search(grown._roots[0]).form_at(()) == _kernels.Form.dense


def test_a_heavy_full_row_does_not_make_sparse_rows_dense():
    """Millions of such rows would take far more memory as a matrix than they came in."""
    X = np.vstack([np.full(100, 0.5), np.eye(100) * 0.9])
    grown = Grown(X, 10**5, [10**6] + [1] * 100, max_len=2)
    assert grown.forms == {"flat"}
    assert len(grown.itemsets) == 100 + math.comb(100, 2)


@pytest.mark.parametrize("faint", [1e-9, 2e-4])
def test_faint_cells_are_counted_exactly_for_little_work(faint, simd_path):
    rng = np.random.default_rng(0)
    X = np.where(rng.random((2000, 40)) < 0.08, rng.random((2000, 40)), faint)
    X[:, :2] = rng.uniform(0.9, 1, (2000, 2))  # with these, the light rows of a base decide some of its pairs
    grown = Grown(X, 2)
    grown.assert_finds(counts_by_products(X, 2))
    without_faint_cells = Grown(X * (faint < X), 2)
    assert grown.growth.work < 4.5 * without_faint_cells.growth.work


@pytest.mark.parametrize("seed", range(6))
def test_long_rows_that_share_most_of_their_items(seed):
    """The closed itemsets are the intersections of rows, so they can be checked where subsets are too many."""
    rng = random.Random(seed)
    kinds_of_row = [rng.sample(range(170), 135) for _ in range(5)]
    baskets = [frozenset([*rng.choice(kinds_of_row), *rng.sample(range(170, 200), 1)]) for _ in range(400)]
    weights = [rng.choice([[1], [1, 2, 3], [0.7, 1.1]][seed % 3]) for _ in baskets]
    intersections = set()
    for basket in set(baskets):
        intersections |= {basket} | {basket & other for other in intersections}
    counts = {
        itemset: math.fsum(weight for basket, weight in zip(baskets, weights, strict=True) if itemset <= basket)
        for itemset in intersections
    }
    closed = {itemset: count for itemset, count in counts.items() if count >= 5.05}
    maximal = {itemset: count for itemset, count in closed.items() if not any(itemset < other for other in closed)}
    for kind, expected in [("closed", closed), ("maximal", maximal)]:
        for split in [(1, 1, math.inf), (2, 3, 5000)]:
            grown = Grown(baskets, 5.05, weights, kind=kind, split=split, form="masks")
            grown.assert_finds(expected)
            Grown(baskets, 5.05, weights, kind=kind, split=split, form="bits").assert_finds(expected)
            assert grown.forms >= {"tree", "masks"}
