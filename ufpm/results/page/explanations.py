"""The page's words for people who have never mined anything: headings, meanings and settings."""

from collections.abc import Collection
from typing import Any

from ufpm.results.emptiness import with_default_support
from ufpm.results.origin import Origin
from ufpm.results.wording import plural

_HEADINGS = {
    "antecedents": "If",
    "consequents": "Then",
    "itemsets": "Items",
    "consequent support": "Base rate",
    "p_value": "p-value",
}
PERCENTAGES = {"support", "mined_support", "confidence", "antecedent support", "consequent support", "probability"}

# The meanings of these are always in sight, where the page has the column.
MAIN_COLUMNS = {"support", "confidence", "lift", "mean", "quality", "coefficient"}
MEANINGS = {
    "support": "How common it is: the share of all transactions that have all the items.",
    "confidence": "How reliable it is: of the transactions with the “if” items, the share with the “then” items too.",
    "lift": "How many times as often the “then” items come with the “if” items as they do overall. 1 means no link.",
    "consequent support": "The share of all transactions that have the “then” items.",
    "count": "How many transactions have all the items.",
    "length": "How many items there are in all.",
    "p_value": "How often chance alone would give a pattern this strong. The smaller, the less it looks like luck.",
    "probability": "The probability that the items are together often enough to reach the threshold.",
    "std_error": "The most that the standard error of the count can be, since it comes from samples.",
    "mined_support": "The support that the scores gave, before any rows were checked.",
    "mined_lift": "The lift that the scores gave, before any rows were checked.",
    "confirmed": "Whether the checked rows show that the true lift is above 1.",
}
# For a table whose rows are conditions in words, and not sets of items.
CONDITION_MEANINGS = {
    "support": "How common it is: the share of all the data that meets the conditions.",
    "count": "How many rows of the data meet the conditions.",
    "mean": "The average of the target in the subgroup.",
    "quality": "How far that average is from the overall one, weighed by the size of the subgroup.",
    "p_value": "At most how often chance alone would give so extreme a mean, before any allowance for the search.",
}
COMPARISON_MEANINGS = {
    "support": "How common it is: the share of the group's transactions that have all the items.",
    "transactions": "How many transactions the group has.",
    "p_value": "How often chance alone would make this group differ so much from the others. Smaller is surer.",
}

RULE_SENTENCE = (
    "Of the transactions with {antecedents}, {confidence}{confidence:interval} also have {consequents}. "
    "That is {lift} times{lift:interval} the base rate of {consequent support} in all transactions."
)
ITEMSET_SENTENCE = "{support}{support:interval} of all transactions have {itemsets}. That is a count of {count}."

INTERVAL_MEANING = (
    "Where the value plausibly lies, allowing for chance in which transactions were seen. Each interval is for its row "
    "taken alone, so those of the best rows among many are too hopeful."
)

# Settings at these values have no effect, so they are not listed.
_IDLE_SETTINGS = {"min_len": 1, "kind": "all", "exclusive": "auto", "redundant": True}


def heading(column: str) -> str:
    words = column.replace("_", " ")
    return _HEADINGS.get(column, words[:1].upper() + words[1:])


def caveats(origin: Origin) -> dict[str, str]:
    """Where a count is not simply a number of transactions."""
    found = {}
    if origin.uncertain:
        found["Uncertain items"] = "Items have probabilities, so counts and shares are expected values."
    if origin.weighted:
        found["Weights"] = "Transactions have weights, so a count is a sum of weights and a share is one of the total."
    if origin.estimated:
        found["Sampling"] = "Counts are estimated from samples."
    return found


def facts(origin: Origin, held_labels: Collection[str]) -> dict[str, str]:
    """What was mined, and how. A setting may name labels that the rows do not hold, and those are only counted."""
    found = {"Data": origin.describe()}
    if origin.exclusive:
        found["Exclusive classes"] = f"{plural(len(origin.exclusive), 'group')} of items that exclude each other"
    if origin.estimator:
        found["Method"] = origin.estimator
    mining = with_default_support(origin.parameters)
    for title, parameters in [("Mining settings", mining), ("Rule settings", origin.rule_parameters)]:
        settings = [
            f"{name} = {_setting(value, held_labels)}" for name, value in parameters.items() if _has_effect(name, value)
        ]
        if settings:
            found[title] = "; ".join(settings)
    return found


def _has_effect(name: str, value: Any) -> bool:
    if name in _IDLE_SETTINGS:
        return value is not None and value != _IDLE_SETTINGS[name]
    return value is not None and value is not False


def _setting(value: Any, held_labels: Collection[str]) -> str:
    if not isinstance(value, list):
        return str(value)
    if any(isinstance(member, list) for member in value):
        return plural(len(value), "group")
    named = [str(label) for label in value if str(label) in held_labels]
    if n_others := len(value) - len(named):
        named.append(f"{plural(n_others, 'item')} not on this page")
    return ", ".join(named) or "none"
