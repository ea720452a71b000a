"""The flags that put a result to the test: by groups of transactions, with intervals, or against the truth."""

import argparse
from typing import Any

import numpy as np

from ufpm.backends.config import config_context
from ufpm.cli.flags import Flags, flag, given, only, repeated, switch, value
from ufpm.cli.reading import READING
from ufpm.core.labels import find_ids
from ufpm.core.spark_frames import is_spark_frame
from ufpm.core.validation import OPEN_FRACTION, check
from ufpm.io import as_transactions, read_transactions
from ufpm.io.transactions import Transactions
from ufpm.mining.strata import SIZE
from ufpm.results.itemsets import Itemsets
from ufpm.results.rules import Rules
from ufpm.results.table import ColumnTable, ResultTable
from ufpm.results.trust.intervals import DEFAULT_LEVEL

TRUST: Flags = {
    "compare": repeated(
        str, "measure the result in each group: size, or a column; it may be repeated", metavar="GROUP"
    ),
    "truth": value(str, "audit it: what a random few of the transactions really held, laid out alike", metavar="FILE"),
    "intervals": switch("give the low and high end of each support, confidence and lift"),
    "level": value(
        float, f"for --truth and --intervals: the chance that an interval is right (default {DEFAULT_LEVEL})"
    ),
    "weights_are_rows": switch("each --weight is a number of repeated rows, so tests and intervals may count it"),
}
_TABLES = ("compare", "truth", "intervals")  # each gives a table of its own
# The reading options that say how to get at a file's cells and ids, and not what the other cells mean.
_DIALECT = ("sep", "encoding", "header", "skip_rows", "sheet", "transaction", "per_file", "missing")


def check_flags(arguments: argparse.Namespace) -> None:
    """Refuse flags that do not go together, before anything is read."""
    settings = given(arguments, TRUST)
    tables = [name for name in _TABLES if settings.get(name)]
    if len(tables) > 1:
        raise ValueError(f"{flag(tables[0])} and {flag(tables[1])} give different tables. Choose one.")
    if arguments.plot and tables not in ([], ["truth"]):
        raise ValueError(f"--plot cannot draw the table of {flag(tables[0])}. Leave one of them out.")
    if "level" in settings and tables not in (["truth"], ["intervals"]):
        raise ValueError("--level goes with --truth or --intervals.")
    check("level", settings.get("level", DEFAULT_LEVEL), OPEN_FRACTION)
    if "given" in arguments and "alpha" not in arguments:
        raise ValueError("--given tests the rules within groups, so it needs --alpha, such as --alpha 0.01.")
    columns = [name for name in [*getattr(arguments, "given", []), *settings.get("compare", [])] if name != SIZE]
    if columns and "transaction" not in arguments:
        raise ValueError(f"To group by the column {columns[0]!r}, name the column of ids with --transaction.")


def needs_data(arguments: argparse.Namespace) -> bool:
    return any(name in arguments for name in ("given", "compare", "truth"))


def groups(names: list[str], data: Any, files: list[str], arguments: argparse.Namespace) -> list[Any]:
    """The argument for `given` or `by`, where `data` was read from the files."""
    if is_spark_frame(data):
        return names
    return [name if name == SIZE else _column(name, data, files, arguments) for name in names]


def examined(result: Itemsets | Rules, data: Any, files: list[str], arguments: argparse.Namespace) -> ResultTable:
    """The table that the flags ask for, or else the result itself."""
    with config_context(**only(vars(arguments), "backend", "n_jobs")):
        return _examined(result, data, files, arguments)


def _examined(result: Itemsets | Rules, data: Any, files: list[str], arguments: argparse.Namespace) -> ResultTable:
    settings = given(arguments, TRUST)
    level = settings.get("level", DEFAULT_LEVEL)
    weights = only(settings, "weights_are_rows")
    if "compare" in settings:
        return result.compare(data, groups(settings["compare"], data, files, arguments), **weights)
    if result.origin.estimated and data is not None and ("truth" in settings or settings.get("intervals")):
        result = result.recount(data)
    if "truth" in settings:
        scores = as_transactions(data, spill=True)
        truth = _read_truth(settings["truth"], scores, given(arguments, READING))
        return result.audit(_checked(scores, truth), truth, level)
    return _with_intervals(result, level, weights) if settings.get("intervals") else result


