"""Experiments 5.1, 5.2 and 5.4 of Hayduk's thesis. scale_out.py has 5.3."""

import statistics
from collections.abc import Iterator
from typing import Any

import numpy as np
from joblib import cpu_count

from benchmarks.suite import Suite, check_agree, panels, summary, time_fit
from ufpm import FPGrowth, UFGrowth, UFPGrowth

SAMPLING_COUNTS: dict[str, list[float]] = {
    "mushroom": [80, 400],
    "connect": [1000, 4000],
    "retail": [60, 400],
    "quest-dense": [80, 400],
    "quest-sparse": [60, 400],
}


def thresholds(suite: Suite) -> None:
    """5.1: run time against the threshold, on dense data."""
    cases = suite.cases[: len(suite.cases) // 2]
    figure, axes = panels(len(cases))
    for case, ax in zip(cases, axes, strict=True):
        for Miner, least in [(FPGrowth, case.precise * 0.8), (UFGrowth, case.uncertain / 2)]:
            X = suite.matrix(case, uncertain=Miner is UFGrowth)
            supports = np.geomspace(least / X.shape[0], min(8 * least / X.shape[0], 0.95), 6)
            seconds = [time_fit(Miner(support, backend="serial"), X, repeats=3)[0] for support in supports]
            ax.loglog(supports, seconds, "o-", markersize=4, label=Miner.__name__)
        ax.set(title=case.name, xlabel="min_support")
    axes[0].set_ylabel("seconds")
    axes[0].legend(frameon=False)
    suite.figure("thresholds", figure)


def threads(suite: Suite) -> None:
    """5.2: the speed-up from threads. The counts take turns, so that a noisy moment hurts all alike."""
    counts, rows = sorted({1, 2, *(2**power for power in range(cpu_count().bit_length())), cpu_count()}), []
    for case in suite.cases:
        X, times = suite.matrix(case, uncertain=True), dict.fromkeys(counts, np.inf)
        reference = UFGrowth(min_count=case.uncertain, backend="serial").fit(X).itemsets_
        for n_jobs in counts * 7:
            seconds, itemsets = time_fit(UFGrowth(min_count=case.uncertain, n_jobs=n_jobs), X, repeats=1)
            check_agree(f"{n_jobs} threads", summary(itemsets), reference)
            times[n_jobs] = min(times[n_jobs], seconds)
        row = {"data": case.name, "count": f"{case.uncertain:,}", "itemsets": len(reference), "one thread": times[1]}
        rows.append(row | {f"speed-up on {n_jobs}": times[1] / times[n_jobs] for n_jobs in counts[1:]})
    means = {key: statistics.geometric_mean(row[key] for row in rows) for key in rows[0] if key.startswith("speed-up")}
    suite.table("threads", [*rows, dict.fromkeys(rows[0], "") | {"data": "geometric mean"} | means])


def sampling(suite: Suite) -> None:
    """5.4: UFP-growth against UF-growth, with the thesis's two samples and with as many as the bound asks.

    Each has a low and a high threshold, since the bound asks for samples in inverse proportion to it.
    """
    rows = []
    for name, X, counts in _sampling_cases(suite):
        for count in counts:
            exact_seconds, itemsets = time_fit(UFGrowth(min_count=count, backend="serial"), X)
            exact = itemsets.to_dict()
            for n_samples in (2, "auto"):
                miner = UFPGrowth(min_count=count, n_samples=n_samples, random_state=0, backend="serial")
                seconds, itemsets = time_fit(miner, X)
                errors = [abs(found / exact[some] - 1) for some, found in itemsets.to_dict().items() if some in exact]
                rows.append(
                    {"data": name, "count": f"{count:,g}", "`n_samples`": n_samples, "drawn": miner.n_samples_}
                    | {"UFGrowth": exact_seconds, "UFPGrowth": seconds, "speed-up": exact_seconds / seconds}
                    | {"precision": len(errors) / len(itemsets), "recall": len(errors) / len(exact)}
                    | {"mean error": f"{np.mean(errors):.1%}"}
                )
    suite.table("sampling", rows)


def _sampling_cases(suite: Suite) -> Iterator[tuple[str, Any, list[float]]]:
    """Small, dense and sparse data, and the thesis's own workload, each with its thresholds."""
    for case in suite.cases:
        counts = [4] if suite.tiny else SAMPLING_COUNTS.get(case.name)
        if counts:
            yield case.name, suite.matrix(case, uncertain=True), counts
    quest = suite.quest(2_000_000)
    low = suite.quest_support * len(quest)
    yield f"Quest, {len(quest):,} rows", quest, [low] if suite.tiny else [low, 10 * low]
