"""The ``ufpm`` command."""

import argparse
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ufpm
from ufpm.io import list_files
from ufpm.results import export, storage
from ufpm.results.table import Table, printable

ALGORITHMS = {"fpgrowth": "FPGrowth", "ufgrowth": "UFGrowth", "uapriori": "UApriori", "ufpgrowth": "UFPGrowth"}
WRITERS = {
    ".csv": export.write_csv,
    ".jsonl": export.write_json_lines,
    ".ndjson": export.write_json_lines,
    ".parquet": export.write_parquet,
}
ROWS_ON_TERMINAL = 20


def _samples(text: str) -> int | str:
    return text if text == "auto" else int(text)


def _separator(text: str) -> str:
    return "\t" if text == r"\t" else text


# Each option: its type (bool for a flag) and its help. The names are those of the Python parameters.
READING: dict[str, tuple[Any, str]] = {
    "layout": (str, "auto, baskets, labels, long or matrix"),
    "sep": (_separator, "the character between cells"),
    "encoding": (str, "such as cp1252; by default Unicode"),
    "transaction": (str, "a long table's column of transaction ids"),
    "item": (str, "its column of items"),
    "probability": (str, "its column of probabilities"),
}
MINING: dict[str, tuple[Any, str]] = {
    "min_support": (float, "least support, a fraction (default 0.1)"),
    "min_count": (float, "least count, in place of --min-support"),
    "min_len": (int, "fewest items in an itemset"),
    "max_len": (int, "most items in an itemset"),
    "min_probability": (float, "least probability of reaching the threshold"),
    "max_itemsets": (int, "stop with an error past so many (default 50000000)"),
    "decimals": (int, "ufgrowth: round probabilities to so many places"),
    "n_samples": (_samples, "ufpgrowth: samples per transaction, or auto"),
    "epsilon": (float, "ufpgrowth: relative error allowed (default 0.1)"),
    "delta": (float, "ufpgrowth: probability of a larger error (default 0.01)"),
    "recount": (bool, "ufpgrowth: count the candidates exactly"),
    "random_state": (int, "ufpgrowth: the seed"),
    "backend": (str, "serial, threads (default), spark or hadoop"),
    "n_jobs": (int, "threads, with -1 for all cores (default)"),
    "n_groups": (int, "item groups, so independent trees"),
    "task_budget": (float, "work of a task before it hands back children"),
    "verbose": (bool, "show a progress bar"),
}
CHOOSING: dict[str, tuple[Any, str]] = {
    "kind": (str, "all (default), closed or maximal"),
    "top_k": (int, "keep the k highest counts"),
    "top_k_per_item": (int, "keep each item's k highest counts"),
}
RULES: dict[str, tuple[Any, str]] = {
    "min_confidence": (float, "least confidence (default 0.5)"),
    "min_lift": (float, "least lift"),
    "consequent": (list, "a label allowed on the right; repeat for more"),
    "top_k": (int, "keep the k best rules, best first"),
    "by": (str, "the measure for --top-k (default lift)"),
    "redundant": (bool, "keep rules that a more general one matches (default)"),
    "max_rules": (int, "stop with an error past so many (default 50000000)"),
}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="ufpm", description=ufpm.__doc__)
    parser.add_argument("--version", action="version", version=f"ufpm {ufpm.__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, purpose, own in [("mine", "frequent itemsets", CHOOSING), ("rules", "association rules", RULES)]:
        command = commands.add_parser(name, help=f"find {purpose}", argument_default=argparse.SUPPRESS)
        command.add_argument("file", help="a file, folder or glob, or - for standard input")
        command.add_argument(
            "--algorithm",
            choices=ALGORITHMS,
            type=str.lower,
            default="ufgrowth",
            help=("by default ufgrowth, which is exact, and on precise data is FP-growth"),
        )
        command.add_argument("-o", "--output", type=Path, default=None, help=f"write a file: {', '.join(WRITERS)}")
        for title, options in [(purpose, own), ("mining", MINING), ("reading", READING)]:
            group = command.add_argument_group(title)
            for option, (kind, text) in options.items():
                actions: dict[Any, Any] = {bool: argparse.BooleanOptionalAction, list: "append"}
                how = {"action": actions[kind]} if kind in actions else {"type": kind}
                group.add_argument(_flag(option), help=text, **how)
    return parser


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _run(arguments: argparse.Namespace) -> Table:
    def given(options: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in vars(arguments).items() if name in options}

    from ufpm.algorithms.parameters import check_parameters  # loads scikit-learn, which --help can do without

    miner = getattr(ufpm, ALGORITHMS[arguments.algorithm])()
    parameters = given(MINING | CHOOSING if arguments.command == "mine" else MINING)
    for name in parameters.keys() - miner.get_params().keys():
        raise ValueError(f"{_flag(name)} does not apply to --algorithm {arguments.algorithm}.")
    check_parameters(miner.get_params() | parameters)
    min_len = parameters.pop("min_len", 1) if arguments.command == "rules" else 1
    reading = given(READING)
    itemsets = (
        miner.set_params(**parameters)
        .fit(ufpm.read_transactions(arguments.file, **reading) if reading else arguments.file)
        .itemsets_
    )
    if arguments.command == "mine":
        return itemsets
    options = given(RULES)
    if "consequent" in options:
        options["consequent"] = [label for label in itemsets.labels.tolist() if str(label) in options["consequent"]]
    return itemsets[itemsets.length >= min_len].rules(**options)


def _check_output(output: Path, source: str) -> None:
    if output.suffix.lower() not in WRITERS:
        raise ValueError(f"--output {output} must end in one of {', '.join(WRITERS)}.")
    if output.is_dir() or not output.resolve().parent.is_dir():
        raise ValueError(f"--output {output} must be a file in a folder that exists.")
    if output.exists() and source != "-" and "://" not in source and any(map(output.samefile, list_files(source))):
        raise ValueError(f"--output {output} is the input; choose another name.")


def _write(result: Table, output: Path | None) -> None:
    if output is None and sys.stdout.isatty():
        print(result.to_string(ROWS_ON_TERMINAL))
    elif output is None:
        export.write_csv(result, sys.stdout.buffer)
        sys.stdout.flush()
    elif isinstance(result, ufpm.Itemsets) and output.suffix.lower() == ".parquet" and not storage.unsavable(result):
        result.save(output)
    else:
        with export.replacing(output) as file:
            WRITERS[output.suffix.lower()](result, file)


def _message(error: Exception) -> str:
    """One line, with the options that stand for the Python parameters that it names."""
    text = printable(" ".join(str(error).splitlines()) or "out of memory", 2000)
    names = [
        name for name in READING | MINING | CHOOSING | RULES if re.search(name + ("" if "_" in name else "="), text)
    ]
    return f"{text} (Here: {', '.join(map(_flag, names))}.)" if names else text


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        if arguments.output:
            _check_output(arguments.output, arguments.file)
        _write(_run(arguments), arguments.output)
    except BrokenPipeError:  # the reader has seen enough, as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        return 130
    except (ValueError, TypeError, OSError, ImportError, RuntimeError, MemoryError) as error:
        print(f"ufpm: {_message(error)}", file=sys.stderr)
        return 1
    return 0
