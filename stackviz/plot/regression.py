"""Predicted against actual, the residuals and the prediction intervals. For regression."""

import numpy as np
import pandas as pd

from stackviz.analysis.predictions import Rows
from stackviz.analysis.result import Result
from stackviz.learners.stack import STACK
from stackviz.plot import axes, marks, style
from stackviz.plot.style import Figure, Layout, Trace

MAX_DOTS = 2500  # more rows are counted in cells
MIN_CELLS = 20  # along each axis
MAX_CELLS = 64
SKEW = 12  # a positive target whose top lies this many times as far from its median as its bottom gets log axes


def predicted_actual(result: Result, name: str = STACK, rows: Rows = "cv", counted: bool = False) -> Figure:
    """Each row's actual value against its prediction.

    Many rows are counted in cells, with none left out. With `counted` few are too, so the chart shows no single row.

    >>> import stackviz as sv
    >>> result = sv.Study(sv.load("diabetes"), folds=3).run(sv.Stack(["linear", "knn"]))
    >>> list(sv.plot.predicted_actual(result).table)
    ['actual', 'predicted', 'residual']
    """
    table = result.residuals(name, rows)
    counted = counted or len(table) > MAX_DOTS
    is_log = _is_skewed(table.actual) and table.predicted.min() > 0
    ends = [table.predicted.min(), table.predicted.max()]
    ends = np.clip(ends, table.actual.min(), table.actual.max()).tolist()  # a wild prediction stretches one axis only
    axis = _log_axis() if is_log else {}
    colour = style.colours([*result.learners, name])[name]
    diagonal = marks.line("Perfect", ends, ends, style.MUTED, hoverinfo="skip")
    diagonal["line"] |= {"width": 1.5, "dash": "dot"}
    return style.figure(
        [_rows(table.predicted, table.actual, colour, counted, is_log), diagonal],
        "Predicted against actual",
        f"{result.titles[name]}, on {style.which_rows(result, rows)}" + ("; log scales" if is_log else ""),
        f"{_what_a_mark_is(counted)} On the dotted line the prediction is exact; above it, the prediction is too low.",
        380,
        table,
        xaxis=axes.number_axis(f"Predicted {result.data.target}", **axis),
        yaxis=axes.number_axis(f"Actual {result.data.target}", **axis),
    )


def residuals(result: Result, name: str = STACK, rows: Rows = "cv", counted: bool = False) -> Figure:
    """Each row's residual against its prediction, with the median and the middle 90% along the way.

    `counted` is as in `predicted_actual`.

    >>> import stackviz as sv
    >>> result = sv.Study(sv.load("diabetes"), folds=3).run(sv.Stack(["linear", "knn"]))
    >>> sv.plot.residuals(result, "knn").layout.title.text
    'Residuals'
    """
    table = result.residuals(name, rows)
    counted = counted or len(table) > MAX_DOTS
    bands = result.residual_bands(name, rows)
    colour = style.colours([*result.learners, name])[name]
    edge: Trace = {"line": {"color": colour, "width": 1.5, "dash": "dash"}, "hoverinfo": "skip"}
    traces = [
        _rows(table.predicted, table.residual, style.MUTED, counted),
        marks.line("5% are lower", bands.predicted, bands.p05, colour, **edge),
        marks.line("5% are higher", bands.predicted, bands.p95, colour, **edge),
        marks.line("Median", bands.predicted, bands["median"], colour, 3),
    ]
    lines = "The solid line is the median, which should stay near zero. About 90% of rows lie between the dashed lines."
    return style.figure(
        traces if len(bands) > 1 else traces[:1],
        "Residuals",
        f"{result.titles[name]}, on {style.which_rows(result, rows)}",
        style.sentences(_what_a_mark_is(counted), lines if len(bands) > 1 else "Near zero is good."),
        380,
        table,
        xaxis=axes.number_axis(f"Predicted {result.data.target}"),
        yaxis=axes.number_axis("Actual minus predicted", zeroline=True, zerolinecolor=style.MUTED),
    )


def coverage(result: Result) -> Figure:
    """How often the stack's prediction intervals hold the actual value, against how often they should.

    >>> import stackviz as sv
    >>> result = sv.Study(sv.load("diabetes"), folds=3).run(sv.Stack(["linear", "knn"]))
    >>> list(sv.plot.coverage(result).table.index)
    [0.5, 0.8, 0.9, 0.95]
    """
    table = result.coverage()
    number = result.metric_named("rmse").number
    levels = table.index.to_numpy()
    traces = []
    for rows, title, colour in (("cv", "Cross-validated rows", style.ACCENT), ("test", "Test rows", style.COOL)):
        if f"{rows}_coverage" in table:
            covered = table[f"{rows}_coverage"]
            hints = [
                f"{level:.0%} intervals hold {share:.1%}<br>Median width {number(width)}"
                for level, share, width in zip(levels, covered, table[f"{rows}_width"], strict=True)
            ]
            traces.append(marks.dots(levels, covered, hints, color=colour, size=12, opacity=0.85) | {"name": title})
    lowest = min(levels.min(), *table.filter(like="coverage").min(), 1) - 0.06
    return style.figure(
        traces,
        "Do the prediction intervals hold?",
        "No row helped to set the interval that it is checked against",
        "On the dotted line, intervals hold the actual value as often as they promise. Below it they are too narrow.",
        table=table,
        xaxis=axes.number_axis("Promised", tickvals=levels.tolist(), tickformat=".0%", range=[levels.min() - 0.06, 1]),
        yaxis=axes.number_axis("Rows inside their interval", tickformat=".0%", range=[lowest, 1.02]),
        shapes=[marks.guide([0, 1], [0, 1])],
        **axes.with_legend([trace["name"] for trace in traces]),
    )


def _rows(x: pd.Series, y: pd.Series, colour: str, counted: bool, is_log: bool = False) -> Trace:
    """A dot for each row or, if `counted`, cells shaded by the logarithm of their count, so that a lone row shows."""
    if not counted:
        hover = f"{x.name} %{{x:,.6~r}}<br>{y.name} %{{y:,.6~r}}<extra></extra>"
        return marks.cloud(x, y, colour, 6) | {"hoverinfo": None, "hovertemplate": hover}
    n_cells = int(np.clip(np.sqrt(len(x)), MIN_CELLS, MAX_CELLS))
    spaced = np.geomspace if is_log else np.linspace
    edges = [spaced(own.min(), own.max() if own.max() > own.min() else own.min() + 1, n_cells + 1) for own in (x, y)]
    counts = np.histogram2d(x, y, edges)[0].T.astype(np.int32)
    shade = np.log(np.where(counts > 0, counts, np.nan), dtype=np.float32)
    scale = [[0, style.faded(colour, 0.22)], [1, style.faded(colour, 1)]]
    return marks.cells(shade, scale, (0, max(1, np.log(counts.max()))), x=edges[0], y=edges[1], z=shade) | {
        "xgap": 0,
        "ygap": 0,
        "customdata": counts,
        "hoverinfo": None,
        "hoverongaps": False,
        "hovertemplate": "Rows: %{customdata:,}<extra></extra>",
    }


def _what_a_mark_is(counted: bool) -> str:
    return "Stronger colour is more rows." if counted else "Each dot is a row."


def _is_skewed(values: pd.Series) -> bool:
    low, middle, high = values.quantile([0, 0.5, 1])
    return bool(low > 0 and high - middle > SKEW * (middle - low))


def _log_axis() -> Layout:
    return {"type": "log", "minorloglabels": "complete", "nticks": 7}
