"""Whatever fails, the table is at the old commit or the new one."""

import json
import os
import signal
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pytest
from pyspark.sql import DataFrame, SparkSession

import zstore
from zstore.spark import _tasks, _write, load, read

from .dying import commit_and_die
from .model import COLUMNS, Day, check, listed, may

FIRST = Day({key: ("a", 1) for key in range(30)})
SECOND = Day({key: ("b", 2) for key in range(10, 40)}, is_snapshot=True)


@pytest.fixture(autouse=True)
def first_day(store: zstore.Store) -> None:
    rows = [{"id": key, "region": "a", "tier": 1} for key in FIRST.facts]
    store.load("t", rows, key="id", date=may(1), shards=3)


def second_day(spark: SparkSession, store: zstore.Store, **options: Any) -> zstore.Summary:
    frame = spark.createDataFrame(listed(SECOND.facts), COLUMNS)
    return load(frame, store, "t", date=may(2), snapshot=True, **options)


def test_a_driver_that_dies_leaves_files_for_vacuum(
    spark: SparkSession, store: zstore.Store, monkeypatch: pytest.MonkeyPatch
) -> None:
    prepare = _write.prepare
    monkeypatch.setattr(_write, "prepare", lambda *given: (prepare(*given), sys.exit()))
    with pytest.raises(SystemExit):
        second_day(spark, store)
    assert zstore.open(store.path, grace="0s").vacuum().files == 3
    check(store, {may(1): FIRST})


def test_a_write_that_is_overtaken_runs_again(
    spark: SparkSession, store: zstore.Store, monkeypatch: pytest.MonkeyPatch
) -> None:
    prepare = _write.prepare

    def overtaken(*given: Any) -> object:
        parts = prepare(*given)
        store.load("t", [{"id": 5, "region": "c", "tier": 3}], date=may(3), load_id="once")
        return parts

    monkeypatch.setattr(_write, "prepare", overtaken)
    assert second_day(spark, store).commit == 3
    check(store, {may(1): FIRST, may(2): SECOND, may(3): Day({5: ("c", 3)})})


def test_a_folder_that_executors_lack_is_refused(
    spark: SparkSession, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.chdir(tmp_path)
    # Each process finds another folder there.
    store = zstore.open("/proc/self/cwd/store")
    with pytest.raises(zstore.RefusedError, match="executor on .* cannot reach the driver's store"):
        load(spark.range(3), store, "t", key="id", date=may(1))
    assert store.tables().count() == 0


def test_a_read_refuses_another_store(spark: SparkSession, tmp_path: Path) -> None:
    store = zstore.open(tmp_path / "store")
    store.load("t", [{"id": 1}], key="id", date=may(1))
    frame = read(spark, store, "t")
    (tmp_path / "store").rename(tmp_path / "moved")
    store.load("t", [{"id": 2}], key="id", date=may(1))
    with pytest.raises(Exception, match="finds another store there"):
        frame.collect()


def test_tasks_may_fail_or_die_with_their_executor(
    spark: SparkSession, store: zstore.Store, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    class Unlucky(_tasks.Tasks):
        """Two parts are lost once, after their files are written."""

        def prepare(self, part: int, batches: Iterable[Any]) -> Any:
            prepared, mark = _tasks.Tasks.prepare(self, part, batches), tmp_path / str(part)
            if part == 0 or mark.exists():
                return prepared
            mark.touch()
            if part == 1:
                raise OSError("a task fails")
            # A worker's parent is Spark's daemon, whose parent is the executor.
            status = Path(f"/proc/{os.getppid()}/stat").read_text()
            executor = int(status.rpartition(")")[2].split()[1])
            assert "ExecutorBackend" in Path(f"/proc/{executor}/cmdline").read_text()
            (tmp_path / "killed").touch()
            os.kill(executor, signal.SIGKILL)
            os._exit(1)

    monkeypatch.setattr(_write, "Tasks", Unlucky)
    summary = second_day(spark, store)
    assert sorted(own.name for own in tmp_path.iterdir()) == ["1", "2", "killed"]
    assert (summary.commit, summary.inserted, summary.updated, summary.deleted) == (2, 10, 20, 10)
    assert zstore.open(store.path, grace="0s").vacuum().files >= 2
    check(store, {may(1): FIRST, may(2): SECOND})


def test_a_driver_may_die_at_each_request_of_its_commit(
    spark: SparkSession, store: zstore.Store, monkeypatch: pytest.MonkeyPatch
) -> None:
    prepare, steps = _write.prepare, list[str]()

    def stop(frame: DataFrame, tasks: _tasks.Tasks, count: int) -> None:
        parts = [own.written for own in prepare(frame, tasks, count)]
        steps.extend([json.dumps(tasks.address.settings), tasks.request, tasks.plan, *parts])
        sys.exit()

    monkeypatch.setattr(_write, "prepare", stop)
    with pytest.raises(SystemExit):
        second_day(spark, store, load_id="second")
    for requests in range(1, 100):
        assert commit_and_die(steps, requests) == -signal.SIGKILL
        if store.log().count() > 1:
            break
        check(store, {may(1): FIRST})
    # The commit is made, although its driver never heard so.
    check(store, {may(1): FIRST, may(2): SECOND})
    assert requests > 1 and second_day(spark, store, load_id="second").already_loaded
    assert zstore.open(store.path, grace="0s").vacuum().files == 0
