"""Where to cut a column of numbers so that a target differs most between the sides."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

MOST_POSSIBLE_CUTS = 128  # each is one more chance for a false finding
MOST_DIGITS = 17  # a float has no more
LEAST_STEP = 9  # a chi-squared statistic; the best of many cuts often gains this much by chance


class Cut(NamedTuple):
    value: float
    gain: float
    """The variance of the target that it explains, as a chi-squared statistic."""

    @property
    def is_step(self) -> bool:
        return self.gain >= LEAST_STEP


def possible_cuts(numbers: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Round numbers that part the `numbers`. They do not depend on the target, so they bound the search."""
    distinct, positions = np.unique(numbers, return_inverse=True)
    finite = distinct[np.isfinite(distinct)]
    if len(finite) == 0:
        return finite
    distinct = distinct.clip(finite[0] - 1, finite[-1] + 1)  # so that an infinity can be cut off too
    if len(distinct) > MOST_POSSIBLE_CUTS:
        # Half by rows and half by distinct values, so that a tail of few rows gets cuts too.
        shares = np.cumsum(np.bincount(positions, weights) / weights.sum() + 1 / len(distinct)) / 2
        steps = np.arange(MOST_POSSIBLE_CUTS) / MOST_POSSIBLE_CUTS
        distinct = np.unique([*distinct[np.searchsorted(shares.round(12), steps)], distinct[-1]])
    return _roundest(distinct[:-1], distinct[1:])


def _roundest(lows: np.ndarray, highs: np.ndarray) -> np.ndarray:
    """For each range, the number with the fewest digits that is at least its low end and below its high one."""
    roundest = lows.copy()
    is_open = np.ones(len(lows), bool)
    magnitude = int(np.log10(np.abs([*lows, *highs, 1e-300]).max()))
    for decimals in range(-magnitude - 1, MOST_DIGITS - magnitude):
        if not is_open.any():
            break
        with np.errstate(over="ignore", invalid="ignore"):  # near the ends of the floats; such a number never fits
            nearest = lows.round(decimals)
            rounded_up = np.where(nearest < lows, (nearest + np.power(10.0, -decimals)).round(decimals), nearest)
        fits = is_open & (lows <= rounded_up) & (rounded_up < highs)
        roundest[fits] = rounded_up[fits] + 0.0  # which turns -0 into 0
        is_open &= ~fits
    return roundest


def best_cuts(
    numbers: np.ndarray, possible: np.ndarray, targets: np.ndarray, weights: np.ndarray, least: int, most: int
) -> list[Cut]:
    """The cuts that a regression tree on this column makes, in its order.

    `targets` has a row for each of some measures, whose variances add up to 1. Once no cut shows a step in them, the
    largest range is halved instead, until there are `least` cuts: the column may matter only together with another.
    """
    cells = np.searchsorted(possible, numbers)  # cell i lies below cut i
    sums = [np.bincount(cells, row, len(possible) + 1) for row in (weights, *(targets * weights))]
    before = np.pad(np.cumsum(sums, axis=1), ((0, 0), (1, 0)))

    cuts: list[Cut] = []
    borders = [0, len(possible) + 1]  # of the ranges so far, as numbers of cells
    while len(cuts) < min(most, len(possible)):
        splits = [_splits(before, start, stop) for start, stop in pairwise(borders)]
        places, gains, evenness = map(np.concatenate, zip(*splits, strict=True))
        is_step = gains.max() >= LEAST_STEP
        if not is_step and len(cuts) >= least:
            break
        best = np.argmax((gains if is_step else evenness).astype(np.float32))  # so that rounding breaks no tie
        cuts.append(Cut(float(possible[places[best] - 1]), float(gains[best])))
        borders = sorted([*borders, int(places[best])])
    return cuts


def _splits(before: np.ndarray, start: int, stop: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each way to split a range of cells: its place, its gain, and a number that is highest for equal large parts."""
    places = np.arange(start + 1, stop)
    below = before[:, places] - before[:, [start]]
    above = before[:, [stop]] - before[:, places]
    weights_below = np.maximum(below[0], 1e-100)
    weights_above = np.maximum(above[0], 1e-100)
    evenness = weights_below * weights_above / (weights_below + weights_above)
    differences = below[1:] / weights_below - above[1:] / weights_above
    return places, evenness * np.square(differences).sum(axis=0), evenness
