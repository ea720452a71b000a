"""What the four miners share: the parameters and `fit`."""

from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

from sklearn.utils import Tags

from ufpm.algorithms.features import ItemsetTransformer
from ufpm.algorithms.parameters import check_parameters
from ufpm.backends import Backend, config
from ufpm.core import limits
from ufpm.core.goal import ANY_COUNT, Found, Goal
from ufpm.core.validation import plain
from ufpm.mining.selection import choose
from ufpm.mining.session import Job
from ufpm.progress import Progress
from ufpm.results.itemsets import Itemsets
from ufpm.sampling import Sampler
from ufpm.stages.count import Census

DEFAULT_SUPPORT = 0.1

_PARAMETERS = """min_support : float, optional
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
    max_itemsets : int, default=50_000_000
        Past it, `fit` raises `TooManyItemsetsError`. It never truncates.
    backend : str or backend, optional
        ``"serial"``, ``"threads"``, ``"spark"``, ``"hadoop"`` or a backend object; by default from `get_config`.
    n_jobs : int, optional
        Threads, with -1 for all cores; by default from `get_config`.
    n_groups : int, optional
        Item groups, so independent trees; by default chosen from the backend and the data.
    task_budget : float, optional
        Roughly how many items a growth task visits before it hands back children. ``math.inf`` is plain PFP.
    sparse_output : bool, default=True
        Whether `transform` returns a sparse matrix.
    verbose : bool, optional
        Whether to show a progress bar. By default, on a terminal or in a notebook once a fit has taken two seconds."""

_ATTRIBUTES = """itemsets_ : Itemsets
        The result.
    n_transactions_ : int
        The number of transactions, empty ones included.
    report_ : Report
        The time of each stage and task.
    n_features_in_ : int
        The number of columns, if the data was a matrix or a table.
    feature_names_in_ : ndarray of str
        Their names, if all are strings."""


@dataclass(eq=False, repr=False)
class Miner(ItemsetTransformer, ABC):
    """The base of the estimators. A subclass supplies `_mine`, and adds its own parameters as fields."""

    min_support: float | None = None
    _: KW_ONLY
    min_count: float | None = None
    min_len: int = 1
    max_len: int | None = None
    kind: str = "all"
    top_k: int | None = None
    top_k_per_item: int | None = None
    max_itemsets: int = limits.MAX_ITEMSETS
    backend: str | Backend | None = None
    n_jobs: int | None = None
    n_groups: int | None = None
    task_budget: float | None = None
    sparse_output: bool = True
    verbose: bool | None = None

    _parameter_docs = _PARAMETERS

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__doc__:
            cls.__doc__ = cls.__doc__.replace("{parameters}", cls._parameter_docs).replace("{attributes}", _ATTRIBUTES)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Mine the itemsets of `X`.

        Parameters
        ----------
        X : baskets, matrix, table, Transactions, path or Spark DataFrame
            The transactions.
        y : None
            Ignored.

        Returns
        -------
        self
        """
        self._forget()
        check_parameters(self.get_params(deep=False))
        backend, n_jobs = config.resolve(self.backend, self.n_jobs)
        try:
            with Progress(self.verbose) as progress, backend.start(n_jobs) as engine:
                job = Job(engine, X, self._decimals, progress)
                self.itemsets_ = self._mine(job, self._goal(job.census))
            self.n_transactions_, self.report_ = job.census.n_rows, job.finish()
            self._note_columns(job.transactions)
        except BaseException:
            self._forget()
            raise
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags

    @abstractmethod
    def _mine(self, job: Job, goal: Goal) -> Itemsets: ...

    def _search(self, job: Job, goal: Goal) -> Found:
        job.rank_items(goal.least_item_count(job.census.counts))
        return self._extend(job, goal)

    def _extend(self, job: Job, goal: Goal, sampler: Sampler | None = None) -> Found:
        """Find the itemsets of the ranked items."""
        return job.grow(goal, plain(self.n_groups), plain(self.task_budget), sampler)

    @staticmethod
    def _itemsets(job: Job, found: Found, goal: Goal, **extras: Any) -> Itemsets:
        with job.stage("aggregate"):
            found = choose(found, goal)
            return Itemsets._of(found.trie, found.chosen, job.labels, job.census.n_rows, **extras)

    def _goal(self, census: Census) -> Goal:
        if self.min_count is not None:
            threshold = float(plain(self.min_count))
        elif self.min_support is None and self.top_k is not None:
            threshold = ANY_COUNT
        else:
            threshold = float(plain(self.min_support) or DEFAULT_SUPPORT) * census.n_rows
        # A max_len that cuts nothing must not keep closed and maximal itemsets from pruning.
        max_len = self.max_len if self.max_len and self.max_len < census.longest_row else None
        options = self.min_len, max_len, self.kind, self.top_k, self.top_k_per_item, self.max_itemsets
        return Goal(threshold, *map(plain, options))
