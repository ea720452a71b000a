"""The command's flags for reading a file."""

import shlex
from typing import Any

from ufpm.backends import HadoopBackend, config
from ufpm.cli.flags import Flags, flag, repeated, switch, value
from ufpm.core.urls import is_url
from ufpm.io import LayoutError, read_transactions
from ufpm.io.options import as_several


def _separator(text: str) -> str:
    return "\t" if text == r"\t" else text


def _column(text: str) -> str | int:
    return int(text) if text.removeprefix("-").isdecimal() else text


def _line(text: str) -> int | None:
    return None if text == "none" else int(text)


def _bins(text: str) -> tuple[str | None, Any]:
    """A number of ranges, or ``column=number``, ``column=edge,edge,...`` or ``column=none``."""
    column, _, bins = text.rpartition("=")
    if bins.lower() == "none":
        return column or None, None
    if "," in bins:
        return column or None, [float(edge) for edge in bins.split(",") if edge]
    return column or None, int(bins)


READING: Flags = {
    "layout": value(str, "auto, baskets, labels, long, matrix, quantities or table"),
    "sep": value(_separator, "any one character between cells"),
    "encoding": value(str, "such as cp1252; by default Unicode"),
    "header": switch("whether the first row names the columns"),
    "skip_rows": value(int, "lines to skip at the top of each file"),
    "drop_lines": repeated(_line, "a line to leave out, from 1 or from -1 at the end; or none, to keep them all"),
    "transaction": repeated(_column, "a column of ids, by name or by position from 0; repeat it for a key of several"),
    "item": repeated(_column, "a column of items; it may be repeated"),
    "probability": value(_column, "the column of their probabilities"),
    "quantity": value(_column, "the column of their quantities, so that returns are taken off"),
    "present": repeated(str, "what means yes in a matrix, such as x; it may be repeated"),
    "decimal": value(str, "the decimal mark, a dot or a comma, where the file does not show it"),
    "weight": value(_column, "the column of the transactions' weights"),
    "drop": repeated(_column, "a column to leave out; it may be repeated"),
    "item_sep": value(_separator, "splits a cell that holds a whole basket"),
    "per_file": switch("whether one id in two files means two transactions"),
    "bins": repeated(_bins, "for --layout table: a number of ranges, or for one column as in age=4 or age=0,25,65"),
    "missing": value(str, "error; skip rows with no id and cells with no value; or above, to repeat the id above"),
    "repeats": value(str, "for an item with several probabilities in a transaction: error, max or any"),
    "sheet": repeated(_column, "a workbook's sheet; it may be repeated"),
}


def read(path: str | list[str], options: dict[str, Any], backend: str | None = None) -> Any:
    """What to fit. With no options it is the path itself, which a cluster can read where it lies."""
    if isinstance(path, str) and not options:
        return path
    options = as_keywords(options)
    if is_url(path) and isinstance(chosen := config.resolve(backend, None)[0], HadoopBackend):
        from ufpm.backends.hadoop.tables import read_url

        return read_url(chosen, path, **options)
    if is_url(path) and {"transaction", "item"} <= set(options):
        from ufpm.backends.spark.tables import read_long

        return read_long(path, **options)
    return read_transactions(path, **options)


def as_keywords(options: dict[str, Any]) -> dict[str, Any]:
    """The flags' values as the reader takes them."""
    if "bins" in options:
        options = options | {"bins": _joined_bins(dict(options["bins"]))}
    if "drop_lines" in options:
        options = options | {"drop_lines": [line for line in options["drop_lines"] if line is not None]}
    return options


def _joined_bins(by_column: dict[str | None, Any]) -> Any:
    if None not in by_column:
        return by_column
    if len(by_column) > 1:
        raise ValueError("Give --bins one number for all columns, or name a column each time.")
    return by_column[None]


def explain(error: Exception) -> list[str] | None:
    """The lines to show for an error that this module words itself, or None for the command's usual line."""
    return error.lines(_as_flags, "Run it again with") if isinstance(error, LayoutError) else None


def _as_flags(options: dict[str, Any]) -> str:
    words = []
    for name, setting in options.items():
        if isinstance(setting, bool):
            words.append(flag(name if setting else f"no_{name}"))
        elif isinstance(setting, dict):
            words += [_flag_and_value(name, f"{column}={_spelled_bins(bins)}") for column, bins in setting.items()]
        else:
            words += [_flag_and_value(name, str(one)) for one in as_several(setting) or ["none"]]
    return " ".join(words)


def _spelled_bins(bins: Any) -> str:
    return str(bins).lower() if isinstance(bins, int | None) else "".join(f"{edge}," for edge in bins)


def _flag_and_value(name: str, text: str) -> str:
    joint = "=" if text.startswith("-") else " "  # or argparse would take the value for a flag
    return flag(name) + joint + shlex.quote(text.replace("\t", r"\t"))
