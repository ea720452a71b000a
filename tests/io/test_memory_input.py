"""Data in memory becomes the transactions that it stands for, or an error that names the value."""

import pickle
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from ufpm.io import BadRow, as_transactions, basket_column, from_arrow
from ufpm.io.transactions import Transactions, labels_are_columns

SHOPPING = [["tea", "jam"], [], ["jam", "oats", "tea"]]
VISITS = [{"flu": 0.5, "ache": 1.0}, {}, {"ache": 0.25}]
TICKS = {"tea": [True, False, True], "figs": [False] * 3, "jam": [True, False, True], "oats": [False, False, True]}
MAP = pa.map_(pa.string(), pa.float64())
MATRIX = np.array([[0.5, 0, 1, 0], [0, 0, 0, 0], [1, 0.25, 0, 0]])


def rows(X):
    """The transactions as dicts, once they are seen to keep the promises that the kernels rely on."""
    found = as_transactions(X)
    assert (found.indptr.dtype, found.items.dtype) == (np.int64, np.int32)
    assert found.indptr[0] == 0 and found.indptr[-1] == len(found.items) == sum(map(len, found))
    assert len(set(found.labels.tolist())) == len(found.labels)
    if found.probabilities is not None:
        assert found.probabilities.dtype == np.float64
        assert 0 < found.probabilities.min() < 1 and found.probabilities.max() <= 1
    return list(found)


def certain(baskets):
    return [dict.fromkeys(basket, 1.0) for basket in baskets]


@pytest.mark.parametrize(
    "X",
    [
        [frozenset(basket) for basket in SHOPPING],
        (iter(basket) for basket in SHOPPING),
        [[*basket, None, *basket, np.nan, pd.NA] for basket in SHOPPING],
        [basket or None for basket in SHOPPING],
        [np.array(basket) for basket in SHOPPING],
        np.array(SHOPPING, object),
        pd.Series(SHOPPING, index=[5, 1, 3]),
        pd.Series(SHOPPING, dtype=pd.ArrowDtype(pa.list_(pa.string()))),
        pd.DataFrame({"basket": SHOPPING}),
        pl.Series(SHOPPING),
        pl.Series(SHOPPING, dtype=pl.List(pl.Categorical)),
        pl.DataFrame({"basket": SHOPPING}),
        pa.array([["figs"], ["tea", None, "jam"], None, SHOPPING[2]])[1:],
        pa.chunked_array([SHOPPING[:1], SHOPPING[1:]], pa.large_list(pa.string())),
        pa.table({"basket": SHOPPING}),
    ],
)
def test_baskets(X):
    assert rows(X) == certain(SHOPPING)


@pytest.mark.parametrize(
    "X",
    [
        [{**visit, "rash": 0, None: None} for visit in VISITS],
        [{"flu": Decimal("0.5"), "ache": True}, [], {"ache": np.float32(0.25)}],
        pd.Series(VISITS),
        pa.array([{"rash": 0.1}, *VISITS], MAP)[1:],
        pd.Series(pd.arrays.ArrowExtensionArray(pa.array(VISITS, MAP))),
        pl.from_arrow(pa.array(VISITS, MAP)),
    ],
)
def test_uncertain_baskets(X):
    assert rows(X) == VISITS


@pytest.mark.parametrize(
    "table",
    [
        *(pd.DataFrame(TICKS).astype(kind) for kind in [bool, "boolean", "UInt8", "Float32", object, "category"]),
        *(pd.DataFrame(TICKS).astype(int).astype(pd.SparseDtype(int, fill)) for fill in [0, 1]),
        pd.DataFrame.sparse.from_spmatrix(sparse.csr_array(pd.DataFrame(TICKS), dtype=float), columns=list(TICKS)),
        pl.DataFrame(TICKS),
        pa.table(TICKS),
        pa.record_batch(TICKS),
    ],
)
def test_tables_are_labelled_by_all_their_columns(table):
    found = as_transactions(table)
    assert rows(found) == certain(SHOPPING)
    assert (found.labels.tolist(), found.n_columns, found.by_position) == (list(TICKS), 4, False)


class OnlyConvertible:
    def __array__(self, dtype=None, copy=None):
        return MATRIX


@pytest.mark.parametrize(
    "X",
    [
        *(MATRIX.astype(kind) for kind in [np.float16, object]),
        np.asfortranarray(MATRIX),
        MATRIX.tolist(),
        list(MATRIX),
        OnlyConvertible(),
        sparse.csr_matrix(MATRIX),
        *(sparse.coo_array(MATRIX).asformat(form) for form in ["coo", "csr", "csc", "bsr", "dia", "dok", "lil"]),
    ],
)
def test_matrices_are_labelled_by_position(X):
    found = as_transactions(X)
    assert rows(found) == [{0: 0.5, 2: 1}, {}, {0: 1, 1: 0.25}]
    assert (found.n_columns, found.by_position, found.labels.dtype) == (4, True, np.int64)


