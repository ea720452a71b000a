"""What the command computes: it reads, mines and makes rules."""

import argparse
import os
from typing import Any, NamedTuple

import numpy as np

import ufpm
from ufpm.cli import reading
from ufpm.cli.flags import flag, given
from ufpm.cli.options import ALGORITHMS, CHOOSING, MINING, RULES
from ufpm.core.labels import find_labels, typed_labels
from ufpm.core.validation import check, whole
from ufpm.io import as_transactions
from ufpm.io.transactions import Transactions
from ufpm.results import storage
from ufpm.results.itemsets import RULE_PARAMETERS, Itemsets
from ufpm.results.rules import Rules
from ufpm.results.wording import number

_MINING_LABELS = ("any_of", "ignore", "exclusive")
_WHERE_TO_RUN = ("backend", "n_jobs")
_ITEMSET_THRESHOLDS = ("min_support", "min_count", "min_probability", "min_len")
_RULE_THRESHOLDS = ("min_confidence", "min_lift", "min_improvement", "alpha")


class Answer(NamedTuple):
    result: Itemsets | Rules
    remark: str | None  # why the result is empty


class _Fit(NamedTuple):
    itemsets: Itemsets
    data: Any
    parameters: dict[str, Any]


def answer(arguments: argparse.Namespace) -> Answer:
    if arguments.command == "rules":
        return _rules(arguments)
    fit = _fit(arguments, given(arguments, MINING | CHOOSING))
    return Answer(fit.itemsets, None if len(fit.itemsets) else _why_no_itemsets(fit, "itemsets"))


def _rules(arguments: argparse.Namespace) -> Answer:
    options = given(arguments, RULES)
    parameters = given(arguments, MINING)
    # Shorter itemsets are mined all the same, since they are the sides of the rules.
    min_len = parameters.pop("min_len", 1)
    check("min_len", min_len, whole())
    for name in options.keys() & RULE_PARAMETERS.keys():
        check(name, options[name], RULE_PARAMETERS[name])

    if _is_saved(arguments.files):
        for name in parameters.keys() - set(_WHERE_TO_RUN):
            raise ValueError(f"{flag(name)} does not apply to saved itemsets, which are mined already.")
        itemsets = Itemsets.load(arguments.files[0])
        if "data" in options:
            options["data"] = _read(arguments, [options["data"]])
        remark = None
    elif "data" in options:
        raise ValueError("--data goes with a file of saved itemsets, and the input is not one.")
    else:
        fit = _fit(arguments, parameters)
        itemsets = fit.itemsets
        if _needs_data(fit, options):
            options["data"] = fit.data
        remark = None if np.any(itemsets.length > 1) else _why_no_itemsets(fit, "rules")

    for side in options.keys() & {"antecedent", "consequent"}:
        options[side] = _typed(options[side], itemsets.labels)
    if min_len > 2:
        itemsets = itemsets[itemsets.length >= min_len]
    with ufpm.config_context(**_some(parameters, *_WHERE_TO_RUN)):  # for counting subsets
        rules = itemsets.rules(**options)
        if len(rules) == 0:
            remark = remark or _why_no_rules(itemsets, rules, options)
    return Answer(rules, remark)


def _some(parameters: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: parameters[name] for name in names if name in parameters}


def _is_saved(files: list[str]) -> bool:
    path = os.path.expanduser(files[0])
    return len(files) == 1 and os.path.isfile(path) and storage.is_saved(path)


def _needs_data(fit: _Fit, options: dict[str, Any]) -> bool:
    """Whether rules need counts that the fit left out, or exact ones where it sampled."""
    lacks_subsets = fit.parameters.get("kind", "all") != "all" or fit.parameters.keys() & {"any_of", "top_k_per_item"}
    is_tested = "alpha" in options or options.get("by") == "p_value"
    return bool(lacks_subsets) or (is_tested and fit.itemsets.origin.estimated)


