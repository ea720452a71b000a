"""Writing by URL, on whatever file system Spark has."""

from contextlib import suppress

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession

from ufpm.backends.output import check_row_count, folder_exists_error
from ufpm.backends.spark.files import listing, reader
from ufpm.backends.spark.session import context_of
from ufpm.backends.splits import literal

_MARK_SUCCESS = "mapreduce.fileoutputcommitter.marksuccessfuljobs"


def check_new(session: SparkSession, url: str) -> None:
    try:
        listing(session, literal(url))
    except AnalysisException as error:
        if "PATH_NOT_FOUND" in str(error):
            return
        raise
    raise folder_exists_error(url)


def write_parquet(session: SparkSession, table: DataFrame, url: str, n_rows: int) -> None:
    """Write a new folder, which must come to so many rows. Spark's committer keeps one attempt at each part."""
    check_new(session, url)
    try:
        table.write.option(_MARK_SUCCESS, "false").parquet(url)
    except AnalysisException:  # nothing has run, and a folder that is there is someone else's
        raise
    except BaseException:
        _remove(session, url)
        raise
    try:
        check_row_count(n_rows, reader(session).schema(table.schema).parquet(literal(url)).count())
        # Connect has no file system to call, so _SUCCESS comes from a job that adds no rows.
        table.limit(0).write.option(_MARK_SUCCESS, "true").parquet(url, mode="append")
    except BaseException:
        _remove(session, url)
        raise


def _remove(session: SparkSession, url: str) -> None:
    """Connect cannot, so there a failure leaves the folder, without ``_SUCCESS``."""
    if context := context_of(session):
        with suppress(Exception):  # the first error is the one to see
            path = context._jvm.org.apache.hadoop.fs.Path(url)
            path.getFileSystem(context._jsc.hadoopConfiguration()).delete(path, True)
