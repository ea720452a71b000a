"""The best subgroups of a population: significant, without idle conditions, and distinct by their rows."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ufpm.core.limits import TooManyItemsetsError, reaches
from ufpm.progress.events import PlanChanged
from ufpm.targets.candidates import CandidateFinder, Candidates, Sums, padded, sums_in, without_rounding
from ufpm.targets.overlap import distinct
from ufpm.targets.population import Population

MOST_CANDIDATES = 250_000  # of one length; past it, only the most promising conditions are combined
MOST_EXACT_CANDIDATES = 10_000_000  # which take about 2 GB
_LEAST_DIFFERENCE = 1e-12  # between means of the scaled target; a smaller one is rounding


class Subgroups(NamedTuple):
    members: np.ndarray
    """A row of items for each, padded with -1."""
    size: np.ndarray
    """The weight of the rows."""
    mean: np.ndarray
    """Of the scaled target, as is the quality."""
    quality: np.ndarray
    p_value: np.ndarray

    def take(self, positions: np.ndarray) -> "Subgroups":
        return Subgroups(*(column[positions] for column in self))

    @staticmethod
    def concatenate(pieces: list["Subgroups"]) -> "Subgroups":
        return Subgroups(*map(np.concatenate, zip(*pieces, strict=True)))


@dataclass(frozen=True, kw_only=True)
class SubgroupGoal:
    """The parameters of `SubgroupDiscovery` that choose among subgroups."""

    top_k: int = 10
    max_len: int = 3
    size_exponent: float = 0.5
    max_overlap: float = 0.5
    alpha: float | None = 0.05
    min_support: float | None = None

    @property
    def is_exact(self) -> bool:
        return self.max_overlap == 1 and self.alpha is None


class SubgroupRanking:
    """`evidence` is the population in which chance is judged, and `n_possible` the conditions that could have been."""

    def __init__(
        self,
        goal: SubgroupGoal,
        population: Population,
        evidence: Population,
        exclusive: list[np.ndarray],
        n_possible: int,
    ) -> None:
        self._goal = goal
        self._population = population
        self._evidence = evidence
        self._n_possible = max(n_possible, 1)
        self._finder = CandidateFinder(population, goal.size_exponent, exclusive)

    def best(self) -> Subgroups:
        """Each length is searched for what can beat the k best of the shorter ones.

        A longer subgroup may push out several that overlap it, and so lower the k-th quality. The lengths that were
        searched from a higher one are then searched again.
        """
        by_length: dict[int, Subgroups] = {}
        searched_from = dict.fromkeys(range(1, self._goal.max_len + 1), math.inf)
        least_quality = 0.0
        while lacking := [length for length, used in searched_from.items() if used > least_quality]:
            length = lacking[0]
            by_length[length] = self._eligible(self._candidates(length, least_quality))
            searched_from[length] = least_quality
            best = self._choose(Subgroups.concatenate(list(by_length.values())))
            least_quality = best.quality[-1] if len(best.quality) == self._goal.top_k else 0
        return best

    def _candidates(self, length: int, least_quality: float) -> Candidates:
        most = MOST_EXACT_CANDIDATES if self._goal.is_exact or length == 1 else MOST_CANDIDATES
        try:
            return self._finder.find(length, least_quality, most)
        except TooManyItemsetsError:
            if self._goal.is_exact:
                raise TooManyItemsetsError(
                    f"The exact search has over {most:,} subgroups of up to {length} conditions to look at. Lower "
                    "max_len or top_k, raise size_exponent, or leave out columns. With alpha or a max_overlap below 1 "
                    "the search is not exact, and combines only the most promising conditions."
                ) from None
        reason = f"Subgroups of {length} conditions are too many, so only the most promising conditions are combined."
        self._population.session.emit(PlanChanged(reason))
        return self._finder.find_promising(length, least_quality, most)

    def _eligible(self, candidates: Candidates) -> Subgroups:
        """Those that may be findings, if they are good and distinct enough."""
        goal = self._goal
        own = candidates.sums.take(candidates.nodes)
        parents = candidates.sums.take(candidates.parents)
        eligible = own.mean > self._population.mean + _LEAST_DIFFERENCE
        eligible &= reaches(own.size, (goal.min_support or 0) * self._population.by_weight.total)
        is_idle = reaches(own.size[:, np.newaxis], parents.size)
        if not goal.is_exact:
            is_idle |= own.mean[:, np.newaxis] <= parents.mean + _LEAST_DIFFERENCE
        kept = np.flatnonzero(eligible & ~is_idle.any(axis=1))

        evidence = candidates.sums
        if self._evidence is not self._population:
            evidence = sums_in(self._evidence, candidates.conjunctions)
        p_values = self._p_values(evidence, candidates.nodes[kept], np.array(-1))
        if goal.alpha is not None:
            passes = self._is_significant(candidates, evidence, kept, p_values, goal.alpha)
            kept = kept[passes]
            p_values = p_values[passes]

        members = padded(candidates.members[kept], goal.max_len)
        own = own.take(kept)
        return Subgroups(members, own.size, own.mean, self._finder.quality(own), p_values)

    def _is_significant(
        self, candidates: Candidates, evidence: Sums, kept: np.ndarray, p_values: np.ndarray, alpha: float
    ) -> np.ndarray:
        """Each length gets an equal share of alpha, which is divided among all the conjunctions that it could have."""
        length = candidates.members.shape[1]
        n_tests = self._goal.max_len * max(math.comb(self._n_possible, length), 1)
        passes = p_values <= math.exp(math.log(alpha) - math.log(n_tests))  # n_tests may be too large for a float
        # A strong subgroup passes that test with any condition added, so each condition must raise the mean by itself.
        passed = kept[passes]
        each_condition = self._p_values(evidence, candidates.nodes[passed, np.newaxis], candidates.parents[passed])
        passes[passes] = (each_condition <= alpha / self._n_possible).all(axis=1)
        return passes

    def _p_values(self, evidence: Sums, nodes: np.ndarray, outer_nodes: np.ndarray) -> np.ndarray:
        return self._evidence.chance.p_values(*evidence.take(nodes), *evidence.take(outer_nodes))

    def _choose(self, subgroups: Subgroups) -> Subgroups:
        """Of equally good ones the shortest comes first, and the labels settle the rest on every backend alike."""
        lengths = (subgroups.members >= 0).sum(axis=1)
        label_order = np.argsort(np.argsort(self._population.labels.astype(str), kind="stable"))
        ordered_members = np.sort(np.append(label_order, -1)[subgroups.members], axis=1)
        ranked = subgroups.take(np.lexsort((*ordered_members.T, lengths, -without_rounding(subgroups.quality))))
        goal = self._goal
        return ranked.take(distinct(self._population, ranked.members, ranked.size, goal.top_k, goal.max_overlap))
