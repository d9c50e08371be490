"""A MariaDB or MySQL server, through its command-line client."""

import os
import subprocess
from urllib.parse import urlsplit

from engine import Stopped, quoted
from store import Store
from tables import Row

DATABASE = "zstore_scripts"
CLIENT_FLAGS = ["--default-character-set=utf8mb4", "--local-infile", "--batch", "-N"]


def literal(value: object) -> str:
    match value:
        case None:
            return "NULL"
        case bool():
            # Any number but 0 is true.
            return "2" if value else "0"
        case bytes():
            return f"X'{value.hex()}'"
        case _:
            return f"_utf8mb4 X'{str(value).encode().hex()}'"


class MySql:
    has_nan = False

    def __init__(self, url: str, program: str) -> None:
        self.url, self.program = url, program
        self.installed: set[tuple[str, bool]] = set()
        self.client(f"CREATE DATABASE {DATABASE}")
        # As managed servers do. MySQL 5.7 has no such setting.
        self.client("/*!80013 SET GLOBAL sql_require_primary_key = ON */")
        if "MariaDB" in self.client("SELECT VERSION()"):
            self.client("SET GLOBAL innodb_force_primary_key = ON")

    def client(self, sql: str) -> str:
        url = urlsplit(self.url)
        address = [f"--host={url.hostname}", f"--port={url.port}", f"--user={url.username}"]
        done = subprocess.run(
            [self.program, "--no-defaults", *address, *CLIENT_FLAGS],
            input=sql.encode(),
            capture_output=True,
            env={**os.environ, "MYSQL_PWD": url.password or ""},
        )
        errors = done.stderr.decode(errors="replace")
        if done.returncode != 0:
            # The client repeats the statement first, which may hold any message of the script.
            raise Stopped(errors[errors.rfind("\nERROR") + 1 :])
        return done.stdout.decode()

    def run(self, sql: str) -> str:
        # A session that is lenient, and in Latin-1, so that a script cannot rely on better.
        return self.client(f"USE {DATABASE}; SET NAMES latin1; SET sql_mode = '';\n{sql}")

    def fill(self, table: str, rows: list[Row]) -> None:
        values = ", ".join(f"({', '.join(map(literal, row))})" for row in rows)
        insert = f"INSERT INTO {quoted(table)} VALUES {values};" if rows else ""
        self.run(f"DELETE FROM {quoted(table)}; {insert}")

    def install(self, store: Store, is_snapshot: bool) -> None:
        if (store.table.name, is_snapshot) not in self.installed:
            self.installed.add((store.table.name, is_snapshot))
            self.run(store.script("mysql", is_snapshot))

    def adopt(self, store: Store) -> None:
        """As docs/moving.md says to."""
        self.install(store, is_snapshot=False)
        targets, conversions = [], []
        for at, (name, kind) in enumerate(store.table.with_intervals().items()):
            conversion = {"bool": f"@c{at} = 'true'", "binary": f"UNHEX(@c{at})"}.get(kind)
            targets.append(f"@c{at}" if conversion else quoted(name))
            conversions += [f"{quoted(name)} = {conversion}"] if conversion else []
        self.run(
            f"""SET NAMES utf8mb4;
            LOAD DATA LOCAL INFILE '{store.csv()}' INTO TABLE {quoted(store.table.name)}
            CHARACTER SET utf8mb4 FIELDS TERMINATED BY ',' ENCLOSED BY '"' ESCAPED BY ''
            IGNORE 1 LINES ({", ".join(targets)})
            {"SET " + ", ".join(conversions) if conversions else ""}"""
        )

    def load(
        self, store: Store, rows: list[Row], time: str, is_snapshot: bool, max_deletes: str = ""
    ) -> None:
        name = store.table.name
        self.install(store, is_snapshot)
        self.fill(f"{name}_input", rows)
        cap = max_deletes or "NULL"
        call = f"snapshot('{time}', {cap})" if is_snapshot else f"increment('{time}')"
        # The guards of `mysql --safe-updates`, which the call must lift and then put back.
        guards = self.run(
            f"SET sql_safe_updates = 1, max_join_size = 10; CALL {name}_load_{call};"
            "SELECT @@sql_safe_updates, @@sql_big_selects"
        )
        assert guards.split() == ["1", "0"], guards

    def versions(self, store: Store) -> list[Row]:
        cells = [
            f"HEX(CAST({'HEX' * (kind == 'binary')}({quoted(name)}) AS CHAR))"
            for name, kind in store.table.with_intervals().items()
        ]
        select = f"SET NAMES utf8mb4; SELECT {', '.join(cells)} FROM {quoted(store.table.name)}"
        return store.table.parse(
            [None if cell == "NULL" else bytes.fromhex(cell).decode() for cell in line.split("\t")]
            for line in self.run(select).splitlines()
        )

    def source(self, store: Store) -> list[str]:
        return [f"{self.url}/{DATABASE}", "--source-table", store.table.name]
