"""The census: what the counts of all the blocks say of the whole data."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ufpm.core.labels import find_labels, typed_labels
from ufpm.io.transactions import Transactions
from ufpm.stages.count import BlockCount, SplitCount, Uncertainty, sums_of
from ufpm.stages.source import Order
from ufpm.stages.totals import ItemSums, LabelSums, Totals


class NoTransactionsError(ValueError):
    def __init__(self, message: str = "The input is empty: it has no transactions.") -> None:
        super().__init__(message)


@dataclass(frozen=True)
class Census:
    heading: Transactions
    """The labels and the shape of the data, without rows. Where workers read it, rare labels may be left out."""
    blocks: dict[Order, BlockCount]
    """In the order of the data, and with items numbered as in `labels`."""
    block_labels: np.ndarray | None = None
    """`labels` as the splits have them, if workers read the data. There a 7 from a text file is still "7"."""
    totals: ItemSums | None = None
    """`sums`, if the workers have added them up. Then `blocks` have no items."""

    def __post_init__(self) -> None:
        if not self.n_rows:
            raise NoTransactionsError
        if not self.total_weight:
            raise ValueError("Every weight is zero, so there is nothing to count.")
        if np.isinf(self.total_weight):
            raise ValueError("The weights add up to more than a float can hold. Divide them all by one large number.")

    @staticmethod
    def of_splits(splits: dict[Order, SplitCount], from_text: bool) -> "Census":
        """What can be told of splits before their labels are added up. It has no labels, until `with_totals`."""
        _raise_first_bad_row(list(splits.values()))
        counts = {order: split.counted for order, split in splits.items() if split.counted and split.counted.n_rows}
        if not counts:
            raise NoTransactionsError
        headings = [split.heading for order, split in splits.items() if order in counts and split.heading is not None]
        return Census(_joint_heading(headings, from_text), counts)

    def with_totals(self, parts: list[Totals], splits: dict[Order, SplitCount]) -> "Census":
        """The census of splits, with the labels that the driver needs."""
        no_labels = LabelSums(self.labels, sums_of([], 0), np.empty(0, np.int64))
        block_labels, totals, *_ = LabelSums.add_up([no_labels, *(part.needed for part in parts)])
        are_integers = self.heading.from_text and all(part.look_like_integers for part in parts)
        n_labels = sum(part.n_labels for part in parts)
        heading = replace(
            self.heading,
            labels=typed_labels(block_labels) if are_integers else block_labels,
            same_keys=self.heading.same_keys and all(splits[order].n_labels == n_labels for order in self.blocks),
        )
        blocks = {order: block._replace(uncertainty=None) for order, block in self.blocks.items()}
        for order, label in first_uncertain_label(splits).items():
            [item] = find_labels([label], block_labels, from_text=False).tolist()
            uncertainty = self.blocks[order].uncertainty
            blocks[order] = blocks[order]._replace(uncertainty=uncertainty and uncertainty._replace(item=item))
        return Census(heading, blocks, block_labels, totals)

    @property
    def labels(self) -> np.ndarray:
        return self.heading.labels

    @cached_property
    def n_rows(self) -> int:
        return sum(block.n_rows for block in self.blocks.values())

    @property
    def n_entries(self) -> int:
        return sum(block.n_entries for block in self.blocks.values())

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
        return self.totals or sums_of(self.blocks.values(), len(self.labels))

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
        counts, _, sizes, squares = (column[self.sums.counts > 0] for column in self.sums)
        chi_squared = (squares / counts * self.total_weight).sum() - counts.sum()
        mean_terms = counts / np.maximum(sizes, 1)
        by_chance = mean_terms.sum() * (len(self.blocks) - 1)
        return max(chi_squared - by_chance, 0) / counts.sum()


def first_uncertain_label(splits: dict[Order, SplitCount]) -> dict[Order, Any]:
    """The label of the data's first `Uncertainty`, under the order of its split; or nothing, for precise data."""
    for order, split in splits.items():
        if split.counted and split.counted.uncertainty:
            return {order: split.uncertain_label}
    return {}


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


def _joint_heading(headings: list[Transactions], from_text: bool) -> Transactions:
    # A block of nothing but missing rows has no width of its own.
    widths = sorted({heading.n_columns for heading in headings if heading.n_columns is not None})
    if len(widths) > 1:
        raise ValueError(f"The rows of a matrix must be equally long, but some have {widths[0]} and some {widths[-1]}.")
    model = next((heading for heading in headings if heading.n_columns is not None), headings[0])
    return replace(model, from_text=from_text, same_keys=all(heading.same_keys for heading in headings))
