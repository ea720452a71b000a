"""The miners' parameters: what each may be, and which go together."""

import math
from collections.abc import Collection
from numbers import Integral
from typing import Any

import numpy as np

from ufpm.core.validation import (
    FLAG,
    OPEN_FRACTION,
    POSITIVE_FRACTION,
    Allowed,
    check,
    instance_of,
    number,
    one_of,
    whole,
)

_MOST_DECIMALS = 15  # a float has no more digits


def _is_groups(value: Any) -> bool:
    def is_list(candidate: Any) -> bool:
        return isinstance(candidate, Collection) and not isinstance(candidate, str | bytes)

    return is_list(value) and all(map(is_list, value))


def _is_number_of_samples(value: Any) -> bool:
    return whole().accepts(value) or POSITIVE_FRACTION.accepts(value)


_ALLOWED = {
    "min_support": POSITIVE_FRACTION.or_else(None),
    "min_count": number(lambda value: 0 < value < math.inf, "a number above 0").or_else(None),
    "min_len": whole(),
    "max_len": whole().or_else(None),
    "kind": one_of("all", "closed", "maximal"),
    "top_k": whole().or_else(None),
    "top_k_per_item": whole().or_else(None),
    "min_probability": POSITIVE_FRACTION.or_else(None),
    "max_itemsets": number(lambda value: value >= 1, "a number, at least 1"),
    "exclusive": Allowed(_is_groups, "a list of lists of labels").or_else("auto"),
    "partition": one_of("auto", "items", "rows"),
    "n_groups": whole().or_else(None),
    "task_budget": number(lambda value: value > 0, "a number above 0, math.inf").or_else(None),
    "verbose": instance_of(Integral | np.bool_, "True, False").or_else(None),
    "decimals": whole(least=0, most=_MOST_DECIMALS).or_else(None),
    "n_samples": Allowed(_is_number_of_samples, "a whole number, at least 1, or a fraction below 1").or_else("auto"),
    "epsilon": OPEN_FRACTION,
    "delta": OPEN_FRACTION,
    "random_state": instance_of(Integral | np.random.RandomState, "an integer, a RandomState").or_else(None),
    "recount": FLAG,
}
_ADVICE = {"min_support": "For a number of transactions, use min_count."}
_RIVALS = [("min_support", "min_count"), ("top_k", "top_k_per_item", "min_probability")]


def check_parameters(parameters: dict[str, Any]) -> None:
    """Raise a ValueError that names the first parameter that is wrong."""
    for name, value in parameters.items():
        if name in _ALLOWED:
            check(name, value, _ALLOWED[name], _ADVICE.get(name, ""))
    for rivals in _RIVALS:
        given = [f"{name}={parameters[name]!r}" for name in rivals if parameters.get(name) is not None]
        if len(given) > 1:
            raise ValueError(f"{' and '.join(given)} exclude each other; give one of them.")
    for name in ("n_groups", "task_budget"):
        if parameters["partition"] == "rows" and parameters[name] is not None:
            raise ValueError(f"{name} is for partition='items', but partition='rows' was given. Leave one of them out.")
    if parameters["min_len"] > (parameters["max_len"] or math.inf):
        raise ValueError(f"min_len is {parameters['min_len']}, which is above max_len, {parameters['max_len']}.")
    if parameters["top_k"] and parameters["min_support"] is None and parameters["min_count"] is None:
        _check_top_k_alone(parameters)


def _check_top_k_alone(parameters: dict[str, Any]) -> None:
    """Refuse the options that need a threshold, where top_k stands in for one."""
    for name, harmless in [("kind", "all"), ("recount", False)]:
        if parameters.get(name, harmless) != harmless:
            raise ValueError(
                f"top_k with {name}={parameters[name]!r} needs a threshold: give min_support or min_count."
            )
    if parameters.get("n_samples") == "auto":
        raise ValueError("top_k with n_samples='auto' needs a threshold: give min_support, min_count or n_samples.")
