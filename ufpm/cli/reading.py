"""The command's flags for reading a file."""

from typing import Any

from ufpm.cli.flags import Flags, value
from ufpm.io import read_transactions


def _separator(text: str) -> str:
    return "\t" if text == r"\t" else text


READING: Flags = {
    "layout": value(str, "auto, baskets, labels, long or matrix"),
    "sep": value(_separator, "the character between cells"),
    "encoding": value(str, "such as cp1252; by default Unicode"),
    "transaction": value(str, "a long table's column of transaction ids"),
    "item": value(str, "its column of items"),
    "probability": value(str, "its column of probabilities"),
}


def read(path: str, options: dict[str, Any]) -> Any:
    """What to fit. With no options it is the path itself, which a cluster can read where it lies."""
    return read_transactions(path, **options) if options else path


def explain(error: Exception) -> list[str] | None:
    """The lines to show for an error that this module words itself, or None for the command's usual line."""
    return None
