"""The compiled inner loops. Their sources are in ufpm/kernels."""

from collections.abc import Callable, Sequence
from enum import Enum

from numpy import ndarray

_Rows = tuple[ndarray, ndarray, ndarray | None, ndarray | None]  # indptr, items, probabilities, weights
_Segment = tuple[ndarray, ndarray, ndarray, ndarray]  # lengths, items, counts, roles

def set_cancellation_check(check: Callable[[], None], /) -> None:
    """Have long loops call `check` now and then. An exception that it raises ends them."""

def simd_paths() -> list[str]: ...
def simd_path() -> str: ...
def use_simd_path(name: str, /) -> None: ...
def count_items(rows: _Rows, n_labels: int, /) -> tuple[ndarray, ndarray, ndarray]:
    """Each label's count, its key for `frequency_order`, and its number of rows of some weight."""

class Sampling:
    def __init__(
        self, *, seed: int, share_of_rows: float, first_row: int, first_sample: int, n_samples: int
    ) -> None: ...

def sample(rows: _Rows, ranks: ndarray, sampling: Sampling, /) -> tuple[ndarray, ndarray, ndarray]:
    """The indptr, items and weights of possible worlds of the rows."""

def pack_bits(rows: _Rows, ranks: ndarray, n_items: int, sampling: Sampling | None) -> tuple[ndarray, ndarray]:
    """The fields of `ufpm.bitmap.Bitmap`, for precise rows or for the same worlds as `sample` draws."""

def suits_bitmaps(n_items: int, n_rows: int, fill: float, weighted: bool, /) -> bool:
    """Whether precise rows of this shape are searched sooner as bitmaps than as trees."""

def parents(lengths: ndarray, /) -> ndarray:
    """The parent of each node of a tree in depth-first order, or -1."""

def lineages(parents: ndarray, nodes: ndarray, /) -> tuple[ndarray, ndarray]:
    """The way from the root to each of the nodes, as offsets and node numbers."""

def members(parents: ndarray, items: ndarray, nodes: ndarray, /) -> tuple[ndarray, ndarray]:
    """The items of each node's itemset in rising order, as offsets and items."""

def count_flagged(parents: ndarray, items: ndarray, flags: ndarray, /) -> ndarray:
    """How many of the items of each node's itemset are in a mask."""

def highest_subset_counts(lengths: ndarray, items: ndarray, counts: ndarray, /) -> ndarray:
    """For each node, the highest known count of its itemset with at most one item dropped. Paths must fall."""

def build_trie(rows: _Rows, /) -> tuple[ndarray, ndarray, ndarray]:
    """The lengths and items of the trie of some itemsets, and the node of each."""

class Spelling:
    """How a format of text writes what is not plain digits."""

    def __init__(
        self,
        *,
        after_whole_number: str,
        not_a_number: str,
        infinity: str,
        negative_infinity: str,
        between_labels: str,
        labels: list[str],
    ) -> None: ...

def lines(spelling: Spelling, n_rows: int, columns: Sequence[tuple[str, ndarray | _Rows, str]], /) -> ndarray:
    """UTF-8 text, row by row. A column is the text before each cell, its numbers or sets, and the text after."""

def expand(
    lengths: ndarray,
    items: ndarray,
    counts: ndarray,
    roles: ndarray,
    to_lengths: ndarray,
    to_items: ndarray,
    to_counts: ndarray,
    /,
) -> None: ...
def convolve(a: ndarray, b: ndarray, cap: int, /) -> ndarray: ...

class Sharder:
    def __init__(self, group_of: ndarray, n_groups: int, whole_rows: bool, always_merges: bool, /) -> None: ...
    def add(self, rows: _Rows, ranks: ndarray, /) -> None: ...
    def take(self, group: int, /) -> tuple[ndarray, ndarray]:
        """The bytes of the nodes and the ends of a group's tree."""

