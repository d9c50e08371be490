"""A nightly snapshot from CSV, beside DuckDB, and one from MariaDB, beside `mariadb-dump`.

The second needs a server: `.ci/servers benches/peers/run snapshots`.
"""

import os
import shutil
from functools import partial
from pathlib import Path

import mariadb
from harness import Bench, agree, connect, timed
from workload import CUSTOMERS, Workload, day
from zipper import DuckZipper, first_load

TABLE = """CREATE TABLE customers (id BIGINT PRIMARY KEY, name TEXT, email TEXT, city TEXT,
    country TEXT, tier TEXT, referrer TEXT, balance DECIMAL(12, 2), score DOUBLE, visits BIGINT,
    signup DATE, last_seen DATETIME) CHARSET utf8mb4"""


def run(bench: Bench) -> None:
    folder = bench.inputs("snapshots", Workload(CUSTOMERS, bench.scaled(2_000_000), 0, 0).write)
    from_text(bench, folder)
    if "ZSTORE_TEST_MYSQL" in os.environ and shutil.which("mariadb-dump"):
        from_mariadb(bench, folder, os.environ["ZSTORE_TEST_MYSQL"])
    else:
        bench.report("snapshot from MariaDB", "left out: it needs .ci/servers and mariadb-dump")


def from_text(bench: Bench, folder: Path) -> None:
    first, snapshot = (bench.scratch / f"{name}.csv" for name in ("first", "snapshot"))
    for file in first, snapshot:
        connect().execute(f"COPY (FROM '{folder / file.stem}.parquet') TO '{file}'")
    peer, ours = DuckZipper(bench.scratch / "text.duckdb"), bench.zstore("text")
    peer.first_load(first)
    first_load(ours, first)
    peer_seconds = timed(lambda: peer.load(snapshot, day(1), snapshot=True))
    seconds = ours.time("load", "t", snapshot, "--date", day(1), "--snapshot")
    bench.versus("snapshot from CSV", peer_seconds, seconds, 1)
    peer.check(ours)


def from_mariadb(bench: Bench, folder: Path, server: str) -> None:
    """The peer only dumps the rows, and keeps no history."""
    ours, text = bench.zstore("mariadb"), bench.scratch / "rows.tsv"
    rows = f"FROM '{folder}/snapshot.parquet' ORDER BY id"
    connect().execute(f"COPY ({rows}) TO '{text}' (HEADER 0, DELIM '\t', NULL '\\N')")
    count = mariadb.client(
        server,
        f"""SET GLOBAL innodb_buffer_pool_size = 1 << 30; CREATE DATABASE shop; USE shop; {TABLE};
            LOAD DATA LOCAL INFILE '{text}' INTO TABLE customers; SELECT count(*) FROM customers""",
    )
    first_load(ours, folder / "first.parquet")
    dump = ["--single-transaction", f"--result-file={bench.scratch}/dump.sql", "shop"]
    peer_seconds = timed(partial(mariadb.run, "mariadb-dump", server, dump))
    source = f"{server}/shop", "--source-table", "customers"
    seconds = ours.time("load", "t", *source, "--date", day(1), "--snapshot")
    bench.versus("snapshot from MariaDB, beside its dump", peer_seconds, seconds, 1)
    agree("the rows", int(count), int(ours.output("as-of", "t", day(1), "--count")))
    mariadb.client(server, "DROP DATABASE shop")
