"""Values go in and come out exactly, through every library."""

import datetime as dt
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

import duckdb
import numpy
import pandas
import polars
import pyarrow
import pyarrow.dataset
import pytest

import zstore

ROW: dict[str, Any] = {
    "id": 1,
    "big": 2**53 + 1,
    "ratio": 0.1,
    "is_on": True,
    "price": Decimal("-12.50"),
    "name": "张三",
    "blob": b"\x00\xff",
    "day": dt.date(1969, 12, 31),
    "at": dt.datetime(1969, 5, 1, 8, 0, 0, 1),
}
ROWS = [ROW, dict.fromkeys(ROW) | {"id": 2}]
TABLE = pyarrow.Table.from_pylist(ROWS)

INPUTS: dict[str, Callable[[], Any]] = {
    "dicts": lambda: ROWS,
    "generator": lambda: (row for row in ROWS),
    "table": lambda: TABLE,
    "reader": lambda: pyarrow.RecordBatchReader.from_batches(
        TABLE.schema, iter(TABLE.to_batches())
    ),
    "dataset": lambda: pyarrow.dataset.dataset(TABLE),
    "polars": lambda: polars.DataFrame(TABLE),
    "lazy": lambda: polars.LazyFrame(TABLE),
    "pandas": lambda: TABLE.to_pandas(types_mapper=pandas.ArrowDtype).set_index("id"),
    "duckdb": lambda: duckdb.from_arrow(TABLE),
}


@pytest.mark.parametrize("source", INPUTS)
def test_every_type_from_every_source(store: zstore.Store, source: str) -> None:
    assert store.load("all", INPUTS[source](), key="id", date="2024-05-01").inserted == 2
    scan = store.as_of("all", "2024-05-01")
    assert scan.to_dicts() == scan.to_arrow().to_pylist() == scan.to_polars().to_dicts() == ROWS
    assert [store.table("all").get(key) for key in (1, 2, 3)] == [*ROWS, None]
    assert store.load("all", scan.to_pandas(), date="2024-05-02").unchanged == 2
    assert store.load("all", scan, date="2024-05-03").unchanged == 2


@pytest.mark.parametrize("key", [*(set(ROW) - {"ratio"})])
def test_a_key_of_any_type(store: zstore.Store, key: str) -> None:
    store.load("all", [ROW | {"part": "a,b"}], key=[key, "part"], date="2024-05-01")
    assert store.table("all").get((ROW[key], "a,b")) == ROW | {"part": "a,b"}
    assert store.history("all", (ROW[key], "a,b")).count() == 1


def test_both_passes_of_a_repeated_hour(store: zstore.Store) -> None:
    first = dt.datetime(2024, 10, 27, 2, 30, tzinfo=ZoneInfo("Europe/Berlin"))
    times = [first, first.replace(fold=1), first.replace(month=6)]
    rows = [{"id": key, "at": at} for key, at in enumerate(times)]
    store.load("z", rows, key="id", date="2024-11-01", time_zone="Europe/Berlin")
    table = store.table("z")
    for found in (table.query().to_dicts(), [table.get(key) or {} for key in range(3)]):
        assert [row["at"].isoformat() for row in found] == [at.isoformat() for at in times]


def test_paths_maps_and_durations(store: zstore.Store, tmp_path: Path) -> None:
    file = tmp_path / "t.csv"
    store.as_of("t", "2024-05-01").write(file, null="NA")
    assert file.read_text() == "id,tier\n1,basic\n2,NA\n"
    store.create("copy", schema={"plan": "string", "id": "int"}, key="id")
    store.load("copy", [file], date=dt.date(2024, 5, 1), rename={"tier": "plan"}, null="NA")
    assert store.as_of("copy", "today").to_polars().rows() == [("basic", 1), (None, 2)]
    assert store.vacuum(keep=dt.timedelta(days=1)).commits == 0


def test_frames_with_text_times_categories_and_no_rows(store: zstore.Store) -> None:
    log = polars.DataFrame({"id": [3], "tier": ["pro"], "at": ["2024-05-04"]})
    assert store.load("t", log.cast({"tier": polars.Categorical}), time_column="at").inserted == 1
    nulls = polars.DataFrame({"id": [3], "tier": [None]})
    assert store.load("t", nulls, date="2024-05-05").updated == 1
    with pytest.raises(zstore.RefusedError, match='on_empty="clear"'):
        store.load("t", nulls.clear(), date="2024-05-06", snapshot=True)
    assert store.load("t", [], date="2024-05-06", snapshot=True, on_empty="clear").deleted == 3
    assert store.as_of("t", "2024-05-06").to_polars().columns == ["id", "tier"]


