"""Where a result came from."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from ufpm.core.validation import plain
from ufpm.mining.census import Census
from ufpm.results.wording import number, plural

_LABEL_PARAMETERS = ("any_of", "ignore", "exclusive", "antecedent", "consequent")
# These do not change a result, so they are not recorded. A backend may also hold a session or a cluster's address.
_RUN_PARAMETERS = frozenset(
    {"backend", "n_jobs", "n_groups", "task_budget", "partition", "max_itemsets", "sparse_output", "verbose"}
)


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
        Whether every weight was a whole number.
    heaviest_weight : float
        The greatest weight, which is 1 if they had none.
    uncertain : bool
        Whether any probability was below 1, so that the counts are expected ones.
    from_text : bool
        Whether the labels were read from text, where 7 and "7" are one label.
    longest_transaction : int or None
        The most items in one row.
    n_frequent_items : int or None
        How many items the search could combine.
    estimated : bool
        Whether the counts come from samples.
    exclusive : list of list
        The groups of labels of which a transaction has at most one.
    estimator : str or None
        The miner's name.
    parameters : dict
        Its parameters, without those that only say where and how to run.
    rule_parameters : dict
        Those of `Itemsets.rules`, for rules.
    """

    n_transactions: int
    total_weight: float
    whole_weights: bool = True
    heaviest_weight: float = 1.0
    uncertain: bool = False
    from_text: bool = False
    longest_transaction: int | None = None
    n_frequent_items: int | None = None
    estimated: bool = False
    exclusive: list[list[Any]] = field(default_factory=list)
    estimator: str | None = None
    parameters: dict[str, Any] = field(default_factory=dict)
    rule_parameters: dict[str, Any] = field(default_factory=dict)

    @property
    def weighted(self) -> bool:
        """Whether any weight differed from 1."""
        return self.heaviest_weight != 1 or self.total_weight != self.n_transactions or not self.whole_weights

    def describe(self) -> str:
        """Such as "3 transactions of total weight 10"."""
        rows = plural(self.n_transactions, "transaction")
        if self.total_weight == self.n_transactions:
            return rows
        return f"{rows} of total weight {number(self.total_weight)}"

    def naming_only(self, labels: Collection[Any]) -> Self:
        """The same, with only the exclusive groups that hold one of the labels, and None for any other label.

        Those groups stay whole, since a basket that holds another of their labels rules out a recommendation.
        """
        groups = [group for group in self.exclusive if any(label in labels for label in group)]
        shown = set(labels).union(*groups)
        return replace(self._relabelled(lambda label: label if label in shown else None), exclusive=groups)

    def renamed(self, names: Mapping[Any, Any]) -> Self:
        """The same under new labels, given by old."""
        groups = [[names.get(label, label) for label in group] for group in self.exclusive]
        return replace(self._relabelled(lambda label: _as_json(names.get(label, label))), exclusive=groups)

    def _relabelled(self, change: Callable[[Any], Any]) -> Self:
        """With a change to each label that a parameter names."""

        def changed(value: Any) -> Any:
            return [changed(member) for member in value] if isinstance(value, list) else change(value)

        def changed_in(parameters: dict[str, Any]) -> dict[str, Any]:
            naming = (name for name in _LABEL_PARAMETERS if isinstance(parameters.get(name), list))
            return parameters | {name: changed(parameters[name]) for name in naming}

        return replace(self, parameters=changed_in(self.parameters), rule_parameters=changed_in(self.rule_parameters))


def census_facts(census: Census) -> dict[str, Any]:
    """The fields of an `Origin` that describe the rows that were counted."""
    return {
        "n_transactions": int(census.n_rows),
        "total_weight": float(census.total_weight),
        "whole_weights": bool(census.whole_weights),
        "heaviest_weight": float(census.heaviest_weight),
        "uncertain": not census.precise,
    }


def recorded(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters that can change a result, as values that JSON holds. Labels are always in a list."""
    record = {}
    for name, value in parameters.items():
        if name in _RUN_PARAMETERS:
            continue
        value = _as_json(value)
        is_automatic = name == "exclusive" and value == "auto"
        if name in _LABEL_PARAMETERS and not (value is None or is_automatic or isinstance(value, list)):
            value = [value]
        record[name] = value
    return record


def _as_json(value: Any) -> Any:
    value = plain(value)
    if isinstance(value, np.bool_):
        return bool(value)
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Collection):
        return [_as_json(member) for member in value]
    return f"<{type(value).__name__}>"
