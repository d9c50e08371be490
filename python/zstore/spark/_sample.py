"""The few rows that a write is planned by. Most writes need none, and only the columns' types."""

from collections.abc import Mapping
from typing import Any

import pyarrow
from pyspark.sql import Column, functions

from zstore._errors import UsageError
from zstore.spark._columns import Columns, conform, entries, listed

MICROS_IN_DAY = 86_400_000_000


def time_columns(command: str, options: Mapping[str, Any]) -> list[str]:
    """The columns whose values may decide how they are read, which takes a pass of its own."""
    names = [options.get("time_column"), *listed(options.get("sequence_column"))]
    names += [name for name, pattern in entries(options.get("date_format")) if pattern]
    if command == "import":
        names += [options.get("start_column", "valid_from"), options.get("end_column", "valid_to")]
    return [name for name in names if name]


def sample(columns: Columns, command: str, options: Mapping[str, Any]) -> Any:
    """A row for each scope and each way to write a time, with the highest surrogate number."""
    frame, schema = columns.frame, columns.schema
    scopes = [name for name, value in entries(options.get("scope")) if value is None]
    if scopes and "where" in options:
        raise UsageError("a `scope` that is taken from the rows takes no `where`; filter the frame")
    kinds, clocks = [frame[at] for at in columns.find(scopes)], []
    for at in columns.find(time_columns(command, options)):
        if command == "import":
            text = frame[at].cast("string")
            # The year tells an open end from the others.
            kinds += [*shape(text), text.substr(1, 4)]
            # That text shows the session's midnights, and not the table's.
            if getattr(schema.field(at).type, "tz", None):
                clocks.append(functions.pmod(functions.unix_micros(frame[at]), MICROS_IN_DAY))
        elif pyarrow.types.is_string(schema.field(at).type):
            kinds += shape(frame[at])
    batches = []
    if kinds:
        numbers = columns.find(listed(options.get("surrogate_key")))
        rank = functions.coalesce(*(frame[at].try_cast("long") for at in numbers), functions.lit(0))
        ranks = [rank, *clocks, *(-clock for clock in clocks)]
        chosen = (functions.max_by(functions.struct(*frame.columns, "place"), own) for own in ranks)
        placed = frame.withColumn("place", functions.monotonically_increasing_id())
        groups = placed.groupBy(*(kind.alias(f"kind{at}") for at, kind in enumerate(kinds)))
        rows = groups.agg(functions.array(*chosen).alias("rows"))
        rows = rows.select(functions.explode("rows").alias("row")).where("row IS NOT NULL")
        # A row that is chosen twice would repeat its surrogate number.
        batches = (
            rows.select("row.*").dropDuplicates(["place"]).drop("place").toArrow().to_batches()
        )
    return pyarrow.Table.from_batches([conform(own.columns, schema) for own in batches], schema)


def shape(text: Column) -> list[Column]:
    return [functions.length(text), text.contains("00:00:00")]
