"""Scans keep their commit, and other libraries get the same answers with pushdown as without."""

import datetime as dt
import pickle
from typing import Any

import duckdb
import pandas
import polars
import pyarrow
import pytest
from polars import col

import zstore
from zstore import _pushdown

MAY = dt.date(2024, 5, 1)
NOON = dt.datetime(2024, 5, 1, 12)


@pytest.fixture
def scan(store: zstore.Store) -> zstore.Scan:
    texts = ["", "it's", None, 'a"b']
    rows = [
        {"id": n, "s": texts[n % 4], "x": n / 2, "at": NOON + dt.timedelta(n)} for n in range(9)
    ]
    store.load("p", rows, key="id", date=MAY, open_end="9999-99-99")
    store.load("p", [rows[0] | {"x": 9.0}], date="2024-05-02")
    return store.query("p")


@pytest.fixture
def pushed(monkeypatch: pytest.MonkeyPatch) -> list[Any]:
    """The rows that the store has handed to another library."""
    narrow, counts = zstore.Scan._narrow, []

    def counted(self: zstore.Scan, columns: list[str], test: _pushdown.Test | None) -> Any:
        rows = narrow(self, columns, test)
        counts.append((rows.count(), len(rows.columns())))
        return rows

    monkeypatch.setattr(zstore.Scan, "_narrow", counted)
    return counts


@pytest.mark.parametrize(
    ("condition", "predicate", "read"),
    [
        ("id > 6", col("id") > 6, 2),
        ("id IN (2, 5, 70)", col("id").is_in([2, 5, 70]), 2),
        ("id BETWEEN 2 AND 4 AND x > 1", col("id").is_between(2, 4) & (col("x") > 1), 3),
        ("id = 1 OR id = 8", (col("id") == 1) | (col("id") == 8), 2),
        ("id = 1 OR x > 3", (col("id") == 1) | (col("x") > 3), 10),
        ("s = 'it''s'", col("s") == "it's", 2),
        ("s = ''", col("s") == "", 4),
        ("s IS NULL", col("s").is_null(), 2),
        ("\"at\" <= '2024-05-01 12:00:00'", col("at") <= NOON, 2),
        ("valid_from > '2024-05-01'", col("valid_from") > MAY, 1),
        ("valid_to = '9999-12-31'", col("valid_to") == dt.date.max, 10),
        ("id % 2 = 0", col("id") % 2 == 0, 10),
    ],
)
def test_pushdown(
    scan: zstore.Scan, pushed: list[Any], condition: str, predicate: polars.Expr, read: int
) -> None:
    expected = scan.to_polars().filter(predicate).select("id").rows()
    assert expected
    assert scan.lazy().filter(predicate).select("id").collect().rows() == expected
    assert duckdb.execute(f"SELECT id FROM scan WHERE {condition}").fetchall() == expected
    assert [rows for rows, _ in pushed] == [read, read]
    assert all(columns <= 2 for _, columns in pushed)


def test_a_limit_comes_before_later_filters(scan: zstore.Scan, store: zstore.Store) -> None:
    first = store.query("p", limit=3)
    assert duckdb.execute("SELECT id FROM first WHERE id > 0").fetchall() == [(1,)]
    for lazy in (first.lazy(), scan.lazy().head(3)):
        assert lazy.filter(col("id") > 0).collect()["id"].to_list() == [1]
    assert scan.lazy().filter(col("id") > 4).head(2).collect()["id"].to_list() == [5, 6]
    assert scan.lazy().select(polars.len()).collect().item() == scan.count() == 10


def test_a_scan_keeps_its_commit_and_a_table_follows(store: zstore.Store) -> None:
    table = store.table("t")
    before = table.as_of("today")
    assert table.get(1) == {"id": 1, "tier": "pro"}
    with zstore.open(store.path).transaction() as txn:
        txn.load("t", [{"id": 1, "tier": "max"}], date="2024-05-04")
    assert table.get(1) == table.as_of("today").to_dicts()[0] == {"id": 1, "tier": "max"}
    assert store.table("t", at_commit=1).get(1) == {"id": 1, "tier": "basic"}
    assert store.table("t", at_commit=1).query(at_commit=None).count() == 2
    store.vacuum(keep="0s")
    for _ in range(2):
        query = "SELECT a.tier FROM before a JOIN before b USING (id) ORDER BY id"
        assert duckdb.execute(query).fetchall() == [("pro",), (None,)]
        assert polars.DataFrame(before)["tier"].to_list() == ["pro", None]


def test_a_join_keeps_the_callers_columns(store: zstore.Store) -> None:
    days = pyarrow.array([NOON + dt.timedelta(n) for n in range(4)], pyarrow.timestamp("ns"))
    own = {
        "id": pyarrow.array([1] * 4, pyarrow.int32()),
        "at": days,
        "tier": [[0.5], [], None, [2.0]],
    }
    whole = pyarrow.table(own)
    events = pyarrow.concat_tables([whole[:1], whole[:0], whole[1:]])
    joined = store.join("t", events, time_column="at")
    tiers = ["basic", "basic", "pro", "pro"]
    assert joined.to_arrow() == whole.append_column("t_tier", [tiers])
    assert joined.to_dicts() == joined.to_arrow().to_pylist()
    some = store.join("t", events, time_column="at", where="\"at\" <> '2024-05-03 12:00:00'")
    assert some.to_arrow().select(list(own)) == whole.take([0, 1, 3])
    assert (
        store.join("t", events, time_column="at", exclude="tier").to_arrow()["tier"].to_pylist()
        == tiers
    )
    assert duckdb.execute("SELECT count(*) FROM joined WHERE t_tier = 'pro'").fetchall() == [(2,)]


def test_a_join_keeps_periods_and_dicts_of_pandas(store: zstore.Store) -> None:
    own = {"id": [1], "at": [NOON], "month": [pandas.Period("2024-05")], "more": [{"a": 1}]}
    joined = store.join("t", pandas.DataFrame(own), time_column="at").to_pandas()
    assert joined.to_dict("list") == own | {"tier": ["basic"]}


def test_a_scan_says_why_it_is_not_pickled(store: zstore.Store) -> None:
    with pytest.raises(TypeError, match="pickle its table"):
        pickle.dumps(store.query("t"))


def test_it_shows_its_first_rows_as_text(store: zstore.Store) -> None:
    store.load("t", [{"id": n, "tier": "<b>\x1b"} for n in range(3, 30)], date="2024-05-04")
    scan = store.as_of("t", "today")
    assert repr(scan).splitlines()[3:5] == ["2   NULL", "3   <b>\\x1b"]
    assert scan._repr_html_().count("<tr>") == 12
    assert "<b>" not in store.table("t")._repr_html_()


def test_analysts_questions(store: zstore.Store) -> None:
    table = store.table("t")
    assert table.query(columns=["id"], coalesce=True).to_dicts() == [{"id": 1}, {"id": 2}]
    (change,) = table.transitions("tier", from_="2024-05-02").to_dicts()
    assert (change["old_tier"], change["new_tier"]) == ("basic", "pro")
    store.load("fees", [{"tier": "pro", "fee": 20}], key="tier", date="2024-05-01")
    assert [row["fee"] for row in table.join_history("fees").to_dicts()] == [None, 20, None]
