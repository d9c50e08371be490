"""Each kind of write, against the model or against the same write in one process."""

import random
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

import pytest
from pyspark.sql import SparkSession

import zstore
from zstore.spark import append, import_, load, overwrite, read

from .model import COLUMNS, Day, Row, check, listed, may, rows_of


def test_days_in_any_order_agree_with_the_model(spark: SparkSession, store: zstore.Store) -> None:
    chance, days = random.Random(1), dict[date, Day]()

    def some(count: int, regions: str = "abc") -> dict[int, Row]:
        keys = chance.sample(range(40), count)
        return {key: (chance.choice(regions), chance.choice([1, 2, None])) for key in keys}

    def write(day: int, facts: Day, **options: Any) -> None:
        frame = spark.createDataFrame(listed(facts.facts), COLUMNS)
        commits = store.log().count() if days else 0
        assert load(frame, store, "t", date=may(day), **options).commit == commits + 1
        days[may(day)] = facts
        check(store, days)

    whole: dict[str, Any] = {"snapshot": True, "max_deletes": "100%"}
    write(10, Day(some(30), True), key="id", shards=3, snapshot=True)
    write(12, Day(some(15)))
    write(5, Day(some(15)))
    # Two of the shards get no rows.
    write(20, Day(some(1), True), **whole)
    write(11, Day(some(9, "ab"), scopes={"a", "b"}), scope="region", **whole)
    write(12, Day(some(5)), replace=True)
    write(8, Day({}, True), on_empty="clear", **whole)

    log: list[tuple[Any, ...]] = []
    for day in 25, 2, 15:
        days[may(day)] = Day(some(9) | dict.fromkeys(some(4)))
        for key, row in days[may(day)].facts.items():
            log += [(key, "z", 9, str(may(day)), "u")]
            log += [(key, *(row or (None, None)), str(may(day)), "u" if row else "d")]
    frame = spark.createDataFrame(log, f"{COLUMNS}, at string, op string")
    options: dict[str, Any] = {"time_column": "at", "op_column": "op", "on_duplicate": "last"}
    load(frame, store, "t", load_id="log", **options)
    check(store, days)
    assert load(frame, store, "t", load_id="log", **options).already_loaded

    # One process can mend the same table.
    store.unload("t", date=may(10))
    del days[may(10)]
    check(store, days)


def test_refusals_are_of_the_whole_table(spark: SparkSession, store: zstore.Store) -> None:
    store.load("t", [{"id": key, "n": 1} for key in range(40)], key="id", date=may(1), shards=2)
    with pytest.raises(zstore.RefusedError, match='delete 21 of 40 keys.*max_deletes="53%"'):
        load(spark.range(19).selectExpr("id", "1 n"), store, "t", date=may(2), snapshot=True)
    with pytest.raises(zstore.RefusedError, match='on_duplicate="last"') as refusal:
        load(spark.range(2).selectExpr("7 id", "id n"), store, "t", date=may(2))
    assert (refusal.value.reason, refusal.value.table) == ("duplicate", "t")
    with pytest.raises(zstore.RefusedError, match="lacks"):
        load(spark.range(2), store, "t", date=may(2))
    with pytest.raises(TypeError, match="did you mean 'snapshot'"):
        load(spark.range(2), store, "t", snapshots=True)  # type: ignore[call-arg]
    with pytest.raises(zstore.UsageError, match="its own 'now'"):
        load(spark.range(2), store, "t", date=may(2), where="seen < 'now'")
    assert store.log().count() == 1


def test_every_type_goes_in_and_comes_back(spark: SparkSession, store: zstore.Store) -> None:
    columns = "`a.b` string, at timestamp, wall timestamp_ntz, d decimal(9,2), f float, b binary"
    noon = datetime(2024, 5, 1, 12)
    rows = [("é", noon.replace(tzinfo=UTC), noon, Decimal("1.50"), 0.5, b"\0"), ("", *[None] * 5)]
    frame = spark.createDataFrame(rows, columns).selectExpr("*", "array(1, 2) AS nested")
    options: dict[str, Any] = {"key": "name", "rename": {"a.b": "name"}, "date": may(1)}
    load(frame, store.path, "t", time_zone="Europe/Berlin", **options)
    store.load("one", frame.toArrow(), time_zone="Europe/Berlin", **options)
    assert store.describe("t")["options"]["shards"] == "2"
    assert store.describe("t")["columns"] == store.describe("one")["columns"]
    assert rows_of(store.query("t")) == rows_of(store.query("one"))
    back = read(spark, store, "t", as_of="today").sort("name").toArrow()
    assert back.to_pylist() == store.as_of("one", "today").to_dicts()


