"""`Rules.recommend` gives a Spark DataFrame what it gives the same baskets in memory."""

import numpy as np
import pandas as pd
import pytest

from ufpm import UFGrowth

SCORES = np.random.default_rng(0).random((30, 4)).round(2)


@pytest.mark.parametrize("has_arrow_udfs", [True, False])
@pytest.mark.parametrize("layout", ["arrays", "maps", "wide", "vectors"])
def test_each_layout(spark, layout, has_arrow_udfs, monkeypatch):
    from pyspark.ml.linalg import Vectors

    if not has_arrow_udfs:
        monkeypatch.setattr("ufpm.backends.spark.tasks._has_arrow_udfs", lambda session: False)
    names = ["tea", "jam", "bun", "No. 4"]
    match layout:
        case "arrays":
            X = [[name for name, p in zip(names, row, strict=True) if p > 0.5] for row in SCORES]
            frame = spark.createDataFrame(list(enumerate(X)), "id int, goods array<string>")
        case "maps":
            X = [dict(zip(names, row, strict=True)) for row in SCORES.tolist()]
            frame = spark.createDataFrame(list(enumerate(X)), "id int, goods map<string,double>")
        case "wide":
            X = pd.DataFrame(SCORES, columns=names)
            frame = spark.createDataFrame(SCORES.tolist(), names)
        case "vectors":
            X = SCORES
            frame = spark.createDataFrame([(Vectors.dense(row),) for row in SCORES], ["features"])
    rules = UFGrowth().fit(X).itemsets_.rules(0.3)
    right = rules.recommend(X, k=2, explain=True)
    assert any(right)
    scored = rules.recommend(frame, k=2, explain=True)
    assert scored.columns == [*frame.columns, "recommendations"]
    assert [row.recommendations for row in scored.collect()] == right
    assert rules.recommend(frame).schema["recommendations"].dataType.elementType.names == ["label", "score"]
    with pytest.raises(ValueError, match="exists already"):
        rules.recommend(scored)
