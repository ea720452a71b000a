"""Input: data in memory and in files, as `Transactions`."""

from ufpm.io.convert.frames import from_arrow, table_columns
from ufpm.io.convert.lists import basket_column
from ufpm.io.errors import BadRow, LayoutError
from ufpm.io.files.listing import is_data_file, list_files, refuse_table_formats
from ufpm.io.files.sources import HEAD_LINES, STDIN, as_lines, compression_of
from ufpm.io.memory import as_transactions
from ufpm.io.plan import ReadingPlan
from ufpm.io.reader import read_columns, read_transactions

__all__ = [
    "HEAD_LINES",
    "STDIN",
    "BadRow",
    "LayoutError",
    "ReadingPlan",
    "as_lines",
    "as_transactions",
    "basket_column",
    "compression_of",
    "from_arrow",
    "is_data_file",
    "list_files",
    "read_columns",
    "read_transactions",
    "refuse_table_formats",
    "table_columns",
]
