"""The columns of a result that hold labels, and their forms in Python, Arrow and text."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ufpm import _kernels
from ufpm.core.lines import quoted
from ufpm.core.rows import Rows
from ufpm.io.columns import encode_column, to_arrow

MAX_CHUNK_SIZE = 2**31 - 1  # Arrow's plain lists and strings have 32-bit offsets


class Sets(NamedTuple):
    """Each set is a run of positions in `labels`."""

    indptr: np.ndarray
    items: np.ndarray
    labels: np.ndarray
    nodes: np.ndarray | None = None
    """Each set's node in a trie. It is given where sets repeat, and tells which are equal."""

    @property
    def rows(self) -> Rows:
        return Rows(self.indptr, self.items, None)

    def take(self, positions: np.ndarray) -> "Sets":
        taken = self.rows.take(positions)
        return Sets(taken.indptr, taken.items, self.labels, None if self.nodes is None else self.nodes[positions])

    def lists(self) -> Iterator[list[Any]]:
        labels = self.labels[self.items].tolist()
        return (labels[start:stop] for start, stop in pairwise(self.indptr.tolist()))

    def frozensets(self) -> np.ndarray:
        if self.nodes is not None:  # equal sets share one object
            examples, positions = distinct_examples(to_arrow(self.nodes))
            return self._replace(nodes=None).take(examples).frozensets()[positions]
        # Each label becomes a Python object, so a few sets among many labels first drop those that they lack.
        used = self.with_own_labels() if len(self.items) < len(self.labels) else self
        sets = _kernels.frozensets(used.rows, tuple(used.labels.tolist()))
        return np.fromiter(sets, object, len(sets))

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


class Categories(NamedTuple):
    """A column of values that are not numbers to compute with, such as names. Each is a position in `values`."""

    positions: np.ndarray
    values: np.ndarray

    def take(self, positions: np.ndarray) -> "Categories":
        return Categories(self.positions[positions], self.values)

    def to_numpy(self) -> np.ndarray:
        return self.values[self.positions]

    def to_arrow(self) -> pa.Array:
        """Values of several types, which no Arrow column holds, become text."""
        try:
            values = pa.array(self.values)
        except (pa.ArrowException, OverflowError):
            values = pa.array(map(str, self.values), pa.string())
        return values.take(self.positions)

    def texts(self) -> list[str]:
        return list(map(str, self.to_numpy()))


ResultColumn = np.ndarray | Sets | Categories
ResultColumns = dict[str, ResultColumn]
"""By name. An array holds numbers, and all the `Sets` of one table have the same labels."""


def distinct_examples(values: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """A position for each distinct value; and for each of the values, which of those has it."""
    codes, distinct = encode_column(values)
    examples = np.empty(len(distinct), np.int64)
    examples[codes] = np.arange(len(codes))
    return examples, codes


def read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view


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
    """The bytes of the longest label, or 1 for labels that Arrow stores without offsets."""
    if len(labels) == 0 or labels.type not in (pa.string(), pa.binary()):
        return 1
    offsets = np.frombuffer(labels.buffers()[1], np.int32)
    return int(np.diff(offsets).max(initial=1))
