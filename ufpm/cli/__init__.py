"""The ``ufpm`` command."""

import argparse
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

import ufpm
from ufpm.cli import reading
from ufpm.cli.flags import Flags, flag, given, repeated, switch, value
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


MINING: Flags = {
    "min_support": value(float, "least support, a fraction (default 0.1)"),
    "min_count": value(float, "least count, in place of --min-support"),
    "min_len": value(int, "fewest items in an itemset"),
    "max_len": value(int, "most items in an itemset"),
    "min_probability": value(float, "least probability of reaching the threshold"),
    "max_itemsets": value(int, "stop with an error past so many (default 50000000)"),
    "decimals": value(int, "ufgrowth: round probabilities to so many places"),
    "n_samples": value(_samples, "ufpgrowth: samples per transaction, or auto"),
    "epsilon": value(float, "ufpgrowth: relative error allowed (default 0.1)"),
    "delta": value(float, "ufpgrowth: probability of a larger error (default 0.01)"),
    "recount": switch("ufpgrowth: count the candidates exactly"),
    "random_state": value(int, "ufpgrowth: the seed"),
    "backend": value(str, "serial, threads (default), spark or hadoop"),
    "n_jobs": value(int, "threads, with -1 for all cores (default)"),
    "n_groups": value(int, "item groups, so independent trees"),
    "task_budget": value(float, "work of a task before it hands back children"),
    "verbose": switch("show a progress bar"),
}
CHOOSING: Flags = {
    "kind": value(str, "all (default), closed or maximal"),
    "top_k": value(int, "keep the k highest counts"),
    "top_k_per_item": value(int, "keep each item's k highest counts"),
}
RULES: Flags = {
    "min_confidence": value(float, "least confidence (default 0.5)"),
    "min_lift": value(float, "least lift"),
    "consequent": repeated(str, "a label allowed on the right; repeat for more"),
    "top_k": value(int, "keep the k best rules, best first"),
    "by": value(str, "the measure for --top-k (default lift)"),
    "redundant": switch("keep rules that a more general one matches (default)"),
    "max_rules": value(int, "stop with an error past so many (default 50000000)"),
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
        for title, options in [(purpose, own), ("mining", MINING), ("reading", reading.READING)]:
            group = command.add_argument_group(title)
            for option, keywords in options.items():
                group.add_argument(flag(option), **keywords)
    return parser


def _run(arguments: argparse.Namespace) -> Table:
    from ufpm.algorithms.parameters import check_parameters  # loads scikit-learn, which --help can do without

    miner = getattr(ufpm, ALGORITHMS[arguments.algorithm])()
    parameters = given(arguments, MINING | CHOOSING if arguments.command == "mine" else MINING)
    for name in parameters.keys() - miner.get_params().keys():
        raise ValueError(f"{flag(name)} does not apply to --algorithm {arguments.algorithm}.")
    check_parameters(miner.get_params() | parameters)
    min_len = parameters.pop("min_len", 1) if arguments.command == "rules" else 1
    data = reading.read(arguments.file, given(arguments, reading.READING))
    itemsets = miner.set_params(**parameters).fit(data).itemsets_
    if arguments.command == "mine":
        return itemsets
    options = given(arguments, RULES)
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
    if lines := reading.explain(error):
        return "\n".join(printable(line, 2000) for line in lines)
    text = printable(" ".join(str(error).splitlines()) or "out of memory", 2000)
    names = [
        name
        for name in reading.READING | MINING | CHOOSING | RULES
        if re.search(name + ("" if "_" in name else "="), text)
    ]
    return f"{text} (Here: {', '.join(map(flag, names))}.)" if names else text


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
