"""Where growth starts: for each group, the base of the empty prefix, which its threads build together and share."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from operator import call
from typing import Any

import numpy as np

from ufpm import _kernels
from ufpm.bitmap import Bitmap
from ufpm.core.goal import Goal
from ufpm.core.limits import MAX_NODES, TOLERANCE
from ufpm.pool import Pool
from ufpm.tree import Tree

Packed = Tree | Bitmap
"""A block's rows as the search takes them. A group has all trees, or all bitmaps."""


def build_roots(
    trees: Mapping[int, Sequence[Packed]],
    group_of: np.ndarray,
    goal: Goal,
    precise: bool,
    pool: Pool,
    form: _kernels.Form | None = None,
) -> dict[int, _kernels.Root]:
    """The root of each group, from its trees. The data is `precise` if every probability is 1.

    Each base takes the form that its shape suits, unless it can take the `form` that a test asks for.
    """
    jobs = [partial(tree.indexed, group_of == group, goal.whole_rows) for group in trees for tree in trees[group]]
    indexed: Iterator[Any] = iter(pool.map(call, jobs))
    compiled = compile_goal(goal)
    roots = {
        group: _kernels.Root(tuple(islice(indexed, len(trees[group]))), compiled, precise, form) for group in trees
    }
    jobs_of_roots = [partial(roots[group].prepare, tree) for group in trees for tree in range(len(trees[group]))]
    pool.map(call, jobs_of_roots)
    _count_pairs(list(roots.values()), pool)
    pool.map(_kernels.Root.finish, roots.values())
    return roots


def _count_pairs(roots: list[_kernels.Root], pool: Pool) -> None:
    """A dense root counts all its pairs at once, which may be most of a fit, so every thread takes a share."""
    n_shares = pool.map(lambda root: root.plan(pool.n_threads), roots)
    jobs = [partial(root.count_share, share) for root, n in zip(roots, n_shares, strict=True) for share in range(n)]
    if jobs:
        pool.map(call, jobs)


def compile_goal(goal: Goal) -> _kernels.Goal:
    """Limits are cut to MAX_NODES, which no search reaches and which fits the kernels' integers."""
    return _kernels.Goal(
        threshold=goal.threshold,
        tolerance=TOLERANCE,
        min_len=min(goal.min_len, MAX_NODES),
        max_len=min(goal.max_len or MAX_NODES, MAX_NODES),
        kind=_kernels.Kind[goal.kind],
        top_k=min(goal.k or 0, MAX_NODES),
        per_item=goal.top_k_per_item is not None,
        any_of_from=goal.any_of_from,
        exclusive=goal.exclusive,
        spelled_out=goal.spelled_out,
    )
