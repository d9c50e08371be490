"""Parallel reads, against the same reads in one process."""

from datetime import UTC, datetime
from typing import Any

import pytest
from pyspark.sql import DataFrame, SparkSession

import zstore
from zstore.spark import read

from .model import may, rows_of


def collected(frame: DataFrame) -> list[tuple[Any, ...]]:
    return sorted(map(tuple, frame.collect()), key=str)


@pytest.fixture
def table(store: zstore.Store) -> zstore.Table:
    store.load("t", [{"id": key, "n": 1} for key in range(30)], key="id", date=may(1), shards=3)
    store.load("t", [{"id": key, "n": 2} for key in range(20, 40)], date=may(3))
    return store.table("t")


def test_each_kind_of_read_stays_at_its_commit(spark: SparkSession, table: zstore.Table) -> None:
    chosen: dict[str, Any] = {"columns": "id", "where": "id > 8"}
    pairs = [
        (read(spark, table.store, "t"), table.query()),
        (read(spark, table.store, "t", as_of=may(2), **chosen), table.as_of(may(2), **chosen)),
        (read(spark, table.store, "t", since_commit=1, tasks=2), table.changes(since_commit=1)),
    ]
    table.load([{"id": 99, "n": 3}], date=may(2))
    assert pairs[0][0].rdd.getNumPartitions() == 3
    for frame, scan in pairs:
        assert frame.columns == scan.columns
        assert collected(frame) == sorted(rows_of(scan), key=str)


def test_a_filter_holds_for_its_own_query_only(spark: SparkSession, table: zstore.Table) -> None:
    frame = read(spark, table.store, "t")
    one, other = frame.where("id = 25 AND n = 2"), frame.where("id IN (1, 2)")
    assert collected(one) == [(25, 2, may(3), None)]
    assert frame.count() == 50
    assert one.union(other).union(frame).count() == 53


def test_bad_reads_are_refused_at_once(spark: SparkSession, table: zstore.Table) -> None:
    with pytest.raises(zstore.RefusedError, match="missing"):
        read(spark, table.store, "missing")
    with pytest.raises(zstore.RefusedError, match="nope"):
        read(spark, table.store, "t", columns="nope")
    with pytest.raises(zstore.UsageError, match="its own 'today'"):
        read(spark, table.store, "t", where="valid_from < 'today'")
    with pytest.raises(TypeError, match="did you mean 'as_of'"):
        read(spark, table.store, "t", time=may(2))
    with pytest.raises(zstore.UsageError, match="`as_of` .* or `since_commit`"):
        read(spark, table.store, "t", as_of=may(2), since_commit=1)
    with pytest.raises(zstore.UsageError, match="filter the frame"):
        read(spark, table.store, "t", where=spark.range(1).id > 1)


@pytest.mark.parametrize("zone", [None, "+08:00", "Asia/Shanghai"])
def test_an_instant_comes_back_as_itself(
    spark: SparkSession, store: zstore.Store, zone: str | None
) -> None:
    noon = datetime(2024, 5, 1, 12, tzinfo=UTC)
    store.load("t", [{"id": 1, "at": noon}], key="id", date=noon, time_zone=zone)
    seconds = read(spark, store, "t").selectExpr("unix_seconds(at)", "unix_seconds(valid_from)")
    assert collected(seconds) == [(noon.timestamp(), noon.timestamp())]


def test_a_table_without_a_zone_has_no_instants(spark: SparkSession, store: zstore.Store) -> None:
    store.load("t", [{"id": 1, "at": datetime(2024, 5, 1, 12)}], key="id", date=may(1))
    assert read(spark, store, "t", columns="at").dtypes == [("at", "timestamp_ntz")]
