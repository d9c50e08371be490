"""An embedded, versioned table store for zipper tables (SCD type 2).

    store = zstore.open("data")
    store.load("customers", frame, key="id", date="2024-05-10", snapshot=True)
    store.table("customers").as_of("2024-05-10").to_polars()

Each command of `zstore` is a method of `Store`, and each flag a keyword.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from zstore._errors import (
    BusyError,
    CancelledError,
    ConflictError,
    DamagedError,
    Error,
    IoError,
    RefusedError,
    StoreWarning,
    UsageError,
)
from zstore._native import __version__
from zstore._scan import Scan
from zstore._store import Store, Table, Transaction, open
from zstore._summary import Summary

__all__ = [
    "BusyError",
    "CancelledError",
    "ConflictError",
    "DamagedError",
    "Error",
    "IoError",
    "RefusedError",
    "Scan",
    "Store",
    "StoreWarning",
    "Summary",
    "Table",
    "Transaction",
    "UsageError",
    "__version__",
    "open",
]


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """`zstore.spark` imports PySpark, so it is loaded on first use."""
        if name != "spark":
            raise AttributeError(f"module 'zstore' has no attribute {name!r}")
        return import_module("zstore.spark")


# Tracebacks and `help` then show the names that users import.
for _name in set(__all__) - {"__version__"}:
    globals()[_name].__module__ = __name__
