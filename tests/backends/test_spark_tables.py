"""Long tables, wide tables, vectors and weights as Spark DataFrames give what they give locally."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from oracle import assert_itemsets, make_baskets, mine

from ufpm import FPGrowth, Itemsets, Transactions, UFGrowth, read_transactions
from ufpm.cli import main
from ufpm.mining.data import open_data
from ufpm.testing import assert_as_serial

pytest.importorskip("pyspark")
from pyspark.ml.linalg import Vectors

from ufpm.backends.spark.tables import read_long

SCORES = np.random.default_rng(0).random((30, 4)).round(1)
PURCHASES = "id string, item string, p double, w double"


def test_a_long_table_with_a_key_of_two_columns_and_weights(spark):
    baskets = [basket for basket in make_baskets(0, uncertain=True, n_items=5) if basket]
    rows = [
        (n % 2, n // 2, item, float(p), 1 + n % 2) for n, basket in enumerate(baskets) for item, p in basket.items()
    ]
    table = spark.createDataFrame(rows, ["store", "bill.no", "item", "p", "w"]).repartition(3)
    frame = Transactions.from_long(table, transaction=["store", "bill.no"], item="item", probability="p", weight="w")
    assert {(row[0], row[1]): row["items"] for row in frame.collect()} == {
        (n % 2, n // 2): basket for n, basket in enumerate(baskets)
    }
    assert_itemsets(UFGrowth(min_count=2).fit(frame).itemsets_, mine(baskets + baskets[1::2], 2))


def test_the_small_partitions_of_a_shuffle_are_read_as_one_block(spark):
    table = spark.range(300).selectExpr("id % 100 AS bill", "id % 7 AS item")
    settings_before = spark.sql("SET").collect()
    with open_data(Transactions.from_long(table, transaction="bill", item="item")) as data:
        assert (len(data.census.blocks), data.census.n_rows) == (1, 100)
    assert spark.sql("SET").collect() == settings_before


@pytest.mark.parametrize("repeats", ["max", "any"])
def test_missing_cells_and_repeats_mean_what_they_do_locally(spark, repeats):
    rows = [("1", "a", 0.5), ("1", "a", 0.25), (None, "b", 1.0), ("2", None, None), ("3", "b", None), ("3", "a", 1.0)]
    options = {"transaction": "id", "item": "item", "probability": "p", "missing": "skip", "repeats": repeats}
    frame = Transactions.from_long(spark.createDataFrame(rows, ["id", "item", "p"]), **options)
    local = Transactions.from_long(pa.table(list(map(list, zip(*rows, strict=True))), ["id", "item", "p"]), **options)
    assert_as_serial(UFGrowth(min_count=0.1), frame, "spark", local=local)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([(None, "a", 1.0, 1.0)], r"^A row has no value in \['id'\].*missing"),
        ([("t7", "a", 0.5, 1.0), ("t7", "a", 0.25, 1.0)], "^In the transaction 't7'.*repeats"),
        ([("t7", "a", 0.5, 1.0), ("t7", "b", 0.5, 2.0)], "^In the transaction 't7'.*weight"),
    ],
)
def test_a_bad_long_table(spark, rows, message):
    table = spark.createDataFrame(rows, PURCHASES)
    with pytest.raises(ValueError, match=message):
        UFGrowth().fit(Transactions.from_long(table, transaction="id", item="item", probability="p", weight="w"))


def test_a_misspelt_column_is_refused_at_once(spark):
    with pytest.raises(ValueError, match=r"item is 'Item'.*'item'"):
        Transactions.from_long(spark.createDataFrame([], PURCHASES), transaction="id", item="Item")


def test_a_long_table_by_url(spark, tmp_path):
    (tmp_path / "sales.csv").write_text('id,item,p\n007,"tea, green",0.5\n7,"tea, green",0.25\n7,jam,1\n')
    options = {"transaction": "id", "item": "item", "probability": "p"}
    found = UFGrowth(min_count=0.1).fit(read_long((tmp_path / "sales.csv").as_uri(), **options)).itemsets_
    assert_itemsets(found, mine([{"tea, green": 0.5}, {"tea, green": 0.25, "jam": 1}], 0.1))

    for store in (1, 2):
        (folder := tmp_path / "stores" / f"store={store}").mkdir(parents=True)
        pq.write_table(pa.table({"id": [1, 1], "item": [5, 5 + store]}), folder / "0.parquet")
    frame = read_long((tmp_path / "stores").as_uri(), transaction=["store", "id"], item="item")
    assert_itemsets(FPGrowth(min_count=1).fit(frame).itemsets_, mine([{5: 1, 6: 1}, {5: 1, 7: 1}], 1))


def test_a_long_csv_by_url_reads_as_it_does_locally(spark, tmp_path):
    rows = "".join(f'{n},7,"ring\n\n{n},8,Flat 2"\n{n},{10 + n % 2}\n' for n in range(300))
    (path := tmp_path / "sales.csv").write_text(f"Sales\n\nID,Item,Note\n{rows}")
    options = {"transaction": "id", "item": "item"}
    before = spark.conf.get("spark.sql.files.maxPartitionBytes")
    spark.conf.set("spark.sql.files.maxPartitionBytes", 2000)  # so that splits start within quoted cells
    try:
        frame = read_long(path.as_uri(), **options)
        assert_as_serial(FPGrowth(0.1), frame, "spark", local=read_transactions(path, **options))
    finally:
        spark.conf.set("spark.sql.files.maxPartitionBytes", before)
    path.write_text("id,item\n1,tea\n\n1,salt, fine\n")
    with pytest.raises(ValueError, match=r"sales\.csv, line 4.*expected 2 cells"):
        FPGrowth().fit(read_long(path.as_uri(), **options))
    with pytest.raises(ValueError, match="no order"):
        read_long(path.as_uri(), **options, missing="above")


def test_the_command_mines_a_long_table_by_url(spark, tmp_path):
    (tmp_path / "sales.csv").write_text("id,item\n1,tea\n1,jam\n2,tea\n")
    options = ["--transaction", "id", "--item", "item", "--backend", "spark", "--output", str(tmp_path / "out.parquet")]
    assert not main(["mine", (tmp_path / "sales.csv").as_uri(), *options])
    assert sorted(pq.read_table(tmp_path / "out.parquet")["count"].to_pylist()) == [1, 1, 2]


def test_chosen_itemsets_and_rules_are_counted_in_a_data_frame(spark):
    baskets = [["tea", "jam"], ["tea", "jam", "bun"], ["tea"], ["bun"]]
    frame = spark.createDataFrame([(basket,) for basket in baskets], "items array<string>")
    chosen = Itemsets.of([["tea", "jam"], ["bun"]], frame)
    assert chosen.to_dict() == {frozenset(["tea", "jam"]): 2, frozenset(["bun"]): 2}
    pairs = FPGrowth(min_count=2, kind="maximal").fit(baskets).itemsets_
    assert sorted(pairs.rules(0.5, data=frame).confidence) == pytest.approx([2 / 3, 1])


def test_results_go_straight_into_a_data_frame(spark):
    if spark.version.startswith("3."):
        pytest.skip("createDataFrame takes Arrow from Spark 4.0")
    itemsets = FPGrowth(min_count=1).fit([["tea", "jam"], ["tea"]]).itemsets_
    for table in (itemsets.to_arrow(), itemsets.rules(0.5).to_arrow()):
        assert [row.asDict() for row in spark.createDataFrame(table).collect()] == table.to_pylist()


def test_float_lists_and_vectors_are_matrices(spark):
    lists = spark.createDataFrame([(row,) for row in SCORES.tolist()], "scores array<double>")
    assert_as_serial(UFGrowth(), lists, "spark", local=SCORES)
    sparse = [Vectors.sparse(4, {column: p for column, p in enumerate(row) if p}) for row in SCORES[:15].tolist()]
    vectors = spark.createDataFrame(list(enumerate([*sparse, *map(Vectors.dense, SCORES[15:])])))
    assert_as_serial(UFGrowth(), vectors, "spark", local=SCORES)


def test_a_wide_table_with_a_column_of_weights_and_its_recount(spark):
    local = pa.table({"a.b": SCORES[:, 0], "c": SCORES[:, 1], "flag": SCORES[:, 2] > 0.5})
    rows = [(*row.values(), weight) for row, weight in zip(local.to_pylist(), SCORES[:, 3].tolist(), strict=True)]
    frame = spark.createDataFrame(rows, [*local.column_names, "w"])
    found = UFGrowth().fit(frame, sample_weight="w").itemsets_
    assert_itemsets(found, UFGrowth().fit(local, sample_weight=SCORES[:, 3]).itemsets_.to_dict())
    assert found.recount(frame.drop("w")).count == pytest.approx(found.recount(local).count)


def test_a_delta_table_by_url_is_refused(spark, tmp_path):
    (tmp_path / "_delta_log").mkdir()
    (tmp_path / "_delta_log" / "00000000000000000000.json").write_text("{}")
    (tmp_path / "day=1").mkdir()
    pq.write_table(pa.table({"items": [["deleted"]]}), tmp_path / "day=1" / "0.parquet")
    for folder in (tmp_path, tmp_path / "day=1"):
        with pytest.raises(ValueError, match="Delta"):
            FPGrowth(backend="spark").fit(f"file://{folder}")


def test_one_model_for_each_store(spark):
    def mine_store(key, table):
        itemsets = FPGrowth(min_count=2, backend="serial").fit(table["items"]).itemsets_.to_arrow()
        return itemsets.append_column("store", pa.repeat(key[0], len(itemsets)))

    rows = [(1, ["a", "b"]), (1, ["a"]), (2, ["b"]), (2, ["b"]), (2, ["b"]), (3, ["c"])]
    stores = spark.createDataFrame(rows, "store long, items array<string>").groupBy("store")
    if not hasattr(stores, "applyInArrow"):
        pytest.skip("applyInArrow came with Spark 4.0")
    found = stores.applyInArrow(mine_store, "support double, itemsets array<string>, count double, store long")
    assert sorted(found.select("store", "itemsets", "count").collect()) == [(1, ["a"], 2), (2, ["b"], 3)]
