"""Dividing tasks into children of similar load, for a cluster's workers to share in the next round.

The other workers wait meanwhile, so the work that goes into predicting loads is held to an allowance.
"""

import heapq
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count

import numpy as np

from ufpm.stages.task import Child, Task, TaskRunner

# As multiples of `Division.scale`.
SMALLEST_CHILD = 1 / 64  # a smaller one costs more to start than to run
LEAST_ALLOWANCE = 1 / 4
LARGEST_BELIEVED = 256  # an item's prediction beyond this is wild, and must not make all the other children coarse

# As multiples of the load that each worker will get.
ALLOWANCE = 1 / 16
LARGEST_CHILD = 1 / 4  # a larger one is opened up even when the allowance is spent

WORK_IN_PYTHON = 50_000  # what one step of dividing takes outside the kernels
FEWEST_PREDICTED = 5  # of a task's items, whatever the allowance
PREDICTIONS_PER_NEIGHBOUR = 12
MOST_NEIGHBOURS = 8  # on each side
STEEPNESS = 3  # a later branch has more items left to combine, and its load rises about as this power of its position


@dataclass(frozen=True)
class Division:
    """How finely to divide."""

    n_children: int
    """Roughly how many to make."""
    n_workers: int
    scale: float
    """The work that a further round costs, or else the budget that the user has set."""


class Divider:
    """`open_up` runs a task of one item just far enough to list its branches, and returns those as tasks."""

    def __init__(
        self, division: Division, runner_of: Callable[[Task], TaskRunner], open_up: Callable[[Task], list[Task]]
    ) -> None:
        self._division = division
        self._runner_of = runner_of
        self._open_up = open_up
        self._spent = 0.0
        self._cost_of_fewest = 0.0  # the most that a task's fewest predictions have taken
        self._total_load = 0.0
        self._heap: list[tuple[float, int, Task]] = []  # by negated load, so that the heaviest child comes first
        self._arrivals = count()  # settles ties
        self.n_opened = 0

    def divide(self, tasks: list[Task]) -> list[Child]:
        loads_by_task = []
        for n_begun, task in enumerate(tasks, start=1):
            # Half of the allowance is for these predictions, in equal parts, and half for opening children up.
            limit = partial(self._share_of_allowance, n_begun / len(tasks) / 2)
            loads_by_task.append(self._predict(task, limit))
            self._total_load += loads_by_task[-1].sum()
        for task, loads in zip(tasks, loads_by_task, strict=True):
            self._add(task, loads)
        while self._heap and self.n_opened < self._division.n_children and self._heaviest_load() > self._too_heavy():
            self._open_heaviest()
        return [Child(-negated_load, task) for negated_load, _, task in self._heap]

    def _allowance(self, total_load: float) -> float:
        return max(LEAST_ALLOWANCE * self._division.scale, ALLOWANCE * total_load / self._division.n_workers)

    def _share_of_allowance(self, share: float, further_load: float) -> float:
        return share * self._allowance(self._total_load + further_load)

    def _child_load(self) -> float:
        return max(SMALLEST_CHILD * self._division.scale, self._total_load / self._division.n_children)

    def _too_heavy(self) -> float:
        """A run of several items is lighter than two children's load, so what is heavier is a single item."""
        single_item = 2 * self._child_load()
        if self._spent < self._allowance(self._total_load):
            return single_item
        return max(single_item, LARGEST_CHILD * self._total_load / self._division.n_workers)

    def _heaviest_load(self) -> float:
        negated_load, *_ = self._heap[0]
        return -negated_load

    def _add(self, task: Task, loads: np.ndarray) -> None:
        for load, piece in task.pieces(loads, self._child_load()):
            heapq.heappush(self._heap, (-load, next(self._arrivals), piece))

    def _open_heaviest(self) -> None:
        negated_load, _, task = heapq.heappop(self._heap)
        runner = self._runner_of(task)
        work_before = runner.work_done
        opened = self._open_up(task)
        self._spent += runner.work_done - work_before + WORK_IN_PYTHON
        self.n_opened += 1
        for branches in opened:
            self._add(branches, self._share_out(-negated_load, branches))

    def _share_out(self, load: float, branches: Task) -> np.ndarray:
        """A child's load among its branches: by predictions, if its part of the allowance pays for a few."""
        shape = np.arange(1.0, len(branches.items) + 1) ** STEEPNESS
        affordable = (self._allowance(self._total_load) - self._spent) * load / self._total_load
        if affordable > self._cost_of_fewest:
            limit = self._spent + affordable
            predicted = self._predict(branches, lambda _: limit)
            shape = predicted if predicted.any() else shape
        return load * shape / shape.sum()

    def _predict(self, task: Task, limit: Callable[[float], float]) -> np.ndarray:
        """The load of each item: predicted for ever more of them, and taken from their trend for the rest.

        `limit` gives, from the load found so far, how much may have been spent in all when this stops.
        A prediction may be ten times off, so even an item that has one is given half of the trend.
        """
        runner = self._runner_of(task)
        n_items = len(task.items)
        predicted = np.zeros(n_items)
        is_predicted = np.zeros(n_items, bool)
        spent_before = self._spent
        for positions in _ever_finer(n_items, are_first_items=not task.prefix):
            work_before = runner.work_done
            predictions = runner.loads(task._replace(items=task.items[positions]))
            cost = runner.work_done - work_before + WORK_IN_PYTHON
            self._spent += cost

            predicted[positions] = np.minimum(predictions, LARGEST_BELIEVED * self._division.scale)
            is_predicted[positions] = True
            known = np.flatnonzero(is_predicted)
            loads = np.interp(np.arange(n_items), known, _smoothed(predicted[known]))
            if len(known) <= FEWEST_PREDICTED:
                self._cost_of_fewest = max(self._cost_of_fewest, self._spent - spent_before)
            next_cost = 2 * cost  # of twice as many items
            if len(known) >= FEWEST_PREDICTED and self._spent + next_cost > limit(loads.sum()):
                break
        return np.where(is_predicted, (predicted + loads) / 2, loads)


def _ever_finer(n_items: int, are_first_items: bool) -> Iterator[np.ndarray]:
    """All positions, a few far apart at first, and then each time those between the earlier ones.

    Of the first items of itemsets, the heavy ones are often among the most frequent few, so those lie closer together.
    """
    is_given = np.zeros(n_items, bool)
    n_steps = 2
    while not is_given.all():
        fractions = np.linspace(0, 1, n_steps + 1) ** (2 if are_first_items else 1)
        positions = np.unique(np.round(fractions * (n_items - 1)).astype(int))
        positions = positions[~is_given[positions]]
        is_given[positions] = True
        n_steps *= 2
        if len(positions):
            yield positions


def _smoothed(predictions: np.ndarray) -> np.ndarray:
    """The mean of each with its neighbours. A few lie too far apart to say anything of each other."""
    reach = min(len(predictions) // PREDICTIONS_PER_NEIGHBOUR, MOST_NEIGHBOURS)
    window = np.ones(2 * reach + 1)
    return np.convolve(np.pad(predictions, reach, mode="edge"), window / window.sum(), mode="valid")
