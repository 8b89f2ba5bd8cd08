"""The cards and ribbons that the diagram of a stack is drawn with. x runs from 0 to 100, and y is in pixels, down."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stackviz.plot import style
from stackviz.plot.style import Trace

RUN_UP = 4.5  # a ribbon runs straight for this long, under its label
_ALONG = np.linspace(0, 1, 17)
_EASED = 3 * _ALONG**2 - 2 * _ALONG**3


class Card(NamedTuple):
    """A rounded box. `y` is its middle, and `hover` is already escaped."""

    left: float
    right: float
    y: float
    height: float
    colour: str
    opacity: float = 0.14
    hover: str = ""

    @property
    def x(self) -> float:
        """Its middle."""
        return (self.left + self.right) / 2


class Label(NamedTuple):
    """Escaped text at a point. `side` is where it lies from that point."""

    x: float
    y: float
    text: str
    size: float = 13
    side: str = "center"


def cards(boxes: Sequence[Card]) -> Trace:
    """All the cards as one trace: bars are the only marks that Plotly rounds."""
    return {
        "type": "bar",
        "name": "cards",
        "orientation": "h",
        "base": [box.left for box in boxes],
        "x": [box.right - box.left for box in boxes],
        "y": [box.y for box in boxes],
        "width": [box.height for box in boxes],
        "marker": {
            "color": [style.faded(box.colour, box.opacity) for box in boxes],
            "line": {"color": [box.colour for box in boxes], "width": 1.5},
            "cornerradius": 7,
        },
        "hovertext": [box.hover for box in boxes],
        "hoverinfo": "text",
    }


def labels(texts: Sequence[Label], name: str, colour: str | None = None) -> Trace:
    """Some labels as one trace, in the page's own text colour unless given another."""
    return {
        "name": name,
        "x": [label.x for label in texts],
        "y": [label.y for label in texts],
        "text": [label.text for label in texts],
        "textposition": [f"middle {label.side}" for label in texts],
        "textfont": {"size": [label.size for label in texts], "color": colour},
        "mode": "text",
        "hoverinfo": "skip",
        "cliponaxis": False,
    }


def threads(pairs: Sequence[tuple[Card, Card]]) -> Trace:
    """A thin curve from the right of one card to the left of another, for each pair."""
    x: list[float | None] = []
    y: list[float | None] = []
    for start, end in pairs:
        x += [*_rounded(start.right + (end.left - start.right) * _ALONG), None]
        y += [*_rounded(start.y + (end.y - start.y) * _EASED), None]
    line = {"color": style.faded(style.MUTED, 0.55), "width": 1.2}
    return {"name": "threads", "x": x, "y": y, "mode": "lines", "line": line, "hoverinfo": "skip"}


def ribbon(start: Card, end_x: float, end_y: float, thickness: float, name: str) -> Trace:
    """A band of one thickness, in a card's colour, from its right to a point."""
    bend = start.right + RUN_UP
    x = np.append(start.right, bend + (end_x - bend) * _ALONG)
    y = np.append(start.y, start.y + (end_y - start.y) * _EASED)
    return {
        "name": name,
        "x": _rounded(np.concatenate([x, x[::-1]])),
        "y": _rounded(np.concatenate([y - thickness / 2, y[::-1] + thickness / 2])),
        "mode": "lines",
        "fill": "toself",
        "fillcolor": style.faded(start.colour, 0.55),
        "line": {"width": 0.5, "color": style.faded(start.colour, 0.55)},
        "hoverinfo": "skip",
    }


def fold_marks(card: Card, shares: Sequence[float]) -> Trace:
    """A small square for each fold at the right end of a card, as solid as that fold is done."""
    step = min(2.0, 10 / len(shares))
    colours = [style.faded(card.colour, round(0.1 + 0.9 * share**2, 2)) for share in shares]
    return {
        "name": "folds",
        "x": _rounded(card.right - 2 - step * np.arange(len(shares))[::-1]),
        "y": [card.y] * len(shares),
        "mode": "markers",
        "marker": {"symbol": "square", "size": 4.5 * step, "color": colours, "line": {"width": 0}},
        "hoverinfo": "skip",
    }


def _rounded(values: np.ndarray) -> list[float]:
    return list(values.round(2).tolist())
