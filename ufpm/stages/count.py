"""Count: each item's expected count in each block. It is the one stage that parses what workers read."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ufpm import _kernels
from ufpm.backends.protocol import Block, Split
from ufpm.core.rows import Rows
from ufpm.io import BadRow
from ufpm.io.transactions import Transactions
from ufpm.pool import Pool
from ufpm.stages.classes import counts_for_something
from ufpm.stages.fingerprint import fingerprint_of, label_hashes
from ufpm.stages.receipts import FOR_DRIVER, KEPT, LABEL_SUMS
from ufpm.stages.source import RowRun
from ufpm.stages.totals import ItemSums, LabelSums

N_ENTRIES_GLANCED = 2**12  # enough for an estimate that only plans the work


class Uncertainty(NamedTuple):
    """A probability strictly between 0 and 1."""

    row: int
    item: int
    probability: float


class BlockCount(NamedTuple):
    """All that the driver needs to know of a block. Rows and items are numbered as in the block."""

    present: np.ndarray
    """The items that occur, for which there are sums."""
    sums: ItemSums
    n_rows: int
    n_entries: int
    longest_row: int
    total_weight: float
    heaviest_weight: float
    whole_weights: bool
    typical_probability: float
    """The mean of the probabilities, each weighted by itself, since high ones make most of the counts."""
    uncertainty: Uncertainty | None
    least_row_sum: float
    """The lowest sum of the probabilities in one of the first rows. Well below 1, it rules out exclusive classes."""

    def scaled(self, factor: float) -> "BlockCount":
        """The count of the same rows, with their weights multiplied."""
        if factor == 1:
            return self
        counts, keys, sizes, squares = self.sums
        return self._replace(
            sums=ItemSums(counts * factor, keys * factor, sizes, squares * factor),
            total_weight=self.total_weight * factor,
            heaviest_weight=self.heaviest_weight * factor,
            whole_weights=False,
        )

    def without_items(self) -> "BlockCount":
        no_sums = ItemSums(*np.empty((len(ItemSums._fields), 0)))
        return self._replace(present=np.empty(0, np.int64), sums=no_sums)


class SplitCount(NamedTuple):
    """What came of parsing a split. Only the driver can turn a bad row's place in it into a line number."""

    source: str
    n_lines: int
    bad_row: BadRow | None = None
    heading: Transactions | None = None
    """Its shape, without rows or labels."""
    counted: BlockCount | None = None
    """Without the sums of its items. Those stay with the workers, since they grow with the data."""
    n_labels: int = 0
    uncertain_label: Any = None
    """That of its first `Uncertainty`."""


@dataclass(frozen=True)
class Count:
    """Counts the driver's own blocks, whose items are numbered below `n_labels`."""

    name = "count"
    n_labels: int
    decimals: int | None

    def __call__(self, blocks: list[Block], pool: Pool) -> list[Block]:
        return pool.map(self._count, blocks)

    def _count(self, block: Block) -> Block:
        return Block(FOR_DRIVER, block.order, count_block(block.value.rows, self.n_labels, self.decimals))


@dataclass(frozen=True)
class ParseAndCount:
    """Counts splits, and leaves their rows with the workers, so that no later stage parses them again."""

    name = "count"
    decimals: int | None

    def __call__(self, blocks: list[Block], pool: Pool) -> list[Block]:
        return [block for output in pool.map(self._parse, blocks) for block in output]

    def _parse(self, block: Block) -> list[Block]:
        split: Split = block.value
        outcome = SplitCount(split.source, len(split.column))
        try:
            transactions = split.transactions()
        except BadRow as bad_row:
            return [Block(FOR_DRIVER, block.order, outcome._replace(bad_row=bad_row))]
        rows = transactions.rows
        labels = transactions.labels
        count = count_block(rows, len(labels), self.decimals)
        outcome = outcome._replace(
            heading=replace(heading_of(transactions), labels=labels[:0]),
            counted=count.without_items(),
            n_labels=len(labels),
            uncertain_label=labels.item(count.uncertainty.item) if count.uncertainty else None,
        )
        if not count.n_rows:  # the census leaves empty splits out
            return [Block(FOR_DRIVER, block.order, outcome)]
        fingerprint = fingerprint_of(rows, label_hashes(labels), split.strata)
        label_sums = LabelSums(labels, sums_of([count], len(labels)), np.arange(len(labels)), fingerprint)
        return [
            Block(FOR_DRIVER, block.order, outcome),
            Block(KEPT, block.order, RowRun.of(rows, labels, fingerprint, split.strata)),
            Block(LABEL_SUMS, block.order, label_sums),
        ]