def _column(name: str, data: Transactions, files: list[str], arguments: argparse.Namespace) -> np.ndarray:
    """Each transaction's value in a column, which is read as if it held the items. An empty one is None."""
    if "-" in files:
        raise ValueError(f"To group by the column {name!r}, the input must be a file, which can be read twice.")
    try:
        cells = read_transactions(files, item=name, **only(given(arguments, READING), *_DIALECT))
    except ValueError as error:
        reason = str(error).replace(f"item={name!r}", "it")
        raise ValueError(f"Cannot group by {name!r}: {reason}") from error
    assert data.ids is not None and cells.ids is not None
    n_values = np.diff(cells.indptr)
    if n_values.max() > 1:
        row = int(n_values.argmax())
        raise ValueError(
            f"The column {name!r} must have one value in each transaction, but {cells.ids.tolist()[row]!r} has "
            f"{list(cells[row])[:2]}."
        )
    values = np.full(len(cells) + 1, None)  # the last is for an id that is not found, -1
    values[np.flatnonzero(n_values)] = cells.labels[cells.items]
    return values[find_ids(data.ids, cells.ids)]


def _read_truth(path: str, scores: Transactions, options: dict[str, Any]) -> Transactions:
    if "bins" in options or options.get("layout") == "table":
        options = options | {"bins": scores.bins}  # a sample's own quantiles would give other items
    truth = read_transactions(path, **options)
    # A long table of only what was there has no line for a transaction that held nothing. The rest is no random sample.
    if "item" in options and _share_empty(scores) * len(truth) >= 1 and not _lists_absence(path, truth, options):
        remedy = "a probability of 0; if there were none, one such line for any absent item says so"
        if "probability" not in options:
            remedy = "an empty item"
        raise ValueError(
            f"{path} lists only what was there, so it seems to lack the checked transactions that held nothing, which "
            f"would make every support too high. Give each of those a line with {remedy}."
        )
    return truth


def _share_empty(scores: Transactions) -> float:
    """The least share of the transactions that hold nothing, however their items go together."""
    return float(np.maximum(1 - scores.rows.sizes, 0).mean())


def _lists_absence(path: str, truth: Transactions, options: dict[str, Any]) -> bool:
    """Whether a long table has an empty transaction, or a line with a probability of 0."""
    if truth.rows.sizes.min() == 0:
        return True
    every_line = read_transactions(path, item=options["item"], **only(options, *_DIALECT))
    return len(every_line.items) > len(truth.items)


def _checked(scores: Transactions, truth: Transactions) -> Transactions:
    """The mined transactions that the truth is of."""
    if scores.ids is None or truth.ids is None:
        if len(truth) == len(scores):
            return scores
        raise ValueError(
            "--truth must say which transactions were checked. Give both files a column of ids, and name it with "
            "--transaction."
        )
    positions = find_ids(truth.ids, scores.ids)
    if positions.min() < 0:
        raise ValueError(f"--truth has the id {truth.ids.tolist()[positions.argmin()]!r}, which the input lacks.")
    return scores[positions]


def _with_intervals(result: Itemsets | Rules, level: float, weights: dict[str, bool]) -> ColumnTable:
    findings = result._findings()
    columns = result._columns()
    shown = []
    for measure in findings.measures:
        columns[f"{measure}_low"], columns[f"{measure}_high"] = result.interval(measure, level, **weights)
        shown += [measure, f"{measure}_low", f"{measure}_high"]
    heading = f"{{rows}} from {result.origin.describe()}, with {100 * level:g}% intervals"
    return ColumnTable(findings.noun, heading, columns, [*shown, *findings.take(slice(0)).naming_columns()])
