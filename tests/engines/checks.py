"""What a generated job must do."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from random import Random

from engine import Engine, Stopped
from mysql import MySql
from spark import JAVA_ZONE, SESSION_ZONE, Spark
from store import Store, read_parquet
from tables import Days, Row, Table, contents

SIMPLE = Table("simple", {"id": "int", "v": "string"})
ROWS: list[Row] = [(key, "a") for key in range(101)]


def same(found: list[Row], wanted: list[Row], when: str) -> None:
    extra, missing = contents(found) - contents(wanted), contents(wanted) - contents(found)
    assert not extra and not missing, f"{when}: extra {[*extra][:3]}, missing {[*missing][:3]}"


def load_both(engine: Engine, store: Store, rows: list[Row], time: str, is_snapshot: bool) -> None:
    store.load(rows, time, is_snapshot)
    engine.load(store, rows, time, is_snapshot)
    same(engine.versions(store), store.versions(), f"{store.table.name} at {time}")


@contextmanager
def stops(engine: Engine, store: Store, mention: str) -> Iterator[None]:
    """What runs inside fails with this message, and leaves the table as zstore has it."""
    try:
        yield
    except Stopped as error:
        assert mention in str(error), f"no `{mention}` in: {error}"
    else:
        raise AssertionError(f"nothing stopped with `{mention}`")
    same(engine.versions(store), store.versions(), f"after `{mention}`")


def times(table: Table, random: Random) -> Iterator[str]:
    """Rising times. The shortest step makes versions whose inclusive end is their start."""
    time = datetime(2024, 3, 10, 2, 30)
    while True:
        if table.time_type == "date":
            yield str(time.date())
            time += timedelta(days=random.choice([1, 1, 30]))
        else:
            yield str(time)
            time += timedelta(microseconds=random.choice([1, 500_000, 86_400_000_000]))


def round_trip(engine: Engine, folder: Path, table: Table, random: Random, loads: int) -> None:
    """Out of zstore, through increments, snapshots and re-runs with other rows, and back."""
    store, days = Store(folder, table), Days(table, random, engine.has_nan)
    rising = times(table, random)
    for _ in range(3):
        store.load(days.rows(True), next(rising), True)
    engine.adopt(store)
    # Each kind of load, at a new time and as a re-run, and then any.
    plan = [(True, True), (False, False), (False, True), (True, False)]
    plan += [(random.random() < 0.5, random.random() < 0.6) for _ in range(loads - len(plan))]
    time = ""
    for is_snapshot, is_new in plan[:loads]:
        time = next(rising) if is_new else time
        load_both(engine, store, days.rows(is_snapshot), time, is_snapshot)
    same(store.imported(*engine.source(store)), store.versions(), f"import of {table.name}")


def guards(engine: Engine, folder: Path) -> None:
    """On a table that starts from the script's own DDL."""
    store = Store(folder, SIMPLE)
    load_both(engine, store, ROWS, "2024-05-01", True)
    # This changes nothing, yet makes 4 May late.
    load_both(engine, store, ROWS, "2024-05-05", True)
    refused: list[tuple[str, list[Row], str]] = [
        ("late day", ROWS, "2024-05-04"),
        ("duplicate key", [*ROWS, (7, "a ")], "2024-05-08"),
        ("whole key is NULL", [*ROWS, (None, "a")], "2024-05-08"),
        ("empty snapshot", [], "2024-05-08"),
        ("too many deletes: 51 of 101", ROWS[:50], "2024-05-08"),
        ("give a date", ROWS, "2024-06"),
    ]
    for mention, rows, time in refused:
        with stops(engine, store, mention):
            engine.load(store, rows, time, True)
    store.load(ROWS[:1], "2024-05-06", True)
    engine.load(store, ROWS[:1], "2024-05-06", True, max_deletes="100")
    same(engine.versions(store), store.versions(), "with the cap lifted")


def more_guards(engine: Engine, folder: Path) -> None:
    """On an adopted table, with a cap and an open end of its own."""
    store = Store(folder, replace(SIMPLE, name="capped", max_deletes="25%", open_end="2030-01-01"))
    store.load(ROWS[:5], "2024-05-01", True)
    store.load(ROWS[:4], "2024-05-03", True)
    engine.adopt(store)
    refused: list[tuple[str, list[Row], str, str]] = [
        ("late day", ROWS, "2024-05-02", ""),
        ("too many deletes: 2 of 4", ROWS[:2], "2024-05-08", ""),
        ("empty snapshot", [], "2024-05-08", "100"),
        ("from 0 to 100", ROWS, "2024-05-08", "101"),
        ("give a date", ROWS, "", ""),
        ("would read as open", ROWS, "2030-01-01", ""),
    ]
    for mention, rows, time, max_deletes in refused:
        with stops(engine, store, mention):
            engine.load(store, rows, time, True, max_deletes)
    # An increment with no rows is no load, so it makes no day late.
    load_both(engine, store, [], "2024-05-09", False)
    load_both(engine, store, ROWS[:3], "2024-05-04", True)


