"""Why the command's result is empty: the thresholds in force, and how near the data came to them."""

from typing import Any

from ufpm.algorithms.exact import UFGrowthMiner
from ufpm.algorithms.miner import DEFAULT_SUPPORT
from ufpm.cli.flags import flag, only
from ufpm.cli.options import LABEL_PARAMETERS, WHERE_TO_RUN
from ufpm.results.itemsets import Itemsets
from ufpm.results.rules import Rules
from ufpm.results.wording import number, plural

_ITEMSET_THRESHOLDS = ("min_support", "min_count", "min_probability", "min_len", "max_len")
_RULE_THRESHOLDS = ("min_confidence", "min_lift", "min_improvement", "alpha")


def why_no_itemsets(data: Any, parameters: dict[str, Any], wanted: str) -> str:
    """For a fit that gave none of what was `wanted`, "itemsets" or "rules"."""
    thresholds = _as_flags(parameters, _ITEMSET_THRESHOLDS)
    if not only(parameters, "min_support", "min_count", "top_k"):
        thresholds.insert(0, f"--min-support {DEFAULT_SUPPORT} (the default)")
    start = f"No {wanted} at {' '.join(thresholds) or 'any support'}."

    # The best of a greater length could take long to find.
    needs_pair = wanted == "rules" or parameters.get("min_len", 1) > 1
    length = 2 if needs_pair else 1
    noun = "pair of items" if needs_pair else "item"
    if any(parameters.get(name) for name in LABEL_PARAMETERS):
        noun = f"allowed {noun}"
    same = only(parameters, "decimals", *LABEL_PARAMETERS, *WHERE_TO_RUN)
    best = UFGrowthMiner(top_k=1, min_len=length, max_len=length, **same).mine(data)
    if len(best) == 0:
        return f"{start} No {noun} occurs at all."
    return f"{start} The highest support of any {noun} is {best.support[0]:.4g}, a count of {number(best.count[0])}."


def why_no_rules(itemsets: Itemsets, rules: Rules, options: dict[str, Any], min_len: int) -> str:
    """For `itemsets` of which those of at least `min_len` items gave no rules."""
    longest = int(itemsets.length.max(initial=0))
    if longest < max(min_len, 2):
        return f"No rules of {max(min_len, 2)} or more items. The longest itemset has {plural(longest, 'item')}."
    itemsets = itemsets[itemsets.length >= max(min_len, 2)]

    thresholds = _as_flags(rules.origin.rule_parameters, _RULE_THRESHOLDS)
    if "given" in options:
        thresholds.append("within the --given groups")
    start = f"No rules at {' '.join(thresholds)}."
    same = only(options, "antecedent", "consequent", "max_consequent_len", "data")
    if "antecedent" not in same:
        same["max_consequent_len"] = 1  # such rules are the most confident, and need the fewest subsets
    best = itemsets.rules(0, top_k=1, by="confidence", **same)
    if len(best) == 0:
        return f"{start} No itemset splits into the sides that are allowed."
    confidence = best.confidence[0]
    support = itemsets.support.max()
    return f"{start} The highest confidence is {confidence:.4g}, and the highest support {support:.4g}."


def _as_flags(parameters: dict[str, Any], names: tuple[str, ...]) -> list[str]:
    return [f"{flag(name)} {parameters[name]:g}" for name in names if parameters.get(name) is not None]
