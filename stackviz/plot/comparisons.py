"""Several experiments side by side, and what a lesson found."""

from typing import Literal

import numpy as np
import pandas as pd

from stackviz.analysis.compare import Comparison
from stackviz.analysis.metrics import Metric
from stackviz.plot import axes, marks, style
from stackviz.plot.style import Figure
from stackviz.study.lessons import Finding

LABEL_LINE = 32  # characters
_SHAPES = ("circle", "square", "diamond", "triangle-up", "cross", "x", "star", "triangle-down")
_SYMBOLS = (*_SHAPES, *(f"{shape}-open" for shape in _SHAPES))


def compared_scores(comparison: Comparison) -> Figure:
    """Each experiment's nested score with its interval.

    >>> import stackviz as sv
    >>> study = sv.Study(sv.load("iris"), folds=3)
    >>> both = sv.compare({key: study.run(sv.Stack([key])) for key in ("lda", "knn")})
    >>> list(sv.plot.compared_scores(both).table.index)
    ['lda', 'knn']
    """
    rows = style.cv_rows(comparison.results.values())
    picked = [f"“{name}”" for name, result in comparison.results.items() if result.picked]
    reading = style.sentences(
        "A bar is an interval. Two can overlap even where one is surely better, so go by the paired gains.",
        f"Picked by score, and so optimistic: {', '.join(picked)}." if picked else "",
    )
    return _scores(comparison.table, comparison.metric, _colours(comparison), "Scores side by side", rows, reading)


def compared_gains(comparison: Comparison) -> Figure:
    """Each experiment's paired gain over the reference, with its interval.

    >>> import stackviz as sv
    >>> study = sv.Study(sv.load("iris"), folds=3)
    >>> both = sv.compare({key: study.run(sv.Stack([key])) for key in ("lda", "knn")})
    >>> sv.plot.compared_gains(both).table.loc["lda"].tolist()
    [0.0, 0.0, 0.0]
    """
    metric = comparison.metric
    scale = axes.gain_scale(metric)
    table = comparison.table[["gain", "gain_low", "gain_high"]]
    unpaired = [
        {"text": "Other data or folds: not paired", "xref": "paper", "x": 0.5, "y": int(row), "showarrow": False}
        for row in np.flatnonzero(~comparison.table.paired)
    ]
    return style.figure(
        marks.intervals(
            list(table.index),
            table.to_numpy() * scale,
            _colours(comparison),
            lambda gain: metric.number(gain / scale, signed=True),
        ),
        "Gain over the reference",
        "Paired: the same rows in the same folds",
        "A bar is an interval. One wholly right of zero is a proven gain over the reference, which is grey.",
        axes.rows_height(len(table)),
        table,
        xaxis=axes.gain_axis(metric, "Gain"),
        yaxis=axes.top_down(list(table.index), most=LABEL_LINE),
        shapes=[axes.upright(0, dash="solid")],
        annotations=unpaired,
    )


def compared_costs(comparison: Comparison, time: Literal["fit", "predict"] = "fit") -> Figure:
    """Each experiment's score against its time to train ("fit") or to "predict".

    >>> import stackviz as sv
    >>> study = sv.Study(sv.load("iris"), folds=3)
    >>> both = sv.compare({key: study.run(sv.Stack([key])) for key in ("lda", "knn")})
    >>> list(sv.plot.compared_costs(both, "predict").table)
    ['score', 'predict_seconds']
    """
    metric = comparison.metric
    table = comparison.table[["score", f"{time}_seconds"]]
    labels = style.shortened(table.index, 64)
    points = []
    for place, (label, (score, seconds)) in enumerate(zip(labels, table.to_numpy(), strict=True)):
        hint = f"{label}<br>{metric.show(score)}, {seconds:.3g} s"
        marker = {"color": _colours(comparison)[place], "size": 12, "symbol": _SYMBOLS[place % len(_SYMBOLS)]}
        points.append(marks.dots([seconds], [score], [hint], **marker) | {"name": label, "cliponaxis": False})
    noise = comparison.table.loc[comparison.reference, ["low", "high"]].dropna().tolist()  # must not fill the axis
    axis_title = "Seconds on one core" if time == "fit" else "Seconds on one core for 1,000 rows"
    return style.figure(
        points,
        f"Score against time to {'train' if time == 'fit' else 'predict'}",
        style.cv_rows(comparison.results.values()),
        style.sentences(
            f"Toward the {'bottom' if metric.lower_is_better else 'top'} left is both better and quicker.",
            "Imported predictions have no times, and so no mark." if table.iloc[:, 1].isna().any() else "",
        ),
        table=table,
        xaxis=axes.seconds_axis(axis_title, table[f"{time}_seconds"]),
        yaxis=axes.score_axis(metric) | {"autorangeoptions": {"include": noise}},
        **axes.with_legend(labels, 290),
    )


