"""Subgroup discovery from start to end: from a table or transactions to a table of findings."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ufpm.backends import Backend
from ufpm.core.limits import advising_on_memory
from ufpm.core.spark_frames import is_spark_frame
from ufpm.core.validation import FLAG, FRACTION, OPEN_FRACTION, POSITIVE_FRACTION, check, one_of, whole
from ufpm.mining.data import open_session
from ufpm.progress.watch import watch
from ufpm.report import Report
from ufpm.results.subgroup_table import SubgroupTable
from ufpm.results.wording import number
from ufpm.targets import inputs
from ufpm.targets.cases import Cases, LocalCases
from ufpm.targets.conditions import Conditions
from ufpm.targets.findings import TargetFindings, exclusive_items
from ufpm.targets.population import Population
from ufpm.targets.subgroups import SubgroupGoal, SubgroupRanking, Subgroups

# A subgroup's variance is pooled with that of so many rows of the whole, so that a few equal targets do not give 0.
_ROWS_OF_THE_WHOLE = 4
_ALLOWED = {
    "top_k": whole(),
    "max_len": whole(),
    "size_exponent": POSITIVE_FRACTION,
    "direction": one_of("high", "low"),
    "max_overlap": FRACTION,
    "alpha": OPEN_FRACTION.or_else(None),
    "min_support": POSITIVE_FRACTION.or_else(None),
    "weights_are_rows": FLAG,
    "layout": inputs.LAYOUT,
}


class Discovery(NamedTuple):
    table: SubgroupTable
    findings: TargetFindings
    report: Report


@dataclass(frozen=True, kw_only=True)
class SubgroupMiner(SubgroupGoal):
    """The parameters of `SubgroupDiscovery`, checked."""

    direction: str = "high"
    weights_are_rows: bool = False
    layout: str = "auto"
    backend: str | Backend | None = None
    n_jobs: int | None = None

    def __post_init__(self) -> None:
        for name, allowed in _ALLOWED.items():
            check(name, getattr(self, name), allowed)

    def discover(self, source: Any, y: Any, sample_weight: Any = None, bins: Any = "auto") -> Discovery:
        """`source` is a Spark DataFrame, or what `inputs.as_source` gives. `bins` is for a table in this process."""
        report = Report()
        with (
            advising_on_memory(),
            watch(report, verbose=False) as emit,
            self._cases(source, y, sample_weight, bins) as (cases, conditions),
            open_session(source, self.backend, self.n_jobs, emit) as session,
        ):
            population = Population(session, cases, self.direction)
            # Weights such as revenue are no evidence, so chance is judged as if every row counted once.
            unweighted = None if self.weights_are_rows else cases.unweighted()
            evidence = population
            if unweighted is not None:
                evidence = Population(session, unweighted, self.direction, population.labels)

            n_possible = len(population.labels) if conditions is None else conditions.n_possible
            exclusive = exclusive_items(population, conditions)
            best = SubgroupRanking(self, population, evidence, exclusive, n_possible).best()
            std_errors = _standard_errors(population, best, weights_are_rows=unweighted is None)
        findings = TargetFindings.of(best.members, population.by_weight.data.census.heading, conditions)
        return Discovery(_table(population, best, findings, std_errors), findings, report)

    @contextmanager
    def _cases(self, source: Any, y: Any, sample_weight: Any, bins: Any) -> Iterator[tuple[Cases, Conditions | None]]:
        if is_spark_frame(source):
            from ufpm.targets.spark_cases import open_cases

            with open_cases(source, y, sample_weight, self.layout, self.weights_are_rows) as opened:
                yield opened
            return
        targets = inputs.numeric_targets(inputs.targets_of(source, y))
        weights = inputs.weights_of(source, sample_weight)
        row_counts = inputs.as_rows(weights, self.weights_are_rows)
        transactions, conditions = inputs.encoded(source, targets[np.newaxis], row_counts, bins)
        yield LocalCases.of(transactions, targets, weights), conditions


def _standard_errors(population: Population, best: Subgroups, weights_are_rows: bool) -> np.ndarray:
    """Of each subgroup's mean of the scaled target. A weight that is not a number of rows scales its row's noise."""
    if not len(best.members):
        return np.empty(0)

    def moment(power: int) -> tuple[np.ndarray, float]:
        """The sum of a power of the target over each subgroup, and over the whole."""
        if weights_are_rows and (power < 2 or population.has_two_values):
            weighting = population.by_target if power else population.by_weight
        else:
            weight_power = 1 if weights_are_rows else 2
            weighting = population.weighted(lambda y, weight: weight**weight_power * population.scaled(y) ** power)
        return population.sums_of_members(weighting, best.members), weighting.total

    (sizes, whole_size), (firsts, whole_first), (seconds, whole_second) = map(moment, range(3))
    squared_errors = np.maximum(seconds - 2 * best.mean * firsts + best.mean**2 * sizes, 0)
    whole_variance = max(whole_second / whole_size - (whole_first / whole_size) ** 2, 0)
    n_effective_rows = best.size**2 / sizes
    pooled = n_effective_rows * squared_errors / sizes + _ROWS_OF_THE_WHOLE * whole_variance
    return np.sqrt(pooled / (n_effective_rows + _ROWS_OF_THE_WHOLE) / n_effective_rows)


def _table(population: Population, best: Subgroups, findings: TargetFindings, std_errors: np.ndarray) -> SubgroupTable:
    span = abs(population.end - population.start)
    whole_mean = population.unscaled(population.mean)
    n_rows = population.by_weight.data.census.n_rows
    columns = {
        "subgroup": findings.phrases(),
        "count": best.size,
        "support": best.size / population.by_weight.total,
        "mean": population.unscaled(best.mean),
        "std_error": std_errors * span,
        "quality": best.quality * span,
        "p_value": best.p_value,
    }
    subject = f"{{rows}} of {n_rows:,} rows, whose mean is {number(whole_mean)}"
    return SubgroupTable(subject, columns, whole_mean, (population.start, population.end))
