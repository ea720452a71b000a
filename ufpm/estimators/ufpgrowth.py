"""The estimator of UFP-growth, for expected counts estimated from samples."""

from typing import Any

from ufpm.algorithms.sampled import UFPGrowthMiner
from ufpm.backends import Backend
from ufpm.estimators.base import Estimator


class UFPGrowth(Estimator):
    """Estimate the frequent itemsets of uncertain transactions by FP-growth on samples of them.

    This is the sampling method of Calders et al. (2010). Aggarwal et al. (2009) use the name for another.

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
    n_samples : int, float or "auto", default="auto"
        Samples of each transaction. With a fraction below 1, each is drawn once with that probability. "auto" is the
        least that keeps a count at the threshold within `epsilon` of the truth with probability ``1 - delta``, and at
        least 1 for precise data. The bound is for each itemset alone.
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
    n_samples_ : int or float
        The samples taken of each transaction, which may be a fraction, or 0 where "auto" counted exactly.

    Examples
    --------
    >>> visits = [{"flu": 0.9, "fever": 0.8}, {"flu": 0.4, "cough": 0.7}] * 500
    >>> miner = UFPGrowth(min_support=0.3, random_state=0).fit(visits)
    >>> miner.n_samples_, len(miner.itemsets_)
    (6, 4)
    """

    _miner_type = UFPGrowthMiner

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
        n_samples: float | str = "auto",
        epsilon: float = 0.1,
        delta: float = 0.01,
        recount: bool = False,
        random_state: Any = None,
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
        self.n_samples = n_samples
        self.epsilon = epsilon
        self.delta = delta
        self.recount = recount
        self.random_state = random_state
