"""What else a user waits for."""

import tempfile
from pathlib import Path

from benchmarks.suite import Suite, best_time, time_fit
from ufpm import FPGrowth, Rules, UApriori, UFGrowth, UFPGrowth


def operations(suite: Suite) -> None:
    cases = {case.name: case for case in suite.cases}
    dense, wide, skewed = (cases.get(name, suite.cases[-1]) for name in ("connect", "retail", "BMS-WebView-1"))
    times = {"A fit of three baskets": time_fit(FPGrowth(), [["a", "b"], ["a"], ["c"]], repeats=50)[0]}

    times[f"`top_k=1000` of {dense.name}, with no threshold"] = time_fit(FPGrowth(top_k=1000), suite.matrix(dense))[0]
    miner = FPGrowth(min_count=10, top_k_per_item=50)
    times[f"`top_k_per_item=50` of {skewed.name}, count 10"] = time_fit(miner, suite.matrix(skewed))[0]

    itemsets = FPGrowth(min_count=2 * wide.precise).fit(suite.matrix(wide)).itemsets_
    seconds, rules = best_time(lambda: itemsets.rules(min_confidence=0.01))
    times[f"{len(rules):,} rules from {len(itemsets):,} itemsets of {wide.name}"] = seconds
    times["One recommendation from those rules"] = best_time(lambda: rules.recommend([itemsets.labels[:3].tolist()]))[0]
    times["The 20 best of them, significant and diverse"] = best_time(
        lambda: itemsets.rules(min_confidence=0.01, alpha=0.05, top_k=20, diverse=True)
    )[0]
    times["All of them in pandas, with frozensets"] = best_time(rules.to_pandas, 3)[0]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rules.parquet")
        times["Saving them"] = best_time(lambda: rules.save(path), 3)[0]
        times["Loading them"] = best_time(lambda: Rules.load(path), 3)[0]

    X = suite.matrix(wide, uncertain=True)
    for Estimator in (UFGrowth, UFPGrowth, UApriori):
        what = f"`{Estimator.__name__}` on uncertain {wide.name}, count {wide.precise}"
        times[what] = time_fit(Estimator(min_count=wide.precise), X)[0]
    suite.table("operations", [{"operation": what, "seconds": seconds} for what, seconds in times.items()])
