"""Where the stack fails: its scores for each level or range of a column."""

import pandas as pd

from stackviz.analysis.result import Result
from stackviz.errors import SettingError
from stackviz.learners.stack import RIVAL, STACK
from stackviz.plot import axes, marks, style
from stackviz.plot.style import Figure, Layout

ROW_HEIGHT = 38  # pixels


def segments(result: Result, column: str) -> Figure:
    """The stack and the best single learner in each segment of a column, beside the paired gain and its interval.

    >>> import stackviz as sv
    >>> result = sv.Study(sv.load("penguins"), folds=3).run(sv.Stack(["lda", "knn"]))
    >>> list(sv.plot.segments(result, "island").table.index)
    ['Biscoe', 'Dream', 'Torgersen']
    """
    table = result.segments(column)
    metric = result.metric
    scale = axes.gain_scale(metric)
    scores = []
    for name, own, colour, size in ((RIVAL, "best", style.MUTED, 15), (STACK, "stack", style.ACCENT, 10)):
        hints = [f"{result.titles[name]}, {style.text(label)}<br>{metric.show(v)}" for label, v in table[own].items()]
        dots = marks.dots(table[own], range(len(table)), hints, color=colour, size=size)
        scores.append(dots | {"name": result.titles[name], "cliponaxis": False})
    gains = marks.intervals(
        list(table.index),
        table[["gain", "low", "high"]].to_numpy() * scale,
        [style.ACCENT] * len(table),
        lambda gain: metric.number(gain / scale, signed=True),
    )
    narrow = {"nticks": 5, "tickangle": 0}
    gain_title = {"title": {"text": "Gain (points)" if metric.is_percent else "Gain"}}
    return style.figure(
        [*scores, *(trace | {"xaxis": "x2", "showlegend": False} for trace in gains)],
        f"{metric.title} by {column}",
        style.which_rows(result),
        style.sentences(
            "Left: the scores in each segment. Right: the stack's gain there, with its interval.",
            f"{metric.title} is undefined where a dot is missing." if table["stack"].isna().any() else "",
        ),
        table=table,
        xaxis=axes.score_axis(metric) | narrow | {"domain": [0, 0.52]},
        xaxis2=axes.gain_axis(metric, "Gain") | narrow | gain_title | {"domain": [0.6, 1], "anchor": "y"},
        yaxis=_segment_axis(table) | {"showgrid": True},
        shapes=[axes.upright(0, "x2", "solid")],
        **axes.with_legend(style.titles(result, [RIVAL, STACK]), _height(table)),
    )


def segment_finds(result: Result, column: str, threshold: float | None = None) -> Figure:
    """How many rows of the positive class the stack finds in each segment of a column. For two classes.

    Args:
        result: Of two classes.
        column: Any column of the table.
        threshold: The probability from which a row is flagged; by default the likelier class is predicted.

    >>> import stackviz as sv
    >>> result = sv.Study(sv.load("breast_cancer"), folds=3).run(sv.Stack(["lda", "knn"]))
    >>> table = sv.plot.segment_finds(result, "mean radius").table
    >>> bool((table.found <= table.positives).all())
    True
    """
    if not result.data.task.is_binary:
        holds = "numbers" if result.is_regression else len(result.classes)
        raise SettingError(f"Counting the rows found is for two classes only, and {result.data.target!r} has {holds}.")
    table = result.segments(column, threshold)[["rows", "positives", "found"]]
    positive = result.classes[result.positive]
    parts = {"Found": (table.found, style.ACCENT), "Missed": (table.positives - table.found, style.WARM)}
    bars = [
        {
            "type": "bar",
            "orientation": "h",
            "name": name,
            "x": counts.tolist(),
            "width": 0.6,
            "marker": {"color": style.faded(colour, 0.8)},
            "hovertemplate": f"{name}: %{{x:,}}<extra></extra>",
        }
        for name, (counts, colour) in parts.items()
    ]
    notes = [f"{found:,} of {count:,}" for found, count in zip(table.found, table.positives, strict=True)]
    rows = style.which_rows(result)
    return style.figure(
        [*bars, marks.ANCHOR_FOR_NOTES],
        f"Found and missed by {column}",
        rows if threshold is None else f"{rows}, flagged from a probability of {threshold:.3f}",
        f"The rows that truly are {positive}. The stack finds the violet ones, and misses the orange ones.",
        table=table,
        xaxis=axes.number_axis(f"Rows of class {positive}"),
        yaxis=_segment_axis(table),
        barmode="stack",
        **marks.margin_notes(notes),
        **axes.with_legend(list(parts), _height(table)),
    )


def _segment_axis(table: pd.DataFrame) -> Layout:
    """Each segment's name over its number of rows."""
    sizes = [f"{count:,} {'row' if count == 1 else 'rows'}" for count in table["rows"]]
    names = style.shortened(table.index, 26)
    labels = [f"<b>{name}</b><br>{size}" for name, size in zip(names, sizes, strict=True)]
    return axes.top_down(list(table.index)) | {"ticktext": labels}


def _height(table: pd.DataFrame) -> int:
    return max(240, 120 + ROW_HEIGHT * len(table))
