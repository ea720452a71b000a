"""The Parquet files of `save` and `load`. docs/results.md describes their format.

A file has the columns of `to_arrow`, for people and other tools. `load` reads only the columns that hold sets as
positions in the labels, and the counts. One checksum covers those and the metadata.
"""

import json
import os
from dataclasses import asdict
from itertools import chain
from typing import Any, NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from ufpm.core.labels import label_array
from ufpm.core.rows import offsets
from ufpm.core.threads import in_order
from ufpm.core.trie import Trie
from ufpm.results.files.checksum import Checksum, value_runs
from ufpm.results.files.export import Exportable, check_name, parquet_writer, replacing
from ufpm.results.origin import Origin
from ufpm.results.sets import ResultColumns, Sets, read_only
from ufpm.results.tries import item_counts

VERSION = 2
_ABOUT = b"ufpm"
_CHECKSUM = b"ufpm.crc32"
_VERSION_1_COLUMNS = ("items", "count", "probability", "std_error")
# A flipped bit can surface as nearly anything, from a page that does not decompress to a missing key.
_DAMAGE = (pa.ArrowException, OSError, ValueError, LookupError, TypeError, AttributeError)


class Savable(Exportable, Protocol):
    """What `save` needs of `Itemsets` and `Rules`."""

    @property
    def labels(self) -> np.ndarray: ...

    @property
    def origin(self) -> Origin: ...

    @property
    def trie(self) -> Trie: ...

    @property
    def sorted_by(self) -> str | None: ...

    @property
    def _is_ordered(self) -> bool: ...

    def _wholes(self) -> np.ndarray: ...

    def _stored_columns(self) -> ResultColumns: ...


class Stored(NamedTuple):
    """What a file holds."""

    labels: np.ndarray
    origin: Origin
    item_counts: np.ndarray
    sorted_by: str | None
    is_ordered: bool
    columns: ResultColumns

    def trie(self, count_names: dict[str, str]) -> tuple[Trie, list[np.ndarray]]:
        """The trie of some columns of sets, each with its column of counts; and the nodes of each."""
        # The single items come first, so that where a row of the file is a single item, the row's count is kept.
        lengths = [np.ones(len(self.labels), np.int64)]
        items = [np.arange(len(self.labels), dtype=np.int32)]
        counts = [self.item_counts]
        for name, count_name in count_names.items():
            sets = self.columns[name]
            assert isinstance(sets, Sets)
            lengths.append(np.diff(sets.indptr))
            items.append(sets.items)
            counts.append(np.asarray(self.columns[count_name]))
        trie, nodes = Trie.from_rows(offsets(np.concatenate(lengths)), np.concatenate(items), np.concatenate(counts))
        return trie, np.split(nodes[len(self.labels) :], len(count_names))


def is_savable(label: Any) -> bool:
    return isinstance(label, int | str)


def save(table: Savable, path: str | os.PathLike[str], holds: str) -> None:
    """Write a table of what it `holds`, "Itemsets" or "Rules". `load` gives back its `_stored_columns`."""
    check_name(path, "save writes Parquet", own_suffixes=(".parquet",))
    is_used = _used_items(table)
    labels = table.labels[is_used]
    origin = table.origin.naming_only(set(labels.tolist()))
    for label in chain(labels.tolist(), *origin.exclusive):
        if not is_savable(label):
            raise TypeError(f"Only integer and string labels can be saved, but one is {label!r}. Use pickle instead.")

    about = {
        "version": VERSION,
        "holds": holds,
        **asdict(origin),
        "labels": labels.tolist(),
        "integer_labels": labels.dtype != object,
        "item_counts": np.ma.masked_invalid(item_counts(table.trie, len(table.labels))[is_used]).tolist(),
        "sorted_by": table.sorted_by,
        "ordered": table._is_ordered,
        "columns": list(table[:0]._stored_columns()),
    }
    about_json = json.dumps(about).encode()
    checksum = Checksum(about_json)
    positions = np.cumsum(is_used, dtype=np.int32) - 1
    names = pa.array(labels) if about["integer_labels"] else pa.array(map(str, labels), pa.string())
    numbers = pa.array(np.arange(len(labels), dtype=np.int32))

    def as_arrow(columns: ResultColumns, entries: pa.Array) -> dict[str, Any]:
        return {
            name: Sets(cells.indptr, positions[cells.items], labels).to_arrow(entries)
            if isinstance(cells, Sets)
            else pa.chunked_array([cells])
            for name, cells in columns.items()
        }

    def as_table(batch: Savable) -> pa.Table:
        return pa.table(as_arrow(batch._columns(), names) | as_arrow(batch._stored_columns(), numbers))

    schema = as_table(table[:0]).schema.with_metadata({_ABOUT: about_json})
    with replacing(path) as file, parquet_writer(file, schema) as writer:
        for batch in in_order(as_table, table._batches()):
            checksum.add(batch.select(about["columns"]))
            writer.write_table(batch)
        writer.add_key_value_metadata({_CHECKSUM: checksum.digest()})


