"""UF-growth, for exact expected counts."""

from dataclasses import dataclass

from ufpm.algorithms.exact import ExactMiner


@dataclass(eq=False, repr=False, kw_only=True)
class UFGrowthMiner(ExactMiner):
    """Pattern growth on the probabilities themselves."""

    _algorithm = "UFGrowth"

    decimals: int | None = None

    @property
    def _decimals(self) -> int | None:
        return self.decimals
