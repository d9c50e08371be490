"""Keywords as the text that requests read, which is that of the command's flags."""

import datetime as dt
import json
import os
from collections.abc import Iterable, Mapping
from decimal import Decimal
from enum import Enum
from numbers import Number
from uuid import UUID

from zstore._errors import UsageError


def encode(options: Mapping[str, object]) -> str:
    encoded = {}
    for name, value in options.items():
        try:
            encoded[name] = plain(value)
        except UsageError as error:
            raise UsageError(f"`{name}`: {error}") from None
    return json.dumps(encoded)


def plain(value: object) -> object:
    if value is None:
        return None
    if isinstance(value, Mapping):
        return {text(name): plain(item) for name, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return [plain(item) for item in value]
    return text(value)


def text(value: object) -> str:
    match value:
        case Enum():
            return text(value.value)
        case bool():
            return str(value).lower()
        case bytes():
            return value.hex()
        case dt.timedelta():
            return f"{value // dt.timedelta(microseconds=1)}us"
        case Decimal():
            return format(value, "f")
        case os.PathLike():
            return os.fsdecode(value)
        case str() | dt.date() | Number() | UUID():
            return str(value)
    # numpy's scalars. The item of a time in nanoseconds would be a bare number.
    match getattr(getattr(value, "dtype", None), "kind", None):
        case "M":
            return str(value)
        case "b":
            return text(bool(value))
    raise UsageError(f"a {type(value).__name__} is no text, number, time or path")
