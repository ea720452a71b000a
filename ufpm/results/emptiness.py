"""Why a result is empty: the thresholds in force, and how near the data came to them."""

from collections.abc import Mapping
from typing import Any

from ufpm.core.limits import DEFAULT_SUPPORT, reaches
from ufpm.results.origin import Origin
from ufpm.results.wording import number, plural

_ITEMSET_THRESHOLDS = ("min_support", "min_count", "min_probability", "min_len", "max_len")
_RULE_THRESHOLDS = ("min_confidence", "min_lift", "min_improvement", "alpha")


def with_default_support(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """A miner's parameters, which name the threshold that it took if it was given none."""
    is_unset = all(parameters.get(name) is None for name in ("min_support", "min_count", "top_k"))
    if "min_support" in parameters and is_unset:
        return {**parameters, "min_support": f"{DEFAULT_SUPPORT} (the default)"}
    return dict(parameters)


def why_no_itemsets(origin: Origin, threshold: float, highest_count: float) -> str:
    """`highest_count` is that of the commonest item, which is the reason only if it falls short."""
    thresholds = none_at_support("itemsets", origin.parameters)
    if reaches(highest_count, threshold):
        return thresholds
    return f"{thresholds} {highest_support('item', highest_count, origin.total_weight)}"


def none_at_support(wanted: str, parameters: Mapping[str, Any]) -> str:
    """For a fit that gave none of what was `wanted`, "itemsets" or "rules"."""
    in_force = with_default_support(parameters)
    if in_force.get("min_len") == 1:
        del in_force["min_len"]
    return f"No {wanted} at {_listed(in_force, _ITEMSET_THRESHOLDS) or 'any support'}."


def highest_support(noun: str, count: float, total_weight: float) -> str:
    """`noun` is such as "item" or "pair of items"."""
    if count == 0:
        return f"No {noun} occurs at all."
    return f"The highest support of any {noun} is {count / total_weight:.4g}, a count of {number(count)}."


def too_short_for_rules(least_length: int, longest: int) -> str:
    return f"No rules of {least_length} or more items. The longest itemset has {plural(longest, 'item')}."


def none_at_confidence(rule_parameters: Mapping[str, Any]) -> str:
    within = " within the given groups" if rule_parameters.get("given") else ""
    return f"No rules at {_listed(rule_parameters, _RULE_THRESHOLDS)}{within}."


def highest_confidence(confidence: float | None, support: float) -> str:
    """The confidence is None where no rule can be formed at all."""
    if confidence is None:
        return "No itemset splits into the sides that are allowed."
    return f"The highest confidence is {confidence:.4g}, and the highest support {support:.4g}."


def _listed(parameters: Mapping[str, Any], names: tuple[str, ...]) -> str:
    """Such as "min_support=0.5, max_len=2". The command turns this form into its flags."""
    settings = {name: parameters[name] for name in names if parameters.get(name) is not None}
    return ", ".join(f"{name}={value if isinstance(value, str) else f'{value:g}'}" for name, value in settings.items())
