"""Where the command's result goes: a terminal, a pipe, a file or a picture."""

import argparse
import sys
from collections.abc import Collection, Sequence
from fnmatch import fnmatch
from importlib import import_module
from pathlib import Path
from typing import TypeGuard

from ufpm.core.urls import is_url, local_path
from ufpm.io import list_files
from ufpm.results.files import export, storage, workbook
from ufpm.results.itemsets import Itemsets
from ufpm.results.rules import DEFAULT_MEASURE, Rules
from ufpm.results.subgroup_table import SubgroupTable
from ufpm.results.table import ResultTable
from ufpm.results.trust.auditing import Audit
from ufpm.results.wording import plural

_WRITERS = {
    ".csv": export.write_csv,
    ".jsonl": export.write_json_lines,
    ".ndjson": export.write_json_lines,
    ".parquet": export.write_parquet,
    ".xlsx": workbook.write_workbook,
}
OUTPUTS = (*_WRITERS, ".html")
PICTURES = (".png", ".svg", ".pdf")
ROWS_SHOWN = 20
MOST_ROWS_DRAWN = 50
_DOTS_PER_INCH = 150


def check_destinations(arguments: argparse.Namespace) -> None:
    """Refuse a bad destination before any work is done."""
    sources = arguments.files + [getattr(arguments, name) for name in ("data", "truth") if name in arguments]
    if arguments.output:
        _check_destination("--output", arguments.output, OUTPUTS, sources)
        if arguments.output.suffix.lower() == ".xlsx":
            workbook.check_installed()
    elif sys.stdout is None:
        raise ValueError("Standard output is closed. Name a file for the result with --output.")
    if arguments.plot:
        _check_destination("--plot", arguments.plot, PICTURES, sources)
        import_module("ufpm.plot")  # which says how to install matplotlib


def _check_destination(flag: str, path: Path, suffixes: Collection[str], sources: Sequence[str]) -> None:
    target = path.expanduser().resolve()
    if path.suffix.lower() not in suffixes:
        raise ValueError(f"{flag} {path} must end in one of {', '.join(suffixes)}.")
    if target.is_dir() or not target.parent.is_dir():
        raise ValueError(f"{flag} {path} must be a file in a folder that exists.")
    for source in map(local_path, sources):
        if source is None or source == "-":
            continue
        if target.exists() and any(map(target.samefile, list_files(source))):
            raise ValueError(f"{flag} {path} is the input; choose another name.")
        if _covers(Path(source).expanduser().resolve().parts, target.parts):
            raise ValueError(f"{flag} {path} is within {source}, so the next run would read it; put it elsewhere.")


def _covers(pattern: Sequence[str], path: Sequence[str]) -> bool:
    """Whether a folder or glob takes in a file that need not exist yet. A folder that matches is read whole."""
    if not pattern:
        return True
    if pattern[0] == "**":
        return any(_covers(pattern[1:], path[skipped:]) for skipped in range(len(path)))
    if not path:
        return False
    is_match = path[0] == pattern[0] or fnmatch(path[0], pattern[0])
    return is_match and _covers(pattern[1:], path[1:])


def write(result: ResultTable, arguments: argparse.Namespace) -> None:
    n_shown = getattr(arguments, "top_k", ROWS_SHOWN)
    if arguments.plot:  # first, since a pipe's reader may stop the command
        _draw(result, min(n_shown, MOST_ROWS_DRAWN), arguments.plot)
    if arguments.output:
        _write_file(result, arguments.output, arguments.files)
    else:
        _write_standard_output(result, n_shown)


def _write_standard_output(result: ResultTable, n_shown: int) -> None:
    # Under PYTHONUNBUFFERED, sys.stdout drops what a short write leaves over. A buffered file writes it, or fails.
    with open(sys.stdout.fileno(), "wb", closefd=False) as file:
        if sys.stdout.isatty():
            file.write(f"{result.to_string(n_shown)}\n".encode(sys.stdout.encoding, "backslashreplace"))
        else:
            export.write_csv(result, file)


def _write_file(result: ResultTable, path: Path, sources: Sequence[str]) -> None:
    suffix = path.suffix.lower()
    if suffix == ".html":
        result.to_html(path, title=_title(sources))
    elif suffix == ".parquet" and _is_savable(result):
        result.save(path)
    else:
        with export.replacing(path) as file:
            _WRITERS[suffix](result, file)


def _title(sources: Sequence[str]) -> str | None:
    """A page is for other people, so it names the input without its folder, and never an address."""
    first = sources[0]
    name = Path(first).name
    if first == "-" or is_url(first) or not name:
        return None
    others = f" and {plural(len(sources) - 1, 'other file')}" if len(sources) > 1 else ""
    return f"Patterns in {name}{others}"


def _is_savable(result: ResultTable) -> TypeGuard[Itemsets | Rules]:
    return isinstance(result, Itemsets | Rules) and all(map(storage.is_savable, result.labels.tolist()))


def _draw(result: ResultTable, n: int, path: Path) -> None:
    from matplotlib import pyplot as plt

    import ufpm.plot as plot

    if isinstance(result, Audit):
        plot.audit(result, n)
    elif isinstance(result, Rules):
        plot.top_rules(result, n, by=result.sorted_by or DEFAULT_MEASURE)
    elif isinstance(result, Itemsets):
        plot.itemsets(result, n)
    elif isinstance(result, SubgroupTable):
        plot.subgroups(result, n)
    else:
        raise ValueError("--plot draws only itemsets, rules, audits and subgroups.")
    try:
        with export.replacing(path) as file:
            plt.savefig(file, format=path.suffix.lower().removeprefix("."), dpi=_DOTS_PER_INCH)
    finally:
        plt.close()
