"""All that commands print: tables, notes, JSON and progress. Nothing is read as markup, and no cell is cut short."""

import json
import math
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rich import box
from rich.console import Console, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from stackviz.engine.progress import Progress

UNLIMITED_WIDTH = 10_000  # characters, for a pipe or a file

# Control codes, and the marks that reverse the direction of what follows.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(value: object) -> str:
    """The value on one line, with whatever a terminal would act on spelled out.

    >>> print(printable("red\\x1b[31m"))
    red\\x1b[31m
    """
    return _UNSAFE.sub(lambda found: repr(found[0])[1:-1], str(value))


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # rich would exit on the spot, before a model is saved


class Printer:
    """Prints to standard output or, with `errors`, to standard error."""

    def __init__(self, errors: bool = False) -> None:
        stream = sys.stderr if errors else sys.stdout
        self.console = _Console(file=stream, width=None if stream.isatty() else UNLIMITED_WIDTH)

    def line(self, text: str = "", lead: str = "", style: str = "") -> None:
        """A paragraph, with its `lead` in bold."""
        self.console.print(Text.assemble((printable(lead), "bold"), (printable(text), style)))

    def table(self, headers: Sequence[str], rows: Sequence[Sequence[Any]], bold: str | None = None) -> None:
        """Columns of figures go to the right. `bold` picks a row by its first cell."""
        cells = [[printable(_shown(cell)) for cell in row] for row in rows]
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for place, header in enumerate(headers):
            holds_figures = place > 0 and not any(character.isalpha() for row in cells for character in row[place])
            table.add_column(Text(printable(header)), justify="right" if holds_figures else "left", overflow="fold")
        for row in cells:
            table.add_row(*map(Text, row), style="bold" if row[0] == bold else None)
        self.line()
        self.console.print(table)

    def notes(self, notes: Sequence[str]) -> None:
        """A list under the heading "Notes". With none, nothing is printed."""
        if notes:
            self.line()
            self.line(lead="Notes")
        for note in notes:
            self.line(f"- {note}")


def print_json(content: dict[str, Any]) -> None:
    """Print strict JSON to standard output."""
    print(json.dumps(_finite(content), indent=2, allow_nan=False))


@contextmanager
def progress_bar(activity: str) -> Iterator[Progress]:
    """A `Progress` to hand to the work. If standard error is a terminal, it shows there until the work ends."""
    progress = Progress()
    if not sys.stderr.isatty():
        yield progress
        return
    with Live(
        console=Console(stderr=True),
        get_renderable=lambda: _bar(activity, progress),
        transient=True,
        redirect_stdout=False,
    ):
        yield progress


def _bar(activity: str, progress: Progress) -> RenderableType:
    counts = list(progress.fits.values())
    n_finished = sum(finished for finished, _ in counts)
    n_fits = sum(total for _, total in counts)
    fits = f"{n_finished} of {n_fits} fits" if counts else ""
    line = Table.grid(padding=(0, 1))
    line.add_row(Text(activity), ProgressBar(1, progress.fraction, width=30), Text(f"{progress.fraction:4.0%}  {fits}"))
    return line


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
