"""The entry point for files. It has a plan guessed, and gives that to the readers, which only obey."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any

import pyarrow as pa

from ufpm.io.columns import Column
from ufpm.io.convert.parts import Block, Part, converted, join_parts
from ufpm.io.convert.tables import Batch, Columns, TypedTable
from ufpm.io.errors import LayoutError, about
from ufpm.io.files.listing import partition_values
from ufpm.io.files.sources import InputFile, clean, join_lines, open_sources
from ufpm.io.files.tables import open_table, table_blocks
from ufpm.io.files.workbooks import sheets_as_text
from ufpm.io.guess.advice import tried_advice
from ufpm.io.guess.edges import check_last_row, plan_for_file, with_titles
from ufpm.io.guess.text_plan import plan_text
from ufpm.io.guess.typed_plan import plan_table
from ufpm.io.options import DEFAULT_BINS, Options
from ufpm.io.plan import ReadingPlan, Role
from ufpm.io.text import cleaning
from ufpm.io.text.cells import parse_chunk
from ufpm.io.text.chunks import data_chunks, file_chunks, read_head
from ufpm.io.transactions import Transactions

_TRIAL_BLOCKS = 42  # a way of reading is tried on this many blocks, about 80 MB, before it is offered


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
    quantity: Any = None,
    present: Any = None,
    decimal: str | None = None,
    drop_lines: int | Sequence[int] | None = None,
) -> Transactions:
    r"""Read transactions from text, Parquet, JSON, ARFF or workbooks.

    A column is given by its name or by its position from 0.

    Parameters
    ----------
    path : str, path or list of them
        Files, folders, globs, or ``"-"`` for standard input. Text may be compressed as .gz, .bz2, .zst or .lz4.
    layout : {"auto", "baskets", "labels", "long", "matrix", "quantities", "table"}
        Whether a row is a transaction's items, one purchase, a cell for every item, or categories and numbers as in
        `Transactions.from_table`. "labels" is "baskets" with no cell taken to end in a probability. "quantities"
        is a matrix in which any number above 0 is present. "auto" reads a file only where one reading makes sense.
    sep : str, optional
        Any one character between cells. By default a tab, semicolon or comma, or else spaces.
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
        Splits a cell that holds a whole basket. A JSON or Python list in a text file needs none.
    per_file : bool, optional
        Whether one id in two files means two transactions. Unset, that is an error, unless the id only runs on from
        the end of one file into the next.
    bins : int or dict, default=3
        For ``layout="table"``, as in `Transactions.from_table`.
    weight : column, optional
        The transaction's weight, on which all its rows must agree.
    missing : {"error", "skip", "above"}
        "skip" leaves out rows with no id, and cells that are empty or say ``NA``, ``null``, ``?`` or the like. With
        "above", an empty key repeats the one above it.
    repeats : {"error", "max", "any"}
        For an item with several probabilities in one transaction: the highest, or the chance that any holds.
    sheet : str, int or list of them, optional
        The sheets to read, where a workbook has several.
    quantity : column, optional
        With `transaction` and `item`: an item is in a transaction if its quantities there add up to more than 0, so
        returns are taken off. A transaction with nothing left is left out.
    present : value or list of them, optional
        What means "yes" in a matrix, such as ``"oui"`` or ``"x"``, in any case. All else means "no".
    decimal : {".", ","}, optional
        The decimal mark of weights, quantities and a table's numbers. By default, the one that the file shows.
    drop_lines : int or list of them, optional
        Lines of each text file or sheet to leave out, such as units or totals. The first is 1, and the last that is
        not blank is -1. Given at all, even as ``[]``, it settles any doubt about such lines.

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
    arguments = dict(locals())
    del arguments["path"]
    return read(path, Options(**arguments), spill=False)


def read(path: Any, options: Options, spill: bool) -> Transactions:
    """`read_transactions`. With `spill`, the arrays of a large input are kept in temporary files."""
    return read_files(*_sources_of(path), options, spill)[0]


def read_columns(path: Any, **keywords: Any) -> dict[Any, Column]:
    """The columns, with their types, of which ``layout="table"`` makes items under these options."""
    _, whole = read_files(*_sources_of(path), replace(Options(**keywords), layout="table"))
    return {use.name: column for use, column in whole.items() if use.role == Role.category}


def _sources_of(path: Any) -> tuple[list[InputFile], str]:
    """The files, and what errors call them together."""
    sources = open_sources(path)
    if not sources:
        raise ValueError("The list of paths is empty, so there are no transactions.")
    if len(sources) == 1:
        return sources, sources[0].name
    return sources, os.fspath(path) if isinstance(path, str | os.PathLike) else f"{sources[0].name} and the other files"


def read_files(
    sources: Sequence[InputFile], name: str, options: Options, spill: bool = False
) -> tuple[Transactions, Columns]:
    """The transactions, and the whole columns of which they were made."""
    with _advising(sources, name, options):
        return _read(sources, name, options, spill)