def stored(store: zstore.Store, source: Any) -> list[Any]:
    store.load("u", source, key="id", date="2024-05-01")
    return [row["v"] for row in store.query("u")]


def objects(values: tuple[Any, ...], as_frame: bool) -> Any:
    rows = [{"id": key, "v": own} for key, own in enumerate(values)]
    return pandas.DataFrame(rows, dtype=object) if as_frame else rows


@pytest.mark.parametrize("as_frame", [False, True])
@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ((UUID(int=5), None), [str(UUID(int=5)), None]),
        ((2**70, 1, pandas.NA), [2**70, 1, None]),
        ((numpy.float32(0.1), 2), [0.1, 2.0]),
        ((numpy.True_, False), [True, False]),
        ((numpy.datetime64(ROW["at"], "ns"), pandas.NaT), [ROW["at"], None]),
        (({"a": numpy.int64(1)}, {"b": numpy.array([True])}), ['{"a":1}', '{"b":[true]}']),
    ],
)
def test_objects_are_alike_in_dicts_and_pandas(
    store: zstore.Store, values: tuple[Any, ...], expected: list[Any], as_frame: bool
) -> None:
    assert stored(store, objects(values, as_frame)) == expected


@pytest.mark.parametrize("dtype", ["period[M]", "category"])
def test_periods_are_text(store: zstore.Store, dtype: str) -> None:
    months = pandas.Series([pandas.Period("2024-01"), None]).astype(dtype)
    frame = pandas.DataFrame({"id": [1, 2], "v": months})
    assert stored(store, frame) == ["2024-01", None]
    assert frame["v"].dtype == dtype


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (polars.Series([2**70], dtype=polars.Int128), 2**70),
        (polars.Series([[]]), "[]"),
        (polars.Series([{"a": None, "b": [None]}]), '{"a":null,"b":[null]}'),
    ],
)
def test_types_of_polars_alone(store: zstore.Store, column: polars.Series, expected: Any) -> None:
    assert stored(store, polars.DataFrame({"id": [1], "v": column})) == [expected]


def test_nested_values_are_alike_in_dicts_and_frames(store: zstore.Store) -> None:
    floats = [1.0, -0.5, 1e20, 1e-7, float("nan"), float("inf"), -float("inf"), None]
    rows = [{"id": 1, "v": ROW | {"floats": floats, "quoted": 'a"\n'}}]
    expected = stored(store, polars.DataFrame(rows))
    for source in (rows, pandas.DataFrame(rows)):
        store.drop("u")
        assert stored(store, source) == expected


def test_objects_in_polars_are_refused(store: zstore.Store) -> None:
    with pytest.raises(zstore.RefusedError, match="column `v`: it holds Python's objects"):
        stored(store, polars.DataFrame({"id": [1], "v": [object()]}))


def test_a_generator_may_reuse_its_dict(store: zstore.Store) -> None:
    row: dict[str, int] = {}
    assert stored(store, (row.__ior__({"id": n, "v": n}) for n in range(3))) == [0, 1, 2]


@pytest.mark.parametrize("as_frame", [False, True])
@pytest.mark.parametrize(
    "values",
    [
        (1, "1"),
        (0.5, 2**53 + 1),
        (1, 10**40),
        (1, object()),
        (1, True),
        (1, numpy.timedelta64(5, "ns")),
        ({}, {1: 1, "1": 2}),
        (ROW["day"], ROW["at"]),
        (ROW["at"], 5),
        (ROW["at"], ROW["at"].replace(tzinfo=dt.UTC)),
        (ROW["at"], pandas.Timestamp(1)),
    ],
)
def test_objects_that_would_not_be_exact(
    store: zstore.Store, values: tuple[Any, Any], as_frame: bool
) -> None:
    with pytest.raises(zstore.RefusedError) as caught:
        stored(store, objects(values, as_frame))
    assert (caught.value.row, caught.value.column) == (2, "v")


def test_a_source_that_fails_commits_nothing(store: zstore.Store) -> None:
    batch = pyarrow.record_batch({"id": [7], "tier": ["pro"]})
    batches = (batch for divisor in (1, 0) if 1 / divisor)
    with pytest.raises(zstore.RefusedError, match="division by zero"):
        store.load("t", pyarrow.RecordBatchReader.from_batches(batch.schema, batches), date="today")
    assert store.table("t").get(7) is None
