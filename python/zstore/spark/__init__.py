"""zstore on Spark's executors, for tables that outgrow one machine.

    zstore.spark.load(frame, "s3://lake/store", "customers", date="2024-05-11", snapshot=True)
    zstore.spark.read(spark, "s3://lake/store", "customers", as_of="2024-05-10")

Each write takes the keywords of the `Store` method of its name, and makes one commit. A `store` is
a URL, a folder that every machine shares, or what `zstore.open` returns, whose settings then hold
for each task.
"""

from typing import TYPE_CHECKING, Unpack

import pyspark
from pyspark.sql import DataFrame

# A cluster brings its own PySpark, whatever the wheel asks for.
if tuple(map(int, pyspark.__version__.split(".")[:2])) < (4, 2):
    raise ImportError(
        f"zstore.spark needs PySpark 4.2 or later, and this is {pyspark.__version__}; for an "
        "older Spark, `zstore script` writes a job in SQL"
    )

from zstore._store import Store
from zstore._summary import Summary
from zstore._types import Path
from zstore.spark._read import read
from zstore.spark._write import Writer

if TYPE_CHECKING:
    from zstore._methods import AppendOptions, ImportOptions, LoadOptions, OverwriteOptions

__all__ = ["append", "import_", "load", "overwrite", "read"]


def load(
    frame: DataFrame, store: Store | Path, table: str, **options: "Unpack[LoadOptions]"
) -> Summary:
    """Loads an increment, a snapshot or a change log, with a task for each shard.

    Unless `shards` is given, a new table gets one for each core of the cluster.
    """
    return Writer(frame, store, None).load(table, **options)


def import_(
    frame: DataFrame, store: Store | Path, table: str, **options: "Unpack[ImportOptions]"
) -> Summary:
    """Adopts a zipper table, with shards as for `load`."""
    return Writer(frame, store, None).import_(table, **options)


def overwrite(
    frame: DataFrame,
    store: Store | Path,
    table: str,
    *,
    tasks: int | None = None,
    **options: "Unpack[OverwriteOptions]",
) -> Summary:
    """Replaces partitions. Each of the `tasks`, by default one for each core, writes a file for
    each partition that it has rows for."""
    return Writer(frame, store, tasks).overwrite(table, **options)


def append(
    frame: DataFrame,
    store: Store | Path,
    table: str,
    *,
    tasks: int | None = None,
    **options: "Unpack[AppendOptions]",
) -> Summary:
    """Adds rows to partitions, with `tasks` as for `overwrite`."""
    return Writer(frame, store, tasks).append(table, **options)
