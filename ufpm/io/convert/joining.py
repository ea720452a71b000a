"""Putting blocks of transactions end to end, in memory or in temporary files."""

import tempfile
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import IO, Any

import numpy as np

from ufpm import _kernels
from ufpm.core.labels import LabelIndex, Numbering, label_array, merge_labels, typed_labels
from ufpm.core.rows import Rows, offsets
from ufpm.core.threads import in_order
from ufpm.io.transactions import Transactions

SPILL_BYTES = 2**25
_THREADED_ENTRIES = 2**19  # fewer are copied in less time than threads take to start
_ONES_AT_ONCE = 2**20


def concatenate(blocks: Sequence[Transactions]) -> Transactions:
    """The transactions of the blocks, in order, with items matched by label."""
    renumberings, labels = _joint_labels(blocks)
    whole = _described(join_rows([block.rows for block in blocks], renumberings), labels, blocks)
    same_labels = all(len(block.labels) == len(labels) for block in blocks)
    ids = [block.ids for block in blocks if block.ids is not None]
    all_have_ids = bool(ids) and sum(map(len, ids)) == len(whole)
    return replace(
        whole,
        same_keys=bool(blocks) and same_labels and all(block.same_keys for block in blocks),
        ids=label_array(key for some in ids for key in some.tolist()) if all_have_ids else None,
        bins=blocks[0].bins if blocks and all(block.bins == blocks[0].bins for block in blocks) else None,
    )


def _joint_labels(blocks: Sequence[Transactions]) -> tuple[list[np.ndarray], np.ndarray]:
    """`merge_labels`, where a label from text is the same as any that is written alike."""
    renumberings, typed = merge_labels([block.labels for block in blocks if not block.from_text])
    if not any(block.from_text for block in blocks):
        return renumberings, typed
    index = LabelIndex(typed)
    dictionaries = []
    for block in blocks:
        labels = block.labels
        if block.from_text:
            found = index.find(labels.tolist(), from_text=True)
            labels = np.array([str(label) for label in labels.tolist()], object)
            labels[found >= 0] = typed[found[found >= 0]]
        dictionaries.append(labels)
    renumberings, labels = merge_labels(dictionaries)
    return renumberings, labels if len(typed) else typed_labels(labels)


def _described(rows: Rows, labels: np.ndarray, blocks: Sequence[Transactions]) -> Transactions:
    """Joined rows, with what all their blocks had in common."""
    widths = {block.n_columns for block in blocks}
    n_columns = widths.pop() if len(widths) == 1 else None
    by_position = n_columns is not None and all(block.by_position for block in blocks)
    if n_columns is not None and not by_position:
        n_columns = len(labels)
    from_text = any(block.from_text for block in blocks)
    return Transactions(*rows[:3], labels, n_columns, by_position, from_text, weights=rows.weights)


def join_rows(blocks: Sequence[Rows], renumberings: Sequence[np.ndarray]) -> Rows:
    """Rows end to end, each block's items under their new numbers."""
    first_rows = offsets([block.n_rows for block in blocks])
    first_entries = offsets([len(block.items) for block in blocks])
    indptr = np.empty(first_rows[-1] + 1, np.int64)
    indptr[0] = 0
    items = np.empty(first_entries[-1], np.int32)
    uncertain = any(block.probabilities is not None for block in blocks)
    probabilities = np.empty(len(items)) if uncertain else None
    weighted = any(block.weights is not None for block in blocks)
    weights = np.empty(first_rows[-1]) if weighted else None

    def copy(number: int) -> None:
        block = blocks[number]
        rows = slice(first_rows[number], first_rows[number + 1])
        entries = slice(first_entries[number], first_entries[number + 1])
        np.add(block.indptr[1:], entries.start, out=indptr[1:][rows])
        _kernels.translate(block.items, renumberings[number], items[entries])
        if probabilities is not None:
            probabilities[entries] = 1 if block.probabilities is None else block.probabilities
        if weights is not None:
            weights[rows] = 1 if block.weights is None else block.weights

    run = in_order if len(items) > _THREADED_ENTRIES else map
    list(run(copy, range(len(blocks))))
    return Rows(indptr, items, probabilities, weights)


def collect(blocks: Iterable[Transactions], spill: bool) -> Transactions:
    """Join the blocks of one input as they come. With `spill`, no more than `SPILL_BYTES` of them stay in memory."""
    numbering = Numbering()
    kinds = []  # each block without its rows
    waiting: list[Rows] = []
    renumberings: list[np.ndarray] = []
    n_bytes = 0
    with ExitStack() as files:
        on_disk = _RowsOnDisk(files)
        for block in blocks:
            waiting.append(block.rows)
            renumberings.append(numbering.encode(block.labels.tolist()))
            kinds.append(Transactions(*_NO_ROWS[:3], _NO_LABELS, block.n_columns, block.by_position, block.from_text))
            n_bytes += sum(array.nbytes for array in block.rows if array is not None)
            while spill and n_bytes > SPILL_BYTES and waiting:
                on_disk.add(waiting.pop(0), renumberings.pop(0))
        rows = on_disk.mapped() if on_disk.n_rows else join_rows(waiting, renumberings)
    return _described(rows, label_array(numbering.values), kinds)


_NO_ROWS = Rows(offsets([]), np.empty(0, np.int32), None)
_NO_LABELS = label_array([])


class _RowsOnDisk:
    """Rows in private files without names, which the system deletes when their last mapping goes."""

    def __init__(self, files: ExitStack) -> None:
        self._files = files
        self._fields: dict[str, IO[bytes]] = {}
        self.n_rows = 0
        self.n_entries = 0

    def add(self, block: Rows, renumbering: np.ndarray) -> None:
        self._write("indptr", block.indptr[1:] + self.n_entries if self._fields else block.indptr)
        self._write("items", renumbering[block.items])
        self._write_unless_all_one("probabilities", block.probabilities, self.n_entries, len(block.items))
        self._write_unless_all_one("weights", block.weights, self.n_rows, block.n_rows)
        self.n_rows += block.n_rows
        self.n_entries += len(block.items)

    def mapped(self) -> Rows:
        return Rows(
            self._map("indptr", np.int64),
            self._map("items", np.int32),
            self._map("probabilities", np.float64),
            self._map("weights", np.float64),
        )

    def _write(self, field: str, values: np.ndarray) -> None:
        try:
            if field not in self._fields:
                file = tempfile.TemporaryFile(prefix="ufpm-", buffering=0)  # noqa: SIM115
                self._fields[field] = self._files.enter_context(file)
            unwritten = np.ascontiguousarray(values).view(np.uint8)
            while len(unwritten):
                unwritten = unwritten[self._fields[field].write(unwritten.data) :]
        except OSError as error:
            advice = f"Large input is kept in {tempfile.gettempdir()}. Make room, or set TMPDIR to another folder"
            raise OSError(error.errno, f"{error.strerror}. {advice}.") from None

    def _write_unless_all_one(self, field: str, values: np.ndarray | None, n_before: int, n_values: int) -> None:
        if values is None and field not in self._fields:
            return
        if field not in self._fields:
            for start in range(0, n_before, _ONES_AT_ONCE):
                self._write(field, np.ones(min(_ONES_AT_ONCE, n_before - start)))
        self._write(field, np.ones(n_values) if values is None else values)

    def _map(self, field: str, dtype: type) -> Any:
        if field not in self._fields:
            return None
        file = self._fields[field]
        return np.asarray(np.memmap(file, dtype, "r")) if file.tell() else np.empty(0, dtype)
