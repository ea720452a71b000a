"""The census of data that workers read: it is the driver's own, and the driver gets only what can be frequent."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from engines import Remote

from ufpm import FPGrowth, UFGrowth, UFPGrowth
from ufpm.backends.protocol import Block, Input, Split
from ufpm.io import as_transactions
from ufpm.mining import data
from ufpm.testing import assert_as_serial


class Reads(Remote):
    """Its workers read a `Source` in splits of 100 rows. It counts the bytes that reach the driver."""

    n_bytes = 0

    def read(self, X):
        convert = as_text if X.is_text else as_transactions
        splits = [Split("file", X.rows[first : first + 100], convert) for first in range(0, len(X.rows), 100)]
        return Input([Block(0, (number,), split) for number, split in enumerate(splits)], X.is_text or None)

    def collect(self, dataset):
        self.n_bytes += len(pickle.dumps(dataset))
        return super().collect(dataset)


class Source:
    def __init__(self, rows, is_text=False):
        self.rows = rows
        self.is_text = is_text


def as_text(rows):
    return replace(as_transactions(rows), from_text=True)


@pytest.fixture(params=["driver", "workers"])
def adder(request, monkeypatch):
    if request.param == "workers":
        monkeypatch.setattr(data, "MOST_LABELS_FOR_DRIVER", 1)


def sales(n_rows, n_products=5000):
    products = np.random.default_rng(0).integers(n_products, size=(n_rows, 8))
    return [
        ["bag", f"till {row % 2}", *(f"product {product}" for product in some)] for row, some in enumerate(products)
    ]


@pytest.mark.parametrize(
    "miner",
    [
        UFGrowth(0.02),
        UFGrowth(0.02, exclusive=[]),
        UFGrowth(top_k=30),
        UFGrowth(0.02, ignore=["rare"]),
        UFGrowth(min_count=1, max_len=1, min_probability=0.3, exclusive=[]),
        UFPGrowth(0.02, n_samples=2, random_state=0, recount=True, exclusive=[]),
    ],
    ids=repr,
)
def test_the_answer_is_that_of_one_process(adder, miner):
    X = [dict.fromkeys(basket, 0.9) for basket in sales(450, n_products=150)] + [{"rare": 0.5, "bag": 1}]
    fitted = assert_as_serial(miner, Source(X), Reads(3), local=X)
    assert fitted.itemsets_.labels.tolist() == miner.fit(X).itemsets_.labels.tolist()


def test_all_labels_come_in_the_order_of_the_data_with_their_sums(adder):
    X = sorted(sales(450, n_products=150), key=lambda basket: basket[1])
    with data.open_data(Source(X), backend=Reads(3)) as read, data.open_data(X, backend="serial") as right:
        assert read.census.labels.tolist() == right.census.labels.tolist()
        np.testing.assert_equal(read.census.sums[:3], right.census.sums[:3])
        assert read.census.unlikeness() > 0.05


def test_a_rare_label_decides_the_type_of_all(adder):
    assert FPGrowth(0.5, backend=Reads()).fit(Source([["7"]] * 150, True)).itemsets_.labels.tolist() == [7]
    assert FPGrowth(0.5, backend=Reads()).fit(Source([["7"]] * 150 + [["x"]], True)).itemsets_.labels.tolist() == ["7"]


def test_the_commonest_label_always_reaches_the_driver(adder):
    with data.open_data(Source(sales(150)), backend=Reads(), least_count=lambda _: 999) as read:
        assert read.census.sums.counts.max() == 150 and len(read.census.labels) <= Reads().n_workers


def test_a_rare_uncertain_label_is_named(adder):
    with pytest.raises(ValueError, match=r"'rare' has the probability 0\.5 in transaction 150"):
        FPGrowth(0.5, exclusive=[], backend=Reads()).fit(Source([{"a": 1}] * 150 + [{"a": 1, "rare": 0.5}]))


def test_what_reaches_the_driver_does_not_grow_with_the_products(monkeypatch):
    monkeypatch.setattr(data, "MOST_LABELS_FOR_DRIVER", 1)
    few = Reads()
    many = Reads()
    FPGrowth(0.4, backend=few).fit(Source(sales(1000, n_products=50)))
    FPGrowth(0.4, backend=many).fit(Source(sales(1000, n_products=100_000)))
    assert many.n_bytes < 1.1 * few.n_bytes
