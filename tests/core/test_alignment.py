"""A Series is matched with the ids of the transactions, or refused."""

import pandas as pd
import pytest

from ufpm import FPGrowth, Transactions, read_transactions
from ufpm.core.alignment import per_transaction

SALES = pd.DataFrame({"order": [2, 2, 0, 1], "shop": list("aabb"), "goods": list("wxyz"), "paid": [50, 40, 1, 7]})


def orders(key="order"):
    return Transactions.from_long(SALES, transaction=key, item="goods")


@pytest.mark.parametrize("key", ["order", ["shop", "order"]])
def test_each_order_gets_its_own_revenue(key):
    revenue = SALES.groupby(key).paid.sum()
    counts = FPGrowth(min_count=1, max_len=1).fit(orders(key), sample_weight=revenue).itemsets_.to_dict()
    assert {label: count for (label,), count in counts.items()} == {"w": 90, "x": 90, "y": 1, "z": 7}
    assert per_transaction("y", revenue, 2, orders(key)[1:].ids).tolist() == [1, 7]


def test_ids_from_a_file_match_as_text(tmp_path):
    SALES.to_csv(tmp_path / "sales.csv")
    ids = read_transactions(tmp_path / "sales.csv", transaction="order", item="goods").ids
    assert per_transaction("by", pd.Series({"0": "a", "1": "b", "2": "c"}), 3, ids).tolist() == ["c", "a", "b"]


@pytest.mark.parametrize(
    "weights, doubt",
    [
        (pd.Series([90, 1, 7]), "only number its rows"),
        (SALES.paid, "only number its rows"),
        (SALES.set_index("order").paid, "repeats 2"),
        (pd.Series({2: 90, 1: 7, 5: 1}), "lacks the id 0"),
    ],
)
def test_an_index_in_doubt_is_refused(weights, doubt):
    with pytest.raises(ValueError, match=f"{doubt}.*to_numpy"):
        FPGrowth().fit(orders(), sample_weight=weights)


def test_an_id_of_two_transactions_is_refused():
    twice = Transactions.concatenate([orders(), orders()])
    with pytest.raises(ValueError, match="same id"):
        FPGrowth().fit(twice, sample_weight=SALES.groupby("order").paid.sum())


def test_all_else_goes_by_position():
    assert per_transaction("by", pd.Series([5, 6], [1, 0]), 2, None).tolist() == [5, 6]
    assert per_transaction("by", [7, "7", "a"], 3, orders().ids).tolist() == [7, "7", "a"]
