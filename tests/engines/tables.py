"""The tables that are tested, and random days of rows for them."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from random import Random

Row = tuple[object, ...]
# Rows whose cells are each a `repr`, so that NaN equals itself and -0.0 differs from 0.0.
Contents = Counter[tuple[str, ...]]

DECIMAL = "decimal(38,2)"
LONG = "x" * 1100

# Values that a collation, a sort prefix, a placeholder, a separator or a float would confuse.
VALUES: dict[str, Sequence[object]] = {
    "bool": [True, False],
    "int": [0, -1, 2**63 - 1, 2**63 - 2],
    "float": [0.0, -0.0, 0.3, 0.1 + 0.2, 1e300, math.nan, -math.inf],
    DECIMAL: [Decimal("0.00"), Decimal("9" * 36 + ".99"), Decimal("9" * 36 + ".98")],
    "string": ["", " ", "a", "A", "a ", "á", "NULL", "a,", "😀", "😁", LONG + "a", LONG + "b"],
    "binary": [b"", b"\x00", b"a", b"a ", b"a\x00", b"\xff"],
    "date": [date(1, 1, 1), date(2024, 2, 29), date(9999, 12, 31)],
    "timestamp": [datetime(2024, 3, 10, 2, 30), datetime(2024, 3, 10, 2, 30, 0, 1)],
}

PARSERS: dict[str, Callable[[str], object]] = {
    "bool": lambda text: {"true": True, "1": True, "false": False, "0": False}[text.lower()],
    "int": int,
    "float": float,
    "decimal": Decimal,
    "string": str,
    "binary": bytes.fromhex,
    "date": date.fromisoformat,
    "timestamp": datetime.fromisoformat,
}


@dataclass(frozen=True)
class Table:
    name: str
    # Names and types. The key comes first, and the untracked columns last.
    columns: dict[str, str]
    key_parts: int = 1
    untracked: int = 0
    time_type: str = "date"
    start: str = "valid_from"
    end: str = "valid_to"
    open_end: str = ""
    end_is_text: bool = False
    inclusive_end: bool = False
    max_deletes: str = ""
    zone: str = ""

    def with_intervals(self) -> dict[str, str]:
        end_type = "string" if self.end_is_text else self.time_type
        return {**self.columns, self.start: self.time_type, self.end: end_type}

    def options(self) -> list[str]:
        names = list(self.columns)
        flags = {
            "key": ",".join(names[: self.key_parts]),
            "untracked": ",".join(names[len(names) - self.untracked :]),
            "schema": ",".join(f"{name}:{kind}" for name, kind in self.columns.items()),
            "time-type": self.time_type,
            "time-zone": self.zone,
            "start-column": self.start,
            "end-column": self.end,
            "open-end": self.open_end,
            "inclusive-end": "true" if self.inclusive_end else "",
        }
        return [f"--{flag}={value}" for flag, value in flags.items() if value]

    def parse(self, rows: Iterable[Sequence[str | None]]) -> list[Row]:
        """Versions from their cells as text, with bytes in hex."""
        kinds = self.with_intervals().values()
        return [
            tuple(
                None if cell is None else PARSERS[kind.split("(")[0]](cell)
                for cell, kind in zip(row, kinds, strict=True)
            )
            for row in rows
        ]


def contents(rows: Iterable[Row]) -> Contents:
    return Counter(tuple(map(repr, row)) for row in rows)


EVERY_TYPE = Table(
    "every_type",
    {"code": "string", "part": "int", **{f"v{n}": kind for n, kind in enumerate(VALUES)}}
    | {"seen": "int"},
    key_parts=2,
    untracked=1,
)
# Its columns are named as keywords are, and as the jobs' own columns and variables.
CLASHING = Table(
    "order",
    {"n": "float", "id": "binary", "load_time": "bool", "starts": "string", "c1": "string"}
    | {"closing": "float", "select": "string"},
    key_parts=3,
    untracked=1,
    time_type="timestamp",
    start="ends",
    end="problem",
    open_end="2999-12-31",
    inclusive_end=True,
)
AWKWARD = Table(
    "awkward",
    {"it's; -- $date": "string", 'a`b"c\\': "int", "/* 名字 //": "string", "{end}.x": "bool"},
    key_parts=2,
    start="from $ {date}",
    end="to */ #'",
    open_end='it\'s \\ "${date}"; -- 至今😀 /*\n//',
    end_is_text=True,
    inclusive_end=True,
)
ONLY_KEY = Table(
    "only_key",
    {"名": "string", "at": "timestamp", "a.b (c)": "date"},
    key_parts=3,
    time_type="timestamp",
    open_end="9999-99-99",
    end_is_text=True,
)


class Days:
    """Each key has a few rows that differ in one cell, so it often goes back to an earlier one."""

    def __init__(self, table: Table, random: Random, has_nan: bool) -> None:
        self.random = random
        pools = [
            [None, *(v for v in VALUES[kind] if has_nan or not is_non_finite(v))]
            for kind in table.columns.values()
        ]
        self.variants: dict[Row, list[Row]] = {}
        for _ in range(150):
            row = tuple(random.choice(pool) for pool in pools)
            variants = [row]
            for _ in range(2 if len(row) > table.key_parts else 0):
                at = random.randrange(table.key_parts, len(row))
                variants.append((*row[:at], random.choice(pools[at]), *row[at + 1 :]))
            if any(part is not None for part in row[: table.key_parts]):
                self.variants[row[: table.key_parts]] = variants

    def rows(self, is_snapshot: bool) -> list[Row]:
        """A day, in which some rows stand twice."""
        share = 0.8 if is_snapshot else 0.5
        chosen = [rows for rows in self.variants.values() if self.random.random() < share]
        rows = [self.random.choice(variants) for variants in chosen]
        return rows + rows[:3]


def is_non_finite(value: object) -> bool:
    return isinstance(value, float) and not math.isfinite(value)
