"""usage: .ci/servers python .ci/check_mirrors.py ZSTORE [SEED [STEPS]]

Mirrors two tables after each of some random operations, killing some runs, and reads every copy
with its own reader. A copy must be the table as it was or as it is, and never anything between.
"""

import os
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import polars
import psycopg
import pymysql
from deltalake import DeltaTable, QueryBuilder

Rows = list[list[tuple[str, str]]]
DATABASE = "zstore_mirrors"
# The test server starts with a style of dates that psycopg cannot read, and rounded floats.
EXACT = "-c datestyle=ISO -c extra_float_digits=1"
COLUMNS = "n:int,f:float,d:decimal(12,2),b:bool,x:binary,s:string,at:timestamp,z:timestamptz"
KEYS = ["a", "A", "a ", "é", "\\N", "o'b", *map(str, range(12))]
# With these, few enough of a Delta file's versions end that it is copied.
STEADY_KEYS = [f"s{number}" for number in range(30)]
CELLS = [
    ["0", "-9223372036854775808", "7"],
    ["0.1", "1e300", "-2.5e-7"],
    ["0.01", "-9999999999.99"],
    ["true", "false"],
    ["00ff5c", "0a09"],
    ['"tab\there"', '"line\nend\\"', "张😀", '""', "z" * 200],
    ["2024-03-31 02:30:00.000001", "9999-12-31 23:59:59.999999"],
    ["2024-10-27 02:30:00+02:00", "2024-10-27 02:30:00+01:00"],
]


def text(value: object) -> str:
    match value:
        case datetime() if value.tzinfo:
            return str(value.astimezone(UTC).replace(tzinfo=None))
        case bool():
            return str(int(value))
        case Decimal():
            return f"{value:f}"
        case _:
            return str(value)


def plain(rows: list[dict[str, Any]]) -> Rows:
    """NULL is left out, so a column that was only just added makes no difference."""
    return sorted(sorted((k, text(v)) for k, v in row.items() if v is not None) for row in rows)


def select(connection: Any, table: str) -> Rows:  # noqa: ANN401
    with closing(connection):
        cursor = connection.cursor()
        cursor.execute(f"SELECT * FROM {table}")
        names = [column[0] for column in cursor.description]
        return plain([dict(zip(names, row, strict=True)) for row in cursor.fetchall()])


def mysql(database: str | None) -> Any:  # noqa: ANN401
    url = urlsplit(os.environ["ZSTORE_TEST_MYSQL"])
    password, port = url.password or "", url.port or 0
    return pymysql.connect(
        host=url.hostname, port=port, user=url.username, password=password, database=database
    )


def delta(folder: str) -> Rows:
    whole = polars.read_delta(folder)
    query = QueryBuilder().register("t", DeltaTable(folder))
    rows = plain(whole.to_dicts())
    queried = plain(polars.DataFrame(query.execute("SELECT * FROM t").read_all()).to_dicts())
    assert queried == rows, f"deltalake and Polars differ:\n{queried}\n{rows}"
    # Statistics must not rule out a file that has the value.
    for name in whole.columns:
        values = whole[name].drop_nulls()
        if len(values) and values.dtype not in (polars.Binary, polars.Boolean):
            is_it = polars.col(name) == values.max()
            assert len(polars.scan_delta(folder).filter(is_it).collect()) == len(
                whole.filter(is_it)
            )
    return rows


@dataclass
class Copy:
    table: str
    target: list[str]
    read: Callable[[], Rows]
    held: Rows | None = field(default=None)
    seconds: float = 0


def copies(table: str) -> list[Copy]:
    my, pg = (f"{os.environ[f'ZSTORE_TEST_{n}']}/{DATABASE}" for n in ("MYSQL", "POSTGRES"))
    marked = [f"{table}-marked", "--deletion-vectors", "--keep", "0s"]
    return [
        Copy(table, [my], lambda: select(mysql(DATABASE), table)),
        Copy(table, [pg], lambda: select(psycopg.connect(pg, options=EXACT), table)),
        Copy(table, ["sqlite://copy.db"], lambda: select(sqlite3.connect("copy.db"), table)),
        Copy(table, [table], lambda: delta(table)),
        Copy(table, marked, lambda: delta(marked[0])),
    ]


