"""The Python package, beside the command, sqlite3, and the as-of joins of Polars and pandas."""

import random
import sqlite3
import statistics
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from pathlib import Path

import pandas
import polars

import zstore
from harness import Bench, agree, connect, timed
from workload import CUSTOMERS, MACROS, day

DAYS = 10
REPEATS = 3


def write(folder: Path, rows: int) -> None:
    """A first day with every key, and then days that each change a twentieth of them."""
    database = connect()
    database.execute(MACROS)
    for number in range(DAYS):
        keys = f"SELECT range AS n, {number} AS edition FROM range({rows})"
        changed = "WHERE edition = 0 OR dice(n, 20 + edition, 20) = 0 ORDER BY hash(n)"
        database.execute(
            f"COPY (SELECT {CUSTOMERS} FROM ({keys}) {changed}) TO '{folder}/{day(number)}.parquet'"
        )


def run(bench: Bench) -> None:
    rows = bench.scaled(2_000_000)
    folder = bench.inputs("python", lambda folder: write(folder, rows))
    frames(bench, folder / f"{day(0)}.parquet")
    store = zstore.open(bench.scratch / "history")
    store.load("t", sorted(folder.glob("*.parquet")), key="id", date_from_name=True)
    lookups(bench, store.table("t"), rows)
    joins(bench, store.table("t"), rows)


def median(work: Callable[[int], object]) -> float:
    return statistics.median(timed(partial(work, own)) for own in range(REPEATS))


def frames(bench: Bench, file: Path) -> None:
    command, store = bench.zstore("command"), zstore.open(bench.scratch / "package")
    frame, output = polars.read_parquet(file), bench.scratch / "scan.parquet"
    peer = median(lambda n: command.run("load", f"t{n}", file, "--key", "id", "--date", day(0)))
    ours = median(lambda n: store.load(f"t{n}", frame, key="id", date=day(0)))
    bench.growth("load: from a file, from a Polars frame", peer, ours, 1.2)

    peer = command.time("as-of", "t0", day(0), "--output", output, repeats=REPEATS)
    ours = timed(lambda: store.as_of("t0", day(0)).to_polars(), REPEATS)
    agree(
        "the scan", True, store.as_of("t0", day(0)).to_polars().equals(polars.read_parquet(output))
    )
    bench.growth("scan: to a file, to a Polars frame", peer, ours, 1.2)


def lookups(bench: Bench, table: zstore.Table, rows: int) -> None:
    """Each side answers from the newest commit, with a whole row."""
    versions = table.query().to_polars()
    as_text = versions.cast(
        {own: polars.String for own in (polars.Date, polars.Datetime, polars.Decimal)}
    )
    peer = sqlite3.connect(bench.scratch / "peer.db")
    peer.executescript("PRAGMA journal_mode = WAL; PRAGMA mmap_size = 4000000000")
    columns = ", ".join(versions.columns)
    peer.execute(f"CREATE TABLE t ({columns}, PRIMARY KEY (id, valid_from)) WITHOUT ROWID")
    with peer:
        peer.executemany(
            f"INSERT INTO t VALUES ({', '.join('?' * versions.width)})", as_text.iter_rows()
        )
    peer.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    own = versions.columns[:-2]
    latest = "WHERE id = ? AND valid_from <= ? ORDER BY valid_from DESC LIMIT 1"
    query = f"SELECT {', '.join(own)} FROM t {latest}"
    chance = random.Random(1)
    asked = [
        (chance.randrange(rows), str(day(chance.randrange(DAYS))))
        for _ in range(bench.scaled(200_000))
    ]

    def theirs() -> int:
        at = own.index("visits")
        return sum(peer.execute(query, each).fetchone()[at] for each in asked)

    def ours() -> int:
        return sum((table.get(key, time) or {})["visits"] for key, time in asked)

    agree("the lookups", theirs(), ours())
    each = 1e6 / len(asked)
    bench.versus(
        "get, beside sqlite3", timed(theirs, REPEATS) * each, timed(ours, REPEATS) * each, 1, "µs"
    )


def joins(bench: Bench, table: zstore.Table, rows: int) -> None:
    """The peers read their versions from Parquet, already sorted by time. The events are too."""
    file, chance, count = (
        bench.scratch / "versions.parquet",
        random.Random(2),
        bench.scaled(1_000_000),
    )
    versions = table.query().to_polars().drop("valid_to").sort("valid_from")
    versions.cast({"valid_from": polars.Datetime("us")}).write_parquet(file)
    seconds = sorted(chance.randrange(DAYS * 86400) for _ in range(count))
    events = polars.DataFrame(
        {
            "id": [chance.randrange(rows) for _ in seconds],
            "at": [timedelta(seconds=own) for own in seconds],
        }
    ).with_columns(at=polars.lit(day(0)).cast(polars.Datetime("us")) + polars.col("at"))
    frame = events.to_pandas()

    def in_polars() -> polars.DataFrame:
        read = polars.read_parquet(file)
        return events.join_asof(
            read, left_on="at", right_on="valid_from", by="id", check_sortedness=False
        )

    def in_pandas() -> "pandas.DataFrame":
        read = pandas.read_parquet(file)
        return pandas.merge_asof(frame, read, left_on="at", right_on="valid_from", by="id")

    for name, peer, ours in (
        ("Polars' join_asof", in_polars, lambda: table.join(events, time_column="at").to_polars()),
        ("pandas' merge_asof", in_pandas, lambda: table.join(frame, time_column="at").to_pandas()),
    ):
        agree(name, peer()["visits"].to_list(), ours()["visits"].to_list())
        bench.versus(f"join, beside {name}", timed(peer, REPEATS), timed(ours, REPEATS), 1)
