"""The filters of Polars and pyarrow as conditions, by which a scan skips blocks and rows.

A condition keeps every row that its filter does, and perhaps more, since the library still tests
each row that it gets. So whatever is not understood here is simply left out.
"""

import datetime as dt
import io
import json
import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any, TypeAlias

from zstore._options import text

# `("AND", test, test)`, `("OR", test, test)`, or an operator with a column and its values.
Test: TypeAlias = tuple[Any, ...]

EPOCH = dt.datetime(1970, 1, 1)
OF_POLARS = {"Eq": "=", "NotEq": "<>", "Lt": "<", "LtEq": "<=", "Gt": ">", "GtEq": ">="}
OF_ARROW = {
    "equal": "=",
    "not_equal": "<>",
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
}
# Floats are missing, because libraries differ on NaN.
VALUE_TYPES = {
    "Int64": int,
    "Utf8": str,
    "Date32": dt.date,
    "Timestamp": dt.datetime,
    "Decimal128": Decimal,
}


def sql(test: Test | None, types: Mapping[str, str]) -> str | None:
    """`types` has the Arrow type of each column."""
    match test:
        case ("AND" | "OR" as word, left, right):
            parts = [part for own in (left, right) if (part := sql(own, types))]
            return f"({f' {word} '.join(parts)})" if len(parts) > (word == "OR") else None
        case (operator, column, *values):
            wanted = VALUE_TYPES.get(types.get(column, "").partition("(")[0])
            name = '"' + column.replace('"', '""') + '"'
            # In Arrow, an open end that is spelled as no time is NULL or the last day there is.
            if any(isinstance(value, dt.date) and value.year == dt.MAXYEAR for value in values):
                return None
            if operator == "IS NULL":
                return None if wanted in (dt.date, dt.datetime) else f"{name} IS NULL"
            if values and all(type(value) is wanted for value in values):
                listed = ", ".join(map(literal, values))
                return (
                    f"{name} IN ({listed})" if operator == "IN" else f"{name} {operator} {listed}"
                )
    return None


def literal(value: object) -> str:
    written = text(value)
    return written if isinstance(value, int | Decimal) else "'" + written.replace("'", "''") + "'"


def of_polars(predicate: Any) -> Test | None:
    import polars

    try:
        return polars_test(json.loads(predicate.meta.serialize(format="json")))
    except (polars.exceptions.PolarsError, OverflowError, RecursionError):
        return None


def polars_test(node: object) -> Test | None:
    match node:
        case {"BinaryExpr": {"left": left, "op": "And" | "Or" as word, "right": right}}:
            return word.upper(), polars_test(left), polars_test(right)
        case {"BinaryExpr": {"left": {"Column": name}, "op": op, "right": own}} if op in OF_POLARS:
            return OF_POLARS[op], name, polars_value(own)
        case {"Function": {"input": [{"Column": name}, *rest], "function": {"Boolean": function}}}:
            match function, [polars_value(own) for own in rest]:
                case "IsNull", []:
                    return "IS NULL", name
                case {"IsBetween": _}, [low, high]:
                    return "AND", (">=", name, low), ("<=", name, high)
                case {"IsIn": _}, [list(values)]:
                    return "IN", name, *values
    return None


def polars_value(node: object) -> object:
    match node:
        case {"Literal": {"Scalar": {"Int64": value} | {"String": value}}}:
            return value
        case {"Literal": {"Scalar": {"Date": int(days)}}}:
            return EPOCH.date() + dt.timedelta(days)
        case {"Literal": {"Scalar": {"Datetime": [int(micros), "Microseconds", None]}}}:
            return EPOCH + dt.timedelta(microseconds=micros)
        case {"Literal": {"Scalar": {"List": _}}}:
            import polars

            own = polars.Expr.deserialize(io.StringIO(json.dumps(node)), format="json")
            return polars.select(own).to_series().to_list()[0]
    return None


def of_arrow(expression: Any) -> tuple[Test | None, list[str] | None]:
    """The test, and the columns that the expression names, if they can be told.

    An expression shows its parts only when it is pickled: as an Arrow file whose metadata lists
    them in prefix order, and whose columns are its values.
    """
    import pyarrow

    try:
        file = pyarrow.ipc.open_file(expression.__reduce__()[1][0])
        listed = file.schema.to_string(truncate_metadata=False).split("-- schema metadata --\n")[1]
        values = [column[0].as_py() for column in file.read_all().columns]
    except (pyarrow.ArrowException, LookupError, OverflowError, ValueError):
        return None, None
    names: list[str] = []
    calls: list[list[object]] = [[]]
    for line in listed.split("\n"):
        if not (part := re.fullmatch("(call|end|field_ref|literal|options): '([^']*)'", line)):
            return None, None
        if part[1] == "call":
            calls.append([])
        elif part[1] == "end":
            arguments = calls.pop()
            calls[-1].append(arrow_test(part[2], arguments))
        elif part[1] == "field_ref":
            names.append(part[2])
            calls[-1].append({"column": part[2]})
        else:
            calls[-1].append({"value": values[int(part[2])]})
    return (calls[0][0] if isinstance(calls[0][0], tuple) else None), names


def arrow_test(function: str, arguments: list[object]) -> Test | None:
    tests = [own if isinstance(own, tuple) else None for own in arguments]
    match function, arguments:
        case "and_kleene" | "or_kleene", [_, _]:
            return function.removesuffix("_kleene").upper(), *tests
        case "if_else", [_, _, {"value": None}]:
            return "AND", *tests[:2]
        case "is_null", [{"column": name}, {"value": {"nan_is_null": False}}]:
            return "IS NULL", name
        case "is_in", [{"column": name}, {"value": {"value_set": values}}]:
            return "IN", name, *values
        case _, [{"column": name}, {"value": value}] if function in OF_ARROW:
            return OF_ARROW[function], name, value
    return None
