"""UF-growth, for exact expected counts."""

from dataclasses import dataclass

from ufpm.algorithms.exact import ExactMiner


@dataclass(eq=False, repr=False, kw_only=True)
class UFGrowth(ExactMiner):
    """Mine uncertain or precise transactions by pattern growth, with exact expected counts.

    Parameters
    ----------
    {parameters}
    decimals : int, optional
        Round probabilities to so many places first. More tree nodes merge, but the answer changes.

    Attributes
    ----------
    {attributes}

    Examples
    --------
    >>> visits = [{"flu": 0.9, "fever": 0.8}, {"flu": 0.4, "cough": 0.7}, {"flu": 0.7, "fever": 1.0}]
    >>> UFGrowth(min_count=1).fit(visits).itemsets_
    3 itemsets in 3 transactions, sorted by support
    support  count  itemsets
      0.667   2.00  {flu}
      0.600   1.80  {fever}
      0.473   1.42  {flu, fever}
    """

    decimals: int | None = None

    @property
    def _decimals(self) -> int | None:
        return self.decimals
