"""How a fit ran, and where its time went."""

from dataclasses import dataclass, field
from typing import NamedTuple


class TaskTime(NamedTuple):
    """One task: its stage, its round of that stage, ``host:process:thread``, and times in seconds."""

    stage: str
    round: int
    worker: str
    start: float
    seconds: float


@dataclass(repr=False)
class Report:
    """How a fit ran, and the time of each stage and task.

    Attributes
    ----------
    stages : dict
        Seconds by stage, in the order that they ran.
    tasks : list of TaskTime
        Every task, apart from a cluster's mappers before a shuffle. ``start`` counts from the start of the fit.
    n_transactions : int
        The rows that were read.
    threshold : float or None
        The count that an itemset needed; None under `top_k` alone.
    partition : {"items", "rows"}
        How the search was shared out.
    shuffled_bytes : int
        What crossed between workers. It is 0 in one process.
    shipped_bytes : int
        The size of the tree that every worker was given, or 0 if there was none.
    n_groups : int
        By items: item groups, so independent trees. By rows, this and the next three are 0.
    n_rounds : int
        Rounds of the growth stage. In one process there is one, since threads take children as they come. So there is
        if a cluster's driver finishes a short search itself.
    n_tasks : int
        Tasks of the growth stage.
    n_children : int
        Those of them that another task handed back.
    """

    stages: dict[str, float] = field(default_factory=dict)
    tasks: list[TaskTime] = field(default_factory=list)
    n_groups: int = 0
    n_rounds: int = 0
    n_tasks: int = 0
    n_children: int = 0
    n_transactions: int = 0
    threshold: float | None = None
    partition: str = "items"
    shuffled_bytes: int = 0
    shipped_bytes: int = 0

    def __repr__(self) -> str:
        lines = [f"{'stage':<10} {'seconds':>9} {'tasks':>7}"]
        for stage, seconds in self.stages.items():
            n_tasks = sum(task.stage == stage for task in self.tasks)
            lines.append(f"{stage:<10} {seconds:9.3f} {n_tasks or '':>7}".rstrip())
        lines.append(f"{'total':<10} {sum(self.stages.values()):9.3f}")
        threshold = "none" if self.threshold is None else f"{self.threshold:,.6g}"
        lines.append(f"transactions: {self.n_transactions:,}, threshold: {threshold}")
        shipped = f", shipped: {self.shipped_bytes:,} bytes" if self.shipped_bytes else ""
        lines.append(f"partition: {self.partition}, shuffled: {self.shuffled_bytes:,} bytes{shipped}")
        if self.n_rounds:
            lines.append(f"groups: {self.n_groups}, rounds: {self.n_rounds}, children: {self.n_children}")
        return "\n".join(lines)