def _fit(arguments: argparse.Namespace, parameters: dict[str, Any]) -> _Fit:
    from ufpm.algorithms.parameters import check_parameters  # loads scikit-learn, which --help can do without

    miner = getattr(ufpm, ALGORITHMS[arguments.algorithm])()
    for name in parameters.keys() - miner.get_params().keys():
        raise ValueError(f"{flag(name)} does not apply to --algorithm {arguments.algorithm}.")
    check_parameters(miner.get_params() | parameters)  # so that a slip costs no reading

    data = _read(arguments, arguments.files)
    if any(parameters.get(name) for name in _MINING_LABELS):
        if isinstance(data, str) and "://" not in data:
            data = as_transactions(data)
        known = data.labels if isinstance(data, Transactions) else None
        for name in parameters.keys() & {"any_of", "ignore"}:
            parameters[name] = _typed(parameters[name], known)
        if "exclusive" in parameters:
            parameters["exclusive"] = [_typed(group, known) for group in parameters["exclusive"]]
    return _Fit(miner.set_params(**parameters).fit(data).itemsets_, data, parameters)


def _read(arguments: argparse.Namespace, files: list[str]) -> Any:
    """The data, in a form that can be gone through more than once."""
    source: Any = files[0] if len(files) == 1 else files
    data = reading.read(source, given(arguments, reading.READING))
    if not isinstance(data, str):
        return data
    is_pipe = data == "-" or (os.path.exists(data) and not (os.path.isfile(data) or os.path.isdir(data)))
    return as_transactions(data) if is_pipe else data


def _typed(texts: list[str], known: np.ndarray | None) -> list[Any]:
    """The labels that were meant, which may be numbers or dates. One that matches nothing stays as it was typed."""
    if known is None:
        return typed_labels(texts).tolist()
    positions = find_labels(texts, known, from_text=True)
    labels = known.tolist()
    return [labels[position] if position >= 0 else text for text, position in zip(texts, positions, strict=True)]


def _why_no_itemsets(fit: _Fit, wanted: str) -> str:
    from ufpm.algorithms.base import DEFAULT_SUPPORT

    thresholds = _as_flags(fit.parameters, _ITEMSET_THRESHOLDS)
    if not _some(fit.parameters, "min_support", "min_count", "top_k"):
        thresholds.insert(0, f"--min-support {DEFAULT_SUPPORT} (the default)")
    needs_pair = wanted == "rules" or fit.parameters.get("min_len", 1) > 1
    length, noun = (2, "pair of items") if needs_pair else (1, "item")
    same = _some(fit.parameters, "decimals", *_MINING_LABELS, *_WHERE_TO_RUN)
    best = ufpm.UFGrowth(top_k=1, min_len=length, max_len=length, **same).fit(fit.data).itemsets_
    start = f"No {wanted} at {' '.join(thresholds) or 'any support'}."
    if len(best) == 0:
        return f"{start} No {noun} occurs at all."
    return f"{start} The highest support of any {noun} is {best.support[0]:.4g}, a count of {number(best.count[0])}."


def _why_no_rules(itemsets: Itemsets, rules: Rules, options: dict[str, Any]) -> str:
    remark = f"No rules at {' '.join(_as_flags(rules.origin.rule_parameters, _RULE_THRESHOLDS))}."
    same = _some(options, "antecedent", "consequent", "max_consequent_len", "data")
    if "antecedent" not in same:
        same["max_consequent_len"] = 1  # such rules are the most confident, and need the fewest subsets
    best = itemsets.rules(0, top_k=1, by="confidence", **same)
    if len(best) == 0:
        return f"{remark} No itemset splits into the sides that are allowed."
    highest_support = itemsets.support[itemsets.length > 1].max()
    return (
        f"{remark} The highest confidence is {best.confidence[0]:.4g}, and the highest support {highest_support:.4g}."
    )


def _as_flags(parameters: dict[str, Any], names: tuple[str, ...]) -> list[str]:
    return [f"{flag(name)} {parameters[name]:g}" for name in names if parameters.get(name) is not None]
