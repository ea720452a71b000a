"""Counting given itemsets, in any data and on any backend."""

from dataclasses import replace

import numpy as np

from ufpm.core.trie import Trie
from ufpm.mining.data import Data
from ufpm.stages.match import Counts, Match, Statistic, Total

CELLS_PER_BATCH = 2**24
CELLS_FOR_DRIVER = 2**20  # up to this many, the driver adds the blocks' results faster than reducers could start
CELLS_PER_REDUCER = 2**14


def count(
    data: Data,
    ranks: np.ndarray,
    trie: Trie,
    wanted: np.ndarray | None = None,
    statistic: Statistic | None = None,
    stage_name: str = "recount",
) -> np.ndarray:
    """The count, or another statistic, of the nodes of a mask. `ranks` has the item of each of the data's labels."""
    statistic = statistic or Counts()
    nodes = np.arange(len(trie)) if wanted is None else np.flatnonzero(wanted)
    batch_size = max(CELLS_PER_BATCH // statistic.cells, 1)
    reader = data.reader(ranks)
    results = [np.empty(0)]
    for first in range(0, len(nodes), batch_size):
        batch = trie.subtrie(trie.mask_of(nodes[first : first + batch_size]))
        results.append(_total(data, Match(stage_name, reader, batch.trie, batch.wanted, statistic)))
    return np.concatenate(results)


def _total(data: Data, match: Match) -> np.ndarray:
    session = data.session
    total = Total(match.name, match.statistic)
    n_cells = int(np.count_nonzero(match.wanted)) * match.statistic.cells
    if not session.engine.remote or n_cells * len(data.census.blocks) <= CELLS_FOR_DRIVER:
        return total.of(block.value for block in session.collect(session.run(data.blocks, match)))
    n_parts = min(session.engine.n_workers, n_cells // CELLS_PER_REDUCER + 1)
    shares = session.collect(session.run(data.blocks, replace(match, n_parts=n_parts), total, n_parts))
    return np.concatenate([block.value for block in shares])
