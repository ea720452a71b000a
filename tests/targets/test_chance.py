"""What SubgroupDiscovery promises of chance, by seeded simulation on skewed, rare and confounded data."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ufpm import SubgroupDiscovery
from ufpm.targets.chance import N_CELLS, Chance

N_ROWS = 400
TARGETS = {
    "even": lambda rng: rng.random(N_ROWS) < 0.5,
    "rare": lambda rng: rng.permutation(N_ROWS) < 5,
    "skewed": lambda rng: rng.lognormal(0, 2, N_ROWS),
    "heavy tails": lambda rng: rng.standard_cauchy(N_ROWS),
}


def chance_of(targets):
    cells = (targets * N_CELLS).astype(int)
    return Chance(np.bincount(cells).astype(float), np.bincount(cells, targets))


@pytest.mark.parametrize(("n_rows", "n_positive"), [(50, 25), (1000, 10), (1000, 900), (1_000_000, 3000)])
def test_the_bound_is_above_the_exact_probability_and_near_it(n_rows, n_positive):
    chance = chance_of((np.arange(n_rows) < n_positive).astype(float))
    for size in (3, n_rows // 20, n_rows // 2, n_rows - 5):
        hits = np.arange(max(size + n_positive - n_rows, 0), min(size, n_positive) + 1)
        exact = stats.hypergeom.sf(hits - 1, n_rows, n_positive, size)
        bound = chance.p_values(np.full(len(hits), size), hits, np.array(n_rows), np.array(n_positive))
        assert (bound >= exact * (1 - 1e-9)).all()
        is_small = (exact < 1e-6) & (exact > 1e-100)
        assert (np.log(bound[is_small]) < 0.25 * np.log(exact[is_small])).all()


@pytest.mark.parametrize("kind", TARGETS)
@pytest.mark.parametrize("uncertain", [False, True])
def test_the_bound_holds_under_shuffling(kind, uncertain):
    rng = np.random.default_rng(0)
    targets = TARGETS[kind](rng).astype(float)
    targets = (targets - targets.min()) / np.ptp(targets)
    shuffled = rng.permuted(np.tile(targets, (10_000, 1)), axis=1)
    for size in (2, 30, 300):
        member = (np.arange(N_ROWS) < size) * (rng.uniform(0.5, 1, N_ROWS) if uncertain else 1)
        counts = np.full(len(shuffled), member.sum())
        p_values = chance_of(targets).p_values(counts, shuffled @ member, np.array(N_ROWS), targets.sum())
        assert all(np.mean(p_values <= level) <= level for level in (0.1, 0.01, 0.002))


def people(rng):
    """Columns that go together, with skewed numbers, rare categories and gaps."""
    wealth = rng.lognormal(0, 1.5, N_ROWS)
    job = rng.zipf(1.6, N_ROWS).clip(max=30).astype(str)
    rent = np.where(rng.random(N_ROWS) < 0.2, np.nan, wealth * rng.lognormal(0, 0.3, N_ROWS))
    return pd.DataFrame({"wealth": wealth, "job": job, "rent": rent, "owner": wealth > 2})


@pytest.mark.parametrize("kind", TARGETS)
@pytest.mark.parametrize("weighted", [False, True])
def test_noise_gives_a_finding_at_most_as_often_as_alpha(kind, weighted):
    rng = np.random.default_rng(0)
    n_false = 0
    for run in range(30):
        X = people(rng)
        revenue = (X.wealth * 1000).round() + 1 if weighted else None
        finder = SubgroupDiscovery(alpha=0.2, max_len=2, direction=["high", "low"][run % 2], backend="serial")
        n_false += len(finder.fit(X, TARGETS[kind](rng), revenue).subgroups_) > 0
    assert n_false <= 0.2 * 30


def test_a_real_cause_is_found_and_not_padded():
    rng = np.random.default_rng(0)
    for _ in range(10):
        X = pd.DataFrame(rng.choice(["no", "yes"], (3000, 12)), columns=list("abcdefghijkl"))
        prices = rng.lognormal(0, 0.7, 3000) * np.where(X.a == "yes", 1.5, 1)
        assert SubgroupDiscovery().fit(X, prices).subgroups_.subgroup.tolist() == ["a = yes"]


@pytest.mark.parametrize("kind", ["outcome", "price", "weighted price"])
def test_an_interval_holds_the_mean_of_a_subgroup_that_was_not_lucky(kind):
    rng = np.random.default_rng(0)
    n_held = 0
    for _ in range(150):
        inside = rng.random(600) < 0.25
        if kind == "outcome":
            y, right = rng.random(600) < np.where(inside, 0.9, 0.2), 0.9
        else:
            y, right = rng.gamma(2, np.where(inside, 3, 1)), 6
        weights = rng.lognormal(0, 0.7, 600) * 100 if kind == "weighted price" else None
        finder = SubgroupDiscovery(top_k=1, max_len=1, alpha=None, backend="serial")
        [low], [high] = finder.fit(pd.DataFrame({"inside": inside}), y, weights).subgroups_.interval(0.9)
        n_held += low <= right <= high
    assert 0.83 <= n_held / 150 <= 0.97
