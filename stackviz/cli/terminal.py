"""Tables, notes and JSON. Nothing printed is read as markup, and no cell is ever cut short."""

import json
import math
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from stackviz.cli.text import printable

UNLIMITED = 10_000  # columns, for a pipe or a file


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # rich would exit on the spot, before a model is saved


class Page:
    """Standard output or standard error."""

    def __init__(self, errors: bool = False) -> None:
        stream = sys.stderr if errors else sys.stdout
        self.console = _Console(file=stream, width=None if stream.isatty() else UNLIMITED)

    def line(self, text: str = "", lead: str = "", style: str = "") -> None:
        """A paragraph, with its `lead` in bold."""
        self.console.print(Text.assemble((printable(lead), "bold"), (printable(text), style)))

    def table(self, headers: Sequence[str], rows: Sequence[Sequence[Any]], bold: str | None = None) -> None:
        """Columns of figures go to the right. `bold` picks a row by its first cell."""
        cells = [[printable(_shown(cell)) for cell in row] for row in rows]
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for place, header in enumerate(headers):
            figures = place > 0 and not any(character.isalpha() for row in cells for character in row[place])
            table.add_column(Text(printable(header)), justify="right" if figures else "left", overflow="fold")
        for row in cells:
            table.add_row(*map(Text, row), style="bold" if row[0] == bold else None)
        self.line()
        self.console.print(table)

    def notes(self, notes: Sequence[str]) -> None:
        if notes:
            self.line()
            self.line(lead="Notes")
        for note in notes:
            self.line(f"- {note}")


def print_json(content: dict[str, Any]) -> None:
    print(json.dumps(_finite(content), indent=2, allow_nan=False))


def _shown(cell: Any) -> str:
    if isinstance(cell, float):
        return f"{cell:.4f}" if math.isfinite(cell) else "-"
    return f"{cell:,}" if type(cell) is int else str(cell)


def _finite(value: Any) -> Any:
    """JSON has no NaN: a missing number is null."""
    match value:
        case dict():
            return {str(key): _finite(one) for key, one in value.items()}
        case float():
            return value if math.isfinite(value) else None
        case Iterable() if not isinstance(value, str):
            return [_finite(one) for one in value]
    return value
