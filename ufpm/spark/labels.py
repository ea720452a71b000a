"""MLlib takes items of any type. Integers and strings are mined as they are, and all others as their JSON."""

from dataclasses import dataclass

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, DataType, IntegralType, MapType, StringType, StructType

from ufpm.core.spark_frames import sql_name

_JSON_OPTIONS = {  # by default, times would lose their microseconds
    "timestampFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX",
    "timestampNTZFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSS",
}


@dataclass(frozen=True)
class ItemType:
    """The type of the user's items, and the labels that stand for them."""

    of_items: DataType

    @staticmethod
    def of_column(frame: DataFrame, name: str, expected: tuple[type, ...]) -> "ItemType":
        found = frame.select(column_named(frame, name)).schema[0].dataType
        if not isinstance(found, expected):
            kinds = " or ".join(kind.typeName() for kind in expected)  # type: ignore[attr-defined]
            raise ValueError(f"The column {name!r} must be of type {kinds}, but is {found.simpleString()}.")
        return ItemType(found.keyType if isinstance(found, MapType) else found.elementType)  # type: ignore[attr-defined]

    @property
    def of_labels(self) -> DataType:
        return self.of_items if isinstance(self.of_items, IntegralType | StringType) else StringType()

    def encode(self, frame: DataFrame, name: str) -> Column:
        """A column of baskets, with labels for its items."""
        baskets = column_named(frame, name)
        if self.of_labels == self.of_items:
            return baskets
        if isinstance(frame.select(baskets).schema[0].dataType, ArrayType):
            return F.transform(F.array_compact(baskets), _to_json)
        return F.transform_keys(baskets, lambda item, _: _to_json(item))

    def decode(self, labels: Column) -> Column:
        """A column of arrays of labels, as arrays of items."""
        if self.of_labels == self.of_items:
            return labels
        holder = StructType().add("item", self.of_items)
        return F.transform(labels, lambda label: F.from_json(label, holder, _JSON_OPTIONS)["item"])


def _to_json(item: Column) -> Column:
    return F.to_json(F.struct(item.alias("item")), _JSON_OPTIONS)


def column_named(frame: DataFrame, name: str) -> Column:
    """A column by its exact name, or else by a path such as ``order.items``."""
    return F.col(sql_name(name) if name in frame.columns else name)
