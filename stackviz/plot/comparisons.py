"""Several stacks at once: comparisons, sweeps, lessons and searches."""

from typing import Literal

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from stackviz.analysis.compare import Comparison
from stackviz.analysis.metrics import Metric
from stackviz.analysis.search import Search
from stackviz.plot import marks, style
from stackviz.study.lessons import Finding
from stackviz.study.sweep import Sweep

LONG_LABEL = 36
MAX_SUBSETS_DRAWN = 1200
_NOISE = "Bars are 2.5 standard errors either side."


def _scores(table: pd.DataFrame, metric: Metric, colours: list[str], title: str, reading: str) -> go.Figure:
    traces = marks.intervals(list(table.index), table[["score", "low", "high"]].to_numpy(), colours, metric.show)
    return style.figure(
        [*traces, marks.ANCHOR_FOR_NOTES],
        title,
        "Cross-validated rows",
        reading,
        style.rows_height(len(table)),
        xaxis=style.score_axis(metric),
        yaxis=style.top_down(list(table.index), most=LONG_LABEL),
        **marks.margin_notes([metric.show(score) for score in table.score]),
    )


def _colours(comparison: Comparison) -> list[str]:
    return [style.MUTED if name == comparison.reference else style.ACCENT for name in comparison.results]


def compared_scores(comparison: Comparison) -> go.Figure:
    reading = f"{_NOISE} They overlap even where one stack is surely better, so go by the paired differences."
    return _scores(comparison.table, comparison.metric, _colours(comparison), "Nested scores", reading)


def compared_gains(comparison: Comparison) -> go.Figure:
    table, metric, scale = comparison.table, comparison.metric, style.gain_scale(comparison.metric)
    unpaired = [
        {"text": "other data or folds: not paired", "xref": "paper", "x": 0.5, "y": int(row), "showarrow": False}
        | {"font": {"color": style.MUTED}}
        for row in np.flatnonzero(~table.paired)
    ]
    return style.figure(
        marks.intervals(
            list(table.index),
            table[["gain", "gain_low", "gain_high"]].to_numpy() * scale,
            _colours(comparison),
            lambda gain: metric.number(gain / scale, signed=True),
        ),
        "Paired differences from the reference",
        "The same rows in the same folds",
        "A bar wholly right of zero beats the reference, shown in grey.",
        style.rows_height(len(table)),
        xaxis=style.gain_axis(metric, "Gain"),
        yaxis=style.top_down(list(table.index), most=LONG_LABEL),
        shapes=[style.upright(0, dash="solid")],
        annotations=unpaired,
    )


def compared_costs(comparison: Comparison, time: Literal["fit", "predict"] = "fit") -> go.Figure:
    table, metric, seconds = comparison.table, comparison.metric, comparison.table[f"{time}_seconds"]
    hints = [f"{style.text(name)}<br>{metric.show(table.score[name])}, {seconds[name]:.3g} s" for name in table.index]
    points = marks.dots(seconds, table.score, hints, color=_colours(comparison), size=12)
    labels = [style.short(str(name).partition(":")[0], 14) for name in table.index]
    return style.figure(
        [points | {"mode": "markers+text", "text": labels, "textposition": "top center", "cliponaxis": False}],
        f"Score against time to {'train' if time == 'fit' else 'predict'}",
        "Cross-validated rows",
        f"The best buys are toward the {'bottom' if metric.lower_is_better else 'top'} left.",
        300,
        xaxis=style.seconds_axis("Seconds on one core" + " for 1,000 rows" * (time == "predict"), seconds),
        yaxis=style.score_axis(metric),
    )


def compared_folds(comparison: Comparison, name: str) -> go.Figure:
    table, metric = comparison.fold_scores(name), comparison.metric
    folds = list(range(len(table)))
    links = {"x": [f for f in folds for _ in range(3)], "y": [v for row in table.to_numpy() for v in (*row, None)]}
    sides = [
        marks.dots(folds, table[side], list(map(metric.show, table[side])), color=colour, size=12)
        | {"name": style.short(side, LONG_LABEL)}
        for side, colour in zip(table, (style.MUTED, style.ACCENT), strict=False)
    ]
    return style.figure(
        [links | {"mode": "lines", "line": {"color": style.FAINT, "width": 4}, "showlegend": False}, *sides],
        "Fold by fold",
        "The same rows in the same folds",
        "A real difference points the same way in most folds.",
        xaxis=style.label_axis([fold + 1 for fold in folds], "Fold"),
        yaxis=style.score_axis(metric),
        showlegend=True,
        legend={"orientation": "h", "yref": "container", "y": 0},
    )


