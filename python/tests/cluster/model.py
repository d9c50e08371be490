"""The rule of history tables, as plainly as it can be written."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import zstore

COLUMNS = "id long, region string, tier int"
# The region and the tier. None is a delete.
Row = tuple[str, int | None] | None


def may(day: int) -> date:
    return date(2024, 5, day)


def listed(rows: dict[int, Row]) -> list[tuple[Any, ...]]:
    return [(key, *row) for key, row in rows.items() if row]


@dataclass
class Day:
    facts: dict[int, Row] = field(default_factory=dict)
    is_snapshot: bool = False
    # The regions of which it has a snapshot.
    scopes: set[str] = field(default_factory=set)

    def after(self, key: int, held: Row) -> Row:
        is_covered = self.is_snapshot or held is not None and held[0] in self.scopes
        return self.facts.get(key, None if is_covered else held)


def versions(days: dict[date, Day]) -> Iterator[tuple[Any, ...]]:
    for key in sorted({key for day in days.values() for key in day.facts}):
        held: Row = None
        start = None
        for time in sorted(days):
            if (row := days[time].after(key, held)) != held:
                if held:
                    yield key, *held, start, time
                held, start = row, time
        if held:
            yield key, *held, start, None


def rows_of(scan: zstore.Scan) -> list[tuple[Any, ...]]:
    return [tuple(row.values()) for row in scan]


def check(store: zstore.Store, days: dict[date, Day]) -> None:
    assert rows_of(store.query("t")) == list(versions(days))
    store.verify()
