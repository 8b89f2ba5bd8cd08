"""The look that all charts share. Colours are mid-tones or translucent, so one figure suits light and dark."""

import html
from collections.abc import Iterable, Sequence
from itertools import cycle, takewhile
from typing import Any

import numpy as np
import plotly.graph_objects as go

from stackviz.analysis.metrics import Metric
from stackviz.analysis.predictions import Predictions, Rows
from stackviz.learners.catalogue import CATALOGUE
from stackviz.learners.stack import RESERVED, STACK

Trace = dict[str, Any]

ACCENT, MUTED, WARM, COOL = "#7C5CE6", "#868A9B", "#E0662B", "#2F8FD0"
FAINT = "rgba(134,138,155,0.16)"
# Okabe and Ito's colour-blind-safe hues fall on the default learners. Violet is kept for the stack.
PALETTE = (
    *("#1F7FC4", "#E69F00", "#009E73", "#CC79A7", "#8F9440", "#B07A4A", "#56B4E9", "#D55E00"),
    *("#6F8399", "#EE6677", "#BDB020", "#2AB5B0", "#88B04B", "#B84A6E", "#5F8A7A"),
)
CLASS_PALETTE = tuple(PALETTE[i] for i in (0, 1, 2, 3, 7, 6, 10, 5, 11, 9, 4, 8, 12, 13, 14))
LONGEST_LABEL = 22

_AXIS = {"gridcolor": FAINT, "zeroline": False, "automargin": True, "title": {"standoff": 8}}
_TEMPLATE = {"layout": {"font": {"family": "sans-serif", "size": 13}, "xaxis": _AXIS, "yaxis": _AXIS}}


def figure(traces: Sequence[Trace], title: str, rows: str, reading: str, height: int = 340, **layout: Any) -> go.Figure:
    """`rows` says which rows the chart shows. All three texts are plain: they are escaped here."""
    subtitle = {"text": short(rows, 80), "font": {"size": 12, "color": MUTED}}
    heading = {"text": text(title), "subtitle": subtitle, "font": {"size": 16}, "x": 0, "xanchor": "left"}
    shared = {
        "template": _TEMPLATE,
        "title": heading | {"y": 1, "yanchor": "top", "pad": {"t": 8, "l": 2}},
        "meta": {"reading": reading},
        "height": height,
        "margin": {"l": 8, "r": 12, "t": 64, "b": 8},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "showlegend": False,
        "hovermode": "closest",
        "dragmode": False,
        "modebar": {"bgcolor": "rgba(0,0,0,0)", "color": MUTED, "activecolor": ACCENT},
    }
    return go.Figure(list(traces), shared | layout)


def text(value: object) -> str:
    """Plotly reads labels as HTML, links included."""
    return html.escape(str(value), quote=False)


def short(value: object, most: int = LONGEST_LABEL) -> str:
    return shortened([value], most)[0]


def shortened(values: Iterable[object], most: int = LONGEST_LABEL) -> list[str]:
    """Labels cut to length and still told apart: the words that all share go first, then each one's middle."""
    labels = [" ".join(str(value).split()) for value in values]
    if len(labels) > 1 and max(map(len, labels)) > most:
        words = [label.split() for label in labels]
        head = _shared(words)
        tail = _shared([own[head:][::-1] for own in words])
        labels = ["…" * (head > 0) + " ".join(own[head : len(own) - tail]) + "…" * (tail > 0) for own in words]
    end = most // 3
    cut = [label if len(label) <= most else f"{label[: most - end - 1]}…{label[-end:]}" for label in labels]
    if len(set(cut)) < len(set(labels)):
        cut = [f"{label} ({number})" for number, label in enumerate(cut, 1)]
    return [text(label) for label in cut]


def _shared(words: list[list[str]]) -> int:
    """How many leading words all have in common, short of all of anyone's."""
    return len(list(takewhile(lambda column: len(set(column)) == 1, zip(*(own[:-1] for own in words), strict=False))))


def label_axis(labels: Iterable[object], title: str = "", most: int = LONGEST_LABEL, **more: Any) -> dict[str, Any]:
    """Labels at positions 0, 1, 2. By position, so that none is read as a number or merged when shortened."""
    shown = [f"<b>{STACK}</b>" if label == STACK else label for label in shortened(labels, most)]
    step = -(-len(shown) // 40) or 1
    return {
        "tickvals": list(range(0, len(shown), step)),
        "ticktext": shown[::step],
        "range": [-0.5, len(shown) - 0.5],
        "title": {"text": text(title)},
        "showgrid": False,
        "zeroline": False,
        "fixedrange": True,
    } | more


def top_down(labels: Sequence[object], title: str = "", most: int = LONGEST_LABEL) -> dict[str, Any]:
    return label_axis(labels, title, most, range=[len(labels) - 0.5, -0.5])


def score_axis(metric: Metric) -> dict[str, Any]:
    title = f"{metric.title} (lower is better)" if metric.lower_is_better else metric.title
    tick_format = ".1~%" if metric.is_percent else f",.{metric.decimals()}~f"
    return {"title": {"text": title}, "tickformat": tick_format, "showgrid": True}


def gain_axis(metric: Metric, what: str) -> dict[str, Any]:
    """For differences that were multiplied by `gain_scale`."""
    unit = f"points of {metric.name}" if metric.is_percent else metric.name
    return {"title": {"text": f"{what} ({unit})"}, "showgrid": True, "zeroline": False, "exponentformat": "none"}


def gain_scale(metric: Metric) -> int:
    return 100 if metric.is_percent else 1


def seconds_axis(title: str, seconds: Any) -> dict[str, Any]:
    """Logarithmic, and wide enough that timing noise does not look like a difference."""
    low, high = np.log10([seconds.min() / 2, seconds.max() * 2]).tolist()
    ticks = {"dtick": "D2" if high - low < 3 else 1, "tickformat": "~g", "showgrid": True}
    return {"title": {"text": title}, "type": "log", "range": [low, high]} | ticks


def upright(x: float, axis: str = "x", dash: str = "dot", colour: str = MUTED) -> dict[str, Any]:
    line = {"color": colour, "width": 1.5, "dash": dash}
    return {"type": "line", "xref": axis, "x0": x, "x1": x, "yref": "paper", "y0": 0, "y1": 1, "line": line}


def rows_height(rows: int) -> int:
    return max(260, 125 + 27 * rows)


def which_rows(result: Predictions, rows: Rows = "cv") -> str:
    kind = {"cv": "cross-validated", "test": "test", "train": "training"}[rows]
    return f"{len(result.scorer(rows).y):,} {kind} rows"


def colours(names: Iterable[str]) -> dict[str, str]:
    """A catalogue learner always has the same colour. Copies and users' own take those that are left."""
    names, own = list(names), dict(zip(CATALOGUE, cycle(PALETTE)))
    found = dict.fromkeys(RESERVED, MUTED) | {STACK: ACCENT} | {name: own[name] for name in names if name in own}
    spare = cycle([colour for colour in PALETTE if colour not in found.values()] or PALETTE)
    return {name: found.get(name) or next(spare) for name in names}


def faded(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


SEQUENTIAL = [[0, faded(ACCENT, 0.04)], [1, faded(ACCENT, 0.55)]]
DIVERGING = [[0, faded(COOL, 0.65)], [0.5, faded(COOL, 0.02)], [0.5, faded(WARM, 0.02)], [1, faded(WARM, 0.65)]]