def sums_of(counts: Iterable[BlockCount], n_labels: int) -> ItemSums:
    """The sums of every label, in blocks that number their items alike."""
    totals = ItemSums(*np.zeros((len(ItemSums._fields), n_labels)))
    for count in counts:
        for total, column in zip(totals, count.sums, strict=True):
            total[count.present] += column
    return totals


def heading_of(transactions: Transactions) -> Transactions:
    """The labels and the shape of some transactions, without their rows."""
    no_items = np.empty(0, np.int32)
    return replace(
        transactions, indptr=np.zeros(1, np.int64), items=no_items, probabilities=None, ids=None, weights=None
    )


def count_block(unrounded: Rows, n_labels: int, decimals: int | None) -> BlockCount:
    rows = unrounded.rounded(decimals)
    counts, keys, sizes = _kernels.count_items(rows, n_labels)
    occurs = sizes > 0
    if rows is not unrounded or rows.weights is not None:  # an item that is rounded to 0, or weighs 0, still occurs
        occurs[unrounded.items] = True
    present = np.flatnonzero(occurs)
    weights = np.ones(1) if rows.weights is None else rows.weights
    with np.errstate(invalid="ignore"):  # the census refuses weights that add up to infinity
        squares = counts[present] * (counts[present] / (rows.total_weight or 1))
    return BlockCount(
        present=present,
        sums=ItemSums(counts[present], keys[present], sizes[present], squares),
        n_rows=rows.n_rows,
        n_entries=int(sizes.sum()),
        longest_row=int(np.diff(rows.indptr).max(initial=0)),
        total_weight=rows.total_weight,
        heaviest_weight=float(weights.max(initial=0)),
        whole_weights=bool((weights == np.trunc(weights)).all()),
        typical_probability=_typical_probability(rows),
        uncertainty=_first_uncertainty(rows),
        least_row_sum=_least_row_sum(unrounded),
    )


def _typical_probability(rows: Rows) -> float:
    if rows.probabilities is None or not len(rows.probabilities):
        return 1
    some = rows.probabilities[:N_ENTRIES_GLANCED]
    return float(np.average(some, weights=some))


def _least_row_sum(rows: Rows) -> float:
    if rows.probabilities is None:
        return 1
    n_glanced = min(int(np.searchsorted(rows.indptr, N_ENTRIES_GLANCED)), rows.n_rows)
    glanced = rows.between(0, n_glanced)
    sums_before = np.append(0, np.cumsum(rows.probabilities[: len(glanced.items)]))
    row_sums = np.diff(sums_before[glanced.indptr])
    return float(row_sums[counts_for_something(glanced)].min(initial=1))


def _first_uncertainty(rows: Rows) -> Uncertainty | None:
    if rows.probabilities is None or not len(rows.probabilities):
        return None
    # Uncertain data nearly always shows itself in its first entry, which saves a pass.
    entry = 0 if rows.probabilities[0] < 1 else int(np.argmax(rows.probabilities < 1))
    if rows.probabilities[entry] == 1:
        return None
    row = int(np.searchsorted(rows.indptr, entry, side="right")) - 1
    return Uncertainty(row, int(rows.items[entry]), float(rows.probabilities[entry]))
