"""How the learners differ."""

import numpy as np
import plotly.graph_objects as go

from stackviz.analysis.diversity import MEASURES, clustered
from stackviz.analysis.result import Result
from stackviz.plot import marks, style
from stackviz.study.inspection import Regions


def diversity(result: Result, measure: str = "correlation") -> go.Figure:
    order = clustered(result)
    table, kind = result.diversity(measure).loc[order, order], MEASURES[measure]
    shade = np.where(np.eye(len(order), dtype=bool), 0, table)  # the diagonal says nothing, so it stays quiet

    def show(value: float) -> str:
        if np.isnan(value):
            return "n/a"
        number = f"{value:z.2f}" if kind.signed else f"{value:.0%}"
        return number.replace("0.", ".").replace("1.00", "1") if len(order) > 9 else number

    traces, layout = marks.matrix(
        table,
        shade,
        style.DIVERGING if kind.signed else style.SEQUENTIAL,
        (-1, 1) if kind.signed else (0, shade.max() or 1),
        show,
        lambda first, second, value: f"{first} and {second}<br>{'undefined' if np.isnan(value) else f'{value:.3f}'}",
    )
    undefined = " n/a is undefined: one of the two makes no errors, or nothing else." * bool(table.isna().any().any())
    return style.figure(
        traces,
        kind.title,
        f"{style.which_rows(result)}; like learners side by side",
        kind.reading + undefined,
        marks.matrix_height(len(order)),
        **layout,
    )


def error_correlation(result: Result) -> go.Figure:
    return diversity(result, "correlation")


def pair_gains(result: Result) -> go.Figure:
    table, metric, colours = result.pair_gains().dropna(), result.metric, style.colours(result.learners)
    pairs = [f"{style.short(a)} + {style.short(b)}" for a, b in zip(table["first"], table["second"], strict=True)]
    hints = [f"{pair}<br>gain {metric.number(gain, signed=True)}" for pair, gain in zip(pairs, table.gain, strict=True)]
    gains = table.gain.to_numpy(dtype=float) * style.gain_scale(metric)
    ring = {"color": [colours[name] for name in table["second"]], "width": 3}
    points = marks.dots(table.correlation, gains, hints, color=[colours[n] for n in table["first"]], size=12, line=ring)
    best = [
        {"text": pairs[i], "x": table.correlation.iloc[i], "y": gains[i], "showarrow": False, "yshift": 16}
        for i in np.argsort(-gains)[:1]
    ]
    return style.figure(
        [points],
        "Does diversity pay?",
        f"A dot for each pair of learners, on {len(result.sample()[0].y):,} rows",
        "Above zero, the pair's average beats the better of the two. Pairs low on the left differ only because one "
        "is weak: diversity pays between good learners.",
        marks.matrix_height(len(result.learners)),
        xaxis={"title": {"text": "Error correlation"}, "showgrid": True},
        yaxis=style.gain_axis(metric, "Gain") | {"zeroline": True, "zerolinecolor": style.MUTED},
        annotations=best,
    )


def regions(found: Regions) -> go.Figure:
    """Draws what `Study.regions` returns."""
    names = [*list(found.decided)[-1:], *list(found.decided)[:-1]]
    x, y = (
        {"title": {"text": style.short(axis.name)}, "range": axis.iloc[[0, -1]].tolist(), "showgrid": False}
        | {"zeroline": False}
        for axis in (found.x, found.y)
    )
    count = len(found.classes)
    hues = [style.CLASS_PALETTE[code % len(style.CLASS_PALETTE)] for code in range(count)]
    steps = [[edge / count, style.faded(hue, 0.3)] for code, hue in enumerate(hues) for edge in (code, code + 1)]
    panels, traces = marks.Panels(names, x, y), []
    for place, name in enumerate(names):
        grid = {"x": found.x.tolist(), "y": found.y.tolist(), "z": found.decided[name].astype(np.int16)}
        traces.append(marks.cells(found.decided[name] * 1.0, steps, (-0.5, count - 0.5), **grid, **panels.axes(place)))
        points = {
            "x": found.points.x.to_numpy(),
            "y": found.points.y.to_numpy(),
            "mode": "markers",
            "hoverinfo": "skip",
        }
        solid = [[edge, hues[i // 2]] for i, (edge, _) in enumerate(steps)]
        marker = {"color": found.points.code.to_numpy(), "colorscale": solid, "cmin": -0.5, "cmax": count - 0.5}
        traces.append(points | {"marker": marker | {"size": 4}, "showlegend": False} | panels.axes(place))
    for label, hue in zip(style.shortened(found.classes), hues, strict=True):
        traces.append({"x": [None], "y": [None], "mode": "markers", "marker": {"color": hue}, "name": label})
    return style.figure(
        traces,
        "Decision regions",
        f"Trained on these two columns alone; {len(found.points):,} training rows shown",
        "Shading is the class that each would predict. Learners with unlike boundaries give a stack more to work with.",
        showlegend=True,
        **panels.layout,
    )
