"""Itemsets or rules, measured in each of some groups of transactions."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ufpm import _kernels
from ufpm.core.labels import label_array
from ufpm.core.limits import TOLERANCE
from ufpm.mining.strata import open_stratified
from ufpm.results.display import Preview
from ufpm.results.exclusion import is_impossible
from ufpm.results.matching import ranks_in
from ufpm.results.page.explanations import COMPARISON_MEANINGS
from ufpm.results.page.outline import Outline
from ufpm.results.recounting import counted_in
from ufpm.results.sets import Categories, ResultColumns, read_only
from ufpm.results.table import ResultTable
from ufpm.results.trust.findings import LEFT, WHOLE, Findings, measured
from ufpm.results.trust.testability import check_testable, is_testable
from ufpm.results.wording import plural

MAX_ROWS = 100_000_000  # each takes up to 32 bytes, in its number and its three counts


def compare(findings: Findings, X: Any, by: Any, sample_weight: Any) -> "Comparison":
    part = findings.trie.subtrie(findings.trie.mask_of(findings.nodes))
    with open_stratified(X, "by", by, findings.labels.tolist(), sample_weight) as strata:
        if len(findings) * len(strata.keys) > MAX_ROWS:
            raise ValueError(
                f"{plural(len(findings), findings.noun)} in {len(strata.keys):,} groups would make over {MAX_ROWS:,} "
                "rows. Choose some with top or containing, or make fewer groups."
            )
        census = strata.data.census
        counts = strata.count(
            ranks_in(findings.labels, census.heading, findings.origin.from_text), part.trie, part.wanted
        )
    counts[is_impossible(part.trie, findings.labels, findings.origin)[part.wanted]] = 0
    groups = _Groups(
        labels=label_array([key[0] if len(key) == 1 else _Combination(key) for key in strata.keys]),
        n_rows=strata.n_rows,
        weights=strata.weights,
        counts=counts,
        totals=counts.sum(axis=1),
        places=np.searchsorted(np.flatnonzero(part.kept)[part.wanted], findings.nodes),
    )
    recounted = replace(findings, origin=counted_in(census, findings.origin))
    return Comparison(recounted, groups, range(len(findings) * len(strata.keys)))


class _Combination(tuple[Any, ...]):
    """The label of a group by several things. It is written as people would, where a tuple shows Python's reprs."""

    def __str__(self) -> str:
        return ", ".join(map(str, self))


