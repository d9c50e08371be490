"""Every job with ten times as much of one thing: time grows no faster, and the heap not at all."""

import random
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from pathlib import Path

from harness import Bench

MEMORY_MB = 128
# Ten times the work, and the logarithm that sorting and merging add to it.
AT_MOST = 15
# Below this, a time is mostly that of starting the process and syncing.
LEAST_SECONDS = 0.03


@dataclass(frozen=True)
class Size:
    keys: int = 1000
    versions: int = 1
    columns: int = 2
    cell_bytes: int = 8
    loads: int = 1
    commits: int = 1
    tables: int = 1
    partitions: int = 0


# The smaller store for each field that is multiplied.
SMALL = {
    "keys": Size(keys=200_000),
    "versions": Size(keys=2, versions=10_000),
    "columns": Size(columns=200, cell_bytes=2),
    "cell_bytes": Size(keys=100, columns=1, cell_bytes=200_000),
    "loads": Size(keys=200, loads=365),
    "commits": Size(keys=200, commits=100),
    "tables": Size(keys=100, tables=30),
    "partitions": Size(keys=20_000, partitions=200),
}

# A job's name, and the command's arguments.
Step = tuple[str, list[object]]


def run(bench: Bench) -> None:
    for dimension, size in SMALL.items():
        count = bench.scaled(getattr(size, dimension))
        small, large = (costs(bench, replace(size, **{dimension: count * n})) for n in (1, 10))
        for job, (seconds, heap) in large.items():
            name = f"ten times the {dimension.replace('_', ' ')}: {job}"
            bench.growth(name, max(small[job][0], LEAST_SECONDS), seconds, AT_MOST)
            bench.heap(name, heap, MEMORY_MB)


def costs(bench: Bench, size: Size) -> dict[str, tuple[float, float]]:
    """Each job's seconds over all its commands, and the greatest heap of any in MB."""
    ours, folder = bench.zstore("dimension"), bench.scratch / "files"
    folder.mkdir()
    measured: dict[str, tuple[float, float]] = {}
    steps = partitioned_steps if size.partitions else history_steps
    for job, arguments in steps(folder, size):
        seconds, heap = ours.time_and_heap(*arguments, "--quiet", "--memory", f"{MEMORY_MB}MB")
        before = measured.get(job, (0, 0))
        measured[job] = (before[0] + seconds, max(before[1], heap))
    shutil.rmtree(ours.store)
    shutil.rmtree(folder)
    return measured


def history_steps(folder: Path, size: Size) -> Iterator[Step]:
    keys, days = range(size.keys), size.versions * size.loads * size.commits
    # Facts have even days, so that a late load can fall between two.
    for commit in range(size.commits):
        if size.versions > 1:
            facts = (f"{key},{day(2 * n)}" for n in range(size.versions) for key in keys)
            source = [write(folder / "log.csv", "id,at", facts, size), "--time-column", "at"]
        else:
            (dated := folder / f"commit-{commit}").mkdir()
            for load in range(size.loads):
                write(dated / f"{day(2 * (commit * size.loads + load))}.csv", "id", keys, size)
            source = [dated, "--date-from-name"]
        for table in range(size.tables):
            yield "load", ["load", f"t{table}", *source, "--key", "id"]
    whole = write(folder / "whole.csv", "id", keys, size)
    yield "snapshot", ["load", "t0", whole, "--snapshot", "--date", day(2 * days)]
    late = write(folder / "late.csv", "id", keys, replace(size, cell_bytes=1))
    yield "late load", ["load", "t0", late, "--date", day(2 * days - 1)]
    yield "read", ["query", "t0", "--format", "arrow"]
    probes = (f"{n % size.keys},{day(n * 7919 % (2 * days))}" for n in range(500))
    events = write(folder / "events.csv", "id,at", probes, replace(size, columns=0))
    yield "join", ["join", "t0", events, "--time-column", "at", "--format", "arrow"]
    yield from upkeep_steps(folder)
    yield "erase", ["erase", "t0", 0, "--yes"]


def partitioned_steps(folder: Path, size: Size) -> Iterator[Step]:
    """A partitioned table has no key to join by or to erase."""
    rows = (f"{key},{key % size.partitions}" for key in range(size.keys))
    source = write(folder / "rows.csv", "id,part", rows, size)
    for _ in range(2):
        yield "load", ["append", "t0", source, "--partition", "part"]
    yield "read", ["query", "t0", "--format", "arrow"]
    yield from upkeep_steps(folder)


def upkeep_steps(folder: Path) -> Iterator[Step]:
    yield "verify", ["verify"]
    yield "backup", ["backup", folder / "backup"]
    yield "compact", ["compact"]


def day(number: int) -> date:
    return date(2000, 1, 1) + timedelta(number)


def write(file: Path, header: str, starts: Iterable[object], size: Size) -> Path:
    """A CSV file whose rows are each of `starts`, and then random text."""
    chance = random.Random(file.name)
    with file.open("w") as out:
        print(header, *(f"c{number}" for number in range(size.columns)), sep=",", file=out)
        for start in starts:
            cells = (chance.randbytes(size.cell_bytes // 2).hex() for _ in range(size.columns))
            print(start, *(f"x{cell}" for cell in cells), sep=",", file=out)
    return file
