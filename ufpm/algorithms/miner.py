"""What the four miners share: the parameters, and the steps from data to itemsets.

A miner needs no scikit-learn, whose import takes longer than most commands do. estimators.py adds that.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ufpm.algorithms.choice import choose_items
from ufpm.algorithms.export import OneSearch
from ufpm.algorithms.parameters import check_parameters
from ufpm.backends import Backend
from ufpm.core import limits
from ufpm.core.goal import ANY_COUNT, Found, Goal
from ufpm.core.validation import plain
from ufpm.mining.by_items import ItemSettings
from ufpm.mining.census import Census
from ufpm.mining.certain import search_around_certain_items
from ufpm.mining.data import Data, open_data
from ufpm.mining.partitioning import Partitioning, grow
from ufpm.mining.ranking import FList, ItemChoice, constrain, least_item_count, rank_items
from ufpm.mining.selection import choose
from ufpm.progress.events import Learned, StageStarted
from ufpm.progress.watch import watch
from ufpm.report import Report
from ufpm.results.itemsets import Itemsets
from ufpm.results.origin import Origin

DEFAULT_SUPPORT = 0.1


class Mined(NamedTuple):
    """What a miner found, before the choice of kind and top k."""

    flist: FList
    found: Found
    extras: dict[str, np.ndarray]
    """Further columns of the result, with a value for each node of the trie."""


@dataclass(eq=False, repr=False)
class Miner:
    """A subclass overrides `_mine` or `_extend`, and adds its own parameters as fields."""

    min_support: float | None = None
    _: KW_ONLY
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
    sparse_output: bool = True
    verbose: bool | None = None

    _algorithm: ClassVar[str]

    @property
    def _decimals(self) -> int | None:
        return None

    @contextmanager
    def _open(self, X: Any, sample_weight: Any, report: Report, **options: Any) -> Iterator[Data]:
        check_parameters(parameters_of(self))
        settings: dict[str, Any] = {"decimals": self._decimals, "backend": self.backend, "n_jobs": self.n_jobs}
        with (
            limits.advising_on_memory(),
            watch(report, self.verbose) as emit,
            open_data(X, sample_weight, emit=emit, **settings, **options) as data,
        ):
            yield data

    def _aim(self, data: Data) -> tuple[Goal, ItemChoice]:
        """What the parameters ask of this data."""
        return self._goal(data), choose_items(data, self.any_of, self.ignore, self.exclusive)

    def _itemsets(self, data: Data, goal: Goal, choice: ItemChoice) -> Itemsets:
        flist, found, extras = self._mine(data, goal, choice)
        data.session.emit(StageStarted("aggregate"))
        found = choose(found, constrain(goal, flist, choice))
        groups = [data.census.labels[group].tolist() for group in choice.exclusive]
        origin = replace(self._origin(data.census), exclusive=groups)
        return Itemsets._from_fit(found.trie, found.chosen, flist.labels, origin, **extras)

    def _mine(self, data: Data, goal: Goal, choice: ItemChoice) -> Mined:
        return self._search(data, goal, choice)

    def _one_search(self, data: Data, goal: Goal, choice: ItemChoice) -> OneSearch | None:
        """For `export`: the search that finds just what `_mine` does, or None if `_mine` filters afterwards."""
        flist = rank_items(data.census, goal.threshold, choice)
        return OneSearch(data, flist, constrain(goal, flist, choice))

    def _search(self, data: Data, goal: Goal, choice: ItemChoice) -> Mined:
        """Rank the items, and find their itemsets."""
        flist = rank_items(data.census, least_item_count(data.census, goal, choice), choice)
        goal = constrain(goal, flist, choice)
        found = None
        if data.recall is not None and self._partitioning.may_go_by_rows:
            found = data.recall(data, flist, goal)
        if found is None:
            found = search_around_certain_items(data, flist, goal, self._extend)
        return Mined(flist, found, {})

    def _extend(self, data: Data, flist: FList, goal: Goal) -> Found:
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
        return DEFAULT_SUPPORT * census.total_weight if self.top_k is None else None

    def _origin(self, census: Census) -> Origin:
        return Origin(
            n_transactions=census.n_rows,
            total_weight=census.total_weight,
            whole_weights=census.whole_weights,
            from_text=census.heading.from_text,
            longest_transaction=census.longest_row,
            estimator=self._algorithm,
            parameters=parameters_of(self),
        )


def parameters_of(miner: Miner) -> dict[str, Any]:
    """In the order of scikit-learn's `get_params`."""
    return {name: getattr(miner, name) for name in sorted(field.name for field in fields(miner))}


def mine(miner: Miner, X: Any) -> Itemsets:
    """What a fit finds, without what else an estimator keeps."""
    with miner._open(X, None, Report()) as data:
        return miner._itemsets(data, *miner._aim(data))
