"""The command's flags. Their names are those of the Python parameters."""

import argparse
from pathlib import Path

import ufpm
from ufpm.algorithms.exact import FPGrowthMiner, UAprioriMiner, UFGrowthMiner
from ufpm.algorithms.miner import Miner
from ufpm.algorithms.sampled import UFPGrowthMiner
from ufpm.cli.flags import Flags, flag, repeated, switch, value
from ufpm.cli.output import OUTPUTS, PICTURES
from ufpm.cli.reading import READING
from ufpm.cli.trust import TRUST

ALGORITHMS: dict[str, type[Miner]] = {
    "fpgrowth": FPGrowthMiner,
    "ufgrowth": UFGrowthMiner,
    "uapriori": UAprioriMiner,
    "ufpgrowth": UFPGrowthMiner,
}
LABEL_PARAMETERS = ("any_of", "ignore", "exclusive")
WHERE_TO_RUN = ("backend", "n_jobs")


def _samples(text: str) -> float | str:
    if text == "auto":
        return text
    return int(text) if text.isdecimal() else float(text)


MINING: Flags = {
    "min_support": value(float, "least support, a fraction (default 0.1)"),
    "min_count": value(float, "least count, in place of --min-support"),
    "min_len": value(int, "fewest items in an itemset"),
    "max_len": value(int, "most items in an itemset"),
    "kind": value(str, "all (default), closed or maximal"),
    "top_k_per_item": value(int, "keep each item's k highest counts"),
    "any_of": repeated(str, "keep itemsets that hold this label; repeat for alternatives", metavar="LABEL"),
    "ignore": repeated(str, "a label to leave out; repeat for more", metavar="LABEL"),
    "exclusive": repeated(str, "labels that never occur together; repeat for more groups", metavar="LABEL", nargs="+"),
    "no_exclusive": {"action": "store_const", "dest": "exclusive", "const": [], "help": "look for no such groups"},
    "min_probability": value(float, "least probability of reaching the threshold"),
    "max_itemsets": value(int, "stop with an error past so many (default 50000000)"),
    "decimals": value(int, "ufgrowth: round probabilities to so many places"),
    "n_samples": value(_samples, "ufpgrowth: samples per transaction, a fraction of them, or auto"),
    "epsilon": value(float, "ufpgrowth: relative error allowed (default 0.1)"),
    "delta": value(float, "ufpgrowth: probability of a larger error (default 0.01)"),
    "recount": switch("ufpgrowth: count the candidates exactly"),
    "random_state": value(int, "ufpgrowth: the seed"),
    "backend": value(str, "serial, threads (default), spark or hadoop"),
    "n_jobs": value(int, "threads, with -1 for all cores (default)"),
    "partition": value(str, "how to divide the work: auto (default), items or rows"),
    "n_groups": value(int, "item groups, so independent trees"),
    "task_budget": value(float, "work of a task before it hands back children"),
    "verbose": switch("show a progress bar"),
}
CHOOSING: Flags = {
    "top_k": value(int, "keep the k highest counts"),
}
RULES: Flags = {
    "min_confidence": value(float, "least confidence (default 0.5)"),
    "min_lift": value(float, "least lift"),
    "min_improvement": value(float, "least gain in confidence over every simpler rule"),
    "alpha": value(float, "keep significant, unpadded rules: the probability of getting any other, such as 0.05"),
    "given": repeated(str, "with --alpha, test within groups: size, or a column; it may be repeated", metavar="GROUP"),
    "antecedent": repeated(str, "a label allowed on the left; repeat for more", metavar="LABEL"),
    "consequent": repeated(str, "a label allowed on the right; repeat for more", metavar="LABEL"),
    "max_consequent_len": value(int, "most items on the right"),
    "top_k": value(int, "keep the k best rules, best first"),
    "by": value(str, "the measure to sort by (lift for --top-k)"),
    "diverse": switch("pass over a rule when most of its items are in better ones"),
    "redundant": switch("keep rules that a more general one matches (default)"),
    "max_rules": value(int, "stop with an error past so many (default 50000000)"),
    "data": value(str, "for saved itemsets: the transactions that were mined, where they are needed", metavar="FILE"),
}
SUBGROUPS: Flags = {
    "target": value(str, "the column to explain, or one of its values", metavar="COLUMN[=VALUE]", required=True),
    "top_k": value(int, "most subgroups (default 10)"),
    "max_len": value(int, "most conditions in a subgroup (default 3)"),
    "size_exponent": value(float, "up to 1; lower values favour small, extreme subgroups (default 0.5)"),
    "direction": value(str, "high (default) or low"),
    "max_overlap": value(float, "most Jaccard index with a better subgroup (default 0.5)"),
    "alpha": value(float, "the probability that chance alone gives any subgroup (default 0.05)"),
    "no_alpha": {"action": "store_const", "dest": "alpha", "const": None, "help": "do not test for chance"},
    "min_support": value(float, "least share of the rows in a subgroup"),
    "weight": value(str, "the column of the rows' weights", metavar="COLUMN"),
    "weights_are_rows": switch("whether a weight says how often its row is repeated"),
    "layout": value(str, "table (default), or matrix if the other columns hold probabilities"),
    "backend": value(str, "serial, threads (default), spark or hadoop"),
    "n_jobs": value(int, "threads, with -1 for all cores (default)"),
}
TABLE_READING: Flags = {
    name: READING[name]
    for name in ("sep", "encoding", "header", "skip_rows", "drop_lines", "decimal", "drop", "sheet", "missing", "bins")
}


def parser() -> argparse.ArgumentParser:
    program = argparse.ArgumentParser(prog="ufpm", description=ufpm.__doc__)
    program.add_argument("--version", action="version", version=f"ufpm {ufpm.__version__}")
    commands = program.add_subparsers(dest="command", required=True)
    for name, purpose, own_flags in [("mine", "frequent itemsets", CHOOSING), ("rules", "association rules", RULES)]:
        command = commands.add_parser(name, help=f"find {purpose}", argument_default=argparse.SUPPRESS)
        _add_algorithm(command)
        _add_flags(command, {purpose: own_flags, "checking the result": TRUST, "mining": MINING, "reading": READING})
    command = commands.add_parser("subgroups", help="find what drives a column", argument_default=argparse.SUPPRESS)
    _add_flags(command, {"subgroups": SUBGROUPS, "reading": TABLE_READING})
    return program


def _add_algorithm(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--algorithm",
        choices=ALGORITHMS,
        type=str.lower,
        default="ufgrowth",
        help="by default ufgrowth, which is exact, and on precise data is FP-growth",
    )


def _add_flags(command: argparse.ArgumentParser, groups: dict[str, Flags]) -> None:
    """Those that every command has, and then its own under their titles."""
    command.add_argument("files", nargs="+", metavar="file", help="a file, folder or glob, or - for standard input")
    command.add_argument("-o", "--output", type=Path, default=None, help=f"write a file: {', '.join(OUTPUTS)}")
    command.add_argument("--plot", type=Path, default=None, help=f"draw the best of the result: {', '.join(PICTURES)}")
    for title, flags in groups.items():
        group = command.add_argument_group(title)
        for parameter, keywords in flags.items():
            group.add_argument(flag(parameter), **keywords)
