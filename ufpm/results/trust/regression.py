"""The true supports of all the rows, from the truth of a sample: the regression estimator of survey sampling.

In the checked rows, whether each of a finding's itemsets is really there is regressed on the products of their scores.
The means of those products over all rows are the supports that were mined, so no pass over the data is needed.
"""

from functools import reduce
from typing import NamedTuple

import numpy as np

from ufpm import _kernels
from ufpm.core.flist import ranks_by_position
from ufpm.core.rows import Rows
from ufpm.core.trie import Trie
from ufpm.results.exclusion import is_impossible
from ufpm.results.trust.checked import CheckedRows
from ufpm.results.trust.findings import LEFT, RIGHT, WHOLE, Findings
from ufpm.stages.match import count_nodes

FEWEST_CASES = 10  # with fewer true cases, slopes would be fitted to noise, so the scores are not used
ROWS_AT_ONCE = 2**11
_N_ROLES = 3
_N_VARIABLES = 2 * _N_ROLES + 1  # a product of scores for each role, a truth for each, and 1
_COLLINEAR = 1e-9  # a product of scores is left out if less than this share of its squares is its own
_MOST_LEVERAGE = 30  # beyond it, the checked rows lack the scores that a support mostly comes from
_ROUNDING = 1e-9


class Estimate(NamedTuple):
    """For each finding, by role. A scatter is a matrix of sums of products of deviations, over the checked rows."""

    supports: np.ndarray
    plain_scatter: np.ndarray
    """Of the truth about its mean. It gives the error of an estimate that does not use the scores."""
    scatter: np.ndarray
    """The same for this estimate, had its slopes been known."""
    leverage: np.ndarray
    """The errors of the slopes add as much to the scatter as the errors of so many rows. It is typically about 3."""


def estimate(findings: Findings, checked: CheckedRows) -> Estimate:
    """Where the scores cannot help, it is the supports in the checked rows, and the two scatters are both 0."""
    nodes, places = _distinct(findings.trie, findings.nodes)
    each_item = np.arange(len(findings.labels), dtype=np.int32)
    cases = count_nodes(findings.trie, nodes, [checked.truth], each_item)[places]
    cases = np.asfortranarray(cases)  # NumPy is slow to work along many rows of only three
    n_findings, n_roles = findings.nodes.shape
    plain_scatter = np.zeros((n_findings, n_roles, n_roles))
    result = Estimate(cases / checked.truth.n_rows, plain_scatter, plain_scatter.copy(), np.zeros(n_findings))

    rows = np.flatnonzero(cases[:, WHOLE] >= FEWEST_CASES)
    regressed = _regressed(findings.take(rows), checked)
    is_sound = (regressed.leverage <= _MOST_LEVERAGE) & _is_possible(regressed.supports)
    for field, values in zip(result, regressed, strict=True):
        field[rows[is_sound]] = values[is_sound]
    # Rounding may have taken a support just past 1, or that of both sides just past that of one.
    result.supports.clip(max=1, out=result.supports)
    result.supports[:, WHOLE] = result.supports.min(axis=1)
    return result


