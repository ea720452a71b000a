"""FP-growth, for precise data."""

from ufpm.algorithms.miner import Miner
from ufpm.core.goal import Goal
from ufpm.mining.data import Data


class FPGrowthMiner(Miner):
    """Pattern growth that refuses probabilities."""

    _algorithm = "FPGrowth"

    def _goal(self, data: Data) -> Goal:
        if uncertainty := data.census.uncertainty:
            label = data.census.labels.item(uncertainty.item)
            raise ValueError(
                f"FPGrowth takes precise data, but {label!r} has the probability {uncertainty.probability} in "
                f"transaction {uncertainty.row}. Use UFGrowth for uncertain data."
            )
        return super()._goal(data)
