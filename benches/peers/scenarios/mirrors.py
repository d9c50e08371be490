"""A day of 1%, loaded and mirrored: beside a Delta MERGE, and beside the generated job on MariaDB.

The second needs a server: `.ci/servers benches/peers/run mirrors`.
"""

import os
import shutil
import statistics
from functools import partial
from pathlib import Path

import pyarrow
from deltalake import DeltaTable, QueryBuilder, write_deltalake

from harness import Bench, Zstore, agree, connect, first_row, timed
from mariadb import client
from workload import CUSTOMERS, Workload, day
from zipper import first_load, load_days

DAYS = 3
TOTALS = "SELECT count(*), count(valid_to), sum(visits) FROM"


def inputs(bench: Bench, rows: int) -> Path:
    sizes = bench.scaled(rows), bench.scaled(rows // 100)
    workload = Workload(CUSTOMERS, *sizes, DAYS, with_snapshot=False)
    return bench.inputs(f"mirrored-{rows}", workload.write)


def run(bench: Bench) -> None:
    to_delta(bench, inputs(bench, 10_000_000))
    if "ZSTORE_TEST_MYSQL" in os.environ:
        to_mariadb(bench, inputs(bench, 1_000_000), os.environ["ZSTORE_TEST_MYSQL"])
    else:
        bench.report("mirrors: MariaDB", "left out: run this under .ci/servers")


def first_versions(folder: Path) -> str:
    return f"""SELECT *, DATE '{day(0)}' AS valid_from, NULL::DATE AS valid_to
               FROM '{folder / "first.parquet"}' ORDER BY id"""


def to_delta(bench: Bench, folder: Path) -> None:
    ours, peer = bench.zstore("delta"), bench.scratch / "merged"
    plain, marked = bench.scratch / "plain", bench.scratch / "marked"
    write_deltalake(peer, connect().sql(first_versions(folder)).to_arrow_reader())
    first_load(ours, folder / "first.parquet")
    ours.run("mirror", "t", plain)
    ours.run("mirror", "t", marked, "--deletion-vectors")
    days = []
    for number in range(1, DAYS + 1):
        [load] = load_days(ours, folder, range(number, number + 1))
        since = ["--since-commit", number, "--format", "arrow"]
        days.append(
            (
                timed(partial(merge, peer, folder, number)),
                load,
                ours.time("changes", "t", *since),
                load + ours.time("mirror", "t", plain),
                load + ours.time("mirror", "t", marked, "--deletion-vectors"),
            )
        )
    merged, load, changes, rewritten, with_vectors = map(statistics.median, zip(*days, strict=True))
    for copy in plain, marked:
        agree("the Delta table", delta_totals(peer), delta_totals(copy))
    bench.growth("mirrors: changes, beside their load", load, changes, 3)
    bench.versus("mirrors: Delta, beside MERGE", merged, rewritten, 3)
    bench.versus("mirrors: with deletion vectors", merged, with_vectors, 10)
    for used in ours.store, peer, plain, marked:
        shutil.rmtree(used)


def merge(table: Path, folder: Path, number: int) -> None:
    merge_staged(table, staged(table, folder, number), number)


def differs(names: list[str]) -> str:
    return " OR ".join(f"(s.{name} IS DISTINCT FROM t.{name})" for name in names[1:])


def staged(table: Path, folder: Path, number: int) -> pyarrow.Table:
    """Delta's recipe for SCD type 2: a changed row comes twice, once with no key to match."""
    target, database, today = DeltaTable(table), connect(), f"'{folder / f'{day(number)}.parquet'}'"
    rows = database.sql(f"""
        SELECT id AS merge_key, * FROM {today} UNION ALL
        SELECT NULL, s.* FROM {today} s JOIN read_parquet({target.file_uris()}) t USING (id)
        WHERE t.valid_to IS NULL AND ({differs(database.sql(f"FROM {today}").columns)})""")
    return rows.to_arrow_table()


def merge_staged(table: Path | str, rows: pyarrow.Table, number: int) -> None:
    target, names = DeltaTable(table), rows.column_names[1:]
    date = f"CAST('{day(number)}' AS DATE)"
    matches = "t.id = s.merge_key AND t.valid_to IS NULL"
    merger = target.merge(rows, matches, source_alias="s", target_alias="t")
    merger = merger.when_matched_update({"valid_to": date}, differs(names))
    merger.when_not_matched_insert({n: f"s.{n}" for n in names} | {"valid_from": date}).execute()


def delta_totals(table: Path | str) -> tuple[object, ...]:
    database = connect()
    totals = QueryBuilder().register("t", DeltaTable(table)).execute(f"{TOTALS} t").read_all()
    database.register("totals", totals)
    return first_row(database, "FROM totals")


def to_mariadb(bench: Bench, folder: Path, server: str) -> None:
    ours: Zstore = bench.zstore("mariadb")
    mirror = ["mirror", "t", f"{server}/bench", "--target-table", "mirrored"]
    client(server, "CREATE DATABASE bench; SET GLOBAL innodb_buffer_pool_size = 1 << 30")
    first_load(ours, folder / "first.parquet")
    ours.run(*mirror)
    client(server, "USE bench;\n" + ours.output("script", "t", "--dialect", "mysql"))
    text, theirs, mine = bench.scratch / "day.tsv", [], []
    for number in range(DAYS + 1):
        source = folder / f"{day(number) if number else 'first'}.parquet"
        connect().execute(f"COPY (FROM '{source}') TO '{text}' (HEADER 0, DELIM '\t', NULL '\\N')")
        job = f"""USE bench; TRUNCATE t_input; LOAD DATA LOCAL INFILE '{text}' INTO TABLE t_input;
                  CALL t_load_increment('{day(number)}')"""
        seconds = timed(partial(client, server, job))
        if number:
            theirs.append(seconds)
            mine.append(load_days(ours, folder, range(number, number + 1))[0] + ours.time(*mirror))
    agree("MariaDB", *(client(server, f"{TOTALS} bench.{name}") for name in ("t", "mirrored")))
    medians = statistics.median(theirs), statistics.median(mine)
    bench.versus("mirrors: MariaDB, beside its own job", *medians, 1)
    client(server, "DROP DATABASE bench")
