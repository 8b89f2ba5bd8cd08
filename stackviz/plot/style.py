"""The look that all charts share.

Colours are mid-tones or translucent, so one figure suits light and dark. Text has no colour of its own: it takes the
page's. Charts are laid out to fit 520 pixels, half of a wide page.
"""

import html
import textwrap
from collections.abc import Iterable, Sequence
from itertools import cycle, takewhile
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from stackviz.analysis.predictions import Predictions, Rows
from stackviz.learners.stack import RESERVED, STACK

Trace = dict[str, Any]
Layout = dict[str, Any]

ACCENT = "#7C5CE6"  # the stack's own colour
MUTED = "#868A9B"
WARM = "#E0662B"
COOL = "#2F8FD0"
FAINT = "rgba(134,138,155,0.16)"
CLEAR = "rgba(0,0,0,0)"
# Okabe and Ito's colour-blind-safe hues fall on the default learners. Those of one task never share a colour.
LEARNER_COLOURS = {
    "logistic": "#1F7FC4",
    "linear": "#1F7FC4",
    "kernel_ridge": "#E69F00",
    "extra_trees": "#009E73",
    "boosting": "#D55E00",
    "naive_bayes": "#CC79A7",
    "lda": "#56B4E9",
    "lasso": "#56B4E9",
    "svm": "#B84A6E",
    "knn": "#BDB020",
    "tree": "#B07A4A",
    "forest": "#2AB5B0",
    "mlp": "#EE6677",
    "bagging": "#5F8A7A",
    "adaboost": "#8F9440",
    "lightgbm": "#6DBE45",
    "xgboost": "#4F6D9E",
    "catboost": "#F2A07B",
}
PALETTE = tuple(dict.fromkeys(LEARNER_COLOURS.values()))

LONGEST_LABEL = 22  # characters
TITLE_LENGTH = 54
SUBTITLE_LINE = 76
LINE_HEIGHT = 16  # pixels
TITLE_BASELINE = 22  # pixels from the top

_AXIS = {
    "gridcolor": FAINT,
    "zeroline": False,
    "automargin": True,
    "ticks": "",
    "title": {"standoff": 8, "font": {"size": 13}},
}
_FONT = {"family": '"Source Sans", sans-serif', "size": 13}  # the dashboard's own, where there is a dashboard
_TEMPLATE = {"layout": {"font": _FONT, "xaxis": _AXIS, "yaxis": _AXIS}}


class Figure(go.Figure):  # type: ignore[misc]
    """A Plotly figure that knows what it shows.

    Attributes:
        table: The numbers behind the chart. They stay in Python: the figure's JSON does not hold them.
    """

    table = pd.DataFrame()

    @property
    def reading(self) -> str:
        """A line of plain text on how to read the chart."""
        return str(self.layout.meta["reading"])

    def __reduce__(self) -> tuple[Any, ...]:
        return (*super().__reduce__(), {"table": self.table})


def figure(
    traces: Sequence[Trace],
    title: str,
    rows: str,
    reading: str,
    height: int = 340,
    table: pd.DataFrame | None = None,
    **layout: Any,
) -> Figure:
    """A chart in the shared look. All three texts are plain: they are escaped here.

    Args:
        traces: Plotly's traces, as dictionaries.
        title: What it shows.
        rows: Which rows it shows, as its subtitle.
        reading: How to read it, for the page to print below.
        height: In pixels.
        table: The numbers behind it, to download.
        layout: More of Plotly's layout.
    """
    subtitle = wrapped(rows, SUBTITLE_LINE)
    second_line = LINE_HEIGHT if "<br>" in subtitle else 0
    height += second_line
    shared = {
        "template": _TEMPLATE,
        "title": {
            "text": short(title, TITLE_LENGTH),
            "subtitle": {"text": subtitle, "font": {"size": 12.5}},
            "font": {"size": 16, "weight": 600},
            "x": 0,
            "xanchor": "left",
            "y": 1 - TITLE_BASELINE / height,
            "yanchor": "bottom",
            "pad": {"l": 2},
        },
        "meta": {"reading": reading},
        "height": height,
        "margin": {"l": 8, "r": 12, "t": 58 + second_line, "b": 8},
        "paper_bgcolor": CLEAR,
        "plot_bgcolor": CLEAR,
        "showlegend": False,
        "hovermode": "closest",
        "dragmode": False,
        "modebar": {"bgcolor": CLEAR, "color": MUTED, "activecolor": ACCENT},
    }
    drawn = Figure(list(traces), shared | layout)
    if table is not None:
        drawn.table = table
    return drawn


