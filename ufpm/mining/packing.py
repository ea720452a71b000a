"""Whether blocks of rows are packed into bitmaps or into trees. The census decides, so all blocks are packed alike."""

from ufpm import _kernels
from ufpm.mining.data import Data
from ufpm.mining.ranking import FList

MOST_SAMPLES_IN_BITS = 64  # more samples of one row repeat so often that a tree, which merges them, is smaller
CELLS_IN_CACHE = 2**28  # 32 MB: the search passes over a bitmap once for each item


def suits_bitmaps(data: Data, flist: FList) -> bool:
    if not data.precise or not flist.n_items or data.n_samples > MOST_SAMPLES_IN_BITS:
        return False
    fill = data.tree_sizes(flist.counts, flist.sizes).sum() / count_cells(data, flist)
    census = data.census
    is_weighted = census.heaviest_weight != 1 or not census.whole_weights
    return _kernels.suits_bitmaps(flist.n_items, int(census.n_rows * data.n_samples), fill, is_weighted)


def fits_one_bitmap(data: Data, flist: FList) -> bool:
    """Whether the rows take so little room as bits that one process gains nothing by mining them in portions."""
    return suits_bitmaps(data, flist) and count_cells(data, flist) <= CELLS_IN_CACHE


def count_cells(data: Data, flist: FList) -> float:
    return data.census.n_rows * data.n_samples * flist.n_items
