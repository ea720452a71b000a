"""Recommendations as a column of a Spark DataFrame. Importing this imports pyspark."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_type

from ufpm.backends.spark.input import item_columns
from ufpm.backends.spark.shipping import Shipment, ship_once
from ufpm.backends.spark.tasks import Batches, computed_column
from ufpm.io.transactions import Transactions
from ufpm.results.rules.recommending import Recommendations, Recommender
from ufpm.results.sets import arrow_labels

COLUMN = "recommendations"
BASKETS_PER_BATCH = 2**11  # a basket may get thousands of labels, and a batch's strings must fit 32-bit offsets


def with_recommendations(frame: DataFrame, recommender: Recommender, k: int, explain: bool) -> DataFrame:
    if COLUMN in frame.columns:
        raise ValueError(f"The column {COLUMN!r} exists already. Drop it, or rename it.")
    session = frame.sparkSession
    columns, to_transactions = item_columns(frame)
    fields = [("label", arrow_labels(recommender.known.labels).type), ("score", pa.float64())]
    if explain:
        fields.append(("rule", pa.int64()))
    recommend = _Recommend(ship_once(session, recommender), to_transactions, k, pa.struct(fields))
    column_type = from_arrow_type(pa.list_(recommend.entry_type))
    return frame.withColumn(COLUMN, computed_column(frame, columns, recommend, column_type))


@dataclass(frozen=True)
class _Recommend:
    recommender: Shipment
    to_transactions: Callable[[pa.RecordBatch], Transactions]
    k: int
    entry_type: pa.StructType

    def __call__(self, batches: Batches) -> Iterator[pa.Array]:
        recommender = self.recommender.value
        labels = arrow_labels(recommender.known.labels)
        for batch in batches:
            for start in range(0, batch.num_rows, BASKETS_PER_BATCH):
                baskets = self.to_transactions(batch.slice(start, BASKETS_PER_BATCH))
                yield self._as_lists(recommender.recommend(baskets, self.k), labels)

    def _as_lists(self, found: Recommendations, labels: pa.Array) -> pa.Array:
        values = {"label": labels.take(found.sets.items), "score": found.scores, "rule": found.rules}
        fields = list(self.entry_type)
        entries = pa.StructArray.from_arrays([pa.array(values[one.name], one.type) for one in fields], fields=fields)
        return pa.ListArray.from_arrays(found.sets.indptr.astype(np.int32), entries)
