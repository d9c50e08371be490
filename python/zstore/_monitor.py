"""Where the progress and the warnings of a call go."""

import inspect
import os
import sys
import time
import warnings
from collections.abc import Callable
from typing import TypeAlias

from zstore._errors import StoreWarning

Progress: TypeAlias = bool | Callable[[str, int, int | None], object] | None

# Work that ends sooner shows no bar.
DELAY_SECONDS = 0.5
BAR_WIDTH = 30


class Monitor:
    """The native module calls it, always on the caller's own thread."""

    def __init__(self, progress: Progress) -> None:
        self.progress = progress
        self.started: float | None = None
        self.line = ""

    def advance(self, phase: str, done: int, total: int | None) -> None:
        if callable(self.progress):
            self.progress(phase, done, total)
            return
        if self.started is None:
            self.started = time.monotonic()
        is_wanted = is_watched() if self.progress is None else self.progress
        if is_wanted and time.monotonic() - self.started >= DELAY_SECONDS:
            self.draw(f"{phase:15} {bar(done / total) if total else f'{done:,}'}")

    def finish(self) -> None:
        self.started = None
        self.draw("")

    def draw(self, line: str) -> None:
        if line != self.line:
            print(line.ljust(len(self.line)), end="\r", file=sys.stderr, flush=True)
            self.line = line

    def warn(self, message: str) -> None:
        """Warns at the first line outside this package."""
        frame, level, package = inspect.currentframe(), 1, os.path.dirname(__file__)
        while frame and frame.f_code.co_filename.startswith(package + os.sep):
            frame, level = frame.f_back, level + 1
        warnings.warn(message, StoreWarning, stacklevel=level)


def bar(share: float) -> str:
    share = min(share, 1)
    return f"[{'=' * int(share * BAR_WIDTH):{BAR_WIDTH}}] {share:4.0%}"


def is_watched() -> bool:
    return "ipykernel" in sys.modules or sys.stderr is not None and sys.stderr.isatty()
