"""What the driver does for a write: plan it, have Spark prepare its parts, and commit them."""

import json
from collections.abc import Iterator
from typing import Any

import pyarrow
from pyspark.sql import DataFrame, Row, functions
from pyspark.sql.pandas.functions import arrow_udf

from zstore import _native
from zstore._catalogue import Request
from zstore._errors import ConflictError, RefusedError, UsageError
from zstore._methods import WriteMethods
from zstore._monitor import Monitor
from zstore._options import encode
from zstore._store import Store, close_tables
from zstore._summary import Summary
from zstore._types import Path
from zstore.spark._cluster import (
    Address,
    Outline,
    Warnings,
    as_store,
    check_needs_no_clock,
    receiving_errors,
    task_count,
)
from zstore.spark._columns import Columns
from zstore.spark._sample import sample, time_columns
from zstore.spark._tasks import PREPARED, Tasks, as_input

ATTEMPTS = 3
# With these, the order of a key's rows can matter.
ORDERED_BY = ("on_duplicate", "op_column", "partial", "repair", "unchanged")


class Writer(WriteMethods):
    """The writes of one frame."""

    def __init__(self, frame: DataFrame, store: Store | Path, tasks: int | None) -> None:
        if not isinstance(frame, DataFrame):
            raise UsageError(f"give a DataFrame of Spark first, and not a {type(frame).__name__}")
        self.frame, self.store = frame, as_store(store)
        self.tasks = task_count(frame.sparkSession, tasks)

    def _run(self, request: Request, options: dict[str, object]) -> Summary:
        given = {name: own for name, own in json.loads(encode(options)).items() if own is not None}
        check_needs_no_clock(given)
        close_tables()
        for _ in range(ATTEMPTS - 1):
            try:
                return self.attempt(request, given)
            except ConflictError:
                continue
        return self.attempt(request, given)

    def attempt(self, request: Request, options: dict[str, Any]) -> Summary:
        stored = self.stored_options(options["table"])
        if stored is None and request.has("shards"):
            options = {"shards": str(self.tasks)} | options
        text, known = json.dumps({request.command: options}), (stored or {}) | options
        columns, warnings = Columns(self.frame, options.get("rename")), Warnings()
        planner = _native.Split(_native.Call(encode(self.store._settings), warnings), text)
        rows = as_input(sample(columns, request.command, known), True)
        plan, count = planner.plan(rows, self.tasks)

        call, parts = self.store._call(None), []
        # There are no parts if the table has seen the load id.
        if count:
            address = Address.of(self.store, Outline.read(call, {}, None), is_pinned=False)
            key, reads_twice = columns.key(known.get("key")), time_columns(request.command, known)
            tasks = Tasks(address, text, plan, columns.schema, key, bool(reads_twice))
            if request.has("shards"):
                is_ordered = any(name in options for name in ORDERED_BY)
                frame = by_shard(columns.frame, tasks, count, is_ordered)
            else:
                frame = columns.frame.coalesce(count)
            parts = prepare(frame, tasks, count)
        summary = Summary(*_native.Split(call, text).commit(plan, [own.written for own in parts]))
        messages = warnings.messages + [message for own in parts for message in own.warnings]
        for message in dict.fromkeys(messages):
            Monitor(False).warn(message)
        return summary

    def stored_options(self, table: str) -> dict[str, Any] | None:
        """Those by which a table that exists names columns of the frame."""
        try:
            outline = Outline.read(self.store._call(None), {}, table)
        except RefusedError:
            # The plan creates a missing store or table, and meets any other refusal again.
            return None
        named = outline.options.keys() & {"start_column", "end_column", "surrogate_key"}
        return {"key": outline.key} | {name: outline.options[name] for name in named}


def by_shard(frame: DataFrame, tasks: Tasks, count: int, is_ordered: bool) -> DataFrame:
    """The frame with a partition for each shard, in the order of the shards."""

    # Spark tells the kind of a function by its annotations.
    def route(keys: Iterator[pyarrow.Array]) -> Iterator[pyarrow.Array]:
        return tasks.route(keys)

    shard = arrow_udf(route, "int")  # type: ignore[call-overload]
    key = functions.struct(*(frame[at] for at in tasks.key))
    added = {"shard": shard(key) if count > 1 else functions.lit(0)}
    if is_ordered:
        added["place"] = functions.monotonically_increasing_id()
    routed = frame.withColumns(added).repartitionById(count, "shard")
    return (routed.sortWithinPartitions("place") if is_ordered else routed).select(*frame.columns)


def prepare(frame: DataFrame, tasks: Tasks, count: int) -> list[Row]:
    """Prepares each partition of the frame as the part of its number."""
    with receiving_errors():
        parts = frame.mapInArrow(tasks.prepare_partition, PREPARED).collect()
        # A frame may have fewer partitions, and one that Spark finds empty has none. Each shard
        # must still take a snapshot's deletes.
        if missing := sorted(set(range(count)) - {own.part for own in parts}):
            numbers = frame.sparkSession.range(count, numPartitions=count)
            empty = numbers.where(numbers.id.isin(missing))
            parts += empty.mapInArrow(tasks.prepare_empty, PREPARED).collect()
    return parts
