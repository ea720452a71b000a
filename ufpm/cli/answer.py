"""What the command computes: it reads, mines and makes rules."""

import argparse
import os
from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

import ufpm
from ufpm.cli import reading, trust
from ufpm.cli.flags import flag, given, only
from ufpm.cli.options import ALGORITHMS, CHOOSING, LABEL_PARAMETERS, MINING, RULES, WHERE_TO_RUN
from ufpm.cli.remarks import why_no_itemsets, why_no_rules
from ufpm.core.labels import find_labels, typed_labels
from ufpm.core.urls import is_url
from ufpm.core.validation import check, whole
from ufpm.io import as_transactions
from ufpm.io.transactions import Transactions
from ufpm.results.files import storage
from ufpm.results.itemsets import RULE_PARAMETERS, Itemsets
from ufpm.results.table import ResultTable


class Answer(NamedTuple):
    result: ResultTable
    remark: str | None  # why the result is empty


class _Fit(NamedTuple):
    itemsets: Itemsets
    data: Any
    parameters: dict[str, Any]


def answer(arguments: argparse.Namespace) -> Answer:
    if arguments.command == "subgroups":
        from ufpm.cli.subgroups import find_subgroups  # here, so that the other commands start sooner

        return Answer(*find_subgroups(arguments))
    trust.check_flags(arguments)
    return _rules(arguments) if arguments.command == "rules" else _itemsets(arguments)


def _itemsets(arguments: argparse.Namespace) -> Answer:
    if _is_saved(arguments.files) and not given(arguments, reading.READING):
        raise ValueError(
            f"{arguments.files[0]} is a saved result, not transactions. `ufpm rules` takes saved itemsets."
        )
    fit = _fit(arguments, given(arguments, MINING | CHOOSING))
    remark = None if len(fit.itemsets) else why_no_itemsets(fit.data, fit.parameters, "itemsets")
    return Answer(trust.examined(fit.itemsets, fit.data, arguments.files, arguments), remark)


def _rules(arguments: argparse.Namespace) -> Answer:
    options = given(arguments, RULES) | only(vars(arguments), "weights_are_rows")
    parameters = given(arguments, MINING)
    # Shorter itemsets are mined all the same, since they are the sides of the rules.
    min_len = parameters.pop("min_len", 1)
    check("min_len", min_len, whole())
    for name, setting in only(options, *RULE_PARAMETERS).items():
        check(name, setting, RULE_PARAMETERS[name])

    remark = None
    data = None
    files = [options["data"]] if "data" in options else arguments.files
    if _is_saved(arguments.files):
        _refuse(parameters.keys() - set(WHERE_TO_RUN), "saved itemsets, which are mined already")
        itemsets = Itemsets.load(arguments.files[0])
        if "data" in options:
            data = options["data"] = _read(arguments, files)
        elif trust.needs_data(arguments):
            raise ValueError("With saved itemsets, --given, --compare and --truth need the transactions as --data.")
        else:
            _refuse(given(arguments, reading.READING), "saved itemsets, unless --data names transactions to read")
    else:
        if "data" in options:
            raise ValueError("--data goes with a file of saved itemsets, and the input is not one.")
        fit = _fit(arguments, parameters)
        itemsets, data = fit.itemsets, fit.data
        if _needs_recounting(fit, options):
            options["data"] = fit.data
        if not np.any(itemsets.length > 1):
            remark = why_no_itemsets(fit.data, fit.parameters, "rules")

    for side, texts in only(options, "antecedent", "consequent").items():
        options[side] = _typed(texts, itemsets.labels)
    if "given" in options:
        options["given"] = trust.groups(options["given"], data, files, arguments)
    long_enough = itemsets[itemsets.length >= min_len] if min_len > 2 else itemsets
    with ufpm.config_context(**only(parameters, *WHERE_TO_RUN)):  # for counting subsets
        rules = long_enough.rules(**options)
        if len(rules) == 0 and remark is None:
            remark = why_no_rules(itemsets, rules, options, min_len)
    return Answer(trust.examined(rules, data, files, arguments), remark)


def _refuse(parameters: Collection[str], subject: str) -> None:
    """An error if any of these was given, since a flag that is passed over in silence misleads."""
    if parameters:
        raise ValueError(f"{flag(min(parameters))} does not apply to {subject}.")


def _is_saved(files: list[str]) -> bool:
    path = os.path.expanduser(files[0])
    return len(files) == 1 and os.path.isfile(path) and storage.is_saved(path)


def _needs_recounting(fit: _Fit, options: dict[str, Any]) -> bool:
    """Whether rules need counts that the fit left out, counts by group, or exact ones where it sampled."""
    parameters = fit.parameters
    lacks_subsets = parameters.get("kind", "all") != "all" or "any_of" in parameters or "top_k_per_item" in parameters
    is_tested = "alpha" in options or options.get("by") == "p_value"
    return lacks_subsets or "given" in options or (is_tested and fit.itemsets.origin.estimated)


def _fit(arguments: argparse.Namespace, parameters: dict[str, Any]) -> _Fit:
    miner_type = ALGORITHMS[arguments.algorithm]
    _refuse(parameters.keys() - miner_type.parameter_names(), f"--algorithm {arguments.algorithm}")
    miner = miner_type(**parameters)  # which checks them, so that a bad flag is refused before the file is read

    data = _read(arguments, arguments.files)
    if any(parameters.get(name) for name in LABEL_PARAMETERS):
        if isinstance(data, str) and not is_url(data):
            data = as_transactions(data)
        known = data.labels if isinstance(data, Transactions) else None
        for name, texts in only(parameters, "any_of", "ignore").items():
            parameters[name] = _typed(texts, known)
        if "exclusive" in parameters:
            parameters["exclusive"] = [_typed(group, known) for group in parameters["exclusive"]]
    itemsets = replace(miner, **parameters).mine(data)
    return _Fit(itemsets, data, parameters)


def _read(arguments: argparse.Namespace, files: list[str]) -> Any:
    """The data, in a form that can be gone through more than once."""
    source: Any = files[0] if len(files) == 1 else files
    data = reading.read(source, given(arguments, reading.READING), getattr(arguments, "backend", None))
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
