"""Input: data in memory and in files, as `Transactions`."""

from ufpm.core.labels import typed_labels
from ufpm.io.arrow import basket_column, from_arrow
from ufpm.io.baskets import parse_baskets
from ufpm.io.entries import BadRow
from ufpm.io.files import as_lines, is_data_file, list_files
from ufpm.io.format import HEAD_LINES, Format, detect_format
from ufpm.io.memory import as_transactions
from ufpm.io.parquet import is_parquet
from ufpm.io.reader import read_transactions

__all__ = [
    "HEAD_LINES",
    "BadRow",
    "Format",
    "as_lines",
    "as_transactions",
    "basket_column",
    "detect_format",
    "from_arrow",
    "is_data_file",
    "is_parquet",
    "list_files",
    "parse_baskets",
    "read_transactions",
    "typed_labels",
]
