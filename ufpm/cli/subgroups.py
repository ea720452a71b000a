"""``ufpm subgroups``: the subgroups of a table in which one of its columns is unusually high or low."""

import argparse

import numpy as np
import pyarrow as pa

from ufpm.cli import reading
from ufpm.cli.flags import given
from ufpm.cli.options import SUBGROUPS, TABLE_READING
from ufpm.core.labels import as_text, shown
from ufpm.io import read_columns
from ufpm.io.columns import Column
from ufpm.io.convert.categories import column_numbers
from ufpm.results.subgroup_table import SubgroupTable
from ufpm.targets import inputs
from ufpm.targets.conditions import category_texts
from ufpm.targets.discovery import SubgroupMiner

_TRUTH_VALUES = {"true": 1.0, "false": 0.0}


def find_subgroups(arguments: argparse.Namespace) -> tuple[SubgroupTable, str | None]:
    """The subgroups, and a remark on what was passed over or on why there are none."""
    parameters = given(arguments, SUBGROUPS)
    target = parameters.pop("target")
    weight = parameters.pop("weight", None)
    miner = SubgroupMiner(**parameters)  # which checks them, so that a slip costs no reading

    options = reading.as_keywords(given(arguments, TABLE_READING))
    columns = read_columns(arguments.files, **options)
    table = {str(inputs.column_name(name)): column for name, column in columns.items()}
    targets = _take_target(table, target)
    weights = np.ones(len(targets)) if weight is None else _take_weights(table, weight)
    if not table:
        raise ValueError(f"The table has no other column by which to explain {target}.")

    is_incomplete = np.isnan(targets) | np.isnan(weights)
    if is_incomplete.any() and options.get("missing") != "skip":
        lacking = "target" if weight is None else "target or weight"
        raise ValueError(
            f"There is no {lacking} in {is_incomplete.sum():,} of the rows. --missing skip leaves them out."
        )
    # A row that weighs nothing is left out, whatever its target.
    targets = np.where(is_incomplete, 0, targets)
    weights = np.where(is_incomplete, 0, weights)

    source = inputs.as_source(pa.table(table), "matrix") if miner.layout == "matrix" else table
    subgroups, findings, _ = miner.discover(source, targets, weights, options.get("bins", "auto"))

    remarks = []
    if findings.passed_over:
        remarks.append(f"The columns {shown(findings.passed_over)} hold ids or free text, and were passed over.")
    if len(subgroups) == 0:
        beyond_chance = "" if miner.alpha is None else f" than chance explains at --alpha {miner.alpha:g}"
        remarks.append(f"No subgroup has a {miner.direction}er mean of {target}{beyond_chance}.")
    return subgroups, " ".join(remarks) or None


def _take_target(table: dict[str, Column], target: str) -> np.ndarray:
    """Remove the target's column from the table. A column's own name may hold an equals sign."""
    if target in table or "=" not in target:
        return _as_numbers(target, _take(table, "--target", target))
    name = max((name for name in table if target.startswith(f"{name}=")), key=len, default=target.partition("=")[0])
    codes, texts = category_texts(_take(table, "--target", name))
    wanted = as_text(target.removeprefix(f"{name}="))
    if wanted not in texts:  # the reader writes a file's TRUE as True, and its 1.0 as 1
        wanted = next((text for text in texts if text and _number(text) == _number(wanted)), wanted)
    if wanted not in texts:
        raise ValueError(f"No row has {name}={wanted}. The column holds {_some(texts)}.")
    return np.array([np.nan if text is None else text == wanted for text in texts], float)[codes]


def _number(text: str) -> float:
    """NaN, which equals nothing, unless the text is a number or a truth value."""
    try:
        return float(_TRUTH_VALUES.get(text.lower(), text))
    except ValueError:
        return np.nan


def _as_numbers(name: str, column: Column) -> np.ndarray:
    numbers = column_numbers(column)
    if numbers is not None:
        return numbers
    codes, texts = category_texts(column)
    if not all(text is None or text.lower() in _TRUTH_VALUES for text in texts):
        raise ValueError(f"Column {name} holds {_some(texts)}. Name the value to explain: --target {name}=VALUE.")
    return np.array([np.nan if text is None else _TRUTH_VALUES[text.lower()] for text in texts])[codes]


def _take_weights(table: dict[str, Column], name: str) -> np.ndarray:
    weights = column_numbers(_take(table, "--weight", name))
    if weights is None:
        raise ValueError(f"--weight names {name}, which is not a column of numbers.")
    return weights


def _take(table: dict[str, Column], flag: str, name: str) -> Column:
    if name not in table:
        raise ValueError(f"{flag} names {shown(name)}, which is not among the columns {shown(list(table))}.")
    return table.pop(name)


def _some(texts: list[str | None]) -> str:
    return shown([text for text in texts if text is not None])
