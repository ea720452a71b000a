"""The true supports of all the rows, from the truth of a sample: the regression estimator of survey sampling.

In the checked rows, whether each of a finding's itemsets is really there is regressed on the products of their scores.
The means of those products over all rows are the supports that were mined, so no pass over the data is needed.
"""

from typing import NamedTuple

import numpy as np

from ufpm.core.flist import ranks_by_position
from ufpm.core.rows import Rows
from ufpm.results.exclusion import is_impossible
from ufpm.results.sets import Sets
from ufpm.results.trust.checked import CheckedRows
from ufpm.results.trust.findings import LEFT, RIGHT, WHOLE, Findings
from ufpm.stages.match import count_nodes

FEWEST_CASES = 10  # with fewer true cases, slopes would be fitted to noise, so the scores are not used
ROWS_AT_ONCE = 2**11
_CELLS_AT_ONCE = 2**17  # so that they stay in the processor's cache
_COLLINEAR = 1e-9  # a direction in which the standardised products vary less than this is left out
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
    nodes, places = np.unique(findings.nodes, return_inverse=True)
    each_item = np.arange(len(findings.labels), dtype=np.int32)
    cases = count_nodes(findings.trie, nodes, [checked.truth], each_item)[places].reshape(findings.nodes.shape)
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


def _regressed(findings: Findings, checked: CheckedRows) -> Estimate:
    n_rows = checked.scores.n_rows
    n_roles = findings.nodes.shape[1]
    scores, truth = slice(0, n_roles), slice(n_roles, 2 * n_roles)
    sums, products = _moments(findings, checked)
    means = sums / n_rows
    scatter = products - sums[:, :, None] * means[:, None, :]

    inverse = _pseudo_inverse(scatter[:, scores, scores], products[:, scores, scores])
    slopes = inverse @ scatter[:, scores, truth]
    shift = findings.counts / findings.origin.total_weight - means[:, scores]
    regressed = means[:, truth] + np.einsum("fs,fst->ft", shift, slopes)

    plain = scatter[:, truth, truth]
    residual = plain - scatter[:, truth, scores] @ slopes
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


def _pseudo_inverse(scatter: np.ndarray, products: np.ndarray) -> np.ndarray:
    """It passes over products of scores that are constant, or that repeat others."""
    variances = np.einsum("fss->fs", scatter)
    varies = variances > _COLLINEAR * np.einsum("fss->fs", products)
    scales = np.where(varies, 1 / np.sqrt(np.where(varies, variances, 1)), 0)
    standardising = scales[:, :, None] * scales[:, None, :]
    return np.linalg.pinv(scatter * standardising, _COLLINEAR, hermitian=True) * standardising


def _moments(findings: Findings, checked: CheckedRows) -> tuple[np.ndarray, np.ndarray]:
    """For each finding: the sum over the checked rows of each variable, and of the product of each pair of them.

    The variables are the products of scores, by role, and then the truths, by role.
    """
    n_roles = findings.nodes.shape[1]
    sums = np.zeros((len(findings), 2 * n_roles))
    products = np.zeros((len(findings), 2 * n_roles, 2 * n_roles))
    sides = [findings.sets(role) for role in ((LEFT, RIGHT) if findings.are_rules else (WHOLE,))]
    # Only the items of these findings are laid out in full.
    used = np.unique(np.concatenate([side.items for side in sides]))
    places = ranks_by_position(used, len(findings.labels))
    sides = [side._replace(items=places[side.items]) for side in sides]
    for start in range(0, checked.scores.n_rows, ROWS_AT_ONCE):
        stop = min(start + ROWS_AT_ONCE, checked.scores.n_rows)
        by_item = np.zeros((len(used), 2, stop - start))
        for kind, rows in enumerate(checked):
            _fill(by_item[:, kind], rows.between(start, stop), places)
        batch_size = max(_CELLS_AT_ONCE // (2 * n_roles * (stop - start)), 1)
        for first in range(0, len(findings), batch_size):
            batch = slice(first, min(first + batch_size, len(findings)))
            variables = _variables(by_item, sides, batch)
            sums[batch] += variables.sum(axis=2)
            products[batch] += variables @ variables.transpose(0, 2, 1)

    # An itemset with two exclusive labels was mined with a support of 0, whatever their scores multiply to.
    counts_for = np.ones_like(sums)
    counts_for[:, :n_roles] = ~is_impossible(findings.trie, findings.labels, findings.origin)[findings.nodes]
    return sums * counts_for, products * counts_for[:, :, None] * counts_for[:, None, :]


def _fill(by_item: np.ndarray, rows: Rows, places: np.ndarray) -> None:
    rows = rows.filter(places[rows.items] >= 0)
    entry_rows = np.repeat(np.arange(rows.n_rows), np.diff(rows.indptr))
    by_item[places[rows.items], entry_rows] = 1 if rows.probabilities is None else rows.probabilities


def _variables(by_item: np.ndarray, sides: list[Sets], batch: slice) -> np.ndarray:
    """An array by finding, variable and row."""
    by_role = [_product(by_item, side, batch) for side in sides]
    if len(by_role) > 1:
        by_role.insert(WHOLE, by_role[0] * by_role[1])
    return np.stack(by_role, axis=2).reshape(len(by_role[0]), -1, by_item.shape[2])


def _product(by_item: np.ndarray, sets: Sets, batch: slice) -> np.ndarray:
    """For each of some sets, the product of its items' values."""
    starts = sets.indptr[:-1][batch]
    lengths = sets.indptr[1:][batch] - starts
    product = by_item[sets.items[starts]]
    for place in range(1, lengths.max()):
        longer = np.flatnonzero(lengths > place)
        product[longer] *= by_item[sets.items[starts[longer] + place]]
    return product
