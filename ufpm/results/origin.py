"""Where a result came from."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Origin:
    """The data that a result was counted in, and the search that found it. It is saved with the result.

    Attributes
    ----------
    n_transactions : int
        The number of rows, empty ones included.
    total_weight : float
        The sum of their weights, which is `n_transactions` if they had none.
    whole_weights : bool
        Whether every weight was a whole number, so that a count is a number of rows.
    from_text : bool
        Whether the labels were read from text, where 7 and "7" are one label.
    longest_transaction : int or None
        The most items in one row.
    n_frequent_items : int or None
        How many items the search could combine. `Itemsets.from_fit` fills it in.
    estimated : bool
        Whether the counts come from samples. `Itemsets.from_fit` fills it in.
    estimator : str or None
        The miner's name.
    parameters : dict
        Its parameters.
    rule_parameters : dict
        Those of `Itemsets.rules`, for rules.
    """

    n_transactions: int
    total_weight: float
    whole_weights: bool = True
    from_text: bool = False
    longest_transaction: int | None = None
    n_frequent_items: int | None = None
    estimated: bool = False
    estimator: str | None = None
    parameters: dict[str, Any] = field(default_factory=dict)
    rule_parameters: dict[str, Any] = field(default_factory=dict)
