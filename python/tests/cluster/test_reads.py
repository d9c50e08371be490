"""Parallel reads, against the same reads in one process."""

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
