"""Strata: the user's groups of transactions, such as months, stores or sizes of basket."""

import math
from collections.abc import Sequence
from functools import reduce
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ufpm.core.labels import encode
from ufpm.core.rows import Rows

LARGEST_SIZE_ALONE = 12  # each size up to this is a stratum of its own
SIZE_STEP = 1.15  # larger baskets share a stratum with those up to so many times their size

Key = tuple[Any, ...]
"""The name of a stratum: a value for each thing that the transactions are grouped by."""


class Strata(NamedTuple):
    """The stratum of each of some rows, as a position in `keys`. Some keys may have no rows."""

    positions: np.ndarray
    keys: list[Key]

    @staticmethod
    def of(values: np.ndarray | pa.Array) -> "Strata":
        """A stratum for each distinct value. Missing values share one, whose value is None."""
        try:
            column = values if isinstance(values, pa.Array) else pa.array(values, from_pandas=True)
            encoded = column.dictionary_encode(null_encoding="encode")
            positions, distinct = encoded.indices.to_numpy(), encoded.dictionary.to_pylist()
        except (pa.ArrowException, OverflowError):  # Arrow has no column for these values, as for mixed types
            positions, distinct = encode(values.tolist())
        return Strata(positions, [(None if _is_nan(value) else value,) for value in distinct])

    @staticmethod
    def of_sizes(rows: Rows) -> "Strata":
        """By the number of items, or by its expected value. A stratum is named for its smallest size."""
        # Rounding to a few places first keeps the order of a row's items from deciding a tie.
        sizes = rows.sizes.round(6).round()
        smallest = list(range(LARGEST_SIZE_ALONE + 2))
        largest = sizes.max(initial=0)
        while smallest[-1] <= largest:
            smallest.append(math.ceil(smallest[-1] * SIZE_STEP))
        return Strata(np.searchsorted(smallest, sizes, side="right") - 1, [(size,) for size in smallest])

    def crossed(self, other: "Strata") -> "Strata":
        """A stratum for each pair of strata that some row is in."""
        n_others = len(other.keys)
        pairs, positions = np.unique(self.positions.astype(np.int64) * n_others + other.positions, return_inverse=True)
        return Strata(positions, [self.keys[pair // n_others] + other.keys[pair % n_others] for pair in pairs.tolist()])


def crossed(several: Sequence[Strata]) -> Strata:
    return reduce(Strata.crossed, several)


def unzipped(by: Any) -> Any:
    """A tuple for each transaction, such as ``list(zip(shops, months))``, as ``[shops, months]``. Else `by` itself."""
    if not isinstance(by, list | tuple) or len(by) == 0 or not all(isinstance(label, tuple) for label in by):
        return by
    # There are fewer things to group by than transactions, so a few long tuples are those things already.
    if len(by) < len(by[0]):
        return by
    return [list(values) for values in zip_longest(*by)]


def _is_nan(value: Any) -> bool:
    return isinstance(value, float) and math.isnan(value)
