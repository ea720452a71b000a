"""One table gives the same transactions whatever holds it."""

import random

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from ufpm import Transactions, read_transactions

VOCABULARIES = [
    [3, 20, 100, -4, 7],
    ["tea", "tea ", "oat milk", 'a 12" pizza', "thé", "the\u0301", "茶", "NA", "007", "[0, 25]", "2024-01-01", "a;b"],
]


def random_table(seed):
    """Purchases, the options that read them, and the items and the weight of each id by brute force."""
    rng = random.Random(seed)
    labels = rng.choice(VOCABULARIES)
    spell = rng.choice([int, "R{}".format])
    orders = [rng.randrange(12) for _ in range(60)]
    table = {
        "order": [spell(order) for order in orders],
        "goods": [rng.choice(labels) for _ in orders],
        "p": [rng.choice([1, 0.5, 0.125, 0.3]) for _ in orders],
        "n": [rng.choice([1, 2, -1]) for _ in orders],
        "w": [1.5 + order for order in orders],
        "note": [rng.choice(["", "ring\nFlat 2, High St"]) for _ in orders],
    }
    options = {"transaction": "order", "item": "goods", "repeats": "max"}
    options |= dict(rng.sample([("probability", "p"), ("quantity", "n"), ("weight", "w")], rng.randint(0, 3)))

    purchases = {}
    for order, goods, p, n, w, _ in zip(*table.values(), strict=True):
        label = goods.strip().replace("e\u0301", "é") if isinstance(goods, str) else goods
        basket = purchases.setdefault((order, w if "weight" in options else None), {})
        basket.setdefault(label, []).append((p if "probability" in options else 1, n if "quantity" in options else 1))
    right = {}
    for (order, weight), basket in purchases.items():
        kept = {label: rows for label, rows in basket.items() if sum(n for _, n in rows) > 0}
        if kept:
            right[order] = {label: max(p for p, n in rows if n > 0) for label, rows in kept.items()}, weight
    return pd.DataFrame(table), options, right


def by_id(found):
    weights = [None] * len(found) if found.weights is None else found.weights.tolist()
    return dict(zip(found.ids.tolist(), zip(found, weights, strict=True), strict=True))


@pytest.mark.parametrize("seed", range(12))
def test_files_and_frames(seed, tmp_path):
    table, options, right = random_table(seed)
    table.to_csv(tmp_path / "a.csv", index=False)
    table.to_csv(tmp_path / "b.csv", sep=";", decimal=",")
    table.to_parquet(tmp_path / "c.parquet")
    table.to_excel(tmp_path / "d.xlsx", index=False)
    table.to_json(tmp_path / "e.jsonl", orient="records", lines=True)
    table.to_json(tmp_path / "f.json", orient="records", indent=1)
    for path in tmp_path.iterdir():
        assert by_id(read_transactions(path, **options)) == right, path.name
    for frame in [table, pl.from_pandas(table), pa.table(table), pa.table(table).to_reader()]:
        assert by_id(Transactions.from_long(frame, **options)) == right, type(frame)


@pytest.mark.parametrize("seed", [0, 5])
def test_spark(seed, spark, tmp_path):
    from ufpm.backends.spark.tables import read_long

    def collected(frame):
        rows = [(row[0], row["items"], row[2] if len(row) > 2 else None) for row in frame.collect()]
        return {key: (items if isinstance(items, dict) else dict.fromkeys(items, 1), w) for key, items, w in rows}

    table, options, right = random_table(seed)
    assert collected(Transactions.from_long(spark.createDataFrame(table), **options)) == right
    table.to_csv(tmp_path / "a.csv", sep=";", decimal=",")
    as_text = {str(key): ({str(label): p for label, p in items.items()}, w) for key, (items, w) in right.items()}
    assert collected(read_long((tmp_path / "a.csv").as_uri(), **options)) == as_text
