"""What the methods take."""

import datetime as dt
import os
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any, Protocol, TypeAlias
from uuid import UUID


class ArrowStream(Protocol):
    """Rows from pandas, Polars, pyarrow, DuckDB or any other library that speaks Arrow."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


class LazyFrame(Protocol):
    """A query of Polars."""

    def collect(self) -> ArrowStream: ...


Time: TypeAlias = str | dt.date
Duration: TypeAlias = str | dt.timedelta
Path: TypeAlias = str | os.PathLike[str]
Value: TypeAlias = str | int | float | bytes | Decimal | dt.date | UUID | None
Source: TypeAlias = Path | Iterable[Path] | ArrowStream | LazyFrame | Iterable[Mapping[str, Any]]
