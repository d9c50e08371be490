"""Other tables than the customers: a UUID key, 200 columns, long text, and hot keys."""

import statistics
from pathlib import Path

from harness import Bench, connect, timed
from workload import CUSTOMERS, MACROS, NOTES, UUID_CUSTOMERS, WIDE, Workload, day
from zipper import DuckZipper, compare_loads, compare_snapshots, first_load

DAYS = 10


def run(bench: Bench) -> None:
    for name, columns, rows in (
        ("uuid", UUID_CUSTOMERS, 5_000_000),
        ("wide", WIDE, 500_000),
        ("notes", NOTES, 500_000),
    ):
        workload = Workload(columns, bench.scaled(rows), bench.scaled(rows // 100), DAYS)
        folder = bench.inputs(name, workload.write)
        peer, ours = compare_loads(bench, name, workload, folder, (1, 1, 1))
        compare_snapshots(bench, peer, ours, folder, day(DAYS + 1), 1)
    change_log(bench)


def change_log(bench: Bench) -> None:
    """Each day has 500,000 timed changes, nine in ten of them to 1% of 5 million keys."""
    keys, changes = bench.scaled(5_000_000), bench.scaled(500_000)

    def write(folder: Path) -> None:
        Workload(CUSTOMERS, keys, 0, 0, with_snapshot=False).write(folder)
        database = connect()
        database.execute(MACROS)
        for number in range(1, DAYS + 1):
            draw = f"range + {number * changes}"
            hot, other = f"dice({draw}, 2, {keys // 100}) * 100", f"dice({draw}, 2, {keys})"
            database.execute(f"""
                COPY (SELECT {CUSTOMERS}, changed_at FROM (
                    SELECT if(dice({draw}, 1, 10) > 0, {hot}, {other}) AS n, {draw} AS edition,
                        TIMESTAMP '{day(number)}' + to_milliseconds(range * 86400000 // {changes})
                            AS changed_at
                    FROM range({changes}))) TO '{folder}/{day(number)}.parquet'""")

    folder = bench.inputs("change-log", write)
    peer, ours = DuckZipper(bench.scratch / "log.duckdb"), bench.zstore("log")
    peer.first_load(folder / "first.parquet")
    for column in "valid_from", "valid_to":
        peer.database.execute(f"ALTER TABLE t ALTER {column} TYPE TIMESTAMP")
    peer.database.execute("CHECKPOINT")
    first_load(ours, folder / "first.parquet", "--time-type", "timestamp")
    files = [folder / f"{day(number)}.parquet" for number in range(1, DAYS + 1)]

    def peer_day(file: Path) -> float:
        # Every change differs from the one before, so the peer is spared comparing rows.
        script = f"""
            BEGIN;
            UPDATE t SET valid_to = first_change
            FROM (SELECT id, min(changed_at) AS first_change FROM '{file}' GROUP BY id) c
            WHERE t.id = c.id AND valid_to = TIMESTAMP '9999-12-31';
            INSERT INTO t SELECT *, lead(changed_at, 1, TIMESTAMP '9999-12-31')
                OVER (PARTITION BY id ORDER BY changed_at) FROM '{file}';
            COMMIT"""
        return timed(lambda: peer.database.execute(script))

    peer_mean = statistics.mean(map(peer_day, files))
    mean = statistics.mean(ours.time("load", "t", f, "--time-column", "changed_at") for f in files)
    bench.versus("hot keys: change log, mean", peer_mean, mean, 1)
    peer.check(ours)
