"""ufpm beside its peers. Every time is that of a whole fit."""

from importlib.util import find_spec

import numpy as np
from scipy import sparse

from benchmarks import peers
from benchmarks.suite import Suite, best_time, check_agree, summary, time_fit
from ufpm import FPGrowth, UApriori, UFGrowth

FEWEST_ANSWERS = 100
TINY_SUPPORT = 0.25


def _ratio(theirs: list[float | str], ours: float) -> float | str:
    times = [seconds for seconds in theirs if isinstance(seconds, float)]
    return min(times) / ours if times else ""


def precise(suite: Suite) -> None:
    rows = []
    for case in suite.cases:
        X, miner = suite.matrix(case), FPGrowth(min_count=case.precise, backend="serial")
        seconds, itemsets = time_fit(miner, X)
        with_frame = seconds + best_time(itemsets.to_pandas, 2)[0]
        rivals = [peers.pyfim, peers.rusket, peers.mlxtend, peers.pyfim_counting]
        *others, counting = (peers.race(peer, itemsets, suite.limit, X, case.precise) for peer in rivals)
        rows.append(
            {"data": case.name, "count": case.precise, "itemsets": len(itemsets), "ufpm": seconds}
            | dict(zip(["pyfim", "rusket", "mlxtend"], others, strict=True))
            | {"fastest / ufpm": _ratio(others, seconds), "ufpm, `to_pandas`": with_frame, "pyfim, counting": counting}
        )
    suite.table("precise", rows)


def dense(suite: Suite) -> None:
    """Generated questionnaires, of hundreds of items that are each in 2% to 40% of the rows."""
    rng = np.random.default_rng(0)
    rows = []
    for n_rows, n_items, support in [(20_000, 200, 0.02), (10_000, 800, 0.04), (400_000, 80, 0.015)]:
        n_rows = max(suite.rows(n_rows), FEWEST_ANSWERS)
        X = sparse.csr_array(rng.random((n_rows, n_items)) < rng.uniform(0.02, 0.4, n_items))
        count = round(n_rows * (TINY_SUPPORT if suite.tiny else support))
        seconds, itemsets = time_fit(FPGrowth(min_count=count, backend="serial"), X)
        rivals = {"pyfim, counting": peers.pyfim_counting, "rusket": peers.rusket}
        theirs = {name: peers.race(peer, itemsets, suite.limit, X, count) for name, peer in rivals.items()}
        row = {"rows": n_rows, "items": n_items, "count": count, "itemsets": len(itemsets), "ufpm": seconds}
        rows.append(row | theirs | {"fastest / ufpm": _ratio(list(theirs.values()), seconds)})
    suite.table("dense", rows)


def condensed(suite: Suite) -> None:
    rows = []
    for case in suite.cases:
        X, row = suite.matrix(case), {"data": case.name}
        for kind in ("closed", "maximal"):
            seconds, itemsets = time_fit(FPGrowth(min_count=case.precise, kind=kind, backend="serial"), X)
            theirs = peers.race(peers.pyfim, itemsets, suite.limit, X, case.precise, kind[0])
            row |= {kind: len(itemsets), f"ufpm, {kind}": seconds, f"pyfim, {kind}": theirs}
        rows.append(row)
    suite.table("condensed", rows)


def uncertain(suite: Suite) -> None:
    """The peers need a threshold far above those of the other experiments, and five times their usual time."""
    X, rows = suite.matrix(suite.cases[0], uncertain=True), []
    for support in (0.15, 0.05):
        count = round(support * X.shape[0])
        growth, itemsets = time_fit(UFGrowth(min_count=count, backend="serial"), X)
        apriori, by_level = time_fit(UApriori(min_count=count, backend="serial"), X)
        check_agree("UApriori", summary(by_level), itemsets)
        spmf = peers.race(peers.spmf_uapriori, itemsets, 5 * suite.limit, X, count)
        pami = peers.race(peers.pami_pufgrowth, itemsets, 5 * suite.limit, X, count)
        rows.append(
            {"data": suite.cases[0].name, "count": count, "itemsets": len(itemsets)}
            | {"UFGrowth": growth, "UApriori": apriori, "SPMF U-Apriori": spmf, "PAMI PUFGrowth": pami}
            | {"SPMF / UApriori": _ratio([spmf], apriori), "PAMI / UFGrowth": _ratio([pami], growth)}
        )
    suite.table("uncertain", rows)


def mllib(suite: Suite) -> None:
    """Both get the same local session and cached DataFrame. MLlib only counts its itemsets; ufpm collects them."""
    if not suite.uses_clusters or not find_spec("pyspark"):
        print("skipped, since it needs Spark")
        return
    from pyspark.ml.fpm import FPGrowth as MLlib
    from pyspark.sql import functions

    from ufpm.backends.spark.session import default_session

    session, rows = default_session(), []
    for case in suite.cases[len(suite.cases) // 2 :]:
        baskets = [(items,) for items, _ in peers.rows_of(suite.matrix(case))]
        frame = session.createDataFrame(baskets, "items array<int>").repartition(4).cache()
        rival = MLlib(minSupport=(case.precise - 0.5) / frame.count())
        seconds, itemsets = time_fit(FPGrowth(min_count=case.precise, backend="spark"), frame, repeats=3, enough=30)

        def run(rival: MLlib = rival, frame: object = frame) -> tuple[int, float]:
            return tuple(rival.fit(frame).freqItemsets.agg(functions.count("*"), functions.sum("freq")).first())

        theirs, answer = best_time(run, 2, suite.limit / 2)
        check_agree("MLlib", answer, itemsets)
        rows.append({"data": case.name, "ufpm": seconds, "MLlib": theirs, "MLlib / ufpm": theirs / seconds})
        frame.unpersist()
    session.stop()
    suite.table("mllib", rows)
