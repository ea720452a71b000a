from itertools import pairwise

import pytest
from matplotlib import pyplot as plt

import ufpm
from ufpm import FPGrowth, UFPGrowth, plot

BASKETS = [["$a_{", "}$ tea", "jam"], ["$a_{", "}$ tea"], ["$^$"], ["$^$", "jam"]]


@pytest.fixture
def ax():
    figure, ax = plt.subplots()
    yield ax
    figure.canvas.draw()  # which would fail if a label were read as a formula
    plt.close("all")


def test_itemsets(ax):
    itemsets = FPGrowth(min_count=1).fit(BASKETS).itemsets_
    assert plot.itemsets(itemsets, n=6, ax=ax) is ax
    assert [bar.get_height() for bar in ax.containers[0]] == list(itemsets.top(6).support)
    assert ax.containers[0].errorbar is None and "$^$" in [label.get_text() for label in ax.get_yticklabels()]


def test_sampled_itemsets_have_error_bars(ax):
    itemsets = UFPGrowth(random_state=0).fit([{"a": 0.5}] * 50).itemsets_
    [[low, high]] = plot.itemsets(itemsets, ax=ax).containers[-1].errorbar.lines[2][0].get_segments()
    assert high[1] - low[1] == pytest.approx(2 * itemsets.std_error[0] / 50)


def test_rules(ax):
    rules = FPGrowth(min_count=1).fit(BASKETS).itemsets_.rules()
    points = plot.rules(rules, ax=ax).collections[0]
    assert sorted(map(tuple, points.get_offsets())) == sorted(zip(rules.support, rules.confidence, strict=True))
    assert list(points.get_array()) == sorted(rules.lift)


def test_network(ax):
    plot.network(FPGrowth(min_count=1, kind="maximal").fit(BASKETS).itemsets_, ax=ax)
    assert (len(ax.patches), len(ax.texts)) == (4, 4)


def test_tree(ax):
    plot.tree([{"$^$": 0.5, "b": 0.25}, {"$^$": 0.5}], min_count=0.1, ax=ax)
    assert {"root", "($^$:0.5):2", "(b:0.25):1"} <= {text.get_text() for text in ax.texts}
    with pytest.raises(ValueError, match="nodes"):
        plot.tree(ufpm.datasets.make_quest(100, random_state=0))


def test_empty_results(ax):
    none = FPGrowth(min_count=9).fit(BASKETS).itemsets_
    for drawn in (
        plot.itemsets(none),
        plot.network(none),
        plot.rules(none.rules()),
        plot.top_rules(none.rules()),
        plot.tree(BASKETS, 9),
    ):
        assert drawn.texts[0].get_text().startswith("No ")


@pytest.mark.parametrize("by", ["lift", "conviction", "p_value"])
def test_top_rules_are_named(ax, by):
    rules = FPGrowth(min_count=1).fit(BASKETS).itemsets_.rules()
    assert plot.top_rules(rules, n=4, by=by, ax=ax) is ax
    widths = [bar.get_width() for bar in ax.containers[0]]
    assert len(widths) == 4 and widths == sorted(widths, reverse=True)
    best = list(rules.top(len(rules), by))
    unmirrored = [(left, right) for place, (left, right) in enumerate(best) if (right, left) not in best[:place]]
    assert unmirrored[:4] != best[:4]
    for tick, (left, right) in zip(ax.get_yticklabels(), unmirrored[:4], strict=True):
        assert [set(side.split(" + ")) for side in tick.get_text().split("\n→ ")] == [left, right]


def test_each_rule_can_be_read_off_its_network_and_nothing_overlaps():
    rules = FPGrowth(0.02).fit(ufpm.datasets.make_quest(500, n_items=30, random_state=0)).itemsets_.rules(top_k=30)
    ax = plot.network(rules)
    names = {tuple(text.xy): int(text.get_text()) for text in ax.texts}
    lines = [patch.get_path().vertices for patch in ax.patches]
    dots = ax.collections[0]
    read = []
    for dot in dots.get_offsets():
        ends = [tuple(line[-1]) for line in lines if tuple(line[0]) == tuple(dot)]
        read.append(({names[end] for end in ends if end[0] < 0}, {names[end] for end in ends if end[0] > 0}))
    assert len(read) == 30 and read == list(rules) and list(dots.get_array()) == list(rules.lift)

    ax.figure.canvas.draw()
    boxes = [text.get_window_extent() for text in ax.texts]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    heights = sorted(ax.transData.transform(dots.get_offsets())[:, 1] * 72 / ax.figure.dpi)
    assert min(above - below for below, above in pairwise(heights)) >= dots.get_sizes().max() ** 0.5
    plt.close("all")


def test_long_names_are_whole_and_leave_room_for_the_picture():
    names = [f"SET OF {n} VINTAGE CHRISTMAS CAKE TINS" for n in range(30)]
    itemsets = FPGrowth(0.01).fit([names[first : first + 3] for first in range(0, 30, 3)]).itemsets_
    rules = itemsets.rules()
    for ax in (plot.network(itemsets), plot.network(rules), plot.top_rules(rules), plot.itemsets(itemsets)):
        ax.figure.canvas.draw()
        drawn = ax.get_tightbbox()
        assert ax.figure.bbox.contains(*drawn.min) and ax.figure.bbox.contains(*drawn.max)
        assert ax.get_position().width > 0.25 and ax.get_position().height > 0.7
        assert not any("…" in text.get_text() for text in [*ax.texts, *ax.get_yticklabels()])
    plt.close("all")


def test_the_wrong_kind_of_result_is_named():
    miner = FPGrowth().fit(BASKETS)
    rules = miner.itemsets_.rules()
    for draw, wrong, wanted in [
        (plot.top_rules, miner.itemsets_, "Rules"),
        (plot.rules, rules.to_pandas(), "Rules"),
        (plot.itemsets, rules, "Itemsets"),
        (plot.network, miner, "Itemsets or Rules"),
    ]:
        with pytest.raises(ValueError, match=f"must be {wanted}\\."):
            draw(wrong)
