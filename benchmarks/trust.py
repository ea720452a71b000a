"""How far counts of a classifier's scores can be trusted, by simulation; and what the checks on a result cost."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import special, stats

from benchmarks.suite import Suite, best_time
from ufpm import FPGrowth, Itemsets, Rules, UFGrowth
from ufpm.results.rules.significance import log_critical_value

RATE = 0.1  # of each of the two findings
N_ROWS = 200_000
N_AUDITS = 400

Patients = tuple[np.ndarray, np.ndarray]
"""The scores and the truth of two findings."""


def noisy_classifiers(
    rng: np.random.Generator, n_rows: int, lift: float, auc: float, shared_noise: float = 0
) -> Patients:
    """Each score is calibrated, and comes from a signal of its own finding with normal noise."""
    both = lift * RATE**2
    kinds = np.array([[1, 1], [1, 0], [0, 1], [0, 0]], bool)
    truth = rng.choice(kinds, n_rows, p=[both, RATE - both, RATE - both, 1 - 2 * RATE + both])
    separation = np.sqrt(2) * stats.norm.ppf(auc)
    noise = rng.multivariate_normal([0, 0], [[1, shared_noise], [shared_noise, 1]], n_rows)
    log_likelihood_ratio = separation * (separation * truth + noise) - separation**2 / 2
    return special.expit(special.logit(RATE) + log_likelihood_ratio), truth


def known_cause(rng: np.random.Generator, n_rows: int) -> Patients:
    """The findings go together only through a cause that both models see, so given the scores they are independent."""
    risk = special.expit(rng.normal(-3.4, 2, (n_rows, 1)))
    scores = np.repeat(risk, 2, axis=1)
    return scores, rng.random(scores.shape) < scores


SETTINGS: dict[str, Callable[[np.random.Generator, int], Patients]] = {
    "The scores hold all that links the findings": known_cause,
    "Independent noise, AUC 0.8": partial(noisy_classifiers, lift=4, auc=0.8),
    "Independent noise, AUC 0.95": partial(noisy_classifiers, lift=4, auc=0.95),
    "Independent noise, AUC 0.99": partial(noisy_classifiers, lift=4, auc=0.99),
    "Shared noise, AUC 0.9, no real link": partial(noisy_classifiers, lift=1, auc=0.9, shared_noise=0.5),
}


def _rule(X: np.ndarray) -> Rules:
    """From the first finding to the second, measured in X."""
    return Itemsets.of([{0, 1}], [{0, 1}]).rules(consequent=[1]).recount(X)


def expected_counts(suite: Suite) -> None:
    rows = []
    for name, patients in SETTINGS.items():
        scores, truth = patients(np.random.default_rng(0), suite.rows(N_ROWS))
        versions = {"true": _rule(truth), "expected": _rule(scores), "cut": _rule(scores >= 0.5)}
        counts = {f"{version} count": round(rule.count[0]) for version, rule in versions.items()}
        lifts = {f"{version} lift": f"{rule.lift[0]:.2f}" for version, rule in versions.items()}
        rows.append({"scores": name} | counts | lifts)
    suite.table("expected-counts", rows)


def audits(suite: Suite) -> None:
    rows = []
    for name, patients in SETTINGS.items():
        rng = np.random.default_rng(0)
        scores, truth = patients(rng, suite.rows(N_ROWS))
        rule = _rule(scores)
        [true_lift] = _rule(truth).lift
        for n_checked in (50,) if suite.tiny else (500, 2000):
            outcomes = []
            for _ in range(2 if suite.tiny else N_AUDITS):
                checked = rng.choice(len(truth), n_checked, replace=False)
                audit = rule.audit(scores[checked], truth[checked])
                alone = rule.recount(truth[checked]).interval("lift")
                outcomes.append(np.concatenate([audit.lift_low, audit.lift_high, audit.confirmed, *alone]))
            low, high, confirmed, low_alone, high_alone = np.transpose(outcomes)
            rows.append(
                {
                    "scores": name,
                    "rows checked": n_checked,
                    "interval": f"{np.median(low):.2f} to {np.median(high):.2f}",
                    "without the scores": f"{np.median(low_alone):.2f} to {np.median(high_alone):.2f}",
                    "holds the true lift": f"{np.mean((low <= true_lift) & (true_lift <= high)):.0%}",
                    "confirmed": f"{confirmed.mean():.0%}",
                }
            )
    suite.table("audits", rows)


def _by_one_test(itemsets: Itemsets, min_confidence: float, alpha: float) -> Rules:
    """The rules whose two sides pass Fisher's test at the same critical values, padded or not."""
    rules = itemsets.rules(min_confidence)
    lengths = rules.trie.lengths[rules._wholes()]
    levels = [log_critical_value(alpha, length, rules.origin) for length in range(2, lengths.max(initial=2) + 1)]
    return rules[rules._counts().log_p_value <= np.take(levels, lengths - 2)]


def trust(suite: Suite) -> None:
    rows = []

    def add(what: str, job: Callable[[], object], beside: str, yardstick: Callable[[], object]) -> None:
        seconds = best_time(job)[0]
        rows.append(
            {"operation": what, "seconds": seconds, "beside": beside, "ratio": seconds / best_time(yardstick)[0]}
        )

    rng = np.random.default_rng(0)
    cases = {case.name: case for case in suite.cases}
    for case in (cases.get("mushroom", suite.cases[0]), cases.get("retail", suite.cases[-1])):
        X = suite.matrix(case)
        itemsets = FPGrowth(min_count=2 * case.precise, max_len=5).fit(X).itemsets_
        what = f"`alpha` on {len(itemsets):,} itemsets of {case.name}"
        add(
            what,
            partial(itemsets.rules, 0.3, alpha=0.05),
            "one test for each rule",
            partial(_by_one_test, itemsets, 0.3, 0.05),
        )
        rules = itemsets.rules(0.3, top_k=10_000, by="support")
        groups = rng.integers(100, size=X.shape[0])
        what = f"`compare` of {len(rules):,} rules in 100 groups of {case.name}"
        add(what, partial(rules.compare, X, groups), "`recount`", partial(rules.recount, X))
        sample = X[rng.permutation(X.shape[0])[:2000]]
        what = f"`audit` of {len(rules):,} rules on {sample.shape[0]:,} rows of {case.name}"
        add(what, partial(rules.audit, sample, sample), "`matches`", partial(rules.matches, sample))

    scores = rng.beta(0.6, 1.4, (suite.rows(100_000), 8 if suite.tiny else 24))
    rules = UFGrowth(min_count=0.01, max_len=3).fit(scores).itemsets_.rules(0)[:10_000]
    checked = scores[:2000]
    truth = rng.random(checked.shape) < checked
    what = f"`audit` of {len(rules):,} rules on {len(checked):,} rows of scores"
    add(what, partial(rules.audit, checked, truth), "`matches`", partial(rules.matches, checked))
    suite.table("trust", rows)