def failure_on_mysql(engine: MySql, folder: Path) -> None:
    """A call that fails at its last write has changed nothing."""
    store = Store(folder, replace(SIMPLE, name="failing"))
    load_both(engine, store, [(1, "a")], "2024-05-01", True)
    engine.run(
        """DELIMITER //
        CREATE TRIGGER no_b BEFORE INSERT ON failing FOR EACH ROW
        IF NEW.v = 'b' THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'no_b'; END IF//"""
    )
    with stops(engine, store, "no_b"):
        engine.load(store, [(1, "b")], "2024-05-03", True)
    load_both(engine, store, [(1, "c")], "2024-05-02", True)


def growth_on_mysql(engine: MySql, folder: Path) -> None:
    """No join reads a table once for each row, even if statistics say that the table is empty."""
    table = Table("large", {"id": "string", "v": "int", "seen": "int"}, untracked=1)
    store, keys = Store(folder, table), 1000
    engine.install(store, is_snapshot=True)
    engine.install(store, is_snapshot=False)
    for name in "large", "large_zstore_work":
        engine.run(f"ALTER TABLE {name} STATS_AUTO_RECALC = 0; ANALYZE TABLE {name}")
    calls = ["snapshot('2024-05-01', 0)", "snapshot('2024-05-02', 0)", "increment('2024-05-03')"]
    for day, call in enumerate(calls):
        engine.fill("large_input", [(f"k{key}", key % 2 * day, day) for key in range(keys)])
        counters = engine.run(f"CALL large_load_{call}; SHOW STATUS LIKE 'Handler_read%'")
        reads = sum(int(line.split()[1]) for line in counters.splitlines())
        assert keys < reads < 100 * keys, f"{call} read {reads} rows"


def width_on_mysql(engine: MySql, folder: Path) -> None:
    """More text columns than InnoDB allows by default. A row that is too wide changes nothing."""
    store = Store(folder, Table("wide", {f"c{n}": "string" for n in range(200)}))
    for day, text in enumerate(["short", "long" * 100], start=1):
        load_both(engine, store, [("a", *[text] * 199)], f"2024-05-0{day}", True)
    with stops(engine, store, "Row size too large"):
        engine.load(store, [("b" * 40,) * 200], "2024-05-03", False)


def collations_on_mysql(engine: MySql, folder: Path, table: Table, random: Random) -> None:
    """The tables' owner has given them collations that ignore case, accents and trailing spaces."""
    store, days = Store(folder, table), Days(table, random, engine.has_nan)
    engine.install(store, is_snapshot=True)
    for name in table.name, f"{table.name}_input":
        engine.run(f"ALTER TABLE {name} CONVERT TO CHARSET utf8mb4 COLLATE utf8mb4_general_ci")
    for day in range(1, 5):
        load_both(engine, store, days.rows(day % 2 == 1), f"2024-05-0{day}", day % 2 == 1)

    store = Store(folder, Table("latin", {"id": "string", "v": "string"}))
    engine.install(store, is_snapshot=False)
    engine.run("ALTER TABLE latin CONVERT TO CHARSET latin1")
    load_both(engine, store, [("é", "é"), ("É", "é"), ("é ", "é")], "2024-05-01", False)
    load_both(engine, store, [("é", "é"), ("É", "É"), ("é ", "é ")], "2024-05-02", False)
    with stops(engine, store, "duplicate key"):
        engine.load(store, [("😀", "a"), ("😀", "A")], "2024-05-03", False)


def failure_on_spark(engine: Spark, folder: Path) -> None:
    """No history is lost to a run that dies in the swap, or to a table of another shape."""
    store = Store(folder, replace(SIMPLE, name="failing"))
    store.load([(1, "a"), (2, "a")], "2024-05-01", True)
    engine.adopt(store)
    job = engine.job(store, [(1, "b")], "2024-05-02", True)
    engine.run(job[: job.rindex("ALTER TABLE")])
    assert not engine.versions(store)

    engine.take_shortcuts(False)
    load_both(engine, store, [(1, "b")], "2024-05-02", True)
    job = engine.job(store, [(1, "c")], "2024-05-03", False)
    engine.run("CREATE TEMPORARY VIEW failing_input AS SELECT 1D AS id, 'c' AS v;")
    with stops(engine, store, "must have the types"):
        engine.run(job)
    engine.run("DROP VIEW failing_input; ALTER TABLE failing ADD COLUMN note STRING;")
    with stops(engine, store, "ASSIGNMENT_ARITY_MISMATCH"):
        engine.run(job)


