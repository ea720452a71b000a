"""The page as a file. test_browser.py has what it does when it is opened."""

import base64
import json
import re
import zlib
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest

import ufpm
from ufpm import FPGrowth, UFGrowth
from ufpm.results.page import document
from ufpm.results.table import ColumnTable

BASKETS = [["tea", "milk", "jam"], ["tea", "milk"], ["secret", "hidden"], ["secret", "hidden", "ignored"]]
MARKUP = "</script></title><img src=x onerror=alert(1)><!-- $title"


def unpacked(page, name):
    return zlib.decompress(base64.b64decode(re.search(f'id="{name}"[^>]*>([^<]*)<', page)[1]))


def description(page):
    return json.loads(unpacked(page, "description"))


def tags(page):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(page)
    return found


def test_the_file_is_what_is_returned_and_fetches_nothing(tmp_path):
    rules = FPGrowth(min_count=1).fit(BASKETS).itemsets_.rules()
    assert rules.to_html(tmp_path / "rules.html") is None
    page = rules.to_html()
    assert page == (tmp_path / "rules.html").read_text("utf-8")
    assert not any({"src", "href", "style"} & attributes.keys() for _, attributes in tags(page))
    [policy] = [attributes["content"] for _, attributes in tags(page) if "http-equiv" in attributes]
    assert policy.startswith("default-src 'none';") and "unsafe" not in policy


def test_it_says_what_was_mined_and_how():
    page = FPGrowth(min_count=2, max_len=3).fit(BASKETS).itemsets_.rules(0.7, redundant=False).to_html(title="Shop")
    for words in ["<h1>Shop</h1>", "4 rules from 4 transactions", "FPGrowth", "max_len = 3; min_count = 2"]:
        assert words in page
    assert "min_confidence = 0.7; redundant = False<" in page
    assert "expected values" not in page and "(the default)" not in page
    uncertain = UFGrowth().fit([{"flu": 0.5}]).itemsets_.to_html()
    assert "expected values" in uncertain and "min_support = 0.1 (the default)" in uncertain


def test_labels_and_titles_add_no_markup():
    def page(label):
        return FPGrowth(any_of=[label]).fit([[label, "b\udcff"]]).itemsets_.to_html(title=label)

    assert [tag for tag, _ in tags(page(MARKUP))] == [tag for tag, _ in tags(page("a"))]
    assert MARKUP in description(page(MARKUP))["labels"]


def test_it_holds_no_label_that_the_rows_do_not():
    miner = FPGrowth(min_count=1, ignore=["ignored"], exclusive=[["tea", "secret"]])
    itemsets = miner.fit(BASKETS).itemsets_
    rules = itemsets.rules(consequent=["milk", "hidden"]).containing("tea")
    groups = ColumnTable("row", "{rows}", {"group": np.array(["tea", "secret"]), "size": np.arange(2)})
    for result in (itemsets.containing("tea"), rules, groups[:1]):
        page = result.to_html()
        # The page's own markup and scripts have the word "hidden".
        everything = page[page.index("<header>") : page.index("</header>")] + json.dumps(description(page))
        assert "tea" in everything and not re.search("secret|hidden|ignored", everything)
        assert not re.search("secret|ignored", page)
    assert "consequent = milk, 1 item not on this page" in rules.to_html()


def test_intervals_are_left_out_where_they_have_no_meaning():
    def names(rules):
        return {column["name"] for column in description(rules.to_html())["columns"]}

    weighted = FPGrowth().fit(BASKETS, sample_weight=[9, 2, 3, 4]).itemsets_
    assert "lift_low" not in names(weighted.rules()) and "support_low" not in names(weighted)
    assert "lift_low" in names(weighted.rules(weights_are_rows=True))


def test_a_rule_takes_at_most_fifty_bytes():
    """Uncertain counts all differ, so they are the hardest to compress."""
    data = ufpm.datasets.make_quest(2000, n_items=100, uncertain=True, random_state=0)
    rules = UFGrowth(min_count=1).fit(data).itemsets_.rules(0, top_k=10_000)
    assert len(rules) == 10_000
    assert len(rules.to_html()) - len(rules[:1].to_html()) < 49 * len(rules)


def test_a_long_tested_rule_takes_well_under_fifty_bytes_in_any_order():
    random = np.random.default_rng(0)
    bundles = random.permutation(1200).reshape(200, 6).tolist()
    data = [{item: random.uniform(0.7, 1) for item in bundle} for bundle in bundles for _ in range(20)]
    rules = UFGrowth(min_count=1).fit(data).itemsets_.rules(0, max_consequent_len=None)
    # So many rules would not pass a real test, but their p-values are as costly to store.
    tested = replace(rules, origin=replace(rules.origin, rule_parameters={"alpha": 0.05}))
    shuffled = tested[random.permutation(len(tested))[:20_000]]
    page = shuffled.to_html()
    assert "p_value" in description(page)["shown"]
    assert len(page) - len(shuffled[:1].to_html()) < 46 * len(shuffled)


def test_refusals_leave_the_old_file(tmp_path, monkeypatch):
    itemsets = FPGrowth().fit(BASKETS).itemsets_
    path = tmp_path / "old.html"
    path.write_text("old")
    monkeypatch.setattr(document, "MAX_PAGE_ROWS", 3)
    with pytest.raises(ValueError, match=r"at most 3 rows, and this result has 14\. Choose fewer with top"):
        itemsets.to_html(path)
    with pytest.raises(ValueError, match="title"):
        itemsets[:3].to_html(path, title=3)
    with pytest.raises(ValueError, match=r"End it in \.html"):
        itemsets[:3].to_html(tmp_path / "rules.csv")
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]
