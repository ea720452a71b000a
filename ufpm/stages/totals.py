"""Totals: the counts of splits, which each have labels of their own, added up by label."""

from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from ufpm.backends.protocol import Block
from ufpm.core.labels import find_labels, merge_labels, typed_labels
from ufpm.core.limits import reaches
from ufpm.pool import Pool
from ufpm.stages.fingerprint import Fingerprint, label_hashes
from ufpm.stages.receipts import FOR_DRIVER
from ufpm.stages.source import Order

_PLACES_PER_BLOCK = 2**32


class ItemSums(NamedTuple):
    """For each of some items."""

    counts: np.ndarray
    keys: np.ndarray
    """The counts in a form that adds up the same in any order, for sorting the F-list."""
    sizes: np.ndarray
    """How many rows hold it."""
    squares: np.ndarray
    """Its count in each block, squared and divided by the block's weight. The sum tells how unlike the blocks are."""


class LabelSums(NamedTuple):
    """Some labels with their sums, in one split or in several."""

    labels: np.ndarray
    sums: ItemSums
    places: np.ndarray
    """Numbers that put the labels in the order in which the data first names them."""
    fingerprint: Fingerprint | None = None

    def take(self, positions: np.ndarray) -> "LabelSums":
        sums = ItemSums(*(column[positions] for column in self.sums))
        return LabelSums(self.labels[positions], sums, self.places[positions])

    @staticmethod
    def add_up(pieces: list["LabelSums"]) -> "LabelSums":
        """The distinct labels of the pieces, in the order of their places."""
        positions_by_piece, labels = merge_labels([piece.labels for piece in pieces])
        if any(piece.labels.dtype == object for piece in pieces):  # which no label may be left to show
            labels = labels.astype(object, copy=False)
        sums = ItemSums(*np.zeros((len(ItemSums._fields), len(labels))))
        places = np.full(len(labels), np.iinfo(np.int64).max)
        for piece, positions in zip(pieces, positions_by_piece, strict=True):
            for total, column in zip(sums, piece.sums, strict=True):
                total[positions] += column
            places[positions] = np.minimum(places[positions], piece.places)
        return LabelSums(labels, sums, places).take(np.argsort(places))


class Totals(NamedTuple):
    """Of one share of all the labels."""

    needed: LabelSums
    """Those that the driver needs."""
    n_labels: int
    look_like_integers: bool
    """Whether all of them are text that is written as an integer."""


@dataclass(frozen=True)
class DealLabels:
    """Sends each label of each split, with its sums, to the part that adds that label up."""

    name = "totals"
    block_numbers: dict[Order, int]
    n_parts: int

    def __call__(self, blocks: list[Block], pool: Pool) -> list[Block]:
        return [piece for block in blocks for piece in self._deal(block)]

    def _deal(self, block: Block) -> list[Block]:
        first_place = self.block_numbers[block.order] * _PLACES_PER_BLOCK
        own = block.value._replace(places=block.value.places + first_place, fingerprint=None)
        if self.n_parts == 1:
            return [Block(0, block.order, own)]
        part_of = label_hashes(own.labels) % np.uint64(self.n_parts)
        by_part = np.argsort(part_of, kind="stable")
        parts, starts = np.unique(part_of[by_part], return_index=True)
        shares = np.split(by_part, starts[1:])
        return [Block(part, block.order, own.take(share)) for part, share in zip(parts.tolist(), shares, strict=False)]


@dataclass(frozen=True)
class AddUpLabels:
    """Gives the `Totals` of each part. The driver needs the labels that reach `least_count`, and the `named` ones."""

    name = "totals"
    least_count: float
    named: list[Any]
    from_text: bool

    def __call__(self, blocks: list[Block], pool: Pool) -> list[Block]:
        by_part = groupby(blocks, lambda block: block.part)
        return [Block(FOR_DRIVER, (part,), self._totals([block.value for block in own])) for part, own in by_part]

    def _totals(self, pieces: list[LabelSums]) -> Totals:
        every = LabelSums.add_up(pieces)
        is_needed = reaches(every.sums.counts, self.least_count)
        if len(is_needed):  # an empty result tells the highest support that there is
            is_needed[np.argmax(every.sums.counts)] = True
        positions = find_labels(self.named, every.labels, from_text=False) if self.named else np.empty(0, np.int32)
        is_needed[positions[positions >= 0]] = True
        look_like_integers = self.from_text and typed_labels(every.labels).dtype == np.int64
        return Totals(every.take(np.flatnonzero(is_needed)), len(every.labels), look_like_integers)
