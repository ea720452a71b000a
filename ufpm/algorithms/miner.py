"""What the four miners share: the parameters, and the steps from data to a plan."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import partial
from typing import Any, ClassVar

from ufpm.algorithms.choice import choose_items
from ufpm.algorithms.parameters import check_parameters
from ufpm.algorithms.plan import Plan
from ufpm.backends import Backend
from ufpm.core import limits
from ufpm.core.goal import ANY_COUNT, Found, Goal
from ufpm.core.validation import plain
from ufpm.mining.by_items import ItemSettings
from ufpm.mining.census import Census
from ufpm.mining.certain import search_around_certain_items
from ufpm.mining.classes import may_have_classes
from ufpm.mining.data import Data, open_data
from ufpm.mining.partitioning import Partitioning, grow
from ufpm.mining.ranking import FList, ItemChoice, constrain, least_item_count, rank_items
from ufpm.progress.events import Learned
from ufpm.progress.watch import watch
from ufpm.report import Report
from ufpm.results.itemsets import Itemsets
from ufpm.results.origin import Origin, census_facts


@dataclass(frozen=True, eq=False, kw_only=True)
class Miner:
    """An algorithm with checked parameters, which its estimator documents.

    A subclass adds its own parameters as fields, and overrides `_plan` or `_find`.
    """

    name: ClassVar[str]
    """That of its estimator, by which users know it."""

    min_support: float | None = None
    min_count: float | None = None
    min_len: int = 1
    max_len: int | None = None
    kind: str = "all"
    top_k: int | None = None
    top_k_per_item: int | None = None
    any_of: Any = None
    ignore: Any = None
    exclusive: Any = "auto"
    max_itemsets: float = limits.MAX_ITEMSETS
    backend: str | Backend | None = None
    n_jobs: int | None = None
    partition: str = "auto"
    n_groups: int | None = None
    task_budget: float | None = None
    verbose: bool | None = None

    def __post_init__(self) -> None:
        check_parameters(self.parameters)

    @classmethod
    def parameter_names(cls) -> list[str]:
        """In the order of scikit-learn's `get_params`."""
        return sorted(field.name for field in fields(cls))

    @property
    def parameters(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.parameter_names()}

    @property
    def rounding(self) -> int | None:
        """The decimal places to which probabilities are rounded before they are counted, if they are."""
        return None

    def mine(self, X: Any) -> Itemsets:
        """What a fit finds, without what else an estimator keeps."""
        with self.open(X, None, Report()) as data:
            return self.plan(data).itemsets()

    @contextmanager
    def open(self, X: Any, sample_weight: Any, report: Report, **options: Any) -> Iterator[Data]:
        """Start the backend, and give `X` as counted blocks. The `options` go to `open_data`."""
        settings: dict[str, Any] = {"decimals": self.rounding, "backend": self.backend, "n_jobs": self.n_jobs}
        with (
            limits.advising_on_memory(),
            watch(report, self.verbose) as emit,
            open_data(X, sample_weight, emit=emit, least_count=self._least_count_of_use, **settings, **options) as data,
        ):
            yield data

    def plan(self, data: Data) -> Plan:
        """Decide what the parameters ask of this data, and how to find it."""
        goal = self._goal(data)
        choice = choose_items(data, self.any_of, self.ignore, self.exclusive)
        return self._plan(data, goal, choice)

    def _plan(self, data: Data, goal: Goal, choice: ItemChoice) -> Plan:
        """The plan of a search that finds just what the goal asks for."""
        flist = rank_items(data.census, self._least_item_count(data, goal, choice), choice)
        return Plan(
            data=data,
            flist=flist,
            search_goal=constrain(goal, flist, choice),
            result_goal=goal,
            partitioning=self._partitioning,
            find=partial(search_around_certain_items, find=self._find),
            origin=self._origin(data.census, choice),
        )

    def _least_count_of_use(self, data: Data) -> float:
        """Labels with a lower count need not reach the driver. A rare one may still be named, or be a class."""
        is_automatic = isinstance(self.exclusive, str)
        needs_all_for_groups = may_have_classes(data) if is_automatic else len(self.exclusive) > 0
        if needs_all_for_groups or self.any_of is not None or self.ignore is not None:
            return 0
        return self._threshold(data.census) or 0

    def _least_item_count(self, data: Data, goal: Goal, choice: ItemChoice) -> float:
        if data.sampler is not None:  # the exact counts do not tell which items will be among the sampled top k
            return goal.threshold
        return least_item_count(data.census, goal, choice)

    def _find(self, data: Data, flist: FList, goal: Goal) -> Found:
        return grow(data, flist, goal, self._partitioning)

    @property
    def _partitioning(self) -> Partitioning:
        return Partitioning(self.partition, ItemSettings(plain(self.n_groups), plain(self.task_budget)))

    def _goal(self, data: Data) -> Goal:
        threshold = self._threshold(data.census)
        data.session.emit(Learned({"threshold": threshold}))
        return Goal(
            threshold=ANY_COUNT if threshold is None else threshold,
            min_len=plain(self.min_len),
            max_len=plain(self.max_len),
            kind=self.kind,
            top_k=plain(self.top_k),
            top_k_per_item=plain(self.top_k_per_item),
            max_itemsets=plain(self.max_itemsets),
        )

    def _threshold(self, census: Census) -> float | None:
        if self.min_count is not None:
            return float(plain(self.min_count))
        if self.min_support is not None:
            return float(plain(self.min_support)) * census.total_weight
        return limits.DEFAULT_SUPPORT * census.total_weight if self.top_k is None else None

    def _origin(self, census: Census, choice: ItemChoice) -> Origin:
        return Origin(
            **census_facts(census),
            from_text=census.heading.from_text,
            longest_transaction=census.longest_row,
            exclusive=[census.labels[group].tolist() for group in choice.exclusive],
            estimator=self.name,
            parameters=self.parameters,
        )