def test_labels_keep_their_types():
    mixed = [7, "7", ("size", 7), 2**70, 2.5]
    assert as_transactions([mixed]).labels.tolist() == mixed
    assert as_transactions([[np.int16(7), 9], [9]]).labels.dtype == np.int64
    assert as_transactions(pd.DataFrame({9: [True], 4: [False]})).labels.tolist() == [9, 4]


def test_lists_of_small_integers_are_baskets_unless_they_could_be_a_matrix():
    for baskets in [[[0, 1], [1]], [[0, 1], [1, 2]], [{0, 1}, {0, 1}]]:
        assert rows(baskets) == certain(baskets)
    assert rows(pd.Series([[0, 1], [1, 0]])) == certain([[0, 1], [0, 1]])
    assert rows([[4, np.nan], [4, 5]]) == certain([[4], [4, 5]])


def test_a_tidy_sparse_matrix_is_shared_and_an_untidy_one_is_left_alone():
    tidy = sparse.csr_array(MATRIX)
    found = as_transactions(tidy)
    assert np.shares_memory(found.items, tidy.indices) and np.shares_memory(found.probabilities, tidy.data)
    untidy = sparse.csr_array(([0.25, 0.0, 0.25], [2, 0, 2], [0, 3]))
    assert rows(untidy) == [{2: 0.5}]
    assert (untidy.data.tolist(), untidy.indices.tolist()) == ([0.25, 0, 0.25], [2, 0, 2])


def test_width_costs_nothing():
    assert rows(sparse.csr_array(([1, 1], [3, 2**40], [0, 2]), shape=(1, 2**41))) == certain([[3, 2**40]])


@pytest.mark.parametrize("form", ["csr", "csc", "bsr"])
@pytest.mark.parametrize("part, value", [("indices", 10**6), ("indices", -1), ("indptr", 10**6), ("indptr", -1)])
def test_a_malformed_sparse_matrix_is_refused(form, part, value):
    X = sparse.eye_array(5).asformat(form)
    getattr(X, part)[1] = value
    with pytest.raises(ValueError, match="malformed"):
        as_transactions(X)


@pytest.mark.parametrize(
    "X, message",
    [
        (iter([]), "no transactions"),
        (["tea", "jam"], "Row 0 is the string 'tea'"),
        (pd.Series(["tea,jam"]), "'tea,jam'.*Split"),
        ([[], 3], "Row 1.*3.*Reshape"),
        ([["tea"], [["jam"]]], r"Row 1 holds \['jam'\]"),
        ({"ann": ["tea"]}, r"X\.values\(\)"),
        (None, "got None"),
        ([{}, {"flu": 1.25}], "Row 1.*'flu' is 1.25"),
        ([{"flu": "0.5"}], "'flu' is '0.5'"),
        ([{"flu": np.nan}], "'flu' is nan"),
        ([[("flu", 0.5)]], r"dict\(basket\)"),
        ([[1, 0], [1, 1]], r"np\.array\(X\).*set\(row\)"),
        ([[0.5, 0.5], [1.0]], "differ in length"),
        ([[2, 0.5], [1, 0.5]], "Row 0: column 0 holds 2"),
        ([[0.5, None]], "column 1 holds None"),
        (np.array([[0, 1], [3, 0]]), "Row 1: column 0 holds 3.*X > 0"),
        (np.array([[0, np.inf]]), "inf"),
        (np.ma.masked_equal([[0, 1]], 1), "NaN"),
        (np.array([["tea", "jam"]]), "'tea'.*tolist"),
        (np.array([[1j]]), "Complex"),
        (np.ones(3), "Reshape your data"),
        (np.ones((3, 0)), r"0 feature\(s\)"),
        (sparse.csr_array([[0, 0], [0, -0.5]]), "Row 1: Negative.*column 1 holds -0.5"),
        (pd.DataFrame({"tea": [0, 4]}), "Row 1: column 'tea' holds 4"),
        (pd.DataFrame({"tea": [True, None]}, dtype="boolean"), "'tea'.*fillna"),
        (pl.DataFrame({"tea": [True, None]}), "'tea'.*fillna"),
        (pd.DataFrame({"day": pd.to_datetime(["2024-01-01"])}), "'day'"),
        (pl.DataFrame({"size": ["S"]}), "'size'.*from_table"),
        (pd.DataFrame({"n": [1], "basket": [["tea"]]}), "'basket'.*pass it alone"),
        (pl.LazyFrame(TICKS), "Collect"),
    ],
)
def test_errors_say_what_and_where(X, message):
    with pytest.raises((ValueError, TypeError), match=message):
        as_transactions(X)


