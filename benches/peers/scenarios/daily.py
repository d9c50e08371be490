"""Ten million customers: the first load, a month of increments, reads, a join and a snapshot."""

import shutil
import statistics
from datetime import date
from functools import partial
from pathlib import Path

import polars

from harness import Bench, Zstore, agree, first_row, size_mb, timed
from workload import CUSTOMERS, MACROS, Workload, day
from zipper import (
    DuckZipper,
    check_as_of,
    compare_loads,
    compare_snapshots,
    digest,
    first_load,
    load_days,
    lookup_microseconds,
    newest_rows,
)


def customers(bench: Bench) -> tuple[Workload, Path]:
    workload = Workload(CUSTOMERS, bench.scaled(10_000_000), bench.scaled(100_000), 35, True)
    return workload, bench.inputs("customers", workload.write)


def run(bench: Bench) -> None:
    workload, folder = customers(bench)
    peer, ours = compare_loads(bench, "customers", workload, folder, (3, 18, 12))

    middle = day(workload.days // 2)
    check_as_of(ours, middle, newest_rows(folder, workload.days // 2))
    scans(bench, peer, ours, middle)
    filters(bench, peer, ours, middle)
    mine, sqlite = lookup_microseconds(ours, middle, bench.scratch / "copy.sqlite")
    bench.versus("customers: one key, beside SQLite", sqlite, mine, 1.5, "us")
    join(bench, workload, peer, ours)
    compare_snapshots(bench, peer, ours, folder, day(workload.days + 1), 3)

    peer.database.execute("CHECKPOINT")
    ours.run("vacuum", "--keep", "0s")
    bench.versus("customers: disk", size_mb(peer.file), size_mb(ours.store), 1.25, "MB")
    shutil.rmtree(ours.store)

    from_text, source = DuckZipper(bench.scratch / "csv.duckdb"), folder / "first.csv"
    peer_seconds = timed(lambda: from_text.first_load(source))
    seconds, heap = first_load(ours, source)
    bench.versus("customers: first load from CSV", peer_seconds, seconds, 3)
    bench.heap("customers: first load from CSV", heap, 1000)
    from_text.check(ours)
    late_days(bench, workload, folder)


def scans(bench: Bench, peer: DuckZipper, ours: Zstore, time: date) -> None:
    """Each side streams the rows and keeps none. Polars reads all the versions from Parquet."""

    def in_duckdb() -> int:
        return sum(len(batch) for batch in peer.database.sql(peer.as_of(time)).to_arrow_reader())

    file = bench.scratch / "versions.parquet"
    peer.database.execute(f"COPY t TO '{file}'")
    is_valid = (polars.col("valid_from") <= time) & (polars.col("valid_to") > time)
    rows = polars.scan_parquet(file).filter(is_valid).drop("valid_from", "valid_to")

    def in_polars() -> int:
        return sum(len(batch) for batch in rows.collect_batches(maintain_order=False))

    agree("the scan", in_duckdb(), in_polars())
    scan = ours.time("as-of", "t", time, "--unordered", "--format", "arrow", repeats=3)
    bench.versus("customers: as-of scan to Arrow", timed(in_duckdb, 3), scan, 2.2)
    bench.versus("customers: the same, beside Polars", timed(in_polars, 3), scan, 2)
    file.unlink()


def filters(bench: Bench, peer: DuckZipper, ours: Zstore, time: date) -> None:
    [email] = first_row(peer.database, "SELECT email FROM t WHERE id = 7")
    for name, condition, target in (
        ("a city equals", "city = 'Town 7'", 1),
        ("an e-mail equals", f"email = '{email}'", 2),
        ("LIKE '%…%'", "email LIKE '%abc1%'", 1.2),
    ):
        query = f"SELECT count(*) FROM ({peer.as_of(time)}) WHERE {condition}"
        theirs = partial(first_row, peer.database, query)
        mine = partial(ours.output, "as-of", "t", time, "--count", "--where", condition)
        agree(condition, theirs()[0], int(mine()))
        bench.versus(f"customers: count where {name}", timed(theirs, 3), timed(mine, 3), target)


def join(bench: Bench, workload: Workload, peer: DuckZipper, ours: Zstore) -> None:
    orders, theirs, mine = (bench.scratch / f"{n}.parquet" for n in ("orders", "peer", "joined"))
    peer.database.execute(f"""
        {MACROS}
        COPY (SELECT range AS number, dice(range, 1, {workload.rows}) AS id,
                     DATE '{day(0)}' + dice(range, 2, {workload.days})::INTEGER AS placed
              FROM range({workload.rows // 10})) TO '{orders}'""")
    query = f"""
        COPY (SELECT o.*, t.* EXCLUDE (id, valid_from, valid_to) FROM '{orders}' o
              ASOF LEFT JOIN t ON o.id = t.id AND o.placed >= t.valid_from) TO '{theirs}'"""
    peer_seconds = timed(lambda: peer.database.execute(query))
    seconds, heap = ours.time_and_heap(
        "join", "t", orders, "--time-column", "placed", "--output", mine
    )
    agree(
        "the join",
        digest(peer.database, f"FROM '{theirs}'"),
        digest(peer.database, f"FROM '{mine}'"),
    )
    bench.versus("customers: join, beside ASOF JOIN", peer_seconds, seconds, 1)
    bench.heap("customers: join", heap, 1000)


def late_days(bench: Bench, workload: Workload, folder: Path) -> None:
    """Holds back the first five days until the 30 after them are loaded."""
    ours = bench.zstore("late")
    first_load(ours, folder / "first.parquet")
    punctual = load_days(ours, folder, range(6, workload.days + 1))[-9:]
    late = load_days(ours, folder, range(5, 0, -1))
    medians = statistics.median(punctual), statistics.median(late)
    bench.growth("customers: a day 30 days late", *medians, 3)
    check_as_of(ours, day(workload.days), newest_rows(folder, workload.days))
