"""The Parquet file of `Itemsets.save`.

Version 1 has the columns of `to_arrow`, for people and other tools, and `items`: each itemset as positions in the
labels, which is what `load` reads. The schema's "ufpm" entry is JSON with "version", "n_transactions", "labels"
(integers and strings) and "item_counts" (for each label, its count or null).
"""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from ufpm.core.labels import label_array
from ufpm.core.rows import offsets
from ufpm.core.trie import Trie
from ufpm.results.export import replacing
from ufpm.results.table import Sets, read_only

if TYPE_CHECKING:
    from ufpm.results.itemsets import Itemsets

VERSION = 1
_EXTRAS = ("probability", "std_error")


def unsavable(itemsets: "Itemsets") -> list[Any]:
    return [label for label in itemsets.labels.tolist() if not isinstance(label, int | str)]


def save(itemsets: "Itemsets", path: str | os.PathLike[str]) -> None:
    import pyarrow.parquet as pq

    labels, trie = itemsets.labels.tolist(), itemsets._trie
    if Path(path).suffix.lower() in (".csv", ".json", ".jsonl", ".xlsx"):
        raise ValueError(f"save writes Parquet, so {path} would mislead. Name it .parquet, or export to_pandas().")
    if others := unsavable(itemsets):
        raise TypeError(f"Only integer and string labels can be saved, but one is {others[0]!r}. Use pickle instead.")
    singles = (trie.lengths == 1) & ~np.isnan(trie.counts)
    counts = dict(zip(trie.items[singles].tolist(), trie.counts[singles].tolist(), strict=True))
    about = {
        "version": VERSION,
        "n_transactions": itemsets.n_transactions,
        "labels": labels,
        "item_counts": [counts.get(item) for item in range(len(labels))],
    }
    names = pa.array(itemsets.labels if itemsets.labels.dtype != object else list(map(str, labels)))
    positions = pa.array(np.arange(len(labels), dtype=np.int32))

    def as_table(batch: "Itemsets") -> pa.Table:
        columns = batch._columns()
        sets = columns["itemsets"]
        assert isinstance(sets, Sets)
        return pa.table(columns | {"itemsets": sets.to_arrow(names), "items": sets.to_arrow(positions)})

    schema = as_table(itemsets[:0]).schema.with_metadata({"ufpm": json.dumps(about)})
    with replacing(path) as file, pq.ParquetWriter(file, schema, compression="zstd") as writer:
        for batch in itemsets._batches():
            writer.write_table(as_table(batch))


def load(path: str | os.PathLike[str]) -> tuple[np.ndarray, int, Trie, np.ndarray, dict[str, np.ndarray]]:
    """The fields of `Itemsets`."""
    about, table = _read(os.path.expanduser(path))
    column = table["items"].combine_chunks()
    # The single items come first, so that a row of the file that is one of them has the last word.
    singles = np.arange(len(about["labels"]), dtype=np.int32)
    lengths = np.append(np.ones_like(singles), column.value_lengths().to_numpy())
    items = np.append(singles, column.flatten().to_numpy())
    if len(items) and not (items.min() >= 0 and items.max() < len(singles) and lengths.min() >= 1):
        raise ValueError(f"{path} is damaged: an itemset does not match its labels.")
    counts = np.append(np.array(about["item_counts"], float), table["count"].to_numpy())
    trie, nodes = Trie.from_rows(offsets(lengths), items, counts)
    nodes, extras = nodes[len(singles) :], {}
    for name in _EXTRAS:
        if name in table.column_names:
            extras[name] = np.full(len(trie), np.nan)
            extras[name][nodes] = table[name].to_numpy()
    return read_only(label_array(about["labels"])), about["n_transactions"], trie, nodes, extras


def _read(path: str) -> tuple[dict[str, Any], pa.Table]:
    import pyarrow.parquet as pq

    with open(path, "rb") as file:
        try:
            parquet = pq.ParquetFile(file)
            about = json.loads((parquet.schema_arrow.metadata or {})[b"ufpm"])
        except (pa.ArrowInvalid, KeyError):
            raise ValueError(f"{path} is not a file that Itemsets.save wrote, or it is cut off.") from None
        if about["version"] > VERSION:
            raise ValueError(
                f"{path} has format version {about['version']}, and this ufpm reads {VERSION}. Upgrade it."
            )
        return about, parquet.read(
            [name for name in parquet.schema_arrow.names if name in ("items", "count", *_EXTRAS)]
        )
