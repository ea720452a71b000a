"""The cases of a Spark DataFrame, which stay on the cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame, functions
from pyspark.sql.types import ArrayType, BooleanType, MapType, NumericType, UserDefinedType

from ufpm.core.spark_frames import WEIGHT_COLUMN, sql_name
from ufpm.core.validation import check, one_of
from ufpm.mining.data import Data, read_data
from ufpm.mining.session import Session
from ufpm.targets import inputs
from ufpm.targets.cases import Formula
from ufpm.targets.conditions import Conditions
from ufpm.targets.encoding import learn_conditions

TARGET_COLUMN = "ufpm_target"
MOST_ROWS_FOR_CONDITIONS = 100_000  # the driver learns a table's cuts and categories from a sample


@dataclass(frozen=True)
class SparkCases:
    frame: DataFrame
    """The items, the target and the weight."""
    has_weights: bool

    def _of(self, formula: Formula) -> Column:
        return formula(functions.col(TARGET_COLUMN), functions.col(WEIGHT_COLUMN))

    def extremes(self) -> tuple[float, float]:
        [(lowest, highest)] = self.frame.agg(functions.min(TARGET_COLUMN), functions.max(TARGET_COLUMN)).collect()
        return lowest, highest

    def total(self, formula: Formula) -> float:
        [(total,)] = self.frame.agg(functions.sum(self._of(formula))).collect()
        return total

    def totals_by_cell(self, cell: Formula, formulas: list[Formula], n_cells: int) -> np.ndarray:
        by_cell = self.frame.groupBy(functions.floor(self._of(cell)))
        totals = np.zeros((len(formulas), n_cells))
        for number, *own in by_cell.agg(*(functions.sum(self._of(formula)) for formula in formulas)).collect():
            totals[:, number] = own
        return totals

    def at_least_zero(self, numbers: Column) -> Column:
        return functions.greatest(numbers, functions.lit(0.0))

    def data(self, session: Session, weigh: Formula) -> Data:
        weighted = self.frame.withColumn(WEIGHT_COLUMN, self._of(weigh)).drop(TARGET_COLUMN)
        return read_data(session, weighted.where(functions.col(WEIGHT_COLUMN) > 0))

    def unweighted(self) -> Self | None:
        if not self.has_weights:
            return None
        return replace(self, frame=self.frame.withColumn(WEIGHT_COLUMN, functions.lit(1.0)), has_weights=False)


@contextmanager
def open_cases(
    frame: DataFrame, y: Any, sample_weight: Any, layout: str, weights_are_rows: bool
) -> Iterator[tuple[SparkCases, Conditions | None]]:
    """The cases, and the conditions if the DataFrame is a table. Spark keeps them meanwhile: they are read often."""
    has_weights = sample_weight is not None or WEIGHT_COLUMN in frame.columns
    frame = _with_target_and_weight(frame, y, sample_weight)
    n_rows = _checked_size(frame)
    frame = frame.where(functions.col(WEIGHT_COLUMN) > 0)

    conditions = None
    has_baskets = any(isinstance(field.dataType, ArrayType | MapType | UserDefinedType) for field in frame.schema)
    if layout == "table" or (layout == "auto" and not has_baskets):
        conditions = _learn_from_sample(frame, n_rows, weights_are_rows)
        frame = _encoded(frame, conditions)
    frame.persist()
    try:
        yield SparkCases(frame, has_weights), conditions
    finally:
        frame.unpersist()


def _with_target_and_weight(frame: DataFrame, y: Any, sample_weight: Any) -> DataFrame:
    check("y", y, one_of(*frame.columns), "For a Spark DataFrame it names a column.")
    if not isinstance(frame.schema[y].dataType, NumericType | BooleanType):
        raise inputs.not_numbers_error(f"values of the type {frame.schema[y].dataType.simpleString()}")
    weight = functions.col(WEIGHT_COLUMN) if WEIGHT_COLUMN in frame.columns else functions.lit(1.0)
    if sample_weight is not None:
        check("sample_weight", sample_weight, one_of(*frame.columns), "For a Spark DataFrame it names a column.")
        weight = weight * functions.col(sql_name(sample_weight))
    others = [sql_name(name) for name in frame.columns if name not in (y, sample_weight, WEIGHT_COLUMN)]
    target = functions.col(sql_name(y)).cast("double")
    return frame.select(*others, target.alias(TARGET_COLUMN), weight.cast("double").alias(WEIGHT_COLUMN))


def _checked_size(frame: DataFrame) -> int:
    """The number of rows that count. Spark takes NaN for the highest number, so the comparisons catch it."""
    target = functions.col(TARGET_COLUMN)
    weight = functions.col(WEIGHT_COLUMN)
    is_missing = target.isNull() | functions.isnan(target)
    is_infinite = functions.abs(target) == np.inf
    is_bad_weight = weight.isNull() | (weight < 0) | (weight >= np.inf)
    tallies = [functions.count_if(test) for test in (is_missing, is_infinite, is_bad_weight, weight > 0)]
    [(n_missing, n_infinite, n_bad_weights, n_rows)] = frame.agg(*tallies).collect()
    if n_missing:
        raise inputs.missing_target_error(n_missing)
    if n_infinite:
        raise inputs.not_numbers_error("inf")
    if n_bad_weights:
        raise ValueError(f"Weights must be finite numbers, 0 or more, but {n_bad_weights:,} are not.")
    if not n_rows:
        raise ValueError("The DataFrame has no rows, or none with a weight above zero.")
    return n_rows


def _learn_from_sample(frame: DataFrame, n_rows: int, weights_are_rows: bool) -> Conditions:
    sample: Any = frame.sample(fraction=min(MOST_ROWS_FOR_CONDITIONS / n_rows, 1.0), seed=0).toPandas()
    targets = sample.pop(TARGET_COLUMN).to_numpy()
    weights = inputs.as_rows(sample.pop(WEIGHT_COLUMN).to_numpy(), weights_are_rows)
    return learn_conditions(inputs.required_table(sample), targets[np.newaxis], weights)


def _encoded(frame: DataFrame, conditions: Conditions) -> DataFrame:
    # The columns go by position, since Spark cannot hand Python one with a dot in its name.
    names = [*(column.name for column in conditions.columns), TARGET_COLUMN, WEIGHT_COLUMN]
    columns = frame.select(*(functions.col(sql_name(name)).alias(f"column_{at}") for at, name in enumerate(names)))
    schema = f"items array<int>, {TARGET_COLUMN} double, {WEIGHT_COLUMN} double"
    return columns.mapInArrow(partial(_encode_batches, conditions), schema)


def _encode_batches(conditions: Conditions, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    names = [column.name for column in conditions.columns]
    for batch in batches:
        *columns, targets, weights = batch.columns
        transactions = conditions.transactions(dict(zip(names, columns, strict=True)))
        items = pa.ListArray.from_arrays(transactions.indptr.astype(np.int32), transactions.items)
        yield pa.record_batch([items, targets, weights], ["items", TARGET_COLUMN, WEIGHT_COLUMN])
