"""Ctrl-C, progress and fork."""

import itertools
import os
import pickle
import signal
from collections.abc import Iterator
from typing import Any

import pyarrow
import pytest

import zstore
from zstore import _monitor


def endless(interrupt_at: int | None = None) -> Any:
    """It runs on a thread of the store's, so it advances only if the load has released the GIL."""

    def batches() -> Iterator[Any]:
        for key in itertools.count():
            if key == interrupt_at:
                os.kill(os.getpid(), signal.SIGINT)
            yield pyarrow.record_batch({"id": [key], "tier": ["new"]})

    schema = pyarrow.schema({"id": "int64", "tier": "string"})
    return pyarrow.RecordBatchReader.from_batches(schema, batches())


def test_ctrl_c_stops_a_load(store: zstore.Store) -> None:
    # A shell starts a job in the background with this signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        store.load("t", endless(interrupt_at=5), date="2024-05-04")
    assert store.load("t", [{"id": 9, "tier": "new"}], date="2024-05-04").commit == 3


def test_progress_is_reported_and_may_cancel(store: zstore.Store) -> None:
    def stop(phase: str, done: int, total: int | None) -> None:
        if phase == "reading":
            raise LookupError(phase, total)

    with pytest.raises(LookupError, match="'reading', None"):
        zstore.open(store.path, progress=stop).load("t", endless(), date="2024-05-04")
    assert store.log().count() == 2


def test_the_bar_is_drawn_and_cleared(
    capsys: pytest.CaptureFixture[str], monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(_monitor, "DELAY_SECONDS", 0)
    monitor = _monitor.Monitor(True)
    monitor.advance("writing", 1, 2)
    monitor.finish()
    drawn, cleared, _ = capsys.readouterr().err.split("\r")
    assert drawn.endswith("]  50%") and cleared == " " * len(drawn)


def test_a_store_works_after_fork_and_the_parents_work_is_spared(store: zstore.Store) -> None:
    table, scan, txn = store.table("t"), store.query("t"), store.transaction()
    row = table.get(1)
    scan.write(f"{store.path}.parquet")
    txn.load("t", [{"id": 9, "tier": "new"}], date="2024-05-04")
    if (child := os.fork()) == 0:
        try:
            assert table.get(1) == row
            store.load("u", [{"id": 1}], key="id", date="2024-05-04")
            store.query("u").write(f"{store.path}.parquet")
            for stale in (scan.count, txn.commit):
                with pytest.raises(zstore.UsageError, match="fork"):
                    stale()
            del txn, scan, stale
            os._exit(0)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
    assert txn.commit() == 4
    assert pickle.loads(pickle.dumps(table)).get(9) == {"id": 9, "tier": "new"}
    store.verify()