@contextmanager
def _advising(sources: Sequence[InputFile], name: str, options: Options) -> Iterator[None]:
    try:
        yield
    except LayoutError as doubt:
        raise tried_advice(doubt, options, lambda tried: _read(sources, name, tried, False, _TRIAL_BLOCKS)[0]) from None


def _read(
    sources: Sequence[InputFile], name: str, options: Options, spill: bool, n_blocks: int | None = None
) -> tuple[Transactions, Columns]:
    plan, blocks = _open([source for source in sources if not source.is_empty()], name, options)
    transactions, whole = join_parts(converted(islice(blocks, n_blocks)), plan, name, spill)
    if len(transactions) == 0:
        raise ValueError(f"{name} is empty: it has no transactions.")
    if options.present is not None and len(transactions.items) == 0:
        raise ValueError(f"{name} has no cell that says {options.present!r}, which present= names.")
    return transactions, whole


def _open(sources: Sequence[InputFile], name: str, options: Options) -> tuple[ReadingPlan, Iterator[Block]]:
    kinds = {source.kind(): source.name for source in reversed(sources)}
    if len(kinds) > 1:
        found = ", and ".join(f"{file} is {kind}" for kind, file in kinds.items())
        raise ValueError(f"The files must be of one kind, but {found}. Choose some with a glob or a list.")
    kind = next(iter(kinds), "text")
    if kind == "workbook":
        sources = [sheet for source in sources for sheet in sheets_as_text(source, options)]
        options = replace(options, sep="\t", encoding=None)
    if kind in ("text", "workbook"):
        plan = _plan_text(sources, name, options)
        plan = replace(plan, items_wait=plan.layout == "long" and bool(plan.options.keys) and plan.nesting == "none")
        files = (_text_blocks(source.name, source.chunks(options.encoding), plan) for source in sources)
        return plan, chain.from_iterable(files)

    if options.drop_lines:
        raise ValueError(f"drop_lines= is for text and workbooks, but {name} is {kind}.")
    if kind == "arff" and options.layout == "auto" and not options.items and options.present is None:
        options = replace(options, layout="table")
    tables = ((source.name, table) for source in sources if (table := open_table(source, kind, options)))
    first = next(tables, None)
    if first is None:
        return ReadingPlan(options, "baskets"), iter([])
    plan = _plan_table(*first, options)
    others = (table_blocks(file, table, _plan_table(file, table, options, plan)) for file, table in tables)
    return plan, chain(table_blocks(*first, plan), chain.from_iterable(others))


def _plan_table(file: str, table: TypedTable, options: Options, first: ReadingPlan | None = None) -> ReadingPlan:
    with about(file):
        return plan_table(table, options, partition_values(file), first)


def _plan_text(sources: Sequence[InputFile], name: str, options: Options) -> ReadingPlan:
    head = read_head(sources, options)
    unskipped = next(sources[0].chunks(options.encoding), b"") if sources and options.skip_rows else b""
    with about(name):
        return plan_text(head, unskipped, options, partition_values(sources[0].name) if sources else {})


def _text_blocks(file: str, content: Iterable[bytes], plan: ReadingPlan) -> Iterator[Block]:
    folders = partition_values(file)
    content = iter(content)
    start = next(content, b"")
    chunks = file_chunks(file, chain([start], content), plan.options)
    text = next(chunks)
    text = cleaning.blank_start(text, cleaning.top_remarks(text))
    with about(file):
        own_plan = plan_for_file(text, plan, folders)
    if own_plan is None:
        return
    own_plan = with_titles(start, own_plan)
    for number, data in enumerate(data_chunks(text, chunks, own_plan)):
        yield Block(file, folders, number == 0, partial(_parsed, data, own_plan))
    with about(file):
        check_last_row(data, own_plan)


def _parsed(chunk: bytes, plan: ReadingPlan) -> Batch:
    return parse_chunk(clean(chunk), plan)


def plan_of_head(head: Sequence[InputFile], name: str, options: Options | None = None) -> ReadingPlan:
    """The plan by which a cluster's workers read text files, given the files or their first `HEAD_LINES` lines."""
    options = options or Options()
    with _advising(head, name, options):
        return _plan_text(head, name, options)


def parse_file(file: str, content: Iterable[bytes], plan: ReadingPlan) -> Iterator[Part]:
    """Parse one whole file of a cluster's input, given as runs of lines in UTF-8."""
    return converted(_text_blocks(file, content, plan))


def parse_baskets(block: pa.Array | pa.ChunkedArray, plan: ReadingPlan, starts_file: bool) -> Transactions:
    """Parse consecutive lines of a file of baskets, with or without their ends. There may be no transactions.

    Labels are strings, until `typed_labels` has seen those of all blocks. A `BadRow` has its line's index in `block`.
    """
    chunk = clean(join_lines(block))
    if starts_file:
        chunk = cleaning.blank_start(chunk, cleaning.top_remarks(chunk))
    return parse_chunk(cleaning.standard_csv(chunk, plan.sep), plan, cells_span_lines=False).rows
