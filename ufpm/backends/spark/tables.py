"""A long table by URL, for the command line."""

from typing import Any

from pyspark.sql import DataFrame, SparkSession

from ufpm.backends.spark import files
from ufpm.backends.spark.errors import explaining
from ufpm.backends.spark.session import default_session
from ufpm.io.transactions import Transactions


def read_long(url: str, *, sep: str | None = None, **options: Any) -> DataFrame:
    """`Transactions.from_long` of Parquet, or of CSV with a header. Folders such as ``store=3/`` give columns."""
    session = default_session()
    with explaining():
        uris = files.data_files(session, url)
        if files.is_parquet(session, uris[0]):
            table = files.reader(session).parquet(url, mergeSchema=True)
            files.check_parts(session, table, _named(table, options))
        else:
            table = _read_csv(session, url, sep)
    frame: Any = Transactions.from_long(table, **options)
    return frame


def _read_csv(session: SparkSession, url: str, sep: str | None) -> DataFrame:
    """Cells stay text, since a guess at their types would merge 007 and 7."""
    return files.reader(session).csv(
        url,
        sep=sep or ",",
        header=True,
        escape='"',
        enforceSchema=False,  # so that a file with other columns is an error
        mode="FAILFAST",
        ignoreLeadingWhiteSpace=True,
        ignoreTrailingWhiteSpace=True,
    )


def _named(table: DataFrame, options: dict[str, Any]) -> list[str]:
    """The columns of the table that the options name."""
    names: list[str | None] = []
    for role in ("transaction", "item", "probability", "weight"):
        given = options.get(role)
        names += given if isinstance(given, list | tuple) else [given]
    return [name for name in table.columns if name in names]
