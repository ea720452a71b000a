"""A new folder of Parquet parts, on any file system that pyarrow has and that the driver and the workers share."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

import pyarrow as pa

from ufpm.core.urls import is_url

SUCCESS = "_SUCCESS"
_DRAFTS = "_temporary"  # as in Hadoop; readers pass over names that start with an underscore


def folder_exists_error(folder: object) -> FileExistsError:
    # No advice to remove it: if the arguments were swapped, it is the user's data.
    return FileExistsError(f"{folder} exists already. export takes the data first, and then a folder that is new.")


def check_row_count(n_due: int, n_written: int) -> None:
    """A table has no place for receipts, so lost work shows only in the number of its rows."""
    if n_written != n_due:
        raise RuntimeError(
            f"The backend lost or repeated part of the work: {n_due} rows were due, but it wrote {n_written}. "
            "Look in the cluster's logs for skipped records."
        )


class PartsFolder:
    """Workers write drafts, and the driver keeps those that it is told of. So a retried task adds nothing twice."""

    def __init__(self, folder: str | os.PathLike[str], schema: pa.Schema) -> None:
        from pyarrow import fs

        self._name = os.fspath(folder)
        self._schema = schema
        if is_url(self._name):
            self._files, self._path = fs.FileSystem.from_uri(self._name)
        else:
            self._files, self._path = fs.LocalFileSystem(), os.path.abspath(self._name)

    def check_new(self) -> None:
        from pyarrow import fs

        if self._files.get_file_info(self._path).type != fs.FileType.NotFound:
            raise folder_exists_error(self._name)

    @contextmanager
    def creating(self) -> Iterator[None]:
        """Make the folder. Afterwards mark it as finished or, on failure, remove it."""
        self.check_new()
        self._files.create_dir(f"{self._path}/{_DRAFTS}")
        try:
            yield
            self._files.delete_dir(f"{self._path}/{_DRAFTS}")
            self._files.open_output_stream(f"{self._path}/{SUCCESS}").close()
        except BaseException:
            with suppress(OSError):  # the first error is the one to see
                self._files.delete_dir(self._path)
            raise

    def write_draft(self, batches: Iterable[pa.RecordBatch]) -> tuple[str, int]:
        """Write each batch as it comes. Returns the draft's path and its number of rows."""
        import pyarrow.parquet as pq

        draft = f"{self._path}/{_DRAFTS}/{secrets.token_hex(16)}"
        n_rows = 0
        with pq.ParquetWriter(draft, self._schema, filesystem=self._files) as writer:
            for batch in batches:
                writer.write_batch(batch)
                n_rows += batch.num_rows
        return draft, n_rows

    def keep(self, drafts: list[str]) -> None:
        """Turn the drafts into parts. A folder with no rows still gets one, which tells readers the columns."""
        if not drafts:
            empty, _ = self.write_draft([])
            drafts = [empty]
        for number, draft in enumerate(drafts):
            self._files.move(draft, f"{self._path}/part-{number:05}.parquet")