def _used_items(table: Savable) -> np.ndarray:
    """A mask of the labels that the rows hold. A file must not give away those that were filtered out."""
    trie = table.trie
    on_paths = trie.with_ancestors(trie.mask_of(table._wholes()))
    is_used = np.zeros(len(table.labels), bool)
    is_used[trie.items[on_paths]] = True
    return is_used


def is_saved(path: str) -> bool:
    """Whether `save` wrote a file."""
    import pyarrow.parquet as pq

    try:
        return _ABOUT in pq.read_metadata(path).metadata
    except _DAMAGE:
        return False


class _WrongFileError(Exception):
    """A sound file that this call cannot read."""


def load(path: str | os.PathLike[str], holds: str) -> Stored:
    full_path = os.path.expanduser(path)
    with open(full_path, "rb") as file:  # for Python's usual errors
        try:
            file.seek(0)  # refuses a pipe, which would hang if it were opened again
            # Arrow's threads may release a Python file while the interpreter exits, which aborts the process.
            with pa.OSFile(os.fsencode(full_path)) as arrow_file:
                return _read(arrow_file, holds)
        except _WrongFileError as error:
            raise ValueError(f"{path} {error}") from None
        except _DAMAGE as error:
            raise ValueError(f"{path} is damaged or cut off, or is not a file that {holds}.save wrote.") from error


def _read(file: pa.NativeFile, holds: str) -> Stored:
    import pyarrow.parquet as pq

    parquet = pq.ParquetFile(file, page_checksum_verification=True)
    metadata = parquet.metadata.metadata
    about = json.loads(metadata[_ABOUT])
    if about["version"] > VERSION:
        raise _WrongFileError(f"has format version {about['version']}, and this ufpm reads {VERSION}. Upgrade it.")

    if about["version"] == 1 and _CHECKSUM not in metadata:
        table = parquet.read([name for name in _VERSION_1_COLUMNS if name in parquet.schema_arrow.names])
        about = _from_version_1(about, table)
    else:
        table = parquet.read(about["columns"])
        checksum = Checksum(metadata[_ABOUT])
        checksum.add(table.select(about["columns"]))
        if checksum.digest() != metadata[_CHECKSUM]:
            raise ValueError("The checksum differs.")
    if about["holds"] != holds:
        raise _WrongFileError(f"holds {about['holds']}. Open it with {about['holds']}.load.")

    labels = label_array(about["labels"])
    labels = read_only(labels if about["integer_labels"] else labels.astype(object))
    origin = Origin(**{name: about[name] for name in Origin.__dataclass_fields__ if name in about})
    if origin.rule_parameters.get("alpha") is not None:
        # Release 0.2.0 had no such parameter, and tested rules as if it were True. Its files keep their p-values.
        origin.rule_parameters.setdefault("weights_are_rows", True)
    columns: ResultColumns = {name: _column(table[name], labels) for name in about["columns"]}
    return Stored(
        labels, origin, np.array(about["item_counts"], float), about["sorted_by"], about.get("ordered", False), columns
    )


def _from_version_1(about: dict[str, Any], table: pa.Table) -> dict[str, Any]:
    """Version 1 held only unweighted itemsets, and listed every frequent item."""
    extras = [name for name in table.column_names if name not in ("items", "count")]
    return about | {
        "holds": "Itemsets",
        "total_weight": float(about["n_transactions"]),
        "n_frequent_items": len(about["labels"]),
        "estimated": "std_error" in extras and bool(table["std_error"].to_numpy().any()),
        "integer_labels": all(isinstance(label, int) for label in about["labels"]),
        "sorted_by": None,
        "columns": ["items", "count", *extras],
    }


def _column(column: pa.ChunkedArray, labels: np.ndarray) -> np.ndarray | Sets:
    if pa.types.is_floating(column.type):
        return column.to_numpy()
    lengths, items = value_runs(column)
    if np.any(lengths < 1) or np.any(items < 0) or np.any(items >= len(labels)):
        raise ValueError("An itemset does not match its labels.")
    return Sets(offsets(lengths), items, labels)
