"""The first rows of a scan, for a prompt or a notebook."""

import html
import unicodedata
from dataclasses import dataclass

MOST_ROWS = 10
MOST_CHARACTERS = 40


@dataclass
class Preview:
    names: list[str]
    rows: list[tuple[object, ...]]

    def cells(self) -> list[list[str]]:
        """The header, the rows, and a row of ellipses if there are more."""
        more = [("…",) * len(self.names)] if len(self.rows) > MOST_ROWS else []
        return [[cell(own) for own in row] for row in (self.names, *self.rows[:MOST_ROWS], *more)]

    def text(self) -> str:
        cells = self.cells()
        widths = [max(map(width, column)) for column in zip(*cells, strict=True)]
        cells.insert(1, ["─" * own for own in widths])
        padded = (
            (own + " " * (most - width(own)) for own, most in zip(row, widths, strict=True))
            for row in cells
        )
        return "\n".join("  ".join(row).rstrip() for row in padded)

    def html(self) -> str:
        def line(tag: str, row: list[str]) -> str:
            return f"<tr>{''.join(f'<{tag}>{html.escape(own)}</{tag}>' for own in row)}</tr>"

        header, *rows = self.cells()
        body = "".join(line("td", row) for row in rows)
        return f"<table><thead>{line('th', header)}</thead><tbody>{body}</tbody></table>"


def cell(value: object) -> str:
    text = "NULL" if value is None else str(value)
    if len(text) > MOST_CHARACTERS:
        text = text[: MOST_CHARACTERS - 1] + "…"
    return "".join(own if own.isprintable() else repr(own)[1:-1] for own in text)


def width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(own) in "WF" else 1 for own in text)
