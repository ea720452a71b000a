"""What a user waits for from start to end: reading a file, and going from a file to a table of rules."""

import os
import tempfile
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from benchmarks import peers
from benchmarks.peers import Result
from benchmarks.suite import Suite, best_time
from ufpm import FPGrowth, Rules, read_transactions

MIN_CONFIDENCE = 0.50001  # so that no rule is exactly at it, where libraries round differently
JOB_SUPPORTS = {"mushroom": 0.3, "retail": 0.0005, "T10I4D100K": 0.002, "BMS-WebView-1": 0.001}


def jobs(suite: Suite) -> None:
    """From a text file to a pandas frame of rules. Each library may use all cores."""
    rows = []
    for case in suite.cases:
        if suite.data and case.name not in JOB_SUPPORTS:
            continue
        X = suite.matrix(case)
        count = round(JOB_SUPPORTS[case.name] * X.shape[0]) if suite.data else case.precise
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "baskets.dat")
            peers.write_baskets(X, path)
            rows.append({"data": case.name} | _race(path, count, suite.limit))
    suite.table("jobs", rows)


def _race(path: Path, count: int, limit: float) -> dict[str, float | str]:
    def job(**options: int) -> Rules:
        rules = FPGrowth(min_count=count).fit(path).itemsets_.rules(MIN_CONFIDENCE, **options)
        rules.to_pandas(sets=list)
        return rules

    seconds, rules = best_time(job)
    single_seconds, single_rules = best_time(lambda: job(max_consequent_len=1))
    return {
        "count": count,
        "rules": len(rules),
        "ufpm": seconds,
        "rusket": peers.race(rusket_job, rules, limit, path, count),
        "mlxtend": peers.race(mlxtend_job, rules, limit, path, count),
        "ufpm, one consequent": single_seconds,
        "pyfim, one consequent": peers.race(pyfim_job, single_rules, limit, path, count),
    }


def _baskets(path: Path) -> list[list[str]]:
    return [line.split() for line in path.read_text().splitlines()]


def pyfim_job(path: Path, count: int) -> Result:
    import fim
    import pandas as pd

    def job() -> pd.DataFrame:
        rules = fim.arules(_baskets(path), supp=-count, conf=100 * MIN_CONFIDENCE, zmin=2, report="acl", mode="o")
        return pd.DataFrame(rules)

    seconds, frame = best_time(job, 3)
    return Result(seconds, len(frame), None)


def rusket_job(path: Path, count: int) -> Result:
    import rusket

    def job() -> int:
        baskets = _baskets(path)
        itemsets = rusket.fpgrowth(rusket.from_transactions(baskets), (count - 0.5) / len(baskets))
        return len(rusket.association_rules(itemsets, len(baskets), min_threshold=MIN_CONFIDENCE))

    return Result(*best_time(job, 3), None)


def mlxtend_job(path: Path, count: int) -> Result:
    import pandas as pd
    from mlxtend.frequent_patterns import association_rules, fpgrowth
    from mlxtend.preprocessing import TransactionEncoder

    def job() -> int:
        baskets = _baskets(path)
        itemsets = fpgrowth(pd.DataFrame(TransactionEncoder().fit_transform(baskets)), (count - 0.5) / len(baskets))
        return len(association_rules(itemsets, len(baskets), min_threshold=MIN_CONFIDENCE))

    return Result(*best_time(job, 1), None)


def reading(suite: Suite) -> None:
    """Each layout at two sizes, beside a general reader that only parses the same file."""
    rows = []
    for n_rows in (100_000, 1_000_000):
        with tempfile.TemporaryDirectory() as folder:
            for layout, (path, sep, options) in _write_layouts(suite, n_rows, Path(folder)).items():
                ours = best_time(lambda path=path, options=options: read_transactions(path, **options), 3)[0]
                parsing = pyarrow.csv.ParseOptions(delimiter=sep)
                arrow = best_time(lambda path=path, parsing=parsing: pa.csv.read_csv(path, None, parsing), 3)[0]
                row = {"layout": layout, "MB": os.path.getsize(path) / 1e6, "ufpm": ours, "pyarrow, parsing": arrow}
                rows.append(row | {"Polars, with grouping": _polars_seconds(path) if options else ""})
    suite.table("reading", rows)


def nested_reading(suite: Suite) -> None:
    """Baskets in JSON Lines and in one cell of a CSV file, beside Polars making lists of strings of them."""
    if not find_spec("polars"):
        return
    import polars as pl

    quest = suite.quest(300_000)
    baskets = pl.Series([[f"sku-{label}" for label in basket] for basket in quest])
    table = pl.DataFrame({"order": range(len(baskets)), "goods": baskets})
    with tempfile.TemporaryDirectory() as folder:
        lines, cells = Path(folder, "baskets.jsonl"), Path(folder, "baskets.csv")
        table.write_ndjson(lines)
        table.with_columns(pl.col("goods").list.join("|")).write_csv(cells)
        cases = {
            "JSON Lines": (lines, {}, lambda: pl.read_ndjson(lines)),
            "`item_sep`": (cells, {"item_sep": "|"}, lambda: pl.read_csv(cells)["goods"].str.split("|")),
        }
        rows = []
        for layout, (path, options, polars) in cases.items():
            ours = best_time(partial(read_transactions, path, item="goods", **options), 3)[0]
            theirs = best_time(polars, 3)[0]
            row = {"layout": layout, "MB": os.path.getsize(path) / 1e6, "ufpm": ours, "Polars": theirs}
            rows.append(row | {"ratio": ours / theirs})
    suite.table("nested_reading", rows)


def _polars_seconds(path: Path) -> float | str:
    if not find_spec("polars"):
        return "not installed"
    import polars as pl

    return best_time(lambda: pl.read_csv(path).group_by("order").agg("item", "p"), 3)[0]


def _write_layouts(suite: Suite, n_rows: int, folder: Path) -> dict[str, tuple[Path, str, dict[str, str]]]:
    """By layout: a file, its separator and its options. Rows are equally long, or pyarrow could not parse them."""
    rng = np.random.default_rng(0)
    n_rows = suite.rows(n_rows)
    width = 10
    items = rng.permuted(rng.integers(1000, size=(n_rows, width)) * width + np.arange(width), axis=1)
    scores = rng.uniform(0.01, 1, items.shape).round(3)
    names = np.strings.add("sku-", items.astype(str))

    def write(name: str, columns: dict[str, np.ndarray], sep: str, header: bool) -> Path:
        options = pyarrow.csv.WriteOptions(include_header=header, delimiter=sep, quoting_style="none")
        pyarrow.csv.write_csv(pa.table(columns), folder / name, options)
        return folder / name

    def by_column(cells: np.ndarray) -> dict[str, np.ndarray]:
        return {f"c{number}": column for number, column in enumerate(cells.T)}

    purchases = {"order": np.repeat(np.arange(n_rows), width), "item": names.ravel(), "p": scores.ravel()}
    pairs = np.strings.add(np.strings.add(names, ":"), scores.astype("U5"))
    long_options = {"transaction": "order", "item": "item", "probability": "p"}
    return {
        "long table": (write("long.csv", purchases, ",", header=True), ",", long_options),
        "uncertain baskets": (write("uncertain.txt", by_column(pairs), " ", header=False), " ", {}),
        "FIMI": (write("fimi.dat", by_column(items), " ", header=False), " ", {}),
        "matrix": (write("matrix.csv", by_column(scores), ",", header=True), ",", {}),
    }
