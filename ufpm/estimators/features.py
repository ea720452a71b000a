"""Mined itemsets as features: the transformer half of the estimators."""

from collections import Counter
from dataclasses import replace
from typing import Any, Self

import numpy as np
import sklearn
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ufpm.core import limits
from ufpm.io import as_transactions
from ufpm.io.matching import ranks_in
from ufpm.io.transactions import Transactions
from ufpm.results.itemsets import Itemsets


class ItemsetTransformer(TransformerMixin, BaseEstimator):
    """A subclass has a `fit` that sets `itemsets_`."""

    sparse_output: bool
    itemsets_: Itemsets
    _container: str | None = None  # what `set_output` chose
    _columns: np.ndarray | None = None  # the column names of the table that was fitted

    def transform(self, X: Any) -> Any:
        """The probability that each transaction holds each itemset. It mines nothing.

        Parameters
        ----------
        X : baskets, matrix, table, Transactions or path
            Items are matched by label, and unknown ones are ignored. Any ids become the index of a pandas result.

        Returns
        -------
        sparse matrix, ndarray or data frame of shape (n_transactions, n_itemsets)
        """
        check_is_fitted(self)
        return self._features(as_transactions(X))

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        """`fit`, then `transform`. A generator is read once.

        Parameters
        ----------
        X : baskets, matrix, table, Transactions or path
            The transactions.
        y : None
            Ignored.
        sample_weight : array-like, optional
            As in `fit`. It changes which itemsets are found, but not their columns.

        Returns
        -------
        sparse matrix, ndarray or data frame of shape (n_transactions, n_itemsets)
        """
        self._forget()
        transactions = as_transactions(X)
        return self.fit(transactions, sample_weight=sample_weight)._features(transactions)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """A distinct name for each itemset, such as ``"milk & tea"``.

        Parameters
        ----------
        input_features : array-like of str, optional
            Names for the columns of the matrix that was fitted.

        Returns
        -------
        ndarray of str
        """
        check_is_fitted(self)
        sets = self.itemsets_._sets()
        if input_features is not None and hasattr(self, "n_features_in_"):
            names = np.asarray(input_features, object)
            if not np.array_equal(names, getattr(self, "feature_names_in_", names)):
                raise ValueError("input_features is not equal to feature_names_in_.")
            if len(names) != self.n_features_in_:
                raise ValueError(f"input_features should have length equal to {self.n_features_in_}, not {len(names)}.")
            if self._columns is None:
                sets = sets._replace(labels=names[sets.labels])
        return _distinct([" & ".join(map(str, labels)) for labels in sets.lists()])

    def set_output(self, *, transform: str | None = None) -> Self:
        """Choose the container that `transform` returns. A data frame is dense, whatever `sparse_output` is.

        Parameters
        ----------
        transform : {"default", "pandas", "polars"}, optional
            None leaves it as it is.

        Returns
        -------
        self
        """
        self._container = transform or self._container
        return super().set_output(transform=transform)

    def __sklearn_clone__(self) -> Self:
        clone = super().__sklearn_clone__()
        return clone.set_output(transform=self._container) if self._container else clone

    def _forget(self) -> None:
        for name in [name for name in vars(self) if name.endswith("_") or name == "_columns"]:
            delattr(self, name)

    def _note_columns(self, transactions: Transactions | None) -> None:
        if transactions is None or transactions.n_columns is None:
            return
        self.n_features_in_ = transactions.n_columns
        if transactions.by_position:
            return
        self._columns = transactions.labels
        if all(isinstance(label, str) for label in self._columns):
            self.feature_names_in_ = self._columns

    def _features(self, transactions: Transactions) -> Any:
        n_rows = len(transactions)
        n_itemsets = len(self.itemsets_)
        container = self._container or sklearn.get_config()["transform_output"]
        dense = not self.sparse_output or container != "default"
        too_large = ValueError(
            f"{n_rows:,} transactions by {n_itemsets:,} itemsets would store over {limits.MAX_TRANSFORM_CELLS:,} "
            "cells. Mine fewer itemsets with top_k or a higher threshold, or transform the data in batches."
        )
        if dense and n_rows * n_itemsets > limits.MAX_TRANSFORM_CELLS:
            raise too_large

        ranks = ranks_in(self.itemsets_.labels, self._with_column_names(transactions), self.itemsets_.origin.from_text)
        rows = transactions.rows.rounded(self.itemsets_.origin.parameters.get("decimals"))
        try:
            matrix = self.itemsets_._containment(rows, ranks)
        except OverflowError:
            raise too_large from None
        if not dense:
            return matrix.tocsr()
        if container == "pandas" and transactions.ids is not None:
            import pandas

            return pandas.DataFrame(matrix.toarray(order="C"), pandas.Index(transactions.ids.tolist()), copy=False)
        return matrix.toarray(order="C")

    def _with_column_names(self, transactions: Transactions) -> Transactions:
        """Where either the fitted columns or these have no names, they match by position."""
        if transactions.n_columns is None or not hasattr(self, "n_features_in_"):
            return transactions
        only_these_are_named = self._columns is None and transactions.labels.dtype == object
        if not transactions.by_position and not only_these_are_named:
            return transactions
        if transactions.n_columns != self.n_features_in_:
            raise ValueError(
                f"X has {transactions.n_columns} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        if only_these_are_named:
            return replace(transactions, labels=np.arange(self.n_features_in_), by_position=True, from_text=False)
        if self._columns is None:
            return transactions
        return replace(transactions, labels=self._columns[transactions.labels], by_position=False)


def _distinct(names: list[str]) -> np.ndarray:
    """Labels such as 1 and "1" read alike, so number the names that repeat."""
    while len(counts := Counter(names)) < len(names):
        names = [f"{name} #{column}" if counts[name] > 1 else name for column, name in enumerate(names)]
    return np.array(names, object)
