"""Frames of pandas and Polars, whose own ways to Arrow would change or lose some values."""

import datetime as dt
from decimal import Decimal
from typing import Any

from zstore import _records
from zstore._errors import RefusedError

# pyarrow converts a column exactly if all its objects have one of these types.
PLAIN = {str, bytes, bool, float, Decimal, dt.date, dt.time, dt.timedelta, list}


def of_pandas(frame: Any, is_stored: bool) -> Any:
    """Rows that are not stored go back to the caller, so they keep their periods and dicts."""
    import pyarrow

    # An index with a name is data, and one without only numbers the rows.
    named = [name for name in frame.index.names if name is not None]
    if levels := [name for name in named if name not in frame.columns]:
        frame = frame.reset_index(levels)
    frame = frame.copy(deep=False)
    for place, (name, column) in enumerate(list(frame.items())):
        if (values := exact(str(name), column, is_stored)) is not None:
            frame.isetitem(place, type(column)(values, index=frame.index, dtype=object))
    try:
        return pyarrow.Table.from_pandas(frame, preserve_index=False)
    except (pyarrow.ArrowException, OverflowError, TypeError, ValueError) as error:
        raise misfit(f"cannot read the input: {'; '.join(map(str, error.args))}") from error


def exact(name: str, column: Any, is_stored: bool) -> list[Any] | None:
    """The values of a column that pyarrow would take for something else, as a dict's would be."""
    import numpy
    import pandas

    is_category = isinstance(column.dtype, pandas.CategoricalDtype)
    labels = column.cat.categories if is_category else column
    is_period = is_stored and isinstance(labels.dtype, pandas.PeriodDtype)
    if not is_period:
        if labels.dtype != object:
            return None
        types = set(map(type, labels.dropna().to_numpy()))
        plain = PLAIN | {numpy.ndarray} | (set() if is_stored else {dict, tuple, set})
        if len(types) <= 1 and types <= plain:
            return None
    values = [None if is_null else own for own, is_null in zip(column, column.isna(), strict=True)]
    if is_period:
        return [None if own is None else str(own) for own in values]
    values = _records.natives(values)
    data_type, converted = _records.typed(name, values)
    if data_type.startswith("Decimal"):
        return [own and Decimal(own) for own in converted]
    return values if data_type.startswith(("Date", "Timestamp")) else converted


def of_polars(source: Any) -> Any:
    import polars

    frame = source.collect() if isinstance(source, polars.LazyFrame) else source
    casts = {}
    for name, own in frame.schema.items():
        if own == polars.Object:
            # Its export is the addresses of the objects.
            error = misfit(
                f"the input, column `{name}`: it holds Python's objects; give it a type of "
                "Polars, such as String"
            )
            error.column = name
            raise error
        if (wanted := portable(own)) != own:
            casts[name] = wanted
    return frame.cast(casts) if casts else frame


def portable(own: Any) -> Any:
    """Polars exports Null with a buffer and Int128 under a name, which Arrow's interface lacks."""
    import polars

    match own:
        case polars.Null():
            return polars.String()
        case polars.Int128():
            return polars.Decimal(_records.MOST_DIGITS, 0)
        case polars.List():
            return polars.List(portable(own.inner))
        case polars.Array():
            return polars.Array(portable(own.inner), own.size)
        case polars.Struct():
            return polars.Struct({field.name: portable(field.dtype) for field in own.fields})
    return own


def misfit(message: str) -> RefusedError:
    error = RefusedError(message)
    error.reason = "misfit"
    return error
