"""Checks that DuckDB and pyarrow read zstore's Parquet with the right types and values.

Usage: check_parquet.py PATH_TO_ZSTORE
"""

import subprocess
import sys
import tempfile
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import duckdb
import pyarrow.dataset

# Each column's name and type in zstore, its types in DuckDB and pyarrow, a cell, and its value.
COLUMNS: list[tuple[str, str, str, str, object]] = [
    ("flag:bool", "BOOLEAN", "bool", "true", True),
    ("count:int", "BIGINT", "int64", "-9223372036854775808", -(2**63)),
    ("ratio:float", "DOUBLE", "double", "0.1", 0.1),
    ("price:decimal(12,2)", "DECIMAL(12,2)", "decimal128(12, 2)", "19.9", Decimal("19.90")),
    ("wide:decimal(38,0)", "DECIMAL(38,0)", "decimal128(38, 0)", "9" * 38, Decimal("9" * 38)),
    ("name:string", "VARCHAR", "string", "张三", "张三"),
    ("bytes:binary", "BLOB", "binary", "00ff", b"\x00\xff"),
    ("born:date", "DATE", "date32[day]", "9999-12-31", date(9999, 12, 31)),
    (
        "seen:timestamp",
        "TIMESTAMP",
        "timestamp[us]",
        "2024-05-11 08:00:00.000001",
        datetime.fromisoformat("2024-05-11 08:00:00.000001"),
    ),
]
PARTITIONS = ["../x/y", "a b=c+d%20", "é:张", None]


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        sys.exit(f"{what}: found {found}, but wanted {wanted}")


def check(folder: Path, partitions: list[str | None]) -> None:
    """Both readers find the one row of COLUMNS in each of `partitions`."""
    _, duckdb_types, arrow_types, _, values = zip(*COLUMNS, strict=True)
    rows = {(*values, partition) for partition in partitions}

    relation = duckdb.read_parquet(f"{folder}/**/*.parquet", hive_partitioning=True)
    expect("DuckDB's types", [str(kind) for kind in relation.types], [*duckdb_types, "VARCHAR"])
    expect("DuckDB's rows", set(relation.fetchall()), rows)

    table = pyarrow.dataset.dataset(folder, partitioning="hive").to_table()
    expect("pyarrow's types", [str(kind) for kind in table.schema.types], [*arrow_types, "string"])
    expect("pyarrow's rows", {tuple(row.values()) for row in table.to_pylist()}, rows)


def main(binary: Path, scratch: Path) -> None:
    def zstore(*arguments: str, rows: str = "") -> None:
        command = [str(binary), "--quiet", "--store", "store", *arguments]
        subprocess.run(command, cwd=scratch, input=rows.encode(), check=True)

    schema = ",".join(column[0] for column in COLUMNS) + ",part:string"
    cells = ",".join(column[3] for column in COLUMNS)
    rows = "".join(f"{cells},{partition or ''}\n" for partition in PARTITIONS)
    zstore("create", "t", "--schema", schema, "--partition-by", "part")
    zstore("overwrite", "t", "-", "--no-header", rows=rows)

    for flags in ([], ["--partition-by", ""]):
        zstore("export", "t", "out", *flags)
        check(scratch / "out", PARTITIONS)
    zstore("export", "t", "out", "--where", "false")
    check(scratch / "out", [])
    print("DuckDB and pyarrow read every type")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]).resolve(), Path(temporary))
