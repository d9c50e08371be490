"""A store on MinIO with 20 ms added to each request, beside a Delta MERGE in the same bucket.

It needs the server: `.ci/servers benches/peers/run bucket`.
"""

import os
import shutil
import statistics
import subprocess
from functools import partial
from pathlib import Path

from deltalake import write_deltalake

from harness import Bench, agree, connect
from minio import Cost, Proxy, delayed
from scenarios.mirrors import DAYS, delta_totals, first_versions, inputs, merge_staged, staged
from workload import day

ROWS = 10_000_000


def run(bench: Bench) -> None:
    if "ZSTORE_TEST_S3" not in os.environ:
        bench.report("bucket", "left out: run this under .ci/servers")
        return
    folder = inputs(bench, ROWS)
    with delayed(os.environ["ZSTORE_TEST_S3"]) as proxy:
        compare(bench, proxy, folder, f"s3://tests/bench-{os.getpid()}")


def compare(bench: Bench, proxy: Proxy, folder: Path, url: str) -> None:
    cache = bench.scratch / "cache"

    def job(name: str, *arguments: object) -> Cost:
        words = [bench.binary, "--store", f"{url}/store", "--cache", cache, *arguments]
        command = [str(word) for word in words]
        cost = proxy.measure(partial(subprocess.check_call, command, stdout=subprocess.DEVNULL))
        bench.report(f"bucket: {name}", str(cost))
        return cost

    def load(name: str, number: int) -> Cost:
        return job(name, "load", "t", folder / f"{day(number)}.parquet", "--date", day(number))

    source = folder / "first.parquet"
    table_mb = job("first load", "load", "t", source, "--key", "id", "--date", day(0)).sent_mb
    loads = [load(f"day {number}, warm", number) for number in range(1, DAYS + 1)]
    merged = statistics.median(merge_days(bench, proxy, folder, f"{url}/merged"))
    most = max(cost.requests for cost in loads)
    bench.report("bucket: a warm day's requests", f"{most}  (at most 20)", most <= 20)
    ours = statistics.median(cost.seconds for cost in loads)
    bench.versus("bucket: a warm day, beside MERGE", merged, ours, 5)

    shutil.rmtree(cache)
    lookup = job("one key, cold", "history", "t", bench.scaled(ROWS) // 2)
    share = 100 * lookup.fetched_mb / table_mb
    bench.report("bucket: its share of the table", f"{share:.2f}%  (under 2%)", share < 2)
    shutil.rmtree(cache)
    for state in "cold", "warm":
        job(f"as-of scan, {state}", "as-of", "t", day(DAYS), "--unordered", "--format", "arrow")
    job("first mirror", "mirror", "t", f"{url}/mirror")
    agree("the Delta table", delta_totals(f"{url}/merged"), delta_totals(f"{url}/mirror"))
    shutil.rmtree(cache)
    again = folder / f"{day(1)}.parquet"
    job("a day, cold", "load", "t", again, "--date", day(DAYS + 1))
    job("vacuum", "vacuum", "--keep", "0s")


def merge_days(bench: Bench, proxy: Proxy, folder: Path, table: str) -> list[float]:
    """Only the MERGE is timed. Its rows are staged from a copy on the disk."""
    copy, seconds = bench.scratch / "merged", []
    for target in copy, table:
        write_deltalake(target, connect().sql(first_versions(folder)).to_arrow_reader())
    for number in range(1, DAYS + 1):
        rows = staged(copy, folder, number)
        merge_staged(copy, rows, number)
        cost = proxy.measure(partial(merge_staged, table, rows, number))
        bench.report(f"bucket: day {number}, MERGE", str(cost))
        seconds.append(cost.seconds)
    return seconds
