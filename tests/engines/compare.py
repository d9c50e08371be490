"""Runs the SQL of `zstore script` on real engines. Start it through `run`."""

import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from random import Random

import checks
import mysql_server
from engine import Engine
from mysql import MySql
from spark import Spark
from tables import AWKWARD, CLASHING, EVERY_TYPE, ONLY_KEY, Table

FIRST_SEED = int(os.environ.get("ZSTORE_SEED", "1"))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("ZSTORE_SEEDS", "1")))


def random_days(engine: Engine, folder: Path, tables: list[Table], loads: int) -> None:
    for seed in SEEDS:
        for table in tables:
            seeded = replace(
                table, name=table.name if seed == FIRST_SEED else f"{table.name}{seed}"
            )
            try:
                checks.round_trip(engine, folder, seeded, Random(seed), loads)
            except Exception as error:
                error.add_note(f"with ZSTORE_SEED={seed}, in table {table.name}")
                raise


def on_mysql(folder: Path) -> None:
    if "MYSQLD" in os.environ:
        mysqld = Path(os.environ["MYSQLD"])
        with mysql_server.started(mysqld, folder) as url:
            on_server(MySql(url, str(mysqld.with_name("mysql"))), folder)
    else:
        on_server(MySql(os.environ["ZSTORE_TEST_MYSQL"], "mariadb"), folder)


def on_server(engine: MySql, folder: Path) -> None:
    random_days(engine, folder, [EVERY_TYPE, CLASHING, AWKWARD, ONLY_KEY], loads=10)
    checks.guards(engine, folder)
    checks.more_guards(engine, folder)
    checks.failure_on_mysql(engine, folder)
    checks.width_on_mysql(engine, folder)
    checks.growth_on_mysql(engine, folder)
    checks.collations_on_mysql(engine, folder, replace(EVERY_TYPE, name="collated"), Random(1))


def on_spark(folder: Path) -> None:
    with closing(Spark(folder)) as engine:
        checks.hive_reads_exports(engine, folder)
        checks.spark_writes_its_own_times(engine, folder)
        checks.instants_on_spark(engine, folder)
        checks.guards(engine, folder)
        # A load takes seconds here, whatever its size.
        random_days(engine, folder, [EVERY_TYPE, CLASHING], loads=4)
        random_days(engine, folder, [AWKWARD, ONLY_KEY], loads=4 if len(SEEDS) > 1 else 2)
        if len(SEEDS) > 1:
            checks.more_guards(engine, folder)
        checks.failure_on_spark(engine, folder)


ENGINES = {"mysql": on_mysql, "spark": on_spark}


def check(name: str) -> None:
    started = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="zstore-engines-") as folder:
        ENGINES[name](Path(folder))
    print(f"{name}: the tables equal zstore's ({time.monotonic() - started:.0f} s)", flush=True)


if __name__ == "__main__":
    names = set(sys.argv[1:] or ENGINES)
    if not names <= set(ENGINES) or not SEEDS:
        sys.exit("usage: [ZSTORE_SEEDS=N] tests/engines/run [mysql] [spark]")
    with ThreadPoolExecutor() as pool:
        failures = [run.exception() for run in [pool.submit(check, name) for name in names]]
    if any(failures):
        raise BaseExceptionGroup("engines differ from zstore", [*filter(None, failures)])