# Text


def text(value: object) -> str:
    """Any value as text that stays text: Plotly reads labels as HTML, links included."""
    return html.escape(str(value), quote=False)


def sentences(*pieces: str) -> str:
    """Those of the pieces that say anything, as one paragraph."""
    return " ".join(piece for piece in pieces if piece)


def capitalised(words: str) -> str:
    """The words with a capital first, and the rest as they are."""
    return words[:1].upper() + words[1:]


def short(value: object, most: int = LONGEST_LABEL) -> str:
    """One label, cut to length and escaped."""
    return shortened([value], most)[0]


def shortened(values: Iterable[object], most: int = LONGEST_LABEL) -> list[str]:
    """Labels cut to length and escaped. They are still told apart."""
    return [text(label) for label in _cut(values, most)]


def wrapped(value: object, width: int, n_lines: int = 2) -> str:
    """One label, broken into lines and escaped."""
    return all_wrapped([value], width, n_lines)[0]


def all_wrapped(values: Iterable[object], width: int, n_lines: int = 2) -> list[str]:
    """Labels broken into lines and escaped. Only those too long for all their lines are cut."""
    labels = []
    for label in _cut(values, width * n_lines):
        line = width
        while len(lines := textwrap.wrap(label, line, break_long_words=len(label) > width + 4)) > n_lines:
            line += 1
        labels.append("<br>".join(map(text, lines)))
    return labels


def _cut(values: Iterable[object], most: int) -> list[str]:
    """The words that all labels share go first, then each one's middle."""
    labels = [" ".join(str(value).split()) for value in values]
    if len(labels) > 1 and max(map(len, labels)) > most:
        words = [label.split() for label in labels]
        head = _n_shared(words)
        tail = _n_shared([own[head:][::-1] for own in words])
        before = "…" if head else ""
        after = "…" if tail else ""
        labels = [before + " ".join(own[head : len(own) - tail]) + after for own in words]
    end = most // 3
    cut = [label if len(label) <= most else f"{label[: most - end - 1]}…{label[-end:]}" for label in labels]
    if len(set(cut)) < len(set(labels)):
        return [f"{label} ({number})" for number, label in enumerate(cut, 1)]
    return cut


def _n_shared(words: list[list[str]]) -> int:
    """How many leading words all have in common, short of all of anyone's."""
    columns = zip(*(own[:-1] for own in words), strict=False)
    return len(list(takewhile(lambda column: len(set(column)) == 1, columns)))


def which_rows(result: Predictions, rows: Rows = "cv") -> str:
    """Such as "750 cross-validated rows"."""
    return f"{len(result.scorer(rows).y):,} {result.rows_title(rows)} rows"


def cv_rows(results: Iterable[Predictions]) -> str:
    """What the cross-validated rows of some results are called, as a subtitle. Imported ones are not nested."""
    return capitalised(f"{max((result.rows_title('cv') for result in results), key=len)} rows")


def titles(result: Predictions, names: Iterable[str]) -> list[str]:
    """What these learners, or the stack, are called on screen."""
    return [result.titles[name] for name in names]


def titled(result: Predictions, table: pd.DataFrame) -> pd.DataFrame:
    """A table with titles in place of the learners' names on both of its axes."""
    return table.rename(index=result.titles, columns=result.titles)


# Colours


def colours(names: Iterable[str]) -> dict[str, str]:
    """A colour for each name. A catalogue learner always has the same; the others take those that are left."""
    names = list(names)
    fixed = dict.fromkeys(RESERVED, MUTED) | {STACK: ACCENT} | LEARNER_COLOURS
    taken = {fixed[name] for name in names if name in fixed}
    spare = cycle([colour for colour in PALETTE if colour not in taken] or PALETTE)
    return {name: fixed.get(name) or next(spare) for name in names}


def class_colours(n_classes: int) -> list[str]:
    """A colour for each class code."""
    return [PALETTE[code % len(PALETTE)] for code in range(n_classes)]


def faded(colour: str, opacity: float) -> str:
    """A colour such as "#7C5CE6", made translucent."""
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


SEQUENTIAL = [[0, faded(ACCENT, 0.04)], [1, faded(ACCENT, 0.55)]]
DIVERGING = [[0, faded(COOL, 0.65)], [0.5, faded(COOL, 0.02)], [0.5, faded(WARM, 0.02)], [1, faded(WARM, 0.65)]]
