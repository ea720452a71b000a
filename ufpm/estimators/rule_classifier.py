"""The classifier whose whole model is a short table of rules."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, column_or_1d

from ufpm.backends import Backend
from ufpm.core.alignment import check_order
from ufpm.core.limits import advising_on_memory
from ufpm.core.validation import check, plain, whole
from ufpm.estimators.table_input import FindingsTransformer
from ufpm.mining.data import open_session
from ufpm.progress.events import discard
from ufpm.results.coefficient_table import CoefficientTable
from ufpm.targets import inputs
from ufpm.targets.boosting import Boosting
from ufpm.targets.cases import LocalCases
from ufpm.targets.findings import TargetFindings
from ufpm.targets.logistic import probabilities


class RuleClassifier(ClassifierMixin, FindingsTransformer):
    """A logistic model whose features are a few conjunctions of conditions.

    A row's score is `intercept_` plus the coefficients of the rules that it meets.

    Parameters
    ----------
    max_rules : int, default=20
        The most rules. There are fewer where more would only fit noise.
    max_len : int, default=3
        The most conditions of a rule. A range such as ``33 < age ≤ 47`` is two.
    layout : {"auto", "table", "matrix"}, default="auto"
        A data frame, a dense array or equal lists of floats are a table of categories and numbers, which is encoded as
        by `TableEncoder`. With "matrix" their cells are probabilities. Anything else is transactions.
    backend : str or backend, optional
        Where rules are searched for; by default from `get_config`. The model is fitted in this process.
    n_jobs : int, optional
        Threads, with -1 for all cores; by default from `get_config`.

    Attributes
    ----------
    rules_ : result table
        The ``rule``, its ``support`` and its ``coefficient``, most influential first. With over two classes there is
        a column such as ``coefficient_flu`` for each.
    intercept_ : ndarray of shape (1,) or (n_classes,)
        The score of a row that meets no rule.
    classes_ : ndarray
        The classes, sorted. With two, a score above 0 is for the second.
    passed_over_ : list
        The table's columns that were taken for ids or free text.
    n_features_in_ : int
        The number of columns, if the data was a table or a matrix.
    feature_names_in_ : ndarray of str
        A table's column names, if all are strings.

    Examples
    --------
    >>> visits = [["fever", "cough"], ["fever"], ["cough"], []] * 25
    >>> model = RuleClassifier(max_rules=1).fit(visits, ["flu", "well", "well", "well"] * 25)
    >>> model.rules_.rule.tolist(), model.predict([["cough", "fever"], ["cough"]]).tolist()
    (['fever and cough'], ['flu', 'well'])
    """

    def __init__(
        self,
        max_rules: int = 20,
        *,
        max_len: int = 3,
        layout: str = "auto",
        backend: str | Backend | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.max_rules = max_rules
        self.max_len = max_len
        self.layout = layout
        self.backend = backend
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Choose the rules and their coefficients.

        Parameters
        ----------
        X : table or transactions
            The rows.
        y : array-like
            The class of each row.
        sample_weight : array-like, optional
            How many times each row counts.

        Returns
        -------
        self
        """
        self._forget()
        check("max_rules", self.max_rules, whole())
        check("max_len", self.max_len, whole())
        check("layout", self.layout, inputs.LAYOUT)
        source = self._source_to_fit(X, self.layout)
        check_order(X, y=y, sample_weight=sample_weight)
        weights = inputs.as_rows(inputs.weights_of(source, sample_weight))
        classes = self._number_classes(source, y, weights)

        is_of_class = classes == np.arange(len(self.classes_))[:, np.newaxis]
        transactions, conditions = inputs.encoded(source, is_of_class.astype(float), weights)
        cases = LocalCases.of(transactions, classes, weights)
        with advising_on_memory(), open_session(transactions, self.backend, self.n_jobs, discard) as session:
            model = Boosting(session, plain(self.max_rules), plain(self.max_len)).fit(cases, conditions)

        findings = TargetFindings.of(model.members, transactions, conditions)
        self._logistic_ = model.logistic
        self.intercept_ = model.logistic.intercepts
        self.rules_ = CoefficientTable(
            findings.phrases(), model.supports, model.logistic.coefficients, self.intercept_, self.classes_
        )
        self.passed_over_ = findings.passed_over
        self._findings_ = findings
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """The score of each row: with two classes the log-odds of the second, and with more, one for each class.

        Parameters
        ----------
        X : table or transactions
            Of the kind that was fitted.

        Returns
        -------
        ndarray of shape (n_rows,) or (n_rows, n_classes)
        """
        scores = self._scores(X)
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each class.

        Parameters
        ----------
        X : table or transactions
            Of the kind that was fitted.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
        """
        chances = probabilities(self._scores(X))
        return np.hstack([1 - chances, chances]) if len(self.classes_) == 2 else chances

    def predict(self, X: Any) -> np.ndarray:
        """The most probable class.

        Parameters
        ----------
        X : table or transactions
            Of the kind that was fitted.

        Returns
        -------
        ndarray of shape (n_rows,)
        """
        most_probable = self.predict_proba(X).argmax(axis=1)
        return self.classes_[most_probable]

    def _scores(self, X: Any) -> np.ndarray:
        features = self._matrix(X)
        return self._logistic_.scores(features)

    def _number_classes(self, source: inputs.Source, y: Any, weights: np.ndarray) -> np.ndarray:
        """Set `classes_`, and give each row's position in it. A row that weighs nothing brings no class."""
        if y is not None and np.asarray(y).ndim == 2:
            y = column_or_1d(y, warn=True)
        targets = inputs.targets_of(source, y)
        assert_all_finite(targets, input_name="y")
        check_classification_targets(targets)
        self.classes_ = np.unique(targets[weights > 0])
        if len(self.classes_) < 2:
            raise ValueError(f"y has only one class, {self.classes_.item()!r}, so there is nothing to tell apart.")
        return np.searchsorted(self.classes_, targets)
