"""What the four estimators share: `fit` and `export`."""

import os
from dataclasses import replace
from typing import Any, ClassVar, Self

from sklearn.utils import Tags

from ufpm.algorithms.export import Destination, write_itemsets
from ufpm.algorithms.miner import Miner
from ufpm.algorithms.plan import Plan
from ufpm.core.signals import unwinding_on_sigterm
from ufpm.core.validation import FLAG, Allowed, check
from ufpm.estimators.features import ItemsetTransformer
from ufpm.mining.data import Data
from ufpm.report import Report

_PATH_TYPE = Allowed(lambda kind: issubclass(kind, str | os.PathLike), "str or a path")


class Estimator(ItemsetTransformer):
    """A subclass stores the parameters of its miner under their own names."""

    _miner_type: ClassVar[type[Miner]]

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
        miner = self._miner()
        report = Report()
        try:
            with miner.open(X, sample_weight, report) as data:
                self._fit_plan(self._plan(miner, data), report)
        except BaseException:
            self._forget()
            raise
        return self

    def export(
        self, X: Any, folder: str | os.PathLike[str], sample_weight: Any = None, *, overwrite: bool = False
    ) -> int:
        """Mine `X`, and have the workers write the itemsets into a new folder. The estimator is left as it is.

        The parts are Parquet with the columns of `Itemsets.to_arrow`, or JSON Lines on Hadoop. ``_SUCCESS`` comes last,
        and a failure removes the folder. With ``kind="all"`` and none of `top_k`, `top_k_per_item`, `min_probability`
        and `recount`, the itemsets never gather in one process, so `max_itemsets` may be ``math.inf``.

        Parameters
        ----------
        X : baskets, matrix, table, Transactions, path or Spark DataFrame
            The transactions.
        folder : str or path
            A local path or a URL, which must not exist, unless `overwrite` replaces it.
        sample_weight : array-like or str, optional
            As in `fit`.
        overwrite : bool, default=False
            Whether to replace an earlier export in that folder, once the new one is whole. Anything else there is
            still an error.

        Returns
        -------
        int
            The number of itemsets.
        """
        check("The type of folder", type(folder), _PATH_TYPE, "export takes the data first, and then the folder.")
        check("overwrite", overwrite, FLAG)
        miner = self._miner()
        destination = Destination(os.fspath(folder), overwrite)
        with unwinding_on_sigterm(), miner.open(X, sample_weight, Report(), before_reading=destination.check) as data:
            return write_itemsets(self._plan(miner, data), destination)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = True
        return tags

    def _miner(self) -> Miner:
        """The miner with the parameters as they are now. Making it checks them."""
        check("sparse_output", self.sparse_output, FLAG)
        parameters = {name: getattr(self, name) for name in self._miner_type.parameter_names()}
        return self._miner_type(**parameters)

    def _plan(self, miner: Miner, data: Data) -> Plan:
        """The miner's plan, with an origin that names this class and any parameters that it adds."""
        plan = miner.plan(data)
        parameters = miner.parameters | self.get_params(deep=False)
        return replace(plan, origin=replace(plan.origin, estimator=type(self).__name__, parameters=parameters))

    def _fit_plan(self, plan: Plan, report: Report) -> None:
        self.itemsets_ = plan.itemsets()
        self.exclusive_ = [list(group) for group in plan.origin.exclusive]
        self.n_transactions_ = plan.data.census.n_rows
        self.report_ = report
        if plan.n_samples is not None:
            self.n_samples_ = plan.n_samples
        self._note_columns(plan.data.census.heading)
