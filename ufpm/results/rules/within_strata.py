"""Whether a rule's claims hold within strata, such as sizes of basket or months: Mantel and Haenszel's test."""

from dataclasses import replace

import numpy as np

from ufpm import _kernels
from ufpm.core.limits import TOLERANCE
from ufpm.core.trie import Trie
from ufpm.mining.counting import CELLS_PER_BATCH
from ufpm.mining.strata import Stratified
from ufpm.results.origin import Origin
from ufpm.results.recounting import MinedData
from ufpm.results.rules.induction import RuleGoal, induce
from ufpm.results.rules.rules import Rules
from ufpm.results.rules.significance import log_critical_value

CLAIMS_PER_PASS = 2**22
_CELLS_AT_ONCE = 2**15  # so that a test's intermediate arrays stay in the cache
_LEAST_P_VALUE = 1e-300  # below it, a float loses its digits


def induce_within(
    strata: Stratified, labels: np.ndarray, origin: Origin, trie: Trie, wholes: np.ndarray, goal: RuleGoal
) -> Rules:
    """As `induce`, keeping only the significant rules whose claims also pass within the strata."""
    assert goal.alpha is not None
    if len(strata.keys) > 1 and strata.weights.max() == 1:
        raise ValueError(
            "given puts each transaction in a group of its own, within which nothing can be tested. Make the groups "
            "larger, as with months in place of times."
        )
    data = MinedData(strata.data, trie, labels, origin)
    origin = replace(origin, rule_parameters=origin.rule_parameters | {"given": strata.description})
    # Which rules are the best is known only after the pass over the data, so all the significant ones are made.
    significant = induce(labels, origin, trie, wholes, replace(goal, by=None, top_k=None, diverse=False), data)
    rules = significant[_holds_within(significant, strata, data, goal.alpha)]
    return rules if goal.by is None else rules.top(goal.top_k or len(rules), goal.by, goal.diverse)


def _holds_within(rules: Rules, strata: Stratified, data: MinedData, alpha: float) -> np.ndarray:
    """A mask of the rules all of whose claims pass within the strata."""
    trie = rules.trie
    lengths = trie.lengths[rules._wholes()]
    log_levels = np.zeros(lengths.max(initial=0) + 1)
    for length in np.unique(lengths).tolist():
        log_levels[length] = log_critical_value(alpha, length, rules.origin)
    subsets = _kernels.Subsets(trie.parents, trie.items, trie.counts, 0)

    def test(rows: np.ndarray) -> np.ndarray:
        """In one pass over the data, unless the claims or the counts are too many to hold."""
        if len(rows) > 1 and np.exp2(lengths[rows]).sum() > CLAIMS_PER_PASS:
            return np.concatenate([test(half) for half in np.array_split(rows, 2)])
        starts, listed = subsets.claims(rules.nodes[rows].ravel())
        nodes, claims = np.unique(listed, return_inverse=True)
        if len(rows) > 1 and len(nodes) * len(strata.keys) > CELLS_PER_BATCH:
            return np.concatenate([test(half) for half in np.array_split(rows, 2)])
        # Every rule makes a claim about all rows, so the first node is the root, -1.
        counts = np.vstack([strata.weights, strata.count(data.ranks, trie, trie.mask_of(nodes[1:]))])
        distinct, positions = np.unique(claims.reshape(-1, 4), axis=0, return_inverse=True)
        log_p_values = _log_p_values(counts, distinct)[positions.ravel()]
        return np.maximum.reduceat(log_p_values, starts[:-1]) <= log_levels[lengths[rows]]

    return test(np.arange(len(rules))) if len(rules) else np.zeros(0, bool)


def _log_p_values(counts: np.ndarray, claims: np.ndarray) -> np.ndarray:
    """For claims that are each four rows of the counts by stratum."""
    p_values = np.empty(len(claims))
    batch_size = max(_CELLS_AT_ONCE // counts.shape[1], 1)
    for first in range(0, len(claims), batch_size):
        batch = slice(first, first + batch_size)
        p_values[batch] = upper_tail(*excess_and_variance(*counts[claims[batch].T]))
    return np.log(p_values.clip(min=_LEAST_P_VALUE))


def excess_and_variance(
    total: np.ndarray, left: np.ndarray, right: np.ndarray, both: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How many more rows hold both sides than independence within each stratum predicts, and the variance of that.

    The counts have a column for each stratum.
    """
    divisor = np.where(total > 0, total, 1)
    left_share = (left / divisor).clip(max=1)
    right_share = (right / divisor).clip(max=1)
    predicted = left * right_share
    # This is total / (total - 1), kept finite where an expected count is below 2.
    without_replacement = 1 + 1 / np.maximum(total - 1, 1)
    variance = predicted * (1 - left_share) * (1 - right_share) * without_replacement
    return both.sum(axis=1) * (1 - TOLERANCE) - predicted.sum(axis=1), variance.sum(axis=1)


def upper_tail(excess: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """The chance of such an excess, taken from the Poisson distribution of that variance.

    The usual normal distribution has far too thin a tail for rare items, at the tiny levels that a search needs. Within
    strata, the shared rows add up as independent trials do, and no such sum is more skewed than a Poisson count.
    """
    from scipy import special

    is_evidence = (excess > 0) & (variance > 0)
    return np.where(is_evidence, special.gammainc(variance + excess, variance), 1)
