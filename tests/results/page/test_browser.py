"""The page, driven in headless Chromium. Python's own view of the result is the oracle."""

import csv
import os
import shutil

import numpy as np
import pytest

import ufpm
from ufpm import FPGrowth
from ufpm.results.sets import Sets
from ufpm.results.table import ColumnTable

NAMES = ["milk", "whole milk", "tea", "Crème fraîche", "牛奶", "jam", "bread", "egg", "salt", "rice", "oil", "ham"]
ODD = [
    "</script><img src=x onerror=alert(1)>",
    "=1+1",
    'salt, "coarse"',
    "{lift} $title",
    "有机绿茶" * 20,
    "x" * 200,
    "\u202eevil",
]
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    give_up = pytest.fail if os.environ.get("UFPM_REQUIRE_BROWSER") else pytest.skip
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        give_up("needs the browser extra")
    path = shutil.which(os.environ.get("UFPM_CHROMIUM", "chromium"))
    if path is None:
        give_up("needs chromium on the PATH, or its path in UFPM_CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a result. A test fails if its page logs an error, breaks its own policy or asks for anything."""
    tabs, faults = [], []

    def show(result, width=1400, **settings):
        path = tmp_path / f"{len(tabs)}.html"
        result.to_html(path)
        page = browser.new_page(viewport={"width": width, "height": 900}, offline=True, **settings)
        tabs.append(page)
        page.on("pageerror", faults.append)
        page.on("console", faults.append)
        page.on("dialog", faults.append)
        page.on("request", lambda request: request.url == path.as_uri() or faults.append(request))
        page.goto(path.as_uri())
        page.wait_for_selector("#rows tr" if len(result) else "text=There are no")
        return page

    yield show
    for page in tabs:
        page.close()
    assert not faults


@pytest.fixture(scope="module")
def itemsets():
    data = ufpm.datasets.make_quest(400, avg_length=4, n_items=len(NAMES), random_state=0)
    found = FPGrowth(0.02).fit(data).itemsets_
    return found.rename(dict(zip(found.labels.tolist(), NAMES, strict=False)))


@pytest.fixture(scope="module")
def rules(itemsets):
    return itemsets.rules(0.2, by="lift")


def table(page):
    """The sets of each row in view."""
    rows = page.locator("#rows tr").evaluate_all(
        "rows => rows.map(row => [...row.querySelectorAll('.sets')].map(c => [...c.children].map(i => i.textContent)))"
    )
    return [tuple(map(frozenset, row)) for row in rows]


def check_shows(page, wanted, everything):
    assert 0 < len(wanted) < len(everything)
    assert page.inner_text("#tally") == f"{len(wanted):,} of {len(everything):,} rules"
    assert table(page) == list(wanted)[:20]
    assert page.locator(".dot").count() == min(len(wanted), 20)


def where(rules, test):
    return rules[np.array([test(left, right) for left, right in rules])]


def downloaded(page):
    with page.expect_download() as download:
        page.click("#download")
    with open(download.value.path(), encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_it_opens_on_the_best_rule_in_words(show, itemsets, rules):
    page = show(itemsets.rules(0.2))
    assert table(page) == list(rules)[:20]

    page = show(FPGrowth().fit([["tea", "jam"]] * 30 + [["tea"]] * 10 + [["egg"]] * 60).itemsets_.rules()[::-1])
    page.click("#rows tr:has(td:first-child :text-is('tea'))")
    sentence = page.inner_text("#sentence")
    assert sentence.startswith("Of the transactions with tea, 75.0% (95% interval 58.8% to 87.3%) also have jam. ")
    assert "That is 2.50 times (95% interval " in sentence and "the base rate of 30.0% in all" in sentence


def test_search_ignores_case_and_accents_and_wants_every_word(show, rules):
    page = show(rules)
    page.fill("#search", "CREME 牛")
    check_shows(page, rules.containing("Crème fraîche", "牛奶"), rules)
    page.fill("#search", "nothing")
    assert page.is_visible("#no-rows") and not page.is_visible("#scatter") and not page.is_visible("#reading")
    page.click("#clear")
    assert table(page) == list(rules)[:20] and page.is_visible("#scatter")


def test_items_on_each_side(show, rules):
    page = show(rules)
    box = page.get_by_label("“If” has")
    box.fill("milk")
    check_shows(page, where(rules, lambda left, _: bool(left & {"milk", "whole milk"})), rules)
    box.press("Enter")
    check_shows(page, where(rules, lambda left, _: "milk" in left), rules)
    page.click(".pin :text-is('with')")
    page.get_by_label("“Then” has").fill("tea")
    check_shows(page, where(rules, lambda left, right: "milk" not in left and "tea" in right), rules)
    page.get_by_label("Remove milk").click()
    check_shows(page, where(rules, lambda _, right: "tea" in right), rules)


def test_measures_and_length_keep_their_bounds(show, rules):
    page = show(rules)
    assert np.any(rules.confidence == 0.4) and np.any(rules.confidence == 0.6)
    page.get_by_label("Confidence at least").fill("40")
    page.get_by_label("Confidence at most").fill("60")
    wanted = rules[(rules.confidence >= 0.4) & (rules.confidence <= 0.6)]
    check_shows(page, wanted, rules)
    page.get_by_label("Length at most").fill("2")
    check_shows(page, where(wanted, lambda left, right: len(left | right) == 2), rules)


def test_sorting_and_pages(show, rules):
    page = show(rules)
    page.click("th :text-is('Count')")
    assert table(page) == list(rules[np.argsort(-rules.count, kind="stable")])[:20]
    page.click("th :text-is('Count')")
    page.click("#next")
    assert table(page) == list(rules[np.argsort(rules.count, kind="stable")])[20:40]
    assert page.inner_text("th[aria-sort=ascending]") == "Count"
    page.click("th :text-is('Then')")
    assert table(page)[0][1] == {"bread"}


def test_the_keyboard_reaches_every_row(show, rules):
    page = show(rules)
    page.focus("th:last-child button")
    for key, position in [("Tab", 0), ("ArrowDown", 1), ("PageDown", 21), ("End", len(rules) - 1), ("Home", 0)]:
        page.keyboard.press(key)
        left, right = rules[position]
        assert sorted(page.locator("#sentence .item").all_inner_texts()) == sorted(left | right)
        assert sorted(page.locator("tr:focus .item").all_inner_texts()) == sorted(left | right)
    page.keyboard.press("Tab")
    assert page.inner_text(":focus") == "Previous"
    page.keyboard.press("Escape")
    assert not page.is_visible("#reading")


def test_the_scatter_plot_chooses_and_filters(show, rules):
    page = show(rules)
    commonest = rules.top(1, "support")
    page.click("th :text-is('Support')")
    page.click("#rows tr")
    marker = page.locator("#marker").bounding_box()
    x, y = marker["x"] + marker["width"] / 2, marker["y"] + marker["height"] / 2
    sentence = page.inner_text("#sentence")
    page.keyboard.press("Escape")
    page.click("th :text-is('Lift')")
    page.mouse.click(x, y)
    assert page.inner_text("#sentence") == sentence and page.locator("tr[aria-current]").count() == 1

    page.mouse.move(x - 100, y - 60)
    page.mouse.down()
    page.mouse.move(x + 10, y + 20)
    page.mouse.up()
    is_inside = np.ones(len(rules), bool)
    for name in ("Support", "Confidence"):
        low, high = (float(page.get_by_label(f"{name} at {end}").input_value()) / 100 for end in ("least", "most"))
        assert low < commonest.measure(name.lower())[0] < high
        is_inside &= (rules.measure(name.lower()) >= low) & (rules.measure(name.lower()) <= high)
    check_shows(page, rules[is_inside], rules)


def test_the_network_chooses_and_filters(show, rules):
    page = show(rules)
    assert page.locator("#network path").count() == sum(len(left | right) for left, right in rules[:20])
    page.locator(".dot").nth(3).dispatch_event("click")
    chosen = sorted(page.locator("tr[aria-current] .item").all_inner_texts())
    assert sorted(page.locator(".labels .lit").all_inner_texts()) == chosen
    item = page.locator(".labels .side-1").first
    label = item.inner_text()
    item.click()
    check_shows(page, where(rules, lambda _, right: label in right), rules)


def test_the_csv_file_has_the_filtered_rows(show, rules):
    page = show(rules)
    page.fill("#search", "tea")
    wanted = rules.containing("tea")
    rows = downloaded(page)
    assert [set(row["antecedents"][1:-1].split(", ")) for row in rows] == list(wanted.antecedents)
    for name in ("support", "count", "confidence", "lift", "consequent support"):
        assert [float(row[name]) for row in rows] == pytest.approx(wanted.measure(name), rel=1e-5)
    assert [float(row["lift_high"]) for row in rows] == pytest.approx(wanted.interval("lift")[1], rel=1e-3)


@pytest.mark.parametrize("width", [320, 800, 1400])
def test_odd_labels_stay_text_and_fit_the_window(show, tmp_path, width):
    rules = FPGrowth(max_len=2).fit([ODD]).itemsets_.rules(by="conviction")
    page = show(rules, width)
    page.click("#rows tr")
    assert table(page) == list(rules)[:20] and page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    rules.to_csv(tmp_path / "rules.csv")
    with open(tmp_path / "rules.csv", encoding="utf-8", newline="") as file:
        for ours, theirs in zip(downloaded(page), csv.DictReader(file), strict=True):
            assert all(ours[name] == theirs[name] for name in ("antecedents", "consequents", "conviction"))


def test_the_policy_stops_any_other_script(browser, tmp_path, rules):
    path = tmp_path / "changed.html"
    path.write_text(rules.to_html().replace("</body>", "<script>document.title = 'ran'</script>"), "utf-8")
    page = browser.new_page(offline=True)
    page.goto(path.as_uri())
    page.wait_for_selector("#rows tr")
    assert page.title() == f"{len(rules):,} rules from 400 transactions"
    page.close()


def test_dark_mode_has_light_text_on_a_dark_ground(show, rules):
    def brightness(page, name):
        colour = page.evaluate(f"getComputedStyle(document.body).{name}")
        return np.mean([int(part) for part in colour.removeprefix("rgb(").removesuffix(")").split(",")])

    page = show(rules, color_scheme="dark")
    assert brightness(page, "backgroundColor") < 50 and brightness(page, "color") > 200


def test_itemsets_and_empty_results(show, itemsets):
    page = show(itemsets)
    assert [cells[0] for cells in table(page)] == list(itemsets.top(len(itemsets)))[:20]
    assert f"That is a count of {itemsets.count.max():.0f}." in page.inner_text("#sentence")
    assert "The highest confidence is" in show(itemsets.rules(1, min_lift=99)).inner_text("header")


def test_any_table(show):
    conditions = Sets(np.array([0, 2, 3, 4]), np.array([0, 1, 1, 2]), np.array(["age ≤ 30", "rents", "owns"], object))
    columns = {
        "=group": np.array(["=SUM(A1)", "north", "north"]),
        "mean": np.array([-1.5, np.nan, 12345.678]),
        "mean_low": np.array([-2, np.nan, 1e4]),
        "mean_high": np.array([-1, np.nan, np.inf]),
        "subgroup": conditions,
    }
    page = show(ColumnTable("subgroup", "{rows}", columns))
    assert page.locator("th").all_inner_texts() == ["Subgroup", "=group", "Mean"]
    assert page.inner_text("#sentence") == "age ≤ 30 and rents: =group =SUM(A1) · Mean -1.50 (interval -2.00 to -1.00)"
    assert downloaded(page)[0]["'=group"] == "'=SUM(A1)"
    for order in [[2, 0, 1], [0, 2, 1]]:  # a missing value is last either way
        page.click("th :text-is('Mean')")
        assert [cells[0] for cells in table(page)] == list(conditions.frozensets()[order])
    page.locator(".field select").select_option("north")
    assert page.inner_text("#tally") == "2 of 3 subgroups"

    only_words = show(ColumnTable("word", "{rows}", {"word": np.array(["a", "b"])}))
    assert only_words.locator("td").all_inner_texts() == ["a", "b"] and not only_words.is_visible("#charts")
    assert only_words.locator(".field select").count() == 0


def test_subgroups(show):
    baskets = [["rents", "young"]] * 40 + [["owns", "young"]] * 60 + [["rents"]] * 100
    y = np.arange(200) < 30
    page = show(ufpm.SubgroupDiscovery().fit(baskets, y).subgroups_)
    assert page.inner_text("th") == "Subgroup"
    assert page.inner_text("#sentence").endswith(
        ", against 0.15 in all the rows. The subgroup is 20.0% of them, a count of 40."
    )
    assert "the mean is 0.750 (95% interval 0.6" in page.inner_text("#sentence")
