"""Whether partition by rows will pay, and with what portions and thresholds. The census alone decides.

A portion's count of an itemset strays from its share of the whole count by about the root of that share, measured in
*terms*: what one row typically adds. The fewer terms a share has, the lower the portion must set its threshold to
report what is frequent in the whole, and the more it then finds by chance.
"""

import math
from typing import NamedTuple

import numpy as np

from ufpm.core.goal import Goal
from ufpm.mining.data import Data
from ufpm.mining.ranking import FList
from ufpm.mining.shipped import can_be_shipped
from ufpm.stages.source import MAX_BLOCK_ENTRIES

# A portion's threshold is its share of the whole one times the *slack*. It *explodes* if it finds too many itemsets.
DEVIATIONS_OF_SLACK = 2.2  # the slack lies so many standard deviations below 1, so that few counts go unreported
LEAST_SLACK = 0.6  # below this, the itemsets found by chance cost more than the recounts that they save
MOST_SLACK = 0.95  # so that a portion that explodes can still raise its threshold

GOOD_TERMS = 48  # in one process, blocks are joined until a portion's threshold is so many terms
FEWEST_GOOD_PORTIONS = 8  # the first portions are a trial, and with fewer a failed one wastes too much
MAX_PORTION_ENTRIES = 2**23
LARGE_ENTRIES = 2**26  # with more, the trees of partition by items would take gigabytes
MOST_UNLIKENESS = 0.02  # of `Census.unlikeness`: blocks whose item counts are a seventh off need many recounts
WORKERS_WORTH_DEALING = 3  # partition by items copies the data up to once for each worker, and dealing once in all

SURE_TO_EXPLODE = 4  # times what a portion may find: items that exclude each other make fewer itemsets than estimated
ITEMS_FOR_ESTIMATE = 100
STEPS_FOR_ESTIMATE = 200


class _Demands(NamedTuple):
    """The data that partition by rows is tried on, and what a portion may find. Costlier alternatives ask less."""

    least_entries: int
    least_terms: float
    itemsets_per_entry: float
    least_max_itemsets: int
    items_are_cheap: bool = False
    """If partition by items is cheap, rows gain little. So they are tried only where they are likely to work."""


# In one process, items cost only their trees. On a cluster they cost a shuffle of several times the data.
_IN_ONE_PROCESS = _Demands(
    least_entries=2**22, least_terms=24, itemsets_per_entry=1 / 4, least_max_itemsets=2**16, items_are_cheap=True
)
_AT_A_HIGH_PRICE = _Demands(least_entries=2**21, least_terms=6, itemsets_per_entry=1, least_max_itemsets=2**16)
_ON_REQUEST = _Demands(least_entries=0, least_terms=0, itemsets_per_entry=1, least_max_itemsets=2**20)
# A stream's summaries serve many updates. `least_entries` is for one batch: with smaller ones, mining the whole window
# again takes less time than merging their summaries.
BETWEEN_UPDATES = _Demands(least_entries=2**12, least_terms=6, itemsets_per_entry=1, least_max_itemsets=2**14)


class RowPlan(NamedTuple):
    slack: float
    """The portions' thresholds add up to this share of the whole."""
    portion_entries: float
    itemsets_per_entry: float
    """A portion that finds more has exploded, unless it is within `least_max_itemsets`."""
    least_max_itemsets: int
    deals: bool
    """Whether the rows are first dealt out afresh."""
    retries_trial: bool
    """Whether one of the first portions may raise its threshold if it explodes, as the later ones may."""


def is_large_enough(data: Data, flist: FList, requested: bool) -> bool:
    return _count_entries(data, flist) >= _demands(data, flist, requested).least_entries


