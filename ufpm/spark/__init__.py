"""Estimators for ``pyspark.ml`` that take the place of ``pyspark.ml.fpm.FPGrowth``. Importing this imports pyspark."""

from ufpm.spark.estimators import FPGrowth, UFGrowth
from ufpm.spark.models import FPGrowthModel, UFGrowthModel

__all__ = ["FPGrowth", "FPGrowthModel", "UFGrowth", "UFGrowthModel"]
