"""Input: data in memory and in files, as `Transactions`."""

from ufpm.core.labels import typed_labels
from ufpm.io.errors import BadRow, LayoutError
from ufpm.io.files import is_data_file, list_files, refuse_table_formats
from ufpm.io.format import Format
from ufpm.io.lists import basket_column
from ufpm.io.memory import as_transactions, from_arrow
from ufpm.io.reader import detect_format, parse_baskets, read_transactions
from ufpm.io.sources import HEAD_LINES, STDIN, as_lines, is_parquet, is_text
from ufpm.io.text_files import head_lines

__all__ = [
    "HEAD_LINES",
    "STDIN",
    "BadRow",
    "Format",
    "LayoutError",
    "as_lines",
    "as_transactions",
    "basket_column",
    "detect_format",
    "from_arrow",
    "head_lines",
    "is_data_file",
    "is_parquet",
    "is_text",
    "list_files",
    "parse_baskets",
    "read_transactions",
    "refuse_table_formats",
    "typed_labels",
]
