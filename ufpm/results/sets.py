"""A column of sets of labels, and its forms in Python, Arrow and text."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ufpm.core.collector import collector_paused
from ufpm.core.lines import quoted
from ufpm.core.rows import Rows, offsets, runs

MAX_CHUNK_SIZE = 2**31 - 1  # Arrow's plain lists and strings have 32-bit offsets


class Sets(NamedTuple):
    """Each set is a run of positions in `labels`."""

    indptr: np.ndarray
    items: np.ndarray
    labels: np.ndarray
    nodes: np.ndarray | None = None
    """Their nodes in a trie, where the same set comes many times."""

    @property
    def rows(self) -> Rows:
        return Rows(self.indptr, self.items, None)

    def lists(self) -> Iterator[list[Any]]:
        labels = self.labels[self.items].tolist()
        return (labels[start:stop] for start, stop in pairwise(self.indptr.tolist()))

    def frozensets(self) -> np.ndarray:
        if self.nodes is not None:  # equal sets share one object
            _, firsts, positions = np.unique(self.nodes, return_index=True, return_inverse=True)
            lengths = np.diff(self.indptr)[firsts]
            distinct = Sets(offsets(lengths), self.items[runs(self.indptr[firsts], lengths)], self.labels)
            return distinct.frozensets()[positions]
        with collector_paused():
            return np.fromiter(map(frozenset, self.lists()), object, len(self.indptr) - 1)

    def to_arrow(self, labels: pa.Array | None = None) -> pa.ChunkedArray:
        """Plain lists, which Spark takes where it refuses large ones. `labels` stand in for the sets' own."""
        if labels is None:
            labels = arrow_labels(self.labels)
        most_items = MAX_CHUNK_SIZE // _widest(labels)
        chunks = []
        first = 0
        while first < len(self.indptr) - 1:
            start = self.indptr[first]
            last = max(int(np.searchsorted(self.indptr, start + most_items, side="right")) - 1, first + 1)
            offsets = (self.indptr[first : last + 1] - start).astype(np.int32)
            chunks.append(pa.ListArray.from_arrays(offsets, labels.take(self.items[start : self.indptr[last]])))
            first = last
        return pa.chunked_array(chunks, pa.list_(labels.type))

    def texts(self) -> list[str]:
        """Each set as ``{milk, "salt, coarse"}``."""
        return ["{" + ", ".join(map(quoted, labels)) + "}" for labels in self.lists()]

    def with_own_labels(self) -> "Sets":
        """The same sets, with only the labels that they hold."""
        used, items = np.unique(self.items, return_inverse=True)
        return Sets(self.indptr, items, self.labels[used])


ResultColumns = dict[str, np.ndarray | Sets]


def arrow_labels(labels: np.ndarray) -> pa.Array:
    """The labels as one Arrow column. Where there are none to go by, objects are taken for strings."""
    if labels.dtype != object:
        return pa.array(labels)
    kinds = sorted({kind.__name__ for kind in set(map(type, labels))})
    if len(kinds) <= 1:
        with suppress(pa.ArrowException, TypeError, OverflowError):
            return pa.array(labels.tolist(), None if kinds else pa.string())
    raise TypeError(f"No Arrow column holds these labels, which are {' and '.join(kinds)}. Use to_pandas().")


def _widest(labels: pa.Array) -> int:
    """The most by which one label moves an offset."""
    if len(labels) == 0 or labels.type not in (pa.string(), pa.binary()):
        return 1
    offsets = np.frombuffer(labels.buffers()[1], np.int32)
    return int(np.diff(offsets).max(initial=1))
