"""Ranking, calibration and the choice of a threshold. For classification."""

import numpy as np
import pandas as pd

from stackviz.analysis.curves import CURVES
from stackviz.analysis.predictions import Rows
from stackviz.analysis.result import Result
from stackviz.analysis.threshold import USUAL, Decision
from stackviz.learners.stack import STACK
from stackviz.plot import axes, marks, style
from stackviz.plot.style import Figure, Layout

MAX_MARKED = 20  # points on a curve, each of which gets a dot


def curve(result: Result, kind: str = "roc", rows: Rows = "cv") -> Figure:
    """A line for each learner and the stack: "roc", "precision_recall", "gains" or "calibration".

    >>> import stackviz as sv
    >>> result = sv.Study(sv.load("breast_cancer"), folds=3).run(sv.Stack(["lda", "knn"]))
    >>> sv.plot.curve(result, "calibration").layout.title.text
    'Calibration'
    """
    points = result.curve(kind, rows)
    about = CURVES[kind]
    colours = style.colours(result.names)
    mode = "lines+markers" if points.learner.value_counts().max() <= MAX_MARKED else "lines"
    lines = [
        marks.line(result.titles[name], own.x, own.y, colours[name], 3.5 if name == STACK else 1.3, mode=mode)
        for name, own in points.groupby("learner", sort=False)
    ]
    table = points.assign(learner=points.learner.map(result.titles)).rename(columns={"x": about.x, "y": about.y})
    return style.figure(
        lines,
        about.title,
        f"{style.which_rows(result, rows)}; {result.classes[result.positive]} against the rest",
        about.reading,
        table=table.set_index("learner"),
        xaxis=_axis(about.x, points.x),
        yaxis=_axis(about.y, points.y),
        shapes=_guides(result, kind, rows),
        **axes.with_legend([line["name"] for line in lines], 360),
    )


def _guides(result: Result, kind: str, rows: Rows) -> list[Layout]:
    """The line that a curve's reading speaks of."""
    if kind == "precision_recall":
        scorer = result.scorer(rows)
        share = float(np.average(scorer.y == result.positive, weights=scorer.weights))
        return [marks.guide([0, 1], [share, share])]
    return [marks.guide([0, 1], [0, 1])] if kind in ("roc", "gains", "calibration") else []


def _axis(title: str, values: pd.Series) -> Layout:
    """From 0 to 100% for shares, and else as wide as the values."""
    if values.dropna().between(0, 1 + 1e-9).all():
        return axes.number_axis(title, range=[-0.02, 1.02], tickformat=".0%")
    return axes.number_axis(title)


def threshold(decision: Decision) -> Figure:
    """What each threshold costs, or finds and flags. It draws what `Result.threshold` returns.

    >>> import stackviz as sv
    >>> result = sv.Study(sv.load("breast_cancer"), folds=3).run(sv.Stack(["lda", "knn"]))
    >>> decision = result.threshold(sv.Threshold(rule="recall", share=0.9))
    >>> sv.plot.threshold(decision).layout.title.text
    'The trade-off by threshold'
    """
    table = decision.curve
    if decision.rule.rule == "cost":
        title = "Cost by threshold"
        lines = [marks.line("Cost", table.threshold, table.cost, style.ACCENT)]
        layout: Layout = {"yaxis": axes.number_axis("Total cost", rangemode="tozero")}
    else:
        title = "The trade-off by threshold"
        lines = [
            marks.line("Recall", table.threshold, table.recall, style.ACCENT),
            marks.line("Precision", table.threshold, table.precision, style.WARM),
            marks.line("Rows flagged", table.threshold, table.flagged, style.COOL),
        ]
        layout = {"yaxis": _axis("Share", table.recall)} | axes.with_legend([one["name"] for one in lines])
    return style.figure(
        lines,
        title,
        "The stack, on the cross-validated rows",
        "A row is flagged when its probability reaches the threshold. "
        f"The solid upright line is yours, {decision.value:.3f}, and the dotted one is the usual {USUAL}.",
        table=table.set_index("threshold"),
        xaxis=axes.number_axis("Threshold", range=[-0.01, 1.01], tickformat=".1f"),
        shapes=[axes.upright(USUAL), axes.upright(decision.value, dash="solid", colour=style.ACCENT)],
        **layout,
    )
