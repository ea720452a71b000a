"""Which labels add up to 1 in a sample of the rows, whatever order they come in."""

from collections.abc import Iterator

import numpy as np

from ufpm.core.rows import Rows
from ufpm.stages.classes import ClassGroup

SUM_TOLERANCE = 0.001 + 1e-9  # how far any group's sum may be from 1
MOST_ROUNDING_ERROR = 0.1 + 1e-9  # and how far, at most, where its probabilities were rounded
ROUNDINGS = (2, 3, 4)  # the decimal places allowed for; at one place, unrelated scores add up to about 1 by chance

# Classes move against each other, so the variance of their sum is a small share of the sum of their variances.
MOST_VARIANCE_LEFT = 0.1
MOST_UNEXPLAINED = 0.2  # the share of a class's variance that a regression on the other columns may leave
MOST_REGRESSORS = 256  # the cost of the regression grows with the cube of their number
REGRESSORS_PER_ROW = 0.75  # with as many columns as rows, any column could be explained
RIDGE = 1e-10  # makes the correlations invertible where a sum is exactly constant
MOST_CORRECTIONS = 32


def propose_groups(sample: Rows) -> list[ClassGroup]:
    """The groups of items that add up to 1 in each of these rows."""
    items, columns = np.unique(sample.items, return_inverse=True)
    table = np.zeros((sample.n_rows, len(items)))
    table[sample.entry_rows, columns] = 1 if sample.probabilities is None else sample.probabilities

    groups: dict[bytes, ClassGroup] = {}
    placed = np.zeros(len(items), bool)
    for guess in (*_by_regression(table), *_by_neighbourhood(table)):
        if placed[guess].all() or not _move_against_each_other(table[:, guess]):
            continue
        members = _corrected(table, guess)
        tolerance = _tolerance(table[:, members])
        if np.abs(table[:, members].sum(axis=1) - 1).max() <= tolerance and len(members) > 1:
            groups[members.tobytes()] = ClassGroup(items[members], tolerance)
            placed[members] = True
    return sorted(groups.values(), key=lambda group: group.items.tolist())


def _by_regression(table: np.ndarray) -> Iterator[np.ndarray]:
    """A class is 1 minus the others of its group. So in its regression on all columns they get -1, and the rest 0."""
    bundles = _bundles(table)
    if len(bundles) < 2:
        return
    regressors = np.column_stack([table[:, bundle].sum(axis=1) for bundle in bundles])
    means = regressors.mean(axis=0)
    centred = regressors - means
    spreads = np.maximum(np.linalg.norm(centred, axis=0), RIDGE)  # a bundle that is a whole group has none
    scaled = centred / spreads
    # Each row of the inverse of the correlations holds one column's regression on all the others.
    inverse = np.linalg.inv(scaled.T @ scaled + RIDGE * np.eye(len(bundles)))
    for explained in np.flatnonzero(inverse.diagonal() * MOST_UNEXPLAINED >= 1):
        likeliest_first = np.argsort(-inverse[explained] / spreads)
        n_taken = np.argmin(np.abs(np.cumsum(means[likeliest_first]) - 1)) + 1
        yield np.concatenate([bundles[regressor] for regressor in likeliest_first[:n_taken]])


def _bundles(table: np.ndarray) -> list[np.ndarray]:
    """Each column that varies, by itself. If they are too many, the faintest are taken together, as one large group."""
    varying = np.flatnonzero(np.ptp(table, axis=0))
    strongest_first = varying[np.argsort(-table.var(axis=0)[varying], kind="stable")]
    n_bundles = min(len(varying), MOST_REGRESSORS, int(REGRESSORS_PER_ROW * len(table)))
    return np.split(strongest_first, range(1, n_bundles))


def _by_neighbourhood(table: np.ndarray) -> Iterator[np.ndarray]:
    """Runs of neighbouring columns. They are all that can be tried among many large groups."""
    sums_before = np.cumsum(np.pad(table, ((0, 0), (1, 0))), axis=1)
    means_before = sums_before.mean(axis=0)
    variances_before = np.append(0, np.cumsum(table.var(axis=0)))
    starts = np.arange(table.shape[1])
    midpoints = (means_before[:-1] + means_before[1:]) / 2
    stops = np.searchsorted(midpoints, means_before[starts] + 1)  # where the run's mean comes nearest to 1

    run_sums = sums_before[:, stops] - sums_before[:, starts]
    is_steady = run_sums.var(axis=0) < MOST_VARIANCE_LEFT * (variances_before[stops] - variances_before[starts])
    for start in np.flatnonzero(is_steady):
        yield np.arange(start, stops[start])


def _move_against_each_other(columns: np.ndarray) -> bool:
    varies = np.ptp(columns, axis=0).any()
    return bool(varies and columns.sum(axis=1).var() < MOST_VARIANCE_LEFT * columns.var(axis=0).sum())


def _corrected(table: np.ndarray, guess: np.ndarray) -> np.ndarray:
    """A guess is often wrong about rare classes. Add or drop one column at a time, while the sums come nearer to 1."""
    is_member = np.zeros(table.shape[1], bool)
    is_member[guess] = True
    squares = np.square(table).sum(axis=0)
    for _ in range(MOST_CORRECTIONS):
        errors = table @ is_member - 1
        signs = np.where(is_member, -1, 1)
        changes_in_squared_error = 2 * signs * (errors @ table) + squares
        best = np.argmin(changes_in_squared_error)
        if changes_in_squared_error[best] >= 0:
            break
        is_member[best] = not is_member[best]
    return np.flatnonzero(is_member)


def _tolerance(columns: np.ndarray) -> float:
    """Each rounded probability may be off by half of its last place."""
    for decimals in ROUNDINGS:
        if np.allclose(columns, columns.round(decimals), rtol=0, atol=1e-7):
            worst_error = columns.shape[1] * 0.5 * 10**-decimals + 1e-9
            return float(np.clip(worst_error, SUM_TOLERANCE, MOST_ROUNDING_ERROR))
    return SUM_TOLERANCE
