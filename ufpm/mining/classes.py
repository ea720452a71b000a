"""Finding the columns that exclude each other, because they are the probabilities of one classifier's classes."""

import numpy as np

from ufpm.core.flist import ranks_by_position
from ufpm.core.rows import offsets
from ufpm.mining.census import Census
from ufpm.mining.data import Data
from ufpm.stages.classes import SumRuns

SUM_TOLERANCE = 0.001 + 1e-9  # so that probabilities with three decimals may be off by one in the last
LEAST_ROWS = 20


def find_classes(data: Data) -> list[np.ndarray]:
    """Each run of neighbouring columns whose probabilities vary, and add up to 1 in every row."""
    census = data.census
    is_rounded = data.decimals is not None  # which may have hidden the uncertainty
    if not census.heading.labels_are_columns or census.n_rows < LEAST_ROWS or (census.precise and not is_rounded):
        return []
    runs = _likely_runs(census)
    if not runs:
        return []

    lengths = [len(run) for run in runs]
    reader = data.reader(ranks_by_position(np.concatenate(runs), len(census.labels)))
    stage = SumRuns(reader, np.repeat(np.arange(len(runs)), lengths))
    sums = [block.value for block in data.session.collect(data.session.run(data.blocks, stage))]
    adds_up = np.max([block.furthest_from_one for block in sums], axis=0) <= SUM_TOLERANCE
    lowest = np.min([block.lowest for block in sums], axis=0)
    highest = np.max([block.highest for block in sums], axis=0)
    varies = np.logical_or.reduceat(lowest < highest, offsets(lengths)[:-1])
    return [run for run, is_class in zip(runs, adds_up & varies, strict=True) if is_class]


def _likely_runs(census: Census) -> list[np.ndarray]:
    """Runs that add up to 1 on average and in the first rows. Most data has none, and so needs no further pass."""
    means = census.sums.unrounded / census.total_weight
    sum_before = np.append(0, np.cumsum(means))
    starts = np.flatnonzero(means)
    stops = _nearest(sum_before, sum_before[starts] + 1)
    errors = np.abs(sum_before[stops] - sum_before[starts] - 1)
    likely = (errors <= SUM_TOLERANCE) & (stops - starts > 1)

    leading_rows = next(iter(census.blocks.values())).leading_rows
    for number in range(leading_rows.n_rows):
        row = leading_rows.between(number, number + 1)
        if likely.any() and row.total_weight > 0:
            sum_before = np.append(0, np.cumsum(np.bincount(row.items, row.probabilities, len(means))))
            likely &= np.abs(sum_before[stops] - sum_before[starts] - 1) <= SUM_TOLERANCE

    # Beside a very rare column, several runs pass. The one that is nearest to 1 is the true one.
    taken = np.zeros(len(means), bool)
    runs = []
    for best in np.flatnonzero(likely)[np.argsort(errors[likely], kind="stable")]:
        run = np.arange(starts[best], stops[best])
        if not taken[run].any():
            taken[run] = True
            runs.append(run)
    return sorted(runs, key=lambda run: run[0])


def _nearest(rising: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The first position of the value that is nearest to each target."""
    above = np.minimum(np.searchsorted(rising, targets), len(rising) - 1)
    below = np.searchsorted(rising, rising[above - 1])
    return np.where(rising[above] - targets < targets - rising[below], np.searchsorted(rising, rising[above]), below)
