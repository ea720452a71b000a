"""The census: what the counts of all the blocks say of the whole data."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ufpm.core.labels import merge_labels, typed_labels
from ufpm.io.transactions import Transactions
from ufpm.stages.count import BlockCount, ItemSums, SplitCount, Uncertainty
from ufpm.stages.source import Order


@dataclass(frozen=True)
class Census:
    heading: Transactions
    """The labels and the shape of the data, without rows."""
    blocks: dict[Order, BlockCount]
    """In the order of the data, and with items numbered as in `labels`."""
    block_labels: np.ndarray | None = None
    """`labels` as the blocks write them, if those have labels of their own."""

    def __post_init__(self) -> None:
        if not self.n_rows:
            raise ValueError("The input is empty: it has no transactions.")
        if not self.total_weight:
            raise ValueError("Every weight is zero, so there is nothing to count.")
        if np.isinf(self.total_weight):
            raise ValueError("The weights add up to more than a float can hold. Divide them all by one large number.")

    @staticmethod
    def of_splits(splits: dict[Order, SplitCount], from_text: bool) -> "Census":
        """The census of blocks that each know only their own labels."""
        _raise_first_bad_row(list(splits.values()))
        headings = {order: split.heading for order, split in splits.items() if split.heading is not None}
        counts = {order: split.counted for order, split in splits.items() if split.counted and split.counted.n_rows}
        if not counts:
            raise ValueError("The input is empty: it has no transactions.")
        filled = [headings[order] for order in counts]
        renumberings, block_labels = merge_labels([heading.labels for heading in filled])
        labels = typed_labels(block_labels) if from_text else block_labels
        blocks = {
            order: renumbered(count, renumbering)
            for (order, count), renumbering in zip(counts.items(), renumberings, strict=True)
        }
        return Census(_joint_heading(filled, labels, from_text), blocks, block_labels)

    @property
    def labels(self) -> np.ndarray:
        return self.heading.labels

    @cached_property
    def n_rows(self) -> int:
        return sum(block.n_rows for block in self.blocks.values())

    @cached_property
    def total_weight(self) -> float:
        return sum(block.total_weight for block in self.blocks.values())

    @property
    def heaviest_weight(self) -> float:
        return max(block.heaviest_weight for block in self.blocks.values())

    @property
    def whole_weights(self) -> bool:
        return all(block.whole_weights for block in self.blocks.values())

    @property
    def typical_probability(self) -> float:
        weighted = sum(block.typical_probability * block.total_weight for block in self.blocks.values())
        return weighted / self.total_weight

    @property
    def longest_row(self) -> int:
        return max(block.longest_row for block in self.blocks.values())

    @cached_property
    def sums(self) -> ItemSums:
        """For each of the labels."""
        totals = ItemSums(*np.zeros((len(ItemSums._fields), len(self.labels))))
        for block in self.blocks.values():
            for total, part in zip(totals, block.sums, strict=True):
                total[block.present] += part
        return totals

    @cached_property
    def first_rows(self) -> dict[Order, int]:
        """The number of each block's first row in the whole data."""
        first_rows = {}
        n_rows_before = 0
        for order, block in self.blocks.items():
            first_rows[order] = n_rows_before
            n_rows_before += block.n_rows
        return first_rows

    @cached_property
    def uncertainty(self) -> Uncertainty | None:
        """The first one in the data. If there is none, the data is precise."""
        for order, block in self.blocks.items():
            if block.uncertainty:
                return block.uncertainty._replace(row=self.first_rows[order] + block.uncertainty.row)
        return None

    @property
    def precise(self) -> bool:
        return self.uncertainty is None

    def unlikeness(self) -> float:
        """How far the blocks' item counts lie from their shares of the whole, beyond what chance would give.

        It is the mean squared relative difference, from a chi-squared statistic: about 0 for rows in random order.
        """
        counts = self.sums.counts
        chi_squared = 0.0
        for block in self.blocks.values():
            counted = block.sums.counts > 0
            share = block.total_weight / self.total_weight
            expected = counts[block.present[counted]] * share
            absent = counts.sum() * share - expected.sum()
            chi_squared += ((block.sums.counts[counted] - expected) ** 2 / expected).sum() + absent
        mean_terms = counts / np.maximum(self.sums.sizes, 1)
        by_chance = mean_terms.sum() * (len(self.blocks) - 1)
        return max(chi_squared - by_chance, 0) / counts.sum()


def renumbered(count: BlockCount, new_numbers: np.ndarray) -> BlockCount:
    uncertainty = count.uncertainty
    if uncertainty:
        uncertainty = uncertainty._replace(item=int(new_numbers[uncertainty.item]))
    return count._replace(present=new_numbers[count.present], uncertainty=uncertainty)


def _raise_first_bad_row(splits: list[SplitCount]) -> None:
    lines_before: Counter[str] = Counter()
    for split in splits:
        if split.bad_row:
            raise split.bad_row.locate(split.source, lines_before[split.source])
        lines_before[split.source] += split.n_lines


def _joint_heading(headings: list[Transactions], labels: np.ndarray, from_text: bool) -> Transactions:
    # A block of nothing but missing rows has no width of its own.
    widths = sorted({heading.n_columns for heading in headings if heading.n_columns is not None})
    if len(widths) > 1:
        raise ValueError(f"The rows of a matrix must be equally long, but some have {widths[0]} and some {widths[-1]}.")
    model = next((heading for heading in headings if heading.n_columns is not None), headings[0])
    same_keys = all(heading.same_keys and len(heading.labels) == len(labels) for heading in headings)
    return replace(model, labels=labels, from_text=from_text, same_keys=same_keys)
