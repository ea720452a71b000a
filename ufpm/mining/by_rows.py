"""Partition by rows: summarise each portion where it lies, merge the summaries, and recount what is in doubt.

Counts add up over rows. So an itemset that reaches the threshold in the whole reaches its share of it in some portion.
"""

import math
from dataclasses import replace

import numpy as np

from ufpm.core.goal import ANY_COUNT, Found, Goal
from ufpm.core.limits import TOLERANCE, reaches
from ufpm.core.rows import offsets
from ufpm.core.trie import Trie
from ufpm.mining.counting import count
from ufpm.mining.data import Data
from ufpm.mining.group import item_loads
from ufpm.mining.packing import fits_one_bitmap, suits_bitmaps
from ufpm.mining.ranking import FList
from ufpm.mining.row_plan import MAX_PORTION_ENTRIES, RowPlan, is_large_enough, plan_rows
from ufpm.mining.selection import choose
from ufpm.mining.session import Dataset, Session
from ufpm.progress.events import Learned, PlanChanged, StageStarted, WorkPlanned
from ufpm.stages.deal import Deal, Mix
from ufpm.stages.match import Recount
from ufpm.stages.merge import Merge, MergedPart
from ufpm.stages.source import Order, Reader
from ufpm.stages.summarise import MineOneBlock, Summarise, Summariser

PARTS_PER_THREAD = 4  # the loads of parts are only a guess, and small parts take little memory
NEAR_TIES = 100 * TOLERANCE  # a count that is this little below the k-th may still be tied with it


def grow_by_rows(data: Data, flist: FList, goal: Goal, requested: bool) -> Found | None:
    """The itemsets to choose the result from. None if partition by items would be cheaper, or has to take over."""
    session = data.session
    if not is_large_enough(data, flist, requested):
        return None
    if not requested and not session.engine.remote and fits_one_bitmap(data, flist):
        return None
    if goal.top_k and goal.kind == "all":
        goal = replace(goal, threshold=max(goal.threshold, _bound_on_kth_count(data, flist, goal)))
    has_threshold = goal.threshold > ANY_COUNT * data.n_samples
    plan = plan_rows(data, flist, goal, requested) if has_threshold else None
    if plan is None:
        return None

    session.emit(Learned({"partition": "rows"}))
    blocks = data.blocks
    reader = data.reader(flist.ranks)
    if plan.deals:
        blocks, reader = _dealt(data, flist)
    parts = _summarise_and_merge(data, flist, goal, plan, blocks, reader)
    if parts is None:
        session.emit(PlanChanged("The blocks find far more alone than together, so partition by items takes over."))
        return None
    trie = Trie.concatenate([part.trie for part in parts])
    _add_unreported(session, blocks, reader, trie, _unreported_by_block(parts))
    session.emit(StageStarted("aggregate"))
    return frequent_part(trie, goal)


def frequent_part(trie: Trie, goal: Goal) -> Found:
    """The nodes that reach the goal's threshold, of which those that it admits are chosen."""
    frequent = trie.subtrie(reaches(trie.counts, goal.threshold)).trie
    return Found(frequent, goal.admits(frequent))


def _bound_on_kth_count(data: Data, flist: FList, goal: Goal) -> float:
    """The k-th highest count is at least the lowest among any k itemsets, such as the best of the largest block."""
    session = data.session
    order, block = max(data.census.blocks.items(), key=lambda pair: pair[1].total_weight)
    share = block.total_weight / data.census.total_weight
    own_goal = replace(goal, threshold=goal.threshold * share).searchable(data.precise)
    stage = MineOneBlock(
        data.reader(flist.ranks), flist.n_items, own_goal, data.precise, order, suits_bitmaps(data, flist)
    )
    [mined] = session.collect(session.run(data.blocks, stage))
    if mined.value is None:
        return 0
    best = choose(mined.value, own_goal)
    if np.count_nonzero(best.mask()) < (goal.top_k or 0):
        return 0
    return float(count(data, flist.ranks, best.trie, best.mask()).min()) * (1 - NEAR_TIES)


def _dealt(data: Data, flist: FList) -> tuple[Dataset, Reader]:
    session = data.session
    n_parts = max(session.n_slots, math.ceil(flist.sizes.sum() / MAX_PORTION_ENTRIES))
    mixed = session.run(data.blocks, Deal(data.reader(flist.ranks), n_parts), Mix(), n_parts)
    return session.keep(mixed, receive=lambda block: None), Reader(np.arange(flist.n_items, dtype=np.int32))


def _summarise_and_merge(
    data: Data, flist: FList, goal: Goal, plan: RowPlan, blocks: Dataset, reader: Reader
) -> list[MergedPart] | None:
    session = data.session
    first_items = _starts_of_parts(data, flist)
    summariser = Summariser(
        n_items=flist.n_items,
        goal=replace(goal.candidates(), min_len=1),  # a merge needs the count of each node on the way
        precise=data.precise,
        room=goal.threshold * (1 - plan.slack),
        itemsets_per_entry=plan.itemsets_per_entry,
        least_max_itemsets=plan.least_max_itemsets,
    )
    summarise = Summarise(
        reader=reader,
        as_bits=suits_bitmaps(data, flist),
        summariser=summariser,
        threshold_per_weight=goal.threshold * plan.slack / data.census.total_weight,
        portion_entries=plan.portion_entries,
        retries_trial=plan.retries_trial,
        first_items=first_items,
        emit=session.emit_from_stages,
    )
    session.emit(WorkPlanned(len(data.census.blocks)))
    merged = session.collect(session.run(blocks, summarise, Merge(goal.threshold), len(first_items)))
    parts = [block.value for block in merged]
    return None if any(part is None for part in parts) else parts


def _starts_of_parts(data: Data, flist: FList) -> np.ndarray:
    """Ranks that cut the first items into runs of about equal load. Runs keep the result in order."""
    engine = data.session.engine
    n_parts = engine.n_workers if engine.remote else PARTS_PER_THREAD * engine.pool.n_threads
    load_so_far = np.cumsum(item_loads(flist.sizes, data.census.n_rows))
    return np.unique(np.searchsorted(load_so_far, np.arange(n_parts) * load_so_far[-1] / n_parts))


def _unreported_by_block(parts: list[MergedPart]) -> dict[Order, np.ndarray]:
    """The nodes that each block did not report, numbered as in all the parts' tries end to end."""
    pieces: dict[Order, list[np.ndarray]] = {}
    for part, first_node in zip(parts, offsets([len(part.trie) for part in parts]), strict=False):
        for order, nodes in part.unreported.items():
            pieces.setdefault(order, []).append(first_node + nodes)
    return {order: np.concatenate(nodes) for order, nodes in pieces.items()}


def _add_unreported(
    session: Session, blocks: Dataset, reader: Reader, trie: Trie, unreported: dict[Order, np.ndarray]
) -> None:
    """Make the trie's counts exact, by counting in each block what it did not report."""
    if not unreported:
        return
    in_doubt = np.zeros(len(trie), bool)
    for nodes in unreported.values():
        in_doubt[nodes] = True
    sent = trie.subtrie(in_doubt)
    place_in_sent = sent.numbers
    stage = Recount(reader, sent.trie, {order: place_in_sent[nodes] for order, nodes in unreported.items()})
    for block in session.collect(session.run(blocks, stage)):
        trie.counts[unreported[block.order]] += block.value
