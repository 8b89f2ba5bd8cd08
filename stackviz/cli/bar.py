"""A progress bar on standard error, if that is a terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from stackviz.engine.progress import Progress


@contextmanager
def watched(activity: str) -> Iterator[Progress]:
    """A `Progress` to hand to the work. Its bar is cleared when the work ends."""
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
    fits = f"{sum(done for done, _ in counts)} of {sum(total for _, total in counts)} fits" if counts else ""
    line = Table.grid(padding=(0, 1))
    line.add_row(Text(activity), ProgressBar(1, progress.fraction, width=30), Text(f"{progress.fraction:4.0%}  {fits}"))
    return line
