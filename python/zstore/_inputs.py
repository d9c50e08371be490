"""Telling rows from paths, and bringing any library's rows to Arrow."""

import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any

from zstore import _native, _records
from zstore._errors import UsageError


def take(options: dict[str, object]) -> _native.Input | None:
    """Takes the sources out of `options`, if they are rows and not paths or a URL."""
    source: Any = options.get("sources")
    if source is None or isinstance(source, str | os.PathLike):
        return None
    source = as_arrow(source)
    if hasattr(source, "__arrow_c_stream__"):
        del options["sources"]
        # DuckDB's relations have a shape too, and run their query to tell it.
        is_in_memory = hasattr(type(source), "shape") and not hasattr(type(source), "fetchall")
        return _native.Input.from_stream(source.__arrow_c_stream__(), is_in_memory)
    if not isinstance(source, Iterable) or isinstance(source, Mapping | bytes):
        raise UsageError(
            f"cannot read rows from a {type(source).__name__}; give a frame or another Arrow "
            "stream, a list of dicts, paths, or a database's URL"
        )
    items = list(source)
    if items and all(isinstance(item, str | os.PathLike) for item in items):
        options["sources"] = items
        return None
    del options["sources"]
    return _native.Input.from_columns(_records.columns(items))


def as_arrow(source: Any) -> Any:
    if is_a(source, "pandas", "DataFrame"):
        import pyarrow

        # An index with a name is data, and one without only numbers the rows.
        named = [name for name in source.index.names if name is not None]
        if levels := [name for name in named if name not in source.columns]:
            source = source.reset_index(levels)
        return pyarrow.Table.from_pandas(source, preserve_index=False)
    if is_a(source, "polars", "LazyFrame") or is_a(source, "polars", "DataFrame"):
        import polars

        frame = source.collect() if isinstance(source, polars.LazyFrame) else source
        # Polars exports a column of only None with a buffer, which Arrow's interface forbids.
        return frame.cast({polars.Null: polars.String}) if polars.Null in frame.dtypes else frame
    if is_a(source, "pyarrow.dataset", "Dataset") and not hasattr(source, "__arrow_c_stream__"):
        return source.scanner().to_reader()
    return source


def is_a(source: object, module: str, name: str) -> bool:
    """It imports nothing: a library that is not loaded has made no objects."""
    return isinstance(source, getattr(sys.modules.get(module), name, ()))
