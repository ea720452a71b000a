"""The estimator that finds the subgroups in which a target is unusually high or low."""

from dataclasses import fields
from typing import Any, Self

from ufpm.backends import Backend
from ufpm.core.alignment import check_order
from ufpm.core.spark_frames import is_spark_frame
from ufpm.core.validation import plain
from ufpm.estimators.table_input import FindingsTransformer
from ufpm.targets.discovery import SubgroupMiner


class SubgroupDiscovery(FindingsTransformer):
    """Find the conjunctions of conditions under which a target's mean is furthest from its mean in all the rows.

    The quality of a subgroup is ``support ** size_exponent * (its mean - the whole mean)``. With ``max_overlap=1`` and
    ``alpha=None`` the result is exactly the best `top_k` whose quality is above 0.

    Parameters
    ----------
    top_k : int, default=10
        The most subgroups.
    max_len : int, default=3
        The most conditions of a subgroup. A range such as ``33 < age ≤ 47`` is two.
    size_exponent : float, default=0.5
        Above 0, up to 1. Lower values favour small, extreme subgroups; 1 gives weighted relative accuracy.
    direction : {"high", "low"}, default="high"
        Whether to look for high or for low means.
    max_overlap : float, default=0.5
        Pass over a subgroup whose rows have a higher Jaccard index with those of a better one.
    alpha : float or None, default=0.05
        If the target has nothing to do with `X`, the probability of any finding is at most this. Each condition of a
        finding must also move its mean by more than chance would.
    min_support : float, optional
        The least share of the rows in a subgroup.
    weights_are_rows : bool, default=False
        Whether a weight says how often its row is repeated. If not, chance is judged as if each row counted once.
    layout : {"auto", "table", "matrix"}, default="auto"
        A data frame, a dense array or equal lists of floats are a table of categories and numbers, which is encoded as
        by `TableEncoder`. With "matrix" their cells are probabilities. Anything else is transactions.
    backend : str or backend, optional
        ``"serial"``, ``"threads"``, ``"spark"``, ``"hadoop"`` or a backend object; by default from `get_config`.
    n_jobs : int, optional
        Threads, with -1 for all cores; by default from `get_config`.

    Attributes
    ----------
    subgroups_ : SubgroupTable
        The findings, best first.
    passed_over_ : list
        The table's columns that were taken for ids or free text.
    report_ : Report
        How the fit ran.
    n_features_in_ : int
        The number of columns, if the data was a table or a matrix.
    feature_names_in_ : ndarray of str
        A table's column names, if all are strings.

    Examples
    --------
    >>> import pyarrow as pa
    >>> people = pa.table({"age": [25, 40, 40, 60] * 50, "town": ["Ely", "Ely", "Rye", "Rye"] * 50})
    >>> finder = SubgroupDiscovery().fit(people, [False, False, True, False] * 50)
    >>> finder.subgroups_.subgroup[0]
    'age ≤ 40 and town = Rye'
    """

    def __init__(
        self,
        top_k: int = 10,
        *,
        max_len: int = 3,
        size_exponent: float = 0.5,
        direction: str = "high",
        max_overlap: float = 0.5,
        alpha: float | None = 0.05,
        min_support: float | None = None,
        weights_are_rows: bool = False,
        layout: str = "auto",
        backend: str | Backend | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.top_k = top_k
        self.max_len = max_len
        self.size_exponent = size_exponent
        self.direction = direction
        self.max_overlap = max_overlap
        self.alpha = alpha
        self.min_support = min_support
        self.weights_are_rows = weights_are_rows
        self.layout = layout
        self.backend = backend
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Find the subgroups of `X`.

        Parameters
        ----------
        X : table, transactions or Spark DataFrame
            The rows.
        y : array-like or str
            Booleans or numbers: an outcome, a price, a model's error. For a Spark DataFrame, the name of a column.
        sample_weight : array-like or str, optional
            How much each row counts. For a Spark DataFrame, the name of a column.

        Returns
        -------
        self
        """
        self._forget()
        miner = SubgroupMiner(**{field.name: plain(getattr(self, field.name)) for field in fields(SubgroupMiner)})
        check_order(X, y=y, sample_weight=sample_weight)
        source = X if is_spark_frame(X) else self._source_to_fit(X, self.layout)
        self.subgroups_, findings, self.report_ = miner.discover(source, y, sample_weight)
        if is_spark_frame(X) and findings.conditions is not None:
            self._note_columns([name for name in X.columns if name not in (y, sample_weight)])
        self.passed_over_ = findings.passed_over
        self._findings_ = findings
        return self
