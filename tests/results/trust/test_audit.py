import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import special, stats

from ufpm import FPGrowth, Itemsets, Transactions, UFGrowth, UFPGrowth
from ufpm.results.trust import regression
from ufpm.results.trust.checked import checked_rows

MEASURES = ("support", "confidence", "lift")


def scores_of(rng, truth, auc, shared_noise=0.0):
    """Calibrated, from a signal with normal noise of which a part is the same for all of a row's items."""
    gap = np.sqrt(2) * stats.norm.ppf(auc)
    noise = np.sqrt(shared_noise) * rng.normal(size=(len(truth), 1))
    noise = noise + np.sqrt(1 - shared_noise) * rng.normal(size=truth.shape)
    return special.expit(special.logit(truth.mean(axis=0)) + gap * (gap * truth + noise) - gap**2 / 2)


def findings(rng, n_rows, rates):
    """Each even column makes the next more likely."""
    truth = rng.random((n_rows, len(rates))) < rates
    truth[:, 1::2] |= truth[:, ::2] & (rng.random((n_rows, len(rates) // 2)) < 0.4)
    return truth


@pytest.fixture(scope="module")
def clinic():
    rng = np.random.default_rng(0)
    truth = pd.DataFrame(findings(rng, 5000, [0.3, 0.2, 0.4, 0.3]), columns=list("abcd"))
    scores = pd.DataFrame(scores_of(rng, truth.to_numpy(), 0.9), columns=truth.columns)
    return UFGrowth(0.005).fit(scores).itemsets_, scores, truth


def test_the_estimates_are_statsmodels_regression(clinic, monkeypatch):
    monkeypatch.setattr(regression, "ROWS_AT_ONCE", 300)
    itemsets, scores, truth = clinic

    def predicted(target, predictors):
        products = sm.add_constant(np.column_stack([scores[list(items)].prod(axis=1) for items in predictors]))
        fitted = sm.OLS(truth[list(target)].all(axis=1)[:1000].to_numpy(float), products[:1000]).fit()
        return fitted.predict(products).mean()

    audited = itemsets.audit(scores[:1000], truth[:1000])
    assert list(audited.itemsets) == list(itemsets) and audited.mined_support == pytest.approx(itemsets.support)
    assert audited.support == pytest.approx([predicted(items, [items]) for items in itemsets])

    rules = itemsets.rules(0)[::-3]
    both, left, right = np.transpose([[predicted(side, [a | b, a, b]) for side in (a | b, a, b)] for a, b in rules])
    audited = rules.audit(scores[:1000], truth[:1000])
    assert list(zip(audited.antecedents, audited.consequents, strict=True)) == list(rules)
    assert audited.confidence == pytest.approx(both / left) and audited.lift == pytest.approx(both / left / right)
    assert audited.mined_lift == pytest.approx(rules.lift)
    assert repr(audited).startswith(f"{len(rules)} rules audited on 1,000 of 5,000 transactions, with 95% intervals")


@pytest.mark.parametrize("is_precise", [False, True])
def test_the_sums_over_sparse_rows_are_those_of_full_columns(is_precise, monkeypatch):
    monkeypatch.setattr(regression, "ROWS_AT_ONCE", 130)
    rng = np.random.default_rng(0)
    truth = rng.random((300, 5)) < [0.9, 0.5, 0.3, 0.1, 0.4]
    scores = (rng.random(truth.shape) < 0.5) * (1.0 if is_precise else rng.random(truth.shape))
    rules = UFGrowth(min_count=0.1, max_len=4).fit(scores).itemsets_.rules(0)
    sums, products = regression._moments(rules._findings(), checked_rows(rules._findings(), scores, truth))
    variables = np.array(
        [[X[:, list(side)].prod(axis=1) for X in (scores, truth) for side in (a | b, a, b)] for a, b in rules]
    )
    assert sums == pytest.approx(variables.sum(axis=2))
    assert products == pytest.approx(variables @ variables.transpose(0, 2, 1))


def test_checking_every_row_gives_the_truth_and_its_intervals(clinic):
    itemsets, scores, truth = clinic
    rules = itemsets.rules(0)
    audited, true = rules.audit(scores, truth, level=0.8).to_pandas(), rules.recount(truth)
    for measure in MEASURES:
        assert audited[measure].to_numpy() == pytest.approx(true.measure(measure))
        ends = audited[[f"{measure}_low", f"{measure}_high"]].to_numpy().T
        assert ends == pytest.approx(np.array(true.interval(measure, 0.8)))


@pytest.mark.parametrize("n_checked", [40, 400, 3000])
@pytest.mark.parametrize("classifier", ["weak", "shared noise", "nearly perfect", "cut", "overconfident"])
def test_intervals_hold_the_truth_for_rare_and_long_rules(classifier, n_checked):
    rng = np.random.default_rng(0)
    truth = findings(rng, 30_000, [0.3, 0.2, 0.02, 0.01])
    scores = {
        "weak": lambda: scores_of(rng, truth, 0.7),
        "shared noise": lambda: scores_of(rng, truth, 0.9, 0.6),
        "nearly perfect": lambda: truth & (rng.random(truth.shape) > 0.005),
        "cut": lambda: scores_of(rng, truth, 0.97) > 0.5,
        "overconfident": lambda: special.expit(4 * special.logit(scores_of(rng, truth, 0.9))),
    }[classifier]()
    rules = UFGrowth(min_count=0.1).fit(scores).itemsets_.rules(0)
    true = rules.recount(truth)
    held = {measure: [] for measure in MEASURES}
    for _ in range(40):
        checked = rng.choice(len(truth), n_checked, replace=False)
        audited = rules.audit(scores[checked], truth[checked], level=0.9)
        for measure, so_far in held.items():
            low, high = getattr(audited, f"{measure}_low"), getattr(audited, f"{measure}_high")
            so_far.append((low <= true.measure(measure)) & (true.measure(measure) <= high))
    for so_far in held.values():
        assert np.mean(so_far) >= 0.9 and np.mean(so_far, axis=0).min() >= 0.75


@pytest.mark.parametrize("n_checked", [100, 1500])
def test_independent_findings_with_shared_noise_are_rarely_confirmed(n_checked):
    rng = np.random.default_rng(0)
    n_fooled = 0
    for _ in range(40):
        truth = rng.random((6000, 5)) < [0.4, 0.3, 0.1, 0.05, 0.02]
        scores = scores_of(rng, truth, 0.9, shared_noise=0.7)
        rules = UFGrowth(min_count=1, max_len=3).fit(scores).itemsets_.rules(0)
        assert rules.lift.min() > 1.1
        audited = rules.audit(scores[:n_checked], truth[:n_checked], level=0.9)
        assert np.all(audited.lift_low[audited.confirmed] > 1)
        n_fooled += audited.confirmed.any()
    assert n_fooled <= 4


def test_good_scores_narrow_the_interval_and_confirm_the_real_rule():
    rng = np.random.default_rng(0)
    truth = findings(rng, 50_000, [0.1, 0.1, 0.2, 0.2])
    scores = scores_of(rng, truth, 0.99)
    rules = UFGrowth(max_len=2, min_count=1).fit(scores).itemsets_.rules(0)
    audited = rules.audit(scores[:2000], truth[:2000])
    low, high = rules.recount(truth[:2000]).interval("lift")
    assert np.all(np.log(audited.lift_high / audited.lift_low) < 0.85 * np.log(high / low))
    assert {left | right for left, right in rules[audited.confirmed]} == {frozenset([0, 1]), frozenset([2, 3])}


def test_few_cases_give_a_wide_interval_however_good_the_scores():
    truth = np.zeros((10_000, 2), bool)
    truth[::100] = True
    rules = FPGrowth(min_count=1).fit(truth).itemsets_.rules()
    none, one = rules.audit(truth[1:50], truth[1:50]), rules.audit(truth[:50], truth[:50])
    assert (none.lift_low[0], none.lift_high[0], none.confirmed[0]) == (0, np.inf, False)
    assert one.confidence_low[0] < 0.1 and one.lift_high[0] > 100 * one.lift_low[0]


def test_classes_that_the_scores_took_for_exclusive():
    rng = np.random.default_rng(0)
    scores = rng.dirichlet([1, 1, 1], 4000)
    truth = rng.random(scores.shape) < scores
    audited = Itemsets.of([{0, 1}], scores).audit(scores[:1000], truth[:1000])
    assert audited.mined_support == 0 and audited.support == pytest.approx(truth[:1000, :2].all(axis=1).mean())


def test_the_page_shows_every_measure(clinic):
    itemsets, scores, truth = clinic
    assert {*MEASURES, "confirmed"} <= set(itemsets.rules().audit(scores[:99], truth[:99])._outline().shown)


def as_long(frame):
    cells = frame.astype(float).reset_index().melt("index")
    return Transactions.from_long(cells, transaction="index", item="variable", probability="value")


def test_rows_are_matched_by_ids_and_items_by_label(clinic):
    itemsets, scores, truth = clinic
    X, true = scores[:-300:-1], truth[:-300:-1]
    expected = itemsets.audit(X.to_dict("records"), true.to_dict("records")).support
    shuffled = true.sample(frac=1, random_state=0)[list("dcba")]
    baskets = [list(true.columns[row]) for row in true.to_numpy()]
    for pair in [(X, shuffled), (as_long(X), as_long(shuffled)), (X, true.to_dict("records")), (X, baskets)]:
        assert itemsets.audit(*pair).support == pytest.approx(expected)
    assert len(itemsets[:0].audit(X, true)) == len(itemsets.rules(1).audit(X, true).to_pandas()) == 0


def test_a_default_index_is_not_guessed_at(clinic):
    itemsets, scores, truth = clinic
    for X in (scores.sample(200, random_state=0), scores[:200].sample(frac=1, random_state=0)):
        true = truth.loc[X.index]
        shuffled = true.sample(frac=1, random_state=1)
        expected = itemsets.audit(X, true).support
        assert itemsets.audit(X, shuffled).support == pytest.approx(expected)
        assert itemsets.audit(X.reset_index(drop=True), true.reset_index(drop=True)).support == pytest.approx(expected)
        assert itemsets.audit(X, true.sort_index().rename_axis("id")).support == pytest.approx(expected)
        with pytest.raises(ValueError, match="index of X may only number its rows"):
            itemsets.audit(X.reset_index(drop=True), shuffled)
        with pytest.raises(ValueError, match="index of truth may only number its rows"):
            itemsets.audit(X, shuffled.reset_index(drop=True))
    with pytest.raises(ValueError, match="lacks the id 0"):
        itemsets.audit(as_long(scores[:200]), as_long(truth[1:201]))


def test_bad_input(clinic):
    itemsets, scores, truth = clinic
    X, true = scores[100:400], truth[100:400]
    highest = scores.a.nlargest(300).index
    for bad, message in [
        ((X, truth), "X has 300 transactions and truth has 5,000"),
        ((pd.concat([scores, X]), pd.concat([truth, true])), "sample of the 5,000"),
        ((pd.concat([X, X]), pd.concat([true, true])), "X has the id 100 2 times"),
        ((X, pd.concat([true[:150], true[:150]])), "truth has the id 100 2 times"),
        ((X, truth[101:401]), "lacks the id 100"),
        ((as_long(X), as_long(truth[101:401])), "lacks the id 100"),
        ((X, true.drop(columns="c")), r"says nothing of the labels \['c'\]"),
        ((X, [["A", "b", "c", "d"]] * 300), r"says nothing of the labels \['a'\]"),
        ((X, X), "probabilities go in X"),
        ((scores.loc[highest], truth.loc[highest]), "not a random sample"),
        ((as_long(X).weighted(2), true), "have weights"),
        ((X, true, 95), "level is 95"),
    ]:
        with pytest.raises(ValueError, match=message):
            itemsets.audit(*bad)
    for other in (
        itemsets.recount(scores, sample_weight=2),
        UFPGrowth(n_samples=1, random_state=0).fit(scores).itemsets_,
    ):
        with pytest.raises(ValueError, match="Call recount"):
            other.audit(X, true)
