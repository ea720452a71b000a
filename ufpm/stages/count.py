"""Count: each item's expected count, block by block, and what the driver derives from it."""

from collections import Counter
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from ufpm import _kernels
from ufpm.backends.protocol import Block, Split
from ufpm.core.labels import merge_labels
from ufpm.io import BadRow, typed_labels
from ufpm.io.entries import row_of
from ufpm.pool import Pool
from ufpm.stages.source import Reader


class Uncertainty(NamedTuple):
    """A probability strictly between 0 and 1."""

    row: int
    label: Any
    probability: float


class BlockCount(NamedTuple):
    labels: np.ndarray | None
    sums: tuple[np.ndarray, np.ndarray, np.ndarray]
    n_rows: int
    longest_row: int
    uncertainty: Uncertainty | None  # with the row's and the label's position in the block


@dataclass(frozen=True)
class Count:
    reader: Reader

    def __call__(self, blocks: list[Block], pool: Pool) -> list[Block]:
        return pool.map(self._count, blocks)

    def _count(self, block: Block) -> Block:
        # Only the driver can turn a bad row's place in its split into a line number.
        split = block.value if isinstance(block.value, Split) else Split("", True, ())
        try:
            rows, labels = self.reader.read(block)
        except BadRow as bad_row:
            return block._replace(value=(split.source, len(split.column), bad_row))
        sums = _kernels.count_items(rows, self.reader.n_labels if labels is None else len(labels))
        longest, uncertainty = int(np.diff(rows.indptr).max(initial=0)), None
        if rows.probabilities is not None and (below_one := rows.probabilities < 1).any():
            entry = below_one.argmax()
            row = row_of(entry, rows.indptr)
            uncertainty = Uncertainty(row, rows.items[entry], float(rows.probabilities[entry]))
        return block._replace(
            value=(split.source, len(split.column), BlockCount(labels, sums, rows.n_rows, longest, uncertainty))
        )


class Census:
    """The counts of all blocks together.

    `labels` are those of the driver's own data, if that is what the blocks hold. `from_text` is whether the
    blocks' own labels were read from lines, and so may be integers in disguise.
    """

    def __init__(self, blocks: list[Block], labels: np.ndarray | None, from_text: bool) -> None:
        parts = _without_bad_rows(blocks)
        *first_rows, self.n_rows = accumulate((part.n_rows for part in parts), initial=0)
        self.first_rows = {block.order: row for block, row in zip(blocks, first_rows, strict=True)}
        if not self.n_rows:
            raise ValueError("The input is empty: it has no transactions.")

        self.longest_row = max(part.longest_row for part in parts)

        places: list[Any] = [slice(None)] * len(parts)
        if labels is None:
            places, self.names = merge_labels([part.labels for part in parts if part.labels is not None])
            labels = typed_labels(self.names) if from_text else self.names
        else:
            self.names = np.arange(len(labels))
        self.labels = labels

        self.counts, self.keys, self.sizes = (np.zeros(len(labels), dtype) for dtype in (float, float, np.int64))
        self.uncertainty = None
        for part, place, first_row in zip(parts, places, first_rows, strict=True):
            for total, sums in zip((self.counts, self.keys, self.sizes), part.sums, strict=True):
                total[place] += sums
            if part.uncertainty and not self.uncertainty:
                row, item, probability = part.uncertainty
                self.uncertainty = Uncertainty(first_row + row, labels[place].item(item), probability)


def _without_bad_rows(blocks: list[Block]) -> list[BlockCount]:
    lines_before: Counter[str] = Counter()
    for source, n_lines, outcome in (block.value for block in blocks):
        if isinstance(outcome, BadRow):
            raise outcome.locate(source, lines_before[source])
        lines_before[source] += n_lines
    return [block.value[2] for block in blocks]
