import pandas as pd
import pytest
from matplotlib import pyplot as plt

from ufpm import SubgroupDiscovery, plot


def test_each_subgroup_is_drawn_at_its_mean_with_its_interval():
    table = pd.DataFrame({"price": ["$1 to $2", "$2 to $3", "free"] * 40})
    found = SubgroupDiscovery(alpha=None).fit(table, [5, 3, 0, 7, 5, 1] * 20).subgroups_
    ax = plot.subgroups(found, level=0.9)
    ax.figure.canvas.draw()
    assert [label.get_text() for label in ax.get_yticklabels()] == ["price = $1 to $2", "price = $2 to $3"]
    whole, means = ax.lines
    assert (whole.get_xdata()[0], list(means.get_xdata())) == (pytest.approx(3.5), pytest.approx([6, 4]))
    drawn = [segment[:, 0].tolist() for segment in ax.collections[1].get_segments()]
    assert drawn == [list(bounds) for bounds in zip(*found.interval(0.9), strict=True)]
    assert plot.subgroups(found[:0]).texts[0].get_text() == "No subgroups"
    plt.close("all")
