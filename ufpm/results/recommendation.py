"""What `Rules.recommend` gives when it is asked to explain."""

from typing import Any, NamedTuple


class Recommendation(NamedTuple):
    """A label for a basket, its score, and the position of the rule behind it."""

    label: Any
    score: float
    rule: int
