"""The four miners and the stream miner, as scikit-learn estimators."""

from ufpm.algorithms.fpgrowth import FPGrowth
from ufpm.algorithms.stream import StreamMiner
from ufpm.algorithms.uapriori import UApriori
from ufpm.algorithms.ufgrowth import UFGrowth
from ufpm.algorithms.ufpgrowth import UFPGrowth

__all__ = ["FPGrowth", "StreamMiner", "UApriori", "UFGrowth", "UFPGrowth"]
