"""Mined itemsets as features: the transformer half of the estimators."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ufpm.core import limits
from ufpm.core.alignment import check_order
from ufpm.estimators.container import ContainerAwareTransformer
from ufpm.io import as_transactions
from ufpm.io.transactions import Transactions
from ufpm.results.itemsets import Itemsets
from ufpm.results.matching import ranks_in


class ItemsetTransformer(ContainerAwareTransformer):
    """A subclass has a `fit` that sets `itemsets_`."""

    sparse_output: bool
    itemsets_: Itemsets
    _column_names_: np.ndarray | None = None  # the column names of the table that was fitted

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
        check_order(X, sample_weight=sample_weight)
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
            if self._column_names_ is None:
                sets = sets._replace(labels=names[sets.labels])
        return _distinct([" & ".join(map(str, labels)) for labels in sets.lists()])

    def _note_columns(self, transactions: Transactions | None) -> None:
        if transactions is None or transactions.n_columns is None:
            return
        self.n_features_in_ = transactions.n_columns
        if transactions.by_position:
            return
        self._column_names_ = transactions.labels
        if all(isinstance(label, str) for label in self._column_names_):
            self.feature_names_in_ = self._column_names_

    def _features(self, transactions: Transactions) -> Any:
        n_rows = len(transactions)
        n_itemsets = len(self.itemsets_)
        dense = not self.sparse_output or self._container != "default"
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
        if self._container == "pandas" and transactions.ids is not None:
            import pandas

            return pandas.DataFrame(matrix.toarray(order="C"), pandas.Index(transactions.ids.tolist()), copy=False)
        return matrix.toarray(order="C")

    def _with_column_names(self, transactions: Transactions) -> Transactions:
        """Where either the fitted columns or these have no names, they match by position."""
        if transactions.n_columns is None or not hasattr(self, "n_features_in_"):
            return transactions
        only_these_are_named = self._column_names_ is None and transactions.labels.dtype == object
        if not transactions.by_position and not only_these_are_named:
            return transactions
        self._check_width(transactions.n_columns)
        if only_these_are_named:
            return replace(transactions, labels=np.arange(self.n_features_in_), by_position=True, from_text=False)
        if self._column_names_ is None:
            return transactions
        return replace(transactions, labels=self._column_names_[transactions.labels], by_position=False)


def _distinct(names: list[str]) -> np.ndarray:
    """Labels such as 1 and "1" read alike, so number the names that repeat."""
    while len(counts := Counter(names)) < len(names):
        names = [f"{name} #{column}" if counts[name] > 1 else name for column, name in enumerate(names)]
    return np.array(names, object)
