"""What the layers above need to know of Spark DataFrames, without importing pyspark."""

import sys
from collections.abc import Collection
from typing import Any

from ufpm.core.validation import check, one_of

WEIGHT_COLUMN = "ufpm_weight"
"""The column of a DataFrame that holds the weights of its transactions, if they have any."""

STRATA_COLUMN = "ufpm_strata"
"""The column of a DataFrame that holds, as a struct, what its transactions are grouped by."""

FROM_TEXT = "ufpm_from_text"
"""In the metadata of a column of baskets, says that their labels were read from text."""

BAD_DATA = "<ufpm>"
"""Stands on both sides of a message that a query raises, so that it can be found in Spark's error."""


def is_spark_frame(X: Any) -> bool:
    # Before Spark 4, a DataFrame of Spark Connect is not an instance of the classic class.
    modules = (sys.modules.get(name) for name in ("pyspark.sql.dataframe", "pyspark.sql.connect.dataframe"))
    return any(module is not None and isinstance(X, module.DataFrame) for module in modules)


def weighted_frame(frame: Any, column: str) -> Any:
    """The DataFrame with that column as its weights, and so not among its items."""
    check("sample_weight", column, one_of(*frame.columns))
    if column != WEIGHT_COLUMN and WEIGHT_COLUMN in frame.columns:
        raise ValueError(f"sample_weight is {column!r}, but the DataFrame has weights already. Give only one of them.")
    return frame.withColumnRenamed(column, WEIGHT_COLUMN)


def with_strata(frame: Any, argument: str, columns: list[Any], labels: Collection[Any]) -> Any:
    """The DataFrame with those columns as its strata, and not among its items unless they are among the `labels`."""
    for column in columns:
        check(argument, column, one_of(*frame.columns), "A DataFrame's rows have no order, so name a column.")
    fields = ", ".join(f"{sql_name(column)} AS field_{position}" for position, column in enumerate(columns))
    kept = [sql_name(column) for column in frame.columns if column not in columns or column in labels]
    return frame.selectExpr(*kept, f"struct({fields}) AS {STRATA_COLUMN}")


def sql_name(column: str) -> str:
    """A column's name in Spark's SQL, whatever it holds."""
    return "`" + column.replace("`", "``") + "`"
