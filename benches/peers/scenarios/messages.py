"""A million of Debezium's messages into a new table, beside DuckDB's `read_json` and SQL."""

import shutil
import statistics
from functools import partial
from pathlib import Path

from harness import Bench, connect, timed
from workload import MACROS
from zipper import DuckZipper

REPEATS = 3
COLUMNS = {
    "id": "BIGINT",
    "name": "VARCHAR",
    "email": "VARCHAR",
    "city": "VARCHAR",
    "score": "DOUBLE",
    "visits": "BIGINT",
}


def row(edition: str) -> str:
    return f"""{{
        id: n, name: 'Customer ' || dice(n, 1, 100000),
        email: 'c' || printf('%08x', dice(n, 2, 4294967296)) || '@example.com',
        city: 'Town ' || dice(n * 1009 + ({edition}), 3, 2000),
        score: dice(n * 1009 + ({edition}), 4, 10000)::DOUBLE / 100, visits: {edition}}}"""


def write_log(file: Path, count: int) -> None:
    """An insert for each key, and then three times as many changes: one in twenty is a delete.

    The messages are those of the MySQL connector with no schema, and 50 share each second.
    """
    keys, database = max(1, count // 4), connect()
    database.execute(MACROS)
    database.execute(f"""
        COPY (
            SELECT if(op = 'c', NULL, {row("number - 1")}) AS before,
                if(op = 'd', NULL, {row("number")}) AS after,
                {{version: '2.7.0.Final', connector: 'mysql', name: 'shop', ts_ms: millis,
                  snapshot: 'false', db: 'shop', sequence: NULL, "table": 'customers', server_id: 1,
                  gtid: NULL, file: printf('mysql-bin.%06d', 1 + number // 100000),
                  pos: 4 + number % 100000 * 400, "row": 0, thread: 7, query: NULL}} AS source,
                op, millis + 250 AS ts_ms, NULL AS transaction
            FROM (
                SELECT range AS number, if(range < {keys}, range, dice(range, 5, {keys})) AS n,
                    CASE WHEN range < {keys} THEN 'c' WHEN dice(range, 6, 20) = 0 THEN 'd'
                        ELSE 'u' END AS op,
                    1714521600000 + range // 50 * 1000 AS millis
                FROM range({count}))
            ORDER BY number) TO '{file}' (FORMAT json)""")


def peer_load(peer: DuckZipper, log: Path) -> None:
    # The peer is told the types, reads only the fields that it needs, and is spared comparing rows:
    # every change differs from the one before. Its clocks are never behind, and no key changes.
    after = ", ".join(f"{name} {sql_type}" for name, sql_type in COLUMNS.items())
    values = ", ".join(f"after.{name} AS {name}" for name in list(COLUMNS)[1:])
    peer.database.execute(f"""
        CREATE TABLE t AS
        SELECT * EXCLUDE (op, file, pos, "row") FROM (
            SELECT *, lead(valid_from, 1, TIMESTAMP '9999-12-31')
                OVER (PARTITION BY id ORDER BY file, pos, "row") AS valid_to
            FROM (
                SELECT coalesce(after.id, before.id) AS id, {values},
                    epoch_ms(source.ts_ms) AS valid_from, op, source.file, source.pos, source."row"
                FROM read_json('{log}', format = 'newline_delimited', columns = {{
                    before: 'STRUCT(id BIGINT)', after: 'STRUCT({after})', op: 'VARCHAR',
                    source: 'STRUCT(ts_ms BIGINT, file VARCHAR, pos BIGINT, "row" BIGINT)'}})))
        WHERE op <> 'd' AND valid_from < valid_to;
        CHECKPOINT""")


def run(bench: Bench) -> None:
    count = bench.scaled(1_000_000)
    log = (
        bench.inputs("messages", lambda folder: write_log(folder / "log.json", count)) / "log.json"
    )
    ours = bench.zstore("messages")
    load = ("load", "t", log, "--key", "id", "--input-format", "debezium")
    peer_times, times = [], []
    for repeat in range(REPEATS):
        peer = DuckZipper(bench.scratch / f"messages-{repeat}.duckdb")
        peer_times.append(timed(partial(peer_load, peer, log)))
        shutil.rmtree(ours.store, ignore_errors=True)
        times.append(ours.time(*load))
    bench.versus(f"{count:,} messages", statistics.median(peer_times), statistics.median(times), 2)
    peer.check(ours)

    small = bench.zstore("messages-small")
    seconds, heap = small.time_and_heap("--memory", "64MB", *load)
    bench.heap(f"the same in 64 MB, {seconds:.1f} s", heap, 64)
    peer.check(small)
