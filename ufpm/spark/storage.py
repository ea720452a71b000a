"""A saved model: Spark's own ``metadata``, and in ``data`` the file of `Itemsets.save`, cut into numbered rows.

That way it goes to any file system that Spark has, and holds no pickle.
"""

import posixpath
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from pyspark.ml.util import DefaultParamsReader, DefaultParamsWriter, MLReader, MLWriter
from pyspark.sql import SparkSession
from pyspark.sql.types import StructField

from ufpm.backends.spark.output import check_shared
from ufpm.backends.spark.session import context_of
from ufpm.results.itemsets import Itemsets
from ufpm.spark.labels import ItemType

VERSION = 1
_BYTES_PER_ROW = 2**20


class ModelWriter(MLWriter):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self._model = model

    def save(self, path: str) -> None:
        check_shared(self.sparkSession, path)  # before overwrite() removes an earlier model
        super().save(path)

    def saveImpl(self, path: str) -> None:
        about = {
            "version": VERSION,
            "item": StructField("item", self._model.item_type.of_items).jsonValue(),
        }
        DefaultParamsWriter.saveMetadata(self._model, path, _for_metadata(self.sparkSession), {"ufpm": about})
        with tempfile.TemporaryDirectory() as folder:
            saved = Path(folder, "itemsets.parquet")
            self._model.itemsets.save(saved)
            with saved.open("rb") as file:
                rows = list(enumerate(iter(partial(file.read, _BYTES_PER_ROW), b"")))
        frame = self.sparkSession.createDataFrame(rows, "number int, content binary")
        frame.write.parquet(posixpath.join(path, "data"))


class ModelReader(MLReader):
    def __init__(self, model_class: Any) -> None:
        super().__init__()
        self._model_class = model_class

    def load(self, path: str) -> Any:
        metadata = DefaultParamsReader.loadMetadata(path, _for_metadata(self.sparkSession))
        expected = f"{self._model_class.__module__}.{self._model_class.__name__}"
        if metadata["class"] != expected:
            raise ValueError(f"{path} holds a {metadata['class']}, not a {expected}. Load it with its own class.")
        about = metadata["ufpm"]
        if about["version"] > VERSION:
            raise ValueError(
                f"{path} has format version {about['version']}, and this ufpm reads {VERSION}. Upgrade it."
            )
        item_type = ItemType(StructField.fromJson(about["item"]).dataType)
        model = self._model_class(self._read_itemsets(path), item_type, self.sparkSession)
        model._resetUid(metadata["uid"])
        DefaultParamsReader.getAndSetParams(model, metadata)
        return model

    def _read_itemsets(self, path: str) -> Itemsets:
        rows = self.sparkSession.read.parquet(posixpath.join(path, "data")).collect()
        with tempfile.TemporaryDirectory() as folder:
            saved = Path(folder, "itemsets.parquet")
            saved.write_bytes(b"".join(content for _, content in sorted(rows)))
            try:
                return Itemsets.load(saved)
            except ValueError as error:
                raise ValueError(f"The model in {path} is damaged, or lacks some of its files.") from error


def _for_metadata(session: SparkSession) -> Any:
    """Spark 3.5 takes only a context, and Connect has only a session."""
    return context_of(session) or session
