"""The estimators. Each turns MLlib's parameters into those of one of ufpm's miners, and runs it on Spark."""

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from pyspark import keyword_only
from pyspark.ml import Estimator
from pyspark.ml.util import DefaultParamsReadable, DefaultParamsWritable
from pyspark.sql import DataFrame

from ufpm.algorithms.exact import FPGrowthMiner, UFGrowthMiner
from ufpm.backends import SparkBackend, config
from ufpm.core.goal import ANY_COUNT
from ufpm.mining.census import Census, NoTransactionsError
from ufpm.report import Report
from ufpm.results.itemsets import Itemsets
from ufpm.spark.labels import ItemType
from ufpm.spark.models import FPGrowthModel, MinedModel, UFGrowthModel
from ufpm.spark.parameters import MiningParams


@dataclass(frozen=True, eq=False, kw_only=True)
class _PreciseMiner(FPGrowthMiner):
    """Takes MLlib's support, which may be 0. The census tells the number of baskets, so no job has to count them."""

    minSupport: float

    def _threshold(self, census: Census) -> float:
        # Rounded up as MLlib does it, even where 0.07 × 100 comes out a little above 7.
        return max(math.ceil(self.minSupport * census.n_rows), 1)


@dataclass(frozen=True, eq=False, kw_only=True)
class _UncertainMiner(UFGrowthMiner):
    minSupport: float

    def _threshold(self, census: Census) -> float:
        return max(self.minSupport * census.n_rows, ANY_COUNT)


class MiningEstimator(Estimator, MiningParams, DefaultParamsReadable, DefaultParamsWritable):
    _miner: ClassVar[Any]
    _model: ClassVar[type[MinedModel]]
    _input_kwargs: dict[str, Any]  # where keyword_only puts the arguments that were given

    @keyword_only
    def __init__(
        self,
        *,
        minSupport: float = 0.3,
        minConfidence: float = 0.8,
        itemsCol: str = "items",
        predictionCol: str = "prediction",
        numPartitions: int | None = None,
        maxLen: int | None = None,
    ) -> None:
        super().__init__()
        self.setParams(**self._input_kwargs)

    def setParams(self, **parameters: Any) -> Self:
        """Set any of the constructor's parameters."""
        for name, value in parameters.items():
            if value is None:
                self.clear(self.getParam(name))
            else:
                self._set(**{name: value})
        return self

    def setMinSupport(self, value: float) -> Self:
        return self._set(minSupport=value)

    def setNumPartitions(self, value: int) -> Self:
        return self._set(numPartitions=value)

    def setMaxLen(self, value: int) -> Self:
        return self._set(maxLen=value)

    def _fit(self, dataset: DataFrame) -> MinedModel:
        item_type = ItemType.of_column(dataset, self.getItemsCol(), self._model.basket_types)
        column = item_type.encode(dataset, self.getItemsCol())
        baskets = dataset.select(column.alias("items")).where("items IS NOT NULL")  # as in MLlib
        report = Report()
        model = self._model(self._mine(baskets, report), item_type, dataset.sparkSession, report)
        return self._copyValues(model._resetUid(self.uid))

    def _mine(self, baskets: DataFrame, report: Report) -> Itemsets:
        configured = config.get_config()["backend"]
        backend = configured if isinstance(configured, SparkBackend) else "spark"
        miner = self._miner(minSupport=self.getMinSupport(), max_len=self.getMaxLen(), backend=backend)
        try:
            with miner.open(baskets, None, report) as data:
                return miner.plan(data).itemsets()
        except NoTransactionsError:  # which is no error in MLlib
            return replace(miner, backend="serial").mine([[]])


class FPGrowth(MiningEstimator):
    """``pyspark.ml.fpm.FPGrowth``, with the same parameters, defaults and results.

    Parameters
    ----------
    minSupport : float, default=0.3
        The least fraction of the baskets, null ones aside, that hold an itemset.
    minConfidence : float, default=0.8
        The least confidence of a rule. It can be changed on the model.
    itemsCol : str, default="items"
        A column of arrays.
    predictionCol : str, default="prediction"
        The column that the model's ``transform`` adds.
    numPartitions : int, optional
        The partitions of ``freqItemsets`` and ``associationRules``. The search divides its own work.
    maxLen : int, optional
        The most items of an itemset. It prunes the search.
    """

    _miner = _PreciseMiner
    _model = FPGrowthModel


class UFGrowth(MiningEstimator):
    """`FPGrowth` for a column of maps from item to probability. Supports and ``freq`` are expected values."""

    _miner = _UncertainMiner
    _model = UFGrowthModel
