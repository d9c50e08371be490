"""What every scenario needs: the binary, DuckDB, cached inputs, a clock and a report."""

import os
import re
import statistics
import subprocess
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import duckdb


def timed(work: Callable[[], object], repeats: int = 1) -> float:
    """The median of some runs, in seconds."""

    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(repeats))


def connect(file: Path | None = None) -> duckdb.DuckDBPyConnection:
    database = duckdb.connect(str(file or ":memory:"))
    database.execute("SET enable_progress_bar = false")
    return database


def first_row(database: duckdb.DuckDBPyConnection, query: str) -> tuple[Any, ...]:
    return database.execute(query).fetchall()[0]


@dataclass
class Zstore:
    """The command, on one store. Its times include starting the process."""

    binary: Path
    store: Path

    def command(self, *arguments: object) -> list[str]:
        return [str(word) for word in (self.binary, "--store", self.store, *arguments)]

    def output(self, *arguments: object) -> str:
        return subprocess.check_output(self.command(*arguments), text=True)

    def run(self, *arguments: object) -> None:
        subprocess.run(self.command(*arguments), check=True, stdout=subprocess.DEVNULL)

    def time(self, *arguments: object, repeats: int = 1) -> float:
        return timed(lambda: self.run(*arguments), repeats)

    def time_and_heap(self, *arguments: object) -> tuple[float, float]:
        """Seconds, and the peak of anonymous memory in MB. It needs Linux's /proc."""
        start, peak_kb, done = time.perf_counter(), 0, threading.Event()
        child = subprocess.Popen(self.command(*arguments), stdout=subprocess.DEVNULL)
        status = os.open(f"/proc/{child.pid}/status", os.O_RDONLY)

        def watch() -> None:
            nonlocal peak_kb
            while not done.wait(0.01):
                found = re.search(rb"RssAnon:\s*(\d+)", os.pread(status, 4096, 0))
                peak_kb = max(peak_kb, int(found[1]) if found else 0)

        watcher = threading.Thread(target=watch)
        watcher.start()
        # The child stays unreaped, and its status readable, until the watcher has stopped.
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        seconds = time.perf_counter() - start
        done.set()
        watcher.join()
        os.close(status)
        if child.wait():
            raise subprocess.CalledProcessError(child.returncode, child.args)
        return seconds, peak_kb * 1024 / 1e6


def size_mb(path: Path) -> float:
    files = path.rglob("*") if path.is_dir() else [path]
    return sum(file.stat().st_size for file in files if file.is_file()) / 1e6


@dataclass
class Bench:
    binary: Path
    data: Path
    scratch: Path
    scale: float
    misses: list[str] = field(default_factory=list)
    # For each job with a peer: its target and unit, and both figures of each run.
    runs: dict[tuple[str, float, str], list[tuple[float, float]]] = field(default_factory=dict)

    def scaled(self, size: int) -> int:
        return max(1, round(size * self.scale))

    def zstore(self, name: str) -> Zstore:
        return Zstore(self.binary, self.scratch / name)

    def inputs(self, name: str, write: Callable[[Path], None]) -> Path:
        """A folder that `write` fills the first time it is asked for."""
        folder = self.data / f"{name}-{self.scale:g}"
        if not (folder / "_DONE").exists():
            folder.mkdir(parents=True, exist_ok=True)
            write(folder)
            (folder / "_DONE").touch()
        return folder

    def versus(self, job: str, peer: float, ours: float, at_least: float, unit: str = "s") -> None:
        """Reports how many times smaller our figure is than the peer's."""
        self.runs.setdefault((job, at_least, unit), []).append((peer, ours))
        self.report_ratio(job, peer, ours, at_least, unit)

    def report_ratio(self, job: str, peer: float, ours: float, at_least: float, unit: str) -> None:
        figures = f"peer {peer:9.4g} {unit:2}  zstore {ours:9.4g} {unit:2}  {peer / ours:6.2f}x"
        self.report(job, f"{figures}  (at least {at_least:g}x)", peer / ours >= at_least)

    def report_medians(self) -> None:
        """Judges each job with a peer by the run that had its median ratio, and by no other."""
        for (job, at_least, unit), runs in self.runs.items():
            self.misses = [miss for miss in self.misses if miss != job]
            peer, ours = sorted(runs, key=lambda run: run[0] / run[1])[(len(runs) - 1) // 2]
            self.report_ratio(job, peer, ours, at_least, unit)

    def growth(self, job: str, base: float, grown: float, at_most: float, unit: str = "s") -> None:
        """Reports how many times larger our figure gets in a harder case."""
        figures = f"from {base:9.4g} {unit:2}  to     {grown:9.4g} {unit:2}  {grown / base:6.2f}x"
        self.report(job, f"{figures}  (at most {at_most:g}x)", grown / base <= at_most)

    def heap(self, job: str, peak_mb: float, memory_mb: float) -> None:
        limit = memory_mb * 1.25
        self.report(job, f"heap {peak_mb:9.0f} MB  (at most {limit:g} MB)", peak_mb <= limit)

    def report(self, job: str, figures: str, holds: bool = True) -> None:
        print(f"  {job:42}{figures}{'' if holds else '  MISSED'}", flush=True)
        if not holds:
            self.misses.append(job)


def agree(what: str, peer: object, ours: object) -> None:
    if peer != ours:
        raise AssertionError(f"{what}: the peer has {peer}, and zstore has {ours}")