@pytest.mark.parametrize("value", ["parse_json('1')", "array(parse_json('1'))", "interval 1 year"])
def test_a_type_of_spark_alone_is_refused(
    spark: SparkSession, store: zstore.Store, value: str
) -> None:
    with pytest.raises(zstore.UsageError, match="no type for the column `odd`.*to_json"):
        load(spark.range(1).selectExpr("id", f"{value} odd"), store, "t", key="id", date=may(1))


def test_names_match_by_their_words(spark: SparkSession, store: zstore.Store) -> None:
    rows = [{"user_id": key, "sales_region": "ab"[key % 2]} for key in range(8)]
    store.load("t", rows, key="user_id", date=may(1), shards=2)
    frame = spark.createDataFrame([(0, "a"), (2, "a"), (4, "a")], ["User ID", "Sales Region"])
    options: dict[str, Any] = {"snapshot": True, "scope": "sales_region", "date": may(2)}
    assert load(frame, store, "t", **options).deleted == 1
    assert [row[0] for row in rows_of(store.as_of("t", may(2)))] == [0, 1, 2, 3, 4, 5, 7]


def test_an_import_goes_by_the_midnights_of_the_table(
    spark: SparkSession, store: zstore.Store
) -> None:
    frame = spark.range(8, numPartitions=1).selectExpr(
        "id",
        "id + 1 n",
        "timestamp'2024-05-01 00:00:00Z' valid_from",
        "if(id = 3, timestamp'2024-05-03 01:00:00Z', timestamp'2024-05-03 00:00:00Z') valid_to",
    )
    options: dict[str, Any] = {"key": "id", "inclusive_end": True, "surrogate_key": "n"}
    import_(frame, store, "t", **options)
    store.import_("one", frame.toArrow(), **options)
    assert rows_of(store.query("t")) == rows_of(store.query("one"))


def test_an_import_is_read_as_a_whole(spark: SparkSession, store: zstore.Store) -> None:
    def version(key: int) -> tuple[Any, ...]:
        # One end is finer than the others, and some rows have no number.
        end = datetime(2024, 5, 2, 8, 0, 1, 5 * (key == 7))
        return key, 100 + key if key % 2 else None, datetime(2024, 5, 1), end

    columns = "id long, n long, since timestamp_ntz, until timestamp_ntz"
    frame = spark.createDataFrame(map(version, range(12)), columns)
    options: dict[str, Any] = {"start_column": "since", "end_column": "until", "key": "id"}
    options |= {"inclusive_end": True, "surrogate_key": "n"}
    with pytest.warns(zstore.StoreWarning):
        assert import_(frame, store, "t", shards=3, **options).versions == 12
        store.import_("one", frame.toArrow(), **options)
    ours, expected = (rows_of(store.query(table)) for table in ("t", "one"))
    assert [row[1:] for row in ours] == [row[1:] for row in expected]
    assert [row[0] for row in ours[1::2]] == list(range(101, 112, 2))
    store.verify()


def test_partitions_keep_the_rule_for_no_rows(spark: SparkSession, store: zstore.Store) -> None:
    frame = spark.range(9, numPartitions=3).selectExpr("id", "id % 3 AS day")
    nothing = frame.where("false")
    assert overwrite(frame, store, "p", partition="day", tasks=4).rows == 9
    assert append(frame.where("day = 1"), store, "p", partition="day").rows == 3
    with pytest.warns(zstore.StoreWarning, match="no rows"):
        assert overwrite(nothing, store, "p", partition="day").commit is None
    overwrite(nothing, store, "p", partition={"day": 0})
    expected = sorted((key, key % 3) for key in [1, 4, 7, 1, 4, 7, 2, 5, 8])
    assert sorted(map(tuple, read(spark, store, "p").collect())) == expected
    store.verify()
