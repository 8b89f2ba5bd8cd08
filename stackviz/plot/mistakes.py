"""Where the stack and its learners go wrong."""

from collections.abc import Callable, Hashable

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from stackviz.analysis.predictions import Rows
from stackviz.analysis.result import Result
from stackviz.arrays import Floats
from stackviz.learners.stack import STACK
from stackviz.plot import marks, style

MAX_STRIPES = 300
MAX_CLASSES_TRACED = 4
_RIGHT_AND_WRONG = [
    [0, style.faded(style.WARM, 0.7)],
    [0.5, style.faded(style.WARM, 0.03)],
    [0.5, style.faded(style.ACCENT, 0.03)],
    [1, style.faded(style.ACCENT, 0.55)],
]


def _shade(result: Result, name: str, rows: Rows) -> Floats:
    """Each cell's share of its true class, negative for mistakes. The root keeps rare mistakes visible."""
    shares = result.confusion(name, rows, shares=True).fillna(0).to_numpy()
    shade: Floats = np.where(np.eye(len(shares), dtype=bool), shares, -np.sqrt(shares))
    return shade


def _show(shares: bool) -> Callable[[float], str]:
    return lambda value: "" if np.isnan(value) else f"{value:.0%}" if shares else f"{value:,.0f}"


def confusion(result: Result, name: str = STACK, rows: Rows = "cv", shares: bool = False) -> go.Figure:
    table = result.confusion(name, rows, shares).rename_axis(index="True class", columns="Predicted class")
    traces, layout = marks.matrix(
        table,
        _shade(result, name, rows),
        _RIGHT_AND_WRONG,
        (-1, 1),
        _show(shares),
        lambda true, given, value: f"True: {true}<br>Predicted: {given}<br>{_show(shares)(value)}",
    )
    return style.figure(
        traces,
        f"Confusion matrix of {'the stack' if name == STACK else name}",
        style.which_rows(result, rows) + ", as shares of each true class" * shares,
        "The diagonal is right, and orange cells are mistakes. Stronger colour is a larger share of the true class.",
        marks.matrix_height(max(len(table), len(result.learners))),
        **layout,
    )


def confusions(result: Result, rows: Rows = "cv", shares: bool = False) -> go.Figure:
    """The stack's and every learner's confusion matrix, side by side."""
    names, classes = [STACK, *result.learners], list(result.classes)
    few = len(classes) <= 10
    x, y = style.label_axis(classes, "Predicted", 10, showticklabels=few), style.top_down(classes, "True", 14)
    panels, traces = marks.Panels(names, x, y | {"showticklabels": few}), []
    for place, name in enumerate(names):
        shade = _shade(result, name, rows)
        traces.append(marks.cells(shade, _RIGHT_AND_WRONG, (-1, 1), xgap=int(few), ygap=int(few), **panels.axes(place)))
        if len(classes) <= 6:
            down, across = np.indices(shade.shape).reshape(2, -1).tolist()
            written = list(map(_show(shares), result.confusion(name, rows, shares).to_numpy().ravel()))
            traces.append({"x": across, "y": down, "text": written, "mode": "text", "hoverinfo": "skip"})
            traces[-1] |= panels.axes(place)
    return style.figure(
        traces,
        "Confusion matrices",
        style.which_rows(result, rows),
        "Learners whose orange cells lie in different places can cover for each other.",
        **panels.layout,
    )


def mistake_map(result: Result) -> go.Figure:
    wrong = result.mistake_map().to_numpy(dtype=float)
    stripes = np.array_split(wrong, min(len(wrong), MAX_STRIPES)) if len(wrong) else [np.zeros((1, wrong.shape[1]))]
    step = max(len(wrong), 1) / len(stripes)
    heat = marks.cells(
        np.array([stripe.mean(axis=0) for stripe in stripes]).T.round(2),
        [[0, style.faded(style.MUTED, 0.08)], [1, style.WARM]],
        (0, 1),
        x0=step / 2,
        dx=step,
        xgap=0,
        ygap=3,
    )
    return style.figure(
        [heat],
        "Map of mistakes",
        f"{len(wrong):,} of {style.which_rows(result)}: those that anyone gets wrong",
        "Orange is wrong. On the left nobody can help; further right, the stack has a right answer to choose.",
        style.rows_height(len(result.names)),
        xaxis={"title": {"text": "Rows, hardest first"}, "showgrid": False},
        yaxis=style.top_down(result.names),
    )


def trace(result: Result, row: Hashable) -> go.Figure:
    """One row's way through the stack."""
    traced = result.trace(row)
    said, weights, true, decision = traced.predictions, traced.weights, traced.true, traced.decision
    likeliest = np.argsort(-(said.max().to_numpy() + (said.columns == true)), kind="stable")[:MAX_CLASSES_TRACED]
    table: pd.DataFrame = said.iloc[:, np.sort(likeliest)].rename_axis(columns="Class")
    traces, layout = marks.matrix(
        table,
        np.where(table.columns == true, table, -table),
        _RIGHT_AND_WRONG,
        (-1, 1),
        _show(shares=True),
        lambda name, label, value: f"{name} gives {label}: {value:.1%}",
    )
    if weights is not None:
        traces.append(marks.ANCHOR_FOR_NOTES)
        layout |= marks.margin_notes([*(f"weight {weight:.2f}" for weight in weights), "<b>decision</b>"])
    return style.figure(
        traces,
        f"Row {row} through the stack",
        "Probabilities while it was held out" + ", for the likeliest classes" * (table.shape != said.shape),
        f"Its true class is {true}, in violet. The stack says {decision}.",
        style.rows_height(len(table) + 1),
        **layout,
    )
