"""The four miners as scikit-learn estimators."""

import os
from copy import copy
from typing import Any, Self

from sklearn.utils import Tags

from ufpm.algorithms import docstrings
from ufpm.algorithms.export import write_gathered, write_search
from ufpm.algorithms.fpgrowth import FPGrowthMiner
from ufpm.algorithms.sampled import UFPGrowthMiner
from ufpm.algorithms.uapriori import UAprioriMiner
from ufpm.algorithms.ufgrowth import UFGrowthMiner
from ufpm.core.validation import Allowed, check
from ufpm.estimators.features import ItemsetTransformer
from ufpm.mining.data import Data
from ufpm.report import Report

_PATH_TYPE = Allowed(lambda kind: issubclass(kind, str | os.PathLike), "str or a path")


class Estimator(ItemsetTransformer):
    """What makes an estimator of a miner."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls._algorithm = cls.__name__
        if cls.__doc__:
            for placeholder, text in docstrings.SHARED.items():
                cls.__doc__ = cls.__doc__.replace(placeholder, text)

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Mine the itemsets of `X`.

        Parameters
        ----------
        X : baskets, matrix, table, Transactions, path or Spark DataFrame
            The transactions.
        y : None
            Ignored.
        sample_weight : array-like or str, optional
            How many times each transaction counts. For a Spark DataFrame, the name of a column.

        Returns
        -------
        self
        """
        self._forget()
        report = Report()
        try:
            with self._open(X, sample_weight, report) as data:
                self._fit_data(data, report)
        except BaseException:
            self._forget()
            raise
        return self

    def export(self, X: Any, folder: str | os.PathLike[str], sample_weight: Any = None) -> int:
        """Mine `X`, and have the workers write the itemsets into a new folder. The estimator is left as it is.

        The parts are Parquet with the columns of `Itemsets.to_arrow`, or JSON Lines on Hadoop. ``_SUCCESS`` comes last,
        and a failure removes the folder. With ``kind="all"`` and none of `top_k`, `top_k_per_item`, `min_probability`
        and `recount`, the itemsets never gather in one process, so `max_itemsets` may be ``math.inf``.

        Parameters
        ----------
        X : baskets, matrix, table, Transactions, path or Spark DataFrame
            The transactions.
        folder : str or path
            A local path or a URL, which must not exist.
        sample_weight : array-like or str, optional
            As in `fit`.

        Returns
        -------
        int
            The number of itemsets.
        """
        check("The type of folder", type(folder), _PATH_TYPE, "export takes the data first, and then the folder.")
        miner = copy(self)  # which may note what it learns, as UFPGrowth does of its samples
        with miner._open(X, sample_weight, Report(), new_folder=folder) as data:
            goal, choice = miner._aim(data)
            search = miner._one_search(data, goal, choice) if goal.kind == "all" and not goal.k else None
            if search is None or not search.flist.n_items:
                return write_gathered(data.session, miner._itemsets(data, goal, choice), folder)
            return write_search(search, miner._partitioning, miner._origin(data.census), folder)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = True
        return tags

    def _fit_data(self, data: Data, report: Report) -> None:
        self.itemsets_ = self._itemsets(data, *self._aim(data))
        self.exclusive_ = [list(group) for group in self.itemsets_.origin.exclusive]
        self.n_transactions_ = data.census.n_rows
        self.report_ = report
        self._note_columns(data.census.heading)


class FPGrowth(Estimator, FPGrowthMiner):
    """Mine the frequent itemsets of precise transactions by pattern growth.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {attributes}

    Examples
    --------
    >>> baskets = [["tea", "milk"], ["tea", "milk", "jam"], ["tea"], ["bread"]]
    >>> FPGrowth(min_support=0.5).fit(baskets).itemsets_
    3 itemsets in 4 transactions, sorted by support
    support  count  itemsets
       0.75      3  {tea}
       0.50      2  {milk}
       0.50      2  {tea, milk}
    """


class UFGrowth(Estimator, UFGrowthMiner):
    """Mine uncertain or precise transactions by pattern growth, with exact expected counts.

    Parameters
    ----------
    {parameters}
    {min_probability}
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


class UApriori(Estimator, UAprioriMiner):
    """Mine uncertain or precise transactions level by level: join, prune and count candidates.

    Candidates are counted where the rows lie. Pattern growth, which gives the same answer, steps in where levels
    would be hopeless: for the pairs of sparse data, for a level that would not fit in memory, and for closed and
    maximal itemsets of precise data. `partition`, `n_groups` and `task_budget` matter only there.

    Parameters
    ----------
    {parameters}
    {min_probability}

    Attributes
    ----------
    {attributes}

    Examples
    --------
    >>> visits = [{"flu": 0.9, "fever": 0.8}, {"flu": 0.4, "cough": 0.7}, {"flu": 0.7, "fever": 1.0}]
    >>> UApriori(min_count=2, min_probability=0.5).fit(visits).itemsets_
    3 itemsets in 3 transactions, sorted by support
    support  count  probability  itemsets
      0.667   2.00        0.766  {flu}
      0.600   1.80        0.800  {fever}
      0.473   1.42        0.504  {flu, fever}
    """


class UFPGrowth(Estimator, UFPGrowthMiner):
    """Estimate the frequent itemsets of uncertain transactions by FP-growth on samples of them.

    This is the sampling method of Calders et al. (2010). Aggarwal et al. (2009) use the name for another.

    Parameters
    ----------
    {parameters}
    n_samples : int or "auto", default="auto"
        Samples of each transaction. "auto" is the fewest, at least 2, that keep a count at the threshold within
        `epsilon` of the truth with probability ``1 - delta``. The bound is for each itemset alone.
        Where that takes over 32 samples and a million draws, it counts exactly instead, which is far faster.
    epsilon : float, default=0.1
        The relative error allowed.
    delta : float, default=0.01
        The probability of a larger error.
    recount : bool, default=False
        Mine at ``1 - epsilon`` times the threshold, then count the candidates exactly.
    random_state : int, RandomState or None
        One seed and one order of rows give the same samples on every backend.

    Attributes
    ----------
    {attributes}
    n_samples_ : int
        The samples taken of each transaction, or 0 where "auto" counted exactly.

    Examples
    --------
    >>> visits = [{"flu": 0.9, "fever": 0.8}, {"flu": 0.4, "cough": 0.7}] * 500
    >>> miner = UFPGrowth(min_support=0.3, random_state=0).fit(visits)
    >>> miner.n_samples_, len(miner.itemsets_)
    (6, 4)
    """
