"""A board to draw boxes and words on."""

from collections import defaultdict
from typing import Literal

import pandas as pd

from stackviz.plot import style
from stackviz.plot.style import Figure, Layout, Trace

WIDTH = 100  # a board's width, in its own units
UNIT_PIXELS = 10  # of one unit, on a laptop's screen
LETTER_WIDTH = 0.48  # of the font's size
SIZE = 15

TRAINS = style.faded(style.COOL, 0.38)
PREDICTED = style.faded(style.WARM, 0.45)
SCORED = style.faded(style.ACCENT, 0.5)
TINT = style.faded(style.ACCENT, 0.13)
EMPTY = style.faded(style.MUTED, 0.09)

Span = tuple[float, float]
Align = Literal["left", "centre", "right"]

_POSITIONS = {"left": "middle right", "centre": "middle center", "right": "middle left"}


def middle(span: Span) -> float:
    """Halfway between two edges."""
    return sum(span) / 2


def spans(start: float, end: float, n_spans: int) -> list[Span]:
    """Equal spans, side by side."""
    step = (end - start) / n_spans
    return [(start + place * step, start + (place + 1) * step) for place in range(n_spans)]


def n_letters(span: Span, size: float = SIZE) -> int:
    """About how many letters fit in a span."""
    return max(3, int((span[1] - span[0]) * UNIT_PIXELS / (LETTER_WIDTH * size)) - 1)


class Board:
    """Boxes and words. Across, it runs from 0 to `WIDTH`; down, it is in pixels from the top."""

    def __init__(self) -> None:
        self._outlines: dict[str, Trace] = defaultdict(lambda: {"x": [], "y": []})
        self._words: list[tuple[float, float, str, float, str]] = []
        self._height = 0.0

    def box(self, across: Span, down: Span, colour: str, words: str = "", size: float = SIZE, gap: float = 1.5) -> None:
        """A box with escaped words in its middle, `gap` pixels inside its edges."""
        inset = min(gap / UNIT_PIXELS, (across[1] - across[0]) / 4)
        left = across[0] + inset
        right = across[1] - inset
        top = down[0] + gap
        bottom = down[1] - gap
        self._outlines[colour]["x"] += [left, right, right, left, left, None]
        self._outlines[colour]["y"] += [top, top, bottom, bottom, top, None]
        self._height = max(self._height, down[1])
        if words:
            self.write(middle(across), middle(down), words, size)

    def write(self, x: float, y: float, words: str, size: float = SIZE, align: Align = "centre") -> None:
        """Escaped words at a point."""
        self._words.append((x, y, words, size, _POSITIONS[align]))
        self._height = max(self._height, y + size)

    def figure(
        self, title: str, rows: str, reading: str, table: pd.DataFrame, legend: list[Trace] | None = None
    ) -> Figure:
        """The board as a chart. The arguments are those of `style.figure`, and the entries of a legend."""
        plain = {"hoverinfo": "skip", "showlegend": False}
        boxes = [
            outline | plain | {"mode": "none", "fill": "toself", "fillcolor": colour}
            for colour, outline in self._outlines.items()
        ]
        x, y, words, sizes, positions = map(list, zip(*self._words, strict=True))
        written = {"x": x, "y": y, "text": words, "textposition": positions, "textfont": {"size": sizes}}
        hidden = {"visible": False, "fixedrange": True}
        layout: Layout = {
            "height": int(self._height) + 76,
            "xaxis": hidden | {"range": [0, WIDTH]},
            "yaxis": hidden | {"range": [self._height + 4, 0]},
        }
        if legend:
            layout["height"] = int(self._height) + 112
            layout["showlegend"] = True
            layout["legend"] = {"orientation": "h", "yref": "container", "y": 0, "x": 0, "font": {"size": SIZE - 1}}
            layout["legend"] |= {"itemclick": False, "itemdoubleclick": False}
        traces = [*boxes, *(legend or []), written | plain | {"mode": "text", "cliponaxis": False}]
        return style.figure(traces, title, rows, reading, table=table, **layout)


def key(name: str, colour: str) -> Trace:
    """A square in the legend. `name` must be escaped already."""
    marker = {"color": colour, "size": 14, "symbol": "square"}
    return {"x": [None], "y": [None], "mode": "markers", "marker": marker, "name": name}
