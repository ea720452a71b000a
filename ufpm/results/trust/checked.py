"""The checked rows of an audit: their scores beside their truth, and the refusal of any that would mislead."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from ufpm.core.labels import LabelIndex, find_ids
from ufpm.core.rows import Rows
from ufpm.io import as_transactions
from ufpm.io.transactions import Transactions
from ufpm.mining.strata import has_index, ids_of
from ufpm.results.matching import ranks_in
from ufpm.results.tries import item_counts
from ufpm.results.trust.findings import Findings
from ufpm.results.wording import number

_LABELS_SHOWN = 5
_SURELY_SEEN = 10  # where the scores expect a label in so many rows, it is absent by chance once in 20,000 times
_FALSE_ALARM = 1e-9  # the probability of refusing a sample that was drawn at random


class CheckedRows(NamedTuple):
    """The same transactions twice, in one order. Items are positions in the findings' labels."""

    scores: Rows
    truth: Rows
    n_items: int


def checked_rows(findings: Findings, X: Any, truth: Any) -> CheckedRows:
    origin = findings.origin
    scored = as_transactions(X)
    true = as_transactions(truth)
    if len(scored) != len(true):
        raise ValueError(
            f"X has {len(scored):,} transactions and truth has {len(true):,}. Give as X only those that were checked, "
            "and in truth one for each, even if it held nothing."
        )
    if not 0 < len(scored) <= origin.n_transactions:
        raise ValueError(
            f"X has {len(scored):,} transactions, but must be a sample of the {origin.n_transactions:,} mined."
        )
    if scored.weights is not None or true.weights is not None:
        raise ValueError("The checked transactions have weights, but an audit counts each once. Leave them out.")
    _check_precise(true)

    is_used = np.zeros(len(findings.labels), bool)
    is_used[findings.trie.items[findings.trie.with_ancestors(findings.trie.mask_of(findings.nodes))]] = True
    known = LabelIndex(findings.labels)
    # The last cell is for unknown labels, -1.
    used_items = np.append(np.where(is_used, np.arange(len(is_used), dtype=np.int32), -1), np.int32(-1))
    score_items = used_items[ranks_in(known, scored, origin.from_text)]
    true_items = used_items[ranks_in(known, true, origin.from_text)]
    true_positions = _matching_rows(X, scored, truth, true)
    rows = CheckedRows(
        scored.rows.rounded(origin.parameters.get("decimals")).renumbered(score_items),
        true.rows.renumbered(true_items).take(true_positions),
        len(is_used),
    )
    expected = np.bincount(rows.scores.items, rows.scores.probabilities, len(is_used))
    # A table has a column for each label that was checked. Baskets name only what they hold, so may lack a rare one.
    must_be_named = is_used if true.n_columns is not None else expected >= _SURELY_SEEN
    _check_named(findings.labels[must_be_named & ~np.isin(np.arange(len(is_used)), true_items)].tolist())
    _check_random(findings, expected, is_used, len(scored))
    return rows


def _check_precise(truth: Transactions) -> None:
    if truth.probabilities is None or np.all(truth.probabilities == 1):
        return
    entry = np.argmin(truth.probabilities)
    label = truth.labels.tolist()[truth.items[entry]]
    raise ValueError(
        f"truth gives {label!r} a probability of {truth.probabilities[entry]:.4g}, but must say what each transaction "
        "really held, as 0 and 1 or as labels. The probabilities go in X."
    )


def _matching_rows(X: Any, scored: Transactions, truth: Any, true: Transactions) -> np.ndarray:
    """For each row of X, its position in the truth."""
    ids = ids_of(X, scored)
    true_ids = ids_of(truth, true)
    _check_distinct("X", ids)
    _check_distinct("truth", true_ids)
    if ids is None or true_ids is None or ids.tolist() == true_ids.tolist():
        return np.arange(len(true))
    _check_not_row_numbers("X", X, ids, other="truth")
    _check_not_row_numbers("truth", truth, true_ids, other="X")
    positions = find_ids(ids, true_ids)
    if positions.min() < 0:
        raise ValueError(
            f"X and truth are matched by their ids, but truth lacks the id {ids.tolist()[positions.argmin()]!r}. Give "
            "both the same ids."
        )
    return positions


def _check_not_row_numbers(name: str, table: Any, ids: np.ndarray, other: str) -> None:
    """A default pandas index may hold ids, or may have replaced them. Either guess could pair the wrong rows."""
    has_unnamed_index = has_index(table) and table.index.name is None
    if has_unnamed_index and ids.tolist() == list(range(len(ids))):
        raise ValueError(
            f"X and truth are matched by their ids, but the index of {name} may only number its rows, and {other} has "
            f"other ids or another order. If the rows are in the same order, give {name} the index of {other}. If not, "
            f'give {name} a named index of the ids; where they are its index already, pass {name}.rename_axis("id").'
        )


def _check_distinct(name: str, ids: np.ndarray | None) -> None:
    """A transaction that two people checked is not twice the evidence."""
    if ids is None:
        return
    [(commonest, n_times)] = Counter(ids.tolist()).most_common(1)
    if n_times > 1:
        raise ValueError(
            f"{name} has the id {commonest!r} {n_times} times, but an audit must count each transaction once. Keep one "
            "row for each, or give different transactions different ids."
        )


def _check_named(unnamed: list[Any]) -> None:
    if not unnamed:
        return
    more = " and others" if len(unnamed) > _LABELS_SHOWN else ""
    raise ValueError(
        f"truth says nothing of the labels {unnamed[:_LABELS_SHOWN]}{more}. Give it as a table with a column for each, "
        "of zeros if the label was never true, or audit only the rows that are without them."
    )


def _check_random(findings: Findings, sums: np.ndarray, is_used: np.ndarray, n_rows: int) -> None:
    """Refuse a sample in which an item's mean score is too far from its support, by Chernoff's bound."""
    from scipy import special

    supports = item_counts(findings.trie, len(sums)) / findings.origin.total_weight
    supports = supports.clip(_FALSE_ALARM, 1 - _FALSE_ALARM)
    means = (sums / n_rows).clip(0, 1)
    divergence = special.rel_entr(means, supports) + special.rel_entr(1 - means, 1 - supports)
    surprise = np.where(is_used, np.nan_to_num(n_rows * divergence), 0)
    n_chances = 2 * max(int(is_used.sum()), 1)  # each item's mean could be too high or too low
    if surprise.max(initial=0) > np.log(n_chances / _FALSE_ALARM):
        item = np.argmax(surprise)
        raise ValueError(
            f"X is not a random sample of the mined transactions: {findings.labels.tolist()[item]!r} has a support of "
            f"{number(means[item])} there, and of {number(supports[item])} in all. Draw the rows to check at random."
        )
