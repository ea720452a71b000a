"""Files by URL, on whatever file system Spark has."""

import posixpath
import re
from contextlib import suppress
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, DataFrameReader, SparkSession
from pyspark.sql.functions import expr

from ufpm.backends.splits import literal, name_order
from ufpm.core.spark_frames import sql_name
from ufpm.io import refuse_table_formats
from ufpm.io.files.sources import kind_of_start

_PARTITION_FOLDERS = re.compile(r"(/[^/]+=[^/]*)*$")
_HIDDEN_LOGS = "{_delta_log,.hoodie,_spark_metadata}"


def reader(session: SparkSession) -> DataFrameReader:
    """A reader that loses no file silently, whatever the session's settings."""
    return session.read.options(ignoreCorruptFiles=False, ignoreMissingFiles=False)


def data_files(session: SparkSession, url: str) -> list[str]:
    """The URIs of the files that a URL stands for, in name order."""
    files = sorted(listing(session, url), key=name_order)
    if not files:
        raise ValueError(f"{url} has no files to read, so there are no transactions.")
    refuse_table_formats([url, *files, *_table_logs(session, files)], url)
    return files


def listing(session: SparkSession, url: str) -> list[str]:
    # Given one path, Spark first looks there for a stream's log, and prints a stack trace if there is no such path.
    found = reader(session).load([url, url], format="binaryFile", recursiveFileLookup=True).inputFiles()
    return list(set(found))


def _table_logs(session: SparkSession, files: list[str]) -> list[str]:
    """The logs of any tables that the files belong to. A listing leaves them out, so they are asked for by name."""
    roots = {_PARTITION_FOLDERS.sub("", _folder_of(file)) or "/" for file in files}
    common = posixpath.commonpath(roots)
    depths = {len(PurePosixPath(root).relative_to(common).parts) for root in roots}
    first = urlsplit(files[0])
    top = f"{first.scheme}://{first.netloc}{literal(common.rstrip('/'))}"
    logs = []
    for depth in depths:
        with suppress(AnalysisException):  # nothing matches
            logs += listing(session, f"{top}{'/*' * depth}/{_HIDDEN_LOGS}/*")
    return [log for log in logs if posixpath.dirname(_folder_of(log)) in roots]


def _folder_of(uri: str) -> str:
    return posixpath.dirname(unquote(urlsplit(uri).path))


def read_lines(session: SparkSession, paths: list[str]) -> DataFrame:
    return reader(session).text(paths, recursiveFileLookup=True)


def first_lines(session: SparkSession, file: str, n_lines: int) -> list[bytes]:
    first_split = read_lines(session, [literal(unquote(file))]).where("_metadata.file_block_start = 0")
    rows = first_split.selectExpr("CAST(value AS binary)").limit(n_lines).collect()
    return [bytes(line) for (line,) in rows]


def is_parquet(session: SparkSession, file: str) -> bool:
    return any(kind_of_start(line) == "parquet" for line in first_lines(session, file, 1))


def check_parts(session: SparkSession, parts: DataFrame, columns: list[str]) -> None:
    """Refuse Parquet files that lack one of the columns, which Spark would fill with nulls."""
    counts = ", ".join(f"count({sql_name(column)})" for column in columns)
    by_file = parts.selectExpr("_metadata.file_path AS ufpm_file", *map(sql_name, columns)).groupBy("ufpm_file")
    suspects = by_file.agg(expr(f"array_min(array({counts})) AS fewest")).where("fewest = 0")
    for uri, _ in suspects.collect():
        file = unquote(uri)
        own = session.read.parquet(literal(file)).columns
        lacking = [column for column in columns if column not in own and f"/{column}=" not in file]
        if lacking:
            raise ValueError(f"{file} has the columns {own}, but other parts have {lacking}. Make the parts alike.")