class IndexedTree:
    def __init__(self, nodes: ndarray, ends: ndarray, in_group: ndarray, whole_rows: bool, /) -> None: ...

class IndexedBitmap:
    def __init__(self, cells: ndarray, weights: ndarray, in_group: ndarray, /) -> None: ...

class Kind(Enum):
    all = 0
    closed = 1
    maximal = 2

class Form(Enum):
    tree = 0
    flat = 1
    dense = 2
    masks = 3
    bits = 4

class Goal:
    def __init__(
        self,
        *,
        threshold: float,
        tolerance: float,
        min_len: int,
        max_len: int,
        kind: Kind,
        top_k: int,
        per_item: bool,
        any_of_from: int,
        exclusive: Sequence[Sequence[int]],
        spelled_out: bool,
    ) -> None: ...

class Root:
    def __init__(
        self,
        parts: Sequence[IndexedTree] | Sequence[IndexedBitmap],
        goal: Goal,
        precise: bool,
        form: Form | None = None,
    ) -> None: ...
    def prepare(self, part: int, /) -> None: ...
    def plan(self, n_threads: int, /) -> int: ...
    def count_share(self, share: int, /) -> None: ...
    def finish(self) -> None: ...

class Search:
    work: int
    n_itemsets: float
    n_nodes: float
    def __init__(self, root: Root, /) -> None: ...
    def grow(
        self, prefix: Sequence[int], first: int, last: int, budget: float, /
    ) -> tuple[_Segment, list[tuple[list[int], ndarray]]]: ...
    def predict(self, prefix: Sequence[int], item: int, /) -> float: ...
    def form_at(self, prefix: Sequence[int], /) -> Form | None:
        """The form of the prefix's base, if the search makes one for it."""
    def cutoffs(self) -> ndarray: ...
    def raise_cutoffs(self, cutoffs: ndarray, /) -> None: ...
    def forget_cutoffs(self) -> None: ...

class Query:
    def __init__(
        self, rows: _Rows, ranks: ndarray, n_items: int, lengths: ndarray, items: ndarray, wanted: ndarray, /
    ) -> None: ...
    def counts(self) -> ndarray: ...
    def counts_by_group(self, groups: ndarray, n_groups: int, /) -> ndarray:
        """For each wanted node in turn, its count in each group. `groups` has the group of each row."""
    def matrix(self, starts: ndarray, columns: ndarray, max_cells: int, /) -> tuple[ndarray, ndarray, ndarray]:
        """The data, indices and indptr of a CSR matrix. Raises OverflowError past `max_cells`."""
    def distributions(self, cap: int, negligible: float, /) -> ndarray: ...

def log_fisher(shared: ndarray, left: ndarray, right: ndarray, total: ndarray, tolerance: float, /) -> ndarray:
    """The logarithm of the chance that `left` and `right` rows of `total` share so many or more."""

def two_sided_fisher(shared: ndarray, left: ndarray, right: ndarray, total: ndarray, /) -> ndarray:
    """The chance that they share a number that is no likelier than this. All must be whole."""

def moments(scores: _Rows, truth: _Rows, n_items: int, lefts: _Rows, rights: _Rows, /) -> ndarray:
    """For each pair of itemsets, the 7 by 7 sums of products that ``kernels/rules/moments.hpp`` describes."""

class Subsets:
    lacks_counts: bool
    def __init__(self, parents: ndarray, items: ndarray, counts: ndarray, max_added: int, /) -> None: ...
    def added(self) -> tuple[ndarray, ndarray]:
        """The parents and items of the nodes that `split` looked for in vain. They are numbered after the trie's."""
    def claims(self, rule_nodes: ndarray, /) -> tuple[ndarray, ndarray]:
        """Where each rule's claims start, and four nodes for each claim: among (-1 for all rows), left, right, both."""
    def split(
        self,
        wholes: ndarray,
        *,
        enough: int,
        may_be_left: ndarray,
        may_be_right: ndarray,
        max_right: int,
        min_confidence: float,
        min_lift: float,
        min_improvement: float | None,
        keep_redundant: bool,
        log_level: float | None,
        total_weight: float,
        tolerance: float,
    ) -> tuple[ndarray, int]:
        """Rules as three nodes each, and how many itemsets gave them. OverflowError for a lack past `max_added`."""

