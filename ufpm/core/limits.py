"""The one comparison of counts, and the limits past which input is refused."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

TOLERANCE = 1e-10
DEFAULT_SUPPORT = 0.1

MAX_NODES = 2**31 - 1
MAX_ITEMSETS = 50_000_000
MAX_RULES = 50_000_000
MAX_SAMPLED_ENTRIES = 500_000_000
MAX_TRANSFORM_CELLS = 200_000_000


def reaches(value: Any, threshold: Any) -> Any:
    """Whether a count, or each of an array of them, is at least the threshold, forgiving rounding."""
    return value >= threshold * (1 - TOLERANCE)


class TooManyItemsetsError(ValueError):
    """A fit found more itemsets than ``max_itemsets`` allows."""


@contextmanager
def advising_on_memory() -> Iterator[None]:
    """Give a MemoryError in a fit the words that say what to change."""
    try:
        yield
    except MemoryError as error:
        raise MemoryError(
            f"The fit ran out of memory ({error}). Raise min_support or min_count, set max_len or top_k, or use fewer "
            'threads. For data that is too large for one machine, use backend="spark".'
        ) from None
