"""Reading transactions from local files."""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, groupby

from ufpm.core.labels import typed_labels
from ufpm.io.baskets import parse_baskets
from ufpm.io.entries import BadRow
from ufpm.io.files import STDIN, Block, list_files, read_blocks
from ufpm.io.format import HEAD_LINES, Format, check_options, detect_format
from ufpm.io.parquet import is_parquet, read_parquet
from ufpm.io.tables import Row, read_long, read_matrix, split_rows
from ufpm.io.transactions import Transactions


def read_transactions(
    path: str | os.PathLike[str],
    layout: str = "auto",
    sep: str | None = None,
    encoding: str | None = None,
    transaction: str | None = None,
    item: str | None = None,
    probability: str | None = None,
) -> Transactions:
    r"""Read transactions from text or Parquet files.

    Parameters
    ----------
    path : str or path
        A file, a folder, a glob, or ``"-"`` for standard input. Text may be compressed as .gz, .bz2, .zst or .lz4.
    layout : {"auto", "baskets", "labels", "long", "matrix"}
        Whether a line is a transaction's items, one purchase, or a cell for every item. "labels" is "baskets" with no
        cell taken to end in a probability. "auto" reads a file only where one reading makes sense.
    sep : str, optional
        The character between cells. By default a semicolon, comma or tab, in that order, or else spaces.
    encoding : str, optional
        By default UTF-8, UTF-16 or UTF-32, as the first bytes say.
    transaction, item, probability : str, optional
        The columns of a long table; naming them implies ``layout="long"``. With ``layout="matrix"``, `transaction`
        names a column of ids to leave out.

    Returns
    -------
    Transactions
        Labels from text are integers if every one is written as a plain integer, else strings.

    Raises
    ------
    ValueError
        If there are no transactions, the layout is in doubt, or a row is bad. It names the file and the line.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "visits.txt").write_text("flu:0.9 fever:0.8\nflu:0.4\n")
    ...     list(read_transactions(folder))
    [{'flu': 0.9, 'fever': 0.8}, {'flu': 0.4}]
    """
    check_options(layout, sep)
    columns = (transaction, item, probability)
    if layout == "auto" and any(name is not None for name in columns):
        layout = "long"
    if layout != "long" and any(name is not None for name in columns[layout == "matrix" :]):
        raise ValueError(f'transaction=, item= and probability= name the columns of layout="long", not of "{layout}".')
    name = os.fspath(path)
    files = [STDIN] if path == STDIN else list_files(name)
    if any(map(is_parquet, files)):
        transactions = read_parquet(files, layout, *columns)
    else:
        head, blocks = _peek(block for file in files for block in read_blocks(file, encoding))
        name = "standard input" if path == STDIN else name
        transactions = _read_text(blocks, detect_format(head, name, layout, sep), *columns)
    if len(transactions) == 0:
        raise ValueError(f"{name} is empty: it has no transactions.")
    return transactions


def _peek(blocks: Iterator[Block]) -> tuple[list[str], Iterator[Block]]:
    """The head, and all the blocks again, since a pipe can be read only once."""
    head: list[str] = []
    seen = []
    while len(head) < HEAD_LINES and (block := next(blocks, None)):
        seen.append(block)
        head += block.lines[: HEAD_LINES - len(head)].to_pylist()
    return head, chain(seen, blocks)


def _read_text(
    blocks: Iterator[Block], format: Format, transaction: str | None, item: str | None, probability: str | None
) -> Transactions:
    if format.layout == "baskets":
        parts = [_parse(block, format) for block in blocks]
    elif format.layout == "long":
        parts = [read_long(_rows_by_file(blocks, format.sep), transaction, item, probability)]
    else:
        parts = [part for rows in _rows_by_file(blocks, format.sep) if (part := read_matrix(rows, transaction))]
    whole = Transactions.concatenate(parts)
    return replace(whole, labels=typed_labels(whole.labels), from_text=True)


def _parse(block: Block, format: Format) -> Transactions:
    try:
        return parse_baskets(block.lines, format, starts_file=block.lines_before == 0)
    except BadRow as error:
        raise error.locate(block.file, block.lines_before) from None


def _rows_by_file(blocks: Iterator[Block], sep: str) -> Iterator[Iterator[Row]]:
    for file, group in groupby(blocks, key=lambda block: block.file):
        yield split_rows(file, chain.from_iterable(block.lines.to_pylist() for block in group), sep)
