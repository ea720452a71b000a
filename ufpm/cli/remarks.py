"""Why the command's result is empty, in the results' own words but with flags for parameters.

The command still has the data, so it can search again for what came nearest.
"""

import re
from typing import Any

from ufpm.algorithms.exact import UFGrowthMiner
from ufpm.cli.flags import flag, only
from ufpm.cli.options import LABEL_PARAMETERS, WHERE_TO_RUN
from ufpm.results import emptiness
from ufpm.results.itemsets import Itemsets
from ufpm.results.rules import Rules

_SETTING = re.compile(r",? (\w+)=")


def why_no_itemsets(data: Any, parameters: dict[str, Any], wanted: str) -> str:
    """For a fit that gave none of what was `wanted`, "itemsets" or "rules"."""
    thresholds = emptiness.none_at_support(wanted, {"min_support": None} | parameters)

    # The best of a greater length could take long to find.
    needs_pair = wanted == "rules" or parameters.get("min_len", 1) > 1
    length = 2 if needs_pair else 1
    noun = "pair of items" if needs_pair else "item"
    if any(parameters.get(name) for name in LABEL_PARAMETERS):
        noun = f"allowed {noun}"
    same = only(parameters, "decimals", *LABEL_PARAMETERS, *WHERE_TO_RUN)
    best = UFGrowthMiner(top_k=1, min_len=length, max_len=length, **same).mine(data)
    nearest = emptiness.highest_support(noun, best.count.max(initial=0), best.total_weight)
    return f"{_with_flags(thresholds)} {nearest}"


def why_no_rules(itemsets: Itemsets, rules: Rules, options: dict[str, Any], min_len: int) -> str:
    """For `itemsets` of which those of at least `min_len` items gave no rules."""
    longest = int(itemsets.length.max(initial=0))
    if longest < min_len:
        return emptiness.too_short_for_rules(max(min_len, 2), longest)
    long_enough = itemsets[itemsets.length >= min_len]
    sides = only(options, "antecedent", "consequent")
    return _with_flags(long_enough._why_no_rules(rules.origin.rule_parameters, sides, options.get("data")))


def _with_flags(text: str) -> str:
    return _SETTING.sub(lambda setting: f" {flag(setting[1])} ", text)