@pytest.mark.parametrize("Table", [pd.DataFrame, pl.DataFrame, pa.table])
def test_long_tables(Table):
    def gather(**changes):
        columns = {"who": [8, 2, 8, 5, 8], "what": ["flu", None, "ache", "ache", "flu"], "p": [0.5, None, 1, 0.25, 0.5]}
        return Transactions.from_long(Table(columns | changes), transaction="who", item="what", probability="p")

    assert rows(gather()) == VISITS
    with pytest.raises(ValueError, match=r"Row 4: 'flu' has two probabilities, 0\.5 and 0\.75"):
        gather(p=[0.5, 1, 1, 1, 0.75])
    with pytest.raises(ValueError, match=r"Row 2.*'ache' is 3"):
        gather(p=[1, 1, 3, 1, 1])
    with pytest.raises(ValueError, match="Row 1: 'who' is missing"):
        gather(who=[8, None, 8, 5, 8])
    with pytest.raises(ValueError, match=r"item='b'.*\['a'\]"):
        Transactions.from_long(Table({"a": [1]}), transaction="a", item="b")


def test_arrow_columns_may_be_empty_and_their_errors_travel():
    assert len(from_arrow(pa.array([], MAP))) == len(from_arrow(pa.chunked_array([], MAP))) == 0
    with pytest.raises(BadRow) as caught:
        from_arrow(pa.chunked_array([VISITS, [{}, {"flu": 2.0}]], MAP))
    assert str(pickle.loads(pickle.dumps(caught.value)).locate("visits", 100)).startswith("visits, row 104: ")


def test_the_basket_column_is_the_only_list_or_map():
    assert basket_column(pa.schema({"id": pa.int64(), "items": MAP})) == "items"
    assert basket_column(pa.schema({"id": pa.int64()})) is None
    with pytest.raises(ValueError, match="Select one"):
        basket_column(pa.schema({"a": MAP, "b": pa.list_(pa.int64())}))


def test_blocks_join_by_label():
    whole = Transactions.concatenate(
        [as_transactions(SHOPPING), as_transactions(VISITS), as_transactions([[1, "tea"]])]
    )
    assert rows(whole) == [*certain(SHOPPING), *VISITS, {1: 1, "tea": 1}]