def operation(dice: random.Random, step: int) -> list[list[str]]:
    lines = [
        ",".join([f'"{key}"', *(dice.choice([*cells, ""]) for cells in CELLS)])
        for key in (dice.sample(KEYS, 4) if step else dice.sample(KEYS, 14) + STEADY_KEYS)
    ]
    Path("in.csv").write_text("\n".join(["id,n,f,d,b,x,s,at,z", *lines, ""]))
    day = f"2024-05-0{dice.randint(1, 6)}"
    load = ["load", "t", "in.csv", "--date", day, "--allow-missing"]
    append = ["append", "p", "in.csv"]
    rare = {
        3: [["alter", "t", "--add", "more:int"], load],
        5: [["alter", "t", "--rename", "more=most"], ["compact", "t"], ["compact", "p"]],
        7: [["alter", "t", "--type", "most:string"], ["truncate", "p", "--partition", "b=true"]],
        12: [["erase", "t", dice.choice(KEYS[6:]), "--yes"]],
        14: [load, ["vacuum", "--keep", "0s"]],
    }
    usual = [
        [load, append],
        [load, load],
        [["unload", "t", "--date", day], append],
        [["restore", "--to-commit", str(dice.randint(3, 6))]],
    ]
    return rare.get(step) or dice.choice(usual[: 1 if step < 3 else 3 if step < 9 else 4])


def follow(zstore: str, copy: Copy, expected: Rows, dice: random.Random) -> None:
    command = [zstore, "--quiet", "mirror", copy.table, *copy.target]
    if copy.held is not None and dice.random() < 0.4:
        with subprocess.Popen(command) as killed:
            time.sleep(dice.random() * copy.seconds)
            killed.kill()
        assert copy.read() in (copy.held, expected), "a killed run left half"
    start = time.monotonic()
    subprocess.run(command, check=True)
    copy.held, copy.seconds = copy.read(), time.monotonic() - start
    assert copy.held == expected, f"{copy.target[0].split(':')[0]}:\n{copy.held}\n{expected}"


def main(zstore: str, seed: int = 1, steps: int = 16) -> None:
    dice, every = random.Random(seed), copies("t") + copies("p")
    with closing(mysql(None)) as server:
        server.cursor().execute(f"CREATE DATABASE {DATABASE}")
    with psycopg.connect(f"{os.environ['ZSTORE_TEST_POSTGRES']}/postgres", autocommit=True) as pg:
        pg.execute(f"CREATE DATABASE {DATABASE}")
    create = ["--quiet", "--schema", f"id:string,{COLUMNS}", "--time-zone", "Europe/Oslo"]
    history = ["--key", "id", "--surrogate-key", "sk", "--first-start", "1900-01-01"]
    subprocess.run([zstore, "create", "t", *create, *history, "--inclusive-end"], check=True)
    subprocess.run([zstore, "create", "p", *create, "--partition-by", "b,d"], check=True)
    for step in range(steps):
        for words in operation(dice, step):
            done = subprocess.run([zstore, *words], capture_output=True, text=True)
            may_refuse = words[0] in ("unload", "restore", "truncate")
            assert done.returncode in (0, int(may_refuse)), (words, done.stderr)
        expected = {}
        for table in "tp":
            subprocess.run([zstore, "query", table, "--output", "table.parquet"], check=True)
            expected[table] = plain(polars.read_parquet("table.parquet").to_dicts())
        for copy in every:
            follow(zstore, copy, expected[copy.table], dice)
    print(f"{len(every)} mirrors equal their tables after each of {steps} steps")


if __name__ == "__main__":
    binary = os.path.abspath(sys.argv[1])
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["ZSTORE_DIR"] = "store"
        main(binary, *map(int, sys.argv[2:]))
