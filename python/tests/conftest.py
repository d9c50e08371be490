from pathlib import Path

import pytest

import zstore


@pytest.fixture
def store(tmp_path: Path) -> zstore.Store:
    """A store whose table `t` has two keys on May 1, of which the first changes on May 3."""
    store = zstore.open(tmp_path / "store")
    rows: list[dict[str, object]] = [{"id": 1, "tier": "basic"}, {"id": 2, "tier": None}]
    store.load("t", rows, key="id", date="2024-05-01")
    store.load("t", [{"id": 1, "tier": "pro"}], date="2024-05-03")
    return store
