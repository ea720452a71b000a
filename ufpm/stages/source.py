"""The blocks of transactions that the map stages read."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ufpm.backends.protocol import Block, Split
from ufpm.core.flist import ranks_by_label, ranks_by_position
from ufpm.core.rows import Rows
from ufpm.io import Format, from_arrow, parse_baskets

MIN_BLOCK_ENTRIES = 2**15
MAX_BLOCK_ENTRIES = 2**20


def blocks_of(rows: Rows, n_slots: int) -> list[Block]:
    """The driver's own data, cut so that every slot gets equally many blocks."""
    n_entries = len(rows.items)
    n_blocks = min(n_slots * -(-n_entries // (n_slots * MAX_BLOCK_ENTRIES)), n_entries // MIN_BLOCK_ENTRIES)
    return [Block(0, (number,), piece) for number, piece in enumerate(rows.split(n_blocks))]


@dataclass(frozen=True)
class Reader:
    """Turns a block into rows. The driver's own blocks number their items alike; a split has labels of its own."""

    n_labels: int = 0
    format: Format | None = None
    decimals: int | None = None
    flist: np.ndarray | None = None
    """The frequent items as the blocks know them: by number, or by label."""

    def read(self, block: Block) -> tuple[Rows, np.ndarray | None]:
        """The rows, and their labels if they have their own."""
        split: Any = block.value
        if not isinstance(split, Split):
            return split.rounded(self.decimals), None
        if self.format is None:
            transactions = from_arrow(split.column)
        else:
            transactions = parse_baskets(split.column, self.format, split.starts_source)
        return transactions.rows.rounded(self.decimals), transactions.labels

    def with_flist(self, flist: np.ndarray) -> "Reader":
        return replace(self, flist=flist)

    def read_ranked(self, block: Block) -> tuple[Rows, np.ndarray]:
        """The rows, and the rank of each of their items or -1."""
        assert self.flist is not None
        rows, labels = self.read(block)
        if labels is None:
            return rows, ranks_by_position(self.flist, self.n_labels)
        return rows, ranks_by_label(self.flist.tolist(), labels.tolist())
