"""The transformer from a table of categories and numbers to items."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ufpm.core.alignment import check_order
from ufpm.core.labels import encode, find_labels
from ufpm.core.rows import Rows
from ufpm.estimators.table_input import TableTransformer
from ufpm.io.convert.categories import check_bins, from_categories
from ufpm.io.options import DEFAULT_BINS
from ufpm.io.transactions import Transactions
from ufpm.io.values import as_floats
from ufpm.targets import inputs
from ufpm.targets.conditions import Conditions, CutColumn, Table, columns_named, numbers_in
from ufpm.targets.encoding import learn_conditions

MOST_NUMBERED_CLASSES = 20  # integers with more values than this are taken for amounts


class TableEncoder(TableTransformer):
    """Turn each row of a table of categories and numbers into a transaction, with cuts that are learned in `fit`.

    Without `y`, the items are those of `Transactions.from_table`, such as ``"town=Ely"`` and ``"age=[25, 45)"``. With
    `y`, numbers are cut where the target changes most, and each side of each cut is an item: ``"age ≤ 30"`` and
    ``"age > 30"``. Columns of ids or free text are then passed over. A missing cell or a new category gives no item.

    Parameters
    ----------
    bins : "auto", int or dict, default="auto"
        The number of ranges of each column of numbers. "auto" is 3 without `y`; with `y` it is 4 to 8, as the target
        needs, with at most 256 cuts in all. A dict gives columns their own number, their edges, or None for a
        category of each value.

    Attributes
    ----------
    bins_ : dict
        The edges or cuts of each column of numbers.
    labels_ : ndarray of str
        All the items.
    passed_over_ : list
        The columns that were taken for ids or free text.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of str
        Their names, if all are strings.

    Examples
    --------
    >>> import pyarrow as pa
    >>> people = pa.table({"age": [21, 28, 37, 52], "town": ["Ely", "Ely", "Rye", "Rye"]})
    >>> encoder = TableEncoder(bins=2).fit(people, [False, False, True, True])
    >>> list(encoder.transform(pa.table({"age": [33, None], "town": ["Hull", "Ely"]})))
    [{'age > 30': 1.0}, {'town=Ely': 1.0}]
    """

    _conditions_: Conditions | None

    def __init__(self, bins: Any = "auto") -> None:
        self.bins = bins

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn the categories and the cuts.

        Parameters
        ----------
        X : pandas, Polars or Arrow table, or array
            The columns of an array are called ``x0``, ``x1`` and so on.
        y : array-like, optional
            Classes or numbers to choose the cuts against. A pipeline passes its own.
        sample_weight : array-like, optional
            How much each row counts when cuts are chosen against `y`.

        Returns
        -------
        self
        """
        self._forget()
        table = self._source_to_fit(X, "table")
        assert not isinstance(table, Transactions)
        is_automatic = isinstance(self.bins, str) and self.bins == "auto"
        bins = self.bins
        if isinstance(bins, Mapping):
            bins = {inputs.column_name(name): own for name, own in bins.items()}
        if not is_automatic:
            check_bins(bins, table)

        if y is None:
            transactions = from_categories(table, DEFAULT_BINS if is_automatic else bins)
            self._conditions_ = None
            self.bins_ = transactions.bins
            self.passed_over_ = []
            self.labels_ = transactions.labels
            return self
        check_order(X, y=y, sample_weight=sample_weight)
        targets = _measures(inputs.targets_of(table, y))
        weights = inputs.as_rows(inputs.weights_of(table, sample_weight))
        conditions = learn_conditions(table, targets, weights, bins)
        self._conditions_ = conditions
        self.bins_ = {
            column.name: column.cuts.tolist() for column in conditions.columns if isinstance(column, CutColumn)
        }
        self.passed_over_ = conditions.passed_over
        self.labels_ = conditions.labels
        return self

    def transform(self, X: Any) -> Any:
        """The items of each row.

        Parameters
        ----------
        X : pandas, Polars or Arrow table, or array
            It must have the columns that were fitted.

        Returns
        -------
        Transactions
            Which the miners take. After ``set_output(transform="pandas")`` it is a frame of booleans, for any model.
        """
        check_is_fitted(self)
        table = self._later_table(X)
        rows = self._ranges(table) if self._conditions_ is None else self._conditions_.transactions(table).rows
        if self._container == "default":
            return Transactions(rows.indptr, rows.items, None, self.labels_)
        cells = np.zeros((rows.n_rows, len(self.labels_)), bool)
        cells[rows.entry_rows, rows.items] = True
        return cells

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The labels of all the items.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        ndarray of str
        """
        check_is_fitted(self)
        return self.labels_.astype(object)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "labels_")

    def _ranges(self, table: Table) -> Rows:
        """The rows as `from_table` makes them with the fitted edges, without the labels that the fit did not see."""
        assert self._column_names_ is not None and self.bins_ is not None
        table = columns_named(table, self._column_names_)
        for name in self.bins_:
            numbers_in(name, table[name])  # which refuses text where there were numbers
        transactions = from_categories(table, {name: self.bins_.get(name) for name in table})
        # The item of a column of booleans is its bare name, also if the column now holds 0 and 1.
        bare_names = {f"{name}=1": str(name) for name in table if str(name) in self.labels_}
        labels = [bare_names.get(label, label) for label in transactions.labels.tolist()]
        items = find_labels(labels, self.labels_, from_text=False)[transactions.items]
        return transactions.rows._replace(items=items).filter(items >= 0)


def _measures(targets: np.ndarray) -> np.ndarray:
    """A row for each class, with whether each target is of it; or one row of amounts."""
    codes, values = encode(targets.tolist())
    are_numbers = np.isfinite(as_floats(values)).all()
    are_few_integers = len(values) <= MOST_NUMBERED_CLASSES and targets.dtype.kind in "iu"
    if are_numbers and not are_few_integers:
        return as_floats(targets)[np.newaxis]
    return (codes == np.arange(len(values))[:, np.newaxis]).astype(float)