def test_plain_input_needs_no_heavy_library():
    program = (
        "import sys, numpy, pyarrow, ufpm.io as io; io.as_transactions([['a']]); io.as_transactions(numpy.eye(2));"
        "print(pyarrow.default_memory_pool().max_memory(),"
        "*{'pandas', 'scipy', 'sklearn', 'narwhals'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["0"]


def test_the_empty_cells_that_pad_a_csv_readers_rows_are_not_items():
    assert list(as_transactions([["tea", "jam"], ["tea", ""]])) == [{"tea": 1, "jam": 1}, {"tea": 1}]


SCORES = [[0.5, 0.0, 1.0, 0.0], [0.0, 0.0, 0.0, 0.0], [1.0, 0.25, 0.0, 0.0]]
VECTOR = pa.struct(
    {"type": pa.int8(), "size": pa.int32(), "indices": pa.list_(pa.int32()), "values": pa.list_(pa.float64())}
)


@pytest.mark.parametrize(
    "X",
    [
        pa.array(SCORES),
        pa.array([SCORES[0], None, SCORES[2]], pa.list_(pa.float32())),
        pa.array(SCORES, pa.list_(pa.float64(), 4)),
        pa.chunked_array([SCORES[:1], SCORES[1:]]),
        pl.Series(SCORES),
        pd.Series(SCORES),
        pd.DataFrame({"scores": list(MATRIX)}),
        pa.array([(0, 4, [0, 2], [0.5, 1]), None, (1, None, None, SCORES[2])], VECTOR),
    ],
)
def test_a_column_of_scores_is_a_matrix(X):
    found = as_transactions(X)
    assert rows(found) == [{0: 0.5, 2: 1}, {}, {0: 1, 1: 0.25}]
    assert (found.n_columns, found.by_position) == (4, True)


def test_uneven_lists_of_scores_are_refused():
    with pytest.raises(ValueError, match=r"Row 1.*differ in length"):
        as_transactions(pa.array([[0.5, 0.5], [1.0]]))


@pytest.mark.parametrize("narrow", [np.float32, np.float16])
@pytest.mark.parametrize(
    "container",
    [
        lambda X: X,
        list,
        lambda X: [{0: row[0]} for row in X],
        pd.DataFrame,
        lambda X: pd.DataFrame({"a": X[:, 0], "b": False}),
        lambda X: pa.table({"a": X[:, 0]}),
        lambda X: pa.FixedSizeListArray.from_arrays(X[:, 0], 1),
        lambda X: pa.MapArray.from_arrays(np.arange(11, dtype=np.int32), ["a"] * 10, X[:, 0]),
        lambda X: Transactions.from_long(
            pa.table({"n": range(10), "a": ["a"] * 10, "p": X[:, 0]}), transaction="n", item="a", probability="p"
        ),
    ],
)
def test_a_narrow_float_is_the_decimal_that_it_stands_for(container, narrow):
    assert as_transactions(container(np.full((10, 1), 0.7, narrow))).probabilities.tolist() == [0.7] * 10


def test_float32_moves_by_less_than_its_own_rounding():
    X = np.random.default_rng(0).random((1000, 1), np.float32) ** 4
    assert np.array_equal(as_transactions(sparse.csr_array(X)).probabilities.astype(np.float32), X[:, 0])


def test_rounding_above_one_is_one():
    for X in [np.array([[1.000001, 0.5]]), sparse.csr_array([[1.0000001, 0.5]]), [{0: 1.0000001, 1: 0.5}]]:
        assert rows(X) == [{0: 1, 1: 0.5}]
    with pytest.raises(ValueError, match=r"1\.00001.*np\.clip"):
        as_transactions(np.array([[1.00001, 0]]))


def test_advice_does_not_lead_to_a_wrong_result():
    with pytest.raises(ValueError, match="from_table") as caught:
        as_transactions(pd.DataFrame({"age": [31, 45]}))
    assert "X > 0" not in str(caught.value)
    with pytest.raises(ValueError, match=r"np\.asarray\(X\)\.tolist\(\)"):
        as_transactions(pd.DataFrame([[None, "tea"], ["jam", None]]))


def test_lists_can_be_declared_baskets():
    assert list(as_transactions([[1]], lists_are_baskets=True)) == [{1: 1}]


def test_pairs_of_an_id_and_a_basket():
    found = as_transactions({"ann": ["tea", "jam"], "bob": {"oats"}}.items())
    assert (found.ids.tolist(), rows(found)) == (["ann", "bob"], certain([["tea", "jam"], ["oats"]]))
    with pytest.raises(ValueError, match="an id and a basket"):
        as_transactions([(1, ("tea", "jam")), (2, ("oats",))])


def test_dicts_with_the_same_keys_are_columns():
    found = as_transactions([{"cat": 0, "dog": 1}, {"dog": 0.5, "cat": 0.5}])
    assert labels_are_columns(found) and found.labels.tolist() == ["cat", "dog"]
    assert not labels_are_columns(as_transactions(VISITS))


def test_many_strings_keep_apart():
    rng = np.random.default_rng(0)
    labels = ["".join(rng.choice(list("abé"), size)) for size in rng.integers(1, 20, 3000)]
    baskets = [labels[start : start + 7] for start in range(0, 3000, 5)]
    assert rows(baskets) == certain(baskets)


def test_wide_unsorted_indices_are_narrowed():
    X = sparse.csr_array(([0.5, 0.25], np.array([2, 0]), np.array([0, 2])), shape=(1, 3))
    X.indices = X.indices.astype(np.int64)
    assert rows(X) == [{2: 0.5, 0: 0.25}] and np.shares_memory(as_transactions(X).probabilities, X.data)


def test_a_workers_batch():
    wide = pa.record_batch({"flu": [0.5, 0], "ache": [True, False], "n": [2, 3]})
    found = from_arrow(wide, weight="n")
    assert (list(found), found.weights.tolist()) == ([VISITS[0], {}], [2, 3])
    assert len(from_arrow(wide.slice(0, 0), weight="n")) == 0
    with pytest.raises(ValueError, match="town"):
        from_arrow(pa.table({"town": pa.array([], pa.string())}))


@pytest.mark.parametrize("container", [list, tuple, set, frozenset])
@pytest.mark.parametrize("odd_label", [5, 2**70, "\udcff", ("size", 4)])
def test_integers_and_strings_with_the_same_bytes_stay_apart(container, odd_label):
    spelled_alike = int.from_bytes(b"tea cups", sys.byteorder)
    baskets = [["tea cups", spelled_alike, 7], ["7", -7], [], [7, odd_label]]
    read = as_transactions([container(basket) for basket in baskets])
    assert [set(row) for row in read] == [set(basket) for basket in baskets]
