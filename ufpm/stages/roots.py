"""Where growth starts: for each group, the base of the empty prefix, which its threads build together and share."""

from functools import partial
from operator import call

import numpy as np

from ufpm import _kernels
from ufpm.core.goal import Goal
from ufpm.core.limits import MAX_NODES, TOLERANCE
from ufpm.pool import Pool
from ufpm.tree import Tree


def build_roots(
    trees: dict[int, list[Tree]], group_of: np.ndarray, goal: Goal, precise: bool, pool: Pool
) -> dict[int, _kernels.Root]:
    """The root of each group, from its trees."""
    whole_rows = goal.kind != "all"
    jobs = [partial(tree.indexed, group_of == group, whole_rows) for group, some in trees.items() for tree in some]
    indexed = iter(pool.map(call, jobs))
    kernel_goal = _kernels.Goal(
        goal.threshold * (1 - TOLERANCE),
        min(goal.min_len, MAX_NODES),
        min(goal.max_len or MAX_NODES, MAX_NODES),
        _kernels.Kind[goal.kind],
        min(goal.k or 0, MAX_NODES),
        goal.top_k_per_item is not None,
        precise,
    )
    roots = {group: _kernels.Root(tuple(next(indexed) for _ in some), kernel_goal) for group, some in trees.items()}
    pool.map(call, [partial(root.copy, part) for root in roots.values() for part in range(root.n_parts)])
    pool.map(_kernels.Root.finish, roots.values())
    return roots
