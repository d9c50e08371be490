"""A read as a data source of Spark, with a task for each share of one commit."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any
from weakref import WeakSet

import pyarrow
import pyarrow.compute
from pyspark.sql import Column, DataFrame, SparkSession, datasource
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from zstore import _native
from zstore._errors import UsageError
from zstore._options import encode
from zstore._scan import Scan
from zstore._store import Store
from zstore._types import Path, Time
from zstore.spark._cluster import (
    Address,
    Outline,
    Warnings,
    as_store,
    check_needs_no_clock,
    task_count,
)
from zstore.spark._columns import arrow_schema, conform

REGISTERED: WeakSet[SparkSession] = WeakSet()


def read(
    spark: SparkSession,
    store: Store | Path,
    table: str,
    *,
    as_of: Time | None = None,
    tasks: int | None = None,
    **options: Any,
) -> DataFrame:
    """A table as a frame, which stays at the commit that is the newest now.

    Args:
        as_of: Only the rows of this time, and not every version
        tasks: How many share the read [default: one for each shard, or of a partitioned table, one
            for each core]
        options: The keywords of `Store.as_of`, of `Store.changes` if `since_commit` is among them,
            and otherwise of `Store.query`
    """
    check(spark, as_of, options)
    store = as_store(store)
    given = json.loads(encode(options | {"time": as_of}))
    given = {name: own for name, own in given.items() if own is not None}
    commit = {name: given.pop(name, None) for name in ("at_commit", "known_at")}
    if "stage" in given or store._settings["stage"]:
        raise UsageError("Spark reads one commit, and a stage has none; publish it first")
    outline = Outline.read(store._call(None), commit, table)
    count = task_count(spark, tasks)
    if outline.key:
        count = min(tasks or 2**32, int(outline.options.get("shards", 1)))
    method = "changes" if "since_commit" in given else "query" if as_of is None else "as_of"
    given = at_one_time(given, outline) | {"at_commit": outline.commit, "unordered": True}
    address = Address.of(store, outline, is_pinned=True)
    job = Job(address, table, method, given, count, outline.steady_zone)

    # This share is empty, so the driver opens no segment.
    columns = pyarrow.schema(job.scan(store._call(None).share(2**32 - 2, 2**32 - 1))._rows)
    if spark not in REGISTERED:
        spark.dataSource.register(Source)
        REGISTERED.add(spark)
    schema = from_arrow_schema(columns, prefer_timestamp_ntz=job.zone is None)
    frame = spark.read.format(Source.name()).schema(schema).load(job=json.dumps(asdict(job)))
    return frame.limit(int(given["limit"])) if "limit" in given else frame


def check(spark: SparkSession, as_of: Time | None, options: dict[str, Any]) -> None:
    if not isinstance(spark, SparkSession):
        raise UsageError(f"give a SparkSession first, and not a {type(spark).__name__}")
    if "time" in options:
        raise TypeError("read() has no keyword 'time'; did you mean 'as_of'?")
    if as_of is not None and options.get("since_commit") is not None:
        raise UsageError("give `as_of` for the rows of a time, or `since_commit` for changes")
    if isinstance(options.get("where"), Column):
        raise UsageError("`where` is SQL as text; for a Column of Spark, filter the frame")


def at_one_time(options: dict[str, Any], outline: Outline) -> dict[str, Any]:
    """No task may look at its own clock."""
    check_needs_no_clock(options)
    words = {name: options[name] for name in ("time", "from_", "to") if name in options}
    return options | {
        name: outline.times.get(own.strip().lower(), own) for name, own in words.items()
    }


class Share(Store):
    """A store whose requests all go through one call."""

    def __init__(self, call: _native.Call) -> None:
        self.call = call

    def _call(self, stage: object) -> _native.Call:
        return self.call


@dataclass(frozen=True)
class Job:
    address: Address
    table: str
    method: str
    options: dict[str, Any]
    count: int
    # Of wall-clock times that stand for instants. Spark would read them in the session's zone.
    zone: str | None

    def scan(self, call: _native.Call) -> Scan:
        scan: Scan = getattr(Share(call), self.method)(self.table, **self.options)
        return scan

    def in_zone(self, array: Any) -> Any:
        if self.zone is None or array.type != pyarrow.timestamp("us"):
            return array
        return pyarrow.compute.assume_timezone(
            array, self.zone, ambiguous="earliest", nonexistent="latest"
        )


class Source(datasource.DataSource):
    @classmethod
    def name(cls) -> str:
        return "zstore"

    def reader(self, schema: StructType) -> "Reader":
        fields = json.loads(self.options["job"])
        return Reader(Job(**fields | {"address": Address(**fields["address"])}), schema)


class Reader(datasource.DataSourceReader):
    """It has no `pushFilters`. Spark 4.3 keeps a reader that has taken one query's filters, and
    gives it to later queries of the same frame, which then lose rows."""

    def __init__(self, job: Job, schema: StructType) -> None:
        self.job, self.schema = job, schema

    def partitions(self) -> list[datasource.InputPartition]:
        return [datasource.InputPartition(index) for index in range(self.job.count)]

    def read(self, partition: datasource.InputPartition) -> Iterator[Any]:
        call = self.job.address.reach(Warnings()).share(partition.value, self.job.count)
        schema = arrow_schema(self.schema)
        for batch in pyarrow.RecordBatchReader.from_stream(self.job.scan(call)._rows):
            yield conform([self.job.in_zone(array) for array in batch.columns], schema)
