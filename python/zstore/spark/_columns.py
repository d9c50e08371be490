"""A frame's columns, as Spark and zstore each name and type them."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import StructField, StructType

from zstore._errors import UsageError


def arrow_schema(columns: StructType) -> Any:
    """Instants are in UTC, as in Parquet, so that no session's zone bears on a table."""
    return to_arrow_schema(columns, timezone="UTC", error_on_duplicated_field_names_in_struct=True)


def check_type(column: StructField) -> None:
    """In Arrow these types are missing, or are only the bytes of Spark's own encoding."""
    try:
        if not is_encoded(arrow_schema(StructType([column])).field(0)):
            return
    except PySparkException:
        pass
    raise UsageError(
        f"zstore has no type for the column `{column.name}`, which is "
        f"{column.dataType.simpleString()}; drop it from the frame, or make text of it with "
        "`to_json` or `cast`"
    )


def is_encoded(field: Any) -> bool:
    inner = (field.type.field(at) for at in range(field.type.num_fields))
    return b"variant" in (field.metadata or {}) or any(map(is_encoded, inner))


def conform(arrays: Sequence[Any], schema: Any) -> Any:
    """A batch of `schema`. The arrays may differ from it in their zones and offsets' widths."""
    cast = [array.cast(field.type) for array, field in zip(arrays, schema, strict=True)]
    return pyarrow.RecordBatch.from_arrays(cast, schema=schema)


def listed(option: Any) -> list[str]:
    """The names in an option such as `key`."""
    return option.split(",") if isinstance(option, str) else list(option or [])


def entries(option: Any) -> list[tuple[str, str | None]]:
    """The pairs in an option such as `rename`. A name that stands alone has None."""
    if isinstance(option, Mapping):
        return [(name, value or "") for name, value in option.items()]
    if isinstance(option, str):
        name, has_value, value = option.partition("=")
        return [(name, value if has_value else None)]
    return [entry for item in option or [] for entry in entries(item)]


def folded(name: str) -> str:
    return name.strip().lower()


def words(name: str) -> str:
    """`Last Seen` and `last_seen` have the same."""
    return re.sub(r"[\s_.-]", "", name.lower())


class Columns:
    """A frame whose columns are numbered, since Spark reads dots and backticks in a name."""

    def __init__(self, frame: DataFrame, rename: Any) -> None:
        for column in frame.schema:
            check_type(column)
        self.schema = pyarrow.schema(own.with_nullable(True) for own in arrow_schema(frame.schema))
        self.frame = frame.toDF(*(f"c{at}" for at in range(len(self.schema))))
        renamed = {folded(old): new for old, new in entries(rename)}
        names = (renamed.get(folded(name)) or name for name in self.schema.names)
        self.places = {folded(name): at for at, name in enumerate(names)}

    def find(self, names: Sequence[str]) -> list[int]:
        """The places of those of a table's columns that the frame has."""
        return [at for at in map(self.place, names) if at is not None]

    def place(self, name: str) -> int | None:
        """As the engine matches names: exactly, or else by their words."""
        alike = [at for own, at in self.places.items() if words(own) == words(name)]
        return self.places.get(folded(name), alike[0] if len(alike) == 1 else None)

    def key(self, option: Any) -> list[int]:
        """The places of the key's columns. Where one is missing, all columns are given, and the
        engine takes it from the scope or names it."""
        found = self.find(listed(option))
        return found if 0 < len(found) == len(listed(option)) else list(range(len(self.schema)))