@dataclass(frozen=True, eq=False)
class _Groups:
    labels: np.ndarray
    n_rows: np.ndarray
    weights: np.ndarray
    counts: np.ndarray
    """A row for each distinct itemset of the findings, and a column for each group."""
    totals: np.ndarray
    """The sum of each of those rows."""
    places: np.ndarray
    """For each finding and role, its row there."""


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(ResultTable):
    """What `compare` gives: for each itemset or rule in turn, a row for each group.

    Index it with a slice, a boolean mask or an array of positions to get some of the rows.
    """

    _findings: Findings
    _groups: _Groups
    # Each row is the position of its finding times the number of groups, plus the position of its group.
    _rows: range | np.ndarray

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def group(self) -> np.ndarray:
        """The value of `by`, or a tuple if there were several."""
        return self._groups.labels[self._positions()[1]]

    @property
    def transactions(self) -> np.ndarray:
        """The number of transactions in the group."""
        return self._groups.n_rows[self._positions()[1]]

    @property
    def count(self) -> np.ndarray:
        """The count in the group. It is 0 for what is new or gone."""
        return read_only(self._counts[:, WHOLE])

    @property
    def support(self) -> np.ndarray:
        """That count as a fraction of the group's total weight."""
        return self._measure("support")

    @property
    def confidence(self) -> np.ndarray:
        """A rule's confidence in the group. It is NaN where the antecedent never occurs."""
        return self._measure("confidence")

    @property
    def lift(self) -> np.ndarray:
        """A rule's lift in the group. It is NaN where a side never occurs."""
        return self._measure("lift")

    @property
    def p_value(self) -> np.ndarray:
        """Fisher's two-sided test that the confidence, or an itemset's support, differs from that in the other groups.

        It is not corrected for the number of rows.
        """
        check_testable(self._findings.origin)
        findings, groups = self._positions()
        counts = self._counts
        totals = self._groups.totals[self._groups.places[findings]]
        if self._findings.are_rules:
            trials, all_trials = counts[:, LEFT], totals[:, LEFT]
        else:
            trials, all_trials = self._groups.weights[groups], np.full(len(self), self._groups.weights.sum())
        return _differs(counts[:, WHOLE], trials, totals[:, WHOLE], all_trials)

    def _positions(self) -> tuple[np.ndarray, np.ndarray]:
        """Of each row's finding, and of its group."""
        rows = np.arange(len(self)) if isinstance(self._rows, range) else self._rows
        return np.divmod(rows, len(self._groups.labels))

    @cached_property
    def _counts(self) -> np.ndarray:
        findings, groups = self._positions()
        return self._groups.counts[self._groups.places[findings], groups[:, None]]

    def _measure(self, name: str) -> np.ndarray:
        if name not in self._findings.measures:
            raise AttributeError(f"Itemsets have no {name}. Compare their rules instead.")
        return measured(name, self._counts, self._groups.weights[self._positions()[1]])

    def _take(self, rows: np.ndarray) -> Self:
        return replace(self, _rows=rows if isinstance(self._rows, range) else self._rows[rows])

    def _columns(self) -> ResultColumns:
        findings, groups = self._positions()
        columns = self._findings.take(findings).naming_columns()
        columns["group"] = Categories(groups, self._groups.labels)
        # JSON Lines has an array's numbers as floats, but a category as it is. People are shown the array instead.
        columns["transactions"] = Categories(groups, self._groups.n_rows)
        columns |= {"count": self.count} | {name: self._measure(name) for name in self._findings.measures}
        if is_testable(self._findings.origin):
            columns["p_value"] = self.p_value
        return columns

    def _preview(self, n_rows: int) -> Preview:
        first = self[:n_rows]
        columns = first._columns() | {"transactions": first.transactions}
        for name in self._findings.take(slice(0)).naming_columns():
            columns[name] = columns.pop(name)  # the widest go last
        subject = f"{plural(len(self._findings), self._findings.noun)} in {plural(len(self._groups.labels), 'group')}"
        return Preview(f"{plural(len(self), 'row')} comparing {subject}", columns, len(self) - len(first))

    def _outline(self) -> Outline:
        findings = self._findings
        outline = super()._outline()
        columns = outline.columns | {"transactions": self.transactions}
        return replace(
            outline, columns=columns, origin=findings.origin, axes=findings.measures, meanings=COMPARISON_MEANINGS
        )


def _differs(
    successes: np.ndarray, trials: np.ndarray, all_successes: np.ndarray, all_trials: np.ndarray
) -> np.ndarray:
    """The p-value that a group's share of successes is that of all the groups.

    For expected counts, the margins are rounded and the distance from what they predict is rounded towards 0.
    """
    total = all_trials.round()
    left = np.minimum(trials.round(), total)
    right = np.minimum(all_successes.round(), total)
    excess = successes - trials * all_successes / np.where(all_trials > 0, all_trials, 1)
    shared = left * right / np.maximum(total, 1) + excess
    noise = TOLERANCE * np.maximum(successes, 1) + TOLERANCE * np.abs(excess)
    shared = np.where(excess > 0, np.floor(shared + noise), np.ceil(shared - noise))
    shared = shared.clip(np.maximum(left + right - total, 0), np.minimum(left, right))
    is_rounded_away = (shared * total - left * right) * excess <= 0
    return np.where(is_rounded_away, 1, _kernels.two_sided_fisher(shared, left, right, total))
