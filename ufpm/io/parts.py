"""What every kind of file yields, a block of rows at a time, and how those become the transactions."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ufpm.core.labels import typed_labels
from ufpm.core.rows import offsets
from ufpm.io.casting import typed_ids, typed_values
from ufpm.io.categories import from_categories
from ufpm.io.columns import Columns, join_columns, to_arrow
from ufpm.io.entries import Entries, row_of
from ufpm.io.errors import BadRow, about, shown
from ufpm.io.files import partition_values
from ufpm.io.joining import collect
from ufpm.io.long import gather, with_weights
from ufpm.io.options import Options


class Part(NamedTuple):
    """Consecutive rows of one file."""

    file: str
    starts_file: bool
    entries: Entries
    """One transaction for each row. Those of ``layout="table"`` are empty until all rows are known."""
    columns: Columns
    """The key and the weight, under what the options call them, and the columns of ``layout="table"``."""
    locate: Callable[[BadRow], ValueError]
    """The user's error for one of these rows."""


def assemble(parts: Iterable[Part], options: Options, name: str, spill: bool) -> Entries:
    """Join the parts, and gather their rows by any key."""
    needs_all_rows = bool(options.keys) or options.layout == "table"
    kept: list[Part] = []

    def blocks() -> Iterator[Entries]:
        for part in parts:
            part = _completed(part, options)
            if needs_all_rows:
                kept.append(part._replace(entries=replace(part.entries, items=np.empty(0), probabilities=None)))
            yield part.entries

    entries = collect(blocks(), spill and not needs_all_rows)
    if entries.from_text:
        entries = replace(entries, labels=typed_labels(entries.labels))
    if not needs_all_rows or len(entries) == 0:
        return entries

    first_rows = offsets([len(part.entries) for part in kept])
    file_starts = [int(first) for first, part in zip(first_rows, kept, strict=False) if part.starts_file][1:]
    kept_with_rows = [part for part in kept if len(part.entries)]
    bad_row = None
    with about(name):
        try:
            if options.layout == "table":
                entries = _categories(kept_with_rows, entries, options)
            if options.keys:
                keys = {key: join_columns([part.columns[key] for part in kept_with_rows]) for key in options.keys}
                entries = gather(entries, keys, options, file_starts)
        except BadRow as error:
            bad_row = error
    if bad_row is not None:
        number = row_of(bad_row.row, first_rows)
        raise kept[number].locate(bad_row.at(bad_row.row - first_rows[number]))
    return entries


def _completed(part: Part, options: Options) -> Part:
    """The part with its weights, and with the columns that its folders give."""
    columns = dict(part.columns)
    for name, value in partition_values(part.file).items():
        if name in [*options.keys, options.weight] and name not in columns:
            columns[name] = typed_ids(_constant(value, len(part.entries)))
    entries = part.entries
    if options.weight is not None:
        try:
            entries = with_weights(entries, columns[options.weight], options.weight)
        except BadRow as error:
            raise part.locate(error) from None
    return part._replace(entries=entries, columns=columns)


def _constant(value: str, n_rows: int) -> pa.DictionaryArray:
    return pa.DictionaryArray.from_arrays(to_arrow(np.zeros(n_rows, np.int32)), pa.array([value], pa.large_string()))


def _categories(parts: Sequence[Part], rows: Entries, options: Options) -> Entries:
    used = options.used
    names = [name for name in parts[0].columns if name not in used]
    for part in parts:
        own = [name for name in part.columns if name not in used]
        if set(own) != set(names):
            raise ValueError(f"{part.file} has the columns {shown(own)}, but {parts[0].file} has {shown(names)}.")
    table = {name: join_columns([part.columns[name] for part in parts]) for name in names}
    if isinstance(options.bins, Mapping):  # a column without a name is called by its position
        options = replace(options, bins={str(name): bins for name, bins in options.bins.items()})
    if rows.from_text:
        table = {name: typed_values(column, name, options) for name, column in table.items()}

    # A folder that all the files share says nothing about any row.
    folders = [partition_values(part.file) for part in parts]
    for name in folders[0]:
        values = [folder.get(name, "") for folder in folders]
        if len(set(values)) > 1 and name not in used and name not in table:
            table[name] = join_columns([_constant(v, len(part.entries)) for v, part in zip(values, parts, strict=True)])
    return replace(from_categories(table, options.bins), weights=rows.weights, from_text=rows.from_text)
