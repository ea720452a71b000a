"""Counting given itemsets in each stratum of the data, in one pass and on any backend."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, repeat
from numbers import Real
from typing import Any

import numpy as np

from ufpm.core.alignment import check_order, per_transaction
from ufpm.core.spark_frames import is_spark_frame, with_strata
from ufpm.core.strata import Key, Strata, crossed, unzipped
from ufpm.core.trie import Trie
from ufpm.core.urls import is_url
from ufpm.io import as_transactions
from ufpm.io.transactions import Transactions
from ufpm.mining.counting import count
from ufpm.mining.data import Data, open_data
from ufpm.stages.match import CountsByStratum
from ufpm.stages.strata import ListStrata, Stratifier

SIZE = "size"


@dataclass(frozen=True)
class Stratified:
    """Data in strata. The lists and arrays have an entry for each stratum, in the order of their keys."""

    data: Data
    stratifier: Stratifier
    keys: list[Key]
    n_rows: np.ndarray
    weights: np.ndarray

    @property
    def description(self) -> str:
        """What a result records of them. It names none, since a saved file must not give them away."""
        is_only_size = self.stratifier.by_size and len(self.keys[0]) == 1
        return SIZE if is_only_size else f"<{len(self.keys)} groups>"

    def count(self, ranks: np.ndarray, trie: Trie, wanted: np.ndarray) -> np.ndarray:
        """A row for each node of a mask, with its count in each stratum."""
        statistic = CountsByStratum(self.stratifier, {key: number for number, key in enumerate(self.keys)})
        return count(self.data, ranks, trie, wanted, statistic).reshape(-1, len(self.keys))


@contextmanager
def open_stratified(
    X: Any, name: str, by: Any, labels: Collection[Any], sample_weight: Any = None, decimals: int | None = None
) -> Iterator[Stratified]:
    """As `open_data`, in the strata of `by`, which is the user's argument `name`.

    That is "size", a value for each transaction, a column of a Spark DataFrame, or a list of these. Such a column is
    no item, unless it is among the `labels` that will be counted.
    """
    check_order(X, sample_weight=sample_weight)  # while X still has its index
    criteria = _listed(unzipped(by), names_columns=is_spark_frame(X))
    by_size = any(map(_is_size, criteria))
    others = [criterion for criterion in criteria if not _is_size(criterion)]
    ids = None
    if is_spark_frame(X):
        X = with_strata(X, name, others, labels) if others else X
        others = []
    elif names := [criterion for criterion in others if isinstance(criterion, str)]:
        raise ValueError(
            f'{name} is {names[0]!r}, but must be "size" or a value for each transaction, such as a column of a data '
            "frame or a Series by id. Only for a Spark DataFrame may it name a column."
        )
    elif any(map(has_index, others)) and not is_url(X):
        transactions = as_transactions(X, spill=True)
        ids = ids_of(X, transactions)
        X = transactions

    with open_data(X, sample_weight, decimals=decimals) as data:
        given = None
        if others:
            census = data.census
            positions, keys = crossed([Strata.of(per_transaction(name, each, census.n_rows, ids)) for each in others])
            pieces = np.split(positions, list(census.first_rows.values())[1:])
            given = {order: Strata(piece, keys) for order, piece in zip(census.first_rows, pieces, strict=True)}
        yield _stratified(data, Stratifier(given, by_size), [_category_ranks(each) for each in others])


def ids_of(X: Any, transactions: Transactions) -> np.ndarray | None:
    """The ids of the transactions that `X` was read as. For a pandas frame with a row for each, its index."""
    if transactions.ids is None and has_index(X) and len(X.index) == len(transactions):
        return X.index.to_numpy(object)
    return transactions.ids


def has_index(value: Any) -> bool:
    """Whether it is a pandas frame or Series, which is asked without importing pandas."""
    return hasattr(value, "iloc")


def _is_size(criterion: Any) -> bool:
    return isinstance(criterion, str) and criterion == SIZE


def _listed(by: Any, names_columns: bool) -> list[Any]:
    """The things to group by. A list is one of them, with a value for each transaction, unless it holds such lists."""
    if not isinstance(by, list | tuple) or len(by) == 0:
        return [by]
    holds_arrays = any(hasattr(kind, "__len__") and not issubclass(kind, str | bytes) for kind in set(map(type, by)))
    is_only_size = len(by) == 1 and _is_size(by[0])
    return list(by) if names_columns or holds_arrays or is_only_size else [by]


def _category_ranks(criterion: Any) -> dict[Any, int]:
    """The place of each value of an ordered pandas categorical, such as months or the ranges of `cut`."""
    dtype: Any = getattr(criterion, "dtype", None)
    return {value: rank for rank, value in enumerate(dtype.categories)} if getattr(dtype, "ordered", False) else {}


def _stratified(data: Data, stratifier: Stratifier, ranks: list[dict[Any, int]]) -> Stratified:
    """`ranks` has the order of the values, if they have their own, for the first parts of a key."""
    n_rows: Counter[Key] = Counter()
    weights: dict[Key, float] = defaultdict(float)
    for block in data.session.collect(data.session.run(data.blocks, ListStrata(stratifier))):
        for key, n_in_block, weight in block.value:
            n_rows[key] += n_in_block
            weights[key] += weight

    def place(key: Key) -> list[tuple[int, Any]]:
        return [_sort_key(own.get(value, value)) for value, own in zip(key, chain(ranks, repeat({})), strict=False)]

    keys = sorted(n_rows, key=place)
    rows_by_key = np.array([n_rows[key] for key in keys])
    return Stratified(data, stratifier, keys, rows_by_key, np.array([weights[key] for key in keys]))


def _sort_key(value: Any) -> tuple[int, Any]:
    """Numbers come first, then other values as text, which puts dates in order too, and None comes last."""
    if isinstance(value, Real):
        return 0, value
    return (2, "") if value is None else (1, str(value))