def compared_folds(comparison: Comparison, name: str) -> Figure:
    """One experiment's score beside the reference's, in each fold.

    >>> import stackviz as sv
    >>> study = sv.Study(sv.load("iris"), folds=3)
    >>> both = sv.compare({key: study.run(sv.Stack([key])) for key in ("lda", "knn")})
    >>> sv.plot.compared_folds(both, "knn").table.shape
    (3, 2)
    """
    metric = comparison.metric
    table = comparison.fold_scores(name).rename(index=lambda fold: fold + 1)
    labels = style.shortened(table.columns, 64)
    sides = []
    for side, label, colour, size in zip(table, labels, (style.MUTED, style.ACCENT), (15, 10), strict=False):
        hints = [metric.show(score) for score in table[side]]
        sides.append(marks.dots(range(len(table)), table[side], hints, color=colour, size=size) | {"name": label})
    return style.figure(
        sides,
        "Fold by fold",
        "The same rows in the same folds",
        "A real difference points the same way in most folds.",
        table=table,
        xaxis=axes.label_axis(table.index, "Fold", showgrid=True),
        yaxis=axes.score_axis(metric),
        **axes.with_legend(labels, 310),
    )


def confusion_difference(comparison: Comparison, name: str) -> Figure:
    """One experiment's confusion counts minus the reference's. For classification.

    >>> import stackviz as sv
    >>> study = sv.Study(sv.load("iris"), folds=3)
    >>> both = sv.compare({key: study.run(sv.Stack([key])) for key in ("lda", "knn")})
    >>> sv.plot.confusion_difference(both, "knn").table.sum(axis=1).tolist()
    [0, 0, 0]
    """
    table = comparison.confusion_difference(name).rename_axis(index="True class", columns="Predicted class")
    harm = np.where(np.eye(len(table), dtype=bool), -table, table)
    most = table.abs().max().max() or 1
    traces, layout = marks.matrix(
        table,
        harm,
        style.DIVERGING,
        (-most, most),
        lambda count: f"{count:+,.0f}".replace("-", "−") if count else "0",
        lambda true, given, count: f"True: {true}<br>Predicted: {given}<br>Rows: {count:+,.0f}",
    )
    return style.figure(
        traces,
        "Difference of the confusion matrices",
        "Cross-validated rows, minus the reference's",
        "Blue is a change for the better, and orange for the worse.",
        marks.matrix_height(len(table)),
        table,
        **layout,
    )


def finding(found: Finding) -> Figure:
    """The scores that a lesson compared. It draws what `Study.lesson` returns.

    >>> import stackviz as sv
    >>> study = sv.Study(sv.load("iris"), folds=3)
    >>> sv.plot.finding(study.lesson("features", sv.Stack(["lda", "knn"]))).layout.title.text
    'Labels against probabilities'
    """
    colours = [style.ACCENT if name in found.results else style.MUTED for name in found.table.index]
    table = found.table.rename(index=style.capitalised)
    return _scores(
        table,
        found.metric,
        colours,
        found.title,
        "Cross-validated rows",
        "A dot is a score, and its bar is an interval.",
    )


def _scores(table: pd.DataFrame, metric: Metric, colours: list[str], title: str, rows: str, reading: str) -> Figure:
    table = table[["score", "low", "high"]]
    return style.figure(
        [*marks.intervals(list(table.index), table.to_numpy(), colours, metric.show), marks.ANCHOR_FOR_NOTES],
        title,
        rows,
        reading,
        axes.rows_height(len(table)),
        table,
        xaxis=axes.score_axis(metric) | {"nticks": 5, "tickangle": 0},
        yaxis=axes.top_down(list(table.index), most=LABEL_LINE),
        **marks.margin_notes([metric.show(score) for score in table.score]),
    )


def _colours(comparison: Comparison) -> list[str]:
    return [style.MUTED if name == comparison.reference else style.ACCENT for name in comparison.results]
