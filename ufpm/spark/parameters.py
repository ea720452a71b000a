"""The parameters that the estimators and their models share, under MLlib's names."""

from typing import Any, Self

from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.ml.param.shared import HasPredictionCol

from ufpm.core.validation import FRACTION, Allowed, check, whole


def _parameter(name: str, doc: str, convert: Any, allowed: Allowed) -> Param:
    def checked(value: Any) -> Any:
        converted = convert(value)
        check(name, converted, allowed)
        return converted

    return Param(Params._dummy(), name, doc, checked)


class MiningParams(HasPredictionCol):
    itemsCol: Param = Param(Params._dummy(), "itemsCol", "The column of baskets.", TypeConverters.toString)
    minSupport = _parameter("minSupport", "The least support of an itemset.", TypeConverters.toFloat, FRACTION)
    minConfidence = _parameter("minConfidence", "The least confidence of a rule.", TypeConverters.toFloat, FRACTION)
    numPartitions = _parameter("numPartitions", "The partitions of the results.", TypeConverters.toInt, whole())
    maxLen = _parameter("maxLen", "The most items of an itemset.", TypeConverters.toInt, whole())

    def __init__(self) -> None:
        super().__init__()
        self._setDefault(minSupport=0.3, minConfidence=0.8, itemsCol="items", predictionCol="prediction")

    def getItemsCol(self) -> str:
        return self.getOrDefault("itemsCol")

    def getMinSupport(self) -> float:
        return self.getOrDefault("minSupport")

    def getMinConfidence(self) -> float:
        return self.getOrDefault("minConfidence")

    def getNumPartitions(self) -> int | None:
        return self._if_set("numPartitions")

    def getMaxLen(self) -> int | None:
        return self._if_set("maxLen")

    def setItemsCol(self, value: str) -> Self:
        return self._set(itemsCol=value)

    def setMinConfidence(self, value: float) -> Self:
        return self._set(minConfidence=value)

    def setPredictionCol(self, value: str) -> Self:
        return self._set(predictionCol=value)

    def _if_set(self, name: str) -> Any:
        return self.getOrDefault(name) if self.isSet(name) else None
