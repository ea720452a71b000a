"""A logistic model with a ridge penalty, and the choice of its features."""

from typing import NamedTuple

import numpy as np
from scipy import special
from sklearn.linear_model import LogisticRegression

from ufpm.targets.candidates import without_rounding

RIDGE = 1.0  # half of it, times the sum of the squared coefficients, is added to the loss
MOST_EXCHANGES = 50


class LogisticModel(NamedTuple):
    """With two classes there is one score, that of the second. With more, each class has one."""

    coefficients: np.ndarray
    """Features by scores."""
    intercepts: np.ndarray

    def scores(self, features: np.ndarray) -> np.ndarray:
        return features @ self.coefficients + self.intercepts

    def residuals(self, scores: np.ndarray, classes: np.ndarray) -> np.ndarray:
        """For each score: whether a row is of its class, less the probability of that."""
        scored_classes = [1] if scores.shape[1] == 1 else np.arange(scores.shape[1])
        return (classes[:, np.newaxis] == scored_classes) - probabilities(scores)


def probabilities(scores: np.ndarray) -> np.ndarray:
    """Of the class of each score."""
    return special.expit(scores) if scores.shape[1] == 1 else special.softmax(scores, axis=1)


def fit_logistic(features: np.ndarray, classes: np.ndarray, weights: np.ndarray) -> LogisticModel:
    if features.shape[1]:
        # Its own ridge is 1, under a parameter whose name depends on scikit-learn's version. So the loss is scaled.
        regression = LogisticRegression(solver="newton-cholesky", tol=1e-6).fit(features, classes, weights / RIDGE)
        return LogisticModel(regression.coef_.T, regression.intercept_)
    logs = np.log(np.bincount(classes, weights))
    intercepts = np.diff(logs) if len(logs) == 2 else logs - logs.mean()
    return LogisticModel(np.empty((0, len(intercepts))), intercepts)


def best_features(
    features: np.ndarray,
    scores: np.ndarray,
    residuals: np.ndarray,
    weights: np.ndarray,
    prices: np.ndarray,
    n_present: int,
    n_wanted: int,
) -> list[int]:
    """Up to `n_wanted` features that are each worth their price, starting from the first `n_present`.

    Near the present `scores` the deviance is a quadratic, on which features are added and exchanged without refitting.
    """
    deviance = _Quadratic(features, scores, residuals, weights)
    chosen = list(range(n_present))
    for _ in range(n_wanted + MOST_EXCHANGES):
        profits = without_rounding(deviance.gains(chosen) - prices)
        profits[chosen] = -np.inf
        if profits.max(initial=0) <= 0:
            break
        chosen.append(int(np.argmax(profits)))
        own_profits = without_rounding(deviance.losses(chosen) - prices[chosen])
        weakest = len(chosen) - 1 - int(np.argmin(own_profits[::-1]))  # of equally weak ones, the newest
        if len(chosen) > n_wanted or own_profits[weakest] < 0:
            chosen.pop(weakest)
            if weakest == len(chosen):
                break
    return chosen


class _Quadratic:
    """The weighted least squares of one Newton step, for each score by itself. The last column is the intercept."""

    def __init__(self, features: np.ndarray, scores: np.ndarray, residuals: np.ndarray, weights: np.ndarray) -> None:
        columns = np.column_stack([features, np.ones(len(features))])
        chances = probabilities(scores)
        curvatures = weights[:, np.newaxis] * chances * (1 - chances)
        penalty = np.diag([*[RIDGE] * features.shape[1], 1e-9])
        scaled_columns = (columns * np.sqrt(own)[:, np.newaxis] for own in curvatures.T)
        self._grams = np.array([scaled.T @ scaled + penalty for scaled in scaled_columns])
        self._moments = (curvatures * scores + weights[:, np.newaxis] * residuals).T @ columns

    def gains(self, chosen: list[int]) -> np.ndarray:
        """How far each feature would lower the deviance if it joined the chosen ones."""
        used = [*chosen, -1]
        crossed = self._grams[:, used]
        projections = np.linalg.solve(crossed[:, :, used], crossed)
        new_moments = self._moments - np.einsum("suf,su->sf", projections, self._moments[:, used])
        new_variances = self._grams.diagonal(axis1=1, axis2=2) - np.einsum("suf,suf->sf", projections, crossed)
        return (np.square(new_moments) / np.maximum(new_variances, RIDGE)).sum(axis=0)[:-1]

    def losses(self, chosen: list[int]) -> np.ndarray:
        """How far the deviance would rise without each of the chosen features."""
        used = [*chosen, -1]
        inverses = np.linalg.inv(self._grams[:, used][:, :, used])
        coefficients = np.einsum("suv,sv->su", inverses, self._moments[:, used])
        return (np.square(coefficients) / inverses.diagonal(axis1=1, axis2=2)).sum(axis=0)[:-1]
