"""A store, its tables and its transactions: three ways to run the same requests."""

import json
import os
import weakref
from collections.abc import Sequence
from types import TracebackType
from typing import Any, Self

from zstore import _inputs, _native
from zstore._catalogue import SETTINGS, Request
from zstore._errors import UsageError
from zstore._methods import StoreMethods, TableMethods, WriteMethods
from zstore._monitor import Monitor, Progress
from zstore._options import encode
from zstore._scan import Scan, new_scan
from zstore._summary import Summary
from zstore._types import Duration, Path, Time, Value

# The tables that `get` has left open. Each keeps a commit from vacuum and erase.
OPEN_TABLES: dict[int, weakref.ref["Table"]] = {}


def open(
    store: Path | None = None,
    *,
    stage: str | None = None,
    wait: Duration | None = None,
    memory: str | int | None = None,
    threads: int | None = None,
    cache: Path | None = None,
    cache_size: str | int | None = None,
    grace: Duration | None = None,
    progress: Progress = None,
) -> "Store":
    """The store in a folder or a bucket, which its first write creates.

    Args:
        store: The folder, or s3://BUCKET/PREFIX [default: `ZSTORE_DIR`, or else zstore-data]
        stage: Write to this stage, and read it
        wait: How long to wait for another writer
        memory: The memory that one call keeps within, such as "256MB"
        threads: Worker threads [default: one for each core]
        cache: Where to keep what is read from a bucket [default: ~/.cache/zstore]
        cache_size: The most to keep there, such as "10GB"
        grace: In a bucket, how long vacuum and erase spare running work
        progress: Whether long work shows a bar [default: on a terminal or in a notebook], or a
            function that takes the phase, the work done, and the total if that is known
    """
    if store is None:
        store = os.environ.get("ZSTORE_DIR") or str(SETTINGS["store"].default)
    settings = {"store": store, "stage": stage, "wait": wait, "memory": memory, "threads": threads}
    cache = None if cache is None else os.path.abspath(cache)
    return Store(settings | {"cache": cache, "cache_size": cache_size, "grace": grace}, progress)


class Store(StoreMethods):
    """A folder of tables, from `zstore.open`. Any threads and processes may share one."""

    def __init__(self, settings: dict[str, Any], progress: Progress) -> None:
        # A later change of directory must not move the store. A URL is left for zstore to judge.
        folder = os.fsdecode(settings["store"])
        self.path = folder if "://" in folder else os.path.join(os.getcwd(), folder)
        self._settings, self._progress = settings | {"store": self.path}, progress
        self._call(None)

    def table(
        self, name: str, *, at_commit: int | None = None, known_at: Time | None = None
    ) -> "Table":
        """One table. Each of its reads sees the newest commit, unless another is chosen here."""
        commit = {"at_commit": at_commit, "known_at": known_at}
        return Table(self, name, {key: own for key, own in commit.items() if own is not None})

    def transaction(self, *, stage: str | None = None) -> "Transaction":
        """Starts writes that become one commit, or none. Use it in a `with` statement."""
        close_tables()
        return Transaction(self._call(stage))

    def _call(self, stage: object) -> _native.Call:
        settings = self._settings if stage is None else self._settings | {"stage": stage}
        return _native.Call(encode(settings), Monitor(self._progress))

    def _run(self, request: Request, options: dict[str, object]) -> object:
        if request.returns != "Scan":
            close_tables()
        call = self._call(options.pop("stage", None))
        rows = _inputs.take(options, is_stored=request.returns != "Scan")
        answer = call.run(request.command, encode(options), rows)
        if isinstance(answer, _native.Rows):
            # A scan tests its conditions before its limit, and a join in the store's types.
            return new_scan(answer, options.get("limit") is None and not request.has("sources"))
        data, text = answer
        return json.loads(data) if text is None else Summary(data, text)

    def __repr__(self) -> str:
        return f"zstore.open({self.path!r})"


class Table(TableMethods):
    """One table of a store, from `Store.table`."""

    def __init__(self, store: Store, name: str, commit: dict[str, Any]) -> None:
        self.store, self.name, self._commit = store, name, commit
        self._lookup: _native.Lookup | None = None

    def get(self, key: Value | Sequence[Value], time: Time = "now") -> dict[str, Any] | None:
        """The row that a key held at a time, or None. A key of several columns is a tuple."""
        lookup = self._lookup
        if lookup is None or not lookup.is_fresh():
            lookup = _native.Lookup(self.store._call(None), self.name, encode(self._commit))
            self._lookup, own = lookup, id(self)
            OPEN_TABLES[own] = weakref.ref(self, lambda _: OPEN_TABLES.pop(own, None))
        return lookup.get(key, time)

    def _run(self, request: Request, options: dict[str, object]) -> object:
        if self._commit and not request.has("at_commit"):
            raise UsageError(
                f"{request.name}() works only on the newest commit; call it on "
                f"store.table({self.name!r})"
            )
        return self.store._run(request, {"table": self.name} | self._commit | options)

    def __reduce__(self) -> tuple[object, ...]:
        return Table, (self.store, self.name, self._commit)

    def __repr__(self) -> str:
        commit = "".join(f", {name}={value!r}" for name, value in self._commit.items())
        return f"{self.store!r}.table({self.name!r}{commit})"

    def _repr_html_(self) -> str:
        rows: Scan = self.query()
        return rows._repr_html_()


def close_tables() -> None:
    for own in OPEN_TABLES.copy():
        if (found := OPEN_TABLES.pop(own, None)) and (table := found()):
            table._lookup = None


class Transaction(WriteMethods):
    """Writes that become one commit when the `with` block ends, from `Store.transaction`.

    An exception discards them all. So does a write that fails, even if its exception is caught.
    """

    def __init__(self, call: _native.Call) -> None:
        self._native = _native.Transaction(call)
        self._summaries: list[Summary] = []
        self._has_ended = False

    def commit(self) -> int | None:
        """Ends it, and returns the commit's number, or None if nothing changed or it was staged."""
        self._has_ended = True
        commit, reports = self._native.commit()
        for summary, report in zip(self._summaries, reports, strict=True):
            summary._set(*report)
        return commit

    def discard(self) -> None:
        """Ends it with no commit."""
        self._has_ended = True
        self._native.discard()

    def _run(self, request: Request, options: dict[str, object]) -> Summary:
        rows = _inputs.take(options)
        summary = Summary(*self._native.run(request.command, encode(options), rows))
        self._summaries.append(summary)
        return summary

    def _fail(self) -> None:
        self._native.discard()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if kind is None and not self._has_ended:
            self.commit()
        else:
            self.discard()
