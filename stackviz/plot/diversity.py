"""How the learners differ."""

import numpy as np
import pandas as pd

from stackviz.analysis.diversity import clustered, measures_for
from stackviz.analysis.result import Result
from stackviz.learners.stack import AVERAGE, STACK
from stackviz.plot import axes, marks, style
from stackviz.plot.style import Figure

MAX_NAMED_COLUMNS = 4  # of a matrix of learners; more are numbered
MAX_TWO_DECIMALS = 9  # learners, beyond which a cell drops its leading zero


def diversity(result: Result, measure: str = "correlation") -> Figure:
    """One measure of `Result.diversity` for each pair of learners, with similar learners side by side.

    >>> import stackviz as sv
    >>> result = sv.Study(sv.load("iris"), folds=3).run(sv.Stack(["lda", "knn"]))
    >>> sv.plot.diversity(result, "disagreement").layout.title.text
    'Disagreement'
    """
    order = clustered(result)
    table = style.titled(result, result.diversity(measure).loc[order, order])
    measures = measures_for(result.data.task)
    about = measures.get(measure, measures["correlation"])
    shade = np.where(np.eye(len(order), dtype=bool), 0, table)  # the diagonal says nothing, so it stays quiet

    def show(value: float) -> str:
        if np.isnan(value):
            return "n/a"
        number = f"{value:z.2f}" if about.signed else f"{value:.0%}"
        return number if len(order) <= MAX_TWO_DECIMALS else number.replace("1.00", "1").replace("0.", ".")

    traces, layout = marks.matrix(
        table,
        shade,
        style.DIVERGING if about.signed else style.SEQUENTIAL,
        (-1, 1) if about.signed else (0, shade.max() or 1),
        show,
        lambda first, second, value: f"{first} and {second}<br>{show(value)}",
    )
    if len(order) > MAX_NAMED_COLUMNS:
        numbers = [str(number) for number in range(1, len(order) + 1)]
        layout["xaxis"] = axes.ticks_axis(numbers, tickangle=0, tickfont=layout["yaxis"]["tickfont"])
        labels = zip(layout["yaxis"]["ticktext"], layout["yaxis"]["tickvals"], strict=True)
        layout["yaxis"]["ticktext"] = [f"{label}  <b>{numbers[place]}</b>" for label, place in labels]
    undefined = "n/a: one of the two makes no errors, or only errors." if table.isna().any().any() else ""
    return style.figure(
        traces,
        about.title,
        f"{style.which_rows(result)}; similar learners side by side",
        style.sentences(about.reading, undefined),
        marks.matrix_height(len(order)),
        table,
        **layout,
    )


def error_correlation(result: Result) -> Figure:
    """For each pair of learners, the correlation of being wrong or, for regression, of the residuals.

    >>> import stackviz as sv
    >>> result = sv.Study(sv.load("diabetes"), folds=3).run(sv.Stack(["linear", "knn"]))
    >>> sv.plot.error_correlation(result).layout.title.text
    'Residual correlation'
    """
    return diversity(result, "correlation")


def pair_gains(result: Result) -> Figure:
    """For each pair of learners, what their plain average gains against how alike their errors are.

    >>> import stackviz as sv
    >>> result = sv.Study(sv.load("iris"), folds=3).run(sv.Stack(["lda", "knn"]))
    >>> list(sv.plot.pair_gains(result).table)
    ['first', 'second', 'correlation', 'gain']
    """
    metric = result.metric
    every_pair = result.pair_gains()
    pairs = every_pair.dropna()
    colours = style.colours(result.learners)
    titles = dict(
        zip(result.learners, style.shortened(style.titles(result, result.learners), axes.LEGEND_LABEL), strict=True)
    )
    labels = [f"{titles[first]} + {titles[second]}" for first, second in pairs[["first", "second"]].to_numpy()]
    hints = [f"{label}<br>Gain {metric.number(gain, True)}" for label, gain in zip(labels, pairs.gain, strict=True)]
    correlations = pairs.correlation.to_numpy(dtype=float)
    gains = pairs.gain.to_numpy(dtype=float) * axes.gain_scale(metric)
    size = 17 if len(pairs) <= 28 else 12
    ring = marks.dots(correlations, gains, hints, color=[colours[name] for name in pairs["second"]], size=size)
    core = marks.dots(correlations, gains, hints, color=[colours[name] for name in pairs["first"]], size=size * 0.6)
    both = [dots | {"showlegend": False, "cliponaxis": False} for dots in (ring, core)]
    best = f"The pair that gains most is {' and '.join(_best_pair(result, pairs))}." if (gains > 0).any() else ""
    return style.figure(
        [*both, *(marks.legend_entry(titles[name], colours[name]) for name in result.learners)],
        "Does diversity pay?",
        "A dot for each pair of learners, in their two colours",
        style.sentences(
            "Above zero, the pair's average beats the better of the two. Further left, their errors differ more.", best
        ),
        table=every_pair.replace({"first": result.titles, "second": result.titles}),
        xaxis=axes.number_axis(measures_for(result.data.task)["correlation"].title),
        yaxis=axes.gain_axis(metric, "Gain") | {"zeroline": True, "zerolinecolor": style.MUTED, "rangemode": "tozero"},
        **axes.with_legend(list(titles.values())),
    )


def _best_pair(result: Result, pairs: pd.DataFrame) -> list[str]:
    return style.titles(result, pairs.loc[pairs.gain.idxmax(), ["first", "second"]])


def ambiguity(result: Result) -> Figure:
    """The ambiguity decomposition: the learners' mean squared error, less their disagreement, is their average's.

    >>> import stackviz as sv
    >>> result = sv.Study(sv.load("diabetes"), folds=3).run(sv.Stack(["linear", "knn"]))
    >>> learners, cancelled, average, stack = sv.plot.ambiguity(result).table["Mean squared error"]
    >>> round(learners - cancelled - average, 6) == 0
    True
    """
    found = result.ambiguity()
    unit = "Mean squared error" if result.is_regression else "Brier score"
    steps = {
        "The learners' mean error": found.learners_error,
        "Cancelled by their disagreement": found.ambiguity,
        result.titles[AVERAGE]: found.average_error,
        result.titles[STACK]: found.stack_error,
    }
    shares = np.array(list(steps.values())) / (found.learners_error or 1)
    notes = [f"{share:.0%}" for share in shares]
    notes[1] = f"−{notes[1]}"
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": list(steps.values()),
        "y": list(range(len(steps))),
        "base": [0, found.average_error, 0, 0],
        "width": 0.6,
        "marker": {"color": [style.faded(style.MUTED, 0.5), style.COOL, style.faded(style.MUTED, 0.5), style.ACCENT]},
        "hovertext": [f"{label}<br>{value:,.4g}" for label, value in steps.items()],
        "hoverinfo": "text",
    }
    return style.figure(
        [bars, marks.ANCHOR_FOR_NOTES],
        "What disagreement cancels",
        f"The ambiguity decomposition, on {style.which_rows(result)}",
        f"{found} The stack can differ from that average, since it learns how to combine them.",
        290,
        pd.DataFrame({unit: steps}),
        xaxis=axes.number_axis(unit, rangemode="tozero", nticks=5),
        yaxis=axes.top_down(list(steps)),
        **marks.margin_notes(notes),
    )
