"""zstore itself, whose tables the engines must match."""

import json
import os
import subprocess
from pathlib import Path

import pyarrow
import pyarrow.parquet

from tables import DECIMAL, Row, Table

ARROW_TYPES = {
    "bool": pyarrow.bool_(),
    "int": pyarrow.int64(),
    "float": pyarrow.float64(),
    DECIMAL: pyarrow.decimal128(38, 2),
    "string": pyarrow.string(),
    "binary": pyarrow.binary(),
    "date": pyarrow.date32(),
    "timestamp": pyarrow.timestamp("us"),
}


def write_parquet(path: Path, table: Table, rows: list[Row]) -> Path:
    columns = {
        name: pyarrow.array([row[at] for row in rows], ARROW_TYPES[kind])
        for at, (name, kind) in enumerate(table.columns.items())
    }
    pyarrow.parquet.write_table(pyarrow.table(columns), path)
    return path


def read_parquet(folder: Path, names: list[str]) -> list[Row]:
    rows: list[Row] = []
    for path in folder.glob("*.parquet"):
        table = pyarrow.parquet.ParquetFile(path).read()
        assert table.column_names == names, table.column_names
        rows += [tuple(row.values()) for row in table.to_pylist()]
    return rows


class Store:
    """A store with one history table."""

    def __init__(self, folder: Path, table: Table) -> None:
        self.folder, self.table = folder / table.name, table
        self.folder.mkdir()
        cap = ["--max-deletes", table.max_deletes] if table.max_deletes else []
        self.run("create", table.name, *table.options(), *cap)

    def run(self, *arguments: str) -> str:
        command = [os.environ["ZSTORE"], "--store", str(self.folder / "store"), *arguments]
        done = subprocess.run(command, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode()

    def load(self, rows: list[Row], time: str, is_snapshot: bool) -> None:
        path = write_parquet(self.folder / "day.parquet", self.table, rows)
        flags = ["--snapshot", "--max-deletes", "100%"] if is_snapshot else []
        self.run("load", self.table.name, str(path), "--date", time, *flags)

    def script(self, dialect: str, is_snapshot: bool) -> str:
        flags = ["--snapshot"] if is_snapshot else []
        return self.run("script", self.table.name, "--dialect", dialect, *flags)

    def export(self, *flags: str) -> Path:
        self.run("export", self.table.name, str(self.folder / "export"), *flags)
        return self.folder / "export"

    def csv(self) -> Path:
        self.run("query", self.table.name, "--null=NULL", f"--output={self.folder}/versions.csv")
        return self.folder / "versions.csv"

    def versions(self, name: str | None = None) -> list[Row]:
        lines = self.run("query", name or self.table.name, "--format", "jsonl").splitlines()
        objects = [json.loads(line, parse_int=str, parse_float=str) for line in lines]
        return self.table.parse(
            [None if cell is None else str(cell) for cell in row.values()] for row in objects
        )

    def imported(self, *source: str) -> list[Row]:
        """The versions of an import that finds nothing to drop or merge."""
        ends = [] if self.table.inclusive_end else ["--inclusive-end=false"]
        options = [*self.table.options(), *ends]
        summary = json.loads(self.run("--json", "import", "back", *source, *options))
        assert (summary["dropped"], summary["merged"]) == (0, 0), summary
        return self.versions("back")
