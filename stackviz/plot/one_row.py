"""One row's way through the stack."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from stackviz.analysis.result import Result
from stackviz.analysis.trace import Trace as Traced
from stackviz.plot import axes, marks, style
from stackviz.plot.mistakes import RIGHT_AND_WRONG
from stackviz.plot.style import Figure, Layout, Trace

MAX_CLASSES = 4  # that are drawn: the true class, and the likeliest others


def trace(result: Result, row: Hashable) -> Figure:
    """What each learner and the stack predicted for the row with this index label, while it was held out.

    >>> import stackviz as sv
    >>> result = sv.Study(sv.load("iris"), folds=3).run(sv.Stack(["lda", "knn"]))
    >>> sv.plot.trace(result, 0).reading
    "Its true class is setosa, in violet. The stack's likeliest class is setosa."
    """
    traced = result.trace(row)
    table = traced.predictions.rename(index=result.titles)
    if result.is_regression:
        number = result.metric_named("rmse").number
        traces, layout = _numbers(result, table.iloc[:, 0], traced.true)
        subtitle = "Predictions while it was held out"
        reading = f"The dotted line is its actual value, {number(traced.true)}. "
        reading += f"The stack predicts {number(traced.decision)}."
    else:
        shown = table.iloc[:, _likeliest(traced)].rename_axis(columns="Class")
        traces, layout = marks.matrix(
            shown,
            np.where(shown.columns == traced.true, shown, -shown),
            RIGHT_AND_WRONG,
            (-1, 1),
            "{:.0%}".format,
            lambda title, label, value: f"{title} gives {label}: {value:.1%}",
        )
        subtitle = f"Probabilities while it was held out{_of_some_classes(traced)}"
        reading = f"Its true class is {traced.true}, in violet. The stack's likeliest class is {traced.decision}."
    if traced.weights is not None:
        traces.append(marks.ANCHOR_FOR_NOTES)
        layout |= marks.margin_notes([*(f"weight {weight:z.2f}" for weight in traced.weights), ""])
    height = axes.rows_height(len(table))
    return style.figure(traces, f"Row {row} through the stack", subtitle, reading, height, table, **layout)


def _numbers(result: Result, predictions: pd.Series, actual: float) -> tuple[list[Trace], Layout]:
    number = result.metric_named("rmse").number
    hints = [f"{style.text(title)}<br>{number(value)}" for title, value in predictions.items()]
    colours = list(style.colours(result.names).values())
    dots = marks.dots(predictions, range(len(predictions)), hints, color=colours, size=13)
    low = min(predictions.min(), actual)
    high = max(predictions.max(), actual)
    room = (high - low) / 10 or 1
    layout = {
        "xaxis": axes.number_axis(result.data.target, range=[low - room, high + room], nticks=5),
        "yaxis": axes.top_down(list(predictions.index)),
        "shapes": [axes.upright(actual), marks.row_band(len(predictions) - 1)],
    }
    return [dots], layout


def _likeliest(traced: Traced) -> list[int]:
    """The places of the classes to draw: the true one, the stack's, and those that any learner finds likeliest."""
    classes = traced.predictions.columns
    rank = traced.predictions.max().to_numpy() + (classes == traced.true) + (classes == traced.decision)
    return sorted(np.argsort(-rank, kind="stable")[:MAX_CLASSES].tolist())


def _of_some_classes(traced: Traced) -> str:
    n_classes = traced.predictions.shape[1]
    return f", for {MAX_CLASSES} of the {n_classes} classes" if n_classes > MAX_CLASSES else ""
