"""Telling rows from paths, and bringing any library's rows to Arrow."""

import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any

from zstore import _frames, _native, _records
from zstore._errors import UsageError


def take(options: dict[str, object], is_stored: bool = True) -> _native.Input | None:
    """Takes the sources out of `options`, if they are rows and not paths or a URL."""
    source: Any = options.get("sources")
    if source is None or isinstance(source, str | os.PathLike):
        return None
    source = as_arrow(source, is_stored)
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
    # A generator may give the same dict each time, with other values.
    items = [item.copy() if isinstance(item, dict) else item for item in source]
    if items and all(isinstance(item, str | os.PathLike) for item in items):
        options["sources"] = items
        return None
    del options["sources"]
    return _native.Input.from_columns(_records.columns(items))


def as_arrow(source: Any, is_stored: bool) -> Any:
    if is_a(source, "pandas", "DataFrame"):
        return _frames.of_pandas(source, is_stored)
    if is_a(source, "polars", "LazyFrame") or is_a(source, "polars", "DataFrame"):
        return _frames.of_polars(source)
    if is_a(source, "pyarrow.dataset", "Dataset") and not hasattr(source, "__arrow_c_stream__"):
        return source.scanner().to_reader()
    return source


def is_a(source: object, module: str, name: str) -> bool:
    """It imports nothing: a library that is not loaded has made no objects."""
    return isinstance(source, getattr(sys.modules.get(module), name, ()))
