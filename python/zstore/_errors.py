"""An exception for each kind of error."""

import json
import re
from collections.abc import Sequence


class Error(Exception):
    """Any failure of zstore. The attributes of its place are None where they are unknown."""

    reason: str | None = None
    """Which case it is, such as `not_found`, `misfit`, `duplicate` or `guard`."""
    remedies: Sequence[str] = ()
    """The keywords and calls that the message names."""
    table: str | None = None
    source: str | None = None
    line: int | None = None
    row: int | None = None
    column: str | None = None
    path: str | None = None


class RefusedError(Error):
    """Bad input, a guard, or something that does not exist. Nothing changed: mend the input."""


class UsageError(Error, ValueError):
    """The call contradicts itself, or has a bad value. Nothing changed: mend the call."""


class BusyError(Error):
    """Another writer holds a lock. Try again."""


class DamagedError(Error):
    """A file of the store fails its checks. The message names it."""


class IoError(Error, OSError):
    """The operating system failed a read or a write."""


class ConflictError(Error):
    """The table changed after the work was prepared: prepare it again."""


class CancelledError(Error):
    """The work was stopped, as by Ctrl-C during another read of the same scan."""


class StoreWarning(UserWarning):
    """Something that zstore accepted, although it looks like a mistake."""


def from_native(text: str) -> Error:
    """The exception for an error that the native module describes in JSON."""
    data = json.loads(text)
    kind: type[Error] = globals().get(f"{data.pop('kind')}Error", Error)
    error = kind(data.pop("message"))
    data["reason"] = data["reason"] and re.sub("(?<=.)(?=[A-Z])", "_", data["reason"]).lower()
    vars(error).update(data)
    return error
