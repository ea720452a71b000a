"""What a miner has decided to do with some data. `fit` and `export` carry out the same plan."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ufpm.core.goal import ANY_COUNT, Found, Goal
from ufpm.core.limits import TooManyItemsetsError
from ufpm.mining.data import Data
from ufpm.mining.partitioning import Find, Partitioning
from ufpm.mining.ranking import FList
from ufpm.mining.selection import choose
from ufpm.mining.top_k import find_within_limit
from ufpm.progress.events import StageStarted
from ufpm.results.emptiness import why_no_itemsets
from ufpm.results.itemsets import Itemsets
from ufpm.results.origin import Origin

DerivedColumns = Mapping[str, Callable[[np.ndarray], np.ndarray]]
"""Further columns of a result, by name, each as a function of the counts."""


class Verified(NamedTuple):
    """The candidates that passed a second look at the rows."""

    found: Found
    columns: dict[str, np.ndarray]
    """What that look measured, for each node of the trie."""


@dataclass(frozen=True, kw_only=True)
class Plan:
    """One search, and the steps from what it finds to the result."""

    data: Data
    """As the search is to see it: with a sampler, if it is sampled."""
    flist: FList
    search_goal: Goal
    """What the search is to find, in the ranks of the F-list."""
    result_goal: Goal
    """What the user asked for. It is stricter than `search_goal` where the search finds only candidates."""
    partitioning: Partitioning
    find: Find
    origin: Origin
    verify: Callable[[Found], Verified] | None = None
    derived: DerivedColumns = field(default_factory=dict)
    n_samples: float | None = None
    """The samples of each row, for a miner that samples. It is 0 where that miner counts exactly."""

    @property
    def keeps_all_it_finds(self) -> bool:
        """Whether each itemset is final as soon as it is found, so that no process needs to see them all."""
        return self.verify is None and self.result_goal.kind == "all" and not self.result_goal.k

    def itemsets(self) -> Itemsets:
        """Carry out the plan, and gather the result in this process."""
        try:
            found = find_within_limit(self.data, self.flist, self.search_goal, self.find)
        except TooManyItemsetsError as error:
            if not self._is_below_one_transaction():
                raise
            raise TooManyItemsetsError(
                f"The threshold is a count of {self.result_goal.threshold:.3g}, which is less than one transaction, so "
                f"one transaction alone can make all its subsets frequent. {error}"
            ) from None
        columns: dict[str, np.ndarray] = {}
        if self.verify is not None:
            found, columns = self.verify(found)
        self.data.session.emit(StageStarted("aggregate"))
        found = choose(found, self.result_goal)
        columns |= {name: of_counts(found.trie.counts) for name, of_counts in self.derived.items()}
        itemsets = Itemsets._from_fit(found.trie, found.chosen, self.flist.labels, self.origin, **columns)
        if len(itemsets) > 0:
            return itemsets
        highest_count = float(self.data.census.sums.counts.max(initial=0))
        why_empty = partial(why_no_itemsets, itemsets.origin, self.result_goal.threshold, highest_count)
        return replace(itemsets, _why_empty=why_empty)

    def _is_below_one_transaction(self) -> bool:
        mean_weight = self.origin.total_weight / self.origin.n_transactions
        return ANY_COUNT < self.result_goal.threshold < mean_weight
