"""The results page: its size, and how long it takes to write, open and filter."""

import os
import shutil
import tempfile
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from statistics import median

from benchmarks.suite import Suite, best_time
from ufpm import UFGrowth

N_RULES = 100_000
N_VISITS = 3
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]

# Each gives the seconds until the frame with its result has been drawn.
_DRAWN = "await new Promise(resolve => requestAnimationFrame(() => setTimeout(resolve)))"
_OPENED = f"async () => {{ {_DRAWN}; return performance.now() / 1000 }}"
_TYPED = f"""async (input, text) => {{
    const start = performance.now();
    input.value = text;
    input.dispatchEvent(new Event("input"));
    {_DRAWN};
    return (performance.now() - start) / 1000;
}}"""
# Labels are numbers here. Emptying a field brings all the rules back, which leaves the most to draw.
_FILTERS = [("Search", "1"), ("“If” has", "2"), ("Confidence at least", "1"), ("Length at most", "3")]


def page(suite: Suite) -> None:
    """Uncertain counts all differ, so those rules are the hardest to compress.

    The best rules by lift would be near copies of each other, so they are chosen by leverage.
    """
    case = next((case for case in suite.cases if case.name == "retail"), suite.cases[-1])
    browser = shutil.which(os.environ.get("UFPM_CHROMIUM", "chromium")) if find_spec("playwright") else None
    if browser is None:
        print("Without Chromium and the browser extra, the page is not opened.")
    rows = []
    for kind, min_count in [("precise", case.precise), ("uncertain", 2 * case.uncertain)]:
        itemsets = UFGrowth(min_count=min_count).fit(suite.matrix(case, kind == "uncertain")).itemsets_
        rules = itemsets.rules(min_confidence=0.01, top_k=suite.rows(N_RULES), by="leverage")
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "rules.html")
            writing, _ = best_time(partial(rules.to_html, path), repeats=3)
            row = {"data": f"{kind} {case.name}", "rules": len(rules), "MB": path.stat().st_size / 1e6}
            rows.append(row | {"seconds to write": writing} | (_visit(browser, path) if browser else {}))
    suite.table("page", rows)


def _visit(browser: str, path: Path) -> dict[str, float]:
    """The medians of some visits, of the time to open the page and of that for its slowest filter."""
    from playwright.sync_api import sync_playwright

    opening, filtering = [], []
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=browser, args=QUIET)
        for _ in range(N_VISITS):
            tab = chromium.new_page(viewport={"width": 1440, "height": 900}, offline=True)
            tab.goto(path.as_uri())
            tab.wait_for_selector("#rows tr")
            opening.append(tab.evaluate(_OPENED))
            times = [tab.get_by_label(name).evaluate(_TYPED, typed) for name, text in _FILTERS for typed in (text, "")]
            filtering.append(max(times))
            tab.close()
    return {"to open": median(opening), "for the slowest filter": median(filtering)}
