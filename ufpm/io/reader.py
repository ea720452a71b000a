"""Reading transactions from local files, and from the blocks of lines that a cluster's workers get."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import pyarrow as pa

from ufpm.io import documents, lines
from ufpm.io.errors import LayoutError, about
from ufpm.io.files import partition_values
from ufpm.io.format import Format, decide_format
from ufpm.io.options import DEFAULT_BINS, Options
from ufpm.io.parquet import open_parquet
from ufpm.io.parts import Part, assemble
from ufpm.io.sources import HEAD_LINES, InputFile, join_lines, kind_of_start, open_sources
from ufpm.io.text import CellPlan, parse_chunk
from ufpm.io.text_files import read_head, text_parts
from ufpm.io.transactions import Transactions
from ufpm.io.typed_files import TypedFile, complete_options, typed_parts

_MOST_READINGS = 3
_MOST_TRIALS = 12
_TRIAL_PARTS = 42  # a way of reading is tried on this many blocks, about 80 MB, before it is offered
_PREVIEWED = 2


def read_transactions(
    path: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
    layout: str = "auto",
    sep: str | None = None,
    encoding: str | None = None,
    transaction: Any = None,
    item: Any = None,
    probability: Any = None,
    *,
    header: bool | None = None,
    skip_rows: int = 0,
    drop: Any = (),
    item_sep: str | None = None,
    per_file: bool | None = None,
    bins: Any = DEFAULT_BINS,
    weight: Any = None,
    missing: str = "error",
    repeats: str = "error",
    sheet: Any = None,
) -> Transactions:
    r"""Read transactions from text, Parquet, JSON, ARFF or workbooks.

    A column is given by its name or by its position from 0.

    Parameters
    ----------
    path : str, path or list of them
        Files, folders, globs, or ``"-"`` for standard input. Text may be compressed as .gz, .bz2, .zst or .lz4.
    layout : {"auto", "baskets", "labels", "long", "matrix", "table"}
        Whether a row is a transaction's items, one purchase, a cell for every item, or categories and numbers as in
        `Transactions.from_table`. "labels" is "baskets" with no cell taken to end in a probability. "auto" reads a
        file only where one reading makes sense.
    sep : str, optional
        The character between cells. By default a tab, semicolon or comma, or else spaces.
    encoding : str, optional
        By default UTF-8, UTF-16 or UTF-32, as the first bytes say.
    transaction : column or list of them, optional
        The key. Rows that share it are one transaction. Without `item`, the other cells are the items.
    item : column or list of them, optional
        The items. Without `transaction`, each row is a transaction.
    probability : column, optional
        The probability of the row's item.
    header : bool, optional
        Whether the first row names the columns. Calling a column by name implies it.
    skip_rows : int, default=0
        Lines to skip at the top of each file.
    drop : column or list of them, optional
        Columns to leave out. Of uneven rows, -1 is each one's last cell.
    item_sep : str, optional
        Splits a cell that holds a whole basket. A JSON or Python list needs none.
    per_file : bool, optional
        Whether one id in two files means two transactions. Unset, that is an error, unless the id only runs on from
        the end of one file into the next.
    bins : int or dict, default=3
        For ``layout="table"``, as in `Transactions.from_table`.
    weight : column, optional
        The transaction's weight, on which all its rows must agree.
    missing : {"error", "skip"}
        "skip" leaves out rows with no id, and cells that are empty or say ``NA``, ``null``, ``?`` or the like.
    repeats : {"error", "max", "any"}
        For an item with several probabilities in one transaction: the highest, or the chance that any holds.
    sheet : str, int or list of them, optional
        The sheets to read, where a workbook has several.

    Returns
    -------
    Transactions
        Labels from text are integers if every one is written as a plain integer, else strings.

    Raises
    ------
    LayoutError
        If the file can be read in several ways. Its ``options`` has them.
    ValueError
        If there are no transactions, or a row is bad. It names the file and the line.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "visits.txt").write_text("flu:0.9 fever:0.8\nflu:0.4\n")
    ...     list(read_transactions(folder))
    [{'flu': 0.9, 'fever': 0.8}, {'flu': 0.4}]
    """
    options = Options(
        layout=layout,
        sep=sep,
        encoding=encoding,
        transaction=transaction,
        item=item,
        probability=probability,
        header=header,
        skip_rows=skip_rows,
        drop=drop,
        item_sep=item_sep,
        per_file=per_file,
        bins=bins,
        weight=weight,
        missing=missing,
        repeats=repeats,
        sheet=sheet,
    )
    return read(path, options, spill=False)


def read(path: Any, options: Options, spill: bool) -> Transactions:
    """`read_transactions`. With `spill`, the arrays of a large input are kept in temporary files."""
    sources = open_sources(path)
    if not sources:
        raise ValueError("The list of paths is empty, so there are no transactions.")
    name = sources[0].name if len(sources) == 1 else _name_of(path)
    try:
        return _read(sources, name, options, spill)
    except LayoutError as doubt:
        raise _with_tried_readings(doubt, sources, name, options) from None


def _name_of(path: Any) -> str:
    return os.fspath(path) if isinstance(path, str | os.PathLike) else f"{os.fspath(path[0])} and the other files"


def _read(
    sources: list[InputFile], name: str, options: Options, spill: bool, n_parts: int | None = None
) -> Transactions:
    parts, options = _open(sources, name, options)
    entries = assemble(islice(parts, n_parts), options, name, spill)
    if len(entries) == 0:
        raise ValueError(f"{name} is empty: it has no transactions.")
    return Transactions._of(entries)


def _open(sources: list[InputFile], name: str, options: Options) -> tuple[Iterator[Part], Options]:
    """The parts of the files, and the options with all that the files imply."""
    kinds = {source.kind(): source.name for source in reversed(sources) if not source.is_empty()}
    if len(kinds) > 1:
        found = ", and ".join(f"{file} is {kind}" for kind, file in kinds.items())
        raise ValueError(f"The files must be of one kind, but {found}. Choose some with a glob or a list.")
    kind = next(iter(kinds), "text")
    sources = [source for source in sources if not source.is_empty()]

    if kind == "workbook":
        sources = [sheet for source in sources for sheet in documents.sheets_as_text(source, options)]
        options = replace(options, sep="\t", encoding=None)
    if kind in ("text", "workbook"):
        head = read_head(sources, options)
        with about(name):
            format, options = decide_format(head, options, list(partition_values(sources[0].name)) if sources else [])
        return text_parts(sources, format, options), replace(options, sep=format.sep)

    if kind == "arff" and options.layout == "auto" and not options.items:
        options = replace(options, layout="table")
    files = (file for source in sources if (file := _open_typed(source, kind, options)))
    first = next(files, None)
    if first is None:
        return iter([]), options
    completed = complete_options(first, options)
    return typed_parts(chain([first], files), completed), completed


def _open_typed(source: InputFile, kind: str, options: Options) -> TypedFile | None:
    if kind == "parquet":
        return open_parquet(source)
    return documents.open_json(source, options) if kind == "json" else documents.open_arff(source, options)


def _with_tried_readings(doubt: LayoutError, sources: list[InputFile], name: str, options: Options) -> ValueError:
    """The error for the user, which offers only options that were seen to read the file, and shows what each gives."""
    untried = [options.given | reading for reading in doubt.options]
    tried = [options.given]
    readings: dict[str, dict[str, Any]] = {}  # by preview, so that no two give the same
    failure = ""
    while untried and len(readings) < _MOST_READINGS and len(tried) <= _MOST_TRIALS:
        reading = untried.pop(0)
        if reading in tried:
            continue
        tried.append(reading)
        try:
            readings.setdefault(_preview(_read(sources, name, Options(**reading), False, _TRIAL_PARTS)), reading)
        except LayoutError as further:  # the likeliest way to settle it goes first, and the others last
            settled = [reading | more for more in further.options]
            untried = [*settled[:1], *untried, *settled[1:]]
        except ValueError as error:
            failure = failure or f"\nThat would not be enough, for with {reading}: {error}"
    if not readings:
        return ValueError(doubt.reason + failure)
    return LayoutError(doubt.reason, list(readings.values()), list(readings))


def _preview(transactions: Transactions) -> str:
    first = [transactions.describe(position) for position in range(min(len(transactions), _PREVIEWED))]
    more = ", ..." if len(transactions) > _PREVIEWED else ""
    return f"{', '.join(first)}{more} ({len(transactions.labels):,} items in {len(transactions):,} transactions)"


def detect_format(head: Sequence[str] | str, name: str) -> Format:
    r"""Decide a text file's format, for workers that each parse a part of it.

    Parameters
    ----------
    head : list of str, or str
        The first `HEAD_LINES` lines, blank ones included. For several files, those of all the files joined in order.
    name : str
        What errors call the file.

    Returns
    -------
    Format
        `parse_baskets` takes it if its layout is "baskets".

    Raises
    ------
    LayoutError
        If more than one reading makes sense.

    Examples
    --------
    >>> detect_format("tea;jam\n1;0,5\n", "sales.csv").layout
    'matrix'
    """
    text = head if isinstance(head, str) else "".join(line.rstrip("\r\n") + "\n" for line in head[:HEAD_LINES])
    source = InputFile(name, text.encode())
    if (kind := kind_of_start(text.encode())) != "text":
        return Format(kind, " ")
    options = Options()
    try:
        first = read_head([source], options)
        with about(name):
            return decide_format(first, options)[0]
    except LayoutError as doubt:
        raise _with_tried_readings(doubt, [source], name, options) from None


def parse_baskets(block: pa.Array | pa.ChunkedArray, format: Format, starts_file: bool) -> Transactions:
    """Parse a block of a basket file.

    Parameters
    ----------
    block : pyarrow array of strings
        Consecutive lines, with or without their line ends.
    format : Format
        From `detect_format`.
    starts_file : bool
        Whether the first line is the file's first, so that remarks may come.

    Returns
    -------
    Transactions
        Perhaps none. Labels are strings, until `typed_labels` has seen those of all blocks.

    Raises
    ------
    BadRow
        For the first line that cannot be read, with its index in `block`.

    Examples
    --------
    >>> head = ["# visits", "flu:0.9 fever:0.8", "", "flu:0.4"]
    >>> list(parse_baskets(pa.array(head), detect_format(head, "visits.txt"), starts_file=True))
    [{'flu': 0.9, 'fever': 0.8}, {'flu': 0.4}]
    """
    chunk = lines.clean(join_lines(block))
    if starts_file:
        chunk = lines.blank_start(chunk, lines.top_remarks(chunk))
    return Transactions._of(parse_chunk(chunk, format, CellPlan(), Options()).entries)
