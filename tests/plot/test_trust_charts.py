"""Intervals and audits in pictures."""

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot as plt

from ufpm import UFGrowth, plot

matplotlib.use("agg")
SCORES = np.random.default_rng(0).random((500, 3))
TRUTH = np.random.default_rng(1).random((500, 3)) < SCORES


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def ends_of_lines(ax):
    return np.array([segment[:, 0] for segment in ax.collections[0].get_segments()]).T


@pytest.mark.parametrize("by", ["lift", "confidence", "support"])
@pytest.mark.parametrize("uncertain", [False, True])
def test_top_rules_have_intervals_and_say_if_counts_are_expected(by, uncertain):
    rules = UFGrowth().fit(SCORES if uncertain else TRUTH).itemsets_.rules(0)
    ax = plot.top_rules(rules, 5, by)
    drawn = [tuple(set(side.split(" + ")) for side in tick.get_text().split("\n→ ")) for tick in ax.get_yticklabels()]
    named = [tuple(set(map(str, side)) for side in rule) for rule in rules]
    assert ends_of_lines(ax) == pytest.approx(np.array(rules[list(map(named.index, drawn))].interval(by)))
    assert ax.get_xlabel() == "expected " * uncertain + f"{by}, with a 95% interval"
    assert any("expected" in text.get_text() for text in ax.texts) == uncertain


def test_weighted_rules_and_other_measures_have_none():
    miner = UFGrowth()
    for ax in (
        plot.top_rules(miner.fit(TRUTH, sample_weight=5).itemsets_.rules(0)),
        plot.top_rules(miner.fit(TRUTH).itemsets_.rules(0), by="leverage"),
    ):
        assert not ax.collections and "interval" not in ax.get_xlabel()


@pytest.mark.parametrize("measure", ["lift", "support"])
def test_an_audit_shows_mined_beside_audited(measure):
    itemsets = UFGrowth().fit(SCORES).itemsets_
    result = itemsets.rules(0) if measure == "lift" else itemsets
    audit = result.audit(SCORES[:200], TRUTH[:200], level=0.9)
    ax = plot.audit(audit, n=4)
    frame = audit.to_pandas()[:4]
    _, audited, mined = ax.collections
    assert ends_of_lines(ax) == pytest.approx(frame[[f"{measure}_low", f"{measure}_high"]].to_numpy().T)
    assert list(audited.get_offsets()[:, 0]) == pytest.approx(list(frame[measure]))
    assert list(mined.get_offsets()[:, 0]) == pytest.approx(list(frame[f"mined_{measure}"]))
    assert "90%" in audited.get_label()

    plot.audit(result.audit(SCORES[:2], np.zeros((2, 3)))).figure.canvas.draw()  # estimates of 0 and NaN, and no end
    assert plot.audit(audit[:0]).texts[0].get_text() == "No audited rows"
    with pytest.raises(ValueError, match="Audit"):
        plot.audit(result)