def hive_reads_exports(engine: Spark, folder: Path) -> None:
    """Through Hive's own Parquet reader, which Spark bundles."""
    columns = {"id": "int", "at": "timestamp", "small": "decimal(4,1)", "price": "decimal(10,2)"}
    columns |= {"day": "date", "name": "string", "ok": "bool", "ratio": "float"}
    store = Store(folder, Table("hive", columns, time_type="timestamp", open_end="9999-99-99"))
    (store.folder / "day.csv").write_text(
        f"{','.join(columns)}\n"
        "1,1969-12-31 23:59:59.999999,-999.9,99999999.99,1582-10-15,张三,true,0.1\n"
        "2,,,,,,,\n",
        encoding="utf-8",
    )
    store.run("load", "hive", str(store.folder / "day.csv"), "--date", "2024-05-11 08:00:00")
    names = {"int": "bigint", "bool": "boolean", "float": "double"}
    kinds = store.table.with_intervals()
    declared = ", ".join(f"`{name}` {names.get(kind, kind)}" for name, kind in kinds.items())
    texts = ", ".join(f"CAST(`{name}` AS STRING) AS `{name}`" for name in kinds)
    # Hive shows times in the zone of its Java process.
    engine.run(
        f"""SET spark.sql.hive.convertMetastoreParquet=false;
        SET spark.sql.session.timeZone={JAVA_ZONE};
        CREATE EXTERNAL TABLE exported ({declared}) STORED AS PARQUET
        LOCATION '{store.export("--for-hive").as_uri()}';
        CREATE TABLE hive USING parquet AS SELECT {texts} FROM exported;
        RESET spark.sql.hive.convertMetastoreParquet;
        SET TIME ZONE '{SESSION_ZONE}';"""
    )
    found = store.table.parse(
        [None if cell is None else str(cell) for cell in row] for row in engine.versions(store)
    )
    interval = datetime(2024, 5, 11, 8), datetime(9999, 12, 31)
    first = datetime(1969, 12, 31, 23, 59, 59, 999999), Decimal("-999.9"), Decimal("99999999.99")
    wanted: list[Row] = [
        (1, *first, date(1582, 10, 15), "张三", True, 0.1, *interval),
        (2, *[None] * 7, *interval),
    ]
    same(found, wanted, "through Hive")


def spark_writes_its_own_times(engine: Spark, folder: Path) -> None:
    """Its default timestamps are instants, and its legacy calendar numbers old days otherwise."""
    store = Store(folder, replace(SIMPLE, name="legacy"))
    engine.run(
        """SET spark.sql.parquet.datetimeRebaseModeInWrite=LEGACY;
        CREATE TABLE old_days USING parquet PARTITIONED BY (_dt) AS
        SELECT DATE '0001-01-01' AS first, DATE '1500-06-15' AS later,
               TIMESTAMP '2024-05-11 00:00:00+08:00' AS at, 'x' AS _dt;
        RESET spark.sql.parquet.datetimeRebaseModeInWrite;"""
    )
    store.run("overwrite", "back", str(engine.warehouse / "old_days"), "--time-zone", "+08:00")
    found = store.run("query", "back").splitlines()
    assert found == ["first,later,at,_dt", "0001-01-01,1500-06-15,2024-05-11 00:00:00,x"], found


def instants_on_spark(engine: Spark, folder: Path) -> None:
    """A table in a zone with daylight saving, whose versions start in the repeated hour."""
    table = replace(SIMPLE, name="zoned", time_type="timestamp", zone="Australia/Sydney")
    store = Store(folder, replace(table, open_end="9999-12-31"))
    store.load([(1, "a")], "2024-04-07T02:50:00+11:00", True)
    store.load([(1, "b")], "2024-04-07T02:10:00+10:00", True)
    engine.run(
        f"""SET spark.sql.hive.convertMetastoreParquet=false;
        CREATE EXTERNAL TABLE zoned_export (valid_from timestamp) STORED AS PARQUET
        LOCATION '{store.export("--for-hive").as_uri()}';
        CREATE TABLE starts USING parquet AS SELECT unix_seconds(valid_from) s FROM zoned_export;
        RESET spark.sql.hive.convertMetastoreParquet;"""
    )
    starts = read_parquet(engine.warehouse / "starts", ["s"])
    same(starts, [(1712418600,), (1712419800,)], "instants through Hive")

    engine.adopt(store)
    store.load([(1, "c")], "2024-05-01 08:00:00", True)
    engine.load(store, [(1, "c")], "2024-05-01 08:00:00", True)
    engine.run(f"SET TIME ZONE '{SESSION_ZONE}';")
    same(store.imported(*engine.source(store)), store.versions(), "import of instants")
