"""The estimator of U-Apriori, for exact expected counts level by level."""

from typing import Any

from ufpm.algorithms.exact import UAprioriMiner
from ufpm.backends import Backend
from ufpm.estimators.base import Estimator


class UApriori(Estimator):
    """Mine uncertain or precise transactions level by level: join, prune and count candidates.

    Candidates are counted where the rows lie. Pattern growth, which gives the same answer, steps in where levels
    would be hopeless: for the pairs of sparse data, for a level that would not fit in memory, and for closed and
    maximal itemsets of precise data. `partition`, `n_groups` and `task_budget` matter only there.

    Parameters
    ----------
    min_support : float, optional
        The least support, a fraction in (0, 1]. It is 0.1 when none of this, `min_count` and `top_k` is given.
    min_count : float, optional
        The least count, in place of `min_support`. It may be fractional.
    min_len : int, default=1
        The fewest items of an itemset.
    max_len : int, optional
        The most items of an itemset. It prunes the search.
    kind : {"all", "closed", "maximal"}, default="all"
        Closed itemsets have no superset of the same count; maximal ones have no frequent superset.
    top_k : int, optional
        Keep the k highest counts. With ``kind="all"`` it needs no threshold.
    top_k_per_item : int, optional
        Keep, for each frequent item, the k highest counts among the itemsets that hold it.
    any_of : list of labels, optional
        Keep only itemsets that hold at least one of these. It prunes the search.
    ignore : list of labels, optional
        Leave these out of every transaction.
    exclusive : "auto" or list of lists of labels, default="auto"
        Groups of which a transaction has at most one label, such as one classifier's classes. No itemset holds two of
        a group. "auto" finds the sets of labels whose probabilities vary and add up to 1, apart from rounding, in
        every transaction that is not empty. It needs 20 of those. ``[]`` means none.
    max_itemsets : int, default=50_000_000
        Past it, `fit` raises `TooManyItemsetsError`. It never truncates.
    backend : str or backend, optional
        ``"serial"``, ``"threads"``, ``"spark"``, ``"hadoop"`` or a backend object; by default from `get_config`.
    n_jobs : int, optional
        Threads, with -1 for all cores; by default from `get_config`.
    partition : {"auto", "items", "rows"}, default="auto"
        How the search is shared out. It never changes the answer. "rows" mines each block of rows where it lies, and
        gives way to "items" where that cannot work. "auto" takes the cheaper.
    n_groups : int, optional
        Item groups, so independent trees; by default chosen from the backend and the data. It implies "items".
    task_budget : float, optional
        Roughly how many items a growth task visits before it hands back children. ``math.inf`` is plain PFP.
        It implies "items".
    sparse_output : bool, default=True
        Whether `transform` returns a sparse matrix.
    verbose : bool, optional
        Whether to show a progress bar. By default, on a terminal or in a notebook once a fit has taken two seconds.
    min_probability : float, optional
        Keep an itemset when the probability that it occurs in at least the threshold's number of transactions,
        rounded up, reaches this.

    Attributes
    ----------
    itemsets_ : Itemsets
        The result.
    exclusive_ : list of lists of labels
        The exclusive groups that were in force.
    n_transactions_ : int
        The number of transactions, empty ones included.
    report_ : Report
        How the fit ran, and the time of each stage and task.
    n_features_in_ : int
        The number of columns, if the data was a matrix or a table.
    feature_names_in_ : ndarray of str
        Their names, if all are strings.

    Examples
    --------
    >>> visits = [{"flu": 0.9, "fever": 0.8}, {"flu": 0.4, "cough": 0.7}, {"flu": 0.7, "fever": 1.0}]
    >>> UApriori(min_count=2, min_probability=0.5).fit(visits).itemsets_
    3 itemsets in 3 transactions, showing the most frequent
    support  count  probability  itemsets
      0.667   2.00        0.766  {flu}
      0.600   1.80        0.800  {fever}
      0.473   1.42        0.504  {flu, fever}
    """

    _miner_type = UAprioriMiner

    def __init__(
        self,
        min_support: float | None = None,
        *,
        min_count: float | None = None,
        min_len: int = 1,
        max_len: int | None = None,
        kind: str = "all",
        top_k: int | None = None,
        top_k_per_item: int | None = None,
        any_of: Any = None,
        ignore: Any = None,
        exclusive: Any = "auto",
        max_itemsets: float = 50_000_000,
        backend: str | Backend | None = None,
        n_jobs: int | None = None,
        partition: str = "auto",
        n_groups: int | None = None,
        task_budget: float | None = None,
        sparse_output: bool = True,
        verbose: bool | None = None,
        min_probability: float | None = None,
    ) -> None:
        self.min_support = min_support
        self.min_count = min_count
        self.min_len = min_len
        self.max_len = max_len
        self.kind = kind
        self.top_k = top_k
        self.top_k_per_item = top_k_per_item
        self.any_of = any_of
        self.ignore = ignore
        self.exclusive = exclusive
        self.max_itemsets = max_itemsets
        self.backend = backend
        self.n_jobs = n_jobs
        self.partition = partition
        self.n_groups = n_groups
        self.task_budget = task_budget
        self.sparse_output = sparse_output
        self.verbose = verbose
        self.min_probability = min_probability
