"""`zstore.spark` beside the generated job, on one cluster of two executors, and one task's cost."""

import json
import os
import re
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pyarrow
import pyarrow.compute
import pyarrow.parquet
import pyspark
from pyspark.sql import SparkSession

import zstore.spark
from harness import Bench, Zstore, agree, connect, timed
from workload import CUSTOMERS, Workload, day
from zipper import digest, first_load
from zstore import _native
from zstore._monitor import Monitor
from zstore.spark._tasks import as_input

SHARDS = 8
SETTINGS = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.executor.memory": "3g",
    "spark.log.level": "ERROR",
    "spark.sql.shuffle.partitions": str(SHARDS),
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
}
DAY = f"{day(1)}.parquet"


def inputs(bench: Bench, name: str, rows: int) -> Path:
    workload = Workload(CUSTOMERS, rows, rows // 100, 1, with_snapshot=False)
    return bench.inputs(name, workload.write)


def run(bench: Bench) -> None:
    rows = bench.scaled(10_000_000)
    small, large = inputs(bench, "spark-quarter", rows // 4), inputs(bench, "spark", rows)
    quarter, ours = bench.zstore("quarter"), bench.zstore("whole")
    first_load(quarter, small / "first.parquet", "--shards", SHARDS // 4)
    with cluster(bench.scratch) as spark:
        frame = spark.read.parquet(str(large / "first.parquet"))
        first = timed(
            lambda: zstore.spark.load(frame, ours.store, "t", key="id", date=day(0), shards=SHARDS)
        )
        bench.report(f"first load into {SHARDS} shards", f"{first:.1f} s")
        for job, file, is_snapshot in ("day", DAY, False), ("snapshot", "first.parquet", True):
            base = one_task(bench, quarter, small / file, is_snapshot)
            grown = one_task(bench, ours, large / file, is_snapshot)
            bench.growth(f"a {job}'s task, 4x: processor", base[0], grown[0], 1.5)
            bench.growth(f"a {job}'s task, 4x: heap", base[1], grown[1], 1.5, "MB")
        one_day(bench, spark, ours, large / DAY)


def cluster(folder: Path) -> SparkSession:
    os.environ.update(
        PYSPARK_PYTHON=sys.executable,
        SPARK_HOME=os.path.dirname(pyspark.__file__),
        SPARK_LOCAL_HOSTNAME="localhost",
        SPARK_LOCAL_IP="127.0.0.1",
        SPARK_SCALA_VERSION="2.13",
    )
    builder = SparkSession.builder.master("local-cluster[2,1,3072]").config(map=dict(SETTINGS))
    return builder.config("spark.sql.warehouse.dir", str(folder / "warehouse")).getOrCreate()


def one_day(bench: Bench, spark: SparkSession, ours: Zstore, source: Path) -> None:
    """Both sides start from the same table on the local disk, and must end with the same."""
    exported = bench.scratch / "exported"
    ours.run("export", "t", exported)
    spark.sql(f"CREATE TABLE t USING parquet LOCATION '{exported}'")
    spark.sql(f"CREATE TABLE t_input USING parquet LOCATION '{source}'")
    script = ours.output("script", "t", "--dialect", "spark").replace("${date}", str(day(1)))
    statements = re.sub(r"(?m)^ *--.*\n", "", script).split(";\n")[:-1]

    frame = spark.read.parquet(str(source))
    seconds = timed(lambda: zstore.spark.load(frame, ours.store, "t", date=day(1)))
    peer = timed(lambda: [spark.sql(statement) for statement in statements])
    bench.versus("a day of 1%, beside the generated job", peer, seconds, 5)

    file, database = bench.scratch / "versions.parquet", connect()
    ours.run("query", "t", "--unordered", "--output", file)
    theirs = digest(database, f"FROM '{bench.scratch}/warehouse/t/*.parquet'")
    agree("the versions", theirs, digest(database, f"FROM '{file}'"))


def one_task(bench: Bench, ours: Zstore, source: Path, is_snapshot: bool) -> tuple[float, float]:
    """Prepares the first shard in a new process, as an executor would, and commits nothing."""
    settings = json.dumps({"store": str(ours.store), "threads": 1})
    request = json.dumps({"load": {"table": "t", "date": str(day(1)), "snapshot": is_snapshot}})
    split = _native.Split(_native.Call(settings, Monitor(False)), request)
    rows, own = pyarrow.parquet.ParquetFile(source), bench.scratch / "shard.arrow"
    plan, _ = split.plan(as_input(rows.schema_arrow.empty_table(), True), 1)
    router = split.router(plan)
    with pyarrow.ipc.new_stream(own, rows.schema_arrow) as writer:
        for batch in rows.iter_batches():
            buffers = [None, pyarrow.py_buffer(router.parts(as_input(batch, True)))]
            shards = pyarrow.Array.from_buffers(pyarrow.int32(), len(batch), buffers)
            writer.write(batch.filter(pyarrow.compute.equal(shards, 0)))
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(prepare, settings, request, plan, own).result()


def prepare(settings: str, request: str, plan: str, rows: Path) -> tuple[float, float]:
    """Processor seconds, and the peak of the process's anonymous memory in MB."""
    peak_kb, done = 0, threading.Event()

    def watch() -> float:
        nonlocal peak_kb
        while not done.wait(0.005):
            found = re.findall(r"RssAnon:\s*(\d+)", Path("/proc/self/status").read_text())
            peak_kb = max(peak_kb, int(found[0]))
        return time.thread_time()

    with ThreadPoolExecutor(1) as watcher:
        watched, start = watcher.submit(watch), time.process_time()
        try:
            split = _native.Split(_native.Call(settings, Monitor(False)), request)
            split.prepare(plan, 0, as_input(pyarrow.ipc.open_stream(rows), False), False)
        finally:
            done.set()
        return time.process_time() - start - watched.result(), peak_kb * 1024 / 1e6