def confusion_difference(comparison: Comparison, name: str) -> go.Figure:
    table = comparison.confusion_difference(name).rename_axis(index="True class", columns="Predicted class")
    harm, most = np.where(np.eye(len(table), dtype=bool), -table, table), table.abs().max().max() or 1
    traces, layout = marks.matrix(
        table,
        harm,
        style.DIVERGING,
        (-most, most),
        lambda count: f"{count:+,.0f}".replace("-", "−") if count else "0",
        lambda true, given, count: f"True: {true}<br>Predicted: {given}<br>{count:+,.0f} rows",
    )
    return style.figure(
        traces,
        "Difference of the confusion matrices",
        "Cross-validated rows, minus the reference's",
        "Blue is a change for the better, and orange for the worse.",
        marks.matrix_height(len(table)),
        **layout,
    )


def finding(found: Finding) -> go.Figure:
    """Draws what `Study.lesson` returns."""
    colours = [style.ACCENT if name in found.results else style.MUTED for name in found.table.index]
    return _scores(found.table, found.metric, colours, found.title, _NOISE)


def sweep(swept: Sweep) -> go.Figure:
    """A line for one setting, a heatmap for more. A click reports the place in `swept.results`."""
    table, metric, (*first, last) = swept.table, swept.metric, swept.axes
    title, reach = f"{metric.title} by {' and '.join(swept.axes)}", (table.high - table.low).mean() / 2
    reading = f"Each score is good to about ± {metric.amount(reach)}."
    if not first:
        hints = [
            f"{style.text(value)}<br>{metric.show(score)}"
            for value, score in zip(table[last], table.score, strict=True)
        ]
        bars = {"array": (table.high - table.score).tolist(), "color": style.faded(style.ACCENT, 0.4), "width": 0}
        line = marks.dots(table.index, table.score, hints, color=style.ACCENT, size=12)
        return style.figure(
            [line | {"mode": "lines+markers", "line": {"color": style.ACCENT}, "error_y": bars}],
            title,
            "Nested scores on the cross-validated rows",
            reading,
            xaxis=style.label_axis(table[last], last),
            yaxis=style.score_axis(metric),
        )
    across = len(swept.axes[last])
    down = [", ".join(map(str, row)) for row in table[first].to_numpy()[::across]]
    grid = pd.DataFrame(table.score.to_numpy().reshape(-1, across), down, list(map(str, swept.axes[last])))
    shade = metric.sign * grid.to_numpy()
    traces, layout = marks.matrix(
        grid.rename_axis(index=", ".join(first), columns=last),
        shade,
        style.SEQUENTIAL,
        (min(np.nanmin(shade), np.nanmax(shade) - reach), np.nanmax(shade)),  # noise alone must not look dramatic
        metric.show,
        lambda row, column, score: f"{row}, {column}<br>{metric.show(score)}",
    )
    rows, height = "Nested scores on the cross-validated rows", marks.matrix_height(len(grid))
    return style.figure(traces, title, rows, f"Stronger colour is better. {reading}", height, **layout)


def search(found: Search) -> go.Figure:
    """Score against cost for the subsets. A click reports the row of `found.table`."""
    table, metric = found.table, found.metric

    def layer(own: pd.DataFrame, **marker: object) -> style.Trace:
        hints = [f"{style.text(', '.join(row.learners))}<br>{metric.show(row.score)}" for row in own.itertuples()]
        return marks.dots(own.fit_seconds, own.score, hints, **marker) | {"customdata": [[i] for i in own.index]}

    rest, front = table[~table.front], table[table.front].sort_values("fit_seconds")
    rest = rest.iloc[:: -(-len(rest) // MAX_SUBSETS_DRAWN) or 1]
    steps = {"mode": "lines+markers", "line": {"color": style.ACCENT, "shape": "hv"}}
    return style.figure(
        [layer(rest, color=style.MUTED, size=6, opacity=0.35), layer(front, color=style.ACCENT, size=12) | steps],
        "Score against cost",
        f"{len(rest) + len(front):,} of {len(table):,} subsets, each under the quick mlr, on the cross-validated rows",
        "The violet front holds the subsets that nothing cheaper beats. Picked from so many, its scores flatter.",
        420,
        xaxis=style.seconds_axis("Seconds to train the learners once", table.fit_seconds),
        annotations=[
            {
                "text": label,
                "x": np.log10(row.fit_seconds),
                "y": row.score,
                "ax": 0,
                "ay": rise,
                "arrowcolor": style.MUTED,
            }
            for label, row, rise in (
                ("the choice", found.row_of(found.best), -28),
                ("the smallest", found.row_of(found.smallest), 34),
            )
        ],
        yaxis=style.score_axis(metric),
    )
