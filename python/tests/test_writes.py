"""Transactions, the other requests, errors and warnings."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

import pytest

import zstore

NEW = [{"id": 9, "tier": "new"}]


def test_a_transaction_is_one_commit(store: zstore.Store) -> None:
    with store.transaction() as txn:
        loaded = txn.load("t", NEW, date="2024-05-04")
        written = txn.overwrite("sales", [{"n": 1}], partition={"day": "2024-05-04"})
        assert store.table("t").get(9) is None
    assert (loaded.commit, loaded.inserted, written.commit) == (3, 1, 3)
    assert [row["table"] for row in store.tables()] == ["sales", "t"]


@pytest.mark.parametrize("bad", [NEW * 2 + [{"id": 9, "tier": "other"}], [{"id": object()}]])
def test_a_failed_write_discards_its_transaction(store: zstore.Store, bad: list[Any]) -> None:
    with pytest.raises(zstore.UsageError, match="discarded"), store.transaction() as txn:
        txn.load("t", NEW, date="2024-05-04")
        with pytest.raises(zstore.RefusedError):
            txn.load("t", bad, date="2024-05-05")
    assert store.table("t").get(9) is None


def test_a_held_lock_is_busy(store: zstore.Store) -> None:
    with store.transaction() as txn, pytest.raises(zstore.BusyError):
        txn.load("t", NEW, date="2024-05-04")
        zstore.open(store.path, wait="0s").load("t", NEW, date="2024-05-05")


def test_stages_the_inbox_and_upkeep(store: zstore.Store, tmp_path: Path) -> None:
    table = store.table("t")
    assert table.load(NEW, date="2024-05-04", stage="night").stage == "night"
    assert (table.get(9), zstore.open(store.path, stage="night").table("t").get(9)) == (
        None,
        NEW[0],
    )
    assert store.stage_publish("night").commit == 3
    table.inbox_put({"id": 9, "tier": None}, date="2024-05-05")
    assert table.inbox_apply().updated == 1
    assert table.get(9) == {"id": 9, "tier": None}
    table.erase(9, yes=True)
    assert table.get(9, "2024-05-04") is None
    store.backup(tmp_path / "copy")
    assert zstore.open(tmp_path / "copy").describe("t")["rows"] == 3
    store.verify()
    for file in Path(store.path).rglob("*.segment"):
        file.write_bytes(bytes(file.stat().st_size))
    with pytest.raises(zstore.DamagedError):
        store.verify()


def test_sync_and_status(store: zstore.Store, tmp_path: Path) -> None:
    with closing(sqlite3.connect(tmp_path / "shop.db")) as shop:
        shop.executescript(
            "CREATE TABLE items (id INTEGER PRIMARY KEY); INSERT INTO items VALUES (1)"
        )
    report = store.sync(f"sqlite://{tmp_path}/shop.db", date="2024-05-04")
    assert (report.commit, report.tables[0]["inserted"]) == (3, 1)
    assert [row["table"] for row in store.status()] == ["items", "t"]
    with pytest.raises(zstore.Error, match="items"):
        store.status(max_age="1us")


def test_changes_and_a_mirror(store: zstore.Store, tmp_path: Path) -> None:
    assert [row["tier"] for row in store.changes("t", since_commit=1)] == ["basic", "pro"]
    store.table("t").mirror(f"sqlite://{tmp_path}/copy.db")
    with closing(sqlite3.connect(tmp_path / "copy.db")) as copy:
        assert copy.execute("SELECT count(*) FROM t").fetchall() == [(3,)]


def test_errors_are_data_and_spell_keywords(store: zstore.Store) -> None:
    with pytest.raises(zstore.RefusedError) as caught:
        store.load("t", [*NEW, {"id": 9, "tier": "other"}], date="2024-05-04")
    assert (caught.value.reason, caught.value.table) == ("duplicate", "t")
    assert 'on_duplicate="last"' in str(caught.value)
    with pytest.raises(zstore.RefusedError, match="add_columns=True"):
        store.load("t", [NEW[0] | {"age": 1}], date="2024-05-04")
    with pytest.raises(zstore.UsageError, match="^`date`: .* or now$"):
        store.load("t", NEW, date="soon")
    with pytest.raises(TypeError, match="did you mean 'snapshot'"):
        store.load("t", NEW, date="today", snapshots=True)  # type: ignore[call-arg]
    with pytest.raises(zstore.UsageError, match="newest commit"):
        store.table("t", at_commit=1).load(NEW, date="today")


def test_no_error_repeats_a_password(store: zstore.Store) -> None:
    with pytest.raises(zstore.UsageError) as caught:
        store.load("t", NEW, date="mysql://ann:hunter2@127.0.0.1/shop")
    assert "hunter2" not in repr((caught.value, vars(caught.value)))


def test_warnings_point_at_the_caller(store: zstore.Store) -> None:
    store.load("t", NEW, date="2024-05-04 18:00:00", snapshot=True, max_deletes="100%")
    with pytest.warns(zstore.StoreWarning) as warned:
        store.load("t", NEW, date="2024-05-04 08:00:00", snapshot=True, max_deletes="100%")
    assert warned[0].filename == __file__


def test_an_empty_choice_is_not_everything(store: zstore.Store) -> None:
    store.overwrite("p", [{"x": 1}], partition={"day": "2024-05-01"})
    for remove in (store.drop, store.truncate):
        with pytest.raises(zstore.UsageError, match="`partition` is empty"):
            remove("p", partition={})
    with pytest.raises(zstore.UsageError, match="`scope` is empty"):
        store.load("t", [{"id": 1, "tier": "pro"}], date="today", snapshot=True, scope=[])
    assert (store.query("p").count(), store.as_of("t", "today").count()) == (1, 2)


def test_a_wrong_keyword_discards_a_transaction(store: zstore.Store) -> None:
    with pytest.raises(zstore.UsageError, match="discarded"), store.transaction() as txn:
        txn.load("t", [{"id": 3, "tier": "pro"}], date="2024-05-04")
        with pytest.raises(TypeError):
            txn.load("t", [], day="2024-05-04")  # type: ignore[call-arg]
    assert store.table("t").get(3) is None
