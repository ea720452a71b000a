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
from ufpm.io.transactions import Transactions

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
        ([[2, 0.5], [1, 0.5]], "Row 0, column 0 holds 2"),
        ([[0.5, None]], "column 1 holds None"),
        (np.array([[0, 1], [3, 0]]), "Row 1, column 0 holds 3.*X > 0"),
        (np.array([[0, np.inf]]), "inf"),
        (np.ma.masked_equal([[0, 1]], 1), "NaN"),
        (np.array([["tea", "jam"]]), "'tea'.*tolist"),
        (np.array([[1j]]), "Complex"),
        (np.ones(3), "Reshape your data"),
        (np.ones((3, 0)), r"0 feature\(s\)"),
        (sparse.csr_array([[0, 0], [0, -0.5]]), "Negative.*Row 1, column 1 holds -0.5"),
        (pd.DataFrame({"tea": [0, 4]}), "Row 1, column 'tea' holds 4"),
        (pd.DataFrame({"tea": [True, None]}, dtype="boolean"), "'tea'.*fillna"),
        (pl.DataFrame({"tea": [True, None]}), "'tea'.*fillna"),
        (pd.DataFrame({"day": pd.to_datetime(["2024-01-01"])}), "'day'"),
        (pl.DataFrame({"size": ["S"]}), "'size'.*get_dummies"),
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
