"""Where the stack and its learners go wrong."""

import numpy as np
import pandas as pd

from stackviz.analysis.diversity import large_error
from stackviz.analysis.predictions import Rows
from stackviz.analysis.result import Result
from stackviz.arrays import Floats
from stackviz.learners.stack import STACK
from stackviz.plot import axes, marks, style
from stackviz.plot.style import Figure

MAX_STRIPES = 300
MAX_CLASSES_LABELLED = 10  # in a small matrix
MAX_CLASSES_WRITTEN = 5
RIGHT_AND_WRONG = [
    [0, style.faded(style.WARM, 0.7)],
    [0.5, style.faded(style.WARM, 0.03)],
    [0.5, style.faded(style.ACCENT, 0.03)],
    [1, style.faded(style.ACCENT, 0.55)],
]


def confusion(result: Result, name: str = STACK, rows: Rows = "cv", shares: bool = False) -> Figure:
    """One confusion matrix: counts or, with `shares`, shares of each true class. For classification.

    >>> import stackviz as sv
    >>> result = sv.Study(sv.load("iris"), folds=3).run(sv.Stack(["lda", "knn"]))
    >>> sv.plot.confusion(result, "knn", shares=True).table.sum(axis=1).round(6).tolist()
    [1.0, 1.0, 1.0]
    """
    table = result.confusion(name, rows, shares).rename_axis(index="True class", columns="Predicted class")
    show = _share if shares else _count
    traces, layout = marks.matrix(
        table,
        _shade(result, name, rows),
        RIGHT_AND_WRONG,
        (-1, 1),
        show,
        lambda true, given, value: f"True: {true}<br>Predicted: {given}<br>{show(value)}",
    )
    subtitle = f"{result.titles[name]}, on {style.which_rows(result, rows)}"
    return style.figure(
        traces,
        "Confusion matrix",
        f"{subtitle}, as shares of each true class" if shares else subtitle,
        "The diagonal is right, and orange cells are mistakes. Stronger colour is a larger share of the true class.",
        marks.matrix_height(len(table)),
        table,
        **layout,
    )


def confusions(result: Result, rows: Rows = "cv", shares: bool = False) -> Figure:
    """The stack's and every learner's confusion matrix, side by side. For classification.

    >>> import stackviz as sv
    >>> result = sv.Study(sv.load("iris"), folds=3).run(sv.Stack(["lda", "knn"]))
    >>> sv.plot.confusions(result).table.shape
    (9, 3)
    """
    names = [STACK, *result.learners]
    tables = {result.titles[name]: result.confusion(name, rows, shares) for name in names}
    classes = list(result.classes)
    is_labelled = len(classes) <= MAX_CLASSES_LABELLED
    x = axes.label_axis(classes, "Predicted", 10, showticklabels=is_labelled, tickfont={"size": 11})
    y = axes.top_down(classes, "True", 14, n_lines=1) | {"showticklabels": is_labelled}
    panels = marks.Panels(list(tables), x, y)
    gaps = {"xgap": int(is_labelled), "ygap": int(is_labelled)}
    traces = []
    for place, (name, table) in enumerate(zip(names, tables.values(), strict=True)):
        traces.append(marks.cells(_shade(result, name, rows), RIGHT_AND_WRONG, (-1, 1), **gaps, **panels.axes(place)))
        if len(classes) <= MAX_CLASSES_WRITTEN:
            down, across = np.indices(table.shape).reshape(2, -1).tolist()
            written = [_share(value) if shares else _count(value) for value in table.to_numpy().ravel()]
            numbers = {"x": across, "y": down, "text": written, "mode": "text", "textfont": {"size": 11}}
            traces.append(numbers | {"hoverinfo": "skip"} | panels.axes(place))
    return style.figure(
        traces,
        "Confusion matrices",
        style.which_rows(result, rows),
        "Learners whose orange cells lie in different places can cover for each other.",
        table=pd.concat(tables, names=["model"]),
        **panels.layout,
    )


def mistake_map(result: Result) -> Figure:
    """Who is wrong on which rows, hardest rows first. For regression, who makes a large error.

    >>> import stackviz as sv
    >>> result = sv.Study(sv.load("diabetes"), folds=3).run(sv.Stack(["linear", "knn"]))
    >>> sv.plot.mistake_map(result).layout.title.text
    'Map of large errors'
    """
    table = result.mistake_map().rename(columns=result.titles)
    wrong = table.to_numpy(dtype=float) if len(table) else np.zeros((1, table.shape[1]))
    stripes = np.array_split(wrong, min(len(wrong), MAX_STRIPES))
    step = len(wrong) / len(stripes)
    heat = marks.cells(
        np.array([stripe.mean(axis=0) for stripe in stripes]).T.round(2),
        [[0, style.faded(style.MUTED, 0.08)], [1, style.WARM]],
        (0, 1),
        x0=step / 2,
        dx=step,
        xgap=0,
        ygap=3,
    )
    if result.is_regression:
        title = "Map of large errors"
        which = "with a large error from any model"
        orange = f"Orange is an error above {result.metric_named('rmse').number(large_error(result))}."
    else:
        title = "Map of mistakes"
        which = "that any model gets wrong"
        orange = "Orange is wrong."
    return style.figure(
        [heat],
        title,
        f"The {len(table):,} of {style.which_rows(result)} {which}",
        f"{orange} Where only some learners fail, the stack has a better answer to choose.",
        axes.rows_height(len(result.names)),
        table,
        xaxis=axes.number_axis("Rows, hardest first", showgrid=False),
        yaxis=axes.top_down(list(table.columns)),
    )


def _shade(result: Result, name: str, rows: Rows) -> Floats:
    """Each cell's share of its true class, negative for mistakes. The root keeps rare mistakes visible."""
    shares = result.confusion(name, rows, shares=True).fillna(0).to_numpy()
    return np.asarray(np.where(np.eye(len(shares), dtype=bool), shares, -np.sqrt(shares)))


def _share(value: float) -> str:
    return "" if np.isnan(value) else f"{value:.0%}"


def _count(value: float) -> str:
    return f"{value:,.0f}"
