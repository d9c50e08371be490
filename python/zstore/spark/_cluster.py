"""How an executor finds the driver's store, and how its errors come back."""

import json
import re
import socket
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pyspark import TaskContext
from pyspark.errors import PythonException
from pyspark.sql import SparkSession

import zstore
from zstore import _errors, _native
from zstore._monitor import Monitor
from zstore._options import encode
from zstore._store import Store
from zstore._types import Path
from zstore.spark._columns import entries

# Spark hands the driver only the text of a task's exception.
FAILURE = "zstore failed in a task: "


def as_store(store: Store | Path) -> Store:
    return store if isinstance(store, Store) else zstore.open(store)


def task_count(spark: SparkSession, tasks: int | None) -> int:
    if tasks is not None and tasks < 1:
        raise zstore.UsageError(f"`tasks` is {tasks}; give 1 or more")
    return tasks or spark.sparkContext.defaultParallelism


def check_needs_no_clock(options: Mapping[str, Any]) -> None:
    """Each task reads these options for itself, and their clocks differ."""
    values = [value or "" for _, value in entries(options.get("partition"))]
    for value in values + re.findall("'([^']*)'", options.get("where", "")):
        if value.strip().lower() in ("now", "today", "yesterday"):
            raise zstore.UsageError(
                f"each task would have its own {value!r}; give the date, or filter the frame"
            )


@dataclass(frozen=True)
class Outline:
    """A commit of a store, and a table in it if one was named."""

    store: str
    commit: int
    checksum: int
    key: list[str]
    options: dict[str, str]
    times: dict[str, str]
    steady_zone: str | None

    @staticmethod
    def read(call: _native.Call, commit: Mapping[str, object], table: str | None) -> "Outline":
        return Outline(**json.loads(_native.outline(call, encode(commit), table)))


class Warnings(Monitor):
    """Keeps a task's warnings for the driver."""

    def __init__(self) -> None:
        super().__init__(progress=False)
        self.messages: list[str] = []

    def warn(self, message: str) -> None:
        self.messages.append(message)


@dataclass(frozen=True)
class Address:
    """A store, as tasks are told of it. They take a bucket's keys from their own environment."""

    settings: dict[str, Any]
    identity: str
    # For a read: the commit's number and checksum.
    commit: tuple[int, int] | None = None

    @staticmethod
    def of(store: Store, outline: Outline, is_pinned: bool) -> "Address":
        commit = (outline.commit, outline.checksum) if is_pinned else None
        return Address(json.loads(encode(store._settings)), outline.store, commit)

    def reach(self, monitor: Monitor) -> _native.Call:
        """Opens it on an executor, with the cores that Spark has given the task."""
        task = TaskContext.get()
        threads = self.settings["threads"] or task and max(1, int(task.cpus()))
        call = _native.Call(encode(self.settings | {"threads": threads}), monitor)
        try:
            found = Outline.read(call, {}, None)
        except (zstore.RefusedError, zstore.UsageError, zstore.IoError) as error:
            raise self.unreachable(type(error), str(error)) from None
        if found.store != self.identity:
            raise self.unreachable(zstore.RefusedError, "it finds another store there")
        if self.commit:
            number, checksum = self.commit
            if found.commit != number:
                found = Outline.read(call, {"at_commit": number}, None)
            if found.checksum != checksum:
                raise self.unreachable(zstore.RefusedError, f"it finds another commit {number}")
        return call

    def unreachable(self, kind: type[zstore.Error], cause: str) -> zstore.Error:
        return kind(
            f"the executor on {socket.gethostname()} cannot reach the driver's store "
            f"{self.settings['store']}: {cause}; every executor needs the same folder, or the "
            "bucket's AWS_* variables in its own environment"
        )


@contextmanager
def sending_errors() -> Iterator[None]:
    """In a task."""
    try:
        yield
    except zstore.Error as error:
        # The task's rows are not numbered as the frame's are.
        data = vars(error) | {"row": None}
        message = re.sub(r"\bthe input, row (\d+)", r"a task's row \1", str(error))
        raise RuntimeError(FAILURE + json.dumps([type(error).__name__, message, data])) from None


@contextmanager
def receiving_errors() -> Iterator[None]:
    """On the driver. It raises what the task had raised."""
    try:
        yield
    except PythonException as failure:
        if not (sent := re.search(f"RuntimeError: {FAILURE}(.*)", str(failure))):
            raise
        (kind, message, data), _ = json.JSONDecoder().raw_decode(sent[1])
        error = getattr(_errors, kind)(message)
        vars(error).update(data)
        raise error from None
