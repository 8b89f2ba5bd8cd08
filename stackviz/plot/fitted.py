"""What each learner makes of one or two columns."""

import numpy as np
import pandas as pd

from stackviz.learners.stack import STACK
from stackviz.plot import axes, marks, style
from stackviz.plot.style import Figure, Layout, Trace
from stackviz.study.inspection import FittedCurves, Regions

_FEW_TICKS = {"nticks": 4, "tickangle": 0}
_LOW_TO_HIGH = [[0, style.COOL], [0.5, "#B9B4A8"], [1, style.WARM]]


def regions(found: Regions) -> Figure:
    """A panel for the stack and each learner, shaded by what it predicts. It draws what `Study.regions` returns.

    >>> import stackviz as sv
    >>> study = sv.Study(sv.load("iris"), folds=3)
    >>> x, y, *_ = study.useful_columns()
    >>> sv.plot.regions(study.regions(x, y, sv.Stack(["lda", "knn"]))).layout.title.text
    'Decision regions'
    """
    *learners, stack = found.decided
    names = [stack, *learners]
    panels = marks.Panels([found.titles[name] for name in names], _axis(found.x, 40) | _FEW_TICKS, _axis(found.y, 24))
    if found.classes:
        colours = style.class_colours(len(found.classes))
        scale = [[edge / len(colours), colour] for code, colour in enumerate(colours) for edge in (code, code + 1)]
        low, high = -0.5, len(colours) - 0.5
        labels = style.shortened(found.classes)
        key = [marks.legend_entry(label, colour) for label, colour in zip(labels, colours, strict=True)]
        layout = panels.layout | axes.with_legend(labels, panels.layout["height"])
        title = "Decision regions"
        reading = "Shading is the class that each would predict. Different boundaries give a stack more to work with."
    else:
        scale = _LOW_TO_HIGH
        low, high = found.points.target.quantile([0.05, 0.95])
        key = [_colour_bar(scale, low, high)]
        layout = panels.layout
        title = "Fitted surfaces"
        reading = "Shading is the prediction, and a dot's colour is the row's actual value: blue is low, orange high."

    shading = {"x": found.x.to_numpy(), "y": found.y.to_numpy(), "opacity": 0.35 if found.classes else 0.6}
    limits = {"colorscale": scale, "cmin": low, "cmax": high, "opacity": 0.9}
    points = marks.cloud(found.points.x, found.points.y, found.points.target.to_numpy(), 3.5, **limits)
    traces = []
    for place, name in enumerate(names):
        grid = found.decided[name].astype(np.int16 if found.classes else np.float32)
        traces.append(marks.cells(grid, scale, (low, high), z=grid, **shading, **panels.axes(place)))
        traces.append(points | panels.axes(place))
    rows = f"Trained on these two columns alone; {len(found.points):,} training rows shown"
    return style.figure([*traces, *key], title, rows, reading, table=_grid_table(found), **layout)


def fitted_curves(found: FittedCurves) -> Figure:
    """Each learner's and the stack's prediction along one column. It draws what `Study.fitted_curves` returns.

    >>> import stackviz as sv
    >>> study = sv.Study(sv.load("diabetes"), folds=3)
    >>> found = study.fitted_curves("bmi", sv.Stack(["linear", "knn"]))
    >>> sv.plot.fitted_curves(found).layout.title.text
    'Fitted curves'
    """
    curves = found.curves
    colours = style.colours(curves.columns)
    lines = [
        marks.line(found.titles[name], curves.index, curves[name], colours[name], 4 if name == STACK else 1.5)
        for name in curves
    ]
    return style.figure(
        [marks.cloud(found.points.x, found.points.target), *lines],
        "Fitted curves",
        f"Trained on this column alone; {len(found.points):,} training rows shown",
        "Each line is a prediction, and each dot is a row. Different shapes give a stack more to work with.",
        table=curves.rename(columns=found.titles),
        xaxis=_axis(curves.index.to_series(), style.TITLE_LENGTH),
        yaxis=axes.number_axis(found.predicted),
        **axes.with_legend([line["name"] for line in lines], 380),
    )


def _axis(grid: pd.Series, title_length: int) -> Layout:
    title = {"text": style.short(grid.name, title_length)}
    return {"title": title, "range": grid.iloc[[0, -1]].tolist(), "showgrid": False, "zeroline": False}


def _colour_bar(scale: list[list[object]], low: float, high: float) -> Trace:
    bar = {"thickness": 10, "outlinewidth": 0, "len": 200, "lenmode": "pixels", "y": 1, "yanchor": "top", "xpad": 0}
    marker = {"color": [low], "colorscale": scale, "cmin": low, "cmax": high, "colorbar": bar}
    return {"x": [None], "y": [None], "mode": "markers", "marker": marker}


def _grid_table(found: Regions) -> pd.DataFrame:
    """A row for each point of the grid, with each model's prediction."""
    labels = np.array(found.classes, dtype=object)
    columns = {
        found.titles[name]: labels[grid.ravel()] if found.classes else grid.ravel()
        for name, grid in found.decided.items()
    }
    return pd.DataFrame(columns, pd.MultiIndex.from_product([found.y, found.x]))
