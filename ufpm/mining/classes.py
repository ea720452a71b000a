"""Finding the labels that exclude each other, because they are the probabilities of one classifier's classes.

A sample of the rows proposes groups, and a pass over all the rows checks them. The sample depends only on the rows'
numbers, so the answer does not depend on the layout, the order of the labels or the backend.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from ufpm.core.rows import Rows
from ufpm.mining.class_candidates import MOST_ROUNDING_ERROR, propose_groups
from ufpm.mining.data import Data
from ufpm.stages.classes import MOST_COUNTEREXAMPLES, CheckSums, PickRows
from ufpm.stages.source import Reader

LEAST_ROWS = 20  # in fewer, a sum could be constant by chance
MOST_SAMPLED_ROWS = 512
MOST_SAMPLED_CELLS = 2**19  # so that wide data is sampled in little time too
MOST_ROUNDS = 4


def find_classes(data: Data) -> list[np.ndarray]:
    """Each group of labels whose probabilities vary, and add up to 1 in every row that is not empty."""
    if not may_have_classes(data):
        return []
    every_label = np.arange(len(data.census.labels), dtype=np.int32)
    reader = replace(data, decimals=None).reader(every_label)
    sample = _sample(data, reader)
    if sample.n_rows < LEAST_ROWS:
        return []

    confirmed: list[np.ndarray] = []
    for _ in range(MOST_ROUNDS):
        groups = propose_groups(sample)
        if not groups:
            return []
        checks = _run(data, CheckSums(reader, groups))
        holds = np.all([check.holds for check in checks], axis=0)
        confirmed = [group.items for group, is_true in zip(groups, holds, strict=True) if is_true]
        if holds.all():
            break
        # A group may lack a class that is too rare for the sample. The rows in which it fails show that class.
        failures = Rows.concatenate([check.counterexamples for check in checks])
        sample = Rows.concatenate([sample, failures.between(0, min(failures.n_rows, MOST_COUNTEREXAMPLES))])
    return confirmed


def may_have_classes(data: Data) -> bool:
    """What the census can tell. Most data is ruled out here, and so needs no further pass."""
    census = data.census
    is_precise = census.precise and data.decimals is None  # rounding may have hidden the uncertainty
    has_faint_row = any(block.least_row_sum < 1 - MOST_ROUNDING_ERROR for block in census.blocks.values())
    return census.n_rows >= LEAST_ROWS and not is_precise and not has_faint_row


def _sample(data: Data, reader: Reader) -> Rows:
    census = data.census
    n_labels = max(int(np.count_nonzero(census.sums.sizes)), 1)
    n_wanted = np.clip(MOST_SAMPLED_CELLS // n_labels, 2 * LEAST_ROWS, MOST_SAMPLED_ROWS)
    drawn = np.random.default_rng(0).choice(census.n_rows, min(n_wanted, census.n_rows), replace=False)
    return Rows.concatenate(_run(data, PickRows(reader, census.first_rows, np.sort(drawn))))


def _run(data: Data, stage: PickRows | CheckSums) -> list[Any]:
    return [block.value for block in data.run_light(stage)]
