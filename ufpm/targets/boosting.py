"""A logistic model of a few rules, by boosting on the search for subgroups.

Each round weighs the rows by how wrong the model still is about them, and looks for subgroups that are rich or poor
in each class under those weights. The best of these join the rules, or replace some, and the model is fitted again.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ufpm.io.transactions import Transactions
from ufpm.mining.session import Session
from ufpm.targets.candidates import CandidateFinder, padded, without_rounding
from ufpm.targets.cases import LocalCases
from ufpm.targets.conditions import Conditions
from ufpm.targets.findings import containment, exclusive_items
from ufpm.targets.logistic import LogisticModel, best_features, fit_logistic
from ufpm.targets.population import Population

N_ROUNDS = 5
MOST_ROWS_TO_CHOOSE_BY = 30_000  # the coefficients come from all the rows
MOST_ROWS_TO_SEARCH = 4000
MOST_CANDIDATES_PER_SEARCH = 10_000  # of one length
PROPOSALS_PER_LENGTH = 20
LEAST_SHARE_OF_BEST = 0.3  # of the best quality so far: weaker subgroups are not looked for
# What a rule must gain in deviance. It has more chances to fit noise for each further condition, and so pays for each.
PRICE_OF_RULE = 1
PRICE_OF_CONDITION = 2  # times the logarithm of the number of conditions
_SIZE_EXPONENT = 0.5  # with which the square of a subgroup's quality is about what it would gain as a rule
_LEAST_GAIN = 1e-9  # in quality; a smaller one is rounding


class RuleModel(NamedTuple):
    """The rules that move the scores most come first."""

    members: np.ndarray
    """A row of items for each rule, padded with -1."""
    logistic: LogisticModel
    supports: np.ndarray


@dataclass(frozen=True)
class Boosting:
    session: Session
    max_rules: int
    max_len: int

    def fit(self, cases: LocalCases, conditions: Conditions | None) -> RuleModel:
        """The targets of the `cases` are the numbers of their classes."""
        class_weights = np.bincount(cases.targets, cases.weights)
        rarity = 1 / class_weights[cases.targets]
        members = self._choose_rules(_thinned(cases, rarity, MOST_ROWS_TO_CHOOSE_BY), conditions)
        features = _features(cases.transactions, members)
        model = fit_logistic(features, cases.targets, cases.weights)

        supports = cases.weights @ features / cases.weights.sum()
        variances = cases.weights @ np.square(features - supports) / cases.weights.sum()
        influences = variances * np.square(model.coefficients).sum(axis=1)
        order = np.argsort(-influences.astype(np.float32), kind="stable")  # so that rounding breaks no tie
        return RuleModel(members[order], model._replace(coefficients=model.coefficients[order]), supports[order])

    def _choose_rules(self, cases: LocalCases, conditions: Conditions | None) -> np.ndarray:
        exclusive = exclusive_items(Population(self.session, cases, "high"), conditions)
        price_of_condition = PRICE_OF_CONDITION * math.log(len(cases.transactions.labels) + 1)
        rules = np.empty((0, self.max_len), np.intp)
        model = fit_logistic(np.empty((len(cases.targets), 0)), cases.targets, cases.weights)
        features = np.empty((len(cases.targets), 0))
        for round_number in range(1, N_ROUNDS + 1):
            scores = model.scores(features)
            residuals = model.residuals(scores, cases.targets)
            proposals = [self._propose(cases, own, exclusive) for own in residuals.T]
            pool = _without_repeats(np.concatenate([rules, *proposals]))
            pool_features = _features(cases.transactions, pool)

            prices = PRICE_OF_RULE + price_of_condition * ((pool >= 0).sum(axis=1) - 1)
            n_wanted = math.ceil(self.max_rules * min(round_number / (N_ROUNDS - 1), 1))
            chosen = best_features(pool_features, scores, residuals, cases.weights, prices, len(rules), n_wanted)
            if chosen == list(range(len(rules))) and len(rules) < n_wanted:  # no later round would see anything new
                break
            rules = pool[chosen]
            features = pool_features[:, chosen]
            model = fit_logistic(features, cases.targets, cases.weights)
        return rules

    def _propose(self, cases: LocalCases, residuals: np.ndarray, exclusive: list[np.ndarray]) -> np.ndarray:
        """The best subgroups of each length and in each direction, where a row weighs as much as its residual."""
        in_class = (residuals > 0).astype(float)
        wrong = LocalCases.of(cases.transactions, in_class, cases.weights * np.abs(residuals))
        wrong = _thinned(wrong, np.ones(len(wrong.weights)), MOST_ROWS_TO_SEARCH)
        proposals = [np.empty((0, self.max_len), np.intp)]
        if len(np.unique(wrong.targets)) < 2:
            return proposals[0]
        for direction in ("high", "low"):
            finder = CandidateFinder(Population(self.session, wrong, direction), _SIZE_EXPONENT, exclusive)
            best_quality = 0.0
            for length in range(1, self.max_len + 1):
                least_quality = LEAST_SHARE_OF_BEST * best_quality
                candidates = finder.find_promising(length, least_quality, MOST_CANDIDATES_PER_SEARCH)
                best_quality = finder.quality(candidates.sums).max(initial=best_quality)
                gains = without_rounding(finder.gains(candidates).min(axis=1))  # so that no condition is idle
                members = np.sort(candidates.members, axis=1)
                best = np.lexsort((*members.T, -gains))[:PROPOSALS_PER_LENGTH]
                best = best[gains[best] > _LEAST_GAIN]
                proposals.append(padded(members[best], self.max_len))
        return np.concatenate(proposals)


def _thinned(cases: LocalCases, importance: np.ndarray, n_rows: int) -> LocalCases:
    """About so many rows, drawn by weight times importance, and weighted so that sums keep their expected values."""
    if len(cases.weights) <= n_rows:
        return cases
    shares = cases.weights * importance
    chances = np.minimum(shares / shares.sum() * n_rows, 1)
    is_drawn = np.random.default_rng(0).random(len(chances)) < chances
    return LocalCases(
        cases.transactions[is_drawn], cases.targets[is_drawn], cases.weights[is_drawn] / chances[is_drawn]
    )


def _features(transactions: Transactions, members: np.ndarray) -> np.ndarray:
    items = np.arange(len(transactions.labels), dtype=np.int32)
    return containment(members, transactions.rows, items).toarray()


def _without_repeats(members: np.ndarray) -> np.ndarray:
    _, firsts = np.unique(members, axis=0, return_index=True)
    return members[np.sort(firsts)]
