"""A store on the MinIO of `.ci/servers`."""

import os
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import pyarrow
import pytest

import zstore


@pytest.fixture
def store(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> zstore.Store:
    if "ZSTORE_TEST_S3" not in os.environ:
        pytest.skip("no ZSTORE_TEST_S3; run `.ci/servers python/test`")
    server = urlsplit(os.environ["ZSTORE_TEST_S3"])
    for name in list(os.environ):
        if name.startswith("AWS_") or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.port}")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", str(server.username))
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", str(server.password))
    store = zstore.open(f"s3://tests/{uuid.uuid4()}", cache=tmp_path)
    store.load("t", [{"id": 1}], key="id", date="2024-05-01")
    return store


def test_a_stream_is_loaded_whole_after_it_loses_a_race(store: zstore.Store) -> None:
    def batches() -> Iterator[Any]:
        yield pyarrow.record_batch({"id": [2]})
        store.load("t", [{"id": 3}], date="2024-05-02")
        yield pyarrow.record_batch({"id": [4]})

    stream = pyarrow.RecordBatchReader.from_batches(pyarrow.schema({"id": "int64"}), batches())
    assert store.load("t", stream, date="2024-05-03").commit == 3
    assert store.query("t").count() == 4


def test_parent_and_child_both_work_after_fork(store: zstore.Store) -> None:
    if (child := os.fork()) == 0:
        try:
            store.load("t", [{"id": 2}], date="2024-05-02")
            os._exit(0)
        finally:
            os._exit(1)
    store.load("t", [{"id": 3}], date="2024-05-02")
    assert os.waitpid(child, 0)[1] == 0
    assert store.query("t").count() == 3
