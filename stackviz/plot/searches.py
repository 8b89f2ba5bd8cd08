"""Many stacks at once: sweeps and searches."""

from itertools import product
from math import ceil

import numpy as np
import pandas as pd

from stackviz.analysis.search import Search
from stackviz.plot import axes, marks, style
from stackviz.plot.style import Figure, Layout, Trace
from stackviz.study.sweep import Sweep

MAX_SUBSETS_DRAWN = 1200
_OPTIMISTIC = "The best of many scores is optimistic."


def sweep(swept: Sweep) -> Figure:
    """Scores along one setting, or a heatmap over several. A click reports the place in `swept.results`.

    >>> import stackviz as sv
    >>> study = sv.Study(sv.load("iris"), folds=3)
    >>> swept = study.sweep(sv.Stack(["lda", "knn"]), meta=["pool", "vote"])
    >>> sv.plot.sweep(swept).table.index.name
    'Meta learner'
    """
    metric = swept.metric
    titles = [swept.title(axis) for axis in swept.axes]
    values = [[swept.value_title(axis, value) for value in own] for axis, own in swept.axes.items()]
    cells = pd.DataFrame(list(product(*values)), columns=titles)
    table = cells.join(swept.table[["score", "low", "high", "fit_seconds"]]).set_index(titles)
    title = f"{metric.title} by setting"
    rows = style.cv_rows(swept.results)
    if len(titles) == 1:
        traces = marks.intervals(values[0], table.iloc[:, :3].to_numpy(), [style.ACCENT] * len(table), metric.show)
        return style.figure(
            [*traces, marks.ANCHOR_FOR_NOTES],
            title,
            f"{titles[0]}. {rows}",
            f"A dot is a score, and its bar is an interval. {_OPTIMISTIC}",
            axes.rows_height(len(table)),
            table,
            xaxis=axes.score_axis(metric),
            yaxis=axes.top_down(values[0]),
            **marks.margin_notes([metric.show(score) for score in table.score]),
        )

    down = pd.Index([", ".join(cell) for cell in product(*values[:-1])], name=", ".join(titles[:-1]))
    grid = pd.DataFrame(table.score.to_numpy().reshape(len(down), -1), down, pd.Index(values[-1], name=titles[-1]))
    reach = (table.high - table.low).mean() / 2
    shade = metric.sign * grid.to_numpy()
    palest = min(np.nanmin(shade), np.nanmax(shade) - reach)  # noise alone must not look dramatic
    traces, layout = marks.matrix(
        grid,
        shade,
        style.SEQUENTIAL,
        (palest, np.nanmax(shade)),
        metric.show,
        lambda row, column, score: f"{row}, {column}<br>{metric.show(score)}",
    )
    reading = f"Stronger colour is better. Each score is good to about ± {metric.amount(reach)}. {_OPTIMISTIC}"
    return style.figure(traces, title, rows, reading, marks.matrix_height(len(grid)), table, **layout)


def search(found: Search) -> Figure:
    """Score against cost for the subsets of a search. A click reports the row of `found.table` as `customdata`.

    >>> import stackviz as sv
    >>> study = sv.Study(sv.load("iris"), folds=3)
    >>> len(sv.plot.search(study.search(["lda", "knn"])).table)
    3
    """
    metric = found.metric
    titles = found.everyone.titles
    table = found.table.assign(learners=[", ".join(titles[name] for name in own) for own in found.table.learners])

    cost = "fit_seconds" if found.is_nested else "size"  # imported predictions have no times

    def subsets(own: pd.DataFrame, name: str, **marker: object) -> Trace:
        hints = [f"{style.wrapped(row.learners, 50, 8)}<br>{metric.show(row.score)}" for row in own.itertuples()]
        dots = marks.dots(own[cost], own.score, hints, **marker)
        return dots | {"name": name, "customdata": [[row] for row in own.index]}

    front = table[table.front].sort_values(cost)
    rest = table[~table.front]
    rest = rest.iloc[:: max(1, ceil(len(rest) / MAX_SUBSETS_DRAWN))]
    steps = {"mode": "lines+markers", "line": {"color": style.ACCENT, "shape": "hv"}}
    traces = [
        subsets(rest, "Other subsets", color=style.MUTED, size=6, opacity=0.4),
        subsets(front, "Pareto front", color=style.ACCENT, size=11) | steps,
    ]
    n_drawn = len(rest) + len(front)
    drawn = found.picked.among if n_drawn == len(table) else f"{n_drawn:,} of {found.picked.among}"
    if found.is_nested:
        axis = axes.seconds_axis("Seconds to train the learners once", table.fit_seconds)
    else:
        axis = axes.number_axis("Number of learners", dtick=ceil(table["size"].max() / 15))
    return style.figure(
        traces,
        "Score against cost",
        f"{drawn}, combined by least squares; cross-validated{'' if found.is_nested else ' (not nested)'}",
        f"On the Pareto front, no {'quicker' if found.is_nested else 'smaller'} subset scores better. {_OPTIMISTIC}",
        table=table,
        xaxis=axis,
        yaxis=axes.score_axis(metric),
        annotations=_choices(found),
        **axes.with_legend([trace["name"] for trace in traces], 400),
    )


def _choices(found: Search) -> list[Layout]:
    """Arrows at the subset that the search chose, and at the smallest that is about as good."""
    arrows = []
    above = {"ax": 45, "ay": -30}
    below = {"ax": -70, "ay": 22}  # the smallest never costs much more, so the two do not cross
    for label, stack, offset in (("Chosen", found.best, above), ("Fewest learners", found.smallest, below)):
        row = found.row_of(stack)
        x = np.log10(row.fit_seconds) if found.is_nested else row["size"]
        arrows.append({"text": label, "x": x, "y": row.score, "arrowcolor": style.MUTED} | offset)
    return arrows