def _distinct(trie: Trie, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct nodes in rising order, and the position of each node among them."""
    distinct = np.flatnonzero(trie.mask_of(nodes))
    return distinct, ranks_by_position(distinct, len(trie))[nodes]


def _regressed(findings: Findings, checked: CheckedRows) -> Estimate:
    n_rows = checked.scores.n_rows
    n_roles = findings.nodes.shape[1]
    scores, truth = slice(0, n_roles), slice(n_roles, 2 * n_roles)
    # With the findings side by side in memory, each step is one quick loop over them all.
    sums, products = map(np.asfortranarray, _moments(findings, checked))
    means = sums / n_rows
    scatter = products - np.einsum("fs,ft->fst", sums, means)

    inverse = _generalised_inverse(scatter[:, scores, scores], products[:, scores, scores])
    slopes = np.einsum("fst,ftu->fsu", inverse, scatter[:, scores, truth])
    shift = findings.counts / findings.origin.total_weight - means[:, scores]
    regressed = means[:, truth] + np.einsum("fs,fst->ft", shift, slopes)

    plain = scatter[:, truth, truth]
    residual = plain - np.einsum("fst,ftu->fsu", scatter[:, truth, scores], slopes)
    # The truth of all the rows would itself differ by chance from that of their population.
    share_checked = n_rows / findings.origin.n_transactions
    error = (1 - share_checked) * residual + share_checked * plain
    leverage = n_rows**2 * np.einsum("fs,fst,ft->f", shift, inverse, shift)
    return Estimate(regressed, plain, error, leverage)


def _is_possible(supports: np.ndarray) -> np.ndarray:
    """Whether any data could have these supports. A regression knows no such limits."""
    both = supports[:, WHOLE]
    is_fraction = (both > 0) & (supports.max(axis=1) <= 1 + _ROUNDING)
    if supports.shape[1] == 1:
        return is_fraction
    either = supports[:, LEFT] + supports[:, RIGHT] - both
    return is_fraction & (both <= supports.min(axis=1) + _ROUNDING) & (either <= 1 + _ROUNDING)


def _generalised_inverse(scatter: np.ndarray, products: np.ndarray) -> np.ndarray:
    """By Gram and Schmidt's method. It passes over products of scores that are constant, or that repeat others."""
    inverse = np.zeros_like(scatter)
    for role in range(scatter.shape[1]):
        # The part of this role's product that the earlier ones do not predict.
        new_part = -np.einsum("fst,ft->fs", inverse, scatter[:, role])
        new_part[:, role] = 1
        variance = np.einsum("fs,fs->f", new_part, scatter[:, role])
        varies = variance > _COLLINEAR * products[:, role, role]
        inverse += np.einsum("fs,ft->fst", new_part, new_part / np.where(varies, variance, np.inf)[:, None])
    return inverse


def _moments(findings: Findings, checked: CheckedRows) -> tuple[np.ndarray, np.ndarray]:
    """For each finding: the sum over the checked rows of each variable, and of the product of each pair of them.

    The variables are the products of scores, by role, and then the truths, by role.
    """
    if findings.are_rules:
        # This leaves out the rows that hold one side alone. They matter only to the sums of that side's own variables,
        # which many rules share.
        moments = _pair_moments(checked, findings.sets(LEFT).rows, findings.sets(RIGHT).rows)
        sides, places = _distinct(findings.trie, findings.nodes[:, LEFT:])
        of_sides = _itemset_moments(checked, findings.trie, sides)
        for role, side_places in zip((LEFT, RIGHT), places.T, strict=True):
            own = slice(role, -1, _N_ROLES)
            moments[:, own, own] = of_sides[side_places, :-1, :-1]
            moments[:, own, -1] = of_sides[side_places, :-1, -1]
    else:
        moments = _itemset_moments(checked, findings.trie, findings.nodes[:, WHOLE])

    # An itemset with two exclusive labels was mined with a support of 0, whatever their scores multiply to.
    rows, roles = np.nonzero(is_impossible(findings.trie, findings.labels, findings.origin)[findings.nodes])
    moments[rows, roles, :] = 0
    moments[rows, :, roles] = 0
    return moments[:, :-1, -1], moments[:, :-1, :-1]


def _itemset_moments(checked: CheckedRows, trie: Trie, nodes: np.ndarray) -> np.ndarray:
    """As `_pair_moments`, for three variables: an itemset's product of scores, its truth, and 1."""
    empty_sets = Rows(np.zeros(len(nodes) + 1, np.int64), np.zeros(0, np.int32), None)
    moments = _pair_moments(checked, Rows(*trie.members(nodes), None), empty_sets)
    return moments[:, WHOLE::_N_ROLES, WHOLE::_N_ROLES]


def _pair_moments(checked: CheckedRows, lefts: Rows, rights: Rows) -> np.ndarray:
    """For each pair of itemsets, the sums of products of a rule's variables and 1, over the rows that hold both."""
    # The kernel lays out a column for each item, so the items are numbered anew, and the rows go in runs.
    used = np.flatnonzero(np.bincount(np.concatenate([lefts.items, rights.items])))
    places = ranks_by_position(used, checked.n_items)
    scores, truth, lefts, rights = (rows.renumbered(places) for rows in (checked.scores, checked.truth, lefts, rights))

    def of_run(start: int) -> np.ndarray:
        stop = start + ROWS_AT_ONCE
        return _kernels.moments(scores.between(start, stop), truth.between(start, stop), len(used), lefts, rights)

    moments = reduce(np.add, map(of_run, range(0, scores.n_rows, ROWS_AT_ONCE)))
    return moments.reshape(-1, _N_VARIABLES, _N_VARIABLES)
