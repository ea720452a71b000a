"""Every threshold of the guesser. tests/io/test_thresholds.py has a file on either side of each."""

MOST = 0.5
CLEAR_MAJORITY = 2 / 3
NEARLY_ALL = 0.9
HARDLY_ANY = 0.02

SERIES = 3  # two cells that are alike, or that count up, may be chance
FEW_ROWS = 5  # fewer show nothing of a column as a whole
MANY_ROWS = 20  # below this, what rows share may be chance
TOP_ROWS = 12  # a header is no further down than this
SAMPLE_CELLS = 4000  # the tests of structure run in Python, so they see fewer rows if those are long
MANY_VALUES = 200  # more than a column of ages or categories has
NARROW = 4  # a table of no more columns is more often one of purchases than one of categories
REMARK_WORDS = 4  # a label seldom has as many

# A reading's merit is multiplied by these for what speaks against it.
LESS_LIKELY = 0.9
UNLIKELY = 0.5


def most(part: float, whole: float) -> bool:
    return part > MOST * whole


def clearly_most(part: float, whole: float) -> bool:
    return part > CLEAR_MAJORITY * whole


def nearly_all(part: float, whole: float) -> bool:
    return part >= NEARLY_ALL * whole