def plan_rows(data: Data, flist: FList, goal: Goal, requested: bool) -> RowPlan | None:
    """None if partition by items is likely to be cheaper, and rows were not `requested`."""
    engine = data.session.engine
    demands = _demands(data, flist, requested)
    n_entries = _count_entries(data, flist)
    n_terms = goal.threshold / typical_term(data, data.census.total_weight / data.census.n_rows)
    n_portions = _count_portions(data, n_entries, n_terms)
    if n_terms / n_portions < demands.least_terms:
        return None
    if demands.items_are_cheap and n_terms < FEWEST_GOOD_PORTIONS * GOOD_TERMS:
        return None
    portion_entries = data.census.n_entries / n_portions
    most_itemsets = max(portion_entries * demands.itemsets_per_entry, demands.least_max_itemsets)
    may_skip_trial = demands.items_are_cheap or (not requested and can_be_shipped(data, flist))
    if may_skip_trial and _count_independent_itemsets(data, flist, goal) > SURE_TO_EXPLODE * most_itemsets:
        return None

    is_sorted = data.census.unlikeness() > MOST_UNLIKENESS
    # A sample depends on its row's number, so sampled rows must stay where they are.
    deals = is_sorted and engine.remote and engine.n_workers >= WORKERS_WORTH_DEALING and data.sampler is None
    if is_sorted and not (deals or requested or n_entries > LARGE_ENTRIES):
        return None
    slack = slack_for(n_terms / n_portions)
    return RowPlan(
        slack,
        portion_entries,
        demands.itemsets_per_entry,
        demands.least_max_itemsets,
        deals,
        retries_trial=not demands.items_are_cheap,
    )


def typical_term(data: Data, row_weight: float) -> float:
    """What such a row adds to the count of a pair that it holds. A sampled row adds the noise of its draws, too."""
    of_pair = data.census.typical_probability**2
    if data.sampler is None:
        return row_weight * of_pair
    return row_weight * (of_pair * data.n_samples + 1)


def slack_for(n_terms: float) -> float:
    """The slack of a portion whose share of the threshold is so many terms."""
    return float(np.clip(1 - DEVIATIONS_OF_SLACK / math.sqrt(n_terms), LEAST_SLACK, MOST_SLACK))


def _count_independent_itemsets(data: Data, flist: FList, goal: Goal) -> float:
    """About how many itemsets would be frequent if the commonest items were independent. Real data mostly has more.

    An itemset's support is then the product of its items'. On a logarithmic scale, cut into steps from a support of 1
    down to the threshold, each item uses up some steps. An itemset is frequent if its items need no more than all.
    """
    total_weight = data.census.total_weight
    least_support = goal.threshold / data.n_samples / total_weight
    if least_support >= 1:
        return 0
    supports = np.sort(flist.counts / total_weight)[-ITEMS_FOR_ESTIMATE:]
    supports = supports[supports > least_support].clip(max=1)
    item_steps = np.ceil(STEPS_FOR_ESTIMATE * np.log(supports) / math.log(least_support)).astype(int)
    longest = min(goal.max_len or len(supports), len(supports))
    n_by_length_and_steps = np.zeros((longest + 1, STEPS_FOR_ESTIMATE + 1))
    n_by_length_and_steps[0, 0] = 1
    for steps in item_steps.tolist():  # the item extends each itemset so far that has enough steps left
        n_by_length_and_steps[1:, steps:] += n_by_length_and_steps[:-1, : STEPS_FOR_ESTIMATE + 1 - steps]
    return float(n_by_length_and_steps[1:].sum())


def _demands(data: Data, flist: FList, requested: bool) -> _Demands:
    if requested:
        return _ON_REQUEST
    if data.session.engine.remote or _count_entries(data, flist) > LARGE_ENTRIES:
        return _AT_A_HIGH_PRICE
    return _IN_ONE_PROCESS


def _count_entries(data: Data, flist: FList) -> float:
    return float(data.tree_sizes(flist.counts, flist.sizes).sum())


def _count_portions(data: Data, n_entries: float, n_terms: float) -> float:
    n_slots = data.session.n_slots
    most = min(len(data.census.blocks), max(n_slots, data.census.n_entries / MAX_BLOCK_ENTRIES))
    if data.session.engine.remote:  # a worker can join only the blocks that it holds itself
        return most
    fewest = max(n_slots, n_entries / MAX_PORTION_ENTRIES)
    return min(max(n_terms / GOOD_TERMS, fewest), most)
