"""A list of dicts as typed columns, with no library's help."""

import datetime as dt
import json
import math
from collections.abc import Callable, Mapping
from decimal import Decimal
from numbers import Integral
from typing import Any
from uuid import UUID

from zstore._errors import RefusedError
from zstore._options import text

EPOCH = dt.datetime(1970, 1, 1)
MICROSECOND = dt.timedelta(microseconds=1)
MOST_DIGITS = 38

# For each kind of value: its Arrow type, and the value as `Input.from_columns` takes it.
KINDS: dict[str, tuple[str, Callable[[Any], object]]] = {
    "bool": ("Boolean", bool),
    "int": ("Int64", int),
    "float": ("Float64", float),
    "str": ("Utf8", text),
    "bytes": ("Binary", bytes),
    "nested value": ("Utf8", lambda own: nested(own)),
    "date": ("Date32", lambda own: (own - EPOCH.date()).days),
    "naive datetime": ("Timestamp(us)", lambda own: (own - EPOCH) // MICROSECOND),
    "aware datetime": (
        'Timestamp(us, "UTC")',
        lambda own: (own - EPOCH.replace(tzinfo=dt.UTC)) // MICROSECOND,
    ),
}


def columns(rows: list[Any]) -> list[tuple[str, str, list[Any]]]:
    """Each column's name, Arrow type and values. A key that a row lacks is NULL there."""
    names: dict[str, object] = {}
    for number, row in enumerate(rows, 1):
        if not isinstance(row, Mapping):
            raise refusal(f"it is a {type(row).__name__}; give each row as a dict", number)
        names.update(row)
    if rows and not names:
        raise refusal("it has no columns", 1)
    return [(text(name), *typed(name, natives([row.get(name) for row in rows]))) for name in names]


def natives(values: list[Any]) -> list[Any]:
    """The values, with Python's own for the scalars, arrays and NULLs of numpy and pandas."""
    modules = {own.__module__.partition(".")[0] for own in set(map(type, values))}
    return list(map(native, values)) if modules & {"numpy", "pandas"} else values


def native(value: Any) -> Any:
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if type(value).__module__ != "numpy":
        return value
    if value.ndim:
        return list(map(native, value))
    if value.dtype.kind == "f":
        # A narrow float keeps the digits that it shows, as it does in a frame.
        return float(str(value))
    if value.dtype.kind == "M" and isinstance(value.item(), int):
        micros = value.astype("datetime64[us]")
        return micros.item() if micros == value and not isinstance(micros.item(), int) else value
    return value if value.dtype.kind == "m" else value.item()


def nested(value: object) -> str:
    """JSON as the store spells a frame's lists and structs, so that equal values are unchanged."""
    match value := native(value):
        case Mapping():
            items = sorted({text(name): own for name, own in value.items()}.items())
            if len(items) < len(value):
                raise ValueError("two of its keys have the same text")
            return "{" + ",".join(f"{nested(name)}:{nested(own)}" for name, own in items) + "}"
        case list() | tuple():
            return f"[{','.join(map(nested, value))}]"
        case float() if math.isfinite(value):
            return text(Decimal(repr(value))).removesuffix(".0")
        case float():
            return '"NaN"' if math.isnan(value) else f'"{value}"'
        case Decimal() if value.is_finite():
            return digits.rstrip("0").rstrip(".") if "." in (digits := text(value)) else digits
    is_plain = value is None or isinstance(value, int)
    return json.dumps(value if is_plain else text(value), ensure_ascii=False)


def typed(name: str, values: list[Any]) -> tuple[str, list[Any]]:
    first_rows: dict[str, int] = {}
    for number, value in enumerate(values, 1):
        if value is not None:
            first_rows.setdefault(kind_of(value, number, name), number)
    match list(first_rows):
        case []:
            return "Null", values
        case ["Decimal"] | ["Decimal", "int"] | ["int", "Decimal"]:
            return decimals(name, values)
        case ["int", "float"] | ["float", "int"]:
            kind = "float"
            for number, value in enumerate(values, 1):
                if isinstance(value, Integral) and float(value) != int(value):
                    raise refusal(f"{value} would lose digits among floats", number, name)
        case [kind]:
            pass
        case [first, *_, last]:
            problem = f"it is a {last}, and row {first_rows[first]} has a {first}; give one type"
            raise refusal(problem, first_rows[last], name)
    data_type, convert = KINDS[kind]
    converted: list[Any] = []
    try:
        for value in values:
            converted.append(None if value is None else convert(value))
    except (RecursionError, ValueError) as error:
        raise refusal(f"it cannot become JSON: {error}", len(converted) + 1, name) from None
    return data_type, converted


def kind_of(value: object, number: int, name: str) -> str:
    match value:
        case bool():
            return "bool"
        case str() | UUID():
            return "str"
        # numpy counts its durations among the integers.
        case int() | Integral() if type(value).__name__ != "timedelta64":
            return "int" if -(2**63) <= int(value) < 2**63 else "Decimal"
        case float():
            return "float"
        case Decimal() if value.is_finite():
            return "Decimal"
        case bytes() | bytearray():
            return "bytes"
        case dt.datetime() if value == value and not getattr(value, "nanosecond", 0):
            return "naive datetime" if value.utcoffset() is None else "aware datetime"
        case dt.date() if not isinstance(value, dt.datetime):
            return "date"
        case list() | tuple() | dict():
            return "nested value"
    problem = (
        f"no column holds {value!r}; give None, text, a number, bytes, or a time in microseconds"
    )
    raise refusal(problem, number, name)


def decimals(name: str, values: list[Any]) -> tuple[str, list[Any]]:
    texts = [None if value is None else text(value) for value in values]
    scale = max(len(own.partition(".")[2]) for own in texts if own)
    for number, own in enumerate(texts, 1):
        if own and len(own.partition(".")[0].lstrip("-0")) + scale > MOST_DIGITS:
            raise refusal(
                f"{own} needs more than {MOST_DIGITS} digits; give it as text", number, name
            )
    return f"Decimal128({MOST_DIGITS}, {scale})", texts


def refusal(problem: str, row: int, column: str | None = None) -> RefusedError:
    place = f"row {row}" if column is None else f"row {row}, column `{column}`"
    error = RefusedError(f"the input, {place}: {problem}")
    error.reason, error.row, error.column = "misfit", row, column
    return error