class Recommender:
    def __init__(
        self, parents: ndarray, items: ndarray, n_items: int, lefts: ndarray, rights: ndarray, confidences: ndarray, /
    ) -> None: ...
    def recommend(self, rows: _Rows, ranks: ndarray, k: int, /) -> tuple[ndarray, ndarray, ndarray, ndarray]:
        """An indptr, and the item, score and rule of each recommendation."""

def unite(lengths: ndarray, items: ndarray, starts: ndarray, /) -> tuple[ndarray, ndarray, ndarray]:
    """The lengths and items of the union of tries that lie end to end, and each of their nodes' place in it."""

class CellRole(Enum):
    ignored = ...
    item = ...
    mark = ...
    text = ...
    number = ...
    surplus = ...

class Notation(Enum):
    precise = ...
    suffix = ...
    pami = ...

class Flaw(Enum):
    open_quote = ...
    few_cells = ...
    many_cells = ...
    no_number = ...
    no_suffix = ...
    unpaired = ...

def split_text(
    text: bytes,
    separator: str,
    *,
    roles: Sequence[CellRole],
    notation: Notation,
    min_cells: int,
    ignores_last_cell: bool,
    cells_span_lines: bool,
    item_separator: str,
    header: bytes,
    words: Sequence[tuple[str, float]],
) -> dict:
    """The fields of `ufpm.io.text.cells.Cells`; or only "flaw", with a row's line, its `Flaw`, a column and a cell."""

def split_rows(text: bytes, separator: str, /) -> list[list[str]]:
    """The cells of each row, blank ones too, as far as the first quote that is not closed."""

def ends_in_quotes(text: bytes, separator: str, starts_inside: bool, /) -> bool: ...
def parse_number(text: str, commas_part_cells: bool = False) -> float | None: ...
def split_suffix(cell: str, /) -> tuple[str, str] | None:
    """The label and the number of ``label:number`` or ``label(number)``."""

def encode_plain_baskets(baskets: list, /) -> tuple[ndarray, ndarray, list] | None:
    """The indptr, items and labels of baskets, if all are lists, tuples or sets of strings and small integers."""

def frozensets(rows: _Rows, labels: tuple, /) -> list[frozenset]:
    """The labels of each row's items."""

def first_seen(codes: ndarray, n_codes: int, /) -> ndarray:
    """The codes that occur, in order of first appearance."""

def translate(codes: ndarray, new_codes: ndarray, translated: ndarray, /) -> None:
    """``translated[:] = new_codes[codes]``, all in int32."""

def find_repeats(indptr: ndarray, items: ndarray, n_labels: int, /) -> tuple[ndarray, ndarray]:
    """For each entry whose item its row has had before: the entry where it first had it, and itself."""

def are_distinct_columns(indptr: ndarray, columns: ndarray, width: int, narrowed: ndarray | None) -> bool:
    """Whether every column, int32 or int64, is below `width` and once in its row. It copies them to `narrowed`."""

def group_by_code(codes: ndarray, n_codes: int, /) -> tuple[ndarray, ndarray | None]:
    """Where each code starts once they are sorted, and the stable order that sorts them, or None if they are."""

def compress_rows(matrix: ndarray) -> tuple[ndarray, ndarray, ndarray]:
    """The indptr, columns and values of the cells that are not zero. They are uint8, int64, float32 or float64."""

def widen(values: ndarray, /) -> ndarray:
    """float32 as flat float64, each the decimal of up to seven places that it stands for, if there is one."""
