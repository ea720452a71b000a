"""Results as lazy DataFrames. Executors expand and score them in Arrow batches."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema, to_arrow_type
from pyspark.sql.types import ArrayType, DataType, DoubleType, StructType

from ufpm.backends.spark.session import count_slots
from ufpm.backends.spark.shipping import Shipment, ship_once
from ufpm.backends.spark.tasks import Batches, computed_column, map_batches
from ufpm.io import from_arrow
from ufpm.results.itemsets import Itemsets
from ufpm.results.rules import LEFT, RIGHT, Rules
from ufpm.results.rules.spark_column import BASKETS_PER_BATCH
from ufpm.results.table import ROWS_PER_BATCH
from ufpm.results.trie_table import TrieTable
from ufpm.spark.labels import ItemType

_ColumnsOf = Callable[[Any], list[Any]]  # from a slice of a table


def itemset_frame(
    session: SparkSession, itemsets: Itemsets, item_type: ItemType, freq_type: DataType, n_partitions: int | None
) -> DataFrame:
    schema = StructType().add("items", ArrayType(item_type.of_labels), False).add("freq", freq_type, False)
    frame = _expanded(session, itemsets, _itemset_columns, schema, n_partitions)
    return frame.withColumn("items", item_type.decode(F.col("items")))


def rule_frame(session: SparkSession, rules: Rules, item_type: ItemType, n_partitions: int | None) -> DataFrame:
    sides = ("antecedent", "consequent")
    schema = StructType()
    for side in sides:
        schema.add(side, ArrayType(item_type.of_labels), False)
    for measure in ("confidence", "lift", "support"):
        schema.add(measure, DoubleType(), False)
    frame = _expanded(session, rules, _rule_columns, schema, n_partitions)
    return frame.withColumns({side: item_type.decode(F.col(side)) for side in sides})


def _itemset_columns(itemsets: Itemsets) -> list[Any]:
    return [itemsets._sets().to_arrow(), itemsets.count]


def _rule_columns(rules: Rules) -> list[Any]:
    sides = [rules._sets(side).to_arrow() for side in (LEFT, RIGHT)]
    return [*sides, rules.confidence, rules.lift, rules.support]


def _expanded(
    session: SparkSession, table: TrieTable, columns_of: _ColumnsOf, schema: StructType, n_partitions: int | None
) -> DataFrame:
    """Every task gets the whole table, which is compact, and the numbers of the first rows of its slices."""
    n_partitions = n_partitions or min(len(table) // ROWS_PER_BATCH + 1, count_slots(session))
    slice_length = min(len(table) // n_partitions + 1, ROWS_PER_BATCH)
    starts = session.range(0, len(table), slice_length, n_partitions)
    return map_batches(
        starts, _Expand(ship_once(session, table), columns_of, slice_length, to_arrow_schema(schema)), schema
    )


@dataclass(frozen=True)
class _Expand:
    table: Shipment
    columns_of: _ColumnsOf
    slice_length: int
    schema: pa.Schema

    def __call__(self, batches: Batches) -> Batches:
        table = self.table.value
        for batch in batches:
            for start in batch.column(0).to_pylist():
                columns = self.columns_of(table[start : start + self.slice_length])
                yield from pa.table(columns, self.schema.names).cast(self.schema).to_batches()


def with_predictions(frame: DataFrame, items: str, prediction: str, item_type: ItemType, rules: Rules) -> DataFrame:
    predict = _Predict(ship_once(frame.sparkSession, rules._recommender), to_arrow_type(item_type.of_labels))
    labels = computed_column(frame, [item_type.encode(frame, items)], predict, ArrayType(item_type.of_labels))
    return frame.withColumn(prediction, item_type.decode(labels))


@dataclass(frozen=True)
class _Predict:
    """From a column of baskets to the labels that their rules point to."""

    recommender: Shipment
    label_type: pa.DataType

    def __call__(self, batches: Batches) -> Iterator[pa.Array]:
        recommender = self.recommender.value
        labels = pa.array(recommender.known.labels.tolist(), self.label_type)
        for batch in batches:
            for start in range(0, batch.num_rows, BASKETS_PER_BATCH):
                baskets = batch.column(0).slice(start, BASKETS_PER_BATCH)
                yield from recommender.recommend(from_arrow(baskets)).sets.to_arrow(labels).chunks
