"""Which learners and columns the stack leans on."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from stackviz.analysis.contribution import dropping_meta
from stackviz.analysis.metrics import Metric
from stackviz.analysis.result import Result
from stackviz.errors import SettingError
from stackviz.plot import marks, style

MAX_COLUMNS = 20


def weights(result: Result) -> go.Figure:
    table, title = result.weights(), f"Weights of the meta learner, {result.stack.meta_name}"
    if table.empty:
        raise SettingError(f"{result.stack.meta_name} has no weights to show. Dropping each learner shows its worth.")
    folds = f"One meta learner for each of {len(result.plan.outer)} outer folds"
    if table.index.nlevels == 1:
        return style.figure(
            marks.strips(table, style.colours(result.learners), "{:.2f}".format),
            title,
            folds,
            "Small dots are folds. Like learners trade weight between them, so a wide spread marks redundancy.",
            style.rows_height(len(result.learners)),
            xaxis={"title": {"text": "Weight"}, "showgrid": True},
            yaxis=style.top_down(result.learners),
            shapes=[style.upright(0, dash="solid")],
        )
    by_class = table.groupby(level="class", sort=False)
    mean, spread = by_class.mean().rename_axis("Class"), by_class.std().to_numpy()
    traces, layout = marks.matrix(
        mean,
        mean.to_numpy(),
        style.SEQUENTIAL,
        (0, 1),
        "{:.2f}".format,
        lambda label, name, value: f"{name}, for {label}<br>{value:.2f}",
    )
    if len(hints := traces[-1]["hovertext"]) == spread.size:
        traces[-1]["hovertext"] = [f"{hint} ± {one:.2f}" for hint, one in zip(hints, spread.ravel(), strict=True)]
    reading = (
        f"Each class has its own weights. They vary over folds by ± {spread.mean():.2f} on average; hover for each."
    )
    return style.figure(traces, title, folds, reading, marks.matrix_height(len(mean)), **layout)


def drop_one(result: Result) -> go.Figure:
    table, metric = result.drop_one(), result.metric
    stand_in = "" if dropping_meta(result) is result.meta else " For speed, pool stands in for the meta learner."
    return _losses(
        table,
        metric,
        list(style.colours(table.index).values()),
        "Loss from dropping each learner",
        f"{len(result.sample()[0].y):,} cross-validated rows, paired",
        f"A bar wholly right of zero is a learner that the stack needs. Around zero, others cover for it.{stand_in}",
    )


def importance(table: pd.DataFrame, metric: Metric) -> go.Figure:
    """Draws what `Study.importance` returns."""
    top = table.head(MAX_COLUMNS)
    return _losses(
        top[["loss"]].assign(low=top.loss - top.spread, high=top.loss + top.spread),
        metric,
        [style.ACCENT] * len(top),
        "Which columns the stack leans on",
        f"The top {len(top)} of {len(table)}, on held-out rows",
        "What the stack loses when a column is shuffled, and the spread over shuffles. Twin columns hide each other.",
    )


def _losses(table: pd.DataFrame, metric: Metric, colours: list[str], title: str, rows: str, reading: str) -> go.Figure:
    scale = style.gain_scale(metric)
    return style.figure(
        marks.intervals(
            list(table.index), np.asarray(table) * scale, colours, lambda loss: metric.number(loss / scale)
        ),
        title,
        rows,
        reading,
        style.rows_height(len(table)),
        xaxis=style.gain_axis(metric, "Loss"),
        yaxis=style.top_down(list(table.index), most=30),
        shapes=[style.upright(0, dash="solid")],
    )
