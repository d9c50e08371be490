"""A read that has not started, and its ways into other libraries."""

from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, NoReturn

from zstore import _display, _native, _pushdown
from zstore._errors import RefusedError, UsageError
from zstore._options import encode
from zstore._types import Path

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow


class Scan:
    """Rows that are read when they are asked for, as often as that is, and always at one commit.

    It is an Arrow stream, and DuckDB queries it by the name of its variable. Iterating over it
    gives a dict for each row.
    """

    def __init__(self, rows: _native.Rows, takes_conditions: bool) -> None:
        self._rows, self._takes_conditions = rows, takes_conditions

    @property
    def columns(self) -> list[str]:
        """The names of its columns."""
        return [name for name, _ in self._rows.columns()]

    def count(self) -> int:
        """The number of rows, found without reading their values."""
        return self._rows.count()

    def to_arrow(self) -> "pyarrow.Table":
        """Reads it into a table of pyarrow."""
        import pyarrow

        return pyarrow.table(self._rows.collect(None))

    def to_polars(self) -> "polars.DataFrame":
        """Reads it into a frame of Polars."""
        import polars

        return polars.DataFrame(self._rows.collect(None))

    def to_pandas(self) -> "pandas.DataFrame":
        """Reads it into pandas, with nullable integers and booleans, through pyarrow."""
        import pandas
        import pyarrow

        def nullable(own: Any) -> object:
            if pyarrow.types.is_integer(own):
                return pandas.api.types.pandas_dtype(str(own).title().replace("Uint", "UInt"))
            return pandas.BooleanDtype() if pyarrow.types.is_boolean(own) else None

        return self.to_arrow().to_pandas(types_mapper=nullable)

    def to_dicts(self) -> list[dict[str, Any]]:
        """Reads it into a dict for each row, which needs no other library."""
        return list(self)

    def lazy(self) -> "polars.LazyFrame":
        """A lazy frame of Polars, which reads only the columns and blocks that its query needs."""
        import polars
        from polars.io.plugins import register_io_source

        def frames(
            columns: list[str] | None, predicate: polars.Expr | None, most: int | None, _: object
        ) -> Iterator[polars.DataFrame]:
            shown = columns or self.columns
            tested = [] if predicate is None else predicate.meta.root_names()
            condition = None if predicate is None else _pushdown.of_polars(predicate)
            # Polars means its limit to come before its predicate.
            rows = self._narrow([*shown, *tested], condition if most is None else None)
            for batch in (rows if most is None else rows.collect(most)).reader():
                frame = polars.DataFrame(batch)
                yield (frame if predicate is None else frame.filter(predicate))[shown]

        return register_io_source(frames, schema=polars.DataFrame(self._rows.collect(0)).schema)

    def write(self, output: Path, *, format: str | None = None, null: str | None = None) -> None:
        """Writes it to a file, in the format of its extension. `null` is the text of NULL."""
        self._rows.write(encode({"output": output, "format": format, "null": null}))

    def _narrow(self, columns: list[str], test: _pushdown.Test | None) -> _native.Rows:
        """These columns, of the rows that pass `test` and perhaps of others."""
        columns = list(dict.fromkeys(columns))
        if self._takes_conditions and (sql := _pushdown.sql(test, dict(self._rows.columns()))):
            try:
                return self._rows.narrow(columns, sql)
            except (RefusedError, UsageError):
                # Such as a time that clocks skipped. The caller tests every row in any case.
                pass
        return self._rows.narrow(columns, None)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        names = self.columns
        for batch in self._rows.reader():
            yield from (dict(zip(names, row, strict=True)) for row in tuples(batch))

    def __arrow_c_schema__(self) -> object:
        return self._rows.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._rows.__arrow_c_stream__(requested_schema)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a scan stays with its process; pickle its table, or a frame of its rows")

    def _preview(self) -> _display.Preview:
        first = self._rows.collect(_display.MOST_ROWS + 1)
        return _display.Preview(self.columns, list(tuples(first)))

    def __repr__(self) -> str:
        return self._preview().text()

    def _repr_html_(self) -> str:
        return self._preview().html()


def tuples(rows: _native.Rows) -> Iterator[tuple[Any, ...]]:
    if (columns := rows.values()) is not None:
        return zip(*columns, strict=True)
    # A join has kept a column of the caller's, in a type that only the caller's library knows.
    if find_spec("pyarrow"):
        import pyarrow

        return zip(*(own.to_pylist() for own in pyarrow.table(rows).columns), strict=True)
    import polars

    return polars.DataFrame(rows).iter_rows()


def new_scan(rows: _native.Rows, takes_conditions: bool) -> Scan:
    return scan_class()(rows, takes_conditions)


@cache
def scan_class() -> type[Scan]:
    if not (find_spec("duckdb") and find_spec("pyarrow")):
        return Scan
    from zstore._dataset import DatasetScan

    return DatasetScan
