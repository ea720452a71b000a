import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from ufpm import FPGrowth, Itemsets, UFGrowth, UFPGrowth
from ufpm.datasets import make_quest
from ufpm.results.trust.findings import measured
from ufpm.results.trust.intervals import LOW, bound, interval


@pytest.fixture(scope="module")
def itemsets():
    return FPGrowth(0.2, max_len=3).fit(make_quest(500, n_items=20, random_state=0)).itemsets_


def by_role(cells):
    """From the numbers of rows with both sides, only the left, only the right and neither."""
    return np.atleast_2d(cells) @ np.array([[1.0, 1, 1], [0, 1, 0], [0, 0, 1], [0, 0, 0]])


def test_proportions_agree_with_statsmodels(itemsets):
    rules = itemsets.rules(0)
    cases = [(itemsets, "support", 500), (rules, "support", 500), (rules, "confidence", rules.count / rules.confidence)]
    for result, measure, trials in cases:
        expected = proportion_confint(result.count, np.round(trials), alpha=0.1, method="beta")
        assert np.array(result.interval(measure, level=0.9)) == pytest.approx(np.array(expected))


def test_a_lift_agrees_with_scipys_bootstrap_where_counts_are_large():
    cells = [900, 600, 1500, 3000]
    rows = np.repeat([[1, 1], [1, 0], [0, 1], [0, 0]], cells, axis=0).astype(bool)

    def lift(left, right, axis):
        return (left & right).mean(axis) / left.mean(axis) / right.mean(axis)

    np.random.seed(0)  # SciPy's name for the argument depends on its version
    expected = stats.bootstrap(rows.T, lift, paired=True, n_resamples=2000, method="percentile").confidence_interval
    low, high = FPGrowth().fit(rows).itemsets_.rules(0).interval("lift")
    assert low == pytest.approx([expected.low] * 2, abs=0.008) and high == pytest.approx([expected.high] * 2, abs=0.008)


@pytest.mark.parametrize("measure", ["support", "confidence", "lift"])
@pytest.mark.parametrize("n_rows", [20, 300, 20_000])
def test_they_hold_the_truth_for_common_rare_and_nested_sides(measure, n_rows):
    rng = np.random.default_rng(0)
    for shares in rng.dirichlet([0.3, 0.3, 0.3, 1], 25):
        low, high = interval(measure, by_role(rng.multinomial(n_rows, shares, 1000)), n_rows, 0.95)
        truth = measured(measure, by_role(shares), 1)
        assert np.mean((low <= truth) & (truth <= high)) >= 0.93


def test_on_uncertain_rows_they_hold_what_the_scores_would_give():
    rng = np.random.default_rng(0)

    def rules(n_rows):
        scores = rng.beta(0.3, 2, (n_rows, 1)) * rng.uniform(0.5, 1, (n_rows, 3))
        return Itemsets.of([{0, 1, 2}], scores).rules(0, data=scores)

    population = rules(200_000)
    for sample in (rules(300) for _ in range(30)):
        for measure in ("support", "confidence", "lift"):
            low, high = sample.interval(measure)
            assert np.all((low < population.measure(measure)) & (population.measure(measure) < high))


def test_what_never_occurs_gets_the_widest_interval():
    rules = FPGrowth().fit([["a", "b"]]).itemsets_.rules(consequent=["b"]).recount([["c"], []])
    assert np.ravel(rules.interval("confidence")).tolist() == [0, 1]
    assert np.ravel(rules.interval("lift")).tolist() == [0, np.inf]
    assert np.shape(rules[:0].interval("lift")) == (2, 0)


def test_what_has_no_interval_is_refused(itemsets):
    with pytest.raises(ValueError, match="one of 'support'"):
        itemsets.interval("lift")
    with pytest.raises(ValueError, match="level is 95"):
        itemsets.interval("support", 95)
    with pytest.raises(ValueError, match="samples"):
        UFPGrowth(random_state=0).fit([{"a": 0.5}] * 20).itemsets_.interval("support")

    weighted = UFGrowth().fit([["a", "b"], ["a"]], sample_weight=[30, 10]).itemsets_
    repeated = UFGrowth().fit([["a", "b"]] * 30 + [["a"]] * 10).itemsets_
    for result in (weighted, weighted.rules()):
        with pytest.raises(ValueError, match="weights_are_rows"):
            result.interval("support")
    np.testing.assert_equal(weighted.interval("support", weights_are_rows=True), repeated.interval("support"))
    np.testing.assert_equal(weighted.rules(weights_are_rows=True).interval("lift"), repeated.rules().interval("lift"))


@pytest.mark.parametrize("risk", [0.25, 0.025, 1e-4, 1e-9])
def test_bounds_of_expected_counts_are_close_to_the_beta_quantiles(risk):
    successes, failures = np.random.default_rng(0).lognormal(3.5, 2.5, (2, 5000))
    trials = successes + failures
    exact = stats.beta.ppf(risk, successes, failures + 1)
    low = bound("support", successes[:, None], trials, risk, LOW)
    assert np.all(np.abs(low - exact) <= 0.01 * (successes / trials - exact))
