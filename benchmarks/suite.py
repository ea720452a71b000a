"""The data, the clock and the output that the experiments share."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from scipy import sparse

import ufpm


class Case(NamedTuple):
    """A data set and its least counts: when precise, when uncertain, and for a long search for maximal itemsets."""

    name: str
    precise: int
    uncertain: float
    skewed: int | None = None


PUBLIC = [
    Case("mushroom", 407, 4),
    Case("chess", 1598, 30),
    Case("connect", 54046, 2700),
    Case("retail", 5, 0.5, 2),
    Case("T10I4D100K", 10, 1),
    Case("BMS-WebView-1", 36, 2, 3),
]
GENERATED = [Case("quest-dense", 400, 20), Case("quest-sparse", 10, 1, 2)]
TINY = [Case("tiny-dense", 90, 1), Case("tiny-sparse", 10, 0.5, 5)]
_QUEST_SHAPES = {
    "quest-dense": (8000, 20, 60),
    "quest-sparse": (100_000, 10, 1000),
    "tiny-dense": (300, 10, 20),
    "tiny-sparse": (500, 5, 60),
}
TINY_SHARE = 1000  # a tiny run has one in so many of the rows


@dataclass(frozen=True)
class Suite:
    data: Path | None
    out: Path
    limit: float
    tiny: bool = False
    """Whether the run is only to show that the experiments work."""
    uses_clusters: bool = True

    @property
    def cases(self) -> list[Case]:
        if self.tiny:
            return TINY
        return PUBLIC if self.data else GENERATED

    def rows(self, n_rows: int) -> int:
        """How many rows to generate, where a full run has so many."""
        return n_rows // TINY_SHARE if self.tiny else n_rows

    def quest(self, n_rows: int) -> ufpm.Transactions:
        return make_workload(self.rows(n_rows))

    @property
    def quest_support(self) -> float:
        return 0.02 if self.tiny else 0.0002

    def matrix(self, case: Case, uncertain: bool = False) -> sparse.csr_array:
        """Uncertain items get probabilities from N(0.5, 0.2), clipped to [0.01, 1] and rounded to two places."""
        rows = _read(self.data, case.name)
        values = np.ones(len(rows.items), bool)
        if uncertain:
            values = np.random.default_rng(0).normal(0.5, 0.2, len(values)).clip(0.01, 1).round(2)
        matrix = sparse.csr_array((values, rows.items.copy(), rows.indptr.astype(np.int32)))
        matrix.sort_indices()
        return matrix

    def table(self, name: str, rows: list[dict[str, Any]]) -> None:
        lines = [list(rows[0]), ["---"] + ["--:"] * (len(rows[0]) - 1), *(map(_cell, row.values()) for row in rows)]
        text = "".join(f"| {' | '.join(line)} |\n" for line in lines)
        (self.out / f"{name}.md").write_text(text)
        print(text, flush=True)

    def figure(self, name: str, figure: Figure) -> None:
        figure.savefig(self.out / f"{name}.png", dpi=110)


def make_workload(n_rows: int) -> ufpm.Transactions:
    """The thesis's."""
    return ufpm.datasets.make_quest(n_rows, avg_length=10, n_items=150, uncertain=True, random_state=0)


@cache
def _read(folder: Path | None, name: str) -> ufpm.Transactions:
    if folder is None:
        return ufpm.datasets.make_quest(*_QUEST_SHAPES[name], random_state=0)
    return ufpm.read_transactions(folder / f"{name}.dat*")


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}" if value >= 0.1 else f"{value:.2g}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def best_time(job: Callable[[], Any], repeats: int = 5, enough: float = 4) -> tuple[float, Any]:
    """The least time of up to so many runs, or of as many as start within `enough` seconds; and the last result."""
    times: list[float] = []
    while len(times) < repeats and sum(times) < enough:
        result = None  # freed before the clock starts
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return min(times), result


def time_fit(miner: Any, X: Any, **options: Any) -> tuple[float, ufpm.Itemsets]:
    return best_time(lambda: miner.fit(X).itemsets_, **options)


def check_agree(name: str, theirs: tuple[int, float | None], ours: ufpm.Itemsets | ufpm.Rules) -> None:
    """Compare the number of itemsets or rules and, where the other side has it, the sum of their counts."""
    n_itemsets, total = theirs
    if n_itemsets != len(ours) or (total is not None and not np.isclose(total, ours.count.sum(), rtol=1e-6)):
        raise AssertionError(f"{name} found {theirs}, and ufpm {len(ours), ours.count.sum()}")


def summary(itemsets: ufpm.Itemsets) -> tuple[int, float]:
    return len(itemsets), float(itemsets.count.sum())


def panels(n: int, height: float = 3) -> tuple[Figure, Any]:
    figure = Figure(figsize=(3.2 * n + 0.6, height), layout="constrained")
    axes = figure.subplots(1, n, squeeze=False)[0]
    for ax in axes:
        ax.spines[["top", "right"]].set_visible(False)
    return figure, axes
