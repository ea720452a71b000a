"""What the estimators that take raw tables share: scikit-learn's checks of `X`, and findings as features."""

from typing import Any

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted

from ufpm.estimators.container import ContainerAwareTransformer
from ufpm.io.transactions import Transactions
from ufpm.targets import inputs
from ufpm.targets.conditions import Table
from ufpm.targets.findings import TargetFindings


class TableTransformer(ContainerAwareTransformer):
    """Columns are matched by name where both the fitted table and a later one have names, and otherwise by position."""

    _column_names_: list[Any] | None = None
    """Those of the table that was fitted. None after transactions."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _source_to_fit(self, X: Any, layout: str) -> inputs.Source:
        source = inputs.as_source(_checked(X), layout)
        if isinstance(source, Transactions):
            if source.n_columns is not None:
                self.n_features_in_ = source.n_columns
            return source
        self._note_columns(list(source))
        return source

    def _note_columns(self, names: list[Any]) -> None:
        self._column_names_ = names
        self.n_features_in_ = len(names)
        if not inputs.are_positions(names) and all(isinstance(name, str) for name in names):
            self.feature_names_in_ = np.array(names, object)

    def _later_table(self, X: Any) -> Table:
        assert self._column_names_ is not None
        table = inputs.required_table(_checked(X))
        both_have_names = not inputs.are_positions(list(table)) and not inputs.are_positions(self._column_names_)
        # Columns that a user called x0, x1 and so on may come in another order too.
        if both_have_names or table.keys() == set(self._column_names_):
            return table
        self._check_width(len(table))
        return dict(zip(self._column_names_, table.values(), strict=True))


class FindingsTransformer(TableTransformer):
    """A subclass has a `fit` that sets `_findings_`."""

    _findings_: TargetFindings

    def transform(self, X: Any) -> Any:
        """The probability that each row meets each finding. For a table or precise transactions it is 0 or 1.

        Parameters
        ----------
        X : table or transactions
            Of the kind that was fitted. A missing cell or an unseen category meets no condition on its column.

        Returns
        -------
        sparse matrix of shape (n_rows, n_findings)
        """
        matrix = self._matrix(X)
        return matrix if self._container == "default" else matrix.toarray()

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Each finding in words.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        ndarray of str
        """
        check_is_fitted(self)
        return self._findings_.phrases()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.required = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_findings_")

    def _matrix(self, X: Any) -> Any:
        check_is_fitted(self)
        conditions = self._findings_.conditions
        if conditions is not None:
            return self._findings_.matrix(conditions.transactions(self._later_table(X)))
        transactions = inputs.as_source(_checked(X), "matrix")
        assert isinstance(transactions, Transactions)
        if transactions.by_position and transactions.n_columns is not None:
            self._check_width(transactions.n_columns)
        return self._findings_.matrix(transactions)


def _checked(X: Any) -> Any:
    """An array of numbers gets scikit-learn's own checks and messages. An array of objects may hold baskets."""
    is_numeric_array = isinstance(X, np.ndarray) and X.dtype.kind in "biufc"
    return check_array(X, dtype=None, ensure_all_finite=False) if is_numeric_array else X
