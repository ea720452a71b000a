"""The fitted models. The driver holds the itemsets and rules as tries; executors turn them into rows."""

import sys
from typing import Any, ClassVar

from pyspark.ml import Model
from pyspark.ml.util import MLReadable, MLReader, MLWritable, MLWriter
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import ArrayType, DataType, DoubleType, LongType, MapType

from ufpm.report import Report
from ufpm.results.itemsets import Itemsets
from ufpm.results.rules import Rules
from ufpm.spark import frames
from ufpm.spark.labels import ItemType
from ufpm.spark.parameters import MiningParams
from ufpm.spark.storage import ModelReader, ModelWriter


class MinedModel(Model, MiningParams, MLReadable, MLWritable):
    basket_types: ClassVar[tuple[type, ...]]
    _freq_type: ClassVar[DataType]

    def __init__(
        self, itemsets: Itemsets, item_type: ItemType, session: SparkSession, report: Report | None = None
    ) -> None:
        super().__init__()
        self.itemsets = itemsets
        """The result as ufpm's own `Itemsets`, for all that MLlib lacks."""
        self.report = report
        """How the fit ran, as an estimator's ``report_``. A loaded model has None."""
        self.item_type = item_type
        self._session = session
        self._last_rules: tuple[float, Rules] | None = None

    def __repr__(self) -> str:
        return f"{type(self).__name__}: uid={self.uid}, {len(self.itemsets):,} itemsets"

    @property
    def freqItemsets(self) -> DataFrame:
        """The columns ``items`` and ``freq``."""
        return frames.itemset_frame(
            self._session, self.itemsets, self.item_type, self._freq_type, self.getNumPartitions()
        )

    @property
    def associationRules(self) -> DataFrame:
        """The columns ``antecedent``, ``consequent`` (of one item), ``confidence``, ``lift`` and ``support``."""
        return frames.rule_frame(self._session, self._rules(), self.item_type, self.getNumPartitions())

    def _transform(self, dataset: DataFrame) -> DataFrame:
        items = self.getItemsCol()
        prediction = self.getPredictionCol()
        if prediction in dataset.columns:
            raise ValueError(f"The column {prediction!r} exists already. Drop it, or set predictionCol.")
        item_type = ItemType.of_column(dataset, items, self.basket_types)
        return frames.with_predictions(dataset, items, prediction, item_type, self._rules())

    def _rules(self) -> Rules:
        min_confidence = self.getMinConfidence()
        if self._last_rules is None or self._last_rules[0] != min_confidence:
            self._last_rules = min_confidence, self._find_rules(min_confidence)
        return self._last_rules[1]

    def _find_rules(self, min_confidence: float) -> Rules:
        # They need no limit of their own: an itemset gives at most one rule for each of its items.
        return self.itemsets.rules(min_confidence, max_consequent_len=1, max_rules=sys.maxsize)

    def write(self) -> MLWriter:
        return ModelWriter(self)

    @classmethod
    def read(cls: Any) -> MLReader:
        return ModelReader(cls)


class FPGrowthModel(MinedModel):
    """The model of `FPGrowth`. ``transform`` adds the items that a basket's rules point to and that it lacks."""

    basket_types = (ArrayType,)
    _freq_type = LongType()

    def _find_rules(self, min_confidence: float) -> Rules:
        rules = super()._find_rules(min_confidence)
        counts = rules._counts()
        return rules[counts.count / counts.left_count >= min_confidence]  # as in MLlib, to the last bit


class UFGrowthModel(MinedModel):
    """The model of `UFGrowth`. ``transform`` takes maps or arrays, and adds items that a basket may lack."""

    basket_types = (MapType, ArrayType)
    _freq_type = DoubleType()
